"""Commands in real processes, to be sent real signals."""

import contextlib
import os
import subprocess
import sys
import time

import psutil

PATIENCE_SECONDS = 60  # only a failing test waits this long

# Tests that run in the background inherit an ignored SIGINT, and under nohup an ignored SIGHUP.
LAUNCHER = """
import signal, sys
import connectx.cli as cli
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)
run_command = cli.run_command
cli.run_command = lambda arguments: print("ready", flush=True) or run_command(arguments)
{prelude}
sys.exit(cli.main())
"""


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


@contextlib.contextmanager
def started(folder, *arguments, prelude="", environment=None):
    """Afterwards, none of its processes and temporary files may be left."""
    (temporary := folder / "tmp").mkdir(exist_ok=True)
    with subprocess.Popen(
        [sys.executable, "-c", LAUNCHER.format(prelude=prelude), *map(str, arguments)],
        cwd=folder,
        env=(environment or os.environ) | {"TMPDIR": str(temporary), "MARK": str(folder)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            assert process.stdout.readline() == "ready\n"
            yield process
            process.wait(PATIENCE_SECONDS)
            wait_until(lambda: not processes_of(folder))
        finally:
            for leftover in processes_of(folder):
                with contextlib.suppress(psutil.NoSuchProcess):
                    leftover.kill()
    assert list(temporary.glob("connectx*")) == []


def processes_of(folder):
    everyone = psutil.process_iter(["environ"])
    return [p for p in everyone if (p.info["environ"] or {}).get("MARK") == str(folder)]


def last_words(process):
    return process.communicate(timeout=PATIENCE_SECONDS)[1].splitlines()
