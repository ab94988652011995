"""A 3x3 world with a goal and a fire. Each game starts on a random free cell."""

from typing import Any, ClassVar

import gymnasium
import numpy as np

from connectx.games.game import Scorer
from connectx.games.pictures import BLUE, GREEN, RED, YELLOW, paint

SIDE = 3
TIME_LIMIT = 50
GOAL, FIRE = 2, 5  # cells count row by row from the top: the fire lies just below the goal
REWARDS = {GOAL: 10.0, FIRE: -10.0}
FREE_CELLS = [cell for cell in range(SIDE * SIDE) if cell not in REWARDS]
DIRECTIONS = {"↑": (-1, 0), "→": (0, 1), "↓": (1, 0), "←": (0, -1)}


class Gridworld(gymnasium.Env[Any, Any]):
    metadata: ClassVar[dict[str, Any]] = {"render_modes": ["rgb_array"], "render_fps": 2}  # type: ignore[misc]

    def __init__(self, render_mode: str | None = None) -> None:
        self.render_mode = render_mode
        self.observation_space = gymnasium.spaces.Discrete(SIDE * SIDE)
        self.action_space = gymnasium.spaces.Discrete(len(DIRECTIONS))

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        self.cell = int(self.np_random.choice(FREE_CELLS))
        return self.cell, {}

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        """Walking into a wall stays put."""
        (row, column), (down, right) = divmod(self.cell, SIDE), [*DIRECTIONS.values()][action]
        if 0 <= row + down < SIDE and 0 <= column + right < SIDE:
            self.cell += down * SIDE + right
        return self.cell, REWARDS.get(self.cell, 0.0), self.cell in REWARDS, False, {}

    def render(self) -> Any:
        cells = np.zeros(SIDE * SIDE, int)
        cells[[GOAL, FIRE]], cells[self.cell] = (1, 2), 3
        return paint(cells.reshape(SIDE, SIDE), [BLUE, GREEN, RED, YELLOW])

    def draw_policy(self, scores: Scorer) -> str:
        """Each cell's best move and its score."""
        by_cell = scores(np.eye(SIDE * SIDE, dtype=np.float32)[:, None])
        labels = [f"{[*DIRECTIONS][row.argmax()]} {row.max():5.2f}" for row in by_cell]
        labels[GOAL], labels[FIRE] = "goal", "fire"
        rows = np.reshape([label.center(9) for label in labels], (SIDE, SIDE))
        rule = "+".join(["-" * 9] * SIDE)
        return f"\n{rule}\n".join("|".join(row).rstrip() for row in rows)


def make(_: str, render_mode: str | None) -> gymnasium.Env[Any, Any]:
    return gymnasium.wrappers.TimeLimit(Gridworld(render_mode), TIME_LIMIT)
