"""Zarr's format 3, against version 3 of the zarr package, which `run` installs apart."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from arrays import assert_same, noise
from copying import SHAPE, copy, read

FRAMES = noise(SHAPE, "u2")
PRELUDE = "import numpy as np, zarr; from zarr.codecs import *; frames = np.load('in.npy')\n"


def with_zarr(frames, script):
    np.save("in.npy", frames)
    python = Path(os.environ["HEADRACE_BUILD"], "bindings-test/zarr3/bin/python")
    subprocess.run([python, "-W", "ignore", "-c", PRELUDE + script], check=True)


def test_what_zarr_writes():
    cases = [
        ("u2", ""),
        ("i8", "chunks=(2, 8, 40), compressors=[GzipCodec(), Crc32cCodec()]"),
        ("f2", "chunks=(3, 8, 5), filters=TransposeCodec(order=(1, 2, 0)), compressors=None"),
        ("f4", "serializer=BytesCodec(endian='big'), compressors=BloscCodec()"),
        ("u1", "chunks=(1, 9, 9), chunk_key_encoding={'name': 'v2', 'separator': '.'}"),
        ("i4", "filters=numcodecs.Delta(dtype='<i4'), compressors=numcodecs.LZ4()"),
        ("i4", "compressors=[numcodecs.Shuffle(), Crc32cCodec(), numcodecs.Zlib()]"),
        ("u2", "chunks=(1, 7, 10), shards=(4, 14, 20)"),
        ("u2", "chunks=(2, 7, 9), shards={'shape': (4, 21, 18), 'index_location': 'start'}"),
        ("u2", "zarr_format=2"),
    ]
    lines = [
        f"zarr.create_array('{number}.zarr', data=frames.astype('{dtype}'), {settings})"
        for number, (dtype, settings) in enumerate(cases)
    ]
    with_zarr(FRAMES // 3, "\n".join(["from zarr.codecs import numcodecs", *lines]))
    for number, (dtype, _) in enumerate(cases):
        wanted = (FRAMES // 3).astype(dtype).astype({"i8": "f8", "f2": "f4"}.get(dtype, dtype))
        assert_same(read(f"{number}.zarr", "--backend cpu").frames, wanted)


def test_shards_that_are_sparse_missing_or_cut_off():
    frames = FRAMES.astype("f4")
    frames[0, :7] = frames[2:4] = np.nan
    settings = "chunks=(1, 7, 34), shards=(2, 21, 34), fill_value=np.nan"
    with_zarr(frames, f"zarr.create_array('in.zarr', data=frames, {settings})")
    assert not Path("in.zarr/c/1").exists()
    os.truncate("in.zarr/c/2/0/0", 1000)
    result = read("in.zarr", "--backend cpu", status=3)
    assert "in.zarr: frame 4 is filled in, as its chunk c/2/0/0" in result.messages
    frames[4:6] = 0
    assert_same(result.frames, frames)


@pytest.mark.parametrize("format", ["zarr3", "zarr2"])
def test_zarr_reads_what_is_written(format):
    frames = noise((3, 2, *SHAPE[1:]), "f4").round(1)
    np.save("in.npy", frames)
    names = ["none", "auto", "gzip", "lz4", "bitshuffle", "blosc"]
    for name in names:
        copy(f"in.npy out.zarr:/a/{name} --axes TCYX --format {format} --compress {name}")
    script = f"""
group = zarr.open_group('out.zarr', mode='r')['a']
assert sorted(group) == sorted({names})
for array in group.array_values():
    assert array.dtype == frames.dtype and np.array_equal(array, frames)
    assert array.metadata.zarr_format == {format[-1]}
    names = array.attrs.get('_ARRAY_DIMENSIONS') or array.metadata.dimension_names
    assert ''.join(names) == 'tcyx'
    assert array.attrs['headrace']['version'] == 1
"""
    with_zarr(frames, script)
