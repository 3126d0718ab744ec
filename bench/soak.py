#!/usr/bin/env python3
"""Run a million small frames through each back end, and fail if the process grows on the way.

Each cell of the table gives the value at a tenth of the run, and at its end.
"""

import argparse
import contextlib
import functools
import json
import os
import pty
import re
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import measuring
from measuring import output_of
from soak_jobs import JOBS, Inputs, Job

# How much each may grow. Allocators and drivers settle slowly, and each piece that is being decoded
# has a thread, so their number wavers.
SLACK = {"Resident MiB": 8, "Descriptors": 0, "Threads": 2, "Mappings": 16, "Device MiB": 8}


@dataclass(frozen=True)
class Sample:
    frames_out: int
    usage: dict[str, float]


@dataclass(frozen=True)
class Outcome:
    row: str
    faults: list[str]


@functools.lru_cache(maxsize=2)
def ask_nvidia_smi(query: str, _second: int) -> list[list[str]]:
    """It is slow, so all runs share an answer for a second."""
    command = ["nvidia-smi", query, "--format=csv,noheader,nounits"]
    answer = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    return [line.split(", ") for line in answer.splitlines() if re.fullmatch(r"\d+, \d+", line)]


def device_mib(pid: int) -> float:
    """In a container, nvidia-smi may not know the process. Then this is all that is in use."""
    second = int(time.monotonic())
    by_process = ask_nvidia_smi("--query-compute-apps=pid,used_memory", second)
    own = [row for row in by_process if int(row[0]) == pid]
    rows = own or ask_nvidia_smi("--query-gpu=index,memory.used", second)
    return sum(float(mib) for _, mib in rows)


def usage_of(pid: int, is_gpu: bool) -> dict[str, float]:
    process = Path("/proc", str(pid))
    resident_pages = int((process / "statm").read_text().split()[1])
    usage = {
        "Resident MiB": resident_pages * os.sysconf("SC_PAGE_SIZE") / 2**20,
        "Descriptors": len(os.listdir(process / "fd")),
        "Threads": len(os.listdir(process / "task")),
        "Mappings": (process / "maps").read_bytes().count(b"\n"),
    }
    if is_gpu and shutil.which("nvidia-smi"):
        usage["Device MiB"] = device_mib(pid)
    return usage


def text_from(terminal: int) -> Iterator[str]:
    # A terminal's end is an error, not an empty read.
    with contextlib.suppress(OSError):
        while text := os.read(terminal, 1 << 16):
            yield text.decode(errors="replace")
    os.close(terminal)


def watch(command: list[str], is_gpu: bool, deadline: float) -> tuple[int, str, list[Sample]]:
    """Takes a sample whenever the progress bar is drawn, so compiling kernels does not count."""
    terminal, its_end = pty.openpty()
    samples, messages, is_stopped = [], "", False
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=its_end) as process:
        os.close(its_end)
        for text in text_from(terminal):
            messages += "".join(re.findall(r"[^\r\n]+\r\n", text)).replace("\x1b[K", "")
            if counts := re.findall(r"(\d+) frames  ", text):
                with contextlib.suppress(OSError):
                    samples.append(Sample(int(counts[-1]), usage_of(process.pid, is_gpu)))
            if time.monotonic() > deadline and not is_stopped:
                process.terminate()
                is_stopped = True
    status = 0 if is_stopped and process.returncode == -signal.SIGTERM else process.returncode
    return status, messages, [sample for sample in samples if sample.frames_out > 0]


