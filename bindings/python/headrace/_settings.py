"""Python's values as a job's options."""

import json
import numbers
import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from headrace import _native
from headrace._arrays import SAMPLE_TYPES, name_of, to_host

# Their values may be in memory. The number is how many axes one value has, if it may be repeated.
_TABLES = {"map": 3, "array": None, "calibration": None}
_REPEATED = {"point": 1, "direction": 1, "watch": 2, "ignore": 2}
_NAMED = {"tables": "table", "params": "param", "codec_options": "codec-option"}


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


def _set(job: _native.Job, keyword: str, value: Any) -> None:
    option = keyword.replace("_", "-")
    if keyword in _TABLES:
        several = _TABLES[keyword] is not None and _depth(value) in (1, 4)
        for table in value if several else [value]:
            _set_table(job, option, table)
    elif keyword == "weights":
        for matrix in value if isinstance(value, list | tuple) else [value]:
            _set_matrix(job, option, matrix)
    elif keyword in _NAMED:
        for name, item in dict(value).items():
            if keyword == "tables":
                _set_table(job, "table", item, name)
            else:
                job.set(_NAMED[keyword], os.fsencode(f"{name}={text_of(item)}"))
    elif keyword in _REPEATED:
        for item in value if _depth(value) > _REPEATED[keyword] else [value]:
            job.set(option, os.fsencode(text_of(item)))
    elif keyword in ("scene", "regions") and isinstance(value, Mapping):
        job.set_text(option, json.dumps(dict(value), default=lambda array: array.tolist()))
    elif keyword == "kernel" and isinstance(value, str) and "{" in value:
        job.set_text(option, value)
    elif keyword.endswith("dtype") and str(value) != "i24":  # NumPy has no such type
        if str(value).startswith(">"):
            raise TypeError('give the plain type, and byte_order="big" for a raw file')
        job.set(option, name_of(value).encode())
    else:
        job.set(option, os.fsencode(text_of(value)))


def native_job(name: str, options: Mapping[str, Any]) -> _native.Job:
    job = _native.Job(name.replace("_", " "))
    for keyword, value in options.items():
        try:
            if value is not None:
                _set(job, keyword, value)
        except (TypeError, KeyError, AttributeError) as error:
            raise TypeError(f"{keyword}: cannot take this value: {error}") from error
    return job
