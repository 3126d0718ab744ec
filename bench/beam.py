#!/usr/bin/env python3
"""Time `headrace beam` beside Acoular and pyroomacoustics, and compare their results.

The sound is simulated: 64 microphones on a spiral, at 51.2 kHz, with a source off the centre. A map
has 101x101 points, or 41x41 for DAMAS, and there is one for each second. Times are for a second of
sound.
"""

import argparse
import importlib.util
import json
import statistics
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import beam_peers
import measuring
import numpy as np
from beam_peers import GRID, RATE, Array
from scipy.io import wavfile

SOURCE = (0.2, -0.1, 1.0)
SOURCE_RMS = 0.1
BEARING = np.degrees([np.arctan2(-0.1, 0.2) + 2 * np.pi, np.arctan2(1, np.hypot(0.2, 0.1))])
# The most, in dB, by which the sum over a sector may differ from Acoular's.
SECTOR_TOLERANCE = 0.1


class Map(NamedTuple):
    method: str
    band: int  # a third of an octave, or 0 for all
    tolerance: float | None  # the most that it may differ from Acoular's map, by the peak
    flags: tuple[object, ...] = ()
    has_acoulars_sums: bool = True


MAPS = [
    Map("time", 0, 1e-2),
    Map("conventional", 0, 1e-4),
    Map("mvdr", 4000, None, has_acoulars_sums=False),
    Map("music", 4000, None, has_acoulars_sums=False),
    Map("clean-sc", 4000, 1e-2),
    Map("damas", 4000, 1e-3, ("--iterations", 100)),
    # It converges, and so is judged by the source and not by Acoular's 100 sweeps.
    Map("damas", 4000, None, has_acoulars_sums=False),
    # Which point an eigenvector of noise peaks at is a matter of rounding.
    Map("orthogonal", 4000, 1e-3),
    Map("functional", 4000, 1e-4),
]


def spiral(count: int) -> Array:
    turns = np.arange(count) + 0.5
    radius, angle = 0.25 * np.sqrt(turns / count), turns * np.pi * (3 - np.sqrt(5))
    return np.stack([radius * np.cos(angle), radius * np.sin(angle), 0 * angle], axis=1)


class Peer(NamedTuple):
    result: Array
    sector_sum: float  # of a map
    cells: str  # of its row


class Scene:
    """A simulated recording, and Headrace's jobs on it."""

    def __init__(self, arguments: argparse.Namespace, stem: Path, count: int, seconds: float):
        self.arguments, self.seconds = arguments, seconds
        self.file, self.table = stem.with_suffix(".wav"), stem.with_suffix(".csv")
        self.places = spiral(count)
        np.savetxt(self.table, self.places, delimiter=",")
        source = ["--point", ",".join(map(str, SOURCE)), "--noise", 0.03]
        measuring.output_of(
            *self.command("simulate", *source, "--rate", RATE, "--seconds", seconds)
        )

    def command(self, job: str, *rest: object) -> list[object]:
        start = [self.arguments.programs / "headrace", "beam", job, self.file]
        return [*start, *rest, "--array", self.table, "--quiet", "--overwrite"]

    def time(self, name: str, finding: str, job: str, *rest: object) -> None:
        report = self.file.with_suffix(".json")
        runs, streaming = [], []
        for _ in range(self.arguments.repeats):
            runs.append(measuring.timed(self.command(job, *rest, "--stats", report)))
            streaming.append(json.loads(report.read_text())["streaming_s"])
        steady = 1000 * statistics.median(streaming) / self.seconds
        overall = 1000 * statistics.median(run.seconds for run in runs) / self.seconds
        peak = max(run.peak_mib for run in runs)
        print(f"| {name} | {steady:,.2f} | {overall:,.2f} | {peak:.0f} | {finding} |", flush=True)

    def run_peer(self, job: str, method: str, band: int = 0) -> Peer:
        """On the first second."""
        sound, result = self.file.with_name("sound.npy"), self.file.with_name("peer.npz")
        np.save(sound, wavfile.read(self.file, mmap=True)[1][:RATE])
        # Beside a threaded OpenBLAS, Acoular turns its own threads off.
        start = ["env", "OPENBLAS_NUM_THREADS=1"] if job == "map" else []
        start += [sys.executable, beam_peers.__file__]
        run = measuring.timed([*start, job, method, band, sound, self.table, result])
        cells = f"{1000 * float(run.output):,.0f} | | {run.peak_mib:.0f}"
        with np.load(result) as saved:
            return Peer(saved["result"], float(saved["sector_sum"]), cells)


def peak_of(values: Array, step: float) -> tuple[float, ...]:
    places = np.unravel_index(np.nanargmax(values), values.shape)
    return tuple(round(GRID[0] + step * int(place), 2) for place in places)


def sector_sum(values: Array, step: float) -> float:
    left, bottom, right, top = (round((edge - GRID[0]) / step) for edge in beam_peers.SECTOR)
    return float(values[left : right + 1, bottom : top + 1].sum())


