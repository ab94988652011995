"""The batched game beside pgx, and self-play beside pgx with mctx: pip install pgx mctx

Each side runs one process on each core, at the best of several batch sizes.
"""

import functools
import os
import time
from collections.abc import Callable, Iterator

import numpy as np

from connectx.games.connectx import ConnectX
from connectx.runtime.network.network import Network
from connectx.runtime.process_tuning import keep_freed_memory
from connectx.runtime.rules.board import LADDER
from connectx.system.jobs import Workers
from connectx.training.data.selfplay import play_by_search

SECONDS, TURNS = 2, 64
Stepper = Callable[[], int]  # does some work, and says how many positions it covered


def rate_on(core: int, make: Callable[..., Stepper], *arguments: int) -> float:
    os.sched_setaffinity(0, {core})
    step = make(*arguments)
    step()  # compiles
    count, started = 0, time.perf_counter()
    while (seconds := time.perf_counter() - started) < SECONDS:
        count += step()
    return count / seconds


def rate(make: Callable[..., Stepper], *arguments: int) -> float:
    with Workers() as workers:
        jobs = [workers.start(rate_on, core, make, *arguments) for core in os.sched_getaffinity(0)]
        return sum(job.result() for job in jobs)


def random_columns(games: int) -> np.ndarray:
    """[turns, games]. Both sides play these; a full column costs what any other does."""
    return np.random.default_rng(0).integers(LADDER.columns, size=(TURNS, games))


def our_game(games: int) -> Stepper:
    game, columns = ConnectX(LADDER), random_columns(games)
    keep_freed_memory()  # as training does

    def play() -> int:
        with game.start(games, np.random.default_rng()) as environment:
            for moves in columns:
                environment.restart(environment.step(moves).ended)
                game.features(environment.states()), environment.legal_moves()
        return columns.size

    return play


def pgx_game(games: int) -> Stepper:
    """Finished games are not even restarted, which only helps it."""
    import jax
    import pgx

    game, columns = pgx.make("connect_four"), list(jax.numpy.asarray(random_columns(games)))
    first = jax.vmap(game.init)(jax.random.split(jax.random.key(0), games))
    step = jax.jit(jax.vmap(game.step))
    return lambda: jax.block_until_ready(functools.reduce(step, columns, first)) and TURNS * games


def mlp_weights(width: int) -> list[np.ndarray]:
    rng, sizes = np.random.default_rng(0), [(84, width), (width, width), (width, 7), (width, 1)]
    return [np.float32(rng.normal(0, size[0] ** -0.5, size)) for size in sizes]


def our_network(width: int) -> Network:
    arrays = {f"kernel{n}": kernel for n, kernel in enumerate(mlp_weights(width))}
    arrays |= {f"bias{n}": 0 * arrays[f"kernel{n}"][0] for n in range(4)}

    def step(op: str, source: int, n: int | None = None) -> dict:
        named = {} if n is None else {"kernel": f"kernel{n}", "bias": f"bias{n}"}
        return {"op": op, "inputs": [source], "arrays": named, "options": {}}

    trunk = [step("dense", 0, 0), step("relu", 1), step("dense", 2, 1), step("relu", 3)]
    plan = {
        "board": LADDER.sizes,
        "input": ConnectX(LADDER).encoding,
        "steps": [*trunk, step("dense", 4, 2), step("dense", 4, 3), step("tanh", 6)],
        "outputs": [5, 7],
        "policy": {"output": 0, "probabilities": False},
        "value": {"output": 1, "probabilities": False, "for_first_player": False},
    }
    return Network(plan, arrays)


def our_search(games: int, width: int, simulations: int) -> Stepper:
    """Whole games, as a training job plays them."""
    game, network = ConnectX(LADDER), our_network(width)
    return lambda: len(play_by_search(game, network, games, simulations, [0]).examples)


def mctx_search(games: int, width: int, simulations: int) -> Stepper:
    import jax
    import jax.numpy as jnp
    import mctx
    import pgx
    from pgx.experimental import auto_reset

    game, weights = pgx.make("connect_four"), list(map(jnp.asarray, mlp_weights(width)))

    def judge(state):
        hidden = jax.nn.relu(state.observation.reshape(games, -1).astype("float32") @ weights[0])
        hidden = jax.nn.relu(hidden @ weights[1])
        logits = jnp.where(state.legal_action_mask, hidden @ weights[2], -1e9)
        return logits, jnp.tanh(hidden @ weights[3])[:, 0]

    def expand(_, __, moves, state):
        mover, state = state.current_player, jax.vmap(game.step)(state, moves)
        logits, values = judge(state)
        rewards, going = state.rewards[jnp.arange(games), mover], ~state.terminated
        return mctx.RecurrentFnOutput(
            reward=rewards, discount=-1.0 * going, prior_logits=logits, value=values * going
        ), state

    @jax.jit
    def turn(state, key):
        key, searching, restarting = jax.random.split(key, 3)
        logits, values = judge(state)
        root = mctx.RootFnOutput(prior_logits=logits, value=values, embedding=state)
        found = mctx.gumbel_muzero_policy(
            None, searching, root, expand, simulations, ~state.legal_action_mask
        )
        step = jax.vmap(auto_reset(game.step, game.init))
        return step(state, found.action, jax.random.split(restarting, games)), key

    going = [jax.vmap(game.init)(jax.random.split(jax.random.key(0), games)), jax.random.key(1)]

    def play() -> int:
        going[:] = jax.block_until_ready(turn(*going))
        return games

    return play


def best(make: Callable[..., Stepper], batch_sizes: tuple[int, ...], *arguments: int) -> float:
    return max(rate(make, games, *arguments) for games in batch_sizes)


def against_pgx() -> Iterator[tuple[str, float]]:
    ours, theirs = (best(side, (1024, 4096, 16_384)) for side in (our_game, pgx_game))
    yield f"moves with observations: {ours:,.0f} a second", ours / theirs


def against_mctx() -> Iterator[tuple[str, float]]:
    for width, simulations, sizes in ((128, 16, (256, 4096)), (256, 64, (128, 1024))):
        ours, theirs = (best(s, sizes, width, simulations) for s in (our_search, mctx_search))
        job = f"self-play, 84-{width}-{width} network, {simulations} simulations"
        yield f"{job}: {ours:,.0f} positions a second", ours / theirs
