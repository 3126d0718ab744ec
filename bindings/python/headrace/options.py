"""The keywords of each filter, for type checkers.

scripts/generate.py makes this from the filters' descriptors.
"""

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
    "Crop",
    "CropFiles",
    "Deinterlace",
    "DeinterlaceFiles",
    "Dejitter",
    "DejitterFiles",
    "Denoise",
    "DenoiseFiles",
    "Dropouts",
    "DropoutsFiles",
    "FieldOrder",
    "Format",
    "FormatFiles",
    "Inspect",
    "Measure",
    "MeasureFiles",
    "Motion",
    "MotionFiles",
    "Name",
    "Numbers",
    "Placement",
    "Polygon",
    "Rate",
    "Reduce",
    "ReduceFiles",
    "Remap",
    "RemapFiles",
    "Restore",
    "RestoreFiles",
    "Scale",
    "ScaleFiles",
    "Smoke",
    "SmokeFiles",
    "Table",
    "Text",
    "Tracks",
]

Name: TypeAlias = str | os.PathLike[str]
Table: TypeAlias = ArrayLike | Name
Numbers: TypeAlias = float | Sequence[float] | NDArray[Any] | str
Polygon: TypeAlias = Sequence[Numbers] | NDArray[Any]
Rate: TypeAlias = float | Fraction
Text: TypeAlias = str | float | Sequence[str | int]
Tracks: TypeAlias = Text
FieldOrder: TypeAlias = Literal["auto", "tff", "bff"]


class Placement(TypedDict, total=False):
    backend: Literal["auto", "cuda", "opencl", "cpu"]
    device: int
    threads: int
    batch: int
    queue_depth: int
    readers: int


class _RestoreInput(TypedDict, total=False):
    title: int
    transport: Literal["tcp", "udp"]


class _RestoreRange(TypedDict, total=False):
    start: float | str
    end: float | str


class _RestoreOutput(TypedDict, total=False):
    format: Text
    codec: Text
    codec_options: Mapping[str, Text]
    pixel_format: Text
    audio: Text
    audio_codec: Text
    subtitles: Text
    constant_rate: bool
    size_change: Literal["scale", "split"]
    compare: Name
    list: bool


class _RestoreRunning(TypedDict, total=False):
    overwrite: bool
    stats: Name
    trace: Name
    follow_links: bool
    decoder: Literal["auto", "gpu", "cpu"]


class _RestoreTuning(TypedDict, total=False):
    decoders: int


class Restore(Placement, total=False):
    denoise: Text
    dejitter: Literal["auto", "none"]
    dropouts: Literal["auto", "none"]
    crop: Numbers
    aspect: Literal["auto", "keep", "4:3", "16:9"]
    size: int | Sequence[int] | str
    keep_size: bool
    method: Literal["mc", "bwdif", "yadif", "bob"]
    preset: Literal["normal", "fast", "slow"]
    rate: Literal["field", "frame"] | Rate
    field_order: Literal["auto", "tff", "bff"]
    content: Literal["auto", "video", "film"]
    cadence: Text
    film_rate: Rate
    bwdif_edges: Literal["ffmpeg9", "ffmpeg5"]


class RestoreFiles(Restore, _RestoreInput, _RestoreRange, _RestoreOutput, _RestoreRunning, _RestoreTuning, total=False):
    pass


class _DeinterlaceOutput(TypedDict, total=False):
    format: Text
    codec: Text
    codec_options: Mapping[str, Text]
    pixel_format: Text
    audio: Text
    audio_codec: Text
    subtitles: Text
    constant_rate: bool
    size_change: Literal["scale", "split"]
    compare: Name


class Deinterlace(Placement, total=False):
    method: Literal["mc", "bwdif", "yadif", "bob"]
    preset: Literal["normal", "fast", "slow"]
    rate: Literal["field", "frame"] | Rate
    field_order: Literal["auto", "tff", "bff"]
    content: Literal["auto", "video", "film"]
    cadence: Text
    film_rate: Rate
    bwdif_edges: Literal["ffmpeg9", "ffmpeg5"]


