#!/usr/bin/env python3
"""Does a job of detector.py with another library, saves the result, and prints its frames a second.

usage: detector_peers.py JOB FILE FRAMES RESULT.npy, with dark.npy and flat.npy beside FILE
"""

import os
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Values = NDArray[Any]
Timed = tuple[float, Values]


def timed(work: Callable[[], Values]) -> Timed:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def tables_beside(file: Path) -> tuple[Values, Values]:
    dark, flat = (np.load(file.with_name(name)) for name in ("dark.npy", "flat.npy"))
    return dark, 1 / (flat - dark)


def corrected(file: Path, count: int, chunk: int) -> Iterator[Values]:
    """In one buffer, with no temporary arrays and no division."""
    frames, (dark, gain) = np.load(file, mmap_mode="r")[:count], tables_beside(file)
    buffer = np.empty((chunk, *dark.shape))
    for first in range(0, count, chunk):
        part = buffer[: count - first]
        np.subtract(frames[first : first + chunk], dark, out=part)
        yield np.multiply(part, gain, out=part)


def numpy_mean(file: Path, count: int) -> Timed:
    """The faster of two chunk sizes."""

    def in_chunks_of(chunk: int) -> Timed:
        def work() -> Values:
            total = np.zeros(np.load(file, mmap_mode="r").shape[1:])
            for part in corrected(file, count, chunk):
                total += part[0] if chunk == 1 else part.sum(axis=0)
            return total / count

        return timed(work)

    return min(map(in_chunks_of, (1, 10)), key=lambda one: one[0])


def numpy_measure(file: Path, count: int) -> Timed:
    def work() -> Values:
        rows = []
        for (frame,) in corrected(file, count, 1):
            across, down = frame.sum(axis=0), frame.sum(axis=1)
            total = down.sum()
            x, y = (sums @ np.arange(len(sums)) / total for sums in (across, down))
            rows.append([total, x, y, frame.min(), frame.max()])
        return np.array(rows)[-10:, :2].T

    return timed(work)


def numpy_median(file: Path, count: int) -> Timed:
    return timed(lambda: np.median(np.load(file, mmap_mode="r")[:count], axis=0))


def libertem_mean(file: Path, count: int) -> Timed:
    """On all cores, in its float32. The second run counts, since the first compiles."""
    from libertem.api import Context
    from libertem.io.corrections import CorrectionSet
    from libertem.udf.sum import SumUDF

    dark, gain = tables_beside(file)
    with Context.make_with(cpus=len(os.sched_getaffinity(0)), gpus=0) as context:
        scan = context.load("npy", path=str(file))
        corrections = CorrectionSet(dark=dark, gain=gain)

        def work() -> Values:
            found = context.run_udf(dataset=scan, udf=SumUDF(), corrections=corrections)
            return np.asarray(found["intensity"].data / count)

        work()
        return timed(work)


def h5py_read(file: Path, count: int) -> Timed:
    import h5py
    import hdf5plugin  # noqa: F401

    with h5py.File(file) as opened:
        data = opened["data"]
        frame = np.empty(data.shape[1:], data.dtype)

        def work() -> Values:
            for number in range(count):
                data.read_direct(frame, np.s_[number])
            return frame

        return timed(work)


def main(job: str, file: str, count: str, result: str) -> None:
    jobs = (numpy_mean, numpy_measure, numpy_median, libertem_mean, h5py_read)
    seconds, values = {one.__name__: one for one in jobs}[job](Path(file), int(count))
    np.save(result, values)
    print(int(count) / seconds)


if __name__ == "__main__":
    main(*sys.argv[1:])
