"""The real `kaggle` command, made to say why Kaggle refused. `kaggle_command.py` runs this script.

By itself it prints either the status or Kaggle's reason, depending on the form of the reply.
"""

import runpy
from typing import Any

import requests


def describe(error: Any) -> str:
    """A body is {"code": ..., "message": ...}, or has that under "error"."""
    try:
        body = error.response.json()
        body = body.get("error", body)
        status, reason = body.get("code", error.response.status_code), body["message"]
    except (AttributeError, KeyError, ValueError):
        return Exception.__str__(error)
    status = status if isinstance(status, int) else error.response.status_code
    return f"{status} {'Client' if status < 500 else 'Server'} Error: {reason}"


if __name__ == "__main__":
    requests.HTTPError.__str__ = describe
    runpy.run_module("kaggle", run_name="__main__")