def judge_map(job: Map, got: Array, peer: Peer | None) -> tuple[bool, str]:
    """Whether it is right, and the finding."""
    step = beam_peers.grid_of(job.method)[5]
    is_right, finding = peak_of(got, step) == SOURCE[:2], f"peak at {peak_of(got, step)}"
    if peer and job.tolerance:
        error = abs(got - peer.result).max() / peer.result.max()
        is_right &= error <= job.tolerance
        finding += f"; within {error:.0e} of Acoular"
    if peer and job.has_acoulars_sums:
        excess = 10 * np.log10(sector_sum(got, step) / peer.sector_sum)
        is_right &= abs(excess) <= SECTOR_TOLERANCE
        finding += f"; sector {excess:+.3f} dB"
    if job.method == "damas":
        hertz = np.fft.rfftfreq(beam_peers.BLOCK, 1 / RATE)[1:]
        share = np.mean(abs(np.log2(hertz / job.band)) < 1 / 6)
        excess = 10 * np.log10(sector_sum(got, step) / (SOURCE_RMS**2 * share))
        is_right &= abs(excess) <= 0.5
        finding += f"; {excess:+.2f} dB from the source's level"
    return is_right, finding


def compare_maps(scene: Scene, backends: list[str], jobs: list[Map]) -> None:
    result = scene.file.with_suffix(".npy")
    peers: dict[str, Peer] = {}
    for job in jobs:
        grid = beam_peers.grid_of(job.method)
        flags = ["--method", job.method, *(["--band", job.band] if job.band else []), *job.flags]
        title = f"`map {' '.join(map(str, flags))}`"
        flags += ["--grid", ",".join(map(str, grid)), "--every", 1]
        if importlib.util.find_spec("acoular") and job.method not in peers:
            peer = peers[job.method] = scene.run_peer("map", job.method, job.band)
            finding = f"peak at {peak_of(peer.result, grid[5])}"
            finding += f"; {np.mean(peer.result < 0):.0%} negative"
            print(f"| {title}, Acoular | {peer.cells} | {finding} |", flush=True)
        for backend in backends:
            measuring.output_of(*scene.command("map", result, *flags, "--backend", backend))
            is_right, finding = judge_map(job, np.load(result)[0], peers.get(job.method))
            if not is_right:
                sys.exit(f"{title} is wrong on {backend}: {finding}")
            scene.time(f"{title}, {backend}", finding, "map", "null", *flags, "--backend", backend)


def compare_bearings(scene: Scene, backends: list[str]) -> None:
    def miss(bearing: Array) -> float:
        (azimuth, elevation), (true_azimuth, true_elevation) = np.radians([bearing, BEARING])
        level = np.cos(elevation) * np.cos(true_elevation) * np.cos(azimuth - true_azimuth)
        return float(np.degrees(np.arccos(level + np.sin(elevation) * np.sin(true_elevation))))

    for method in ("srp-phat", "music"):
        title = f"`locate --method {method}`"
        if importlib.util.find_spec("pyroomacoustics"):
            found, _, taken = scene.run_peer("locate", method)
            print(f"| {title}, pyroomacoustics | {taken} | {miss(found):.1f}° off |", flush=True)
        for backend in backends:
            job = ["--method", method, "--resolution", 3, "--every", 1, "--json"]
            job += ["--backend", backend]
            first = json.loads(measuring.output_of(*scene.command("locate", *job)).split("\n")[0])
            error = miss(np.array([first["azimuth_deg"], first["elevation_deg"]]))
            if error > 3:
                sys.exit(f"{title} is {error:.1f}° off on {backend}")
            scene.time(f"{title}, {backend}", f"{error:.1f}° off", "locate", *job)


def time_beams(scene: Scene, backends: list[str]) -> None:
    for method in ("delay-and-sum", "mvdr"):
        for backend in backends:
            job = ["--point", ",".join(map(str, SOURCE)), "--method", method, "--backend", backend]
            level = np.frombuffer(
                measuring.bytes_from(*scene.command("steer", "-", *job)), "f4"
            ).std()
            if abs(level / SOURCE_RMS - 1) > 0.15:
                sys.exit(f"the beam of {method} has an RMS of {level} on {backend}")
            title = f"`steer --method {method}`, 32 microphones, {backend}"
            scene.time(title, f"RMS {level:.3f} of {SOURCE_RMS}", "steer", "null", *job)


def main() -> None:
    parser = measuring.make_parser(__doc__, frames=10, unit="seconds of sound")
    methods = list(dict.fromkeys(job.method for job in MAPS))
    parser.add_argument("--maps", nargs="+", choices=methods, help="time only these methods' maps")
    arguments = parser.parse_args()
    backends = measuring.chosen_backends(arguments)
    print("| Job | Steady ms | Overall ms | Peak MiB | Result |\n|---|--:|--:|--:|---|")
    with tempfile.TemporaryDirectory(dir=arguments.scratch) as folder:
        scene = Scene(arguments, Path(folder, "wide"), 64, arguments.frames)
        chosen = arguments.maps or methods
        compare_maps(scene, backends, [job for job in MAPS if job.method in chosen])
        if arguments.maps:
            return
        compare_bearings(scene, backends)
        time_beams(Scene(arguments, Path(folder, "long"), 32, 6 * arguments.frames), backends)


if __name__ == "__main__":
    main()
