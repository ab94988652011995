"""The one exception that users are meant to see."""


class ConnectXError(Exception):
    """Bad input or a failed step. The message is one line that names the cause."""
