"""Containers, codecs, pipes and URLs, in and out."""

import functools
import http.server
import os
import threading
from pathlib import Path

import pytest
from media import (
    MPEG2,
    TOP_FIRST,
    deinterlace,
    ffmpeg,
    luma_psnr,
    pattern,
    pictures,
    streams,
    tone,
    video,
)


@pytest.fixture(scope="module")
def broadcast(tmp_path_factory):
    path = tmp_path_factory.mktemp("broadcast") / "in.ts"
    ffmpeg(pattern("352x288"), tone(), "-vf", TOP_FIRST, MPEG2, "-aspect 16:9 -c:a mp2", path)
    return path


@pytest.mark.parametrize(
    ("output", "codec", "least_psnr"),
    [
        ("out.mkv", "ffv1", 99),
        ("out.avi", "ffv1", 99),
        ("out.mp4", "h264", 40),
        ("out.ts", "h264", 40),
        ("out.mov", "prores", 45),
        ("out.mxf", "prores", 45),
        ("out.mov --codec dnxhr", "dnxhd", 38),
        ("out.vob", "mpeg2video", 40),
        ("OUT.MKV --codec h264 -x qp=0", "h264", 99),
        ("out.mkv --codec prores", "prores", 45),
        ("out.mkv --codec vc2", "dirac", 40),
        ("out.mov --codec h264", "h264", 40),
    ],
)
def test_outputs(broadcast, output, codec, least_psnr):
    deinterlace(broadcast, "reference.y4m")
    deinterlace(broadcast, output)
    path = output.split()[0]
    assert video(path)["codec_name"] == codec
    assert video(path)["r_frame_rate"] == "50/1"
    assert video(path)["display_aspect_ratio"] == "16:9"
    assert video(path).get("field_order", "progressive") == "progressive"
    assert len(streams(path, "audio")) == 1
    assert len(pictures(path)) == 20
    assert luma_psnr(path, "reference.y4m") > least_psnr


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("in.vob", MPEG2),
        ("in.mxf", MPEG2),
        ("in.mp4", "-c:v libx264 -flags +ildct"),
        ("in.avi", "-c:v dvvideo"),
        ("in.dv", "-c:v dvvideo"),
        ("in.mov", "-c:v v210"),
        ("in.drc", "-c:v vc2 -field_order progressive -b:v 50M -strict -1"),
    ],
)
def test_inputs(name, encoding):
    order = "tinterlace=interleave_top,setfield=prog" if name == "in.drc" else TOP_FIRST
    ffmpeg(pattern("720x576", seconds=0.24), "-vf", order, encoding, name)
    deinterlace(name, "out.y4m --method yadif")
    assert pictures("out.y4m") == pictures(name, "yadif=1")
    assert video("out.y4m")["r_frame_rate"] == "50/1"


def test_encoder_options_reach_the_encoder(clip):
    deinterlace(clip, "out.mov -x profile=proxy")
    assert video("out.mov")["profile"] == "Proxy"


def test_a_pixel_format_that_the_codec_lacks_is_widened_with_a_notice(clip):
    ffmpeg("-i", clip, "-vf scale=175:143:interl=1 odd.y4m")
    assert "converted to yuv444p" in deinterlace("odd.y4m out.mp4 --pixel-format keep").messages
    assert (video("out.mp4")["width"], video("out.mp4")["height"]) == (175, 143)


def test_a_y4m_pipe_gives_what_a_file_gives(clip):
    deinterlace(clip, "out.y4m")
    assert deinterlace("- -", input=clip.read_bytes()).stdout == Path("out.y4m").read_bytes()
    with clip.open("rb") as redirected:
        assert deinterlace("- -", stdin=redirected).stdout == Path("out.y4m").read_bytes()


@pytest.mark.parametrize("container", ["matroska", "mp4"])
def test_other_formats_go_through_pipes(broadcast, container):
    result = deinterlace("- - --format", container, input=broadcast.read_bytes())
    Path("piped").write_bytes(result.stdout)
    assert len(pictures("piped")) == 20
    assert len(streams("piped", "audio")) == 1


def test_a_url(broadcast):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=broadcast.parent)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        base = f"http://127.0.0.1:{server.server_port}"
        direct = {"env": os.environ | {"no_proxy": "127.0.0.1"}}
        try:
            fetched = deinterlace(f"{base}/in.ts -", **direct)
            missing = deinterlace(f"{base}/other.ts null", status=1, **direct)
        finally:
            server.shutdown()
    assert fetched.stdout == deinterlace(broadcast, "-").stdout
    assert "404" in missing.messages


def test_names_with_spaces_colons_and_percent_signs(broadcast):
    source, target = Path("pipe:1 é %d.ts"), Path("concat:a b %d.mkv")
    source.write_bytes(broadcast.read_bytes())
    deinterlace(source, target)
    assert len(pictures(target.resolve())) == 20
