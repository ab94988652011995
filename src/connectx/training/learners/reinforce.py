"""REINFORCE (Williams, 1992): cross-entropy on the moves played, weighted by their returns."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from connectx.games.game import NO_FUTURE, Game, Payoff, Step, for_previous_mover
from connectx.games.rollouts import Turn, play_out, total_rewards, with_ended
from connectx.models.backend import keras
from connectx.models.train_step import TrainStep, masked
from connectx.runtime.rules.batch import sample_moves
from connectx.settings import setting
from connectx.system.jobs import Workers
from connectx.training.learners.base import (
    Learner,
    NetworkSettings,
    RewardSettings,
    round_metrics,
)
from connectx.training.learners.trainable import TrainableNetwork, new_trainable

REWARD_PRESETS = {
    "patient": Payoff(win=50, loss=-50, move=1),
    "hasty": Payoff(win=50, loss=-50, move=-1),
    "wary": Payoff(win=20, loss=-100, move=-1),
}
LEAST_DEVIATION = 1e-6


@dataclass(frozen=True)
class ReinforceSettings(RewardSettings, NetworkSettings):
    width: int = NetworkSettings.with_default("width", 256)
    minutes: float = NetworkSettings.with_default("minutes", 5)
    learning_rate: float = NetworkSettings.with_default("learning_rate", 0.003)
    rewards: str = setting(
        "hasty",
        "for a win, a loss and a move: +50/-50/+1, +50/-50/-1 or +20/-100/-1",
        choices=tuple(REWARD_PRESETS),
    )
    win_reward: float | None = setting(None, "in place of the preset's", -1e6, 1e6)
    loss_reward: float | None = setting(None, "in place of the preset's", -1e6, 1e6)
    move_reward: float | None = setting(None, "in place of the preset's", -1e6, 1e6)
    discount: float = setting(0.9, "what a reward one move later is worth", 0, 1)
    baseline: bool = setting(True, "centre and scale the returns of each batch")
    entropy: float = setting(0.15, "the reward for keeping the policy open", 0, 10)
    games: int = setting(64, "games a gradient step", 1, 65_536)
    steps: int = setting(20, "gradient steps a round", 1, 10_000)

    @property
    def payoff(self) -> Payoff:
        given = {"win": self.win_reward, "loss": self.loss_reward, "move": self.move_reward}
        changes = {name: reward for name, reward in given.items() if reward is not None}
        return REWARD_PRESETS[self.rewards]._replace(**changes)


class Reinforce(Learner):
    Settings = ReinforceSettings
    trainable: TrainableNetwork

    def __init__(self, settings: ReinforceSettings, game: Game, workers: Workers) -> None:
        self.settings, self.game, self.trainable = settings, game, new_trainable(settings, game)
        optimizer = keras.optimizers.Adam()
        self.train_step = TrainStep([self.trainable.model], self.loss, optimizer)

    def learn(self, round_number: int, progress: float) -> dict[str, float]:
        rng = np.random.default_rng([self.settings.seed, round_number])
        losses, rewards, moves = [], [], 0
        for _ in range(self.settings.steps):
            turns = self.play_games(rng)
            losses.append(
                self.train_step.run(self.batch_of(turns), self.settings.rate_at(progress))
            )
            rewards += total_rewards(turns)
            moves += sum(len(turn.moves) for turn in turns)
        return round_metrics(losses, rewards, moves)

    def play_games(self, rng: np.random.Generator) -> list[Turn]:
        def choose(states: np.ndarray, legal: np.ndarray) -> np.ndarray:
            return sample_moves(np.where(legal, self.trainable.scores(states), -np.inf), rng)

        with self.game.start(self.settings.games, rng) as environment:
            return list(play_out(environment, choose))

    def batch_of(self, turns: list[Turn]) -> list[np.ndarray]:
        states, legal, moves = map(np.concatenate, zip(*(turn[:3] for turn in turns), strict=True))
        weights = movers_returns(turns, self.settings.discount)
        if self.settings.baseline:
            weights = (weights - weights.mean()) / (weights.std() + LEAST_DEVIATION)
        return [self.trainable.features(states), legal, moves, weights.astype(np.float32)]

    def loss(self, logits: Any, legal: Any, moves: Any, weights: Any) -> Any:
        ops = keras.ops
        logits = masked(logits, legal)
        surprise = ops.sparse_categorical_crossentropy(moves, logits, from_logits=True)
        entropy = -ops.sum(ops.softmax(logits) * ops.log_softmax(logits), axis=1)
        return weights * surprise - self.settings.entropy * entropy

    def state(self) -> dict[str, np.ndarray]:
        return self.train_step.state()

    def restore(self, state: dict[str, np.ndarray]) -> None:
        self.train_step.restore(state)


def movers_returns(turns: list[Turn], discount: float) -> np.ndarray:
    """What the side that made each move went on to collect.

    There is no critic to value a state at a time limit, so it gets the batch's mean return. That
    mean includes these values, which gives v = mean(collected) + mean(reach) * v.
    """
    steps = [turn.step for turn in turns]
    collected = discounted_sums([step.rewards for step in steps], steps, discount)
    timed_out = [np.outer(step.ended & (step.signs != NO_FUTURE), [1, 0]) for step in steps]
    reach = discount * discounted_sums(timed_out, steps, discount)
    if reach.mean() == 1:  # undiscounted, and no game ended: v has no bound, and favours no move
        return collected
    return collected + reach * collected.mean() / (1 - reach.mean())


def discounted_sums(rewards: list[np.ndarray], steps: list[Step], discount: float) -> np.ndarray:
    """For each move's mover, from that move on. The other side's sum is carried along."""
    sums = [np.zeros((0, 2))]
    for paid, step in zip(reversed(rewards), reversed(steps), strict=True):
        sums.append(paid + discount * for_previous_mover(with_ended(sums[-1], step), step.signs))
    return np.concatenate(sums[::-1])[:, 0]
