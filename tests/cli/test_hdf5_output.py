"""Compression and attributes. Filters that h5py lacks are tested in tests/bindings."""

import resource
from pathlib import Path

import h5py
import numpy as np
import pytest
from arrays import assert_same, noise
from copying import SHAPE, copy, read
from media import apply

FRAMES = noise(SHAPE, "u2") % 9


@pytest.fixture(autouse=True)
def make_input():
    np.save("in.npy", FRAMES)


@pytest.mark.parametrize(
    ("output", "file", "path", "wanted"),
    [
        ("out.h5 --batch 1", "out.h5", "data", FRAMES),
        ("scan.h5:/entry/copy", "scan.h5", "entry/copy", FRAMES),
        ("f_%d.h5", "f_6.h5", "data", FRAMES[6:]),
    ],
    ids=["new", "added", "numbered"],
)
def test_h5py_reads_the_default_compression(output, file, path, wanted):
    h5py.File("scan.h5", "w").close()
    copy("in.npy", output, "--compress")
    with h5py.File(file) as opened:
        dataset = opened[path]
        assert (dataset.compression, dataset.shuffle) == ("gzip", True)
        assert dataset.id.get_storage_size() < wanted.nbytes / 2
        assert dataset.attrs["headrace_attributes_version"] == 1
        assert_same(dataset[...], wanted)


@pytest.mark.parametrize("output", ["out.h5", "out.zarr"])
def test_another_format_s_compression_is_refused_with_the_choices(output):
    assert "choose gzip, zstd" in copy("in.npy", output, "--compress lzw", status=2).messages
    assert not [*Path().glob("out*"), *Path().glob("*partial")]


def test_a_full_disk_keeps_the_compressed_frames_that_fit():
    frames = noise((200, *SHAPE[1:]), "u2")
    np.save("in.npy", frames)

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (150_000, 150_000))

    copy("in.npy out.h5 --compress bitshuffle --backend cpu", status=1, preexec_fn=limit)
    kept = read("out.partial.h5").frames
    assert len(kept) > 50
    assert_same(kept, frames[: len(kept)])


def test_the_pixel_size_of_a_detector_is_carried_through():
    with h5py.File("in.nxs", "w") as file:
        file["entry/data/data"] = FRAMES
        for axis, size, unit in [("x", np.float32(75e-6), "m"), ("y", 0.172, "mm")]:
            length = file.create_dataset(f"entry/instrument/detector/{axis}_pixel_size", data=size)
            length.attrs["units"] = unit
    apply("in.nxs a.h5 --expr in(x,y)")
    apply("a.h5 b.h5 --expr in(x,y)")
    with h5py.File("b.h5") as file:
        np.testing.assert_allclose(file["data"].attrs["element_size_um"], [0, 172, 75], 1e-14)
        assert "headrace apply a.h5 b.h5" in file["data"].attrs["headrace_command"]