def usage_near(samples: list[Sample], share: float) -> dict[str, float]:
    """The medians of the tenth of the samples that are nearest to that share of the run."""
    place = share * samples[-1].frames_out
    nearest = sorted(samples, key=lambda sample: abs(sample.frames_out - place))
    nearest = nearest[: max(3, len(samples) // 10)]
    return {key: statistics.median(s.usage[key] for s in nearest) for key in samples[0].usage}


def pictures_in(ffmpeg: str, video: Path) -> int:
    command = [ffmpeg, "-nostdin", "-v", "verbose", "-i", str(video), "-map", "0:v", "-c", "copy"]
    log = subprocess.run([*command, "-f", "null", "-"], capture_output=True, text=True, check=True)
    return int(re.findall(r"(\d+) packets muxed", log.stderr)[0])


def soak(arguments: argparse.Namespace, job: Job, backend: str, deadline: float) -> Outcome:
    name = f"{job.name}, {backend}"
    is_gpu = backend != "cpu" and backend in measuring.usable_backends(arguments.programs)
    with tempfile.TemporaryDirectory(dir=arguments.scratch) as folder:
        report = Path(folder, "stats.json")
        command = [str(arguments.programs / "headrace"), *job.words(Path(folder))]
        command += ["--backend", backend, "--threads", str(arguments.threads)]
        status, messages, samples = watch([*command, "--stats", str(report)], is_gpu, deadline)
        if status != 0 or not report.exists():
            return Outcome(f"| {name} | failed |", [f"{name}: status {status}\n{messages}"])
        stats = json.loads(report.read_text())
        written = pictures_in(arguments.ffmpeg, Path(folder, job.video)) if job.video else None

    faults = []
    if "interrupted" not in messages and stats["frames_in"] != job.frames * job.samples_per_frame:
        faults.append(f"read {stats['frames_in']:,} of {job.frames * job.samples_per_frame:,}")
    if stats["frames_out"] not in job.expected_out(stats["frames_in"]):
        faults.append(f"gave {stats['frames_out']:,} frames for {stats['frames_in']:,}")
    if written not in (None, stats["frames_out"]):
        faults.append(f"its file has {written:,} of {stats['frames_out']:,} pictures")
    cells = [name, f"{stats['frames_in'] // job.samples_per_frame:,}", f"{stats['elapsed_s']:.0f}"]
    if len(samples) < 10:
        cells.append("too short to judge")
    else:
        early, late = usage_near(samples, 0.1), usage_near(samples, 1)
        cells += [f"{early[key]:.0f} → {late[key]:.0f}" if key in early else "" for key in SLACK]
        faults += [f"{key} grew" for key in early if late[key] > early[key] + SLACK[key]]
    return Outcome(f"| {' | '.join(cells)} |", [f"{name}: {fault}" for fault in faults])


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=["deinterlace"])
    parser.add_argument("--backends", nargs="+", help="by default, each that has a device")
    parser.add_argument("--frames", type=int, default=1_000_000, help="input frames for each run")
    parser.add_argument("--seconds", type=float, default=float("inf"), help="then stop all runs")
    parser.add_argument("--side-by-side", type=int, default=len(os.sched_getaffinity(0)) // 2)
    parser.add_argument("--threads", type=int, default=2, help="for each stage of each run")
    parser.add_argument("--method", default="mc", help="of deinterlacing")
    parser.add_argument("--input-container", default="mkv", help="an extension, such as mp4 or ts")
    parser.add_argument("--output-container", default="mkv")
    parser.add_argument("--scratch", default="/dev/shm", help="needs about 1 GB for each run")
    parser.add_argument("--programs", type=Path, default=measuring.PROGRAMS, help="its folder")
    parser.add_argument("--ffmpeg", default="ffmpeg")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    deadline = time.monotonic() + arguments.seconds
    listing = output_of(arguments.programs / "headrace", "devices")
    backends = arguments.backends or re.findall(r"^(\w+) +0: ", listing, re.MULTILINE)
    print(listing)
    print(f"| Run | Frames in | Seconds | {' | '.join(SLACK)} |")
    print("|---|" + "--:|" * (2 + len(SLACK)), flush=True)
    faults = []
    with (
        tempfile.TemporaryDirectory(dir=arguments.scratch) as folder,
        ThreadPoolExecutor(max(arguments.side_by_side, 1)) as pool,
    ):
        inputs = Inputs(Path(folder), arguments)
        runs = [
            pool.submit(soak, arguments, JOBS[name](inputs), backend, deadline)
            for name in arguments.jobs
            for backend in backends
        ]
        for run in runs:
            print(run.result().row, flush=True)
            faults += run.result().faults
    sys.exit("\n".join(faults) or 0)


if __name__ == "__main__":
    main()
