"""What the window shows, read back from the X server."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from jobs import wait_until
from media import HEADRACE, ROOT, TOP_FIRST, ffmpeg, headrace, pattern, simulate, turned
from viewing import colours

# Red, green and blue of each patch in a row of eight.
COLOURS = np.array([[0, 0, 0], [255, 255, 255], [200, 30, 30], [30, 200, 30],
                    [30, 30, 200], [128, 128, 128], [220, 180, 40], [60, 160, 190]])  # fmt: skip
PATCHES = COLOURS[None].repeat(64, 0).repeat(16, 1).astype(np.uint8)


def encode(rgb, path, filters, tags=""):
    source = f"-f rawvideo -pix_fmt rgb24 -s {rgb.shape[1]}x{rgb.shape[0]} -i -"
    ffmpeg(source, "-vf", filters, tags, "-c:v ffv1", path, input=rgb.tobytes())


def still(desktop, *job):
    """A lone picture stays in its window."""
    with desktop.play(*job) as window:
        wait_until(lambda: window.picture().any())
        picture = window.picture()
        assert "1 picture shown" in window.quit()
    return picture


def last_picture(desktop, *job):
    headrace(*job, "--untimed --screenshot last.png", env=os.environ | desktop.environment)
    return colours("last.png")[0]


UNCHANGED = "--edges 0,0,0,0 --aspect keep"


@pytest.mark.parametrize(
    ("pixels", "matrix", "tag", "levels"),
    [
        ("yuv420p", "bt601", "smpte170m", "tv"),
        ("yuv420p", "bt709", "bt709", "tv"),
        ("yuv422p10le", "bt709", "bt709", "pc"),
        ("yuv444p16le", "bt2020", "bt2020nc", "tv"),
        ("yuv411p", "bt601", "unknown", "tv"),
        ("yuva420p", "bt601", "bt470bg", "pc"),
        ("gbrp12le", "bt601", "rgb", "pc"),
    ],
)
def test_colours_follow_the_matrix_and_the_range(desktop, pixels, matrix, tag, levels):
    scale = f"scale=out_color_matrix={matrix}:out_range={levels}:flags=area+accurate_rnd"
    filters = f"{scale},format={pixels}"
    encode(PATCHES, "in.mkv", filters, f"-colorspace {tag} -color_range {levels}")
    picture = still(desktop, "crop in.mkv screen", UNCHANGED)
    assert picture.shape == PATCHES.shape
    assert abs(picture[32, 8::16] - COLOURS).max() <= 2


def test_hdr_is_brought_down_to_the_display(desktop):
    # In PQ, 58% is the reference white and 75% is 1,000 cd/m2; in HLG they are 75% and 100%.
    for transfer, signals in [("smpte2084", [0, 148, 192]), ("arib-std-b67", [0, 191, 255])]:
        greys = np.array(signals, np.uint8)[None, :, None].repeat(16, 0).repeat(16, 1).repeat(3, 2)
        encode(greys, "in.mkv", "format=yuv444p10le", f"-color_trc {transfer}")
        shown = still(desktop, "crop in.mkv screen", UNCHANGED)[8, 8::16]
        assert abs(shown - [[0], [194], [255]]).max() <= 3


def test_each_sample_is_in_its_place(desktop, backend):
    ffmpeg(
        pattern("175x99"),
        "-vf format=rgb24,scale=175:99,setsar=1,format=yuv444p -frames:v 1 in.y4m",
    )
    picture = still(desktop, "crop in.y4m screen", UNCHANGED, backend)
    assert abs(picture - colours("in.y4m")[0]).max() <= 3


@pytest.mark.parametrize(("siting", "middle"), [("420mpeg2", 15), ("420jpeg", 15.5)])
def test_chroma_lies_where_the_tag_says(desktop, siting, middle):
    blue = np.full((8, 16), 128, np.uint8)
    blue[:, 8:] = 168
    planes = bytes([126] * 512) + blue.tobytes() + bytes([128] * 128)
    Path("in.y4m").write_bytes(f"YUV4MPEG2 W32 H16 F25:1 C{siting}\nFRAME\n".encode() + planes)
    row = still(desktop, "crop in.y4m screen", UNCHANGED)[8, :, 2]
    assert np.interp((row[0] + row[-1]) / 2, row, np.arange(32)) == pytest.approx(middle, abs=0.1)


def test_the_window_has_the_pictures_shape_and_rotation(desktop):
    encode(PATCHES, "wide.mkv", "format=yuv444p,setsar=2")
    picture = still(desktop, "crop wide.mkv screen", UNCHANGED)
    assert picture.shape == (64, 256, 3)
    assert abs(picture[32, 16::32] - COLOURS).max() <= 2

    ffmpeg("-i wide.mkv -vf setsar=1 -qp 0 flat.mp4")
    for degrees in 90, 180, 270:
        turned("flat.mp4", degrees, "turned.mp4")
        expected = ffmpeg("-i turned.mp4 -pix_fmt rgb24 -f rawvideo -")
        picture = still(desktop, "crop turned.mp4 screen", UNCHANGED)
        assert picture.shape[0] == (64 if degrees == 180 else 128)
        assert abs(picture.ravel() - np.frombuffer(expected, np.uint8)).max() <= 3


def test_a_large_picture_is_fitted_without_aliasing(desktop):
    stripes = np.zeros((480, 2000, 3), np.uint8)
    stripes[:, ::2] = 255
    encode(stripes, "in.mkv", "format=gray")
    picture = still(desktop, "crop in.mkv screen", UNCHANGED)
    assert picture.shape == (154, 640, 3)
    # A mean over 3.125 samples. Interpolation alone would give all from black to white.
    assert abs(picture - 128).max() <= 41


@pytest.mark.parametrize("dtype", ["u1", "i2", "f8"])
def test_arrays_look_as_they_do_in_a_png(desktop, dtype):
    values = np.random.default_rng(0).uniform(0, 250, (1, 40, 50)).astype(dtype)
    values[0, 3, 4] = np.nan if dtype == "f8" else 0
    np.save("in.npy", values)
    for flags in "", "--range 50,100":
        job = f"--expr in(x,y) --out-dtype {values.dtype} --backend cpu {flags}"
        headrace("apply in.npy out.png --overwrite", job)
        assert abs(still(desktop, "apply in.npy screen", job) - colours("out.png")[0]).max() <= 1


def test_a_map_of_sound_looks_as_it_does_in_a_png(desktop):
    simulate("room.wav --array respeaker --direction 30,0 --rate 16000 --seconds 0.2")
    job = "--array respeaker --grid=-1,1,-1,1,1,0.2 --band 2000"
    headrace("beam map room.wav map.png", job)
    shown, expected = still(desktop, "beam map room.wav screen", job), colours("map.png")[0]
    assert abs(shown.mean((0, 1)) - expected.mean((0, 1))).max() < 1


def test_smoke_ends_on_its_last_picture(desktop):
    job = "--size 32x32 --picture 64x64 --steps 12"
    headrace("smoke out.y4m", job)
    ffmpeg("-i out.y4m -vf select=eq(n\\,11) expected.png")
    shown = last_picture(desktop, "smoke screen", job)
    assert shown.max() > 50
    assert abs(shown - colours("expected.png")[0]).mean() < 2


def test_motion_shows_its_overlay(desktop):
    ffmpeg(pattern(), "in.y4m")
    job = "motion in.y4m --overlay screen --stats stats.json"
    headrace(job, env=os.environ | desktop.environment)
    stats = json.loads(Path("stats.json").read_text())
    assert stats["pictures_shown"] + stats["pictures_dropped"] == 20
    assert not Path("screen").exists()


def test_headless_egl_has_the_same_pixels_and_cuda_downloads_none(backend):
    ffmpeg(pattern(), "-vf", f"format=yuv444p,{TOP_FIRST}", "in.y4m")
    job = f"--method bwdif --content video --field-order tff {backend}"
    headrace("deinterlace in.y4m out.y4m", job)
    ffmpeg("-i out.y4m -vf select=eq(n\\,19) expected.png")
    environment = os.environ | {"SDL_VIDEODRIVER": "offscreen"}
    headrace("play in.y4m --untimed --screenshot last.png --stats stats.json", job, env=environment)
    assert abs(colours("last.png")[0] - colours("expected.png")[0]).max() <= 3
    stats = json.loads(Path("stats.json").read_text())
    assert stats["pictures_shown"] == 20
    assert stats["interop"] == ("cuda" in backend)
    if stats["interop"]:
        assert stats["stages"]["download"]["bytes"] == 0


def test_with_no_display_the_error_suggests_the_page():
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "XDG_RUNTIME_DIR", "SDL_VIDEODRIVER")
    environment = {key: value for key, value in os.environ.items() if key not in hidden}
    for job in "play missing.avi", "smoke screen":
        messages = headrace(job, status=1, env=environment).messages
        assert "no display" in messages
        assert "--view" in messages


def test_the_program_starts_without_sdl_or_opengl():
    needed = subprocess.check_output(["readelf", "-d", HEADRACE], text=True)
    assert "libavformat" in needed
    assert not any(name in needed for name in ("libSDL", "libGL", "libEGL", "libOpenGL", "libX11"))


@pytest.mark.parametrize(
    ("job", "cause"),
    [
        ("play", "IN is required"),
        ("play a.avi b.mkv", "'b.mkv' is a name too many"),
        ("play a.avi --codec h264", "--codec is for a file"),
        ("deinterlace a.avi b.mkv --untimed", "is for the output screen"),
        ("beam simulate screen --array respeaker --direction 0,0", "gives sound"),
        (f"restore {ROOT}/docs screen", "shows one input"),
    ],
)
def test_mistakes_are_named(job, cause):
    assert cause in headrace(job, status=2).messages
