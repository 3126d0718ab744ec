"""The installed command reads what the filters' own plug-ins write, needs none of them, and
writes what they read."""

import h5py
import hdf5plugin
import headrace
import numpy as np
import pytest
from arrays import assert_same, noise
from copying import copy, read

FILTERS = {
    "bitshuffle": hdf5plugin.Bitshuffle(cname="none"),
    "bitshuffle and lz4": hdf5plugin.Bitshuffle(),
    "bitshuffle in small blocks": hdf5plugin.Bitshuffle(nelems=64),
    "bitshuffle and zstd": hdf5plugin.Bitshuffle(cname="zstd"),
    "lz4": hdf5plugin.LZ4(),
    "lz4 in small blocks": hdf5plugin.LZ4(nbytes=500),
    "shuffle and lz4": {"shuffle": True, **hdf5plugin.LZ4()},
    "zstd": hdf5plugin.Zstd(),
    "zstd and a checksum": {"fletcher32": True, **hdf5plugin.Zstd()},
    "blosc": hdf5plugin.Blosc(),
    "blosc with zstd": hdf5plugin.Blosc("zstd", shuffle=hdf5plugin.Blosc.BITSHUFFLE),
}
SHAPE = (5, 67, 131)


def save(dtype, chunks, settings):
    frames = np.random.default_rng(0).poisson(3, SHAPE).astype(dtype)
    with h5py.File("in.h5", "w") as file:
        stored = file.create_dataset("data", data=frames, chunks=chunks, **settings)
        assert stored.id.get_chunk_info(0).filter_mask == 0
    return frames


@pytest.mark.parametrize("name", FILTERS)
def test_each_filter(name):
    for dtype in ("u1", "u2", "i4", "f8"):
        for chunks in [(1, *SHAPE[1:]), (2, 30, 50)]:
            frames = save(dtype, chunks, FILTERS[name])
            assert_same(read("in.h5", "--backend cpu", shape=SHAPE[1:]).frames, frames)


@pytest.mark.parametrize("name", ["bitshuffle and lz4", "lz4", "zstd", "blosc"])
def test_a_chunk_that_is_cut_short_is_damage(name):
    frames = save("u2", (1, *SHAPE[1:]), FILTERS[name])
    with h5py.File("in.h5", "a") as file:
        dataset = file["data"].id
        dataset.write_direct_chunk((2, 0, 0), dataset.read_direct_chunk((2, 0, 0))[1][:-40])
    result = read("in.h5", "--backend cpu", shape=SHAPE[1:], status=3)
    assert "frame 2" in result.messages
    frames[2] = 0
    assert_same(result.frames, frames)


@pytest.mark.parametrize(
    ("compression", "number"),
    [("zstd", 32015), ("lz4", 32004), ("bitshuffle", 32008), ("blosc", 32001)],
)
def test_the_plug_ins_read_what_is_written(compression, number):
    for dtype in ("u1", "u2", "i4", "f8"):
        frames = save(dtype, SHAPE, {})
        frames[0] = noise(SHAPE[1:], dtype)
        np.save("in.npy", frames)
        copy("in.npy out.h5 --backend cpu --overwrite --compress", compression, shape=SHAPE[1:])
        with h5py.File("out.h5") as file:
            assert file["data"].id.get_create_plist().get_filter_by_id(number)
            assert file["data"].id.get_storage_size() < frames.nbytes
            assert_same(file["data"][...], frames)


@pytest.mark.parametrize("compression", ["bitshuffle", "blosc"])
def test_the_library_and_the_plug_ins_work_in_one_process(compression):
    frames = save("u2", (2, 30, 50), FILTERS["bitshuffle and lz4"])
    headrace.files.reduce("in.h5", "out.h5", statistic="max", every=1, compress=compression)
    with h5py.File("out.h5") as file:
        assert_same(file["data"][...], frames)
    save("u2", (2, 30, 50), FILTERS[compression])
