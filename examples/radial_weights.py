#!/usr/bin/env python3
"""Writes the matrix with which `headrace remap --weights` takes a radial average. Needs SciPy.

Ring n holds the pixels whose centres lie from n to n + 1 times --width from the beam's centre.
"""

import argparse

import numpy as np
from scipy import sparse


def radial_weights(
    shape: tuple[int, int], centre: tuple[float, float], width: float = 1
) -> sparse.csr_matrix:
    """A row for each ring, which totals 1. A pixel's centre has whole coordinates."""
    rows, columns = np.indices(shape)
    rings = (np.hypot(rows - centre[0], columns - centre[1]) / width).astype(np.int32).ravel()
    weights = 1 / np.bincount(rings)[rings]
    return sparse.csr_matrix((weights, (rings, np.arange(rings.size, dtype=np.int32))))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", metavar="OUT.npz")
    parser.add_argument("--shape", required=True, metavar="ROWSxCOLS", help="of a frame")
    parser.add_argument("--centre", required=True, metavar="X,Y", help="the beam's column and row")
    parser.add_argument("--width", type=float, default=1, help="of a ring, in pixels")
    arguments = parser.parse_args()
    try:
        rows, columns = map(int, arguments.shape.split("x"))
        column, row = map(float, arguments.centre.split(","))
    except ValueError:
        parser.error("give the shape as in 2048x2048, and the centre as in 1020.5,998")
    if min(rows, columns, arguments.width) <= 0:
        parser.error("the shape and the width must be above 0")
    matrix = radial_weights((rows, columns), (row, column), arguments.width)
    sparse.save_npz(arguments.output, matrix, compressed=False)
    print(f"--weights {arguments.output} --out-shape 1x{matrix.shape[0]}")


if __name__ == "__main__":
    main()
