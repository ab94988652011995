"""Scores and ratings with 95% intervals.

The two games of an opening are not independent, so the unit is always the opening. Each estimate
adds a few imagined openings, half won and half lost (Agresti and Coull), so that a short clean
sweep does not pass for certainty.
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


def score_interval(scores: np.ndarray) -> Estimate:
    """`scores` has each opening's share of the points, from 0 to 1."""
    padded = np.concatenate([scores, IMAGINED_SCORES])
    margin = Z_95 * padded.std(ddof=1) / np.sqrt(len(padded))
    low, high = np.clip([padded.mean() - margin, padded.mean() + margin], 0, 1).tolist()
    mean = float(scores.mean())
    return Estimate(mean, min(low, mean), max(high, mean))


def elo_ratings(scores: dict[tuple[int, int], np.ndarray], players: int) -> list[Estimate]:
    """Bradley-Terry ratings around a mean of 0, from each pairing's scores by opening.

    All pairings share the openings, so the bootstrap reweights an opening in all of them at once.
    """
    rng = np.random.default_rng(0)
    openings = len(next(iter(scores.values())))
    weights = rng.exponential(size=(BOOTSTRAP_DRAWS, openings))
    weights[0] = 1  # the games as they were played
    points = np.zeros((BOOTSTRAP_DRAWS, players, players))
    for (one, other), score in scores.items():
        imagined = rng.gamma(len(IMAGINED_SCORES) / 2, size=(2, BOOTSTRAP_DRAWS))
        imagined[:, 0] = len(IMAGINED_SCORES) / 2
        points[:, one, other] = weights @ score + imagined[0]
        points[:, other, one] = weights @ (1 - score) + imagined[1]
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
