import pytest
from media import ffmpeg, headrace, pattern, pictures, video
from pictures import make, psnr_against_zimg

ZIMG_KERNELS = {"nearest": "point", "bicubic": "bicubic:param_a=0:param_b=0.5"}


@pytest.mark.parametrize(
    ("pixel_format", "siting", "size", "kernel"),
    [
        ("yuv420p", "left", "192x144", "spline36"),
        ("yuv420p", "center", "400x300", "spline36"),
        ("yuv420p10le", "topleft", "64x48", "spline36"),
        ("yuv422p16le", "left", "120x200", "spline16"),
        ("yuv411p", "left", "256x96", "lanczos"),
        ("yuva444p", "left", "20x18", "bicubic"),
        ("gbrp12le", "left", "301x99", "bilinear"),
        ("gray", "left", "352x48", "nearest"),
    ],
)
def test_it_is_within_50_db_of_zimg(pixel_format, siting, size, kernel):
    make("in.mkv", pixel_format, f"-chroma_sample_location {siting}")
    headrace(f"scale in.mkv out.mkv --size {size} --kernel {kernel}")
    options = f"f={ZIMG_KERNELS.get(kernel, kernel)}:cin={siting}:c={siting}"
    assert psnr_against_zimg("out.mkv", "in.mkv", options) > 50


@pytest.mark.parametrize(
    ("option", "shape"),
    [
        ("--square-pixels", (768, 576, "1:1")),
        ("--size 360x576", (360, 576, "32:15")),
        ("--size 0x720", (960, 720, "1:1")),
        ("--size 640x0", (640, 480, "1:1")),
    ],
)
def test_the_shape_and_the_colours_that_the_input_implied_are_kept(option, shape):
    ffmpeg(pattern("720x576", 25, 0.04), "-vf setsar=16/15 in.y4m")
    headrace("scale in.y4m out.mkv", option)
    got = video("out.mkv")
    assert (got["width"], got["height"], got["sample_aspect_ratio"]) == shape
    assert got["color_space"] == "bt470bg"


def test_an_unknown_aspect_is_taken_as_square():
    ffmpeg(pattern(), "-vf setsar=0 in.y4m")
    assert "no pixel aspect" in headrace("scale in.y4m out.y4m --square-pixels").messages
    assert pictures("out.y4m") == pictures("in.y4m")


@pytest.mark.parametrize("option", ["", "--size 0x0", "--size 640", "--size 8x8 --square-pixels"])
def test_a_size_that_says_nothing_is_refused(clip, option):
    assert "--size" in headrace("scale", clip, "out.y4m", option, status=2).messages