class DeinterlaceFiles(Deinterlace, _RestoreInput, _RestoreRange, _DeinterlaceOutput, _RestoreRunning, _RestoreTuning, total=False):
    pass


class Inspect(Placement, _RestoreInput, _RestoreRange, _RestoreRunning, _RestoreTuning, total=False):
    plot: Name


class Dropouts(Placement, total=False):
    pass


class DropoutsFiles(Dropouts, _RestoreInput, _RestoreRange, _DeinterlaceOutput, _RestoreRunning, _RestoreTuning, total=False):
    pass


class Dejitter(Placement, total=False):
    pass


class DejitterFiles(Dejitter, _RestoreInput, _RestoreRange, _DeinterlaceOutput, _RestoreRunning, _RestoreTuning, total=False):
    pass


class Denoise(Placement, total=False):
    strength: float


class DenoiseFiles(Denoise, _RestoreInput, _RestoreRange, _DeinterlaceOutput, _RestoreRunning, _RestoreTuning, total=False):
    pass


class Crop(Placement, total=False):
    edges: Numbers
    for_size: int | Sequence[int] | str
    aspect: Literal["keep", "auto", "4:3", "16:9"]


class CropFiles(Crop, _RestoreInput, _RestoreRange, _DeinterlaceOutput, _RestoreRunning, _RestoreTuning, total=False):
    pass


class Scale(Placement, total=False):
    size: int | Sequence[int] | str
    square_pixels: bool
    enlarge: bool
    kernel: Literal["spline36", "spline16", "spline64", "lanczos", "bicubic", "bilinear", "nearest"]


class ScaleFiles(Scale, _RestoreInput, _RestoreRange, _DeinterlaceOutput, _RestoreRunning, _RestoreTuning, total=False):
    pass


class _FormatOutput(TypedDict, total=False):
    format: Text
    codec: Text
    codec_options: Mapping[str, Text]
    audio: Text
    audio_codec: Text
    subtitles: Text
    constant_rate: bool
    size_change: Literal["scale", "split"]
    compare: Name


class Format(Placement, total=False):
    pixel_format: Text
    matrix: Literal["auto", "bt601", "bt709", "bt2020"]
    range: Literal["auto", "limited", "full"]
    siting: Literal["auto", "left", "center", "topleft", "top", "bottomleft", "bottom"]
    input_matrix: Literal["auto", "bt601", "bt709", "bt2020"]
    input_range: Literal["auto", "limited", "full"]
    input_siting: Literal["auto", "left", "center", "topleft", "top", "bottomleft", "bottom"]
    kernel: Literal["spline36", "spline16", "spline64", "lanczos", "bicubic", "bilinear", "nearest"]
    dither: Literal["ordered", "none"]


class FormatFiles(Format, _RestoreInput, _RestoreRange, _FormatOutput, _RestoreRunning, _RestoreTuning, total=False):
    pass


class _RemapInput(TypedDict, total=False):
    shape: int | Sequence[int] | str
    dtype: DTypeLike
    byte_order: Literal["little", "big"]
    offset: int
    frame_header: int
    frame_trailer: int
    rate: Rate
    dataset: Text
    axes: Text
    frames: int
    file_mask: Literal["apply", "ignore"]
    title: int
    transport: Literal["tcp", "udp"]


class _RemapOutput(TypedDict, total=False):
    each: bool
    compress: Literal["none", "auto", "gzip", "zstd", "lz4", "bitshuffle", "blosc", "lzw"]
    range: Numbers
    fps: Rate
    format: Text
    codec: Text
    codec_options: Mapping[str, Text]
    pixel_format: Text
    audio: Text
    audio_codec: Text
    subtitles: Text


