"""Arrays with channels, as the planes that filters of arrays take, and back."""

import math
import re

from headrace._arrays import Array
from headrace._messages import UsageError

_MOST_COLOURS = 4
_LEAST_PICTURE_SIDE = 16


def _guess(shape: tuple[int, ...], holds_bytes: bool) -> str:
    """By the rules for NPY files. Frames are seldom as narrow as a pixel has colours."""
    if len(shape) == 2:
        return "YX"
    if len(shape) == 3:
        side = min(shape[:2])
        is_large = side >= _LEAST_PICTURE_SIDE
        if not ((shape[2] == 3 and side > _MOST_COLOURS) or (shape[2] == 4 and is_large)):
            return "TYX"
        if holds_bytes and is_large:
            return "YXC"
    if len(shape) == 4 and (shape[3] == 3 or shape[3] <= _MOST_COLOURS < shape[2]):
        return "TYXC"
    raise UsageError(
        f"the frames have the shape {shape}; give (n, rows, columns), or name each axis, "
        "as in axes='TYX', 'YXC' or 'TCYX'"
    )


class Axes:
    def __init__(self, shape: tuple[int, ...], holds_bytes: bool, given: str | None) -> None:
        spelling = str.maketrans("NSHW", "TCYX")
        names = _guess(shape, holds_bytes) if given is None else given.upper().translate(spelling)
        # Without time, a job steps through depth.
        parts = re.fullmatch(r"(T+|Z?)[ZC]*YX(C?)", names)
        if parts is None or len(names) != len(shape):
            raise UsageError(
                f"axes: '{given}' is not a letter for each axis of {shape}: "
                "T, then Z and C in any order, then YX, and perhaps C"
            )
        self._has_colours_last = bool(parts[2])
        rows = names.index("Y")
        self._leading = shape[:rows] + shape[rows + 2 :]
        self.frames = self._leading[: len(parts[1])]
        """The lengths of the axes that count frames."""
        self.channels = math.prod(self._leading[len(parts[1]) :])

    def planes_of(self, array: Array) -> Array:
        if self._has_colours_last:
            array = array.swapaxes(-1, -2).swapaxes(-2, -3)
        return array.reshape(math.prod(self._leading), *array.shape[-2:])

    def array_of(self, planes: Array, frames: tuple[int, ...]) -> Array:
        array = planes.reshape(*frames, *self._leading[len(self.frames) :], *planes.shape[-2:])
        return array.swapaxes(-3, -2).swapaxes(-2, -1) if self._has_colours_last else array
