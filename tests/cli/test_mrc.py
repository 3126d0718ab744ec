"""MRC files are read as mrcfile reads them, and it finds ours valid."""

import gzip
import io
import os
import struct
from pathlib import Path

import mrcfile
import numpy as np
import pytest
import tifffile
from arrays import assert_same, noise, saved
from copying import SHAPE, copy, read
from media import apply
from test_write_faults import room_for

IMOD_STAMP = 1146047817
SAME = "--expr in(x,y)"


def write(name, data, voxel_size=None, is_stack=False):
    with mrcfile.new(name, data) as file:
        if is_stack:
            file.set_image_stack()
        if voxel_size:
            file.voxel_size = voxel_size
    return data


def old_file(shape, mode, values, order="<", imod_flags=None):
    """With no signature, machine stamp or version."""
    header = bytearray(1024)
    struct.pack_into(order + "4i", header, 0, *reversed(shape), mode)
    struct.pack_into(order + "3i", header, 64, 1, 2, 3)
    if imod_flags is not None:
        struct.pack_into(order + "2i", header, 152, IMOD_STAMP, imod_flags)
    return bytes(header) + values.tobytes()


def opened(name):
    report = io.StringIO()
    assert mrcfile.validate(name, print_file=report), report.getvalue()
    return mrcfile.open(name)


@pytest.mark.parametrize("dtype", ["i1", ">i2", "u2", ">f4", "f2"])
def test_each_mode_is_read_and_written(dtype):
    frames = noise(SHAPE, dtype.lstrip(">"))
    with mrcfile.new("in.mrc", frames.astype(dtype)) as file:
        file.set_extended_header(np.zeros(77, "V1"))
    assert "MRC has no" not in copy("in.mrc out.mrcs").messages
    with opened("out.mrcs") as file:
        assert_same(file.data, frames.astype("f4") if dtype == "f2" else frames)
        assert file.is_image_stack()
        assert (file.header.dmin, file.header.dmax) == (frames.min(), frames.max())
        assert file.header.dmean == pytest.approx(frames.mean(dtype="f8"), rel=1e-6)
        assert file.header.rms == pytest.approx(frames.std(dtype="f8"), rel=1e-6)


@pytest.mark.parametrize(("dtype", "order", "flags"), [("i1", ">", None), ("u1", "<", 0)])
def test_bytes_are_signed_unless_imod_says_otherwise(dtype, order, flags):
    frames = noise(SHAPE, dtype)
    Path("in.st").write_bytes(old_file(SHAPE, 0, frames, order, flags))
    assert_same(read("in.st").frames, frames)


@pytest.mark.parametrize(("mode", "columns", "stated"), [(101, 33, 33), (0, 34, 17)])
def test_values_of_four_bits_through_a_pipe(mode, columns, stated):
    frames = noise(SHAPE, "u1") % 16
    data = old_file((7, 21, stated), mode, frames[..., ::2] | frames[..., 1::2] << 4, imod_flags=16)
    assert_same(read("-", input=data, shape=(21, columns)).frames, frames[..., :columns])


def test_colours_are_read_and_cannot_be_written():
    frames = noise((*SHAPE, 3), "u1")
    Path("in.mrc").write_bytes(old_file(SHAPE, 16, frames))
    assert_same(read("in.mrc").frames, frames)
    assert "MRC has no colours" in copy("in.mrc out.mrc", status=2).messages


def test_a_stack_of_volumes_keeps_its_axes():
    frames = write("in.mrc", noise((2, 3, *SHAPE[1:]), "f4"))
    copy("in.mrc out.mrc")
    with opened("out.mrc") as file:
        assert file.is_volume_stack()
        assert_same(file.data, frames)


