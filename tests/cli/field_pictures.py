"""Writes H.264 whose fields are pictures of their own, which x264 cannot."""

import re

import numpy as np

COLUMNS, FIELD_ROWS = 4, 2  # in macroblocks


def golomb(number):
    bits = f"{number + 1:b}"
    return "0" * (len(bits) - 1) + bits


def padded(bits):
    return bits + "0" * (-len(bits) % 8)


def unit(kind, bits):
    bits = padded(bits + "1")
    body = int(bits, 2).to_bytes(len(bits) // 8, "big")
    return b"\0\0\0\1" + bytes([0x60 | kind]) + re.sub(b"\0\0(?=[\0-\3])", b"\0\0\3", body)


def headers():
    main_profile = f"{77:08b}{0:08b}{30:08b}"
    counters = golomb(0) + golomb(0) + golomb(2)  # 4-bit frame numbers; shown as decoded
    size = golomb(COLUMNS - 1) + golomb(FIELD_ROWS - 1)
    sequence = main_profile + counters + golomb(2) + "0" + size + "00100"
    return unit(7, sequence) + unit(8, "1100111000111000")


def field(frame, is_bottom, random):
    """The first of a group is all raw samples. The others renew one macroblock and keep the rest."""
    is_first = frame == 0 and not is_bottom
    bits = golomb(0) + golomb(7 if is_first else 5) + golomb(0) + f"{frame:04b}1{is_bottom:d}"
    bits += golomb(int(random.integers(1 << 16))) + "001" if is_first else "0001"

    def raw(bits, kind):
        samples = random.integers(16, 236, 384)
        return padded(bits + golomb(kind)) + "".join(f"{sample:08b}" for sample in samples)

    count = COLUMNS * FIELD_ROWS
    if is_first:
        for _ in range(count):
            bits = raw(bits, 25)
        return unit(5, bits)
    before = int(random.integers(count - 1))
    return unit(1, raw(bits + golomb(before), 30) + golomb(count - before - 1))


def write_h264(path, groups, frames_each):
    """Only the first group has the headers."""
    random = np.random.default_rng(0)
    fields = (
        field(frame, is_bottom, random)
        for _ in range(groups)
        for frame in range(frames_each)
        for is_bottom in (False, True)
    )
    path.write_bytes(headers() + b"".join(fields))
