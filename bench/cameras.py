#!/usr/bin/env python3
"""Watch many 1080p H.264 cameras over RTSP at the loopback address, with events and clips.

It gives the frames that were dropped, the delay from a figure's first picture leaving the server to
its event being printed, and what the process holds as time goes by. MediaMTX is the server.
"""

import argparse
import contextlib
import json
import os
import signal
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import measuring
from camera_server import ENTRY, PERIOD, RATE, Server, make_footage

# Events are timed once all cameras have been open for a moment.
SETTLING_SECONDS = 10


@dataclass
class Holding:
    seconds: float
    cpu_seconds: float
    mib: float
    descriptors: int
    threads: int


@dataclass
class Watched:
    lines: list[tuple[float, dict[str, Any]]] = field(default_factory=list)
    holdings: list[Holding] = field(default_factory=list)
    began: float = field(default_factory=time.monotonic)

    def of_kind(self, kind: str) -> list[tuple[float, dict[str, Any]]]:
        return [(when, line) for when, line in self.lines if line["kind"] == kind]


def holding_of(process: int, seconds: float) -> Holding:
    fields = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()
    cpu_seconds = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
    mib = int(fields[21]) * os.sysconf("SC_PAGE_SIZE") / 2**20
    return Holding(
        seconds, cpu_seconds, mib, len(os.listdir(f"/proc/{process}/fd")), int(fields[17])
    )


def watch(arguments: argparse.Namespace, server: Server, folder: Path) -> Watched:
    command = ["taskset", "-c", f"0-{arguments.cores - 1}"] if arguments.cores else []
    command += [arguments.programs / "headrace", "motion", "--json", "--quiet", *arguments.flags]
    command += ["--events", f"{folder}/events.csv", "--clips", f"{folder}/clips"]
    command += ["--stats", f"{folder}/stats.json"]
    for camera in range(arguments.cameras):
        command += [server.url(camera % server.sources), "--name", str(camera)]
    watched = Watched()
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=(folder / "log").open("w")
    ) as job:
        lines = ((time.monotonic(), json.loads(line)) for line in job.stdout or ())
        reader = threading.Thread(target=lambda: watched.lines.extend(lines))
        reader.start()
        for second in range(1, arguments.seconds + 1):
            time.sleep(max(watched.began + second - time.monotonic(), 0))
            if job.poll() is not None:
                sys.exit((folder / "log").read_text())
            watched.holdings.append(holding_of(job.pid, second))
            if arguments.drop_every and second % arguments.drop_every == 0:
                server.restart(second // arguments.drop_every % server.sources)
        job.send_signal(signal.SIGINT)
        reader.join()
    return watched


def print_delays(watched: Watched, server: Server, cameras: int) -> None:
    first, last = watched.began + SETTLING_SECONDS, watched.began + len(watched.holdings) - 2
    delays, missed = [], 0
    for camera in range(cameras):
        told = [
            when for when, line in watched.of_kind("motion_began") if line["camera"] == str(camera)
        ]
        for entry in server.entries[camera % server.sources]:
            if first < entry < last:
                found = [when - entry for when in told if 0 < when - entry < PERIOD - ENTRY]
                delays += found[:1]
                missed += not found
    print(f"| Events told; missed | {len(delays)}; {missed} |")
    if delays:
        print(f"| Delay, median; worst | {statistics.median(delays):.2f}; {max(delays):.2f} s |")


def print_report(
    arguments: argparse.Namespace, watched: Watched, server: Server, stats: Any
) -> None:
    files = [line for _, line in watched.of_kind("file")]
    frames = sum(line["frames"] for line in files)
    print(
        f"| {arguments.cameras} cameras for {arguments.seconds} s | {stats['backend']} |\n|---|--:|"
    )
    print(f"| Frames examined | {frames:,} |")
    print(f"| Share decoded on the GPU | {stats['decoded_on_gpu']:.0%} |")
    if arguments.drop_every:
        print(f"| Reconnections | {len(watched.of_kind('camera_lost'))} |")
    else:
        sent = sum(round((line["end_s"] - line["start_s"]) * RATE) for line in files)
        print(f"| Dropped; stretches unread | {sent - frames}; {len(watched.of_kind('unread'))} |")
        print_delays(watched, server, arguments.cameras)
    first, last = watched.holdings[SETTLING_SECONDS], watched.holdings[-1]
    busy = (last.cpu_seconds - first.cpu_seconds) / (last.seconds - first.seconds)
    print(f"| Cores busy | {busy:.2f} |")
    length = len(watched.holdings) // 4
    quarters = [watched.holdings[length * i : length * (i + 1)] for i in range(4)]
    for name, key in (("MiB", "mib"), ("descriptors", "descriptors"), ("threads", "threads")):
        peaks = (f"{max(getattr(one, key) for one in part):,.0f}" for part in quarters)
        print(f"| Most {name} in each quarter | {'; '.join(peaks)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip", type=Path, help="its first picture is the scene")
    parser.add_argument("flags", nargs="*", help="for headrace, after --")
    parser.add_argument("--cameras", type=int, default=4)
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--cores", type=int, help="hold headrace to so many")
    parser.add_argument("--drop-every", type=int, metavar="S", help="restart a source, for a soak")
    parser.add_argument("--footage", type=Path, help="where to keep the cameras' loop (.mp4)")
    parser.add_argument("--programs", type=Path, default=measuring.PROGRAMS)
    arguments = parser.parse_intermixed_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        footage = arguments.footage or folder / "loop.mp4"
        if not footage.exists():
            make_footage(arguments.clip, footage)
        with contextlib.closing(Server(folder, footage, min(arguments.cameras, 8))) as server:
            watched = watch(arguments, server, folder)
        print_report(arguments, watched, server, json.loads((folder / "stats.json").read_text()))


if __name__ == "__main__":
    main()
