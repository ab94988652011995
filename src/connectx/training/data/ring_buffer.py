"""A store of examples, of fixed size."""

import numpy as np


class RingBuffer:
    """Keeps the latest `capacity` records."""

    def __init__(self, capacity: int, fields: np.dtype) -> None:
        self.records = np.empty(capacity, fields)
        self.records.view(np.uint8).fill(0)  # claim the pages now, so that a long run cannot grow
        self.added = 0

    def __len__(self) -> int:
        return min(self.added, len(self.records))

    def add(self, records: np.ndarray) -> None:
        self.records[(self.added + np.arange(len(records))) % len(self.records)] = records
        self.added += len(records)

    def sample(self, count: int, rng: np.random.Generator, latest: int = 0) -> np.ndarray:
        """Evenly from all, or from the `latest` so many."""
        if not (among := min(latest or len(self), len(self))):
            return self.records[:0]
        return self.records[(self.added - 1 - rng.integers(among, size=count)) % len(self.records)]

    def oldest_first(self) -> np.ndarray:
        return np.roll(self.records[: len(self)], -self.added)

    def state(self) -> dict[str, np.ndarray]:
        return {"examples": self.oldest_first(), "added": np.array(self.added)}

    def restore(self, state: dict[str, np.ndarray]) -> None:
        self.added = int(state["added"]) - len(state["examples"])
        self.add(state["examples"])