@pytest.mark.parametrize(
    ("values", "stored", "message"),
    [
        (noise(SHAPE, "u1"), "u2", "note: MRC has no u8"),
        (noise(SHAPE, "i2").astype("i4"), "f4", "note: MRC has no i32"),
        (noise(SHAPE, "u4"), "f4", "warning: MRC has no u32"),
        (np.where(noise(SHAPE) > 0.9, np.nan, noise(SHAPE)), "f4", "warning: MRC has no f64"),
    ],
    ids=["u8", "small i32", "u32", "f64 with NaN"],
)
def test_types_that_mrc_lacks(values, stored, message):
    np.save("in.npy", values)
    assert message in copy("in.npy out.mrc").messages
    with opened("out.mrc") as file:
        assert_same(file.data, values.astype(stored))


def test_the_labels_hold_both_ends_of_a_long_command():
    saved("in.npy", noise(SHAPE, "u2"))
    copy("in.npy " * 150, Path("größe.mrc"))
    with opened("größe.mrc") as file:
        text = b"".join(file.header.label).decode("ascii")
    assert text.index(" remap in.npy") < text.index(" ... ") < text.index("gr????e.mrc")


def test_mrc_is_written_to_a_pipe():
    frames = saved("in.npy", noise(SHAPE, "i2"))
    Path("out.mrc").write_bytes(copy("in.npy - --format mrc").stdout)
    with opened("out.mrc") as file:
        assert_same(file.data, frames)


def test_a_folder_with_a_cut_off_stack():
    os.mkdir("scan")
    stacks = [write(f"scan/{n}.mrc", noise(SHAPE, "u2", n), is_stack=True) for n in (9, 10, 11)]
    os.truncate("scan/10.mrc", 1024 + stacks[1][:2].nbytes + 100)
    Path("scan/linker.map").write_text("no density\n" * 200)
    result = read("scan", status=3)
    assert "10.mrc: is cut off in frame 2 (frame 9 of the series)" in result.messages
    assert_same(result.frames, np.concatenate([stacks[0], stacks[1][:2], stacks[2]]))


def test_a_full_disk_leaves_a_valid_file():
    frames = saved("in.npy", noise((40, *SHAPE[1:]), "u2"))
    copy("in.npy out.mrc", status=1, **room_for(1024 + frames[:20].nbytes + 5))
    with opened("out.partial.mrc") as file:
        assert_same(file.data, frames[:20])


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("in.mrc", old_file(SHAPE, 4, noise(SHAPE)), "holds complex numbers"),
        ("in.mrc", old_file((1, 1 << 17, 1 << 17), 2, noise(9)), "from 1 to 134217728 values"),
        ("in.map.gz", gzip.compress(old_file(SHAPE, 0, noise(SHAPE))), "unpack it first"),
    ],
    ids=["complex", "past a limit", "gzip"],
)
def test_what_cannot_be_read_is_refused_with_the_cause(name, data, cause):
    Path(name).write_bytes(data)
    messages = copy(name, "out.npy", status=1).messages
    assert f"{name}: " in messages
    assert cause in messages


def test_a_volume_keeps_its_voxel_size_through_tiff():
    frames = write("in.rec", noise(SHAPE, "f4"), voxel_size=(1.06, 2.5, 4))
    apply("in.rec out.tif", SAME)
    with tifffile.TiffFile("out.tif") as file:
        assert file.series[0].axes == "ZYX"
        assert file.imagej_metadata["spacing"] == pytest.approx(4e-4)
    apply("out.tif out.mrc", SAME)
    with opened("out.mrc") as file:
        assert file.is_volume()
        assert file.voxel_size.item() == pytest.approx((1.06, 2.5, 4))
        assert_same(file.data, frames)


def test_the_pixel_size_follows_the_order_of_the_axes():
    with mrcfile.new("in.map", noise(SHAPE, "f4")) as file:
        file.voxel_size = (1, 2, 3)
        file.header.mapc, file.header.mapr, file.header.maps = 3, 1, 2
    assert "along Z, X and Y" in apply("in.map out.mrc", SAME).messages
    with opened("out.mrc") as file:
        assert file.voxel_size.item() == pytest.approx((3, 1, 2))
