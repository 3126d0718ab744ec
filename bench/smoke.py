#!/usr/bin/env python3
"""Time `headrace smoke` beside the memory's bandwidth, and on the CPU beside PhiFlow.

Every back end must first give the same density. PhiFlow has no vorticity confinement, so beside it
both programs run a plainer plume, and their smoke must reach about the same height.
"""

import argparse
import importlib.util
import json
import sys
import tempfile
from pathlib import Path
from typing import Any

import measuring
import numpy as np

TOLERANCE = 1e-4
PLAIN_PLUME = {
    "time_step": 1 / 60,
    "buoyancy": 1,
    "emitters": [
        {"position": [0.5, 0.1, 0.5], "radius": 0.07, "density": 5, "heat": 5, "flicker": 0}
    ],
}


def run(headrace: Path, folder: Path, *words: object) -> Any:
    report = folder / "stats.json"
    options = ["--tolerance", TOLERANCE, "--quiet", "--overwrite", "--stats", report]
    measuring.output_of(headrace, "smoke", *words, *options)
    return json.loads(report.read_text())


def last_density(headrace: Path, folder: Path, steps: int, *words: object) -> Any:
    run(headrace, folder, folder / "last.npy", "--steps", steps, "--every", steps, *words)
    return np.load(folder / "last.npy")[0]


def memory_bandwidth(headrace: Path, backend: str) -> float:
    words = [
        "--jobs",
        "beam-steer",
        "--backend",
        backend,
        "--figures",
        "-",
        "--html",
        "null",
        "--quiet",
    ]
    index = [] if backend == "cpu" else ["--device", 0]
    devices = json.loads(measuring.output_of(headrace, "bench", *words, *index))["devices"]
    ceilings = devices[0 if backend == "cpu" else -1]["ceilings"]
    return float(max(ceilings[key]["value"] for key in ("memory", "vector_add")))


def time_back_ends(arguments: argparse.Namespace, headrace: Path, folder: Path) -> None:
    backends = measuring.chosen_backends(arguments)
    bandwidths = {backend: memory_bandwidth(headrace, backend) for backend in backends}
    print("| Grid | Device | Steady steps/s | Overall | Iterations | GB/s | Of the memory's |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for size in arguments.sizes:
        places = [["--size", size, "--backend", backend] for backend in backends]
        fields = [last_density(headrace, folder, 5, *place) for place in places]
        if not all(np.array_equal(field, fields[0]) for field in fields):
            sys.exit(f"the back ends differ at {size}")
        for backend, place in zip(backends, places, strict=True):
            steps = arguments.cpu_steps if backend == "cpu" else arguments.steps
            stats = run(headrace, folder, "null", "--steps", steps, *place)
            traffic = stats["solver_bytes"] / stats["streaming_s"] / 1e9
            print(
                f"| {size} | {backend}: {stats['device']} | {stats['frames_out_per_second']:.1f}"
                f" | {steps / stats['elapsed_s']:.1f} | {stats['iterations_per_step']:.1f}"
                f" | {traffic:,.0f} | {traffic / bandwidths[backend]:.0%} |",
                flush=True,
            )


def time_peer(arguments: argparse.Namespace, headrace: Path, folder: Path) -> None:
    scene, steps = folder / "plume.json", arguments.cpu_steps
    scene.write_text(json.dumps(PLAIN_PLUME))
    script = Path(__file__).with_name("smoke_peer.py")
    print("\n| Grid | Headrace, steps/s | PhiFlow | Mean height of the smoke | In PhiFlow |")
    print("|---|--:|--:|--:|--:|")
    for size in arguments.peer_sizes:
        words = ["--size", size, "--scene", scene, "--backend", "cpu"]
        density = last_density(headrace, folder, steps, *words)
        rows = np.moveaxis(density, -2, 0).reshape(density.shape[-2], -1).sum(1)
        height = np.average((np.arange(len(rows)) + 0.5) / len(rows), weights=rows)
        rate = run(headrace, folder, "null", "--steps", steps, *words)["frames_out_per_second"]
        peer = measuring.output_of(sys.executable, script, scene, size, steps, TOLERANCE)
        peer_rate, peer_height = map(float, peer.split()[-2:])
        print(f"| {size} | {rate:.1f} | {peer_rate:.2f} | {height:.3f} | {peer_height:.3f} |")
        if abs(height - peer_height) > 0.05:
            sys.exit("the two plumes differ")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="*", default=["1024x1024", "256x256x256"])
    # Above 46,340 cells, an index overflows in PhiFlow 3.4.
    parser.add_argument("--peer-sizes", nargs="*", default=["200x200", "32x32x32"])
    parser.add_argument("--steps", type=int, default=300)
    parser.add_argument("--cpu-steps", type=int, default=60)
    measuring.add_program_options(parser)
    arguments = parser.parse_args()
    headrace = arguments.programs / "headrace"
    with tempfile.TemporaryDirectory() as folder:
        time_back_ends(arguments, headrace, Path(folder))
        if importlib.util.find_spec("phi") and importlib.util.find_spec("jax"):
            time_peer(arguments, headrace, Path(folder))
        else:
            print("\nFor the peer: pip install phiflow jax")


if __name__ == "__main__":
    main()
