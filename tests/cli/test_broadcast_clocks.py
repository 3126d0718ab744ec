"""Sound stays with its pictures when a transport stream's clock wraps or jumps, or data is lost."""

from pathlib import Path

import numpy as np
import pytest
from media import MPEG2, TOP_FIRST, deinterlace_fast, ffmpeg, pattern, times
from scenes import motion_times, scan

PACKET = 188
TICKS = 90_000
WRAP = 1 << 33
MARKS = [0.8, 3.2]


@pytest.fixture(scope="module")
def capture():
    """Four seconds, with a flash and a beep at each of MARKS."""
    is_marked = "+".join(f"between(t,{mark},{mark + 0.39})" for mark in MARKS)
    return ffmpeg(
        "-f lavfi -i color=black:s=96x64:r=50:d=4 -f lavfi -i sine=r=48000:d=4 -vf",
        f"drawbox=8:8:16:16:white:fill:enable='{is_marked}',{TOP_FIRST}",
        f"-af asetnsamples=48,volume=0:enable='not({is_marked})'",
        MPEG2,
        "-g 5 -bf 2 -c:a mp2 -b:a 64k -pes_payload_size 0 -f mpegts -",
    )


def stamps_in(stream):
    """For each PES header, the places of its times: to show, and perhaps to decode."""
    for at in range(0, len(stream), PACKET):
        header = at + 4 + (stream[at + 4] + 1 if stream[at + 3] & 0x20 else 0)
        if stream[at + 1] & 0x40 and stream[header : header + 3] == b"\0\0\1":
            yield [header + 9, header + 14][: (stream[header + 7] >> 6) - 1]


def read_stamp(stream, at):
    bits = int.from_bytes(stream[at : at + 5], "big")
    return (bits >> 33 & 7) << 30 | (bits >> 17 & 0x7FFF) << 15 | bits >> 1 & 0x7FFF


def write_stamp(stream, at, ticks):
    bits = (ticks >> 30) << 33 | (ticks >> 15 & 0x7FFF) << 17 | (ticks & 0x7FFF) << 1
    stream[at : at + 5] = (bits | (stream[at] & 0xF0) << 32 | 0x1_0001_0001).to_bytes(5, "big")


def retimed(capture, middle, jump):
    """The clock reads `middle` seconds half-way through, and there it jumps."""
    stream = bytearray(capture)
    headers = list(stamps_in(stream))
    half_way = read_stamp(stream, headers[0][0]) + 2 * TICKS
    for places in headers:
        shift = middle + (jump if read_stamp(stream, places[-1]) >= half_way else 0)
        for at in places:
            write_stamp(
                stream, at, (read_stamp(stream, at) - half_way + round(shift * TICKS)) % WRAP
            )
    return bytes(stream)


def onsets(is_on, moments):
    """Those that follow a second of nothing."""
    on = np.asarray(moments)[is_on]
    return on[np.diff(on, prepend=-np.inf) > 1]


def flashes_and_beeps(path):
    grey, sound = Path("grey.raw"), Path("sound.raw")
    ffmpeg(
        "-copyts -i", path, "-map 0:v -fps_mode passthrough -pix_fmt gray -f rawvideo", grey,
        "-map 0:a -af aresample=async=1:min_hard_comp=0.01:first_pts=0 -f s16le", sound,
    )  # fmt: skip
    flashes = onsets(np.fromfile(grey, "u1").reshape(-1, 64, 96)[:, 16, 16] > 128, times(path))
    samples = np.fromfile(sound, "i2")
    return flashes, onsets(abs(samples) > 1000, np.arange(len(samples)) / 48_000)


CLOCKS = {
    "wrap": (WRAP / TICKS, 0, 0),
    "back": (5000, -3000, 0),
    "forward": (5000, 3000, 0),
    "back over zero": (100, -200, 0),
    "forward over the wrap": (WRAP / TICKS - 100, 200, 0),
    "gap": (5000, 2, 2),
    "gap over the wrap": (WRAP / TICKS - 1, 2, 2),
}


@pytest.mark.parametrize(("middle", "jump", "kept"), CLOCKS.values(), ids=CLOCKS)
def test_deinterlace_keeps_the_sound_in_step(capture, middle, jump, kept):
    Path("in.ts").write_bytes(retimed(capture, middle, jump))
    messages = deinterlace_fast("in.ts out.mkv --content video --backend cpu").messages
    assert ("the parts are joined" in messages) == (jump != kept)
    flashes, beeps = flashes_and_beeps("out.mkv")
    assert np.diff(flashes) == pytest.approx(np.diff(MARKS) + kept, abs=0.045)
    assert beeps == pytest.approx(flashes, abs=0.021)


@pytest.mark.parametrize("clock", ["wrap", "back"])
def test_motion_keeps_its_times(capture, clock):
    Path("in.ts").write_bytes(retimed(capture, *CLOCKS[clock][:2]))
    found = scan("in.ts --pad 0 --min-length 0 --backend cpu")
    assert motion_times(found)[:, 0] == pytest.approx(MARKS, abs=0.06)


def test_a_wrap_after_a_join_loses_nothing(capture):
    Path("in.ts").write_bytes(capture + retimed(capture, WRAP / TICKS, 0))
    messages = deinterlace_fast("in.ts out.mkv --content video --backend cpu", status=3).messages
    assert messages.count("the parts are joined") == 1
    assert len(times("out.mkv")) == 400
    flashes, beeps = flashes_and_beeps("out.mkv")
    assert beeps == pytest.approx(flashes, abs=0.021)


def test_pictures_that_go_on_in_another_stream_are_reported():
    def programmes(*options):
        return ffmpeg(pattern("32x32", 25, 3), MPEG2, *options, "-f mpegts -")

    Path("beside.ts").write_bytes(programmes("-map 0 -map 0"))
    assert "another stream" not in deinterlace_fast("beside.ts null --backend cpu").messages
    Path("after.ts").write_bytes(programmes() + programmes("-mpegts_start_pid 0x200"))
    messages = deinterlace_fast("after.ts null --backend cpu", status=3).messages
    assert "go on in another stream (id 0x200)" in messages


@pytest.mark.parametrize("output", ["out.mkv", "out.avi"])
def test_sound_is_in_step_after_lost_packets(capture, output):
    start, end = (int(len(capture) * share) // PACKET * PACKET for share in (0.4, 0.6))
    Path("in.ts").write_bytes(capture[:start] + capture[end + 100 :])
    result = deinterlace_fast("in.ts", output, "--content video --backend cpu", status=3)
    assert "damaged" in result.messages
    flashes, beeps = flashes_and_beeps(output)
    assert np.diff(flashes) == pytest.approx(np.diff(MARKS), abs=0.021)
    assert beeps == pytest.approx(flashes, abs=0.03)
