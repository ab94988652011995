from random import choice
from types import SimpleNamespace

import numpy as np
import pytest

import connectx
from connectx.submission import validation
from connectx.submission.function_files import write_function
from connectx.submission.records import Report, sha256_of
from tests.helpers import load_agent

LIKED = (5, 6)
ARRAY = np.arange(7)


def open_among(board, columns=LIKED):
    return [column for column in columns if not board[column]] or open_among(board, range(7))


def test_a_function_is_written_with_what_it_uses_and_comes_last(project):
    offset = 1

    def agent(observation, configuration):
        return int(np.max([choice(open_among(observation.board)) - offset for _ in LIKED]))

    written = load_agent(write_function(agent).read_text())
    assert written(SimpleNamespace(board=[0] * 6 + [1] + [0] * 35), None) == 4


def test_validate_and_pack_take_a_function(project, monkeypatch):
    def agent(observation, configuration):
        return 3

    monkeypatch.setattr(validation, "validate_source", lambda data, _: Report(sha256_of(data), {}))
    source_hash = connectx.validate(agent).sha256
    assert source_hash == sha256_of((project / "build/agents/agent.py").read_bytes())
    assert connectx.pack(agent).packing.agent == source_hash


def test_what_cannot_be_written_is_named(project):
    def agent(observation, configuration):
        return int(ARRAY[3])

    for function, cause in ((agent, "uses `ARRAY`"), (lambda obs, config: 0, "not at hand")):
        with pytest.raises(connectx.ConnectXError, match=cause):
            connectx.validate(function)
