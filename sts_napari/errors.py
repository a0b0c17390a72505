"""Errors whose message is written for the user."""

import re


class UserError(Exception):
    """Something the user can put right. The window and the CLI show the message as it is."""


class UnreadableError(UserError):
    """A file that cannot be used. The message gives the cause; the caller names the file."""


def explain(error: BaseException) -> str:
    """Any failure as one sentence for the user."""
    if isinstance(error, UserError):
        return str(error)
    # torch reports a failed allocation as a RuntimeError.
    if isinstance(error, MemoryError) or re.search(
        "out of memory|allocate memory|enough memory", str(error)
    ):
        return "The computer ran out of memory. Close other programs and try again."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if error.filename else f"{error.strerror}."
    return f"Something unexpected went wrong ({type(error).__name__}: {error})."
