"""Streams of frames through stateful kernels on CUDA, OpenCL or a SIMD CPU.

Each filter is here for whole arrays, in `headrace.streams` for input that comes a little at a time,
and in `headrace.files` from file to file. `run` takes a chain of them.
"""

from typing import TYPE_CHECKING, Any, NamedTuple

from headrace import _filters, _native, _whole, files, options, streams
from headrace._filters import filters
from headrace._job import Finding, Job, Outcome
from headrace._layout import Frames
from headrace._messages import Error, JobWarning, UsageError
from headrace._properties import Properties
from headrace._stream import Stream
from headrace._whole import (
    QUANTITIES,
    Motion,
    Spectra,
    apply,
    beam_locate,
    beam_map,
    beam_simulate,
    beam_spectra,
    beam_steer,
    deinterlace,
    measure,
    motion,
    reduce,
    remap,
    restore,
    run,
    smoke,
)

__all__ = [
    "QUANTITIES",
    "Device",
    "Error",
    "Finding",
    "Frames",
    "Job",
    "JobWarning",
    "Motion",
    "Outcome",
    "Properties",
    "Spectra",
    "Stream",
    "UsageError",
    "apply",
    "beam_locate",
    "beam_map",
    "beam_simulate",
    "beam_spectra",
    "beam_steer",
    "deinterlace",
    "devices",
    "files",
    "filters",
    "measure",
    "motion",
    "options",
    "reduce",
    "remap",
    "restore",
    "run",
    "smoke",
    "streams",
]
__version__ = _native.version()


class Device(NamedTuple):
    backend: str
    number: int
    name: str
    is_gpu: bool


def devices() -> list[Device]:
    return [Device(*device) for device in _native.devices()]


# Every other filter has a function too.
if TYPE_CHECKING:
    from headrace._more_whole import *  # noqa: F403
else:

    def __getattr__(name: str) -> Any:
        return _filters.attribute_of(__name__, name, _whole.function_for)
