"""Errors and warnings."""

import inspect
import os
import re
import warnings
from collections.abc import Iterable

from headrace._filters import keywords


class Error(RuntimeError):
    """A job failed. The text names the cause and the remedy."""


class UsageError(Error, ValueError):
    """The request is wrong, as with an unknown option or frames of another shape."""


class JobWarning(UserWarning):
    """Some input was damaged, or the result may not be what was expected."""


def _keyword(flag: str) -> str:
    return keywords().get(flag, flag.replace("-", "_"))


def in_python_terms(message: bytes) -> str:
    """The command's --out-shape is out_shape here. Later lines quote the user's own text."""
    first, newline, rest = os.fsdecode(message).partition("\n")
    start, has, names = first.rpartition("; it has ")
    if " has no option " in start:
        first = start.replace("-", "_") + has + ", ".join(map(_keyword, names.split(", ")))
    first = re.sub(r"(?<![^\s(])--([a-z][a-z-]+)\b(?![./])", lambda flag: _keyword(flag[1]), first)
    return first + newline + rest


def error_for(message: bytes, is_usage: bool) -> Error:
    return (UsageError if is_usage else Error)(in_python_terms(message))


def warn_of(messages: Iterable[bytes]) -> list[str]:
    """The warnings point at the first caller outside this package."""
    texts = list(map(in_python_terms, messages))
    for text in texts:
        level, frame = 1, inspect.currentframe()
        while frame is not None and frame.f_globals.get("__package__") == __package__:
            level, frame = level + 1, frame.f_back
        warnings.warn(text, JobWarning, stacklevel=level)
    return texts
