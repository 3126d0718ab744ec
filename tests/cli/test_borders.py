"""What the search for borders takes, and what it leaves."""

import re
from pathlib import Path

import numpy as np
import pytest
from media import ffmpeg, headrace, pattern
from tapes import BLACK, blanked, scenery, switched, write_capture


def edges_of(name, **options):
    found = re.search(r"--edges (\S+)", headrace("crop", name, "null", **options).messages)
    return tuple(map(int, found[1].split(","))) if found else (0, 0, 0, 0)


def edges_in(luma, piped=False, **wear):
    write_capture("in.y4m", luma, **wear)
    return edges_of("-", input=Path("in.y4m").read_bytes()) if piped else edges_of("in.y4m")


def letterboxed(luma, bar=24):
    luma[:, :bar] = luma[:, -bar:] = BLACK
    return luma


@pytest.mark.parametrize(
    ("kind", "lines"), [("shifted", 4), ("skewed", 8), ("torn", 16), ("noise", 6)]
)
def test_head_switching_noise_and_soft_blanking_go(kind, lines):
    assert edges_in(switched(blanked(scenery()), kind, lines)) == (6, 0, 6, lines)


def test_head_switching_noise_beside_and_inside_black():
    beside = switched(scenery(), "shifted", 6, above=4)
    beside[:, -4:] = BLACK
    assert edges_in(beside) == (0, 0, 0, 10)
    assert edges_in(switched(letterboxed(scenery()), "noise", 6)) == (0, 24, 0, 24)


def test_a_tear_in_a_plain_picture_shows_in_the_blanking():
    plain = np.full((4, 144, 720), 150.0)
    assert edges_in(switched(blanked(plain), "torn")) == (6, 0, 6, 8)
    plain[:, -8:, :20] = BLACK
    assert edges_in(blanked(plain)) == (6, 0, 6, 0)


@pytest.mark.parametrize("noise", [0, 60])
def test_snow_and_plain_screens_do_not_count_and_a_title_does(noise):
    luma = blanked(letterboxed(scenery()))
    luma[2] = np.random.default_rng(4).normal(120 if noise else 41, noise, luma[2].shape)
    assert edges_in(luma) == (6, 24, 6, 24)
    luma[2, 8:20, 70:100] = 235
    assert edges_in(luma)[1] <= 8


def test_half_lines_and_data_lines_go_and_dropouts_do_not_count():
    luma = blanked(scenery())
    luma[:, 0, :90] = luma[:, -1, 90:] = BLACK
    luma[:, 2] = np.resize(np.repeat([BLACK, 200], 12), 176)
    luma[3, 70, :60] = 235
    assert edges_in(luma, noise=6) == (6, 4, 6, 2)


@pytest.mark.parametrize("band", ["navy", "black"])
def test_a_ticker_stays(band):
    text = f"drawtext=text='{'Markets close higher. ' * 5}':fontsize=14:fontcolor=white"
    ticker = f"drawbox=y=ih-14:h=14:c={band}:t=fill,{text}:x=-9*n:y=h-13"
    ffmpeg(pattern(rate=25), "-vf", [ticker], "in.y4m")
    assert edges_of("in.y4m") == (0, 0, 0, 0)


@pytest.mark.parametrize("size", [11, 16])
def test_small_subtitles_low_in_a_bar_are_no_noise(size):
    text = "The quick brown fox jumps over 12 lazy dogs while"
    subtitle = f"drawtext=text='{text}':fontsize={size}:fontcolor=white:x=(w-tw)/2:y=h-{size + 6}"
    ffmpeg(
        pattern("720x432", seconds=0.06),
        "-vf",
        [f"pad=720:576:0:72,{subtitle},noise=alls=8:allf=t"],
        "in.y4m",
    )
    _, top, _, bottom = edges_of("in.y4m")
    assert top == 72
    assert bottom <= 8


def test_grain_that_repeats_is_no_tear():
    ffmpeg("-f lavfi -i color=gray:s=720x144:d=0.4 -vf noise=alls=20:allf=t in.y4m")
    assert edges_of("in.y4m") == (0, 0, 0, 0)


def test_a_night_sky_is_no_bar():
    luma = scenery()
    luma[:, :40] = BLACK + 2
    assert edges_in(luma) == (0, 0, 0, 0)


def test_slanting_and_repeating_patterns_are_no_tear():
    y, x = np.indices((144, 176))
    stripes = 128 + 80 * np.sin((x + 4 * y) / 9)
    squares = np.where((x // 8 + (y >= 136)) % 2, 200, 60)
    corner = np.where(x + 10 * y > 1480, 220, scenery(1)[0])
    for picture in (stripes, squares, corner):
        assert edges_in(np.stack([picture] * 4)) == (0, 0, 0, 0)


def test_a_brief_subtitle_in_a_bar_stays():
    luma = letterboxed(scenery(240, 96, 96), 16)
    luma[128:132, 84:90, 30:60] = 235
    assert edges_in(luma) == (0, 16, 0, 6)


def test_a_pipe_that_starts_dark_loses_no_picture():
    title = np.full((4, 144, 176), BLACK)
    title[:, 40:104, 30:146] = 200
    night = scenery(4)
    night[:, :40] = BLACK + 2
    credit = np.full((4, 144, 176), BLACK)
    credit[:, 50:94, 2:-2] = np.resize(np.repeat([BLACK, 200], [40, 24]), 172)
    for opening in (np.full((4, 144, 176), BLACK), title, night, credit):
        luma = np.concatenate([opening.repeat(7, 0), scenery(4)])
        assert edges_in(luma, piped=True) == (0, 0, 0, 0)
    assert edges_in(blanked(letterboxed(scenery())), piped=True) == (6, 24, 6, 24)


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("in.mp4", "libx264 -preset ultrafast -g 1000"),
        ("in.mkv", "libx264 -preset ultrafast -g 20"),
        ("in.ts", "mpeg2video -q:v 2"),
        ("in.m2v", "mpeg2video -q:v 2"),
        ("in.avi", "ffv1"),
    ],
)
def test_samples_come_from_the_whole_file(name, codec):
    narrow = "drawbox=h=24:c=black:t=fill:enable='lt(t,9)'"
    ffmpeg(
        pattern("64x48", 25, 12),
        "-vf",
        [f"pad=64:80:0:16,{narrow},fade=in:5:5"],
        "-c:v",
        codec,
        name,
    )
    assert edges_of(name) == (0, 16, 0, 16)
