#!/usr/bin/env python3
"""Score the events of `headrace motion` beside DVR-Scan, Motion and Frigate, in made outdoor clips.

Each program has its default sensitivity. Their padding and their rules for ending an event differ,
so all are scored on unpadded motion, joined over the same short pauses.
"""

import argparse
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import measuring
import motion_events_programs as programs
import motion_scenes as scenes
import numpy as np
from motion_events_programs import PAUSE_S, PEERS, Scan, Size
from numpy.typing import NDArray

MARGIN_S = 1  # before and after the walker, and not scored
Frames = NDArray[np.bool_]
Program = Callable[[Path, Size], Scan]


def frames_between(start_s: float, end_s: float) -> Frames:
    middles = (np.arange(scenes.FRAMES) + 0.5) / scenes.RATE
    return (start_s <= middles) & (middles < end_s)


def frames_in_events(scan: Scan) -> Frames:
    frames = np.zeros(scenes.FRAMES, bool)
    last_end = -np.inf
    for start, end in scan.spans:
        frames |= frames_between(last_end if start - last_end < PAUSE_S else start, end)
        last_end = end
    return frames


def score(scan: Scan) -> tuple[float, float]:
    """The shares of the empty frames, and of the walker's, that lie in events."""
    start, end = scenes.WALKER_START_S, scenes.WALKER_END_S
    # Where an event runs into the clip's end, DVR-Scan does not say when its motion stopped.
    empty = frames_between(scenes.LEAD_IN_S, scenes.SECONDS - PAUSE_S)
    empty &= ~frames_between(start - MARGIN_S, end + MARGIN_S)
    found = frames_in_events(scan)
    return float(found[empty].mean()), float(found[frames_between(start, end)].mean())


def chosen_programs(arguments: argparse.Namespace) -> dict[str, Program]:
    peers: dict[str, Program] = {
        "DVR-Scan": programs.dvr_scan,
        "Motion": programs.motion,
        "Frigate": partial(programs.frigate, arguments.frigate),
    }
    chosen: dict[str, Program] = {"Headrace": partial(programs.headrace, arguments.programs)}
    for peer in arguments.peers:
        if reason := programs.why_missing(peer, arguments.frigate):
            print(f"{peer} is left out: {reason}.\n")
        else:
            chosen[peer] = peers[peer]
    return chosen


def print_row(scene: str, program: str, scan: Scan) -> None:
    false, walker = score(scan)
    verdict = f"{'found' if walker > 0.5 else 'missed'}, {walker:.0%}"
    rate = "real time" if program == "Motion" else f"{scenes.FRAMES / scan.seconds:,.0f}"
    cells = (
        scene,
        program,
        f"{false:.0%}",
        verdict,
        rate,
        f"{scenes.FRAMES / scan.cpu_seconds:,.0f}",
    )
    print("|", " | ".join(cells), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("background", type=Path, help="a picture, or a clip from a fixed camera")
    parser.add_argument("--clips", type=Path, help="a folder that keeps the clips between runs")
    parser.add_argument("--scenes", nargs="+", choices=scenes.SCENES, default=scenes.SCENES)
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS)
    parser.add_argument("--frigate", type=Path, metavar="CHECKOUT", help="of Frigate's source")
    parser.add_argument("--programs", type=Path, default=measuring.PROGRAMS)
    arguments = parser.parse_args()
    background = scenes.background_of(arguments.background)
    chosen = chosen_programs(arguments)
    print("| Scene | Program | Empty frames in events | Walker | Frames/s | Per CPU second |")
    print("|---|---|--:|---|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for scene in arguments.scenes:
            clip = scenes.clip_of(scene, background, arguments.clips or Path(folder))
            for name, program in chosen.items():
                print_row(scene, name, program(clip, scenes.SCENES[scene].size))


if __name__ == "__main__":
    main()
