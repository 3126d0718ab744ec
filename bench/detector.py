#!/usr/bin/env python3
"""Time the jobs on detector frames beside NumPy, LiberTEM, h5py and the machine's limits.

Frames are 2048x2048 uint16 in a cached file. Each result that is timed is checked against NumPy's.
A peer that is not installed is left out, and the table says so.
"""

import argparse
import importlib.util
import json
import statistics
import sys
import tempfile
from pathlib import Path
from typing import Any

import measuring
import numpy as np
from numpy.typing import NDArray

SHAPE = (2048, 2048)
CLIP_FRAMES = 10
MEDIAN_FRAMES = 100
CORRECTION = "(in(x,y) - dark(x,y)) / (flat(x,y) - dark(x,y))"
Values = NDArray[Any]


def write_stack(path: Path, clip: Values, frames: int) -> Path:
    np.lib.format.open_memmap(path, "w+", clip.dtype, (frames, *SHAPE))
    with path.open("rb") as file:
        header = file.readline()
    measuring.write_repeated(path, header, clip.tobytes(), frames // len(clip))
    return path


def write_compressed(path: Path, clip: Values, frames: int) -> Path:
    import h5py
    import hdf5plugin

    with h5py.File(path, "w") as file:
        data = file.create_dataset(
            "data", (frames, *SHAPE), clip.dtype, chunks=(1, *SHAPE), **hdf5plugin.Bitshuffle()
        )
        data[: len(clip)] = clip
        chunks = [data.id.read_direct_chunk((n, 0, 0))[1] for n in range(len(clip))]
        for n in range(len(clip), frames):
            data.id.write_direct_chunk((n, 0, 0), chunks[n % len(clip)])
    return path


def has(title: str, *modules: str) -> bool:
    if all(map(importlib.util.find_spec, modules)):
        return True
    print(f"| {title} | not installed | | | |")
    return False


class Bench:
    def __init__(self, arguments: argparse.Namespace, folder: Path) -> None:
        self.arguments, self.folder = arguments, folder
        self.result = folder / "result.npy"

    def headrace(self, title: str, file: Path, frames: int, chain: str, wanted: Values) -> None:
        report = self.folder / "stats.json"
        command = [self.arguments.programs / "headrace", "run", file, self.result]
        command += [word.replace("@", f"{self.folder}/") for word in chain.split("|")]
        command += ["--quiet", "--overwrite", "--stats", report, "--backend"]
        for backend in measuring.chosen_backends(self.arguments):
            runs, rates = [], []
            for _ in range(self.arguments.repeats):
                runs.append(measuring.timed([*command, backend]))
                stats = json.loads(report.read_text())
                rates.append(frames * stats["frames_out_per_second"] / stats["frames_out"])
            got = np.load(self.result)
            if got.dtype.names:
                got = np.stack([got[name][-CLIP_FRAMES:] for name in ("sum", "centroid_x")])
            np.testing.assert_allclose(got, wanted, rtol=1e-12)
            name = f"{title}: Headrace, {backend}"
            measuring.print_row(
                name, frames, runs, statistics.median(rates), stats["limiting_stage"]
            )

    def peer(self, title: str, job: str, file: Path, frames: int, wanted: Values) -> None:
        script = Path(__file__).with_name("detector_peers.py")
        run = measuring.timed([sys.executable, script, job, file, frames, self.result])
        error = np.abs(np.load(self.result) / np.where(wanted == 0, np.nan, wanted) - 1)
        rate = float(run.output.split()[-1])
        measuring.print_row(f"{title} (error {np.nanmax(error):.0e})", frames, [run], rate)


def main() -> None:
    parser = measuring.make_parser(__doc__, frames=4000)
    parser.add_argument("--peer-frames", type=int, default=200)
    jobs = ["mean", "measure", "median", "bitshuffle"]
    parser.add_argument("--jobs", nargs="+", choices=jobs, default=jobs)
    arguments = parser.parse_args()
    frames, few = (
        max(count // CLIP_FRAMES, 1) * CLIP_FRAMES
        for count in (arguments.frames, arguments.peer_frames)
    )
    random = np.random.default_rng(0)
    dark = random.normal(100, 3, SHAPE)
    flat = dark + random.normal(3000, 100, SHAPE)
    y, x = np.indices(SHAPE)
    rings = 0.5 + 0.3 * np.cos(np.hypot(x - 1000, y - 1100) / 40)
    clip = random.poisson(dark + rings * (flat - dark), (CLIP_FRAMES, *SHAPE)).astype(np.uint16)
    corrected = (clip - dark) / (flat - dark)
    mean = corrected.mean(axis=0)
    sums = corrected.sum(axis=(1, 2))
    curves = np.stack([sums, corrected.sum(axis=1) @ x[0] / sums])
    correct = f"-f|apply|--expr|{CORRECTION}|--table|dark=@dark.npy|--table|flat=@flat.npy|"

    with tempfile.TemporaryDirectory(dir=arguments.scratch) as name:
        bench = Bench(arguments, Path(name))
        np.save(Path(name, "dark.npy"), dark)
        np.save(Path(name, "flat.npy"), flat)
        scan = write_stack(Path(name, "scan.npy"), clip, frames)
        print(f"{frames:,} frames, and {few} for NumPy and h5py\n")
        measuring.print_heading()
        if "mean" in arguments.jobs:
            measuring.print_limits(arguments.programs, scan, clip[0].nbytes, 8)
            bench.headrace("Correct, mean", scan, frames, correct + "-f|reduce", mean)
            tenth = max(frames // 100, 1) * CLIP_FRAMES
            chain = correct + f"-f|reduce|--end|{tenth}"
            bench.headrace("A tenth of the frames", scan, tenth, chain, mean)
            bench.peer("Correct, mean: NumPy", "numpy_mean", scan, few, mean)
            if has("LiberTEM", "libertem"):
                bench.peer("Correct, mean: LiberTEM", "libertem_mean", scan, frames, mean)
        if "measure" in arguments.jobs:
            bench.headrace("Correct, measure", scan, frames, correct + "-f|measure", curves)
            bench.peer("Correct, measure: NumPy", "numpy_measure", scan, few, curves)
        if "median" in arguments.jobs:
            count, median = min(MEDIAN_FRAMES, frames), np.median(clip, axis=0)
            chain = f"-f|reduce|--statistic|median|--end|{count}"
            bench.headrace(f"Median of {count}", scan, count, chain, median)
            bench.peer(f"Median of {count}: NumPy", "numpy_median", scan, count, median)
        scan.unlink()
        if "bitshuffle" in arguments.jobs and has("Bitshuffle", "h5py", "hdf5plugin"):
            # A counting detector sees few photons a frame.
            counts = random.poisson(rings, (CLIP_FRAMES, *SHAPE)).astype(np.uint16)
            file, total = write_compressed(Path(name, "scan.h5"), counts, frames), counts.mean(0)
            bench.headrace("Bitshuffle/LZ4, mean", file, frames, "-f|reduce", total)
            bench.peer("Bitshuffle/LZ4, reading alone: h5py", "h5py_read", file, few, counts[-1])


if __name__ == "__main__":
    main()
