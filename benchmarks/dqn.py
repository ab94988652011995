"""DQN's moves a second beside Stable-Baselines3's: pip install stable-baselines3

Both have the same network, games side by side, batch, replay ratio and optimiser, one-step targets
and no Double DQN, which the peer lacks. Timing starts after the warm-up.
"""

import argparse
import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from connectx.cli.printing import print_table
from connectx.games.registry import is_atari
from connectx.models.architectures import tune_tensorflow_for
from connectx.runtime.process_tuning import one_blas_thread
from connectx.training.learners.dqn import DQN, DQNSettings
from connectx.training.runs.planning import plan_run

COMMON = {"double": False, "dueling": False, "lookahead": 1, "warm_up": 256, "memory": 10_000}
PEERS_DEFAULTS = {"games": 1, "batch_size": 32, "moves_a_step": 4, "burst": 1}
CASES = {
    "CartPole, our settings": {"game": "CartPole-v1"},
    "CartPole, the peer's defaults": {"game": "CartPole-v1", "steps": 200} | PEERS_DEFAULTS,
    "Breakout, our settings": {"game": "breakout"},
}


@one_blas_thread()  # as the training loop has it
def ours(settings: DQNSettings, seconds: float) -> float:
    tune_tensorflow_for(settings)
    learner = DQN(settings, settings.make_game(), None)
    for number in range(2):
        learner.learn(number, 0.5)
    started, moves = time.perf_counter(), 0
    while (spent := time.perf_counter() - started) < seconds:
        moves += learner.learn(2 + moves, 0.5)["moves"]
    return moves / spent


def theirs(settings: DQNSettings, seconds: float) -> float:
    import stable_baselines3 as sb3
    from stable_baselines3.common.vec_env import DummyVecEnv

    pixels = is_atari(settings.game)
    model = sb3.DQN(
        "CnnPolicy" if pixels else "MlpPolicy",
        DummyVecEnv([lambda: settings.make_game().make(None)] * settings.games),
        policy_kwargs={} if pixels else {"net_arch": [settings.units] * (1 + settings.depth)},
        learning_rate=settings.learning_rate,
        buffer_size=settings.memory,
        learning_starts=settings.warm_up,
        batch_size=settings.batch_size,
        train_freq=settings.burst * settings.moves_a_step // settings.games,
        gradient_steps=settings.burst,
        target_update_interval=settings.target_every * settings.moves_a_step,
        exploration_initial_eps=settings.final_epsilon,
        exploration_final_eps=settings.final_epsilon,
    )
    model.learn(2 * settings.warm_up)
    started, first = time.perf_counter(), model.num_timesteps
    while (spent := time.perf_counter() - started) < seconds:
        model.learn(settings.steps * settings.moves_a_step, reset_num_timesteps=False)
    return (model.num_timesteps - first) / spent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=8)
    seconds, rows = parser.parse_args().seconds, []
    fresh = multiprocessing.get_context("spawn")  # keeps the two libraries' threads apart
    with ProcessPoolExecutor(1, fresh, max_tasks_per_child=1) as pool:
        for name, given in CASES.items():
            settings = plan_run(Path("unused"), "dqn", COMMON | given).settings
            a, b = (pool.submit(side, settings, seconds).result() for side in (ours, theirs))
            rows.append([name, f"{a:,.0f}", f"{b:,.0f}", f"{a / b:.2f}x"])
    print_table(["Moves a second", "connectx", "Stable-Baselines3", "Ratio"], rows)


if __name__ == "__main__":
    main()
