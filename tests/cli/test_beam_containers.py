"""Sound in MOV, MP4, MKV and their kin gives what the same samples give in WAV."""

from pathlib import Path

import numpy as np
import pytest
from arrays import assert_same, noise
from media import ffmpeg, pattern, probe, steer
from scipy import signal
from scipy.io import wavfile

RATE = 48_000
LENGTH = 24_000
FOUR = noise((LENGTH, 4), "i2")
VIDEO = pattern("32x32", 10, 0.5)


def beams(source, *arguments, microphones=4, **options):
    array = f"--array circle:{microphones}:0.05 --azimuth 10,130"
    result = steer(source, "-", array, *arguments, **options)
    return np.frombuffer(result.stdout, "f4").reshape(-1, 2), result.messages


def beams_of(samples):
    wavfile.write("plain.wav", RATE, samples)
    return beams("plain.wav", microphones=samples.shape[1])[0]


def raw(samples, name="in.raw"):
    """As FFmpeg's input, which then has no reason to mix the channels."""
    Path(name).write_bytes(samples.tobytes())
    kind = {"int16": "s16le", "int32": "s32le", "float32": "f32le"}[samples.dtype.name]
    return f"-f {kind} -ar {RATE} -ac {samples.shape[1]} -i {name}"


def write_tracks(name, parts, codecs="-c:a pcm_s16le"):
    inputs = [raw(part, f"{n}.raw") for n, part in enumerate(parts)]
    ffmpeg(*inputs, *[f"-map {n}" for n in range(len(parts))], codecs, name)


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    path = tmp_path_factory.mktemp("containers") / "four.wav"
    wavfile.write(path, RATE, FOUR)
    return beams(path)[0]


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("a.mov", "pcm_s16be"),
        ("a.mov", "pcm_f64le"),
        ("a.mkv", "pcm_f32le"),
        ("a.mp4", "flac -strict -2"),
        ("a.mp4", "alac"),
        ("a.avi", "pcm_s16le"),
        ("a.nut", "pcm_s32le"),
    ],
)
def test_lossless_sound_beside_video(expected, name, codec):
    ffmpeg(raw(FOUR), VIDEO, "-c:v mpeg4 -c:a", codec, name)
    found, messages = beams(name)
    assert_same(found, expected)
    assert "warning" not in messages


def test_sixteen_channels_of_24_bits_under_an_odd_name():
    samples = noise((3000, 16), "i2").astype("i4") * 65_536 + 256
    ffmpeg(raw(samples), "-c:a pcm_s24le a.mov")
    Path("a.mov").rename("concat:a|b.wav")
    assert_same(beams("concat:a|b.wav", microphones=16)[0], beams_of(samples))


def test_a_range_and_a_pipe(expected):
    ffmpeg(raw(FOUR), "-c:a flac a.mka")
    assert_same(beams("a.mka --start 0.1 --duration 0.3")[0], expected[4800:19_200])
    assert_same(beams("-", input=Path("a.mka").read_bytes())[0], expected)


def test_an_edit_list_says_which_sample_is_first():
    ffmpeg(raw(FOUR), "-c:a alac whole.m4a")
    ffmpeg("-ss 0.125 -i whole.m4a -c copy cut.m4a")
    assert_same(beams("cut.m4a")[0], beams_of(FOUR[6000:]))


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.mp4", "aac -b:a 1000k"), ("a.webm", "libopus -b:a 1000k -mapping_family 255")],
)
def test_lossy_sound_keeps_its_timing_and_its_order(name, codec):
    low = signal.sosfilt(signal.butter(8, 4000, fs=RATE, output="sos"), FOUR, axis=0)
    samples = (low / 65_536).astype("f4")
    ffmpeg(raw(samples), "-c:a", codec, name)
    (found, messages), plain = beams(name), beams_of(samples)
    assert "is lossy" in messages
    assert found.shape == plain.shape
    assert (found - plain).std() < 0.15 * plain.std()


def test_fragmented_mp4_is_not_taken_for_damaged():
    ffmpeg(raw(FOUR), VIDEO, "-c:a aac -movflags frag_keyframe+empty_moov a.mp4")
    assert len(beams("a.mp4")[0]) >= LENGTH


def test_a_microphone_in_the_lfe_channel_is_named():
    ffmpeg(raw(noise((4800, 6), "i2")), "-c:a aac a.m4a")
    assert "channel 3, counted from 0, is aac's LFE" in beams("a.m4a", microphones=6)[1]


@pytest.mark.parametrize(
    ("name", "parts", "note"),
    [
        ("a.mov", np.split(FOUR, 4, axis=1), "1, 2, 3, 4 side by side fit"),
        ("a.mkv", np.split(FOUR, 2, axis=1), "1, 2 side by side fit"),
        ("a.mov", [FOUR[::-1, :2], FOUR], "2 fits"),
    ],
)
def test_the_tracks_that_fit_the_array_are_taken(expected, name, parts, note):
    write_tracks(name, parts)
    found, messages = beams(name)
    assert_same(found, expected)
    assert note in messages


def test_a_track_that_starts_late_begins_with_silence():
    late = raw(FOUR[4800:, 2:], "late.raw")
    ffmpeg(raw(FOUR[:, :2]), "-itsoffset 0.1", late, "-map 0 -map 1 -c copy a.mkv")
    found, messages = beams("a.mkv")
    samples = FOUR.copy()
    samples[:4800, 2:] = 0
    assert_same(found, beams_of(samples))
    assert "start 0.100 s apart" in messages


def test_a_doubt_is_settled_by_tracks(expected):
    write_tracks("a.mkv", [FOUR[:, 2:], FOUR[::-1], FOUR[:, :2]])
    assert "2: pcm_s16le, 4 channels at 48000 Hz" in beams("a.mkv", status=2)[1]
    assert_same(beams("a.mkv --tracks 3,1")[0], expected)
    assert "has no track 4" in beams("a.mkv --tracks 4", status=2)[1]


def test_a_file_without_sound_is_refused():
    ffmpeg(VIDEO, "a.mp4")
    assert "a.mp4: has no sound track" in beams("a.mp4", status=1)[1]


def test_a_gap_keeps_the_timeline():
    keep = "asetnsamples=1000:p=0,aselect=not(between(n\\,7\\,8))"
    ffmpeg(raw(FOUR), "-af", [keep], "-c:a pcm_s16le a.mkv")
    found, messages = beams("a.mkv", status=3)
    samples = FOUR.copy()
    samples[7000:9000] = 0
    assert_same(found, beams_of(samples))
    assert "from 0.146 to 0.188 s" in messages


def test_a_damaged_packet_is_silence_and_a_cut_is_reported():
    ffmpeg(raw(FOUR), "-c:a flac -frame_size 1000 a.mka")
    whole = bytearray(Path("a.mka").read_bytes())
    whole[int(probe("a.mka", "-show_packets")["packets"][5]["pos"]) + 500] ^= 0x55
    Path("a.mka").write_bytes(whole[:-1000])
    found, messages = beams("a.mka", status=3)
    samples = FOUR[:23_000].copy()
    samples[5000:6000] = 0
    assert_same(found, beams_of(samples))
    assert "from 0.104 to 0.125 s" in messages
    assert "cut off" in messages
