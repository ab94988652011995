"""Jobs on a Ray cluster. Code and arguments travel with them, so workers need no shared disk."""

import contextlib
import logging
import os
import socket
import sys
import urllib.parse
import warnings
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from connectx.errors import ConnectXError, first_line, missing_extra

try:
    import ray
except ImportError as error:
    raise missing_extra("--cluster", "ray") from error

PATIENCE_SECONDS = 4
CLIENT_SCHEME, CLIENT_PORT = "ray", 10001
HTTP2_PREFACE = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
HTTP2_TYPE_BYTE, HTTP2_SETTINGS = 3, b"\x04"


@contextlib.contextmanager
def connected_to(address: str, environment: Mapping[str, str]) -> Iterator[None]:
    check_reachable(address)
    package = str(Path(__file__).parents[1])
    shipped = {"py_modules": [package], "excludes": ["__pycache__"], "env_vars": {**environment}}
    try:
        with warnings.catch_warnings(action="ignore"):
            ray.init(address, runtime_env=shipped, log_to_driver=False, logging_level=logging.ERROR)
    except (OSError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
        raise ConnectXError(f"cannot join the cluster at {address}: {first_line(error)}") from error
    try:
        with contextlib.redirect_stdout(sys.stderr):  # where Ray's notices cannot spoil a report
            yield
    finally:
        ray.shutdown()


def check_reachable(address: str) -> None:
    """Ray itself would go on trying for minutes. Its servers speak gRPC, and so HTTP/2."""
    try:
        with socket.create_connection(host_and_port(address), PATIENCE_SECONDS) as connection:
            if os.environ.get("RAY_USE_TLS", "").lower() in ("1", "true"):
                return  # such a server would not answer in the clear
            connection.sendall(HTTP2_PREFACE)
            greeting = connection.makefile("rb").read(HTTP2_TYPE_BYTE + 1)
    except OSError as error:
        reason = error.strerror or str(error)
        raise ConnectXError(f"cannot reach a Ray cluster at {address}: {reason}") from error
    if greeting[HTTP2_TYPE_BYTE:] != HTTP2_SETTINGS:
        raise ConnectXError(f"what answers at {address} is not a Ray cluster")


def host_and_port(address: str) -> tuple[str, int]:
    with contextlib.suppress(ValueError):
        parts = urllib.parse.urlsplit(address if "://" in address else f"//{address}")
        port = parts.port or (CLIENT_PORT if parts.scheme == CLIENT_SCHEME else None)
        if parts.scheme in ("", CLIENT_SCHEME) and parts.hostname and port:
            return parts.hostname.encode("idna").decode(), port
    raise ConnectXError(f"--cluster must be HOST:PORT or ray://HOST:PORT, not {address!r}")


def call(function: Callable[..., Any], *arguments: Any) -> Any:
    return function(*arguments)


class RayPool:
    """Ray runs a job again if its worker or node dies, and delivers one result."""

    def __init__(self, retries: int) -> None:
        self.remote_call = ray.remote(num_cpus=1, max_retries=retries)(call)
        self.uncollected: set[Any] = set()

    def start(self, function: Callable[..., Any], *arguments: Any) -> "RayJob":
        reference = self.remote_call.remote(function, *arguments)
        self.uncollected.add(reference)
        return RayJob(self, reference)

    def collect(self, reference: Any) -> Any:
        try:
            result = ray.get(reference)
        except ray.exceptions.RayTaskError as error:
            if isinstance(error.cause, ImportError):
                message = f"a node lacks the package {error.cause.name}; install connectx on each"
                raise ConnectXError(message) from error
            raise error.cause from None
        except (ray.exceptions.RayError, ConnectionError) as error:
            raise ConnectXError(f"the cluster failed a job: {first_line(error)}") from error
        self.uncollected.discard(reference)
        return result

    def close(self) -> None:
        with contextlib.suppress(ConnectionError):
            for reference in self.uncollected:
                ray.cancel(reference, force=True)


class RayJob(NamedTuple):
    pool: RayPool
    reference: Any

    def result(self) -> Any:
        return self.pool.collect(self.reference)
