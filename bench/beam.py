#!/usr/bin/env python3
"""Time `headrace beam` beside Acoular and pyroomacoustics, and compare their results.

The sound is simulated: 64 microphones on a spiral, at 51.2 kHz, with a source off the centre. A map
has 101x101 points, and there is one for each second. Times are for a second of sound.
"""

import argparse
import importlib.util
import json
import statistics
import sys
import tempfile
from pathlib import Path

import beam_peers
import measuring
import numpy as np
from beam_peers import GRID, RATE, Array
from scipy.io import wavfile

SOURCE = (0.2, -0.1, 1.0)
BEARING = np.degrees([np.arctan2(-0.1, 0.2) + 2 * np.pi, np.arctan2(1, np.hypot(0.2, 0.1))])
# Method, third-octave band or 0 for all, and the most that it may differ from Acoular, by the peak.
MAPS = [
    ("time", 0, 1e-2),
    ("conventional", 0, 1e-4),
    ("mvdr", 4000, None),
    ("music", 4000, None),
    ("clean-sc", 4000, 1e-2),
]


def spiral(count: int) -> Array:
    turns = np.arange(count) + 0.5
    radius, angle = 0.25 * np.sqrt(turns / count), turns * np.pi * (3 - np.sqrt(5))
    return np.stack([radius * np.cos(angle), radius * np.sin(angle), 0 * angle], axis=1)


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

    def run_peer(self, job: str, method: str, band: int = 0) -> tuple[Array, str]:
        """Its result for the first second, and the cells of its row."""
        sound, result = self.file.with_name("sound.npy"), self.file.with_name("peer.npy")
        np.save(sound, wavfile.read(self.file, mmap=True)[1][:RATE])
        # Beside a threaded OpenBLAS, Acoular turns its own threads off.
        start = ["env", "OPENBLAS_NUM_THREADS=1"] if job == "map" else []
        start += [sys.executable, beam_peers.__file__]
        run = measuring.timed([*start, job, method, band, sound, self.table, result])
        return np.load(result), f"{1000 * float(run.output):,.0f} | | {run.peak_mib:.0f}"


def peak_of(values: Array) -> tuple[float, ...]:
    places = np.unravel_index(np.nanargmax(values), values.shape)
    return tuple(round(GRID[0] + GRID[5] * int(place), 2) for place in places)


def compare_maps(scene: Scene, backends: list[str]) -> None:
    result = scene.file.with_suffix(".npy")
    for method, band, tolerance in MAPS:
        title = f"`map --method {method}{f' --band {band}' if band else ''}`"
        job = ["--grid", ",".join(map(str, GRID)), "--method", method, "--every", 1]
        job += ["--band", band] if band else []
        wanted = None
        if importlib.util.find_spec("acoular"):
            wanted, taken = scene.run_peer("map", method, band)
            finding = f"peak at {peak_of(wanted)}; {np.mean(wanted < 0):.0%} negative"
            print(f"| {title}, Acoular | {taken} | {finding} |", flush=True)
        for backend in backends:
            measuring.output_of(*scene.command("map", result, *job, "--backend", backend))
            got = np.load(result)[0]
            finding = f"peak at {peak_of(got)}"
            error = 0.0
            if wanted is not None and tolerance:
                error = abs(got - wanted).max() / wanted.max()
                finding += f"; within {error:.0e} of Acoular"
            if peak_of(got) != SOURCE[:2] or error > (tolerance or 0):
                sys.exit(f"{title} is wrong on {backend}: {finding}")
            scene.time(f"{title}, {backend}", finding, "map", "null", *job, "--backend", backend)


def compare_bearings(scene: Scene, backends: list[str]) -> None:
    def miss(bearing: Array) -> float:
        (azimuth, elevation), (true_azimuth, true_elevation) = np.radians([bearing, BEARING])
        level = np.cos(elevation) * np.cos(true_elevation) * np.cos(azimuth - true_azimuth)
        return float(np.degrees(np.arccos(level + np.sin(elevation) * np.sin(true_elevation))))

    for method in ("srp-phat", "music"):
        title = f"`locate --method {method}`"
        if importlib.util.find_spec("pyroomacoustics"):
            found, taken = scene.run_peer("locate", method)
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
            if abs(level / 0.1 - 1) > 0.15:
                sys.exit(f"the beam of {method} has an RMS of {level} on {backend}")
            title = f"`steer --method {method}`, 32 microphones, {backend}"
            scene.time(title, f"RMS {level:.3f} of 0.1", "steer", "null", *job)


def main() -> None:
    arguments = measuring.make_parser(__doc__, frames=10, unit="seconds of sound").parse_args()
    backends = measuring.chosen_backends(arguments)
    print("| Job | Steady ms | Overall ms | Peak MiB | Result |\n|---|--:|--:|--:|---|")
    with tempfile.TemporaryDirectory(dir=arguments.scratch) as folder:
        scene = Scene(arguments, Path(folder, "wide"), 64, arguments.frames)
        compare_maps(scene, backends)
        compare_bearings(scene, backends)
        time_beams(Scene(arguments, Path(folder, "long"), 32, 6 * arguments.frames), backends)


if __name__ == "__main__":
    main()
