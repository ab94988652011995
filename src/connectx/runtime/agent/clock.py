"""How long a move may take."""

import time

ACT_TIMEOUT, BANK, RUN_TIMEOUT = 2.0, 60.0, 1200.0  # the ladder's, in seconds

# Shares of `actTimeout` to plan on. The rest covers the runner's overhead and pauses, and on the
# first move the parsing of this file, which happens on the clock before any of it runs.
PLANNED_SHARE = 0.6
PLANNED_SHARE_WHEN_LOADING = 0.1
BANK_RESERVE = 5.0  # seconds never to spend
BANK_SHARE = 1 / 3  # of the rest, for any one move


class Clock:
    """Starts when made."""

    def __init__(
        self, act_timeout: float = ACT_TIMEOUT, bank: float = BANK, loading: bool = False
    ) -> None:
        self.started, self.act_timeout, self.bank = time.monotonic(), act_timeout, bank
        self.free = act_timeout * (PLANNED_SHARE_WHEN_LOADING if loading else PLANNED_SHARE)
        self.credit = max(bank - BANK_RESERVE, 0) * BANK_SHARE

    def deadline(self, share: float = 1.0, borrow: bool = False) -> float:
        """When `share` of the free time is gone, and with `borrow` this move's credit too."""
        return self.started + share * self.free + borrow * self.credit

    def search_deadline(self) -> float:
        """For the search that covers for a solve. It borrows only if the solve already has."""
        now = time.monotonic()
        if now < self.deadline():
            return self.deadline()
        return min(now + self.free / 2, self.deadline(borrow=True))
