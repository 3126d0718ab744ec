"""Pieces of a video that are decoded side by side give the pictures of one decoder."""

import hashlib
import json
import os
from pathlib import Path

import pytest
from field_pictures import write_h264, write_mpeg2
from media import (
    MPEG2,
    TOP_FIRST,
    backends,
    deinterlace_fast,
    ffmpeg,
    headrace,
    pattern,
    pictures,
    probe,
    sound,
    times,
    tone,
)

SOURCE = f"{pattern('96x64', seconds=12)} -vf {TOP_FIRST}"
H264 = "-c:v libx264 -flags +ildct+ilme -g 12 -x264-params"
OPEN_H264 = f"{H264} open-gop=1:bframes=3:b-adapt=0:scenecut=0"
OPEN_MPEG2 = f"{MPEG2} -g 12 -bf 2"
RECIPES = {
    "closed.mp4": f"{H264} bframes=3",
    "open.mp4": OPEN_H264,
    "open.mkv": OPEN_H264,
    "open.ts": OPEN_H264,
    "open.h264": OPEN_H264,
    "mpeg2.ts": OPEN_MPEG2,
    "mpeg2.vob": OPEN_MPEG2,
    "mpeg2.m2v": OPEN_MPEG2,
    "mpeg2.avi": OPEN_MPEG2,
    "hevc.mkv": "-c:v libx265 -preset ultrafast -x265-params keyint=12:min-keyint=12:log-level=0",
    "vp9.mkv": "-c:v libvpx-vp9 -deadline realtime -cpu-used 8 -g 12",
}
FIELD_STREAMS = {
    "fields.h264": (lambda path: write_h264(path, groups=60, frames_each=6), 360),
    "fields.m2v": (lambda path: write_mpeg2(path, groups=60), 358),
}
needs_cuda = pytest.mark.skipif("cuda" not in backends(), reason="needs an NVIDIA GPU")


def make(name, options=""):
    ffmpeg(SOURCE, RECIPES[name], options, name)
    return Path(name)


def decode(path, options, status=0):
    """A digest of the output, the warnings, and the statistics."""
    fixed = "--content video --field-order tff --quiet --overwrite --stats stats.json"
    result = deinterlace_fast(path, "-", fixed, options, status=status)
    stats = json.loads(Path("stats.json").read_text())
    return hashlib.md5(result.stdout).hexdigest(), result.messages, stats


def compare(path, options="--backend cpu", status=0):
    """Returns the statistics of the run in pieces."""
    *alone, stats_alone = decode(path, f"{options} --decoders 1", status)
    *split, stats = decode(path, f"{options} --decoders 4", status)
    assert stats_alone["decoded_in_pieces"] == 0
    assert split == alone
    return stats


@pytest.mark.parametrize("name", RECIPES)
def test_pieces_give_the_pictures_of_one_decoder(name):
    stats = compare(make(name))
    assert stats["frames_in"] == 300
    assert stats["decoded_in_pieces"] > 0.6


def test_pieces_give_ffmpegs_pictures_on_every_back_end(backend):
    source = make("open.ts")
    deinterlace_fast(source, "out.y4m --content video --decoders 3", backend)
    assert pictures("out.y4m") == pictures(source, "bwdif")


@pytest.mark.parametrize(("name", "is_cut"), [("closed.mp4", False), ("mpeg2.ts", True)])
def test_two_cores_get_pieces_only_of_mpeg2(name, is_cut):
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("needs two cores")
    *_, stats = decode(make(name), "--backend cpu --threads 2")
    assert (stats["decoded_in_pieces"] > 0) == is_cut


@pytest.mark.parametrize("name", FIELD_STREAMS)
def test_field_pictures(name):
    write, frames = FIELD_STREAMS[name]
    write(Path(name))
    assert len(set(pictures(name))) == frames
    stats = compare(Path(name))
    assert stats["frames_in"] == frames
    assert stats["decoded_in_pieces"] > 0.6


@pytest.mark.parametrize("frames", range(97, 103))
def test_a_stream_that_ends_just_after_an_open_group_starts(frames):
    ffmpeg(SOURCE, OPEN_H264, f"-frames:v {frames} in.mkv")
    assert compare(Path("in.mkv"))["frames_in"] == frames


@pytest.mark.parametrize("name", ["dvd_ntsc_tff.vob", "h264_mbaff_bff.mkv", "telecine_soft.ts"])
def test_real_footage(real, name):
    assert compare(real / name, status=(0, 3))["frames_in"] > 0


