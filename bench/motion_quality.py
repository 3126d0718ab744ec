#!/usr/bin/env python3
"""Score `headrace motion` with its defaults beside MOG2, KNN and SuBSENSE, as F-measures.

Truth is a grey video of masks (255 moving, up to 50 still, the rest not scored), or a .txt file of
boxes in MOT columns. Counts are pooled within a clip.
"""

import argparse
import importlib.util
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import cv2
import measuring
import numpy as np
from motion_peers import Picture, Subsense, Subtractor, boxes_in
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

PEERS = ("MOG2", "KNN", "SuBSENSE")
FIRST_MASK, FIRST_BOXES = 10, 50  # every method is given this long to learn
LEAST_OVERLAP = 0.5
Boxes = NDArray[np.float64]


def pictures_of(path: Path) -> Iterator[Picture]:
    video = cv2.VideoCapture(str(path))
    while (picture := video.read()[1]) is not None:
        yield picture


def mask_score(masks: Iterable[Picture], truth_path: Path) -> float:
    hits = wrong = 0
    for frame, (mask, picture) in enumerate(zip(masks, pictures_of(truth_path), strict=True)):
        if frame >= FIRST_MASK:
            found, truth = mask == 255, picture[..., 0]
            hits += int(np.count_nonzero(found & (truth == 255)))
            wrong += int(np.count_nonzero(np.where(found, truth <= 50, truth == 255)))
    return 2 * hits / (2 * hits + wrong)


def boxes_by_frame(rows: Boxes, frames: int) -> list[Boxes]:
    return [rows[rows[:, 0] == frame + 1, 2:6] for frame in range(frames)]


def count_matches(found: Boxes, truth: Boxes) -> int:
    a, b = found[:, None], truth[None]
    ends = np.minimum(a[..., :2] + a[..., 2:], b[..., :2] + b[..., 2:])
    shared = np.maximum(ends - np.maximum(a[..., :2], b[..., :2]), 0).prod(-1)
    matches = shared >= LEAST_OVERLAP * (a[..., 2:].prod(-1) + b[..., 2:].prod(-1) - shared)
    return int(matches[linear_sum_assignment(matches, maximize=True)].sum())


def box_score(found: list[Boxes], truth_path: Path) -> float:
    truth = boxes_by_frame(np.loadtxt(truth_path, delimiter=","), len(found))
    pairs = list(zip(found, truth, strict=True))[FIRST_BOXES:]
    return 2 * sum(count_matches(*pair) for pair in pairs) / sum(len(a) + len(b) for a, b in pairs)


def frames_in(clip: Path) -> int:
    return sum(1 for _ in pictures_of(clip))


def score_headrace(headrace: Path, clip: Path, truth: Path) -> float:
    command = [headrace, "motion", clip, "--quiet"]
    if truth.suffix == ".txt":
        rows = np.loadtxt(measuring.output_of(*command, "--boxes", "-").splitlines(), delimiter=",")
        return box_score(boxes_by_frame(rows, frames_in(clip)), truth)
    with tempfile.TemporaryDirectory() as folder:
        masks = Path(folder, "mask.mkv")
        measuring.output_of(*command, "--mask", masks)
        return mask_score((mask[..., 0] for mask in pictures_of(masks)), truth)


def score_peer(name: str, clip: Path, truth: Path) -> str:
    peer = Subsense() if name == "SuBSENSE" else Subtractor(name)
    masks = map(peer.mask, pictures_of(clip))
    if truth.suffix == ".txt":
        score = box_score(list(map(boxes_in, masks)), truth)
    else:
        score = mask_score(masks, truth)
    return f"{score:.3f} ({frames_in(clip) / peer.model_seconds:,.0f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, metavar="CLIP TRUTH")
    parser.add_argument("--programs", type=Path, default=measuring.PROGRAMS)
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS)
    arguments = parser.parse_args()
    peers = list(dict.fromkeys(arguments.peers))
    if "SuBSENSE" in peers and not importlib.util.find_spec("pybgs"):
        print("SuBSENSE is left out: pybgs is not installed.\n")
        peers.remove("SuBSENSE")
    if peers:
        print("In brackets are the frames a second of each peer's model alone.\n")
    print("| Clip |", " | ".join(["Headrace", *peers]), "|")
    print("|---|" + "--:|" * (1 + len(peers)))
    for clip, truth in zip(arguments.files[::2], arguments.files[1::2], strict=True):
        cells = [clip.stem, f"{score_headrace(arguments.programs / 'headrace', clip, truth):.3f}"]
        cells += [score_peer(peer, clip, truth) for peer in peers]
        print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
