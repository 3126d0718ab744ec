"""What the benchmark scripts share: their options, long input files, timing and the table."""

import argparse
import json
import os
import statistics
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

PROGRAMS = Path(__file__).resolve().parent.parent / "build" / "bin"
Command = Sequence[object]


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_mib: float
    output: str


@dataclass(frozen=True)
class Footage:
    clip: Path
    long: Path  # the clip over and over
    frames: int
    frame_bytes: int


def make_parser(
    description: str | None, frames: int, unit: str = "input frames"
) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--frames", type=int, default=frames, help=f"{unit} to time")
    parser.add_argument("--repeats", type=int, default=3, help="runs to take the median of")
    parser.add_argument("--skip-one-core", action="store_true")
    parser.add_argument("--scratch", default="/dev/shm", help="needs room for all the frames")
    add_program_options(parser)
    return parser


def add_program_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--programs", type=Path, default=PROGRAMS, help="folder of headrace")
    parser.add_argument("--backends", nargs="+", help="by default, each GPU's and the CPU")


def bytes_from(*command: object) -> bytes:
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE).stdout


def output_of(*command: object) -> str:
    return bytes_from(*command).decode()


def write_repeated(path: Path, header: bytes, body: bytes, copies: int) -> None:
    with path.open("wb", buffering=0) as file, ThreadPoolExecutor() as pool:
        start = file.write(header)
        written = pool.map(
            lambda n: os.pwrite(file.fileno(), body, start + n * len(body)), range(copies)
        )
        if sum(written) != copies * len(body):
            sys.exit(f"{path.parent} has no room for {copies * len(body) >> 20} MiB")


def repeat_y4m(clip: Path, least_frames: int, stem: str = "long") -> Footage:
    """Writes a 4:2:0 clip over and over, to a file beside it."""
    header, newline, body = clip.read_bytes().partition(b"\n")
    tags = {word[:1]: word[1:] for word in header.split()}
    width, height = int(tags[b"W"]), int(tags[b"H"])
    frame_bytes = width * height + 2 * ((width + 1) // 2) * ((height + 1) // 2)
    clip_frames = len(body) // (len(b"FRAME\n") + frame_bytes)
    copies = -(-least_frames // clip_frames)
    long = clip.with_stem(stem)
    write_repeated(long, header + newline, body, copies)
    return Footage(clip, long, copies * clip_frames, frame_bytes)


def usable_backends(programs: Path) -> list[str]:
    """Each back end whose first device is a GPU, and the CPU."""
    lines = output_of(programs / "headrace", "devices").splitlines()
    return [line.split()[0] for line in lines if " 0: " in line and "(GPU" in line] + ["cpu"]


def chosen_backends(arguments: argparse.Namespace) -> list[str]:
    return arguments.backends or usable_backends(arguments.programs)


def timed(command: Command, one_core: bool = False) -> Run:
    """Runs it from a small process, because a child's peak memory starts at its parent's."""
    pin = ["taskset", "-c", max(os.sched_getaffinity(0))] if one_core else []
    watcher = (
        "import resource, subprocess, sys, time; start = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True);"
        "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    *lines, last = output_of(sys.executable, "-c", watcher, *pin, *command).splitlines()
    seconds, peak_kib = last.split()
    return Run(float(seconds), int(peak_kib) / 1024, "\n".join(lines))


def print_heading() -> None:
    print("| Program | Steady frames/s | Overall frames/s | Peak MiB | Limited by |")
    print("|---|--:|--:|--:|---|")


def print_limits(
    programs: Path, file: Path, bytes_in: int, bytes_out: int, frames_out: int = 1
) -> None:
    """Each input frame of `bytes_in` gives `frames_out` frames, of `bytes_out` in all."""
    limits = json.loads(output_of(programs / "headrace_limits", file, bytes_in, bytes_out))
    for name, rate in limits.items():
        if rate > 0:
            print(f"| Limit: {name} | {rate * frames_out:,} | | | |", flush=True)


def print_row(
    name: str, frames: int, runs: list[Run], steady: float | None = None, limit: str = ""
) -> None:
    overall = frames / statistics.median(run.seconds for run in runs)
    peak = max(run.peak_mib for run in runs)
    rate = f"{steady:,.0f}" if steady else ""
    print(f"| {name} | {rate} | {overall:,.0f} | {peak:.0f} | {limit} |", flush=True)


def time_headrace(
    arguments: argparse.Namespace,
    job: Command,
    frames_out: int,
    backend: str,
    one_core: bool = False,
    title: str = "",
) -> None:
    """`job` is the subcommand, its input file, and the rest."""
    report = Path(str(job[1])).with_name("stats.json")
    command = [arguments.programs / "headrace", *job, "--backend", backend]
    command += ["--quiet", "--overwrite", "--stats", report]
    runs, rates = [], []
    for _ in range(1 if one_core else arguments.repeats):
        runs.append(timed(command, one_core))
        stats = json.loads(report.read_text())
        if stats["frames_out"] != frames_out:
            sys.exit(f"{backend} did not deliver every frame")
        rates.append(stats["frames_out_per_second"])
    name = f"Headrace {title or job[0]}, {backend}: {stats['device']}"
    print_row(name, frames_out, runs, statistics.median(rates), stats["limiting_stage"])
