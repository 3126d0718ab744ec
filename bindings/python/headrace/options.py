"""The keyword arguments of each job, for type checkers. They are the command's flags."""

import os
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any, Literal, TypeAlias, TypedDict

from numpy.typing import ArrayLike, DTypeLike, NDArray

__all__ = [
    "Apply",
    "ApplyFiles",
    "BeamLocate",
    "BeamLocateFiles",
    "BeamMap",
    "BeamMapFiles",
    "BeamSimulate",
    "BeamSimulateFiles",
    "BeamSteer",
    "BeamSteerFiles",
    "Deinterlace",
    "DeinterlaceFiles",
    "FieldOrder",
    "Inspect",
    "Motion",
    "MotionFiles",
    "Name",
    "Numbers",
    "Placement",
    "Polygon",
    "Rate",
    "Remap",
    "RemapFiles",
    "Smoke",
    "SmokeFiles",
    "Table",
    "Tracks",
]

Name: TypeAlias = str | os.PathLike[str]
Table: TypeAlias = ArrayLike | Name
Numbers: TypeAlias = Sequence[float] | NDArray[Any]
Polygon: TypeAlias = Sequence[Numbers] | NDArray[Any]
Rate: TypeAlias = float | Fraction
Tracks: TypeAlias = str | int | Sequence[str | int]
FieldOrder: TypeAlias = Literal["auto", "tff", "bff"]


class Placement(TypedDict, total=False):
    backend: Literal["auto", "cuda", "opencl", "cpu"]
    device: int
    threads: int
    batch: int
    queue_depth: int
    readers: int


class Deinterlace(Placement, total=False):
    method: Literal["mc", "bwdif", "yadif", "bob"]
    preset: Literal["normal", "slow"]
    rate: Literal["field", "frame"]
    field_order: FieldOrder
    content: Literal["auto", "video", "film"]
    bwdif_edges: Literal["ffmpeg9", "ffmpeg5"]


class _Arrays(Placement, total=False):
    border: Literal[
        "constant", "nearest", "reflect", "mirror", "wrap", "grid-constant", "grid-wrap"
    ]
    fill: float
    out_shape: Sequence[int]
    out_dtype: DTypeLike
    precision: Literal["auto", "single", "double"]
    channels: int


class Remap(_Arrays, total=False):
    map: Table | Sequence[Table]
    weights: Any  # SciPy's sparse arrays or their files, one or several
    interpolation: Literal["bilinear", "nearest", "cubic"]


class Apply(_Arrays, total=False):
    expr: str
    kernel: Name  # its text, or a file
    tables: Mapping[str, Table]
    params: Mapping[str, float]
    history: int


class _Microphones(Placement, total=False):
    array: Table
    array_unit: Literal["auto", "m", "cm", "mm", "in", "ft"]
    speed_of_sound: float


class _Listening(_Microphones, total=False):
    calibration: Table
    block: int


class BeamSteer(_Listening, total=False):
    azimuth: float | Numbers
    elevation: float | Numbers
    point: Numbers | Sequence[Numbers]
    method: Literal["delay-and-sum", "mvdr"]
    loading: float
    memory: float


class _Windows(_Listening, total=False):
    every: float
    frequencies: Numbers
    sources: int


class BeamMap(_Windows, total=False):
    grid: Numbers
    method: Literal["conventional", "time", "mvdr", "music", "clean-sc"]
    steering: Literal["true-level", "true-location", "classic", "inverse"]
    diagonal: Literal["auto", "remove", "keep"]
    loading: float
    damping: float
    iterations: int
    band: float
    bands_per_octave: int
    window: Literal["hann", "hanning", "rectangular", "hamming", "blackman", "bartlett"]
    overlap: float


class BeamLocate(_Windows, total=False):
    method: Literal["auto", "srp-phat", "music"]
    resolution: float
    min_power: float


class BeamSimulate(_Microphones, total=False):
    point: Numbers | Sequence[Numbers]
    direction: Numbers | Sequence[Numbers]
    noise: float
    seed: int


class Motion(Placement, total=False):
    min_length: float
    pad: float
    merge: float
    absorb: float
    min_area: int | str
    max_area: int | str
    watch: Polygon | Sequence[Polygon]
    ignore: Polygon | Sequence[Polygon]
    regions: Name | Mapping[str, Any]
    downscale: int
    deinterlace: bool
    field_order: FieldOrder


class Smoke(Placement, total=False):
    size: Sequence[int]
    scene: Name | Mapping[str, Any]
    time_step: float
    tolerance: float
    every: int
    field: Literal["density", "heat", "pressure", "velocity", "u", "v", "w"]
    picture: Sequence[int]
    fps: Rate


class _Files(Placement, total=False):
    overwrite: bool
    follow_links: bool
    stats: Name
    trace: Name


class _Reading(_Files, total=False):
    start: float | str
    end: float | str


class Inspect(_Reading, total=False):
    decoder: Literal["auto", "gpu", "cpu"]
    decoders: int


class _Encoding(TypedDict, total=False):
    format: str
    codec: str
    codec_options: Mapping[str, str | float]
    pixel_format: str


class _Audio(TypedDict, total=False):
    audio: Tracks
    audio_codec: str


class DeinterlaceFiles(Deinterlace, Inspect, _Encoding, _Audio, total=False):
    subtitles: Tracks
    constant_rate: bool
    size_change: Literal["scale", "split"]


class _ArrayFiles(Inspect, _Encoding, total=False):
    shape: Sequence[int]
    dtype: DTypeLike
    byte_order: Literal["little", "big"]
    offset: int
    frame_header: int
    frame_trailer: int
    dataset: str
    axes: str
    frames: int
    range: Numbers
    fps: Rate


class RemapFiles(Remap, _ArrayFiles): ...


class ApplyFiles(Apply, _ArrayFiles): ...


class _SoundFiles(_Reading, total=False):
    channels: Sequence[int] | str
    rate: int
    dtype: Literal["i16", "i24", "i32", "f32", "f64"]
    input_channels: int


class BeamSteerFiles(BeamSteer, _SoundFiles): ...


class BeamMapFiles(BeamMap, _SoundFiles, _Encoding, total=False):
    dynamic_range: float
    top: float
    seen_from: Literal["front", "behind"]


class BeamLocateFiles(BeamLocate, _SoundFiles): ...


class BeamSimulateFiles(BeamSimulate, _Files, total=False):
    seconds: float
    rate: int


class MotionFiles(Motion, Inspect, _Encoding, _Audio, total=False):
    events: Name
    boxes: Name
    mask: Name
    overlay: Name
    clips: Name
    clip_format: Literal["mp4", "mkv", "mov"]


class SmokeFiles(Smoke, _Files, _Encoding, total=False):
    steps: int
