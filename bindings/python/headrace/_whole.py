"""Each job on whole arrays. Results are of the input's library, and on its device."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from headrace import _arrays, options
from headrace._axes import Axes
from headrace._filters import descriptor_of
from headrace._job import Chain, Finding, Job, steps_of
from headrace._layout import Frames, arrays_in
from headrace._messages import UsageError
from headrace._properties import Properties
from headrace._stream import Stream, sound_in

QUANTITIES = ("sum", "mean", "min", "max", "centroid_x", "centroid_y", "pixels")
"""What measure gives, in the order of a stream's last axis."""


def _placed(chain: Chain, array: _arrays.Array) -> list[Job]:
    jobs, gpu = steps_of(chain), _arrays.gpu_of(array)
    if gpu is not None and all(job.options.get("device") is None for job in jobs):
        jobs[0].options["device"] = gpu
    return jobs


def _pictures(job: Chain, frames: Frames, **details: Any) -> Stream:
    arrays = arrays_in(frames)
    if not arrays or any(array.ndim < 3 for array in arrays):
        shapes = " and ".join(str(tuple(array.shape)) for array in arrays) or "()"
        raise UsageError(f"the frames have the shape {shapes}, and need (n, rows, columns)")
    shapes_of_one = [tuple(array.shape[1:]) for array in arrays]
    shape = shapes_of_one if isinstance(frames, tuple) else shapes_of_one[0]
    dtype = _arrays.sample_type(_arrays.type_name(arrays[0]))
    return Stream(_placed(job, arrays[0]), shape, dtype, whole_input=frames, **details)


def _sound(job: Chain, sound: _arrays.Array, sample_rate: float) -> Stream:
    channels = sound.shape[1]
    if len(sound) < channels > 256:
        raise UsageError(f"the sound has the shape {tuple(sound.shape)}; it needs its transpose")
    return Stream(
        _placed(job, sound), channels=channels, sample_rate=sample_rate, whole_input=sound
    )


def _video(job: Chain, frames: Frames, **details: Any) -> Stream:
    shape: Any = getattr(frames, "shape", ())
    if len(shape) == 3 and shape[2] in (3, 4):
        raise UsageError(
            f"the shape {tuple(shape)} is one RGB picture's; add an axis for the frames"
        )
    return _pictures(job, frames, **details)


def _all_of(stream: Stream, frames: Frames, out: Frames) -> Frames:
    results = stream.process(frames, lend=True, finish=True, out=out)
    if left := stream.available():
        raise UsageError(f"out: has no space for the last {left} results")
    return results


def _table_of(rows: _arrays.Array, frames: tuple[int, ...], channels: int) -> NDArray[np.void]:
    cells = (channels,) * (channels > 1) + tuple(rows.shape[1:-1])
    fields = np.dtype([(name, np.float64, cells) for name in QUANTITIES])
    values = _arrays.to_host(rows).reshape(*frames, *cells, len(QUANTITIES))
    table = np.empty(frames, fields)
    for column, name in enumerate(QUANTITIES):
        table[name] = values[..., column]
    return table


