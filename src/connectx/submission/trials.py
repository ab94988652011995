"""One validation game: the file in a sandbox, refereed by Kaggle's own environment."""

import contextlib
import json
import random
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from connectx.errors import ConnectXError
from connectx.matches.forfeits import Forfeit
from connectx.matches.kaggle_env import failing_action, kaggle_environments, make_environment
from connectx.matches.runner import Conditions
from connectx.matches.sandbox import Sandbox
from connectx.runtime.rules.board import Shape

ITSELF = "itself"


@dataclass(frozen=True)
class Trial:
    source: bytes
    shape: Shape
    opponent: str
    seat: int  # from 0
    seed: int
    conditions: Conditions


@dataclass(frozen=True)
class Outcome:
    reward: int  # 1, 0 or -1; a forfeit is -1
    forfeit: Forfeit | None
    move_seconds: list[list[float]]  # for each seat that the file had
    log_lines: list[str]
    entry: str
    replay: Any


def run_trial(trial: Trial) -> Outcome:
    seats = (0, 1) if trial.opponent == ITSELF else (trial.seat,)
    names = ["submission" if seat in seats else trial.opponent for seat in (0, 1)]
    environment = make_environment(trial.shape, names)
    forfeits: list[Forfeit] = []
    with contextlib.ExitStack() as stack:
        sandboxes = {
            seat: stack.enter_context(Sandbox(trial.source, trial.seed + seat, trial.conditions))
            for seat in seats
        }
        random.seed(trial.seed)  # Kaggle's agents draw from the global generator
        agents = [
            as_agent(sandboxes[s], forfeits) if s in seats else trial.opponent for s in (0, 1)
        ]
        try:
            environment.run(agents)
        except kaggle_environments().errors.DeadlineExceeded as error:
            raise ConnectXError(f"a game against {trial.opponent} ran too long: {error}") from error
    for seat in seats:
        if (status := environment.state[seat].status) != "DONE" and not forfeits:
            kind = "spent bank" if status == "TIMEOUT" else "exception"
            forfeits.append(Forfeit(kind, f"Kaggle's environment ended its game with {status}"))
    return Outcome(
        reward=-1 if forfeits else environment.state[trial.seat].reward,
        forfeit=forfeits[0] if forfeits else None,
        move_seconds=[sandbox.move_seconds for sandbox in sandboxes.values()],
        log_lines=[line for sandbox in sandboxes.values() for line in sandbox.log_lines],
        entry=sandboxes[trial.seat].entry,
        replay=json.loads(json.dumps(environment.toJSON())),  # its structs do not pickle
    )


def as_agent(sandbox: Sandbox, forfeits: list[Forfeit]) -> Callable[[Any, Any], Any]:
    def agent(observation: Any, configuration: Any) -> Any:
        try:
            return sandbox.act(observation, configuration)
        except Forfeit as forfeit:
            forfeits.append(forfeit)
            return failing_action(forfeit)

    return agent