class Remap(Placement, total=False):
    map: Table | Sequence[Table]
    weights: Any
    interpolation: Literal["bilinear", "nearest", "cubic"]
    mask: Table
    border: Literal["constant", "nearest", "reflect", "mirror", "periodic", "wrap", "grid-constant", "grid-wrap"]
    fill: float
    out_shape: int | Sequence[int] | str
    out_dtype: DTypeLike
    precision: Literal["auto", "single", "double"]
    channels: int


class RemapFiles(Remap, _RemapInput, _RestoreRange, _RemapOutput, _RestoreRunning, _RestoreTuning, total=False):
    pass


class _ApplyInput(TypedDict, total=False):
    shape: int | Sequence[int] | str
    dtype: DTypeLike
    byte_order: Literal["little", "big"]
    offset: int
    frame_header: int
    frame_trailer: int
    rate: Rate
    dataset: Text
    axes: Text
    frames: int
    title: int
    transport: Literal["tcp", "udp"]


class Apply(Placement, total=False):
    expr: Text
    kernel: Name | Mapping[str, Any]
    tables: Mapping[str, Table]
    params: Mapping[str, float]
    history: int
    border: Literal["constant", "nearest", "reflect", "mirror", "periodic", "wrap", "grid-constant", "grid-wrap"]
    fill: float
    out_shape: int | Sequence[int] | str
    out_dtype: DTypeLike
    precision: Literal["auto", "single", "double"]
    chroma: Literal["auto", "keep", "filter"]
    channels: int


class ApplyFiles(Apply, _ApplyInput, _RestoreRange, _RemapOutput, _RestoreRunning, _RestoreTuning, total=False):
    pass


class Reduce(Placement, total=False):
    statistic: Literal["mean", "sum", "std", "min", "max", "median"]
    every: float | str
    bin: int | Sequence[int] | str
    mask: Table
    skip_nan: bool
    out_dtype: DTypeLike
    stage: Literal["whole", "partial", "join"]
    channels: int


class ReduceFiles(Reduce, _RemapInput, _RestoreRange, _RemapOutput, _RestoreRunning, _RestoreTuning, total=False):
    pass


class Measure(Placement, total=False):
    region: Numbers | Sequence[Numbers]
    ring: Numbers | Sequence[Numbers]
    regions: Name | Mapping[str, Any]
    labels: Table
    mask: Table
    skip_nan: bool
    channels: int


class MeasureFiles(Measure, _RemapInput, _RestoreRange, _RemapOutput, _RestoreRunning, _RestoreTuning, total=False):
    plot: Name


class _BeamSteerInput(TypedDict, total=False):
    channels: Text
    audio: Text
    rate: int
    dtype: DTypeLike
    input_channels: int


class _BeamSteerRange(TypedDict, total=False):
    start: float | str
    end: float | str
    duration: float | str


class _BeamSteerRunning(TypedDict, total=False):
    overwrite: bool
    stats: Name
    trace: Name
    follow_links: bool


class BeamSteer(Placement, total=False):
    azimuth: Numbers | Sequence[Numbers]
    elevation: Numbers | Sequence[Numbers]
    point: Numbers | Sequence[Numbers]
    follow: int
    look_ahead: float | str
    directions: Name
    method: Literal["delay-and-sum", "mvdr"]
    loading: float
    memory: float | str
    block: int
    array: Table
    array_unit: Literal["auto", "m", "cm", "mm", "in", "ft"]
    speed_of_sound: float
    calibration: Table


class BeamSteerFiles(BeamSteer, _BeamSteerInput, _BeamSteerRange, _BeamSteerRunning, total=False):
    pass


class _BeamMapOutput(TypedDict, total=False):
    format: Text
    codec: Text
    codec_options: Mapping[str, Text]
    pixel_format: Text
    audio_codec: Text


