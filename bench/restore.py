#!/usr/bin/env python3
"""Time `restore` and its filters on a worn tape, beside QTGMC and the machine's limits.

On the start of the same file, every back end must first give the same bytes, and those must be
nearer to the true pictures than QTGMC's.
"""

import argparse
import os
import re
import sys
import tempfile
from pathlib import Path

import measuring
import numpy as np
from deinterlace import picture_digest
from measuring import Footage, output_of

CLIP_FRAMES = 50
PEER = Path(__file__).with_name("restore_peers.py")
AS_VIDEO = ["--keep-size", "--content", "video", "--field-order", "tff"]


def make_tape(ffmpeg: str, video: str, size: str, folder: Path) -> tuple[Path, Path]:
    """The true pictures, and a tape of them with noise, line jitter and dropouts."""
    truth, tape = folder / "truth.y4m", folder / "tape.y4m"
    source = [ffmpeg, "-v", "error", "-stream_loop", -1, "-i", video, "-an", "-vf"]
    shape = f"setpts=N/50/TB,scale=s={size},format=yuv420p"
    output_of(*source, shape, "-r", 50, "-frames:v", 2 * CLIP_FRAMES, truth)
    output_of(ffmpeg, "-v", "error", "-i", truth, "-vf", "tinterlace=4,setfield=tff", tape)
    width, height = map(int, size.split("x"))
    with tape.open("rb") as file:
        start = len(file.readline())
    random = np.random.default_rng(0)
    for frame in np.memmap(tape, np.uint8, "r+", start).reshape(CLIP_FRAMES, -1):
        samples = frame[len("FRAME\n") :].astype(np.float32)
        luma = samples[: width * height].reshape(height, width)
        luma += random.normal(0, 0.5, (height, 1)) * np.gradient(luma, axis=1)
        white = random.standard_normal(samples.shape, np.float32)
        samples += 3 * (white + np.roll(white, 1))
        for row, column in random.integers(0, (height, width), (3, 2)):
            luma[row, column : column + 80] = 235
        frame[len("FRAME\n") :] = samples.round().clip(0, 255)
    return truth, tape


def luma_psnr(ffmpeg: str, result: Path, truth: Path) -> float:
    graph = "[0]settb=1,setpts=N[a];[1]settb=1,setpts=N[b];[a][b]psnr=f=-"
    inputs = ["-i", result, "-i", truth]
    figures = output_of(ffmpeg, "-v", "error", *inputs, "-lavfi", graph, "-f", "null", "-")
    errors = [float(one) for one in re.findall(r"mse_y:(\S+)", figures)]
    return float(10 * np.log10(255**2 / np.mean(errors)))


def check_outputs(
    arguments: argparse.Namespace, truth: Path, tape: Path, backends: list[str]
) -> None:
    ours = [arguments.programs / "headrace", "restore", tape]
    flags = [*AS_VIDEO, "--quiet", "--backend"]
    if len({picture_digest(*ours, "-", *flags, one) for one in backends}) > 1:
        sys.exit("the back ends' outputs differ")
    result = tape.with_stem("result")
    output_of(*ours, result, *flags, backends[0])
    score = luma_psnr(arguments.ffmpeg, result, truth)
    print(f"Luma PSNR: Headrace {score:.2f} dB")
    if arguments.qtgmc:
        output_of(arguments.qtgmc, PEER, tape, result)
        peer = luma_psnr(arguments.ffmpeg, result, truth)
        print(f"Luma PSNR: QTGMC {peer:.2f} dB")
        if peer > score:
            sys.exit("QTGMC's is better")


def time_jobs(arguments: argparse.Namespace, footage: Footage, backend: str, where: str) -> None:
    for job in arguments.jobs:
        pictures = footage.frames * (2 if job in ("restore", "deinterlace") else 1)
        command = [job, footage.long, "null"]
        measuring.time_headrace(arguments, command, pictures, backend, title=f"{job}{where}")


def main() -> None:
    parser = measuring.make_parser(__doc__, frames=10_000)
    parser.add_argument("clip", help="any progressive video, which is scaled, interlaced and worn")
    parser.add_argument("--size", default="720x576")
    parser.add_argument("--jobs", nargs="+", default=["restore"], help="or any of its filters")
    parser.add_argument("--cpu-frames", type=int, default=400, help="input frames to time there")
    parser.add_argument("--cores", type=int, nargs="+", default=[4, 16])
    parser.add_argument("--qtgmc", metavar="PYTHON", help="one that can run restore_peers.py")
    parser.add_argument("--ffmpeg", default="ffmpeg")
    arguments = parser.parse_args()
    backends = measuring.chosen_backends(arguments)
    cores = sorted(os.sched_getaffinity(0))
    with tempfile.TemporaryDirectory(dir=arguments.scratch) as folder:
        truth, tape = make_tape(arguments.ffmpeg, arguments.clip, arguments.size, Path(folder))
        check_outputs(arguments, truth, tape, backends)
        measuring.print_heading()
        if gpus := [one for one in backends if one != "cpu"]:
            long = measuring.repeat_y4m(tape, arguments.frames)
            size = long.frame_bytes
            measuring.print_limits(arguments.programs, long.long, size, 2 * size, frames_out=2)
            for backend in gpus:
                time_jobs(arguments, long, backend, "")
        short = measuring.repeat_y4m(tape, arguments.cpu_frames, "short")
        for count in sorted({min(one, len(cores)) for one in arguments.cores if "cpu" in backends}):
            os.sched_setaffinity(0, cores[:count])
            time_jobs(arguments, short, "cpu", f" on {count} cores")
            if arguments.qtgmc:
                run = measuring.timed([arguments.qtgmc, PEER, short.long, os.devnull])
                measuring.print_row(f"QTGMC on {count} cores", 2 * short.frames, [run])


if __name__ == "__main__":
    main()
