"""The one exception that users are meant to see."""


class ConnectXError(Exception):
    """Bad input or a failed step. The message is one line that names the cause."""


def missing_extra(user: str, extra: str) -> ConnectXError:
    return ConnectXError(
        f'{user} needs the `{extra}` extra; in the checkout, run: pip install ".[{extra}]"'
        f" (or `make install EXTRAS={extra}`)"
    )


def first_line(error: BaseException) -> str:
    """Of another library's error, to quote in ours."""
    return str(error).strip().partition("\n")[0][:300]
