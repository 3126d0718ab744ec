"""Colours, and the channels and slices of a hyperstack, are processed one by one."""

from pathlib import Path

import h5py
import numpy as np
import pytest
import tifffile
from arrays import assert_same, identity_map, noise, saved
from copying import copy, read
from media import apply, ffmpeg, remap

COLOUR = noise((5, 21, 34, 3), "u1")
BEFORE = "--expr past(1,x,y) --out-dtype"


def delayed(frames):
    return np.concatenate([frames[:1], frames[:-1]])


def load(name):
    if name.endswith(".h5"):
        with h5py.File(name) as file:
            return file["data"][()]
    return np.load(name) if name.endswith(".npy") else tifffile.imread(name)


@pytest.mark.parametrize(
    "shape", [COLOUR.shape, (21, 34, 3), (2, 21, 34, 4), (2, 21, 34, 1), (3, 2, 21, 34, 3)], ids=str
)
def test_colour_keeps_its_shape_through_each_format(shape):
    frames = saved("a.npy", noise(shape, "u1"))
    for source, target in [("a.npy", "b.h5"), ("b.h5", "c.tif"), ("c.tif", "d.npy")]:
        copy(source, target)
        assert_same(load(target).squeeze(), frames.squeeze())
    assert load("b.h5").shape == shape


@pytest.mark.parametrize("batch", [1, 4])
def test_each_colour_has_its_own_past_and_state(backend, batch):
    np.save("in.npy", COLOUR)
    Path("sum.kernel").write_text(
        "state real sum = 0;\n"
        "real pixel(int x, int y) { sum += past(1, x, y); return sum + 1000 * frame + channel; }"
    )
    apply("in.npy out.npy --kernel sum.kernel --start 1 --batch", batch, backend)
    wanted = delayed(COLOUR).cumsum(0) + 1000 * np.arange(5).reshape(5, 1, 1, 1) + np.arange(3)
    assert_same(np.load("out.npy"), wanted[1:].astype("f4"))


def test_maps_take_turns_by_frame():
    np.save("in.npy", COLOUR)
    np.save("even.npy", identity_map(21, 34)[:, :10])
    np.save("odd.npy", identity_map(21, 34)[:, 10:20])
    remap("in.npy out.npy --interpolation nearest --map even.npy odd.npy")
    wanted = np.stack([frame[10 * (n % 2) :][:10] for n, frame in enumerate(COLOUR)])
    assert_same(np.load("out.npy"), wanted)


@pytest.mark.parametrize("arrange", [lambda dark: dark, lambda dark: dark.transpose(2, 0, 1)])
def test_a_table_may_have_the_same_colours(arrange):
    np.save("in.npy", COLOUR)
    np.save("dark.npy", arrange(COLOUR[0]))
    apply("in.npy out.npy --expr in(x,y)-dark(x,y) --table dark=dark.npy")
    assert_same(np.load("out.npy"), COLOUR.astype("f4") - COLOUR[0])


@pytest.mark.parametrize(
    "options",
    [{"imagej": True}, {"imagej": True, "truncate": True}, {"ome": True}, {"compression": "zlib"}],
    ids=str,
)
@pytest.mark.parametrize(
    ("axes", "shape"), [("TCYX", (4, 2)), ("ZCYX", (3, 6)), ("TZCYX", (4, 3, 2)), ("TZYX", (2, 5))]
)
def test_hyperstacks_keep_their_axes(axes, shape, options):
    frames = noise((*shape, 21, 34), "u2")
    tifffile.imwrite("in.tif", frames, photometric="minisblack", metadata={"axes": axes}, **options)
    apply("in.tif out.tif", BEFORE, "u16")
    with tifffile.TiffFile("out.tif") as file:
        assert (file.is_imagej, file.series[0].axes) == (True, axes)
        assert_same(file.asarray(), delayed(frames))
    assert_same(read("in.tif", "--start 1 --frames 1").frames, frames[1:2])


@pytest.mark.parametrize(
    "options", [{}, {"tile": (16, 16)}, {"planarconfig": "separate"}, {"imagej": True}], ids=str
)
def test_rgb_tiff(options):
    frames = COLOUR.transpose(0, 3, 1, 2) if "planarconfig" in options else COLOUR
    tifffile.imwrite("in.tif", frames, photometric="rgb", **options)
    apply("in.tif out.npy", BEFORE, "u8")
    assert_same(np.load("out.npy"), delayed(frames))


