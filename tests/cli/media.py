"""Runs headrace, and uses the ffmpeg programs as black boxes to make and to inspect files."""

import functools
import json
import os
import re
import subprocess
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
HEADRACE = os.environ.get("HEADRACE", str(ROOT / "build" / "bin" / "headrace"))
REAL_FOOTAGE = ROOT.parent / "shared" / "data" / "interlaced"
THREADS = os.environ.get("HEADRACE_TEST_THREADS")

TOP_FIRST = "tinterlace=interleave_top,setfield=tff"
BOTTOM_FIRST = "tinterlace=interleave_bottom,setfield=bff"
MPEG2 = "-c:v mpeg2video -q:v 2 -flags +ildct+ilme"


def words(*parts):
    """Strings are split at spaces; paths and lists are kept as they are."""
    result = []
    for part in parts:
        if isinstance(part, list):
            result += part
        else:
            result += part.split() if isinstance(part, str) else [str(part)]
    return result


def headrace_command(*arguments):
    command = words([HEADRACE], *arguments)
    if THREADS:
        command += ["--threads", THREADS]
    if os.environ.get("HEADRACE_TEST_BACKENDS") == "cpu" and "--backend" not in command:
        command += ["--backend", "cpu"]
    return command


def headrace(*arguments, status=0, **options):
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    result = subprocess.run(
        headrace_command(*arguments), capture_output=True, timeout=120, check=False, **options
    )
    result.messages = result.stderr.decode()
    assert result.returncode in (status if isinstance(status, tuple) else (status,)), (
        result.messages
    )
    assert "Sanitizer" not in result.messages, result.messages
    return result


deinterlace = functools.partial(headrace, "deinterlace")
# For long runs whose pictures do not matter. Under a sanitizer, mc would take most of their time.
deinterlace_fast = functools.partial(deinterlace, "--method bwdif")
inspect = functools.partial(headrace, "inspect")
remap = functools.partial(headrace, "remap")
apply = functools.partial(headrace, "apply")
reduce = functools.partial(headrace, "reduce")
measure = functools.partial(headrace, "measure")
steer = functools.partial(headrace, "beam steer")
beam_map = functools.partial(headrace, "beam map")
locate = functools.partial(headrace, "beam locate")
simulate = functools.partial(headrace, "beam simulate")
smoke = functools.partial(headrace, "smoke")
bench = functools.partial(headrace, "bench")


@functools.cache
def is_sanitized():
    return b"__asan_init" in Path(HEADRACE).read_bytes()


def backends():
    if named := os.environ.get("HEADRACE_TEST_BACKENDS"):
        return named.split(",")
    listing = subprocess.run([HEADRACE, "devices"], capture_output=True, text=True, check=True)
    return re.findall(r"^(\w+) +0: ", listing.stdout, re.MULTILINE)


def ffmpeg(*arguments, **options):
    command = words("ffmpeg -nostdin -v error -y", *arguments)
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, **options).stdout


def ffmpeg_is_9():
    return int(re.search(rb"libavfilter +(\d+)", ffmpeg("-version"))[1]) >= 12


def pattern(size="176x144", rate=50, seconds=0.4):
    return f"-f lavfi -i testsrc2=s={size}:r={rate}:d={seconds}"


def tone(seconds=0.4, frequency=440):
    return f"-f lavfi -i sine=r=48000:f={frequency}:d={seconds}"


def probe(path, *arguments):
    command = words("ffprobe -v error -of json", *arguments, path)
    return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)


def streams(path, kind=None):
    return [s for s in probe(path, "-show_streams")["streams"] if kind in (None, s["codec_type"])]


def video(path):
    return streams(path, "video")[0]


def tags(path):
    """Of the file and its video, with the keys in lower case."""
    found = probe(path, "-show_format")["format"].get("tags", {}) | video(path).get("tags", {})
    return {key.lower(): value for key, value in found.items()}


def times(path, stream="v:0"):
    packets = probe(path, f"-select_streams {stream} -show_entries packet=pts_time")["packets"]
    return sorted(float(packet["pts_time"]) for packet in packets)


