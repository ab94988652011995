"""Scores and ratings with 95% intervals.

The two games of an opening are not independent, so the unit is always the opening. Each estimate
adds a few imagined openings, half won and half lost (Agresti and Coull), so that a short clean
sweep does not pass for certainty. A game that repeats another counts toward the score, but is no
new evidence, so it does not narrow the interval.
"""

from typing import NamedTuple

import numpy as np

IMAGINED_SCORES = (0.0, 0.0, 1.0, 1.0)
Z_95 = 1.96
ELO_A_LOGIT = 400 / np.log(10)
BOOTSTRAP_DRAWS = 1000
NEWTON_STEPS = 25


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


class Sample(NamedTuple):
    scores: np.ndarray  # each opening's share of the points, from 0 to 1
    distinct: float = 1  # the share of their games that are not repeats


def score_interval(sample: Sample) -> Estimate:
    scores = np.concatenate([sample.scores, IMAGINED_SCORES])
    weights = np.repeat([sample.distinct, 1], [len(sample.scores), len(IMAGINED_SCORES)])
    count, centre = weights.sum(), np.average(scores, weights=weights)
    margin = Z_95 * np.sqrt(weights @ np.square(scores - centre) / (count - 1) / count)
    low, high = np.clip([centre - margin, centre + margin], 0, 1).tolist()
    mean = float(sample.scores.mean())
    return Estimate(mean, min(low, mean), max(high, mean))


def elo_ratings(samples: dict[tuple[int, int], Sample], players: int) -> list[Estimate]:
    """Bradley-Terry ratings around a mean of 0, with a Bayesian bootstrap (Rubin, 1981).

    All pairings share the openings, so each starts from one seed and reweights them alike.
    """
    rng, points = np.random.default_rng(0), np.zeros((BOOTSTRAP_DRAWS, players, players))
    for (one, other), (scores, distinct) in samples.items():
        weights = np.random.default_rng(1).gamma(distinct, size=(BOOTSTRAP_DRAWS, len(scores)))
        imagined = rng.gamma(len(IMAGINED_SCORES) / 2, size=(2, BOOTSTRAP_DRAWS))
        weights[0], imagined[:, 0] = distinct, len(IMAGINED_SCORES) / 2  # the games as played
        points[:, one, other] = weights @ scores + imagined[0]
        points[:, other, one] = weights @ (1 - scores) + imagined[1]
    ratings = ELO_A_LOGIT * fit_strengths(points)
    low, high = np.percentile(ratings, [2.5, 97.5], axis=0)
    return [Estimate(*row) for row in np.column_stack([ratings[0], low, high]).tolist()]


def fit_strengths(points: np.ndarray) -> np.ndarray:
    """Maximum likelihood logits from [draws, players, players] points won by the row's player."""
    games, identity = points + points.swapaxes(1, 2), np.eye(points.shape[-1])
    strengths = np.zeros(points.shape[:2])
    for _ in range(NEWTON_STEPS):
        expected = 1 / (1 + np.exp(strengths[:, None, :] - strengths[:, :, None]))
        surplus = (points - games * expected).sum(axis=2, keepdims=True)
        variance = games * expected * (1 - expected)
        # Adding 1 everywhere pins the mean, which the games leave free.
        curvature = identity * variance.sum(axis=2, keepdims=True) - variance + 1
        strengths += np.linalg.solve(curvature, surplus)[..., 0].clip(-1, 1)
    return np.asarray(strengths - strengths.mean(axis=1, keepdims=True))