class BeamMap(Placement, total=False):
    grid: Numbers
    method: Literal["conventional", "time", "mvdr", "music", "clean-sc", "damas", "orthogonal", "functional"]
    steering: Literal["true-level", "true-location", "classic", "inverse"]
    diagonal: Literal["auto", "remove", "keep"]
    loading: float
    sources: int
    damping: float
    iterations: int
    exponent: float
    every: float | str
    frequencies: Numbers
    block: int
    band: Numbers | Sequence[Numbers]
    bands_per_octave: int
    weighting: Literal["none", "z", "a"]
    window: Literal["hann", "hanning", "rectangular", "hamming", "blackman", "bartlett"]
    overlap: float
    sector: Numbers | Sequence[Numbers]
    sector_points: Literal["inside", "snapped"]
    array: Table
    array_unit: Literal["auto", "m", "cm", "mm", "in", "ft"]
    speed_of_sound: float
    calibration: Table


class BeamMapFiles(BeamMap, _BeamSteerInput, _BeamSteerRange, _BeamMapOutput, _BeamSteerRunning, total=False):
    csv: Name
    plot: Name
    dynamic_range: float
    top: float
    seen_from: Literal["auto", "front", "behind"]
    photo: Name | Mapping[str, Any]
    field_of_view: float
    photo_extent: Numbers


class BeamLocate(Placement, total=False):
    sources: int
    method: Literal["auto", "srp-phat", "music"]
    every: float | str
    frequencies: Numbers
    block: int
    resolution: float
    min_power: float
    array: Table
    array_unit: Literal["auto", "m", "cm", "mm", "in", "ft"]
    speed_of_sound: float
    calibration: Table


class BeamLocateFiles(BeamLocate, _BeamSteerInput, _BeamSteerRange, _BeamSteerRunning, total=False):
    pass


class BeamSimulate(Placement, total=False):
    array: Table
    array_unit: Literal["auto", "m", "cm", "mm", "in", "ft"]
    speed_of_sound: float
    point: Numbers | Sequence[Numbers]
    direction: Numbers | Sequence[Numbers]
    rate: int
    noise: float
    seed: int


class BeamSimulateFiles(BeamSimulate, _BeamSteerRunning, total=False):
    seconds: float | str


class _MotionInput(TypedDict, total=False):
    title: int
    transport: Literal["tcp", "udp"]
    retries: Text


class _MotionOutput(TypedDict, total=False):
    format: Text
    codec: Text
    codec_options: Mapping[str, Text]
    pixel_format: Text
    audio: Text
    audio_codec: Text


class Motion(Placement, total=False):
    sensitivity: int
    min_length: float | str
    pad: float | str
    merge: float | str
    absorb: float | str
    min_area: Text
    max_area: Text
    downscale: int
    watch: Polygon | Sequence[Polygon]
    ignore: Polygon | Sequence[Polygon]
    regions: Name | Mapping[str, Any] | Sequence[Name | Mapping[str, Any]]
    deinterlace: bool
    field_order: Literal["auto", "tff", "bff"]


class MotionFiles(Motion, _MotionInput, _RestoreRange, _MotionOutput, _RestoreRunning, _RestoreTuning, total=False):
    name: Text | Sequence[Text]
    recorded_at: Text
    events: Name
    boxes: Name
    mask: Name
    overlay: Name
    clips: Name
    clip_format: Literal["mp4", "mkv", "mov"]
    max_clip: float | str
    on_event: Text
    on_start: Text


class _SmokeOutput(TypedDict, total=False):
    format: Text
    codec: Text
    codec_options: Mapping[str, Text]
    pixel_format: Text


class Smoke(Placement, total=False):
    size: int | Sequence[int] | str
    scene: Name | Mapping[str, Any]
    time_step: float | str
    tolerance: float
    every: float | str
    field: Literal["density", "heat", "pressure", "velocity", "u", "v", "w"]
    picture: int | Sequence[int] | str
    fps: Rate


class SmokeFiles(Smoke, _SmokeOutput, _BeamSteerRunning, total=False):
    steps: int
