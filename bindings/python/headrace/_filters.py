"""The filters' descriptors, which say how each keyword's value is to be passed."""

import functools
import json
from collections.abc import Callable
from typing import Any, TypeAlias

from headrace import _native

Descriptor: TypeAlias = dict[str, Any]


@functools.cache
def _by_name() -> dict[str, Descriptor]:
    return {one["name"]: one for one in json.loads(_native.describe_filters())["filters"]}


def filters() -> list[Descriptor]:
    """Each filter with its options, as `headrace filters --json` prints them."""
    described: list[Descriptor] = json.loads(_native.describe_filters())["filters"]
    return described


def spaced(name: str) -> str:
    return name.lower().replace("_", " ").replace("-", " ")


def descriptor_of(name: str) -> Descriptor:
    """Raises KeyError if there is no such filter."""
    return _by_name()[spaced(name)]


def attribute_of(module: str, name: str, make: Callable[[str], Any]) -> Any:
    """For a module's __getattr__, so that it has a function for every filter."""
    if name.startswith("_") or spaced(name) not in _by_name():
        raise AttributeError(f"module {module!r} has no attribute {name!r}")
    return make(name)


def keyword_of(option: Descriptor) -> str:
    """An option of NAME=VALUE takes a mapping, and so is a plural."""
    return str(option["name"]).replace("-", "_") + ("s" if option["count"] == "keyed" else "")


@functools.cache
def options_of(name: str) -> dict[str, Descriptor]:
    """By keyword: the filter's own, and those of any job that it may be a part of."""
    jobs = [option for one in _by_name().values() for option in one["job_options"]]
    own = descriptor_of(name)
    return {keyword_of(option): option for option in jobs + own["job_options"] + own["options"]}


@functools.cache
def keywords() -> dict[str, str]:
    """By the options' names."""
    return {option["name"]: key for name in _by_name() for key, option in options_of(name).items()}