def _on_arrays(
    chain: Chain, frames: Any, axes: str | None, out: Frames, fps: options.Rate = 25
) -> Frames:
    jobs = steps_of(chain)
    array = _arrays.without_wide_integers(_arrays.as_array(frames))
    layout = Axes(tuple(array.shape), _arrays.type_name(array) == "uint8", axes)
    channels = layout.channels
    if channels > 1 and jobs[0].options.setdefault("channels", channels) != channels:
        raise UsageError("the frames have channels of their own; leave out channels")
    planes = layout.planes_of(array)
    reductions = [job for job in jobs if job.name == "reduce"]
    is_table = jobs[-1].name == "measure"
    if reductions and len(planes) == 0:
        raise UsageError("there are no frames to reduce")
    is_in_place = channels == 1 and array.ndim <= 3 and not (reductions or is_table)
    with _pictures(jobs, planes, fps=fps) as stream:
        made = _all_of(stream, planes, out if is_in_place else None)
    counted = (len(made) // channels,) if reductions else layout.frames
    if any(job.options.get("every") is None for job in reductions):
        counted = ()
    results = _table_of(made, counted, channels) if is_table else layout.array_of(made, counted)
    if out is None or is_in_place:
        return results
    if (tuple(out.shape), out.dtype) != (tuple(results.shape), results.dtype):
        raise UsageError(f"out: needs the shape {tuple(results.shape)} and {results.dtype}")
    out[...] = results
    return out


def run(
    frames: Frames,
    chain: Chain,
    *,
    fps: options.Rate = 25,
    bit_depth: int = 0,
    properties: Properties | None = None,
    sample_rate: float | None = None,
    axes: str | None = None,
    out: Frames = None,
) -> Frames:
    """Runs pictures, sound or a number of steps through a chain, as its first filter takes them.

    It gives the frames of the last filter, or its findings.
    """
    jobs = steps_of(chain)
    described = [descriptor_of(job.name) for job in jobs]
    if all(one["takes"] == "arrays" for one in described):
        return _on_arrays(jobs, frames, axes, out, fps)
    if described[0]["takes"] == "nothing":
        stream = Stream(jobs, whole_input=frames)
    elif described[0]["takes"] != "sound":
        stream = _video(jobs, frames, fps=fps, bit_depth=bit_depth, properties=properties)
    elif sample_rate is None:
        raise UsageError("sound needs its sample_rate")
    else:
        stream = _sound(jobs, sound_in(frames), sample_rate)
    with stream:
        results = _all_of(stream, frames, out)
        return stream.findings() if described[-1]["gives"] == "findings" else results


def function_for(name: str) -> Callable[..., Frames]:
    """For a filter that has no function of its own."""

    def on_whole_arrays(frames: Frames, **settings: Any) -> Frames:
        details = {key: settings.pop(key) for key in run.__kwdefaults__ or {} if key in settings}
        return run(frames, Job(name, **settings), **details)

    on_whole_arrays.__doc__ = f"{descriptor_of(name)['help']}. It also takes the keywords of run()."
    return on_whole_arrays


def restore(
    frames: Frames,
    *,
    fps: options.Rate = 25,
    bit_depth: int = 0,
    properties: Properties | None = None,
    return_times: bool = False,
    out: Frames = None,
    **settings: Unpack[options.Restore],
) -> Frames:
    """Mends, deinterlaces and denoises. It takes and gives frames as deinterlace() does.

    The pictures keep their size, unless `crop` or `size` is given. `crop="auto"` finds the borders.
    """
    job = Job("restore", **settings)
    with _video(job, frames, fps=fps, bit_depth=bit_depth, properties=properties) as stream:
        pictures = _all_of(stream, frames, out)
    return (pictures, stream.times) if return_times else pictures


def deinterlace(
    frames: Frames,
    *,
    fps: options.Rate = 25,
    bit_depth: int = 0,
    properties: Properties | None = None,
    return_times: bool = False,
    out: Frames = None,
    **settings: Unpack[options.Deinterlace],
) -> Frames:
    """Makes (n, rows, columns), (n, rows, columns, 3) RGB, or a tuple of planes progressive.

    Video gives a picture for each field, and film its own frames. With `return_times` it also gives
    when each starts, in seconds.
    """
    job = Job("deinterlace", **settings)
    with _video(job, frames, fps=fps, bit_depth=bit_depth, properties=properties) as stream:
        pictures = _all_of(stream, frames, out)
    return (pictures, stream.times) if return_times else pictures


def remap(
    frames: Any, *, axes: str | None = None, out: Frames = None, **settings: Unpack[options.Remap]
) -> Any:
    """Resamples each frame, or one, by a `map` of shape (2, rows, columns) or sparse `weights`."""
    return _on_arrays(Job("remap", **settings), frames, axes, out)


def apply(
    frames: Any, *, axes: str | None = None, out: Frames = None, **settings: Unpack[options.Apply]
) -> Any:
    """Runs your own `expr` or `kernel` on each frame, or on one."""
    return _on_arrays(Job("apply", **settings), frames, axes, out)


def reduce(
    frames: Any,
    *,
    axes: str | None = None,
    fps: options.Rate = 25,
    out: Frames = None,
    **settings: Unpack[options.Reduce],
) -> Any:
    """A `statistic` of each pixel over all the frames or, along a first axis, over `every` N."""
    return _on_arrays(Job("reduce", **settings), frames, axes, out, fps)


def measure(
    frames: Any, *, axes: str | None = None, **settings: Unpack[options.Measure]
) -> NDArray[np.void]:
    """A record for each frame, on the host. A field has axes for any channels and regions."""
    table: NDArray[np.void] = _on_arrays(Job("measure", **settings), frames, axes, None)
    return table


def beam_steer(
    sound: Any, sample_rate: float, *, out: Frames = None, **settings: Unpack[options.BeamSteer]
) -> Any:
    """From (samples, microphones) to (samples, beams)."""
    samples = sound_in(sound)
    with _sound(Job("beam steer", **settings), samples, sample_rate) as stream:
        return _all_of(stream, samples, out)


@dataclass(frozen=True)
class Spectra:
    """What beam_spectra gives."""

    maps: Any
    """As from beam_map."""
    bands: list[float]
    """The centres in Hz of the sectors' bands or, with no sector, of several maps."""
    sectors: list[Finding]
    """Each sector's spectrum in each window, as `beam map --json` prints it."""


def beam_spectra(sound: Any, sample_rate: float, **settings: Unpack[options.BeamMap]) -> Spectra:
    """The maps, with the bands that they are of and the levels of each `sector`."""
    samples = sound_in(sound)
    if len(samples) == 0:
        raise UsageError("the sound has no samples")
    with _sound(Job("beam map", **settings), samples, sample_rate) as stream:
        maps = stream.process(samples, finish=True)
        findings = stream.findings()
    return Spectra(
        maps[0] if settings.get("every") is None else maps,
        [centre for one in findings[:1] for centre in one["band_hz"] if centre is not None],
        [finding for finding in findings if "sector" in finding],
    )


def beam_map(sound: Any, sample_rate: float, **settings: Unpack[options.BeamMap]) -> Any:
    """Mean squares of shape (x, y), after an axis for `every` and one for several bands."""
    return beam_spectra(sound, sample_rate, **settings).maps


def beam_locate(
    sound: Any, sample_rate: float, **settings: Unpack[options.BeamLocate]
) -> list[Finding]:
    """The direction of each source in each window."""
    samples = sound_in(sound)
    with _sound(Job("beam locate", **settings), samples, sample_rate) as stream:
        stream.process(samples, finish=True)
        return stream.findings()


def _steps(chain: Chain, count: int, out: Frames = None) -> Any:
    jobs = steps_of(chain)
    if out is not None and _arrays.gpu_of(out) is not None:
        jobs = _placed(jobs, out)
        jobs[0].options.setdefault("backend", "cuda")
    with Stream(jobs, whole_input=count) as stream:
        return _all_of(stream, count, out)


def beam_simulate(
    seconds: float, sample_rate: int, **settings: Unpack[options.BeamSimulate]
) -> Any:
    """The (samples, microphones) that an array would record."""
    return _steps(
        Job("beam simulate", **{**settings, "rate": sample_rate}), round(seconds * sample_rate)
    )


def smoke(steps: int, *, out: Frames = None, **settings: Unpack[options.Smoke]) -> Any:
    """A field after each step, of shape (steps, [nz,] ny, nx) or, with `picture`, RGB."""
    return _steps(Job("smoke", **settings), steps, out)


@dataclass(frozen=True)
class Motion:
    events: list[Finding]
    objects: list[Finding]
    """A box for each object in each frame."""
    scene_changes: list[Finding]
    masks: Any
    """If asked for: (n, rows, columns), 255 where there is an object."""


def motion(
    frames: Frames,
    *,
    fps: options.Rate = 25,
    times: ArrayLike | None = None,
    bit_depth: int = 0,
    masks: bool = False,
    **settings: Unpack[options.Motion],
) -> Motion:
    """Finds when and where something moves before a fixed camera."""
    job = Job("motion", masks=masks, **settings)
    with _video(job, frames, fps=fps, bit_depth=bit_depth) as stream:
        made = stream.process(frames, times=times, finish=True)
        found = stream.findings()
    kinds = ("motion", "object", "scene_change")
    events, objects, changes = ([one for one in found if one["kind"] == kind] for kind in kinds)
    return Motion(events, objects, changes, made[0] if isinstance(made, tuple) else made)
