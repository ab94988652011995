from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from connectx.runtime.agent import clock as clock_module
from connectx.runtime.agent.clock import Clock
from connectx.runtime.agent.harness import start_clock
from connectx.runtime.rules.board import LADDER


@given(st.floats(0, 10), st.floats(0, 60), st.floats(0, 1))
def test_a_move_keeps_to_its_plan_whenever_the_solve_ends(act_timeout, bank, share_used):
    time = SimpleNamespace(monotonic=lambda: 0)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(clock_module, "time", time)
        clock = Clock(act_timeout, bank)
        now = share_used * clock.deadline(borrow=True)
        time.monotonic = lambda: now
        planned = 0.6 * act_timeout
        allowed = planned if now < planned else planned + max(bank - 5, 0) / 3
        assert now <= clock.search_deadline() <= allowed + 1e-9


@pytest.mark.parametrize(
    ("observation", "configuration", "free", "credit"),
    [
        ({"remainingOverageTime": 35}, {"actTimeout": 10, "timeout": 2}, 6, 10),
        ({}, {"actTimeout": 1}, 0.6, 0),
        ({}, {"timeout": 0.5}, 0.3, 0),
        ({}, None, 1.2, 0),
    ],
)
def test_the_clock_counts_only_on_time_that_it_was_told_of(
    monkeypatch, observation, configuration, free, credit
):
    monkeypatch.setattr("connectx.runtime.agent.harness.ANNOUNCED_SOLVERS", {"loaded already"})
    clock = start_clock(observation, configuration, LADDER)
    assert (clock.free, clock.credit) == pytest.approx((free, credit))