def test_a_series_of_colour_pictures():
    for number, picture in enumerate(COLOUR):
        tifffile.imwrite(f"f{number}.tif", picture)
    copy("f%d.tif g%d.tif")
    assert_same(tifffile.imread("g3.tif"), COLOUR[3])
    assert_same(read("g%d.tif").frames, COLOUR)


def test_colour_in_png():
    np.save("in.npy", COLOUR)
    copy("in.npy out_%d.png")
    assert ffmpeg("-i out_%d.png -pix_fmt rgb24 -f rawvideo -") == COLOUR.tobytes()
    apply("in.npy out.npy --expr in(x,y)-dark(x,y) --table dark=out_0.png")
    assert_same(np.load("out.npy"), COLOUR.astype("f4") - COLOUR[0])


def test_a_series_of_stacks_in_depth():
    frames = noise((3, 6, 21, 34), "u2")
    for number, stack in enumerate(frames):
        tifffile.imwrite(f"t{number}.tif", stack, imagej=True, metadata={"axes": "ZYX"})
    apply("t%d.tif out.npy --axes TZYX", BEFORE, "u16")
    assert_same(np.load("out.npy"), delayed(frames))


@pytest.mark.parametrize("run", [1, 6])
def test_ome_with_a_file_for_each_channel(run):
    frames = noise((6, 21, 34), "u2")
    planes = "".join(
        f'<TiffData FirstC="{c}" FirstT="{t}" PlaneCount="{run}"><UUID>c{c}</UUID></TiffData>'
        for c in range(2)
        for t in range(0, 6, run)
    )
    order = "XYCZT" if run == 1 else "XYZTC"
    pixels = f'<Pixels DimensionOrder="{order}" SizeC="2" SizeZ="1" SizeT="6">{planes}</Pixels>'
    description = f'<OME UUID="c1"><Image>{pixels}</Image></OME>'
    tifffile.imwrite("in.tif", frames, description=description, metadata=None)
    apply("in.tif out.npy", BEFORE, "u16")
    assert_same(np.load("out.npy"), delayed(frames))


def test_ome_with_several_series():
    frames = noise((12, 21, 34), "u2")
    with tifffile.TiffWriter("in.tif", ome=True) as file:
        file.write(frames[:6].reshape(3, 2, 21, 34), metadata={"axes": "TCYX"})
        file.write(frames[6:], metadata={"axes": "ZYX"})
    assert_same(read("in.tif").frames, frames)
    assert "several series" in apply("in.tif null", BEFORE, "u16", status=2).messages
    apply("in.tif out.npy --axes TYX", BEFORE, "u16")
    assert_same(np.load("out.npy"), delayed(frames))


def test_axes_settle_what_is_not_clear():
    frames = saved("in.npy", noise((4, 2, 21, 34), "u2"))
    assert_same(read("in.npy").frames, frames)
    assert "--axes TCYX" in apply("in.npy out.npy", BEFORE, "u16", status=2).messages
    apply("in.npy out.npy --axes TCYX", BEFORE, "u16")
    assert_same(np.load("out.npy"), delayed(frames))
    apply("in.npy flat.npy --axes TTYX", BEFORE, "u16")
    assert_same(np.load("flat.npy"), delayed(frames.reshape(8, 21, 34)))

    picture = saved("in.npy", noise((21, 34, 3), "f4"))
    assert "--axes YXC" in copy("in.npy null", status=2).messages
    assert_same(read("in.npy", "--axes hwc").frames, picture)
    assert_same(read("in.npy", "--axes TYX", shape=(34, 3)).frames, picture)


@pytest.mark.parametrize(("axes", "cause"), [("TYX", "names 3 axes"), ("TXYC", "then YX")])
def test_axes_that_do_not_fit(axes, cause):
    np.save("in.npy", COLOUR)
    assert cause in copy("in.npy null --axes", axes, status=2).messages


def test_raw_frames_may_be_channels():
    frames = noise((4, 3, 21, 34), "u2")
    frames.tofile("in.raw")
    apply("in.raw out.npy --shape 21x34 --dtype u16 --channels 3", BEFORE, "u16")
    assert_same(np.load("out.npy"), delayed(frames))
