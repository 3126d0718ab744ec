import numpy as np
import pytest
from media import headrace, video
from pictures import make, planes, psnr_against_zimg


@pytest.mark.parametrize(
    ("source", "options", "zimg"),
    [
        ("yuv420p", "yuv444p16le", ""),
        ("yuv422p10le", "yuv420p", "c=left"),
        ("yuv411p", "yuv420p --siting topleft", "c=topleft"),
        ("yuv444p", "yuv440p", ""),
        ("yuv420p", "yuv420p10 --matrix bt709", "m=709"),
        ("yuv420p10le", "yuv422p --matrix bt2020 --range full", "m=2020_ncl:r=full"),
        ("yuv420p", "rgb48", "m=gbr:r=full"),
        ("yuv420p", "yuvj420p", "r=full"),
        ("gbrp", "yuv420p10 --matrix bt709", "min=gbr:rin=full:m=709:r=limited:c=left"),
        ("yuv422p", "gbrp10 --input-matrix bt709 --input-range full", "min=709:rin=full:m=gbr"),
    ],
)
def test_it_is_within_50_db_of_zimg(source, options, zimg):
    make("in.mkv", source, "-chroma_sample_location left")
    headrace("format in.mkv out.mkv --dither none --pixel-format", options)
    given = "f=spline36:cin=left:min=470bg:rin=limited:m=470bg:pin=709:p=709:tin=709:t=709"
    assert psnr_against_zimg("out.mkv", "in.mkv", f"{given}:{zimg}") > 50


def test_the_result_is_tagged():
    make("in.mkv", "yuv422p")
    headrace("format in.mkv out.mkv --pixel-format yuv420p --matrix bt709 --range full")
    tags = [video("out.mkv")[key] for key in ("color_space", "color_range", "chroma_location")]
    assert tags == ["bt709", "pc", "left"]


def test_alpha_is_added_opaque_and_grey_gains_no_colour():
    make("in.mkv", "gray")
    headrace("format in.mkv out.mkv --pixel-format yuva420p10")
    luma, blue, red, alpha = planes("out.mkv")
    assert abs(luma * 1023 - 64 - planes("in.mkv")[0] * 876).max() < 0.51
    assert np.all(blue == 512 / 1023)
    assert np.all(red == 512 / 1023)
    assert np.all(alpha == 1)


@pytest.mark.parametrize("name", ["nv12", "yuv420p7", "yuv420p10be", "p010"])
def test_other_pixel_formats_are_refused(clip, name):
    assert name in headrace("format", clip, "out.mkv --pixel-format", name, status=2).messages
