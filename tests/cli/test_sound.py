"""No sound is lost, however its tracks start, change and end."""

import functools
from pathlib import Path

import pytest
from media import (
    TOP_FIRST,
    broadcast,
    deinterlace_fast,
    ffmpeg,
    headrace,
    pattern,
    pictures,
    sound,
    streams,
    tone,
    tone_times,
)

# Joined captures have packet counts that do not follow on.
convert = functools.partial(deinterlace_fast, "--content video", status=(0, 3))
CHANGES = {
    "aac channels": ("-c:a aac -ac 2", "-c:a aac -ac 6"),
    "aac rate": ("-c:a aac -ar 32000", "-c:a aac"),
    "latm channels": ("-c:a aac -mpegts_flags latm", "-c:a aac -ac 6 -mpegts_flags latm"),
    "ac3 channels": ("-c:a ac3 -ac 2", "-c:a ac3 -ac 6"),
    "mp2 rate": ("-c:a mp2", "-c:a mp2 -ar 32000"),
    "mp2 to ac3": ("-c:a mp2 -ac 2", "-c:a ac3 -ac 6"),
    "ac3 to mp2": ("-c:a ac3 -ac 2", "-c:a mp2 -ac 2"),
    "dts to ac3": ("-c:a dca -strict -2 -ac 2", "-c:a ac3 -ac 6"),
    "ac3 to dts": ("-c:a ac3 -ac 2", "-c:a dca -strict -2 -ac 6"),
    "aac to eac3": ("-c:a aac -ac 2", "-c:a eac3 -ac 6"),
}


def run(name, output, is_piped):
    """From the file, or from a pipe, where nothing can be known ahead."""
    result = convert("-" if is_piped else name, output, input=Path(name).read_bytes())
    assert "left out" not in result.messages
    return result


def assert_tone(path, start, end, track=0, lost=0.2):
    heard = tone_times(path, track) - float(streams(path, "video")[0]["start_time"])
    assert (heard[0], heard[-1]) == pytest.approx((start, end), abs=0.13)
    assert len(heard) / 20 >= end - start - lost


def with_sound(options, seconds=1, picture_seconds=None, name="in.mkv", size="64x48"):
    picture = pattern(size, seconds=picture_seconds or seconds)
    ffmpeg(picture, tone(seconds, 1000), "-vf", TOP_FIRST, "-c:v ffv1", options, name)


@pytest.mark.parametrize("is_piped", [False, True])
@pytest.mark.parametrize(
    ("change", "output"),
    [
        *[(change, "out.mkv") for change in CHANGES],
        *[("aac channels", f"out.{kind}") for kind in ("mp4", "webm", "ts")],
        *[("mp2 to ac3", f"out.{kind}") for kind in ("mp4", "mov", "mxf", "avi", "ts", "vob")],
    ],
)
def test_a_change_in_mid_file(change, output, is_piped):
    first, second = CHANGES[change]
    broadcast("in.ts", first, second, first)
    run("in.ts", output, is_piped)
    assert_tone(output, 0, 3, lost=0.3)
    assert len(pictures(output)) in (150, 151)
    if "-ac 6" in second and change != "ac3 channels" and output != "out.ts":
        assert streams(output, "audio")[0]["channels"] == 6


def test_writing_the_file_again_leaves_its_pictures_as_they_were():
    broadcast("in.ts", *CHANGES["mp2 to ac3"])
    run("in.ts", "direct.mp4", is_piped=False)
    assert "written again" in run("in.ts", "again.mp4", is_piped=True).messages
    assert pictures("again.mp4") == pictures("direct.mp4")
    assert sorted(path.name for path in Path().iterdir()) == ["again.mp4", "direct.mp4", "in.ts"]


def test_frames_that_state_their_own_channels_are_still_copied():
    broadcast("in.ts", *CHANGES["ac3 channels"])
    convert("in.ts out.mkv")
    assert ffmpeg("-i out.mkv -vn -c copy -f ac3 -") == ffmpeg("-i in.ts -vn -c copy -f ac3 -")