def test_a_stream_that_never_refreshes_at_once_is_not_split():
    ffmpeg(SOURCE, H264, "intra-refresh=1", "refresh.ts")
    assert compare(Path("refresh.ts"))["decoded_in_pieces"] == 0


@pytest.mark.parametrize("name", ["open.ts", "mpeg2.ts"])
def test_damage_is_patched_and_reported_as_by_one_decoder(name):
    source = make(name)
    whole = source.read_bytes()
    middle = len(whole) // 188 // 2 * 188
    source.write_bytes(whole[:middle] + whole[middle + 12 * 188 :])
    # With libav's own threads, the patch depends on their timing.
    assert compare(source, "--backend cpu --threads 1", status=3)["decoded_in_pieces"] > 0.6


@pytest.mark.parametrize("codec", [OPEN_H264, OPEN_MPEG2])
def test_a_change_of_size_and_a_jump_in_time(codec):
    parts = [
        ffmpeg(pattern(size, seconds=6), "-vf", TOP_FIRST, codec, "-f mpegts -")
        for size in ("96x64", "64x48")
    ]
    source = Path("joined.ts")
    source.write_bytes(b"".join(parts))
    stats = compare(source, status=(0, 3))
    assert stats["frames_in"] == 300
    assert stats["decoded_in_pieces"] > 0.6


def test_reading_ahead_leaves_the_sound_and_the_times_alone():
    ffmpeg(tone(12), SOURCE, OPEN_H264, "-c:a mp2 in.ts")
    for count in (1, 4):
        deinterlace_fast(f"in.ts {count}.mkv --backend cpu --decoders {count}")
    assert times("4.mkv") == times("1.mkv")
    assert times("4.mkv", "a:0") == times("1.mkv", "a:0")
    assert sound("4.mkv") == sound("1.mkv")


@pytest.mark.parametrize(("name", "frames"), [("in.avi", 50), ("joined.m4v", 100)])
def test_interlaced_b_pictures_of_mpeg4_do_not_depend_on_the_threads(name, frames):
    source = f"{pattern('96x64', seconds=2)} -vf scroll=v=0.03,{TOP_FIRST} -c:v mpeg4 -q:v 4 -bf 2"
    ffmpeg(source, "-flags +ildct+ilme in.avi")
    parts = [ffmpeg(source, flags, "-f m4v -") for flags in ("", "-flags +ildct+ilme")]
    Path("joined.m4v").write_bytes(b"".join(parts))
    runs = [decode(name, f"--backend cpu --threads {threads}") for threads in (1, 2, 16)]
    assert [run[:2] for run in runs] == [runs[0][:2]] * 3
    assert runs[0][2]["frames_in"] >= frames


class TestLastPicture:
    @staticmethod
    def split(path):
        """What a file has before its last picture's packet, and from there on."""
        packets = probe(path, "-select_streams v -show_entries packet=pos")["packets"]
        data, start = path.read_bytes(), int(packets[-1]["pos"])
        return data[:start], data[start:]

    @staticmethod
    def assert_is_reported(path, damaged, words):
        assert decode(path, "--backend cpu")[1] == ""
        path.write_bytes(damaged)
        for options in ("--threads 1 --decoders 1", "--threads 16 --decoders 1", "--decoders 3"):
            assert words in decode(path, f"--backend cpu {options}", status=3)[1]

    @pytest.mark.parametrize("frames", [60, 61])
    def test_mpeg2_that_is_cut_in_a_header(self, frames):
        source = make("mpeg2.m2v", f"-frames:v {frames}")
        data = source.read_bytes()
        self.assert_is_reported(source, data[: data.rindex(b"\0\0\1\0") + 12], "left out")

    @pytest.mark.parametrize("field", [0, 1])
    def test_a_field_of_h264_that_is_cut(self, field):
        source = Path("fields.h264")
        write_h264(source, groups=12, frames_each=6)
        units = source.read_bytes().split(b"\0\0\0\1")
        damaged = b"\0\0\0\1".join(units[: len(units) - 1 + field])[:-100]
        self.assert_is_reported(source, damaged, "a picture near")

    def test_a_bare_bitstream_has_it_at_its_own_time(self):
        source = make("open.h264")
        self.assert_is_reported(source, source.read_bytes()[:-20], "a picture near 0:00:11.")
        assert "a picture near" in decode(source, "--backend cpu --start 10", status=3)[1]
        assert decode(source, "--backend cpu --end 5")[1] == ""

    @pytest.mark.parametrize("name", ["in.ts", "in.m2ts"])
    @pytest.mark.parametrize("is_cut", [False, True])
    def test_a_transport_stream_that_is_blank_or_cut_there(self, name, is_cut):
        ffmpeg(SOURCE, RECIPES["hevc.mkv"], "-frames:v 40", name)
        before, last = self.split(Path(name))
        damaged = before + (last[:100] if is_cut else bytes(len(last)))
        self.assert_is_reported(Path(name), damaged, "its last packets are not whole")

    def test_an_avi_chunk_that_has_lost_its_header(self):
        source = Path("in.avi")
        ffmpeg(SOURCE, "-c:v huffyuv -frames:v 40", source)
        before, last = self.split(source)
        self.assert_is_reported(source, before[:-8] + bytes(8) + last, "shorter than its header")


