"""The denoiser, from file to file."""

import json
from pathlib import Path

import numpy as np
import pytest
from media import TOP_FIRST, ffmpeg, headrace, luma_psnr, pictures, samples, video

# A slow pan over fine detail and strong colours.
PAN = (
    "-f lavfi -i mandelbrot=s=480x360:r=25:start_scale=0.4,trim=end_frame=1,gblur=1.5,"
    "loop=-1:1,setpts=N/25/TB,crop=320:256:{speed}*n:n*{speed}/3:exact=1,scale={size},format=yuv420p"
)


def make_pan(frames, size="160x128", speed=3):
    ffmpeg(PAN.format(speed=speed, size=size), "-frames:v", frames, "true.y4m")


def test_blocking_and_ringing_are_found_and_lessened():
    make_pan(10)
    ffmpeg("-i true.y4m -c:v mpeg2video -q:v 14 in.mkv")
    result = headrace("denoise in.mkv out.y4m")
    assert "mostly from compression" in result.messages
    ffmpeg("-i in.mkv in.y4m")
    assert luma_psnr("out.y4m", "true.y4m") > luma_psnr("in.y4m", "true.y4m") + 0.7


@pytest.mark.parametrize(("pitch", "turn"), [(0.2652, 0.5), (0.3284, 0.75)], ids=["ntsc", "pal"])
def test_dot_crawl_and_rainbows_are_taken_out(pitch, turn):
    ffmpeg("-f lavfi -i smptebars=s=160x96:r=30,gblur=1.5 -frames:v 6 -pix_fmt yuv444p true.y4m")
    true = samples("true.y4m", "yuv444p").reshape(6, 3, 96, 160).astype(float)
    frame, row, x = np.ogrid[:6, :96, :160]
    # The subcarrier has so many cycles in a sample, and turns so far in a line and in a frame.
    lines = 2 * np.pi * turn * (frame + (row + 1) // 2)
    phase = 2 * np.pi * pitch * x + lines
    edges = np.abs(true - np.roll(true, 2, 3))
    worn = true.copy()
    worn[:, 0] += 0.15 * (edges[:, 1] * np.sin(phase) + edges[:, 2] * np.cos(phase))
    worn[:, 1] += 0.3 * edges[:, 0] * np.cos(lines)
    raw = worn.round().clip(0, 255).astype(np.uint8).tobytes()
    ffmpeg("-f rawvideo -pix_fmt yuv444p -s 160x96 -i - -vf setfield=tff in.y4m", input=raw)
    headrace("run in.y4m out.y4m -f deinterlace --content video --field-order tff -f denoise")
    made = samples("out.y4m", "yuv444p").reshape(12, 3, 96, 160)
    # PAL's rainbows turn too slowly to be told from the picture.
    for plane in [0, 1] if turn == 0.5 else [0]:
        before, after = ((one - true[0])[:, plane, :60].std() for one in (worn, made))
        assert after < 0.6 * before


def test_interlaced_video_stays_so_and_the_noise_is_reported(backend):
    make_pan(8, "96x64")
    ffmpeg(f"-i true.y4m -vf {TOP_FIRST} woven.y4m")
    ffmpeg("-i woven.y4m -vf noise=alls=12:allf=t in.y4m")
    headrace("denoise in.y4m out.y4m --stats stats.json", backend)
    assert video("out.y4m")["field_order"] == "tt"
    before = luma_psnr("in.y4m", "woven.y4m")
    assert luma_psnr("out.y4m", "woven.y4m") > before + 3
    stats = json.loads(Path("stats.json").read_text())
    assert stats["luma_noise"] == pytest.approx(255 / 10 ** (before / 20), rel=0.3)


def test_ranges_join_to_the_whole():
    make_pan(56, "48x32", 1)
    ffmpeg("-i true.y4m -vf noise=alls=12:allf=t in.y4m")
    runs = []
    for bounds in "", "--end 1f", "--start 1f --end 47f", "--start 47f":
        headrace("denoise in.y4m out.y4m --overwrite", bounds)
        runs.append(pictures("out.y4m"))
    assert runs[1] + runs[2] + runs[3] == runs[0]
    assert not set(runs[0]) & set(pictures("in.y4m"))


@pytest.mark.parametrize("strength", ["-1", "5", "much"])
def test_a_strength_out_of_range_is_refused(clip, strength):
    assert (
        "--strength" in headrace("denoise", clip, f"null --strength={strength}", status=2).messages
    )
