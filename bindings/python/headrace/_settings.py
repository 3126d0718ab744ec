"""Python's values as a job's options."""

import json
import numbers
import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from headrace import _native
from headrace._arrays import SAMPLE_TYPES, name_of, to_host
from headrace._filters import Descriptor, options_of


def _is_name(value: object) -> bool:
    return isinstance(value, str | bytes | os.PathLike)


def _depth(value: Any) -> int:
    if _is_name(value) or not hasattr(value, "__len__"):
        return 0
    return int(value.ndim) if hasattr(value, "ndim") else 1 + (_depth(value[0]) if value else 0)


def text_of(value: Any) -> str:
    if _is_name(value):
        return os.fsdecode(value)
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, numbers.Rational):
        return str(value)
    if _depth(value) > 0:
        return ",".join(map(text_of, value))
    # Without an exponent or a needless point, any of the command's parsers takes it.
    return np.format_float_positional(float(value), trim="-")


def _set_table(job: _native.Job, option: str, value: Any, name: str = "") -> None:
    if _is_name(value):
        return job.set(option, os.fsencode(f"{name}=" if name else "") + os.fsencode(value))
    table = to_host(value)
    if table.dtype not in SAMPLE_TYPES:
        table = table.astype(np.float32 if table.itemsize < 4 else np.float64, casting="same_kind")
    job.set_table(option, np.require(table, requirements=["C", "A"]), name)


def _set_matrix(job: _native.Job, option: str, value: Any) -> None:
    if _is_name(value):
        return job.set(option, os.fsencode(value))
    if not hasattr(value, "tocsr"):
        raise TypeError(f"it must be one of SciPy's sparse arrays, not {type(value).__name__}")
    rows = value.tocsr()
    starts, columns = (np.array(part, np.int32) for part in (rows.indptr, rows.indices))
    values = rows.data.astype(np.float64, casting="same_kind")
    job.set_matrix(option, rows.shape[1], starts, columns[: rows.nnz], values[: rows.nnz])


def _set_plain(job: _native.Job, option: str, value: Any, name: str = "") -> None:
    """Numbers go as numbers. A fraction, like a name, is exact only as text."""
    if isinstance(value, numbers.Integral | float | np.floating) and not isinstance(value, bool):
        return job.set_number(option, float(value), name)
    if not name and _depth(value) > 0:
        items = np.asarray(value, dtype=object if isinstance(value, list | tuple) else None).ravel()
        if all(isinstance(item, numbers.Integral | float | np.floating) for item in items):
            return job.set_numbers(option, [float(item) for item in items])
    return job.set(option, os.fsencode(f"{name}=" if name else "") + os.fsencode(text_of(value)))


def _set_one(job: _native.Job, option: Descriptor, value: Any, name: str = "") -> None:
    flag, kind = option["name"], option["type"]
    if kind == "table":
        _set_table(job, flag, value, name)
    elif kind == "matrix":
        _set_matrix(job, flag, value)
    elif kind == "document" and isinstance(value, Mapping):
        job.set_text(flag, json.dumps(dict(value), default=lambda array: array.tolist()))
    elif kind == "document" and isinstance(value, str) and is_text(value):
        job.set_text(flag, value)
    elif kind == "sample_type" and str(value) != "i24":  # NumPy has no such type
        if str(value).startswith(">"):
            raise TypeError('give the plain type, and byte_order="big" for a raw file')
        job.set(flag, name_of(value).encode())
    else:
        _set_plain(job, flag, value, name)


def is_text(value: str) -> bool:
    """As against the name of a file that has it."""
    return "{" in value and not os.path.exists(value)


def _are_several(option: Descriptor, value: Any) -> bool:
    if option["count"] == "one":
        return False
    if option["type"] in ("matrix", "document"):
        return isinstance(value, list | tuple)
    # Each such text is a whole value, as in ["a=0,0,1", "b=2,2,1"].
    items = value if option["axes"] == 1 and isinstance(value, list | tuple) else ()
    if any(isinstance(item, str) and "," in item for item in items):
        return True
    # A list of tables may be one of names.
    return bool(_depth(value) > option["axes"] or (option["type"], _depth(value)) == ("table", 1))


def _set(job: _native.Job, option: Descriptor, value: Any) -> None:
    if option["count"] == "keyed":
        for name, item in dict(value).items():
            _set_one(job, option, item, name)
    else:
        for item in value if _are_several(option, value) else [value]:
            _set_one(job, option, item)


def native_job(name: str, options: Mapping[str, Any]) -> _native.Job:
    job = _native.Job(name)
    for keyword, value in options.items():
        try:
            if value is not None and keyword in options_of(name):
                _set(job, options_of(name)[keyword], value)
            elif value is not None:
                # The library names the options that there are.
                _set_plain(job, keyword.replace("_", "-"), value)
        except (TypeError, KeyError, AttributeError) as error:
            raise TypeError(f"{keyword}: cannot take this value: {error}") from error
    return job
