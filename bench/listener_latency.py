#!/usr/bin/env python3
"""Times each 10 ms packet of a steered beam through a Stream, at the pace of live sound.

It sleeps between packets, so caches and threads go cold, as they do beside a sound card. It needs
the Python module. The first row of each array is the limit: NumPy's mean of the channels.
"""

import argparse
import time
from collections.abc import Callable
from typing import Any

import headrace
import numpy as np
from numpy.typing import NDArray

PACKETS_A_SECOND = 100
ARRAYS = [("respeaker", 16_000), ("circle:8:0.05", 48_000), ("circle:16:0.1", 48_000)]
BEAMS: dict[str, dict[str, Any]] = {
    "delay-and-sum": {"azimuth": 30},
    "mvdr": {"azimuth": 30, "method": "mvdr"},
    "follow=2": {"follow": 2},
}
Sound = NDArray[np.float32]


def two_talkers(array: str, rate: int, seconds: int) -> Sound:
    """They take turns and overlap, so that a follower has work to do."""
    times = np.arange(seconds * rate)[:, None] / rate
    sound = np.zeros((), np.float32)
    for seed, azimuth in enumerate((30, 200)):
        heard = headrace.beam_simulate(
            seconds, rate, array=array, direction=(azimuth, 10), seed=seed
        )
        sound = sound + heard * np.maximum(np.sin(times * (2 + seed)) + 0.5, 0.02)
    return sound.astype(np.float32)


def time_packets(
    process: Callable[[Sound], Sound], packets: list[Sound]
) -> tuple[str, list[Sound]]:
    """The figures leave out the first second."""
    results, microseconds, cpu_seconds = [], [], []
    first = time.perf_counter()
    for number, packet in enumerate(packets):
        time.sleep(max(first + number / PACKETS_A_SECOND - time.perf_counter(), 0))
        start = time.perf_counter_ns()
        result = process(packet)
        microseconds.append((time.perf_counter_ns() - start) / 1000)
        results.append(result)
        if number in (PACKETS_A_SECOND - 1, len(packets) - 1):
            cpu_seconds.append(time.process_time())
    timed = microseconds[PACKETS_A_SECOND:]
    median, most = np.percentile(timed, [50, 99])
    share = (cpu_seconds[1] - cpu_seconds[0]) * PACKETS_A_SECOND / len(timed)
    return f"{median:.0f} | {most:.0f} | {share:.1%}", results


def time_beam(packets: list[Sound], rate: int, options: dict[str, Any]) -> str:
    with headrace.streams.beam_steer(packets[0].shape[1], rate, **options) as stream:
        figures, results = time_packets(stream.process, packets)
        beams = np.concatenate([*results, stream.finish()])
        whole: Any = options | {"backend": stream.backend}
        np.testing.assert_array_equal(beams, headrace.beam_steer(np.vstack(packets), rate, **whole))
        return f"{stream.backend} | {figures}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=20, help="of sound to time in each row")
    parser.add_argument("--backend", default="auto")
    parser.add_argument("--beams", nargs="+", choices=BEAMS, default=list(BEAMS))
    arguments = parser.parse_args()
    seconds = arguments.seconds + 1
    print("| Array | Beam | Back end | Median, µs | 99th percentile, µs | Share of one core |")
    print("|---|---|---|--:|--:|--:|")
    for array, rate in ARRAYS:
        packets = np.split(two_talkers(array, rate, seconds), seconds * PACKETS_A_SECOND)
        row = f"| `{array}`, {rate // 1000} kHz"
        limit, _ = time_packets(lambda packet: packet.mean(axis=1), packets)
        print(f"{row} | NumPy's mean | | {limit} |", flush=True)
        for name in arguments.beams:
            if BEAMS[name].keys() <= headrace.options.BeamSteer.__annotations__.keys():
                options = BEAMS[name] | {"array": array, "backend": arguments.backend}
                print(f"{row} | {name} | {time_beam(packets, rate, options)} |", flush=True)


if __name__ == "__main__":
    main()
