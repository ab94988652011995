import ipaddress
import os
import sys

import pytest
from hypothesis import settings

from connectx import assets
from connectx.cli import main
from connectx.models.store import read_network
from connectx.submission.bundle import bundle

# Each test process has one core, so more threads would only wait for each other.
os.environ |= {"TF_NUM_INTRAOP_THREADS": "1", "TF_NUM_INTEROP_THREADS": "1"}

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def refuse_outside_connections(event, arguments):
    if event == "socket.connect" and isinstance(arguments[1], tuple):
        host = arguments[1][0]
        assert host == "localhost" or ipaddress.ip_address(host).is_loopback, host


sys.addaudithook(refuse_outside_connections)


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
def packed(network):
    """The shipped weights as a file's text, by style."""
    styles = ("perfect", "search", "network")
    return {style: bundle(style, network) for style in styles}
