"""Input past a limit of docs/limits.md is refused by that limit, before memory is taken for it."""

import io
import json
import resource
import struct
import zipfile
import zlib
from pathlib import Path

import h5py
import numpy as np
import pytest
import tifffile
from media import headrace, is_sanitized

MEMORY_CAP = 200 << 20


def cap_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))


def npy(*shape):
    text = str({"descr": "|u1", "fortran_order": False, "shape": shape}).encode()
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(text)) + text + bytes(64)


def npz(shape, data):
    packed = io.BytesIO()
    np.savez(packed, format=b"coo", shape=shape)
    with zipfile.ZipFile(packed, "a") as archive:
        archive.writestr("data.npy", data)
    return packed.getvalue()


def hdf5(*shape):
    packed = io.BytesIO()
    with h5py.File(packed, "w") as file:
        data = file.create_dataset("time_data", shape, "f4", chunks=(1,) * len(shape))
        data.attrs["sample_freq"] = 8000
    return packed.getvalue()


def tiff(side, pages=1):
    """Small pages that claim to be large."""
    packed = io.BytesIO()
    tifffile.imwrite(packed, np.zeros((pages, 8, 8), "u1"), compression="zlib", metadata=None)
    packed.seek(0)
    with tifffile.TiffFile(packed) as file:
        for page in file.pages:
            for tag in ("ImageWidth", "ImageLength", "RowsPerStrip"):
                page.tags[tag].overwrite(side)
    return packed.getvalue()


def png(width, height):
    """Of 16-bit RGBA."""
    header = struct.pack(">IIBBBBB", width, height, 16, 6, 0, 0, 0)
    chunks = [b"IHDR" + header, b"IDAT" + zlib.compress(bytes(64)), b"IEND"]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )


def wave(channels, rate):
    layout = struct.pack("<HHIIHH", 1, channels, rate, 0, 2 * channels, 16)
    return b"RIFF\0\0\1\0WAVEfmt \x10\0\0\0" + layout + b"data\0\x20\0\0" + bytes(0x2000)


def y4m(parameters):
    return b"YUV4MPEG2 " + parameters + b"\nFRAME\n" + bytes(384)


VIDEO = "deinterlace in null"
FRAMES = "apply in null --expr 1"
TABLE = "apply good.npy null --expr 1 --table t=in"
MATRIX = "remap good.npy null --weights in"
SOUND = "beam steer in null --array line:2:0.1 --azimuth 0"
ARRAY = "beam simulate null --direction 0,0 --array in"
REGIONS = "motion good.y4m --regions in"
SCENE = "smoke null --scene in"
ENDLESS = None

CASES = {
    "picture side": (VIDEO, y4m(b"W16385 H16"), "from 1 to 16384"),
    "picture bytes": (VIDEO, y4m(b"W16384 H16384 C444p16"), "limit is 512 MiB"),
    "coded picture side": (VIDEO, png(20_000, 10_000), "from 1 to 16384"),
    "coded picture bytes": (VIDEO, png(16_000, 16_000), "limit is 512 MiB"),
    "frame rate": (VIDEO, y4m(b"W16 H16 F100001:1"), "100000 a second"),
    "Y4M header": (VIDEO, y4m(b"W16 H16 X" + b"x" * 4096), "4096 bytes"),
    "NPY header": (FRAMES, b"\x93NUMPY\2\0\xff\xff\xff\xff", "limit is 65536"),
    "NPY dimensions": (FRAMES, npy(*[1] * 65), "64 dimensions"),
    "NPY rows": (FRAMES, npy(2**17 + 1, 1), "131072 rows"),
    "NPY frames": (FRAMES, npy(2**32 + 1, 1, 1), "too many frames"),
    "TIFF frame": (FRAMES, tiff(100_000), "134217728 values"),
    "HDF5 frame": (FRAMES, hdf5(2, 100_000, 100_000), "134217728 values"),
    "NPY table": (TABLE, npy(2**29 + 1), "at most 536870912 values"),
    "TIFF table": (TABLE, tiff(8192, pages=9), "at most 536870912 values"),
    "HDF5 table": (TABLE, hdf5(2**20, 2**20), "at most 536870912 values"),
    "matrix side": (MATRIX, npz((2**27 + 1, 4), npy(1)), "from 1 to 134217728"),
    "matrix entries": (MATRIX, npz((4, 4), npy(2**29 + 1)), "at most 536870912 values"),
    "WAV channels": (SOUND, wave(1025, 8000), "channels"),
    "HDF5 channels": (SOUND, hdf5(10**9, 10**9), "1 to 1024"),
    "sample rate": (SOUND, wave(2, 10**7 + 1), "1 to 10000000"),
    "microphones": (ARRAY, b"0.5,2.5\n" * 257, "limit is 256"),
    "geometry file": (ARRAY, ENDLESS, "256 KiB"),
    "region file": (REGIONS, ENDLESS, "256 KiB"),
    "nested JSON": (REGIONS, b"[" * 200_000, "nested too deeply"),
    "scene file": (SCENE, ENDLESS, "256 KiB"),
    "emitters": (SCENE, json.dumps({"emitters": [{"radius": 1}] * 257}).encode(), "at most 256"),
    "kernel file": ("apply good.npy null --kernel in", ENDLESS, "256 KiB"),
}


@pytest.mark.parametrize("name", CASES)
def test_refusal(name):
    arguments, content, limit = CASES[name]
    if content is ENDLESS:
        Path("in").symlink_to("/dev/zero")
    else:
        Path("in").write_bytes(content)
    Path("good.npy").write_bytes(npy(8, 8))
    Path("good.y4m").write_bytes(y4m(b"W16 H16"))
    # A sanitizer reserves terabytes when the program starts.
    cap = None if is_sanitized() else cap_memory
    result = headrace(arguments, "--backend cpu", status=(1, 2), preexec_fn=cap)
    assert limit in result.messages
