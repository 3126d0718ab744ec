"""TIFF is compressed as asked, and outputs record their pixel size and their command."""

import errno
import os
from pathlib import Path

import mrcfile
import numpy as np
import pytest
import tifffile
from arrays import assert_same, noise, saved
from copying import SHAPE, copy, read
from media import apply
from test_write_faults import room_for

SAME = "--expr in(x,y)"


@pytest.mark.parametrize(("name", "code"), [("", 8), ("zstd", 50000), ("lzw", 5)])
def test_frames_of_several_strips_are_compressed(name, code):
    shape = (301, 500)
    frames = saved("in.npy", noise((3, *shape), "u2") % 7)
    copy("in.npy out.tif --compress", name, shape=shape)
    with tifffile.TiffFile("out.tif") as file:
        assert [(page.compression, len(page.dataoffsets)) for page in file.pages] == [(code, 2)] * 3
        # tifffile needs another package for the others.
        found = read("out.tif", shape=shape).frames if name else file.asarray()
    assert_same(found, frames)
    assert Path("out.tif").stat().st_size < frames.nbytes / 3


def test_a_compression_that_tiff_lacks_is_refused():
    saved("in.npy", noise(SHAPE))
    assert "gzip, zstd or lzw" in copy("in.npy out.tif --compress blosc", status=2).messages
    assert not list(Path().glob("*.partial")) + list(Path().glob("out*"))


def test_a_full_disk_leaves_a_compressed_hyperstack_that_opens():
    frames = noise((30, 2, *SHAPE[1:]), "u2")
    tifffile.imwrite("in.tif", frames, imagej=True, metadata={"axes": "TCYX"})
    copy("in.tif out.tif --compress gzip", status=1, **room_for(50_000))
    found = tifffile.imread("out.partial.tif")
    assert len(found) > 10
    assert_same(found, frames[: len(found)])


@pytest.mark.parametrize(
    ("options", "angstroms"),
    [
        (
            {"imagej": True, "resolution": (2, 4), "metadata": {"unit": "nm", "axes": "TYX"}},
            (5, 2.5, 5),
        ),
        (
            {
                "ome": True,
                "metadata": {
                    "axes": "ZYX",
                    "PhysicalSizeX": 0.5,
                    "PhysicalSizeY": 0.25,
                    "PhysicalSizeZ": 30,
                    "PhysicalSizeZUnit": "nm",
                },
            },
            (5000, 2500, 300),
        ),
        ({"resolution": (1e6, 2e6), "resolutionunit": "centimeter"}, (100, 50, 100)),
        ({"description": "# Pixel_size 172e-6 m x 172e-6 m", "metadata": None}, (172e4,) * 3),
        ({"resolution": (72, 72), "resolutionunit": "inch"}, (0, 0, 0)),
        ({"resolution": (5, 5), "resolutionunit": "none"}, (0, 0, 0)),
    ],
    ids=["ImageJ", "OME", "tags", "Pilatus", "a screen's", "no unit"],
)
def test_the_pixel_size_is_read(options, angstroms):
    tifffile.imwrite("in.tif", noise(SHAPE, "u2"), photometric="minisblack", **options)
    apply("in.tif out.mrc", SAME)
    with mrcfile.open("out.mrc") as file:
        assert file.voxel_size.item() == pytest.approx(angstroms)


def test_tiff_records_the_command():
    saved("in.npy", noise(SHAPE))
    apply("in.npy out.tif", SAME)
    with tifffile.TiffFile("out.tif") as file:
        assert "apply in.npy out.tif --expr 'in(x,y)'" in file.pages[0].software


@pytest.mark.parametrize("kind", ["npy", "raw"])
def test_plain_files_record_the_command_beside_their_bytes(kind):
    frames = saved("in.npy", noise(SHAPE))
    try:
        os.setxattr("in.npy", "user.trial", b"")
    except OSError as error:
        if error.errno != errno.ENOTSUP:
            raise
        pytest.skip("needs extended attributes")
    apply(f"in.npy out.{kind}", SAME)
    assert (
        f"apply in.npy out.{kind}" in os.getxattr(f"out.{kind}", "user.headrace.command").decode()
    )
    wanted = Path("in.npy").read_bytes() if kind == "npy" else frames.tobytes()
    assert Path(f"out.{kind}").read_bytes() == wanted


def test_damage_in_a_series_of_hyperstacks_names_the_frame():
    frames = noise((3, 2, *SHAPE[1:]), "u2")
    for name in ("a.tif", "b.tif"):
        tifffile.imwrite(name, frames, imagej=True, compression="zlib", metadata={"axes": "TCYX"})
    with tifffile.TiffFile("b.tif") as file, open("b.tif", "r+b") as stored:
        stored.seek(file.pages[3].dataoffsets[0])
        stored.write(bytes(40))
    result = read("a.tif b.tif", status=3)
    assert "b.tif: in frame 1 (frame 4 of the series), page 4 is damaged" in result.messages
    wanted = np.concatenate([frames, frames])
    wanted[4, 1] = 0
    assert_same(result.frames, wanted)
