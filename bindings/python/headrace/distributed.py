"""Spreads many files, or ranges of one, over a Dask cluster whose workers share a file system.

An output appears only once it is whole, and one that exists is skipped, so a run can be repeated.
"""

import contextlib
import json
import os
import shutil
import tempfile
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, count, pairwise
from pathlib import Path
from typing import Any, Unpack

import numpy as np

try:
    from distributed import Client, Nanny, Scheduler, SpecCluster, wait
except ModuleNotFoundError as error:
    raise ModuleNotFoundError("this needs Dask: pip install 'headrace[distributed]'") from error

from headrace import _native, devices
from headrace._filters import descriptor_of, options_of
from headrace._job import Chain, Finding, Job, Outcome, listed, run_chain, steps_of
from headrace._messages import Error, JobWarning, UsageError, warn_of
from headrace.options import Name, RestoreFiles

__all__ = ["Result", "local_cluster", "restore_archive", "run_files", "run_ranges"]

_ARRAY_FORMATS = ("npy", "tif", "h5", "hdf", "nx", "mrc", "zarr", "raw")
_ZARR_METADATA = ("zarr.json", ".zarray")


@dataclass(frozen=True)
class Result:
    output: Path
    was_skipped: bool = False
    is_damaged: bool = False
    warnings: list[str] = field(default_factory=list)


