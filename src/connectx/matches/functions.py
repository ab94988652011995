"""A Python function as an agent, called in this process as kaggle-environments calls it."""

import contextlib
import io
import time
from collections.abc import Callable
from typing import Any

from connectx.matches.host import Struct, call_agent, describe_action, describe_error
from connectx.matches.runner import Conditions, Runner

AgentFunction = Callable[..., Any]


class FunctionRunner(Runner):
    """The time is checked only once the function returns, so nothing ends a hang."""

    def __init__(self, function: AgentFunction, conditions: Conditions) -> None:
        super().__init__(conditions)
        self.function = function

    def reply_to(self, request: dict[str, Any]) -> dict[str, Any]:
        arguments = Struct(request["observation"]), Struct(request["configuration"])
        started, unread = time.perf_counter(), io.StringIO()
        with contextlib.redirect_stdout(unread), contextlib.redirect_stderr(unread):
            try:
                reply = describe_action(call_agent(self.function, *arguments))
            except (Exception, SystemExit) as error:
                reply = describe_error(error)
        return reply | {"seconds": time.perf_counter() - started}
