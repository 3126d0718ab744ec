"""An input opens the files and URLs that it names only with --follow-links."""

import http.server
import os
import shutil
import struct
import threading
from pathlib import Path

import h5py
import numpy as np
import pytest
from arrays import assert_same, noise
from copying import copy, read
from media import deinterlace_fast, ffmpeg, pattern, remap, steer

FLAG = "--follow-links"
FRAMES = noise((3, 4, 6), "u2")


def restore(*arguments, **options):
    return deinterlace_fast(*arguments, "- --backend cpu", **options)


def hls(segment):
    return f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:0.2,\n{segment}\n#EXT-X-ENDLIST\n"


def dash(segment):
    return f"""<MPD profiles="urn:mpeg:dash:profile:isoff-on-demand:2011" type="static"
        mediaPresentationDuration="PT1S"><Period><AdaptationSet mimeType="video/mp4">
        <Representation id="1" bandwidth="1"><BaseURL>{segment}</BaseURL></Representation>
        </AdaptationSet></Period></MPD>"""


def concat(segment):
    return f"ffconcat version 1.0\nfile '{segment}'\n"


def reference_movie(target):
    """A copy of a MOV file's index, whose track's data is an alias of that file."""
    movie = target.read_bytes()
    index = bytearray(movie[movie.rindex(b"moov") - 4 :])
    path = os.fsencode(target) + b"\0" * (len(os.fsencode(target)) % 2)
    alias = struct.pack(">4s134xhh16xhh", b"alis", -1, -1, 2, len(path)) + path + b"\xff\xff\0\0"
    at = 0
    for parent in (b"moov", b"trak", b"mdia", b"minf", b"dinf", b"dref", b"url "):
        at = index.index(parent, at) - 4
        struct.pack_into(">I", index, at, struct.unpack_from(">I", index, at)[0] + len(alias) - 8)
    index[at + 4 : at + 12] = alias
    return bytes(index)


@pytest.fixture(scope="module")
def parts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("parts")
    outputs = [["-c:v", "mpeg4", folder / name] for name in ("part.ts", "part.mov")]
    ffmpeg(pattern("32x32", 25, 0.2), *outputs, "-movflags frag_keyframe", folder / "part.mp4")
    return folder


@pytest.fixture(autouse=True)
def parts_here(parts, work_in_a_scratch_folder):
    shutil.copytree(parts, ".", dirs_exist_ok=True)


@pytest.fixture
def server(monkeypatch):
    """Serves the working folder, and lists what was asked for."""
    requests = []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requests.append(self.path)

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{running.server_port}", requests
        running.shutdown()


@pytest.mark.parametrize(
    ("name", "listing", "part"),
    [("in.m3u8", hls, "part.ts"), ("in.mpd", dash, "part.mp4"), ("in.avi", concat, "part.mov")],
)
def test_a_playlist_needs_the_flag(name, listing, part):
    Path(name).write_text(listing(Path(part).resolve()))
    assert FLAG in restore(name, status=1).messages
    assert FLAG in restore("-", input=Path(name).read_bytes(), status=1).messages
    assert restore(name, FLAG).stdout == restore(part).stdout


@pytest.mark.parametrize("missing", [0, 2])
def test_a_missing_segment_is_damage(missing):
    ffmpeg(pattern("32x32", 25, 3), "-c:v mpeg2video -g 25 -hls_time 1 in.m3u8")
    os.remove(f"in{missing}.ts")
    assert f"open segment {missing}" in restore("in.m3u8", FLAG, status=3).messages


def test_a_local_playlist_makes_no_request_without_the_flag(server):
    base, requests = server
    Path("in.m3u8").write_text(hls(f"{base}/part.ts"))
    assert FLAG in restore("in.m3u8", status=1).messages
    assert FLAG in restore(f"file://{Path('in.m3u8').resolve()}", status=1).messages
    assert requests == []
    assert restore("in.m3u8", FLAG).stdout == restore("part.ts").stdout
    assert "/part.ts" in requests