def local_cluster() -> SpecCluster:
    """A worker for each of this machine's CUDA GPUs, or one for its cores if it has none."""
    found = sum(device.backend == "cuda" for device in devices())
    named = os.environ.get("CUDA_VISIBLE_DEVICES")
    gpus = named.split(",")[:found] if named else list(map(str, range(found)))
    # Dask would count a mapped input as the worker's memory, and restart it.
    usual = {"nthreads": 1, "memory_limit": 0, "host": "127.0.0.1", "dashboard_address": None}
    environments = {f"gpu-{gpu}": {"CUDA_VISIBLE_DEVICES": gpu} for gpu in gpus} or {"cpu": {}}
    workers = {
        name: {"cls": Nanny, "options": usual | {"env": environment}}
        for name, environment in environments.items()
    }
    quiet = {"host": "127.0.0.1", "port": 0, "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    return SpecCluster(workers, {"cls": Scheduler, "options": quiet})


def run_files(
    client: Client, job: Chain, inputs: Iterable[Name], outputs: Iterable[Name]
) -> list[Result]:
    """Runs a filter or a chain on each input. For motion the output is the events.

    `clips=True` adds a folder beside it.

    If any fail, the others are finished first, and then Error names them.
    """
    jobs = _checked(job)
    ins, outs = listed(inputs), listed(outputs)
    if len(ins) != len(outs):
        raise UsageError(f"there are {len(ins)} inputs and {len(outs)} outputs; give one for each")
    return _run(client, jobs, [(one, out, {}) for one, out in zip(ins, outs, strict=True)])


def restore_archive(
    client: Client, inputs: Name | Iterable[Name], folder: Name, **settings: Unpack[RestoreFiles]
) -> list[Result]:
    """Restores files and folders into a folder as the command does, with a task for each input.

    If any fail, the others are finished first, and then Error names them.
    """
    if settings.get("list"):
        raise UsageError("list: needs no cluster; give it to headrace.files.restore")
    jobs = _checked(Job("restore", **{**settings, "compare": None, "list": None}))
    compare = settings.get("compare")
    lister = Job("restore", **{**settings, "compare": compare and _located(compare), "list": True})
    names = [*map(_located, listed(inputs)), os.path.join(_located(folder), "")]
    entries = client.submit(_prepare_archive, lister, names, pure=False).result()
    tasks = [(one["input"], one["output"], {"compare": one.get("compare")}) for one in entries]
    return _run(client, jobs, tasks)


def _prepare_archive(lister: Job, names: list[str]) -> list[Finding]:
    """On a worker: finds the inputs, names their outputs, and moves aside any that are cut off."""
    entries = run_chain([lister], names).findings
    for entry in entries:
        output = Path(entry["output"])
        if entry["status"] == "cut off":
            stems = (f"{output.stem}.partial{n if n > 1 else ''}" for n in count(1))
            output.rename(next(one for one in map(output.with_stem, stems) if not one.exists()))
        if "compare" in entry:
            Path(entry["compare"]).parent.mkdir(parents=True, exist_ok=True)
    return entries


def run_ranges(
    client: Client,
    job: Chain,
    input: Name,
    output: Name,
    *,
    pieces: int,
    length: float | None = None,
) -> list[Result]:
    """Runs the job on even ranges of one file. `tape.mkv` is written as `tape.01-of-16.mkv` and on.

    `length` is needed where the file does not state it: frames for filters of arrays, else seconds.
    The parts of a chain that ends in reduce are joined, and `output` itself is written.
    """
    jobs = _checked(job)
    if pieces < 1 or any(_option(jobs, key) is not None for key in ("start", "end", "frames")):
        raise UsageError("give at least one piece, and no start, end or frames")
    counts_frames = _counts_frames(jobs)
    if length is None:
        length = client.submit(_length_of, jobs, _located(input), pieces, pure=False).result()
    if any(job.name == "reduce" for job in jobs):
        return [_reduce_in_parts(client, jobs, input, output, pieces, length)]
    unit = 1 if counts_frames else 1000
    starts = [round(length * unit * i / pieces) for i in range(pieces)]
    if len(set(starts)) < pieces or starts[-1] >= length * unit:
        raise UsageError(f"{input}: is too short for {pieces} pieces")
    # A length may be an estimate, so the last range runs to the real end.
    bounds = pairwise([*(start / unit for start in starts), None])
    whole, digits = Path(output), len(str(pieces))
    tasks = [
        (input, whole.with_stem(f"{whole.stem}.{n:0{digits}}-of-{pieces}"), {"start": a, "end": b})
        for n, (a, b) in enumerate(bounds, 1)
    ]
    return _run(client, jobs, tasks)


def _reduce_in_parts(
    client: Client, jobs: list[Job], input: Name, output: Name, pieces: int, length: float
) -> Result:
    *earlier, last = jobs
    every, statistic = last.options.get("every"), last.options.get("statistic")
    if not _counts_frames(jobs) or any(job.name == "reduce" for job in earlier):
        raise UsageError("parts are joined only if reduce ends a chain of filters of arrays")
    if last.options.get("stage") or not (every is None or str(every).removesuffix("f").isdigit()):
        raise UsageError("give reduce no stage, and every as a number of frames")
    whole = Path(_located(output))
    _check_names(jobs, [_located(input)], [whole])
    if not _option(jobs, "overwrite") and client.submit(whole.exists, pure=False).result():
        return Result(whole, was_skipped=True)
    group = 1 if every is None else int(str(every).removesuffix("f")) or 1
    starts = sorted({int(length * i / pieces) // group * group for i in range(pieces)})
    # A median needs all its frames in one place, and parts would lose a video's colour and times.
    is_of_arrays = (_option(jobs, "format") or whole.suffix[1:]).lower().startswith(_ARRAY_FORMATS)
    if (statistic == "median" and every is None) or not is_of_arrays or len(starts) == 1:
        return _run(client, jobs, [(input, output, {})])[0]

    # Those of the output are for the join alone, and those of the device for all.
    groups = {key: one["group"] for key, one in options_of("reduce").items()}
    given = {key: value for job in jobs for key, value in job.options.items() if value is not None}
    written = {key: value for key, value in given.items() if groups.get(key) == "Output"}
    running = {key: value for key, value in given.items() if groups.get(key) == "Running"}
    parts = steps_of(jobs)
    for job in parts:
        job.options |= dict.fromkeys(written) | {"overwrite": True}
    sample = steps_of(parts)
    if every is None:
        parts[-1].options |= {"stage": "partial", "out_dtype": None}
        own = {"stage": "join", "statistic": statistic, "out_dtype": last.options.get("out_dtype")}
    else:
        own = {"statistic": "min", "every": 1}  # which keeps the frames as they are
    folder = whole.with_name(f".{whole.name}.parts")
    names = [folder / f"{start}.zarr" for start in starts]
    bounds = [{"start": start, "end": end} for start, end in pairwise([*starts, None])]
    try:
        client.submit(shutil.rmtree, folder, ignore_errors=True, pure=False).result()
        made = _run(client, parts, list(zip([input] * len(names), names, bounds, strict=True)))
        if every is None and statistic in ("min", "max"):
            # A partial result is float64, and an extreme may have its input's type.
            first = _run(client, sample, [(input, folder / "first.npy", {"end": 1})])[0].output
            own["out_dtype"] = client.submit(lambda: np.load(first).dtype, pure=False).result()
        join = [Job("reduce", **own, **written, **running)]
        joined = client.submit(_make, join, list(map(str, names)), whole, {}, pure=False).result()
    finally:
        client.submit(shutil.rmtree, folder, ignore_errors=True, pure=False).result()
    warn_of(map(os.fsencode, joined.warnings))
    told = [text for result in [*made, joined] for text in result.warnings]
    return Result(whole, False, any(result.is_damaged for result in made), told)


def _located(name: Name) -> str:
    """Workers have another working folder."""
    return os.fspath(name) if "://" in os.fspath(name) else os.path.abspath(name)


def _option(jobs: list[Job], keyword: str) -> Any:
    """One of the whole job, which any of its filters may have been given."""
    return next(
        (job.options[keyword] for job in jobs if job.options.get(keyword) is not None), None
    )


def _counts_frames(jobs: list[Job]) -> bool:
    return all(descriptor_of(job.name)["takes"] == "arrays" for job in jobs)


def _type_of(job: Job, keyword: str) -> str:
    return str(options_of(job.name).get(keyword, {}).get("type"))


def _files_located(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return list(map(_files_located, value))
    # Text may also be a preset or a kernel.
    is_file = isinstance(value, str) and os.path.exists(value.split(":/")[0])
    return _located(value) if is_file or isinstance(value, os.PathLike) else value


def _with_paths(job: Job) -> Job:
    options = dict(job.options)
    for keyword, value in job.options.items():
        if _type_of(job, keyword) == "table" and isinstance(value, Mapping):
            options[keyword] = {name: _files_located(table) for name, table in value.items()}
        elif _type_of(job, keyword) in ("table", "matrix", "document"):
            options[keyword] = _files_located(value)
    return Job(job.name, **options)


def _length_of(jobs: list[Job], name: str, pieces: int) -> float:
    if "://" not in name:
        os.stat(name.split(":/")[0])
    if dataset := _option(jobs, "dataset"):
        name += ":/" + dataset.lstrip("/")
    try:
        format, frames = _native.probe(os.fsencode(name))
    except Error:
        frames = None
    if frames is None or not (_counts_frames(jobs) or format.rate > 0):
        raise UsageError(f"{name}: its length cannot be read from it; give that as length")
    if frames < pieces:
        raise UsageError(f"{name}: has {frames} frames, too few for {pieces} pieces")
    return frames if _counts_frames(jobs) else frames / format.rate


def _checked(chain: Chain) -> list[Job]:
    jobs = steps_of(chain)
    if descriptor_of(jobs[0].name)["takes"] == "nothing":
        raise UsageError(f"{jobs[0].name} reads no file, so there is nothing to share out")
    if not isinstance(jobs[-1].options.get("clips", False), bool):
        raise UsageError("clips: is True here, for a folder beside each output")
    if _option(jobs, "each"):
        raise UsageError("each: is what run_files does; leave it out")
    for job in jobs:
        for keyword, value in job.options.items():
            if _type_of(job, keyword) == "output" and keyword != "clips" and value is not None:
                raise UsageError(f"{keyword}: would be one file for all the tasks; leave it out")
    return jobs


def _files_read(jobs: list[Job], inputs: Iterable[str]) -> set[str]:
    """With the folders that they lie in, since a Zarr output is one."""
    values = [value for job in map(_with_paths, jobs) for value in job.options.values()]
    values += [one for value in values if isinstance(value, Mapping) for one in value.values()]
    tables = [value for value in values if isinstance(value, str) and os.path.isabs(value)]
    # Any colon may be the one before a dataset's name.
    names = [
        one for name in [*inputs, *tables] for one in accumulate(name.split(":"), "{}:{}".format)
    ]
    paths = [Path(os.path.realpath(name)) for name in names]
    return {str(one) for path in paths for one in (path, *path.parents)}


def _check_names(jobs: list[Job], inputs: list[str], outputs: list[Path]) -> None:
    taken = Counter([*_files_read(jobs, inputs), *map(os.path.realpath, outputs)])
    for output in outputs:
        if "%0" in output.name or output.parent.name.endswith(":") or not output.suffix:
            raise UsageError(f"{output}: each output must be one file, with an extension")
        if taken[os.path.realpath(output)] > 1:
            raise UsageError(f"{output}: is also an input, or another task's output")


def _run(
    client: Client, jobs: list[Job], tasks: Sequence[tuple[Name, Name, dict[str, Any]]]
) -> list[Result]:
    inputs = [_located(task[0]) for task in tasks]
    outputs = [Path(_located(task[1])) for task in tasks]
    _check_names(jobs, inputs, outputs)
    # Its tables travel once. Unlike scattered data, a task's result is made again if it is lost.
    located = list(map(_with_paths, jobs))
    shared = client.submit(lambda: located, pure=False)
    futures = [
        client.submit(_make, shared, [input], output, task[2], pure=False)
        for input, output, task in zip(inputs, outputs, tasks, strict=True)
    ]
    wait(futures)
    results, failures = [], []
    for future, output in zip(futures, outputs, strict=True):
        if (failure := future.exception()) is not None:
            failures.append(f"{output}: {failure}")
        else:
            results.append(future.result())
    warn_of(os.fsencode(text) for result in results for text in result.warnings)
    if failures:
        raise Error("\n".join([f"{len(failures)} of {len(tasks)} outputs failed:", *failures]))
    return results


def _make(jobs: list[Job], inputs: list[str], output: Path, bounds: dict[str, Any]) -> Result:
    """On a worker. Each try has a folder, and the one that succeeds removes those of the killed."""
    tries = output.with_name(f".{output.name}.unfinished")
    # The job itself sees only the draft's name, and a worker may have other links than its client.
    is_folder = output.is_dir() and not any((output / name).exists() for name in _ZARR_METADATA)
    read = filter(os.path.exists, _files_read(jobs, inputs))
    if is_folder or (output.exists() and any(map(output.samefile, read))):
        raise UsageError("is a folder, or the input")
    if output.exists() and not _option(jobs, "overwrite"):
        shutil.rmtree(tries, ignore_errors=True)
        return Result(output, was_skipped=True)
    comparison = bounds.get("compare")
    if comparison and os.path.exists(comparison) and not _option(jobs, "overwrite"):
        raise UsageError(f"{comparison}: exists already; overwrite=True replaces it")
    tries.mkdir(parents=True, exist_ok=True)
    draft = Path(tempfile.mkdtemp(dir=tries), output.name)
    if comparison:
        bounds = bounds | {"compare": draft.with_name(".comparison.png")}
    try:
        steps = steps_of(jobs)
        for step in steps:
            step.options |= bounds | {"overwrite": True}
        outcome = _write(steps, inputs, draft, output)
        if comparison:
            shutil.move(bounds["compare"], comparison)
        # A job may write more files beside its output, which must come last.
        for file in sorted(draft.parent.iterdir(), key=lambda file: file == draft):
            # A Zarr array is a folder, which no rename replaces.
            if file.is_dir() and output.with_name(file.name).is_dir():
                output.with_name(file.name).rename(Path(tempfile.mkdtemp(dir=tries), file.name))
            file.replace(output.with_name(file.name))
    except Error as error:
        raise type(error)(str(error).replace(str(draft.parent), str(output.parent))) from None
    finally:
        shutil.rmtree(tries if output.exists() else draft.parent, ignore_errors=True)
        with contextlib.suppress(OSError):
            tries.rmdir()
    told = [text.replace(str(draft.parent), str(output.parent)) for text in outcome.warnings]
    return Result(output, False, outcome.is_damaged, told)


def _write(jobs: list[Job], inputs: list[str], draft: Path, output: Path) -> Outcome:
    files: list[Name] = [*inputs]
    last = jobs[-1]
    only_prints = descriptor_of(last.name)["gives"] == "findings" and last.name != "motion"
    if last.name == "motion":
        clips = output.with_suffix(".clips") if last.options.get("clips") else None
        last.options |= {"events": draft, "clips": clips}
    elif not only_prints:
        files.append(draft)
    with warnings.catch_warnings(action="ignore", category=JobWarning):
        outcome = run_chain(jobs, files)
    if only_prints:
        draft.write_text("".join(json.dumps(finding) + "\n" for finding in outcome.findings))
    return outcome
