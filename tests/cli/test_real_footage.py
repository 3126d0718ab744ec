"""Files as users have them."""

import pytest
from media import deinterlace, ffmpeg, pictures, sound, streams, tags, times, video


@pytest.mark.parametrize(
    ("name", "status"),
    [
        ("dv_ntsc_bff.dv", 0),
        ("dvd_ntsc_tff.vob", 3),
        ("h264_mbaff_bff.mkv", 3),
        ("scte20_captions.ts", 0),
    ],
)
def test_pictures_and_sound(real, backend, name, status):
    source = real / name
    deinterlace(
        source, "out.mkv --method bwdif --content video --codec ffvhuff", backend, status=status
    )
    assert pictures("out.mkv") == pictures(source, "bwdif")
    assert video("out.mkv")["sample_aspect_ratio"] == video(source)["sample_aspect_ratio"]
    for track in range(len(streams(source, "audio"))):
        assert sound("out.mkv", track) == sound(source, track)


def test_dv_keeps_its_timecode_and_the_date_from_the_camera(real):
    deinterlace(real / "dv_ntsc_bff.dv", "out.mov")
    assert tags("out.mov")["timecode"] == "00:00:02;34"
    assert tags("out.mov")["creation_time"].startswith("2024-07-08T19:55:5")


def test_a_dvd_keeps_its_sound_ahead_of_its_first_picture(real):
    deinterlace(real / "dvd_ntsc_tff.vob", "out.mkv", status=3)
    assert times("out.mkv")[0] - times("out.mkv", "a:0")[0] == pytest.approx(0.571, abs=0.002)


def test_soft_telecine_gives_the_film_frames(real):
    source = real / "telecine_soft.ts"
    deinterlace(source, "out.mkv --codec ffvhuff")
    assert pictures("out.mkv") == pictures(source)
    assert video("out.mkv")["avg_frame_rate"] == "24000/1001"
    shown = times("out.mkv")[:-1]  # the source stamps its last frame a field early
    assert [time - shown[0] for time in shown] == pytest.approx(
        [n * 1.001 / 24 for n in range(239)], abs=0.0011
    )
    assert sound("out.mkv") == sound(source)


def caption_source(path):
    return ["-f", "lavfi", "-i", f"movie={path}[out0+subcc]", "-map", "0:s"]


@pytest.mark.parametrize(
    "output", ["out.mkv --codec h264 -x preset=ultrafast", "out.mp4 -x preset=veryfast", "out.vob"]
)
def test_each_caption_byte_comes_through_once(real, output):
    source = real / "scte20_captions.ts"
    deinterlace(source, output)
    wanted = ffmpeg(caption_source(source), "-c copy -f data -")
    assert len(wanted) > 1000
    assert ffmpeg(caption_source(output.split()[0]), "-c copy -f data -") == wanted


def test_captions_become_subtitles_for_a_codec_that_cannot_carry_them(real):
    source = real / "scte20_captions.ts"
    assert "closed captions" in deinterlace(source, "out.mkv --method bwdif").messages

    def lines(subrip):
        return [line for line in subrip.decode().splitlines() if "-->" not in line]

    wanted = lines(ffmpeg(caption_source(source), "-f srt -"))
    assert wanted
    assert lines(ffmpeg("-i out.mkv -map 0:s -f srt -"))[: len(wanted)] == wanted
