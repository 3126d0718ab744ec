"""Each filter as a Stream, for input that comes a little at a time."""

from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
from numpy.typing import DTypeLike

from headrace import _filters, options
from headrace._job import Job
from headrace._layout import Shape
from headrace._properties import Properties
from headrace._stream import Stream

__all__ = [
    "apply",
    "beam_locate",
    "beam_map",
    "beam_simulate",
    "beam_steer",
    "deinterlace",
    "measure",
    "motion",
    "reduce",
    "remap",
    "restore",
    "smoke",
]


def restore(
    shape: Shape,
    dtype: DTypeLike = np.uint8,
    *,
    fps: options.Rate = 25,
    bit_depth: int = 0,
    properties: Properties | None = None,
    **settings: Unpack[options.Restore],
) -> Stream:
    """The pictures keep their size, unless `crop` has edges or `size` is given."""
    job = Job("restore", **settings)
    return Stream(job, shape, dtype, fps=fps, bit_depth=bit_depth, properties=properties)


def deinterlace(
    shape: Shape,
    dtype: DTypeLike = np.uint8,
    *,
    fps: options.Rate = 25,
    bit_depth: int = 0,
    properties: Properties | None = None,
    **settings: Unpack[options.Deinterlace],
) -> Stream:
    job = Job("deinterlace", **settings)
    return Stream(job, shape, dtype, fps=fps, bit_depth=bit_depth, properties=properties)


def remap(
    shape: Shape, dtype: DTypeLike, *, fps: options.Rate = 25, **settings: Unpack[options.Remap]
) -> Stream:
    return Stream(Job("remap", **settings), shape, dtype, fps=fps)


def apply(
    shape: Shape, dtype: DTypeLike, *, fps: options.Rate = 25, **settings: Unpack[options.Apply]
) -> Stream:
    return Stream(Job("apply", **settings), shape, dtype, fps=fps)


def reduce(
    shape: Shape, dtype: DTypeLike, *, fps: options.Rate = 25, **settings: Unpack[options.Reduce]
) -> Stream:
    """Without `every`, its one result comes with finish()."""
    return Stream(Job("reduce", **settings), shape, dtype, fps=fps)


def measure(
    shape: Shape, dtype: DTypeLike, *, fps: options.Rate = 25, **settings: Unpack[options.Measure]
) -> Stream:
    """It gives (n, [regions,] 7), with headrace.QUANTITIES along the last axis."""
    return Stream(Job("measure", **settings), shape, dtype, fps=fps)


def beam_steer(channels: int, sample_rate: float, **settings: Unpack[options.BeamSteer]) -> Stream:
    return Stream(Job("beam steer", **settings), channels=channels, sample_rate=sample_rate)


def beam_map(channels: int, sample_rate: float, **settings: Unpack[options.BeamMap]) -> Stream:
    return Stream(Job("beam map", **settings), channels=channels, sample_rate=sample_rate)


def beam_locate(
    channels: int, sample_rate: float, **settings: Unpack[options.BeamLocate]
) -> Stream:
    """It gives findings, and no frames."""
    return Stream(Job("beam locate", **settings), channels=channels, sample_rate=sample_rate)


def beam_simulate(sample_rate: int, **settings: Unpack[options.BeamSimulate]) -> Stream:
    """It takes a number of samples to make."""
    return Stream(Job("beam simulate", **{**settings, "rate": sample_rate}))


def motion(
    shape: Shape,
    dtype: DTypeLike = np.uint8,
    *,
    fps: options.Rate = 25,
    bit_depth: int = 0,
    masks: bool = False,
    **settings: Unpack[options.Motion],
) -> Stream:
    """It gives findings, and with `masks` a frame for each frame."""
    return Stream(
        Job("motion", masks=masks, **settings), shape, dtype, fps=fps, bit_depth=bit_depth
    )


def smoke(**settings: Unpack[options.Smoke]) -> Stream:
    """It takes a number of steps."""
    return Stream(Job("smoke", **settings))


# Every other filter has a function too.
if TYPE_CHECKING:
    from headrace._more_streams import *  # noqa: F403
else:

    def __getattr__(name: str) -> Any:
        def as_stream(*format: Any, **settings: Any) -> Stream:
            own = Stream.__init__.__kwdefaults__ or {}
            details = {key: settings.pop(key) for key in own if key in settings}
            return Stream(Job(name, **settings), *format, **details)

        return _filters.attribute_of(__name__, name, lambda _: as_stream)
