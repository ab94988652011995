import os
import shutil
import socket
import subprocess
import sys
import threading
from concurrent.futures import BrokenExecutor
from pathlib import Path

import pytest

from connectx.system.jobs import Workers
from support.ray_cluster import ISOLATED


@pytest.mark.usefixtures("real_workers")
def test_a_killed_worker_loses_and_duplicates_nothing(tmp_path):
    def square(number):
        if number == 5 and not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            os.kill(os.getpid(), 9)
        return number * number

    with Workers() as workers:
        assert list(workers.map(square, range(12))) == [number**2 for number in range(12)]
    assert (tmp_path / "killed").exists()


@pytest.mark.usefixtures("real_workers")
def test_a_job_that_always_kills_its_worker_is_given_up():
    with Workers() as workers, pytest.raises(BrokenExecutor):
        workers.start(os._exit, 1).result()


@pytest.mark.slow
def test_a_real_cluster_gives_the_same_results(project):
    pytest.importorskip("ray")
    if not shutil.which("ip") or subprocess.run([*ISOLATED, "true"]).returncode:
        pytest.skip("needs iproute2 and leave to make a network namespace")
    script = [sys.executable, "-m", "tests.system.on_a_cluster"]
    # Libraries that earlier tests imported have left their own settings in this environment.
    environment = {k: v for k, v in os.environ.items() if k in ("PATH", "HOME") or "THREADS" in k}
    environment["PYTHONPATH"] = str(Path(__file__).parents[2])
    done = subprocess.run(
        ISOLATED + script, env=environment, capture_output=True, text=True, timeout=300
    )
    assert done.stdout.endswith("checked\n"), done.stderr


def test_an_unreachable_cluster_gets_one_line(refusal):
    pytest.importorskip("ray")
    arena = ("arena", "random", "random", "--cluster")
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"127.0.0.1:{server.getsockname()[1]}"
        threading.Thread(target=lambda: server.accept()[0].sendall(b"HTTP/1.1 400\r\n")).start()
        assert "is not a Ray cluster" in refusal(*arena, address)
    assert "cannot reach a Ray cluster" in refusal(*arena, address)
    assert "must be HOST:PORT" in refusal(*arena, "local")
