"""Snake on a 20x20 board. It sees 11 bits: danger on three sides, its heading, and the food's."""

import collections
from typing import Any, ClassVar

import gymnasium
import numpy as np

from connectx.games.pictures import BLUE, GREEN, RED, YELLOW, paint

SIDE = 20
FIRST_LENGTH = 3
FOOD_REWARD, DEATH_REWARD = 10.0, -10.0
PATIENCE = SIDE * SIDE  # moves without food; a snake that circles is timed out, not killed
HEADINGS = ((-1, 0), (0, 1), (1, 0), (0, -1))  # clockwise from up
TURNS = (-1, 0, 1)  # the actions: left, straight on, right

Cell = tuple[int, int]


class Snake(gymnasium.Env[Any, Any]):
    metadata: ClassVar[dict[str, Any]] = {"render_modes": ["rgb_array"], "render_fps": 25}  # type: ignore[misc]

    def __init__(self, render_mode: str | None = None) -> None:
        self.render_mode = render_mode
        self.observation_space = gymnasium.spaces.MultiBinary(len(TURNS) + 2 * len(HEADINGS))
        self.action_space = gymnasium.spaces.Discrete(len(TURNS))

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self.heading = HEADINGS.index((0, 1))
        self.body = collections.deque((SIDE // 2, SIDE // 2 - n) for n in range(FIRST_LENGTH))
        self.place_food()
        return self.senses(), {}

    def step(self, action: int) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        head = self.ahead(TURNS[action])
        self.heading = (self.heading + TURNS[action]) % len(HEADINGS)
        self.hunger += 1
        if over := self.is_deadly(head):
            reward = DEATH_REWARD
        elif head == self.food:
            self.body.appendleft(head)
            reward, over = FOOD_REWARD, not self.place_food()
        else:
            self.body.appendleft(head)
            self.body.pop()
            reward = 0.0
        eaten = len(self.body) - FIRST_LENGTH
        return self.senses(), reward, over, self.hunger >= PATIENCE, {"score": eaten}

    def ahead(self, turn: int) -> Cell:
        (row, column), (down, right) = self.body[0], HEADINGS[(self.heading + turn) % len(HEADINGS)]
        return row + down, column + right

    def is_deadly(self, cell: Cell) -> bool:
        """The tail's cell is safe, since the tail moves on."""
        inside = 0 <= cell[0] < SIDE and 0 <= cell[1] < SIDE
        return not inside or (cell in self.body and cell != self.body[-1])

    def place_food(self) -> bool:
        """False if the snake fills the board."""
        self.hunger = 0
        while len(self.body) < SIDE * SIDE:
            self.food: Cell = divmod(int(self.np_random.integers(SIDE * SIDE)), SIDE)
            if self.food not in self.body:
                return True
        return False

    def senses(self) -> np.ndarray:
        (row, column), (food_row, food_column) = self.body[0], self.food
        dangers = [self.is_deadly(self.ahead(turn)) for turn in TURNS]
        heading = [self.heading == index for index in range(len(HEADINGS))]
        food = [food_row < row, food_column > column, food_row > row, food_column < column]
        return np.array(dangers + heading + food, np.int8)

    def render(self) -> Any:
        cells = np.zeros((SIDE, SIDE), int)
        cells[tuple(zip(*self.body, strict=True))] = 1
        cells[self.body[0]], cells[self.food] = 2, 3
        return paint(cells, [BLUE, GREEN, YELLOW, RED])


def make(_: str, render_mode: str | None) -> Snake:
    return Snake(render_mode)
