"""Writes H.264 and MPEG-2 whose fields are pictures of their own, which FFmpeg cannot."""

import re

import numpy as np

COLUMNS, FIELD_ROWS = 4, 2  # in macroblocks


def golomb(number):
    bits = f"{number + 1:b}"
    return "0" * (len(bits) - 1) + bits


def padded(bits):
    return bits + "0" * (-len(bits) % 8)


def packed(bits):
    return int(padded(bits), 2).to_bytes(len(padded(bits)) // 8, "big")


def unit(kind, bits):
    body = packed(bits + "1")
    return b"\0\0\0\1" + bytes([0x60 | kind]) + re.sub(b"\0\0(?=[\0-\3])", b"\0\0\3", body)


def headers():
    main_profile = f"{77:08b}{0:08b}{30:08b}"
    counters = golomb(0) + golomb(0) + golomb(2)  # 4-bit frame numbers; shown as decoded
    size = golomb(COLUMNS - 1) + golomb(FIELD_ROWS - 1)
    sequence = main_profile + counters + golomb(2) + "0" + size + "00100"
    return unit(7, sequence) + unit(8, "1100111000111000")


def field(frame, is_bottom, random):
    """A group's first is all raw samples. The others renew one macroblock and keep the rest."""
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


def mpeg2_unit(code, bits):
    return b"\0\0\1" + bytes([code]) + packed(bits)


def mpeg2_headers():
    sequence = f"{16 * COLUMNS:012b}{32 * FIELD_ROWS:012b}00010011{5000:018b}1{112:010b}000"
    return mpeg2_unit(0xB3, sequence) + mpeg2_unit(0xB5, f"0001{0x48:08b}001{1:017b}{0:016b}")


def mpeg2_field(kind, place, is_bottom, random):
    """Each macroblock is flat blocks, or is predicted without motion."""
    number = "IPB".index(kind)
    data = mpeg2_unit(0, f"{place:010b}{number + 1:03b}{0xFFFF:016b}{'0111' * number}0")
    ranges = "00010001" * number + "11111111" * (2 - number)
    data += mpeg2_unit(0xB5, f"1000{ranges}00{1 + is_bottom:02b}{0:010b}")
    vector = f"{is_bottom:d}11"
    for row in range(FIELD_ROWS):
        bits = "000010"
        for _ in range(COLUMNS):
            if kind == "I" or random.integers(2):
                luma = "".join(f"101{step:03b}10" for step in random.integers(8, size=4))
                bits += "1" + ("1" if kind == "I" else "00011") + luma + "0010" * 2
            else:
                bits += "1" + ("00101" + vector if kind == "P" else "1001" + vector * 2)
        data += mpeg2_unit(row + 1, bits)
    return data


def write_mpeg2(path, groups):
    """Every group but the first is open, and has six frames."""
    random = np.random.default_rng(0)
    data = b""
    for group in range(groups):
        data += mpeg2_headers()
        for kind, place in zip("IBBPBB", (2, 0, 1, 5, 3, 4), strict=True):
            for is_bottom in (False, True) if group > 0 or place > 1 else ():
                data += mpeg2_field(kind, 6 * group + place, is_bottom, random)
    path.write_bytes(data)
