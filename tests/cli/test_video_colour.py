"""`apply` and `remap` from video to video keep its colours and its sound."""

from pathlib import Path

import numpy as np
import pytest
from arrays import identity_map, saved
from media import (
    TOP_FIRST,
    apply,
    ffmpeg,
    headrace,
    pattern,
    pictures,
    remap,
    samples,
    sound,
    tone,
    video,
)

WIDTH, HEIGHT = 64, 48
MIRROR = f"in({WIDTH - 1}-x,y)"


def make(pixel_format="yuv420p", filters="null"):
    encoding = f"-vf {filters},format={pixel_format},setsar=16/15 -c:v ffv1 -c:a flac in.mkv"
    ffmpeg(pattern(f"{WIDTH}x{HEIGHT}"), tone(), encoding)
    return "in.mkv"


def luma_and_chroma(path):
    frames = samples(path, "yuv420p").reshape(-1, WIDTH * HEIGHT * 3 // 2)
    return frames[:, : WIDTH * HEIGHT], frames[:, WIDTH * HEIGHT :]


@pytest.mark.parametrize("pixel_format", ["yuv420p", "yuv422p10le", "yuva420p", "gbrp10le", "gray"])
def test_a_mirror_is_that_of_every_plane(pixel_format, backend):
    source = make(pixel_format)
    apply(source, "a.mkv --expr", MIRROR, backend)
    saved("map.npy", identity_map(HEIGHT, WIDTH)[:, :, ::-1])
    remap(source, "b.mkv --map map.npy", backend)
    for result in ("a.mkv", "b.mkv"):
        assert pictures(result) == pictures(source, "hflip")
        assert sound(result) == sound(source)
        assert video(result)["sample_aspect_ratio"] == "16:15"


def test_a_change_of_tone_leaves_chroma_as_it_is(backend):
    apply(make(), "out.mkv --expr 300-1.5*in(x,y)", backend)
    (luma, chroma), (new_luma, new_chroma) = map(luma_and_chroma, ("in.mkv", "out.mkv"))
    assert np.array_equal(new_luma, np.rint(300 - 1.5 * luma).clip(0, 255))
    assert np.array_equal(new_chroma, chroma)


@pytest.mark.parametrize(
    ("options", "wanted"),
    [
        ("--expr 255-in(x,y) --chroma filter", lambda chroma: (256 - chroma).clip(0, 255)),
        ("--expr past(0,x,y)+20", lambda chroma: chroma),
        (f"--expr {MIRROR} --chroma keep", lambda chroma: chroma),
    ],
)
def test_chroma_follows_a_gain_and_no_offset(options, wanted):
    apply(make(), "out.mkv", options)
    assert np.array_equal(luma_and_chroma("out.mkv")[1], wanted(luma_and_chroma("in.mkv")[1]))


@pytest.mark.parametrize(
    "expression", ["x<0?in(x,y):16", "frame<0?in(x,y):16", "in(x,y)*t(x,y)", "16"]
)
def test_a_mask_or_a_fade_leaves_no_colour(expression):
    saved("t.npy", np.zeros((HEIGHT, WIDTH)))
    apply(make(), "out.mkv --table t=t.npy --expr", expression)
    assert (luma_and_chroma("out.mkv")[1] == 128).all()


def test_a_curve_in_a_file_leaves_chroma_too():
    Path("k").write_text("real pixel(int i, int j) { real v = in(i, j); return 255 - v; }")
    apply(make(), "out.mkv --kernel k")
    assert np.array_equal(luma_and_chroma("out.mkv")[1], luma_and_chroma("in.mkv")[1])


def test_moving_the_rows_of_fields_is_warned_of():
    assert "is interlaced" in apply(make(filters=TOP_FIRST), "a.mkv --expr in(x,y+1)").messages
    assert "is interlaced" not in apply("in.mkv b.mkv --expr", MIRROR).messages


def test_what_lies_outside_the_frame_has_no_colour():
    saved("map.npy", identity_map(HEIGHT, WIDTH) + 1000)
    remap(make(), "out.mkv --fill 16 --map map.npy")
    luma, chroma = luma_and_chroma("out.mkv")
    assert (luma == 16).all()
    assert (chroma == 128).all()


def test_fields_keep_their_own_chroma_and_their_order():
    apply(make(filters=TOP_FIRST), "out.mkv --expr", MIRROR)
    assert pictures("out.mkv") == pictures("in.mkv", "hflip")
    assert video("out.mkv")["field_order"] in ("tt", "tb")


def test_grey_values_keep_the_field_order_of_the_video_before_them():
    apply(make(filters=TOP_FIRST), "out.y4m --expr in(x,y) --out-dtype f32")
    assert b" It " in Path("out.y4m").read_bytes()[:80]
    steps = "-f deinterlace --method bob -f apply --expr in(x,y) --out-dtype f32"
    assert b" Ip " in headrace("run in.mkv - --format y4m", steps).stdout[:80]


def test_fps_retimes_the_same_pictures():
    apply(make(), "out.mkv --expr in(x,y) --fps 10")
    assert pictures("out.mkv") == pictures("in.mkv")
    assert video("out.mkv")["r_frame_rate"] == "10/1"
    assert "is video, and has its own" in apply("in.mkv null --expr 1 --rate 10", status=2).messages


def test_a_png_is_in_colour():
    apply(make(), "out.png --frames 1 --expr in(x,y)")
    assert (
        abs(samples("out.png", "rgb24") - samples("in.mkv", "rgb24", "trim=end_frame=1")).mean()
        < 10
    )


def test_values_that_are_shown_as_grey_keep_the_sound():
    assert "its luma is used" in apply(make(), "out.mkv --expr in(x,y)/255 --range 0,1").messages
    assert np.array_equal(samples("out.mkv", "gray").ravel(), luma_and_chroma("in.mkv")[0].ravel())
    assert sound("out.mkv") == sound("in.mkv")
