"""Streams of frames through stateful kernels on CUDA, OpenCL or a SIMD CPU.

Each job is here for whole arrays, in `headrace.streams` for input that comes a little at a time,
and in `headrace.files` from file to file.
"""

from typing import NamedTuple

from headrace import _native, files, options, streams
from headrace._job import Finding, Job, Outcome
from headrace._layout import Frames
from headrace._messages import Error, JobWarning, UsageError
from headrace._stream import Stream
from headrace._whole import (
    Motion,
    apply,
    beam_locate,
    beam_map,
    beam_simulate,
    beam_steer,
    deinterlace,
    motion,
    remap,
    smoke,
)

__all__ = [
    "Device",
    "Error",
    "Finding",
    "Frames",
    "Job",
    "JobWarning",
    "Motion",
    "Outcome",
    "Stream",
    "UsageError",
    "apply",
    "beam_locate",
    "beam_map",
    "beam_simulate",
    "beam_steer",
    "deinterlace",
    "devices",
    "files",
    "motion",
    "options",
    "remap",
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
