"""How a caller's arrays hold frames, and the library's planes in them."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from headrace import _arrays, _native
from headrace._arrays import SAMPLE_TYPES, Array, Maker
from headrace._messages import UsageError

Frames: TypeAlias = Any
"""An array, or a tuple with one for each plane. The first axis counts the frames."""
Shape: TypeAlias = Sequence[int] | Sequence[Sequence[int]]
"""Of one frame: (rows, columns), (rows, columns, 3 or 4) for RGB, or one pair for each plane."""

# Where the library's G, B, R and alpha are among a caller's R, G, B and alpha.
_COLOUR_ORDER = (1, 2, 0, 3)


def arrays_in(frames: Frames) -> list[Array]:
    return list(map(_arrays.as_array, frames if isinstance(frames, tuple) else [frames]))


@dataclass(frozen=True)
class Layout:
    kind: Literal["array", "planes", "rgb", "sound", "nothing"]
    dtype: np.dtype[Any]
    shapes: list[tuple[int, ...]]
    """Of one frame, in each of the caller's arrays."""

    @classmethod
    def of_pictures(cls, shape: Shape, dtype: DTypeLike) -> Self:
        has_planes = len(shape) > 0 and isinstance(shape[0], Sequence)
        listed: Sequence[Any] = shape if has_planes else [shape]
        shapes = [tuple(map(operator.index, one)) for one in listed]
        is_rgb = not has_planes and shapes[0][2:] in ((3,), (4,))
        if not is_rgb and any(len(one) != 2 for one in shapes):
            raise UsageError(
                f"a frame has the shape {shape}; it must be (rows, columns), (rows, columns, 3) "
                "for RGB, or a tuple of planes"
            )
        kind: Any = "planes" if has_planes else "rgb" if is_rgb else "array"
        return cls(kind, _arrays.sample_type(_arrays.name_of(dtype)), shapes)

    @classmethod
    def of_sound(cls, channels: int) -> Self:
        return cls("sound", np.dtype(np.float32), [(operator.index(channels),)])

    @classmethod
    def of_nothing(cls) -> Self:
        return cls("nothing", SAMPLE_TYPES[0], [])

    @classmethod
    def of_results(cls, output: _native.Format, axes: list[int], given: "Layout") -> Self:
        dtype, planes = SAMPLE_TYPES[output.type], output.planes
        if not planes:
            return cls.of_nothing()
        if output.is_rgb:
            return cls("rgb", dtype, [(*planes[0], len(planes))])
        if len(planes) > 1 or (given.kind == "planes" and len(given.shapes) == 1):
            return cls("planes", dtype, list(planes))
        return cls("sound" if output.is_sound else "array", dtype, [tuple(axes)])

    def format(self, rate: float, bit_depth: int, properties: list[int]) -> _native.Format:
        if self.kind == "rgb":
            rows, columns, colours = self.shapes[0]
            planes = [(rows, columns)] * colours
        else:
            planes = [(1, *shape)[-2:] for shape in self.shapes]  # type: ignore[misc]
        if not all(0 < side < 2**31 for plane in planes for side in plane):
            raise UsageError(f"frames of the shape {self.shapes[0]} are not possible")
        is_sound, is_rgb = self.kind == "sound", self.kind == "rgb"
        number = SAMPLE_TYPES.index(self.dtype)
        return _native.Format(number, planes, float(rate), is_sound, is_rgb, bit_depth, properties)

    def allocate(self, count: int, make: Maker) -> list[Array]:
        return [make((count, *shape), self.dtype) for shape in self.shapes]

    def joined(self, arrays: list[Array]) -> Frames:
        if self.kind == "nothing":
            return None
        return tuple(arrays) if self.kind == "planes" else arrays[0]

    def from_planes(self, planes: list[Array]) -> Frames:
        """Views of the library's own memory, where colours lie apart."""
        if self.kind == "rgb":
            return tuple(planes[_COLOUR_ORDER.index(i)] for i in range(len(planes)))
        shaped = zip(planes, self.shapes, strict=True)
        return self.joined([plane.reshape(len(plane), *shape) for plane, shape in shaped])

    def checked(self, arrays: list[Array], what: str) -> list[Array]:
        """With an axis for the frames, even if there is only one."""
        shapes = self.shapes
        if self.kind == "rgb" and len(arrays) > 1:
            shapes = [shapes[0][:2]] * shapes[0][2]
        if len(arrays) != len(shapes):
            raise UsageError(f"{what}: has {len(arrays)} planes, and the stream has {len(shapes)}")
        result = []
        for array, shape in zip(arrays, shapes, strict=True):
            if (name := _arrays.type_name(array)) != self.dtype.type.__name__:
                raise TypeError(f"{what}: is {name}, and the stream takes {self.dtype}")
            is_single = array.shape == shape and self.kind != "sound"
            if not is_single and array.shape[1:] != shape:
                given, needed = tuple(array.shape), ", ".join(map(str, ("n", *shape)))
                raise UsageError(f"{what}: has the shape {given}, and the stream takes ({needed})")
            result.append(array[None] if is_single else array)
        return result

    def to_native(self, arrays: list[Array], is_lent: bool = False) -> _native.Frames:
        count, planes = len(arrays[0]), arrays
        if arrays[0].ndim == 2:
            planes = [arrays[0][:, None]]
        elif self.kind == "rgb":
            order = _COLOUR_ORDER[: self.shapes[0][2]]
            planes = [arrays[i] if len(arrays) > 1 else arrays[0][..., i] for i in order]
        elif arrays[0].ndim > 3:
            planes = [arrays[0].reshape(count, -1, arrays[0].shape[-1])]
        return _native.Frames(list(map(_arrays.exported, planes)), count, is_lent)
