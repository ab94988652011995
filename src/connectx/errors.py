"""The one exception that users are meant to see."""


class ConnectXError(Exception):
    """Bad input or a failed step. The message is one line that names the cause."""


class Divergence(ConnectXError):
    """Numbers that are no longer finite. Such a model must never be saved."""


def missing_extra(user: str, extra: str) -> ConnectXError:
    return ConnectXError(
        f'{user} needs the `{extra}` extra; in the checkout, run: pip install ".[{extra}]"'
        f" (or `make install EXTRAS={extra}`)"
    )


def first_line(error: BaseException) -> str:
    """Of another library's error, to quote in ours."""
    return str(error).strip().partition("\n")[0][:300]


def is_out_of_memory(error: BaseException | None) -> bool:
    """TensorFlow and JAX have their own ways to say it, and any of them may be wrapped."""
    if error is None:
        return False
    is_tensorflows = type(error).__name__ == "ResourceExhaustedError"
    is_jaxs = str(error).startswith("RESOURCE_EXHAUSTED")
    is_pythons = isinstance(error, MemoryError)
    return is_pythons or is_tensorflows or is_jaxs or is_out_of_memory(error.__cause__)
