"""Gathers a stream's results in arrays."""

import numpy as np

from headrace import _native
from headrace._arrays import Array, Maker, on_device_of
from headrace._layout import Frames, Layout, arrays_in
from headrace._messages import UsageError


def _room_in(out: Frames, layout: Layout) -> list[Array]:
    arrays = layout.checked(arrays_in(out), "out")
    for array, given in zip(arrays, out if isinstance(out, tuple) else [out], strict=True):
        if isinstance(array, np.ndarray) and not (
            array.flags.writeable and (array.size == 0 or np.may_share_memory(array, given))
        ):
            raise UsageError("out: must be an array that can be written, in the usual byte order")
        # Its rows are to be joined into one axis, without a copy.
        if layout.kind == "array" and array.ndim > 3 and not _is_contiguous(array):
            raise UsageError("out: must be contiguous, as it has more than three axes")
    return arrays


def _is_contiguous(array: Array) -> bool:
    return bool(array.flags.c_contiguous if hasattr(array, "flags") else array.is_contiguous())


class Collector:
    """Without `out`, it makes room for `expected` results, and for more if more come."""

    def __init__(
        self, stream: _native.Stream, layout: Layout, make: Maker, out: Frames, expected: int
    ) -> None:
        self._stream, self._layout, self._make = stream, layout, make
        self._expected, self._may_grow = expected, out is None
        self._arrays: list[Array] = []
        self._count = self._capacity = 0
        self._times = np.empty(0)
        if out is not None:
            self._adopt(_room_in(out, layout))

    def would_overwrite(self, frames: _native.Frames) -> bool:
        return self._capacity > 0 and frames.may_overlap(self._room)

    def collect(self, *, wait: bool, is_last: bool) -> None:
        needed = self._count + self._stream.available(wait)
        if not self._may_grow:
            needed = min(needed, self._capacity)
        elif needed > self._capacity:
            self._grow(needed if is_last else max(needed + self._capacity, self._expected))
        if needed > self._count:
            self._count += self._stream.pull_into(self._room, self._count, wait, self._times)

    def results(self) -> tuple[Frames, Array]:
        arrays = self._arrays or self._layout.allocate(0, self._make)
        has_times = self._layout.kind != "sound"
        frames = self._layout.joined([array[: self._count] for array in arrays])
        return frames, self._times[: self._count if has_times else 0]

    def _grow(self, capacity: int) -> None:
        arrays, times = self._layout.allocate(capacity, self._make), self._times
        for new, old in zip(arrays, self._arrays, strict=False):
            with on_device_of(new):
                new[: self._count] = old[: self._count]
        self._adopt(arrays)
        self._times[: self._count] = times[: self._count]

    def _adopt(self, arrays: list[Array]) -> None:
        self._arrays, self._capacity = arrays, len(arrays[0])
        self._times = np.empty(self._capacity)
        if self._capacity > 0:
            self._room = self._layout.to_native(arrays)
