import functools
import gc
import ipaddress
import os
import pickle
import sys
from types import SimpleNamespace

import loky.backend.reduction
import pytest
from hypothesis import settings

from connectx import assets
from connectx.cli import main
from connectx.models.defence import read_defence
from connectx.models.store import read_network
from connectx.submission import publishing
from connectx.submission.bundle import bundle
from connectx.submission.records import Report, sha256_of
from connectx.system.jobs import NEW_POOL, ONE_THREAD, LocalPool

# Each test process has one core, so more threads or workers would only wait for each other.
os.environ |= ONE_THREAD
gc.set_threshold(100_000)  # or time goes on sweeping TensorFlow's and numba's objects

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def refuse_outside_connections(event, arguments):
    if event == "socket.connect" and isinstance(arguments[1], tuple):
        host = arguments[1][0]
        assert host == "localhost" or ipaddress.ip_address(host).is_loopback, host


sys.addaudithook(refuse_outside_connections)


def pytest_collection_modifyitems(items):
    """Begun last, a slow test would leave the other cores idle."""
    items.sort(key=lambda item: "slow" not in item.keywords)


class InlinePool:
    """Runs each job here, when its result is asked for, and sends both ways as a worker would.

    Starting workers would be most of the suite's time. Tests of them ask for `real_workers`.
    """

    def start(self, *call):
        function, *arguments = as_sent(call)
        return SimpleNamespace(result=functools.cache(lambda: as_sent(function(*arguments))))

    def close(self):
        pass


def as_sent(content):
    return pickle.loads(loky.backend.reduction.dumps(content))


NEW_POOL.set(InlinePool)


@pytest.fixture
def real_workers(monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "2")
    token = NEW_POOL.set(LocalPool)
    yield
    NEW_POOL.reset(token)


@pytest.fixture(autouse=True)
def plain_pictures(request, monkeypatch):
    """Laying out a run's curves takes half a second, so only tests that look at them do it."""
    if "real_pictures" not in request.keywords:
        monkeypatch.setattr("connectx.training.runs.run.plot_curves", lambda _, path: path.touch())


@pytest.fixture
def project(tmp_path, monkeypatch):
    """An empty working folder, with a space in its name."""
    folder = tmp_path / "my project"
    folder.mkdir()
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def cli(project, capsys):
    """Runs a command, and gives its exit status, stdout and stderr."""

    def run(*arguments):
        capsys.readouterr()
        status = main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return run


@pytest.fixture
def refusal(cli):
    """Runs a command that must fail with one line, and gives that line."""

    def run(*arguments):
        status, _, err = cli(*arguments)
        lines = [
            line for line in err.splitlines() if not line.startswith(("Training ", "Resuming "))
        ]
        assert status == 1
        assert len(lines) == 1, err
        return lines[0]

    return run


@pytest.fixture(scope="session")
def network():
    return read_network(assets.WEIGHTS)


@pytest.fixture(scope="session")
def defence():
    return read_defence(assets.DEFENCE)


@pytest.fixture(scope="session")
def packed(network):
    """The shipped weights as a file's text, by style."""
    styles = ("perfect", "search", "network")
    return {style: bundle(style, network, assets.DEFENCE) for style in styles}


@pytest.fixture
def validated_on(monkeypatch):
    """Passes every file without playing, and lists the boards that it was asked to play on."""
    boards = []

    def validate(source, settings):
        boards.append(settings.shape.sizes)
        return Report(sha256_of(source), vars(settings), passed=True, lost_games=[len(boards)])

    monkeypatch.setattr(publishing, "validate_source", validate)
    return boards
