"""Errors and warnings."""

import inspect
import os
import re
import warnings
from collections.abc import Iterable


class Error(RuntimeError):
    """A job failed. The text names the cause and the remedy."""


class UsageError(Error, ValueError):
    """The request is wrong, as with an unknown option or frames of another shape."""


class JobWarning(UserWarning):
    """Some input was damaged, or the result may not be what was expected."""


def in_python_terms(message: bytes) -> str:
    """The command's --out-shape is out_shape here."""
    return re.sub(
        r"(?<![^\s(])--([a-z][a-z-]+)\b(?![./])",
        lambda flag: flag[1].replace("-", "_"),
        os.fsdecode(message),
    )


def error_for(message: bytes, is_usage: bool) -> Error:
    text = in_python_terms(message)
    start, has, names = text.rpartition("; it has ")
    if " has no option " in start:
        text = start.replace("-", "_") + has + names.replace("-", "_")
    return UsageError(text) if is_usage else Error(text)


def warn_of(messages: Iterable[bytes]) -> list[str]:
    """The warnings point at the first caller outside this package."""
    texts = list(map(in_python_terms, messages))
    for text in texts:
        level, frame = 1, inspect.currentframe()
        while frame is not None and frame.f_globals.get("__package__") == __package__:
            level, frame = level + 1, frame.f_back
        warnings.warn(text, JobWarning, stacklevel=level)
    return texts
