"""A detector's own mask and gaps are left out of statistics."""

import h5py
import numpy as np
import pytest
from arrays import assert_same, noise
from copying import SHAPE, read
from media import headrace

FRAMES = noise(SHAPE, "u2") % 100
FRAMES[:, 10] = 65535
GAP = FRAMES[0] == 65535
DETECTOR = "entry/instrument/detector"

MASK = np.zeros(SHAPE[1:], "u4")
MASK[0, :3] = 1, 1 << 8, 1 << 31 | 2
MASK[-1, -1] = 16
REJECTED = MASK != 0
MASK[5, 5] = 1 << 31


def save(name, datasets):
    with h5py.File(name, "a") as file:
        for path, values in datasets.items():
            file[path] = values


def assert_left_out(name, pixels, frames=FRAMES, status=0):
    result = headrace("run", name, "mean.npy --overwrite -f reduce --statistic mean", status=status)
    np.testing.assert_allclose(np.load("mean.npy"), np.where(pixels, np.nan, frames.mean(0)))
    return result.messages


@pytest.fixture
def master():
    layout = h5py.VirtualLayout(SHAPE, "u2")
    for number, place in [(1, np.s_[:4]), (2, np.s_[4:])]:
        name = f"a_data_{number:06}.h5"
        with h5py.File(name, "w") as file:
            data = file.create_dataset(
                "entry/data/data", data=FRAMES[place], chunks=(1, *SHAPE[1:]), compression="gzip"
            )
            data.attrs["image_nr_low"] = 4 * number - 3
            layout[place] = h5py.VirtualSource(data)
        link = h5py.ExternalLink(name, "entry/data/data")
        save("a_master.h5", {f"entry/data/data_{number:06}": link})
    with h5py.File("a_master.h5", "a") as file:
        file.create_virtual_dataset("entry/data/data", layout)
    return "a_master.h5"


def test_the_mask_of_a_master_file(master):
    save(master, {f"{DETECTOR}/detectorSpecific/pixel_mask": MASK})
    assert "leaves out 4 of the 714 pixels" in assert_left_out(master, REJECTED | GAP)
    assert_left_out(f"{master}:/entry/data/data", REJECTED | GAP)
    assert_same(read(f"{master}:/entry/data/data", "--file-mask ignore").frames, FRAMES)


def test_without_a_mask_the_greatest_value_is_a_gap(master):
    assert_left_out(master, GAP)
    assert_left_out("a_data_000002.h5", GAP, FRAMES[4:])


def test_its_gaps_are_left_out_of_a_table_too(master):
    np.save("scan.npy", np.zeros(SHAPE))
    headrace("apply scan.npy out.npy --expr dark(x,y) --table", f"dark={master}")
    np.testing.assert_allclose(np.load("out.npy")[0], np.where(GAP, np.nan, FRAMES.mean(0)))


def test_negative_values_are_data():
    frames = FRAMES.astype("i4") - 50
    save("in.h5", {"entry/data/data": frames, f"{DETECTOR}/pixel_mask": MASK})
    assert_left_out("in.h5", REJECTED, frames)


def test_a_mask_that_is_lost_is_damage(master):
    save(master, {f"{DETECTOR}/pixel_mask": h5py.ExternalLink("a_meta.h5", "mask")})
    assert "a_meta.h5 is missing" in assert_left_out(master, GAP, status=3)


def test_a_lost_part_is_left_out(master):
    with open("a_data_000001.h5", "r+b") as file:
        file.truncate(100)
    assert "frames 0 to 3" in assert_left_out(master, GAP, FRAMES[4:], status=3)


@pytest.mark.parametrize("dtype", ["i4", "i8", "f4"])
def test_the_masks_of_the_nexus_detector_that_took_the_frames(dtype):
    second = np.eye(*SHAPE[1:], dtype=bool)
    masks = {"pixel_mask": MASK.view("i4"), "pixel_mask_2": second}
    save("in.nxs", {f"scan/beamline/big/{name}": mask for name, mask in masks.items()})
    save("in.nxs", {"scan/beamline/small/pixel_mask": ~second})
    with h5py.File("in.nxs", "a") as file:
        file["scan/beamline/big/data"] = FRAMES.astype(dtype)
        file["scan/data/counts"] = file["scan/beamline/big/data"]
        for path, kind in [("", "NXinstrument"), ("big", "NXdetector"), ("small", "NXdetector")]:
            file[f"scan/beamline/{path}"].attrs["NX_class"] = kind
    assert_left_out("in.nxs:/scan/data/counts", REJECTED | second)


def test_an_ordinary_file_has_no_gaps():
    save("in.h5", {"entry/data/data": FRAMES, "entry/data/pixel_mask": MASK})
    assert_left_out("in.h5", False)