@pytest.mark.parametrize(
    ("name", "listing", "part"), [("in.m3u8", hls, "part.ts"), ("in.mpd", dash, "part.mp4")]
)
def test_a_url_fetches_its_segments_and_never_a_file(server, name, listing, part):
    url = f"{server[0]}/{name}"
    Path(name).write_text(listing(part))
    assert restore(url).stdout.count(b"FRAME") == 10
    Path(name).write_text(listing(Path(part).resolve().as_uri()))
    assert restore(url, FLAG, status=1).stdout == b""


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("sdp", "v=0\nc=IN IP4 127.0.0.1\nm=video 0 RTP/AVP 32\n"),
        ("vobsub", "# VobSub index file, v7\n"),
    ],
    ids=["sdp", "vobsub"],
)
def test_other_lists_are_refused(kind, text):
    if f" {kind} ".encode() not in ffmpeg("-demuxers"):
        pytest.skip(f"this FFmpeg lacks {kind}")
    Path("in.mp4").write_text(text)
    assert f"({kind}); if you trust it, add {FLAG}" in restore("in.mp4", status=1).messages


def test_a_reference_movie_needs_the_flag():
    Path("in.mov").write_bytes(reference_movie(Path("part.mov").resolve()))
    assert FLAG in restore("in.mov", status=1).messages
    assert restore("in.mov", FLAG).stdout == restore("part.mov").stdout


def test_a_pictures_name_is_no_pattern():
    ffmpeg(pattern("32x32", 25, 0.2), "-pix_fmt gray p%d.png")
    shutil.copy("p1.png", "p%d.png")
    assert restore("p%d.png").stdout == restore("p1.png").stdout


def save_linked(kind, name, values, path="in.h5"):
    """As the one dataset of `path`, with its values in another file of the working folder."""
    values.tofile("other.raw")
    Path(path).parent.mkdir(exist_ok=True)
    other_name = os.path.abspath("other.h5")
    with h5py.File(other_name, "w") as other, h5py.File(path, "w") as file:
        other["group/values"] = values
        if kind == "link":
            file[name] = h5py.ExternalLink(other_name, "group/values")
        elif kind == "soft link":
            file["door"] = h5py.ExternalLink(other_name, "group")
            file[name] = h5py.SoftLink("/door/values")
        elif kind == "storage":
            outside = [("other.raw", 0, values.nbytes)]
            file.create_dataset(name, values.shape, values.dtype, external=outside)
        else:
            layout = h5py.VirtualLayout(values.shape, values.dtype)
            layout[:] = h5py.VirtualSource(other["group/values"])
            file.create_virtual_dataset(name, layout)


@pytest.mark.parametrize("kind", ["link", "soft link", "storage", "virtual"])
def test_hdf5_frames_outside_the_folder_need_the_flag(kind):
    save_linked(kind, "data", FRAMES, "scan/in.h5")
    np.save("same.npy", np.mgrid[:4, :6].astype(float))
    rest = "out.npy --map same.npy --interpolation nearest --backend cpu"
    for name in ("scan/in.h5", "scan/in.h5:/data"):
        assert FLAG in remap(name, rest, status=1).messages
    remap("scan/in.h5:/data", rest, FLAG)
    assert_same(np.load("out.npy"), FRAMES)


@pytest.mark.parametrize("kind", ["link", "soft link", "virtual"])
def test_hdf5_links_within_the_folder_need_no_flag(kind):
    save_linked(kind, "data", FRAMES)
    assert_same(read("in.h5", shape=FRAMES.shape[1:]).frames, FRAMES)


@pytest.mark.parametrize("target", ["../other.h5", "door/other.h5", "twin.h5"])
def test_hdf5_links_cannot_leave_the_folder_by_a_detour(target):
    save_linked("link", "data", FRAMES, "scan/in.h5")
    Path("scan/door").symlink_to("..")
    Path("scan/twin.h5").symlink_to("../other.h5")
    with h5py.File("scan/in.h5", "w") as file:
        file["data"] = h5py.ExternalLink(target, "group/values")
    assert FLAG in copy("scan/in.h5 null", shape=FRAMES.shape[1:], status=1).messages


def test_hdf5_tables_and_sound_elsewhere_need_the_flag():
    save_linked("storage", "time_data", np.mgrid[:4, :6].astype(float))
    np.save("in.npy", FRAMES)
    assert FLAG in remap("in.npy null --map in.h5", status=1).messages
    assert FLAG in steer("in.h5 null --array line:2:0.1 --azimuth 0", status=1).messages
    remap("in.npy out.npy --map in.h5 --interpolation nearest --backend cpu", FLAG)
    assert_same(np.load("out.npy"), FRAMES)
