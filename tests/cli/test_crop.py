"""Cropping, and the interlaced files that it is the first to write."""

import re
from itertools import pairwise
from pathlib import Path

import pytest
from media import (
    BOTTOM_FIRST,
    TOP_FIRST,
    ffmpeg,
    headrace,
    pattern,
    pictures,
    probe,
    times,
    turned,
    video,
)
from pictures import planes


def field_orders(path):
    frames = probe(path, "-select_streams v -show_entries frame=interlaced_frame,top_field_first")
    return {
        "pbpt"[one["interlaced_frame"] + 2 * one["top_field_first"]] for one in frames["frames"]
    }


def test_given_edges_go_and_the_pixel_aspect_stays():
    ffmpeg(pattern(), "-vf setsar=16/15 in.y4m")
    headrace("crop in.y4m out.y4m --edges 8,2,4,6")
    assert pictures("out.y4m") == pictures("in.y4m", "crop=164:136:8:2")
    assert video("out.y4m")["sample_aspect_ratio"] == "16:15"


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_edges_and_sizes_are_as_players_show_them(degrees):
    ffmpeg(pattern(), "-vf pad=200:160:20:4 -qp 0 flat.mp4")
    turned("flat.mp4", degrees, "in.mp4")
    headrace("crop in.mp4 given.mp4 --edges 8,2,4,6 -x qp=0")
    assert pictures("given.mp4") == pictures("in.mp4", "crop=iw-12:ih-8:8:2")

    edges = re.search(r"--edges \S+", headrace("crop in.mp4 found.mp4 -x qp=0").messages)[0]
    headrace("crop in.mp4 again.mp4 -x qp=0", edges)
    assert pictures("found.mp4") == pictures("again.mp4")

    headrace("scale in.mp4 small.mp4 --size 48x32")
    ffmpeg("-i small.mp4 shown.y4m")
    assert (video("shown.y4m")["width"], video("shown.y4m")["height"]) == (48, 32)
    assert "rotation" in headrace("scale in.mp4 one.png --size 48x32 --end 1f").messages


@pytest.mark.parametrize("pixel_format", ["yuv420p", "yuv422p10le", "gbrp", "gray"])
def test_black_borders_are_found_after_a_fade(pixel_format):
    filters = (
        f"fade=in:10:10,format=yuv444p,pad=200:192:8:28,format={pixel_format},noise=alls=5:allf=t"
    )
    ffmpeg(pattern(rate=10, seconds=4), f"-vf {filters},format={pixel_format} -c:v ffv1 in.mkv")
    assert "--edges 8,28,16,20" in headrace("crop in.mkv out.mkv").messages
    assert pictures("out.mkv") == pictures("in.mkv", "crop=176:144:8:28")


@pytest.mark.parametrize(
    ("edges", "cause"),
    [
        ("3,0,0,0", "2,0,0,0 and 4,0,0,0"),
        ("0,2,0,0", "of each field"),
        ("100,0,76,0", "leaves nothing"),
        ("1,2,3", "four whole numbers"),
    ],
)
def test_impossible_edges_are_refused(clip, edges, cause):
    assert cause in headrace("crop", clip, "out.mkv --edges", edges, status=(1, 2)).messages
    assert not Path("out.mkv").exists()


@pytest.mark.parametrize(
    "output", ["out.y4m", "out.mkv", "out.avi", "out.mp4", "out.mov", "out.ts --codec mpeg2"]
)
@pytest.mark.parametrize(("top", "order"), [(2, "b"), (1, "t")])
def test_the_file_has_the_field_order(output, top, order):
    ffmpeg(pattern(), f"-vf format=yuv422p,{BOTTOM_FIRST} in.y4m")
    headrace("crop in.y4m", output, f"--edges 0,{top},0,{4 - top}")
    assert field_orders(output.split()[0]) == {order}


@pytest.mark.parametrize("height", [48, 46])
def test_an_encoder_s_own_conversion_keeps_the_fields_apart(height):
    stripes = "geq=lum=128:cb='64+128*mod(Y,2)':cr=128:i=n,setfield=tff"
    ffmpeg(pattern(f"64x{height}"), f"-vf format=yuv422p,{stripes} in.y4m")
    headrace("crop in.y4m out.mp4 --edges 0,0,0,0")
    blue = 255 * planes("out.mp4")[1].reshape(-1, 2, 32)
    assert abs(blue - [[64], [192]]).max() < 4


@pytest.mark.parametrize("middle", ["step.y4m", "step.mkv"])
def test_steps_run_one_by_one_give_the_chain_s_bytes(middle, backend):
    ffmpeg(pattern(), f"-vf format=yuv422p,{TOP_FIRST} in.y4m")
    steps = ["crop --edges 2,1,0,3", "scale --size 200x120", "deinterlace --method bwdif"]
    headrace("run in.y4m chain.y4m", *(f"-f {step}" for step in steps), backend)
    names = ["in.y4m", f"1{middle}", f"2{middle}", "steps.y4m"]
    for step, source, result in zip(steps, names, names[1:], strict=False):
        headrace("run", source, result, "-f", step, backend)
    assert pictures("steps.y4m") == pictures("chain.y4m")


def test_soft_telecine_keeps_its_times(real):
    source = real / "telecine_soft.ts"
    headrace("crop", source, "out.mkv --edges 0,0,640,400", status=(0, 3))
    got = times("out.mkv")
    steps = {round((b - a) * 59.94) for a, b in pairwise(got)}
    assert steps == {2, 3}
