"""Frames pushed in and results pulled out."""

import math
import operator
from collections.abc import Iterator, Sequence
from typing import Any, Self, Unpack

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from headrace import _arrays, _native
from headrace._collector import Collector
from headrace._job import Chain, Finding, Job, parse_findings, steps_of
from headrace._layout import Frames, Layout, Shape, arrays_in
from headrace._messages import UsageError, warn_of
from headrace._properties import Properties
from headrace._settings import native_job, text_of
from headrace.options import Numbers, Placement, Rate


def sound_in(sound: Any) -> _arrays.Array:
    array = _arrays.as_array(sound)
    if array.ndim != 2:
        raise UsageError(f"the sound has the shape {tuple(array.shape)}, not (samples, channels)")
    name = _arrays.type_name(array)
    if "float" not in name:
        raise TypeError(f"the sound is {name}; divide it by its full scale, to lie from -1 to 1")
    return array if name == "float32" else _arrays.as_float32(array)


class Stream:
    """Runs frames through a filter or a chain of them. State and history stay on the device.

    Give `shape` and `dtype` for pictures, `channels` and `sample_rate` for sound, and neither for
    a job that needs no input. Results are arrays of the library, and on the device, of the frames
    that were last pushed.
    """

    backend: str
    batch: int
    """How many frames it moves at a time."""
    rate: float
    """Of the results, a second."""
    times: NDArray[np.float64]
    """When each of the pictures that were last returned starts, in seconds."""

    def __init__(
        self,
        jobs: Chain,
        shape: Shape | None = None,
        dtype: DTypeLike = np.uint8,
        *,
        fps: Rate = 25,
        bit_depth: int = 0,
        properties: Properties | None = None,
        channels: int | None = None,
        sample_rate: float | None = None,
        whole_input: Frames = None,
        **placement: Unpack[Placement],
    ) -> None:
        """With `whole_input`, jobs choose as they do for a file and not a pipe."""
        if (channels is None) != (sample_rate is None) or None not in (shape, channels):
            raise UsageError("give a shape for pictures, or channels and sample_rate for sound")
        if channels is not None:
            self._input = Layout.of_sound(channels)
        else:
            self._input = Layout.of_nothing() if shape is None else Layout.of_pictures(shape, dtype)
        self._make: _arrays.Maker = np.empty
        self._input_rate = float(fps if sample_rate is None else sample_rate)
        if self._input_rate == 0:
            raise UsageError("the rate is 0")
        given = {key: value for key, value in placement.items() if value is not None}
        self._native = _native.Stream(
            self._input.format(self._input_rate, bit_depth, (properties or Properties())._words()),
            [native_job(job.name, job.options) for job in steps_of(jobs)],
            [(key.replace("_", "-"), text_of(value)) for key, value in given.items()],
            None if whole_input is None else self._take(whole_input),
        )
        output, axes, self.batch, self.backend = self._native.describe()
        self._output = Layout.of_results(output, axes, self._input)
        is_filter = self._input.kind == self._output.kind == "sound"
        self._packets = (self.batch, self._input.shapes[0][0], axes[0]) if is_filter else None
        self.rate, self.times = output.rate, np.empty(0)
        self._warn()

    @property
    def properties(self) -> Properties:
        """Of the latest picture that was returned or, before that, of the first."""
        return Properties._of(self._native.describe()[0].properties)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self.close()

    def close(self) -> None:
        self._native.close()

    def process(
        self,
        frames: Frames,
        *,
        times: ArrayLike | None = None,
        lend: bool = False,
        finish: bool = False,
        out: Frames = None,
    ) -> Frames:
        """Pushes the frames, and gives all the results that are then available.

        A job that needs no input takes a number of steps. With `out`, it gives the part of that
        which they fill, and any that do not fit wait for the next pull.
        """
        is_plain = times is None and out is None and not finish
        if is_plain and self._packets and type(frames) is np.ndarray:
            most, microphones, beams = self._packets
            if exchanged := self._native.exchange_sound(frames, most, microphones, beams):
                self._make = np.empty
                sound, messages = exchanged
                if messages:
                    warn_of(messages)
                return sound
        held = self._take(frames, lend)
        has_rate = self._input.kind != "nothing"
        expected = math.ceil(held.count * self.rate / self._input_rate) if has_rate else 0
        collector = Collector(self._native, self._output, self._make, out, expected)
        if collector.would_overwrite(held):
            raise UsageError("out: shares memory with the frames, which are still needed")
        for is_last in self._push_in_batches(held, times):
            if not is_last:
                collector.collect(wait=False, is_last=False)
        if finish:
            self._native.finish()
        return self._results_of(collector, wait=True)

    def push(self, frames: Frames, *, times: ArrayLike | None = None, lend: bool = False) -> None:
        """It never waits for a pull. On return the frames may be changed, unless they are lent.

        Those must stay as they are until finish(), and on the CPU that can save a copy.
        """
        for _ in self._push_in_batches(self._take(frames, lend), times):
            pass

    def pull(self, *, wait: bool = True, out: Frames = None) -> Frames:
        """The results so far. Without `wait`, the latest are left for a GPU to work on."""
        return self._results_of(Collector(self._native, self._output, self._make, out, 0), wait)

    def finish(self) -> Frames:
        """Gives the last results, and takes back what is borrowed. A push then starts afresh."""
        self._native.finish()
        return self.pull()

    def adjust(self, changes: Job, *, occurrence: int = 0) -> None:
        """Gives a filter's options the values in `changes`, from the next frame that is pushed.

        `occurrence` picks among several filters of that name. A refusal changes nothing.
        """
        if not isinstance(changes, Job):
            raise TypeError("the changes must be a headrace.Job")
        self._native.adjust(native_job(changes.name, changes.options), occurrence)

    def steer(
        self,
        azimuth: Numbers | Sequence[Numbers] | None = None,
        elevation: Numbers | Sequence[Numbers] | None = None,
        *,
        point: Numbers | Sequence[Numbers] | None = None,
    ) -> None:
        """Turns the beams of beam_steer, without a click. Their number stays the same."""
        self.adjust(Job("beam steer", azimuth=azimuth, elevation=elevation, point=point))

    def borrow(self) -> Frames:
        """A pinned buffer for a batch. Pushing it, or its start, copies nothing and returns it.

        Up to `readers` can be borrowed at once, 2 by default.
        """
        return self._input.from_planes(self._native.borrow())

    def views(self, *, wait: bool = True) -> Iterator[Frames]:
        """As pull(), but a batch at a time where it lies. Each lasts until the loop goes on."""
        while True:
            planes, times = self._native.pull(wait)
            if not planes:
                return self._warn()
            self.times = np.array(times)
            yield self._output.from_planes(planes)

    def available(self, *, wait: bool = True) -> int:
        """How many results pull() would give."""
        return self._native.available(wait)

    def findings(self, *, wait: bool = True) -> list[Finding]:
        """What motion, beam_locate or beam_map has found since this was last called."""
        return parse_findings(self._native.take_findings(wait))

    def _take(self, frames: Frames, lend: bool = False) -> _native.Frames:
        if self._input.kind == "nothing":
            if not 0 <= operator.index(frames) < 2**62:
                raise UsageError(f"the number of steps is {frames}")
            return _native.Frames([], operator.index(frames), False)
        arrays = [sound_in(frames)] if self._input.kind == "sound" else arrays_in(frames)
        arrays = self._input.checked(arrays, "frames")
        self._make = _arrays.maker_like(arrays[0])
        return self._input.to_native(arrays, lend)

    # Between batches, Python can hear Ctrl-C.
    def _push_in_batches(self, held: _native.Frames, times: ArrayLike | None) -> Iterator[bool]:
        stamps = None if times is None else np.array(times, np.float64).ravel()
        # The library would see only one batch of them at a time.
        if stamps is not None and not (np.all(np.diff(stamps) > 0) and np.all(stamps < 4e9)):
            raise UsageError("times: each must be in seconds, and later than the one before")
        # With no frames it is still pushed, in case it is borrowed.
        for first in range(0, max(held.count, 1), self.batch):
            self._native.push(held, first, self.batch, stamps)
            if self.backend == "cpu" and self._make is not np.empty:
                # Sound that lies on a GPU takes the stream there.
                self.backend = self._native.describe()[3]
            yield first + self.batch >= held.count

    def _results_of(self, collector: Collector, wait: bool) -> Frames:
        collector.collect(wait=wait, is_last=True)
        frames, self.times = collector.results()
        self._warn()
        return frames

    def _warn(self) -> None:
        if messages := self._native.take_warnings():
            warn_of(messages)
