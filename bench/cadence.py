#!/usr/bin/env python3
"""Counts the pictures that inverse telecine gets right, beside FFmpeg's and VIVTC's.

The peers are told the true field order and decimation cycle; Headrace is told nothing. A result is
known by the input's fields that it holds, bit for bit. A picture that is missing, extra, combed,
ghosted or needlessly deinterlaced is wrong.
"""

import argparse
import collections
import functools
import itertools
import pickle
import subprocess
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from cadence_cases import KINDS, Array, Case, as_y4m, ffmpeg, luma_of, make_case, scan_of
from measuring import PROGRAMS, bytes_from


@dataclass(frozen=True)
class Wanted:
    content: int
    is_from_one_field: bool
    is_optional: bool = False


def wanted_pictures(truth: Array) -> list[Wanted]:
    wanted: list[Wanted] = []
    fields = truth.tolist()
    frames = list(zip(fields[::2], fields[1::2], strict=True))
    is_doubled = np.repeat([False, *(a == b and a[0][4] for a, b in itertools.pairwise(frames))], 2)
    for (_, is_pause), group in itertools.groupby(
        zip(fields, is_doubled, strict=True), lambda pair: (pair[0][0], pair[1])
    ):
        run = [field for field, _ in group]
        if is_pause:
            wanted.append(Wanted(wanted[-1].content, True, is_optional=True))
            continue
        is_orphan = len({is_top for _, _, is_top, _, _ in run}) == 1
        # An edit may leave only blends of a film frame.
        is_lost = not any(is_pure for _, _, _, is_pure, _ in run)
        wanted.append(Wanted(run[0][1], is_orphan or bool(run[0][4]), is_lost))
    return wanted


def count_wrong(case: Case, results: Array) -> tuple[int, int]:
    """The edit distance from the wanted pictures, and how many of those there are."""
    contents: dict[tuple[bool, bytes], set[int]] = collections.defaultdict(set)
    for n, (_, content, is_top, is_pure, _) in enumerate(case.truth.tolist()):
        rows = case.frames[n // 2, 0 if is_top else 1 :: 2].tobytes()
        contents[bool(is_top), rows].add(content if is_pure else -1)
    wanted = wanted_pictures(case.truth)
    skips = [not picture.is_optional for picture in wanted]
    distances = np.cumsum([0, *skips]).tolist()
    for result in results:
        top, bottom = contents[True, result[::2].tobytes()], contents[False, result[1::2].tobytes()]
        woven, interpolated = top & bottom, set() if top and bottom else top | bottom
        row = [distances[0] + 1]
        for n, picture in enumerate(wanted):
            is_right = picture.content in (
                woven | interpolated if picture.is_from_one_field else woven
            )
            row.append(min(distances[n] + (not is_right), distances[n + 1] + 1, row[n] + skips[n]))
        distances = row
    return min(distances[-1], sum(skips)), sum(skips)


def convert(tool: str, case: Case, path: Path, arguments: argparse.Namespace) -> bytes:
    kind, order = KINDS[case.kind], "tff" if case.is_top_first else "bff"
    cycles = (5,) if kind.cycles is None else kind.cycles
    if tool == "FFmpeg":
        chain = [] if scan_of(kind, True) == "p" else [f"fieldmatch=order={order}"]
        chain += [f"decimate=cycle={cycle}" for cycle in cycles]
        filters = ",".join(chain) or "null"
        return ffmpeg("-i", path, "-vf", filters, "-fps_mode", "passthrough", "-f", "rawvideo", "-")
    if tool == "VIVTC":
        script = Path(__file__).with_name("cadence_peer.py")
        return bytes_from(arguments.vivtc, script, path, scan_of(kind, case.is_top_first), *cycles)
    # A file with timestamps has each picture once, whatever the rate that it states.
    output = path.with_suffix(".nut")
    command = [arguments.programs / "headrace", "deinterlace", path, output, "--method", "bwdif"]
    command += ["--codec", "rawvideo", "--backend", arguments.backend, "--quiet"]
    subprocess.run(command, check=True, stderr=subprocess.DEVNULL)
    return ffmpeg("-i", output, "-fps_mode", "passthrough", "-f", "rawvideo", "-")


def load_case(arguments: argparse.Namespace, number: int) -> Case:
    kept = arguments.keep and arguments.keep / f"{arguments.seed}-{number}.pickle"
    if kept and kept.exists():
        case: Case = pickle.loads(kept.read_bytes())
        return case
    case = make_case(arguments.seed, number, arguments.clips)
    if kept:
        kept.write_bytes(pickle.dumps(case))
    return case


def score(arguments: argparse.Namespace, number: int) -> tuple[str, bool, Array]:
    """For each tool: how many pictures are wrong, and how many are wanted."""
    case = load_case(arguments, number)
    kind = KINDS[case.kind]
    counts = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "in.y4m")
        path.write_bytes(as_y4m(case.frames, kind.rate, scan_of(kind, case.is_top_first)))
        for tool in arguments.tools:
            raw = convert(tool, case, path, arguments)
            counts.append(count_wrong(case, luma_of(raw, *case.frames.shape[1:])))
    return case.kind, case.is_worn, np.array(counts)


def print_table(tools: list[str], scores: list[tuple[str, bool, Array]]) -> None:
    headings = [f"{tool}, {wear}" for wear in ("clean", "worn") for tool in tools]
    print(f"| Percent right | {' | '.join(headings)} |\n|---|{'--:|' * len(headings)}")
    rows = {name: [name] for name in KINDS}
    rows["All that a field matcher is for"] = [n for n, k in KINDS.items() if k.cycles is not None]
    rows["All"] = list(KINDS)
    for title, names in rows.items():
        cells = []
        for wear in False, True:
            chosen = [
                counts for name, is_worn, counts in scores if name in names and is_worn == wear
            ]
            totals = np.sum(chosen, 0) if chosen else np.zeros((len(tools), 2))
            cells += [
                f"{100 - 100 * wrong / count:.2f}" if count else "" for wrong, count in totals
            ]
        print(f"| {title} | {' | '.join(cells)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", type=Path, nargs="+", help="progressive footage that moves")
    parser.add_argument("--cases", type=int, default=16 * len(KINDS))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--programs", type=Path, default=PROGRAMS, help="folder of headrace")
    parser.add_argument("--backend", default="cpu")
    parser.add_argument("--vivtc", metavar="PYTHON", help="one with vapoursynth-vivtc")
    parser.add_argument("--no-ffmpeg", action="store_true")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the cases for another run")
    parser.add_argument("--list", action="store_true", help="name each case that Headrace misses")
    arguments = parser.parse_args()
    peers = {"FFmpeg": not arguments.no_ffmpeg, "VIVTC": arguments.vivtc}
    arguments.tools = ["Headrace", *(name for name, is_wanted in peers.items() if is_wanted)]
    with ProcessPoolExecutor() as pool:
        scores = list(pool.map(functools.partial(score, arguments), range(arguments.cases)))
    for number, (name, is_worn, counts) in enumerate(scores):
        if arguments.list and counts[0, 0]:
            print(f"case {number}: {name}{', worn' * is_worn}: {counts[0, 0]} of {counts[0, 1]}")
    print_table(arguments.tools, scores)


if __name__ == "__main__":
    main()
