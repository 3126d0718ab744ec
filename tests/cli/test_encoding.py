"""Encoders that work side by side, and those in hardware."""

import subprocess
from pathlib import Path

import pytest
from media import HEADRACE, deinterlace_fast, ffmpeg, luma_psnr, pattern, pictures, times


def encode(clip, name, codec, threads):
    """Not through media.py, which may set the threads itself."""
    options = f"--method bwdif --backend cpu --quiet --codec {codec} --threads {threads}"
    subprocess.run([HEADRACE, "deinterlace", clip, name, *options.split()], check=True)


@pytest.mark.parametrize("codec", ["ffv1", "prores"])
def test_several_encoders_write_the_packets_of_one(clip, codec):
    for threads in (1, 3):
        encode(clip, f"{threads}.mkv", codec, threads)
    alone, pooled = (ffmpeg(f"-i {n}.mkv -c copy -f framemd5 -") for n in (1, 3))
    assert pooled == alone
    assert len(pictures("3.mkv")) == 20


@pytest.mark.parametrize("codec", ["h264", "hevc", "mpeg2", "mpeg4", "vp9", "vc2"])
def test_threads_do_not_change_the_encoded_pictures(codec):
    rolling = "noise=alls=30,scroll=v=0.09"
    ffmpeg(pattern("96x384", seconds=0.5), "-vf", rolling, "in.y4m")
    for threads in (1, 3, 12):
        encode("in.y4m", f"{threads}.mkv", codec, threads)
    assert pictures("1.mkv") == pictures("3.mkv") == pictures("12.mkv")


def test_vc2_pictures_are_numbered_in_order(clip):
    deinterlace_fast(clip, "exact.y4m")
    encode(clip, "out.mkv", "vc2", 3)
    units = ffmpeg("-i out.mkv -c copy -f data -map 0:v -").split(b"BBCD\xe8")[1:]
    assert [int.from_bytes(unit[8:12], "big") for unit in units] == list(range(20))
    assert times("out.mkv") == pytest.approx([n / 50 for n in range(20)])
    assert luma_psnr("out.mkv", "exact.y4m") > 40


@pytest.mark.parametrize("codec", ["h264_nvenc", "h264_vaapi"])
def test_a_hardware_encoder_works_or_says_what_it_lacks(clip, codec):
    result = deinterlace_fast(clip, "out.mkv --codec", codec, status=(0, 1, 2))
    if result.returncode == 0:
        assert len(pictures("out.mkv")) == 20
    else:
        causes = ("needs hardware", "its own device's memory", "has no video encoder")
        assert any(cause in result.messages for cause in causes), result.messages
        assert not list(Path().iterdir())
