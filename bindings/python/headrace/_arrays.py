"""What differs between NumPy, CuPy and PyTorch."""

import sys
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from headrace._messages import UsageError, warn_of

Array: TypeAlias = Any
Maker: TypeAlias = Callable[[tuple[int, ...], np.dtype[Any]], Array]

# In the order of the library's types.
SAMPLE_TYPES = [np.dtype(code) for code in ("u1", "i1", "u2", "i2", "u4", "i4", "f4", "f8")]

_DLPACK_HOST = (1, 3)
_DLPACK_CUDA = (2, 13)
_LEGACY_DEFAULT_STREAM = 1


def _is_of(array: Array, module: str, kind: str) -> bool:
    return module in sys.modules and isinstance(array, getattr(sys.modules[module], kind))


def gpu_of(array: Array) -> int | None:
    if isinstance(array, np.ndarray) or not hasattr(array, "__dlpack_device__"):
        return None
    kind, index = array.__dlpack_device__()
    if kind not in _DLPACK_HOST + _DLPACK_CUDA:
        raise UsageError("the array is on a device that is not CUDA's; copy it to the host")
    return int(index) if kind in _DLPACK_CUDA else None


def _unmasked(value: Any) -> NDArray[Any]:
    if _is_of(value, "numpy.ma", "MaskedArray") and np.any(value.mask):
        raise TypeError("the array's mask would be lost; pass its filled(np.nan), or another value")
    return np.asarray(value)


def as_array(value: Any) -> Array:
    """Itself, if the library can read it where it lies."""
    if _is_of(value, "torch", "Tensor"):
        return value.detach().resolve_neg()
    if gpu_of(value) is not None:
        if not _is_of(value, "cupy", "ndarray"):
            raise TypeError("on a GPU it takes the arrays of CuPy and PyTorch; use from_dlpack()")
        return value
    array = _unmasked(value)
    if array.dtype.isnative and array.flags.aligned:
        return array
    return array.astype(array.dtype.newbyteorder("="))


def to_host(value: Any) -> NDArray[Any]:
    if _is_of(value, "torch", "Tensor"):
        return np.asarray(as_array(value).cpu())
    return _unmasked(value.get() if _is_of(value, "cupy", "ndarray") else value)


def type_name(array: Array) -> str:
    dtype = array.dtype
    # A dtype's own name takes NumPy microseconds to work out.
    return dtype.type.__name__ if isinstance(dtype, np.dtype) else str(dtype).removeprefix("torch.")


def name_of(dtype: Any) -> str:
    """Of anything that NumPy or PyTorch takes for a type. NumPy's "u8" has eight bytes."""
    if _is_of(dtype, "torch", "dtype"):
        return str(dtype).removeprefix("torch.")
    is_the_commands = isinstance(dtype, str) and dtype in ("u16", "i16", "u32", "i32", "f32", "f64")
    return np.dtype(f"{dtype[0]}{int(dtype[1:]) // 8}" if is_the_commands else dtype).name


def sample_type(name: str) -> np.dtype[Any]:
    types = {dtype.name: dtype for dtype in SAMPLE_TYPES}
    if name not in types:
        raise TypeError(f"the frames are {name}, which is none of {', '.join(types)}")
    return types[name]


def as_float32(array: Array) -> Array:
    return array.float() if _is_of(array, "torch", "Tensor") else array.astype(np.float32)


def without_wide_integers(array: Array) -> Array:
    """As in files, integers of 64 bits are read as float64."""
    if type_name(array) not in ("int64", "uint64", "longlong", "ulonglong"):
        return array
    reals = array.double() if _is_of(array, "torch", "Tensor") else array.astype(np.float64)
    if (abs(reals) >= 2**53).any():
        warn_of([b"the frames' integers from 2^53 on are rounded to float64"])
    return reals


def on_device_of(array: Array) -> Any:
    """For `with`: a library orders its work on the current GPU, whichever the array is on."""
    if gpu_of(array) is None:
        return nullcontext()
    is_torch = _is_of(array, "torch", "Tensor")
    return sys.modules["torch"].cuda.device(array.device) if is_torch else array.device


def exported(array: Array) -> Any:
    """On a GPU, the array's library first makes the default stream wait for its own."""
    if gpu_of(array) is None:
        return array
    with on_device_of(array):
        return array.__dlpack__(stream=_LEGACY_DEFAULT_STREAM)


def maker_like(array: Array) -> Maker:
    """Makes empty arrays of the same library, on the same device."""
    if _is_of(array, "torch", "Tensor"):
        torch, place = sys.modules["torch"], array.device
        return lambda shape, dtype: torch.empty(
            shape, dtype=getattr(torch, dtype.name), device=place
        )
    if not _is_of(array, "cupy", "ndarray"):
        return np.empty
    device = array.device

    def make(shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
        with device:
            return sys.modules["cupy"].empty(shape, dtype)

    return make