def test_the_cpu_stands_in_for_a_gpu_decoder_and_says_so():
    source = make("open.mp4")
    digest, warnings, _ = decode(source, "--backend cpu --decoder gpu")
    assert "is decoded on the CPU, and not on the GPU: that needs the cuda back end" in warnings
    assert digest == decode(source, "--backend cpu")[0]


@needs_cuda
@pytest.mark.parametrize("name", RECIPES)
def test_gpu_decoders_agree_with_each_other_and_with_exact_codecs(name):
    # NVDEC takes no HEVC or VP9 as small as the other tests' pictures.
    source = make(name, "-s 192x160" if name.startswith(("hevc", "vp9")) else "")
    stats = compare(source, "--backend cuda --decoder gpu")
    assert stats["decoded_on_gpu"] > 0.95
    assert stats["decoded_in_pieces"] > 0.6
    if "mpeg2" not in name:
        on_gpu = decode(source, "--backend cuda --decoder gpu")
        assert on_gpu[:2] == decode(source, "--backend cpu")[:2]


@needs_cuda
@pytest.mark.parametrize("name", FIELD_STREAMS)
def test_gpu_decoders_take_field_pictures(name):
    FIELD_STREAMS[name][0](Path(name))
    digest, _, stats = decode(name, "--backend cuda --decoder gpu")
    assert stats["decoded_on_gpu"] > 0.9
    assert digest == decode(name, "--backend cpu")[0]


@needs_cuda
def test_the_gpu_and_the_cores_share_a_long_file():
    ffmpeg(pattern("1280x720", seconds=2), "-vf", TOP_FIRST, OPEN_H264, "part.mkv")
    ffmpeg("-stream_loop 79 -i part.mkv -c copy in.mkv")
    runs = []
    for options in ("--threads 32", "--decoder cpu"):
        fixed = "--boxes - --backend cuda --overwrite --stats stats.json"
        runs.append(headrace("motion in.mkv", fixed, options).stdout)
        runs.append(json.loads(Path("stats.json").read_text())["decoded_on_gpu"])
    shared, share_on_gpu, on_cores, _ = runs
    assert shared == on_cores != b""
    assert share_on_gpu > 0.2


@needs_cuda
def test_a_short_range_of_long_mpeg2_has_the_decoder_of_the_whole():
    ffmpeg(pattern("1920x1080", seconds=1), "-vf", TOP_FIRST, OPEN_MPEG2, "part.mkv")
    ffmpeg("-stream_loop 59 -i part.mkv -c copy in.mkv")
    digest, _, stats = decode("in.mkv", "--end 0.2")
    assert stats["decoded_on_gpu"] > 0
    assert digest == decode("in.mkv", "--end 0.2 --backend cuda --decoder gpu")[0]


@needs_cuda
@pytest.mark.parametrize(
    "options, cause", [("-pix_fmt yuv422p", "yuv422p"), ("-s 32x16", "hardware refuses")]
)
def test_what_the_gpu_cannot_decode_goes_to_the_cpu(options, cause):
    source = Path("in.mkv")
    ffmpeg(SOURCE, OPEN_H264, options, source)
    digest, warnings, _ = decode(source, "--backend cuda --decoder gpu")
    assert "is decoded on the CPU" in warnings
    assert cause in warnings
    assert digest == decode(source, "--backend cpu")[0]