def test_a_change_inside_matroska():
    broadcast("in.ts", *CHANGES["ac3 channels"])
    ffmpeg("-i in.ts -c copy in.mkv")
    convert("in.mkv out.mp4")
    assert streams("out.mp4", "audio")[0]["channel_layout"] == "5.1"


def test_a_range_has_only_the_formats_that_are_in_it():
    broadcast("in.ts", *CHANGES["mp2 to ac3"])
    for name, bounds, codec in (("a.mkv", "--end 0.8", "mp2"), ("b.mkv", "--start 1.2", "ac3")):
        convert("in.ts", name, bounds)
        assert streams(name, "audio")[0]["codec_name"] == codec
        assert_tone(name, 0, 0.8)


def test_one_damaged_header_is_no_change():
    broadcast("in.ts", "-c:a mp2 -ac 2 -b:a 192k")
    stored = Path("in.ts").read_bytes()
    at = stored.index(b"\xff\xfd\xa4\x04", len(stored) // 2)
    Path("in.ts").write_bytes(stored[: at + 3] + b"\xc4" + stored[at + 4 :])
    convert("in.ts out.mkv --audio-codec copy")
    assert streams("out.mkv", "audio")[0]["codec_name"] == "mp2"


def test_a_codec_that_cannot_be_found_is_reported():
    broadcast(
        "in.ts", "-c:a mp2", "-c:a s302m -strict -2 -ac 2 -mpegts_flags initial_discontinuity"
    )
    assert "damaged" in convert("in.ts out.mkv", status=3).messages


def test_a_change_in_flv():
    inputs = f"{pattern('64x48', seconds=1)} {tone(1, 1000)} -c:a pcm_s16le -flvflags no_metadata"
    first = ffmpeg(inputs, "-ar 22050 -f flv -")
    second = ffmpeg(inputs, "-ar 44100 -ac 2 -output_ts_offset 1 -f flv -")
    Path("in.flv").write_bytes(first + second[13:])
    run("in.flv", "out.mkv", is_piped=False)
    assert_tone("out.mkv", 0, 2)
    assert [streams("out.mkv")[1][key] for key in ("sample_rate", "channels")] == ["44100", 2]


@pytest.mark.parametrize(("channels", "tracks"), [(3, 1), (11, 6), (16, 8)])
@pytest.mark.parametrize("output", ["out.mp4", "out.webm"])
def test_the_last_of_many_unnamed_channels_is_heard(channels, tracks, output):
    levels = "|".join(["0"] * (channels - 1) + ["sin(2000*PI*t)/2"])
    ffmpeg(
        pattern("64x48"),
        f"-f lavfi -i aevalsrc={levels}:s=48000:d=0.4 -c:v ffv1 -c:a pcm_s16le in.mkv",
    )
    convert("in.mkv", output)
    assert len(streams(output, "audio")) == tracks
    assert_tone(output, 0, 0.4, track=tracks - 1)


@pytest.mark.parametrize(
    "output",
    ["out.mp4 --audio-codec flac", "out.webm --audio-codec vorbis", "out.mkv --audio-codec mp2"],
)
def test_a_named_codec_takes_a_low_rate(output):
    with_sound("-ar 16000 -ac 2 -c:a pcm_s16le")
    convert("in.mkv", output)
    assert_tone(output.split()[0], 0, 1)


def test_from_pipe_to_pipe_the_sound_goes_on_or_its_loss_is_told():
    broadcast("in.ts", *CHANGES["aac channels"])
    result = run("in.ts", "- --format nut", is_piped=True)
    Path("out.nut").write_bytes(result.stdout)
    assert "mixed down" in result.messages
    assert_tone("out.nut", 0, 2)
    broadcast("in.ts", *CHANGES["mp2 to ac3"])
    result = convert("- - --format nut", input=Path("in.ts").read_bytes(), status=3)
    assert "changes its format, and that part is left out" in result.messages


@pytest.mark.parametrize("is_piped", [False, True])
@pytest.mark.parametrize("rates", [(48000, 32000), (32000, 44100)])
def test_a_tape_whose_rate_changes_keeps_its_pitch(rates, is_piped):
    inputs = f"{pattern('720x576', 25, 0.6)} {tone(0.7, 1000)} -ac 2"
    Path("in.dv").write_bytes(b"".join(ffmpeg(inputs, f"-ar {rate} -f dv -") for rate in rates))
    run("in.dv", "out.mkv --codec mpeg2 --rate frame", is_piped)
    assert_tone("out.mkv", 0, 1.2)
    assert int(streams("out.mkv", "audio")[0]["sample_rate"]) == max(rates)


@pytest.fixture(scope="module")
def late_track(tmp_path_factory):
    """Further in than libav looks."""
    path = tmp_path_factory.mktemp("late") / "in.ts"
    broadcast(path, "", "-map 0 -map 1 -map 1 -t 1 -c:a:1 ac3", seconds=12, size="32x32")
    return path


@pytest.mark.parametrize("is_piped", [False, True])
@pytest.mark.parametrize("output", ["out.mkv", "out.mp4", "out.mxf", "out.avi"])
def test_a_track_that_starts_late(late_track, output, is_piped):
    run(late_track, output, is_piped)
    assert_tone(output, 0, 13)
    assert_tone(output, 12, 13, track=1)


def test_a_track_that_starts_late_on_a_disc():
    inputs = f"{pattern('32x32', seconds=13)} {tone(13, 1000)} -itsoffset 12 {tone(1, 1000)}"
    ffmpeg(inputs, "-map 0 -map 1 -map 2 -vf", TOP_FIRST, "-c:a ac3 in.vob")
    run("in.vob", "out.mkv", is_piped=False)
    assert_tone("out.mkv", 12, 13, track=1)


def test_clips_have_their_sound_after_a_change(two_things):
    parts = [
        ffmpeg(
            f"-ss {start} -t {length} -i",
            two_things,
            tone(length, 1000),
            f"-q:v 2 -c:a {codec} -output_ts_offset {1 + start} -f mpegts -",
        )
        for start, length, codec in ((0, 4, "aac"), (4, 2, "ac3"))
    ]
    Path("in.ts").write_bytes(b"".join(parts))
    headrace("motion in.ts --clips . --pad 0.2 --merge 0.2", status=(0, 3))
    clips = sorted(Path().glob("*.mp4"))
    assert len(clips) == 2
    for clip in clips:
        assert_tone(clip, 0, len(pictures(clip)) / 25)


def test_a_clip_from_a_pipe_tells_of_a_track_that_starts_during_it(two_things):
    inputs = ("-stream_loop 3 -i", two_things, tone(20, 1000))
    flags = "-q:v 4 -mpegts_flags initial_discontinuity -f mpegts -"
    first = ffmpeg(*inputs, "-t 20 -output_ts_offset 1", flags)
    second = ffmpeg(*inputs, "-map 0 -map 1 -map 1 -t 2 -output_ts_offset 21", flags)
    result = headrace(
        "motion - --clips . --pad 3 -x preset=ultrafast", input=first + second, status=3
    )
    assert "audio stream 2 starts too late for this output" in result.messages


@pytest.mark.parametrize("output", ["out.mkv", "out.mp4", "out.avi", "out.mxf", "out.dv"])
def test_sound_that_outlasts_the_picture(output):
    size = "720x576" if output == "out.dv" else "64x48"
    with_sound("-c:a pcm_s16le", picture_seconds=0.2, size=size)
    convert("in.mkv --rate frame", output)
    assert_tone(output, 0, 1, lost=0.05)


@pytest.mark.parametrize("output", ["out.nut", "out.mkv", "out.mov"])
@pytest.mark.parametrize(
    "codec", ["wmav2", "adpcm_ms", "adpcm_ima_wav", "libvorbis", "alac", "libopus"]
)
def test_a_track_is_copied_only_where_the_copy_decodes(codec, output):
    with_sound(f"-c:a {codec}")
    convert("in.mkv", output)
    assert_tone(output, 0, 1)
    if output == "out.mkv":
        assert streams(output, "audio")[0]["codec_name"] == streams("in.mkv")[1]["codec_name"]


def test_more_tracks_than_the_format_holds_are_refused_by_number():
    with_sound("-map 0 " + "-map 1 " * 9 + "-c:a pcm_s16le", seconds=0.2)
    messages = convert("in.mkv out.vob", status=2).messages
    assert "have 9 audio tracks, and this format holds 8" in messages
    assert not list(Path().glob("out*"))
    convert("in.mkv out.vob --audio 1,2,3,4,5,6,7,9")
    assert len(streams("out.vob", "audio")) == 8


class TestChoice:
    @pytest.fixture(autouse=True)
    def make_input(self):
        Path("in.srt").write_text("1\n00:00:00,000 --> 00:00:00,200\nHello\n")
        kinds = ("a:0", "deu"), ("a:1", "eng"), ("a:2", "fra"), ("s:0", "eng"), ("s:1", "spa")
        languages = [f"-metadata:s:{kind} language={name}" for kind, name in kinds]
        ffmpeg(
            pattern("64x48"),
            tone(),
            "-i in.srt -map 0 -map 1 -map 1 -map 1 -map 2 -map 2",
            *languages,
            "-c:v ffv1 -c:a ac3 in.mkv",
        )

    @pytest.mark.parametrize(
        ("options", "audio", "subtitles"),
        [
            ("--audio 3,1", "fra deu", "eng spa"),
            ("--audio ENG --subtitles none", "eng", ""),
            ("--audio ger,1 --subtitles 2", "deu", "spa"),
            ("--audio none --subtitles all", "", "eng spa"),
        ],
    )
    def test_tracks_by_number_and_language(self, options, audio, subtitles):
        convert("in.mkv out.mkv", options)
        for kind, wanted in (("audio", audio), ("subtitle", subtitles)):
            assert [s["tags"]["language"] for s in streams("out.mkv", kind)] == wanted.split()

    @pytest.mark.parametrize(
        ("output", "codec"),
        [
            ("out.mp4", "aac"),
            ("out.mp4 --audio-codec copy", "ac3"),
            ("out.mkv --audio-codec flac", "flac"),
            ("out.mkv --audio-codec pcm", "pcm_s24le"),
            ("out.mkv --audio-codec opus", "opus"),
            ("out.mkv --audio-codec libmp3lame", "mp3"),
        ],
    )
    def test_the_codec(self, output, codec):
        convert("in.mkv", output)
        assert [s["codec_name"] for s in streams(output.split()[0], "audio")] == [codec] * 3

    def test_naming_the_codec_that_it_has_is_a_copy(self):
        convert("in.mkv out.mkv --audio-codec ac3")
        assert sound("out.mkv") == sound("in.mkv")

    @pytest.mark.parametrize(
        ("output", "cause"),
        [
            ("out.mkv --audio 4", "no track '4'; it has 1 (deu, ac3), 2 (eng, ac3), 3 (fra, ac3)"),
            ("out.mkv --audio 0", "no track '0'"),
            ("out.mkv --subtitles ita", "no track 'ita'"),
            ("out.webm --audio-codec copy", "cannot be copied"),
            ("out.webm --audio-codec aac", "cannot hold aac"),
            ("out.mkv --audio-codec h264", "no audio encoder 'h264'"),
            ("out.avi --audio-codec flac", "cannot hold flac"),
            ("out.y4m --audio 1", "pictures only"),
        ],
    )
    def test_what_cannot_be_had_is_refused(self, output, cause):
        assert cause in convert("in.mkv", output, status=2).messages
        assert not list(Path().glob("out*"))