def pictures(path, filters="null"):
    """A hash of each picture."""
    listing = ffmpeg(
        "-v quiet -i", path, f"-map 0:v:0 -vf {filters} -fps_mode passthrough -f framemd5 -"
    )
    hashes = [line.split()[-1] for line in listing.decode().splitlines() if line[0] != "#"]
    assert hashes
    return hashes


def sound(path, track=0):
    return ffmpeg("-v quiet -i", path, f"-map 0:a:{track} -f s32le -")


def luma_psnr(path, reference):
    graph = "[0]settb=1,setpts=N,format=yuv420p[a];[1]settb=1,setpts=N,format=yuv420p[b];[a][b]psnr"
    command = words("ffmpeg -nostdin -i", path, "-i", reference, "-lavfi", [graph], "-an -f null -")
    log = subprocess.run(command, check=True, capture_output=True, text=True).stderr
    return float(re.search(r"PSNR y:(\S+)", log)[1])


def samples(path, pixel_format, filters="null"):
    """All the pictures' samples, as one row."""
    raw = ffmpeg(
        "-i", path, f"-vf {filters} -fps_mode passthrough -pix_fmt {pixel_format} -f rawvideo -"
    )
    return np.frombuffer(raw, "<u2" if pixel_format.endswith("le") else "u1").astype(int)


def broadcast(path, *sounds, seconds=1, size="64x48"):
    """A transport stream in parts. Each has FFmpeg's options for its sound, which is at 1 kHz."""
    inputs = f"{pattern(size, seconds=seconds)} {tone(seconds, 1000)} -vf {TOP_FIRST} {MPEG2}"
    parts = [
        ffmpeg(inputs, sound, f"-output_ts_offset {1 + seconds * n} -f mpegts -")
        for n, sound in enumerate(sounds)
    ]
    Path(path).write_bytes(b"".join(parts))


def tone_times(path, track=0):
    """The starts of the twentieths of a second in which the track has its 1 kHz."""
    # In two steps, since FFmpeg's filters start afresh where the format changes.
    plain = ffmpeg(
        "-v quiet -copyts -i", path, f"-map 0:a:{track} -ar 8000 -ac 1 -c:a pcm_f32le -f nut -"
    )
    timed = "-copyts -i - -af aresample=async=1:min_hard_comp=0.05:first_pts=0 -f f32le -"
    heard = np.frombuffer(ffmpeg(timed, input=plain), "<f4")
    spectra = abs(np.fft.rfft(heard[: len(heard) // 400 * 400].reshape(-1, 400)))
    return np.flatnonzero((spectra.argmax(1) == 50) & (spectra.max(1) > 2)) / 20


def turned(source, degrees, path):
    """Older FFmpeg takes the rotation as a tag, and newer as an option."""
    ffmpeg("-i", source, f"-c copy -metadata:s:v rotate={degrees}", path)
    if "side_data_list" not in video(path):
        ffmpeg(f"-y -display_rotation {degrees} -i", source, "-c copy", path)


def picture_subtitle_stream(start):
    """A Blu-ray subtitle: a white bar of 16x4 at 16,16 in 176x144, for a second."""

    def segment(time, kind, body):
        return (
            b"PG"
            + round(time * 90000).to_bytes(4, "big")
            + bytes(4)
            + bytes([kind, 0, len(body)])
            + body
        )

    screen = bytes.fromhex("00b0 0090 10")
    rows = (b"\x01" * 16 + bytes(2)) * 4
    bar = (
        bytes.fromhex("0000 00 c0 0000")
        + bytes([len(rows) + 4])
        + bytes.fromhex("0010 0004")
        + rows
    )
    return b"".join([
        segment(start, 0x16, screen + bytes.fromhex("0000 80 00 00 01 0000 00 00 0010 0010")),
        segment(start, 0x14, bytes.fromhex("0000 01eb8080ff")),
        segment(start, 0x15, bar),
        segment(start, 0x80, b""),
        segment(start + 1, 0x16, screen + bytes.fromhex("0001 00 00 00 00")),
        segment(start + 1, 0x80, b""),
    ])  # fmt: skip
