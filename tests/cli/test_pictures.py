"""The pictures are FFmpeg's, byte for byte, in the source's own format."""

from pathlib import Path

import pytest
from media import (
    BOTTOM_FIRST,
    MPEG2,
    TOP_FIRST,
    deinterlace,
    ffmpeg,
    ffmpeg_is_9,
    pattern,
    pictures,
    video,
)

EDGES = "" if ffmpeg_is_9() else "--bwdif-edges ffmpeg5"


def make_grainy(path, pixel_format, size="176x144", order=TOP_FIRST, codec="ffv1"):
    filters = f"noise=alls=20:allf=t,{order},scale=s={size}:interl=1,format={pixel_format}"
    ffmpeg(pattern(seconds=0.2), f"-vf {filters} -c:v {codec}", path)


@pytest.mark.parametrize(
    ("pixel_format", "size", "order"),
    [
        ("yuv420p", "176x144", TOP_FIRST),
        ("yuv420p", "67x37", BOTTOM_FIRST),
        ("yuv411p", "180x60", BOTTOM_FIRST),
        ("yuv422p10le", "176x144", TOP_FIRST),
        ("yuv444p16le", "67x37", BOTTOM_FIRST),
        ("gray", "90x50", TOP_FIRST),
    ],
)
@pytest.mark.parametrize("method", ["bwdif", "yadif"])
def test_same_bytes_as_ffmpeg(backend, method, pixel_format, size, order):
    make_grainy("in.mkv", pixel_format, size, order)
    deinterlace("in.mkv out.mkv --method", method, backend, EDGES)
    assert pictures("out.mkv") == pictures("in.mkv", f"{method}=1")
    assert video("out.mkv")["pix_fmt"] == pixel_format


@pytest.mark.parametrize("method", ["bwdif", "yadif"])
def test_frame_rate_and_a_forced_field_order(clip, method):
    deinterlace(clip, "out.y4m --rate frame --field-order bff --method", method)
    assert pictures("out.y4m") == pictures(clip, f"{method}=0:1")
    assert video("out.y4m")["r_frame_rate"] == "25/1"


def test_the_edges_are_those_of_current_ffmpeg_by_default():
    make_grainy("in.mkv", "yuv422p10le")
    default, new, old = (
        deinterlace("in.mkv - --method bwdif", edges).stdout
        for edges in ("", "--bwdif-edges ffmpeg9", "--bwdif-edges ffmpeg5")
    )
    assert default == new != old


def test_a_lone_frame(clip):
    ffmpeg("-i", clip, "-frames:v 1 in.y4m")
    deinterlace("in.y4m out.y4m --method bwdif")
    assert pictures("out.y4m") == pictures("in.y4m", "bwdif")


def test_bob_keeps_each_field(clip):
    deinterlace(clip, "out.y4m --method bob")
    assert pictures("out.y4m", "field=top")[0::2] == pictures(clip, "field=top")
    assert pictures("out.y4m", "field=bottom")[1::2] == pictures(clip, "field=bottom")


@pytest.mark.parametrize(
    ("packed", "planar"),
    [
        ("uyvy422", "yuv422p"),
        ("yuyv422", "yuv422p"),
        ("nv12", "yuv420p"),
        ("nv21", "yuv420p"),
        ("bgr24", "gbrp"),
        ("yuv422p10be", "yuv422p10le"),
    ],
)
def test_packed_input_is_unpacked_without_loss(packed, planar):
    make_grainy("planar.nut", planar, codec="rawvideo")
    ffmpeg(f"-i planar.nut -pix_fmt {packed} -c:v rawvideo packed.nut")
    deinterlace("packed.nut out.nut --codec rawvideo --method bwdif --field-order tff", EDGES)
    assert pictures("out.nut") == pictures("planar.nut", "bwdif=1:0")
    assert video("out.nut")["pix_fmt"] == planar


def test_the_container_gives_the_order_for_a_codec_without_flags():
    ffmpeg(pattern(), f"-vf format=yuv422p,{BOTTOM_FIRST} -c:v ffvhuff -field_order bb in.mkv")
    assert "bottom field first" in deinterlace("in.mkv null").messages


def test_the_field_order_is_followed_frame_by_frame():
    halves = [
        ffmpeg(pattern(), "-vf", order, MPEG2, "-f mpeg2video -")
        for order in (TOP_FIRST, BOTTOM_FIRST)
    ]
    Path("in.m2v").write_bytes(b"".join(halves))
    result = deinterlace("in.m2v out.y4m --method bwdif")
    assert pictures("out.y4m") == pictures("in.m2v", "bwdif")
    assert "10 video, top field first; 10 video, bottom field first" in result.messages


@pytest.mark.parametrize(
    "tuning", ["--batch 1 --queue-depth 1 --readers 1", "--batch 3 --readers 5"]
)
def test_tuning_never_changes_the_output(clip, backend, tuning):
    assert deinterlace(clip, "-", backend, tuning).stdout == deinterlace(clip, "-").stdout


class TestSizeChange:
    @pytest.fixture(autouse=True)
    def make_input(self):
        for name, size in (("small.m2v", "176x144"), ("large.m2v", "352x288")):
            ffmpeg(pattern(size), "-vf", TOP_FIRST, MPEG2, name)
        Path("in.m2v").write_bytes(Path("small.m2v").read_bytes() + Path("large.m2v").read_bytes())

    @pytest.mark.parametrize("output", ["out.mkv", "out.y4m"])
    def test_no_field_is_lost_and_rescaling_is_announced(self, backend, output):
        result = deinterlace("in.m2v", output, "--method bwdif --quiet", backend)
        assert "352x288" in result.messages
        assert "rescaled" in result.messages
        frames = pictures(output)
        assert len(frames) == 40
        assert frames[:20] == pictures("small.m2v", "bwdif")

    def test_splitting_keeps_both_sizes(self):
        deinterlace("in.m2v out.mkv --method bwdif --size-change split")
        assert pictures("out.mkv") == pictures("small.m2v", "bwdif")
        assert pictures("out.2.mkv") == pictures("large.m2v", "bwdif")
        assert float(video("out.2.mkv")["start_time"]) == 0
