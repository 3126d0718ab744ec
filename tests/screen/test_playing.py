"""Keys and sound, on a recording whose fields show their own numbers."""

import contextlib
import json
import re
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from desktop import HEIGHT, WIDTH
from jobs import wait_until
from media import MPEG2, TOP_FIRST, ffmpeg, pattern

FIELDS = 50 * 70
PLAIN = "--method bob --content video --field-order tff"


@pytest.fixture(scope="module")
def tape(tmp_path_factory):
    """A field's three stripes are digits in base 16. The sound's level is its time / 100."""
    folder = tmp_path_factory.mktemp("tape")
    digits = np.arange(FIELDS)[:, None] >> [8, 4, 0] & 15
    fields = (17 * digits).astype(np.uint8).repeat(32, 1).reshape(-1, 1, 2, 96)
    fields.repeat(24, 1).tofile(folder / "frames.raw")
    ffmpeg(
        "-f rawvideo -pix_fmt gray -s 96x48 -r 25 -i", folder / "frames.raw",
        "-f lavfi -i aevalsrc=t/100|t/100:s=8000:d=70 -f lavfi -i aevalsrc=-0.5|-0.25:s=8000:d=70",
        "-map 0 -map 1 -map 2 -metadata:s:a:1 language=fra -c:v ffv1 -c:a pcm_f32le",
        folder / "tape.mkv",
    )  # fmt: skip
    return folder / "tape.mkv"


def number_in(row):
    digits = np.round(row[len(row) // 6 :: len(row) // 3, 0] / 17).astype(int)
    return int(digits @ [256, 16, 1])


def paused_at(window):
    """The field on the screen, once the title agrees."""

    def settled():
        found = re.search(r"0:(\d\d):(\d\d\.\d+)[ /\d:]*, paused", window.title())
        number = number_in(window.picture()[24])
        return found and round(50 * (60 * int(found[1]) + float(found[2]))) == number and [number]

    return wait_until(settled)[0]


def expect(window, keys, number):
    window.press(*keys.split())
    wait_until(lambda: paused_at(window) == number)


def heard():
    raw = Path("heard.raw").read_bytes()
    sound = np.frombuffer(raw, "<f4", len(raw) // 8 * 2).reshape(-1, 2)
    return sound[sound.any(1)]


def test_keys_pause_step_and_seek(desktop, tape):
    with desktop.play("play", tape, PLAIN, "--start 2") as window:
        window.press("space")
        first = paused_at(window)
        assert first >= 100
        expect(window, "period", first + 1)
        expect(window, "period period", first + 3)
        expect(window, "comma", first + 2)
        expect(window, "Home", 0)
        expect(window, "Right Right", 500)
        expect(window, "Left", 250)
        expect(window, "shift+Right", 300)
        expect(window, "Up", 3300)
        expect(window, "Down", 300)
        expect(window, "Up Up", FIELDS - 1)
        window.press("p")
        assert "pictures shown" in window.messages_at_end()


@pytest.mark.parametrize("is_joined", [False, True])
def test_a_broadcast_seeks_whether_or_not_its_clock_jumps(desktop, tape, is_joined):
    coding = f"-an -pix_fmt yuv420p {MPEG2} -f mpegts -"
    parts = ["-t 20 -i", "-ss 20 -t 20 -i"] if is_joined else ["-t 40 -i"]
    Path("in.ts").write_bytes(b"".join(ffmpeg(part, tape, coding) for part in parts))
    with desktop.play("play in.ts", PLAIN) as window:
        window.press("space")
        paused_at(window)
        expect(window, "Home Right Right Right", 750)
        expect(window, "comma", 749)


def test_seeks_find_the_picture_before_a_gap_and_the_last_before_the_sound_ends(desktop, tape):
    ffmpeg("-t 9 -i", tape, "-vf select=lt(n\\,10)+between(n\\,100\\,110) -fps_mode passthrough",
           "-c:v ffv1 -c:a copy in.mkv")  # fmt: skip
    with desktop.play("play in.mkv", PLAIN) as window:
        window.press("space")
        paused_at(window)
        expect(window, "Home Up", 221)
        expect(window, "Home", 0)
        expect(window, "shift+Right", 200)
        expect(window, "comma", 19)


def test_the_sound_keeps_to_the_picture_through_pauses_and_seeks(desktop, tape):
    with desktop.play("play", tape, PLAIN) as window:
        for keys, start in ("", 0), ("space", 0), ("Right Right space", 10), ("Home space", 0):
            played = len(heard())
            window.press(*keys.split())
            wait_until(lambda played=played: len(heard()) > played + 24000)
            window.press("space")
            picture = paused_at(window) / 50
            assert picture > start
            # The file is written in blocks, so more silence must push the last sound out.
            size = Path("heard.raw").stat().st_size
            wait_until(lambda size=size: Path("heard.raw").stat().st_size > size + 20000)
            assert 100 * heard()[-1, 0] == pytest.approx(picture + 0.01, abs=0.04)
        window.quit()


def test_the_chosen_track_is_heard_whole(desktop, tape):
    with desktop.play("play", tape, PLAIN, "--audio fra --start 3 --end 4") as window:
        window.messages_at_end()
    assert np.median(heard(), 0) == pytest.approx([-0.5, -0.25], abs=0.01)
    assert len(heard()) / 48000 == pytest.approx(1, abs=0.15)


def test_the_third_of_three_unnamed_channels_is_heard(desktop):
    sound = "-f lavfi -i aevalsrc=0|0|0.5:d=0.4 -c:a pcm_s16le"
    ffmpeg(pattern(), sound, "-c:v ffv1 in.mkv")
    with desktop.play("play in.mkv", PLAIN) as window:
        window.messages_at_end()
    assert len(heard()) / 48000 == pytest.approx(0.4, abs=0.05)


def test_the_volume_falls_and_is_muted(desktop, tape):
    with desktop.play("play", tape, PLAIN, "--audio 2") as window:
        window.press(*"9" * 10)
        wait_until(lambda: len(heard()) and heard()[-1, 0] == pytest.approx(-0.5 / 8, abs=0.001))
        window.press("m")
        wait_until(lambda: not np.fromfile("heard.raw", "<f4")[-24000:].any())
        assert "muted, volume 50%" in window.title()


def test_without_a_sound_device_it_plays_in_silence(desktop, tape):
    no_device = {"SDL_DISKAUDIOFILE": "no/such/folder"}
    with desktop.play("play", tape, PLAIN, "--end 1", environment=no_device) as window:
        assert "no device for the sound" in window.messages_at_end()


def test_the_wipe_shows_the_input_in_its_place(desktop, tape, backend):
    job = f"screen -f deinterlace {PLAIN} -f crop --edges 0,8,0,0 --aspect keep {backend}"
    with desktop.play("run", tape, job) as window:
        window.press("space")
        paused_at(window)
        expect(window, "Home", 0)
        expect(window, "period period period", 3)
        window.press("w")
        desktop.xdotool("mousemove", "--window", window.id, 88, 10)
        wait_until(lambda: (window.picture()[:, 88] == 255).all())
        picture = window.picture()[..., 0]
        assert picture[:, 70].tolist() == [2 * 17, 3 * 17] * 20
        assert (picture[:, 92] == 3 * 17).all()
        window.press("w")
        wait_until(lambda: (window.picture()[:, 64:] == 3 * 17).all())


def test_full_screen_keeps_the_shape(desktop, tape):
    with desktop.play("play", tape, PLAIN, "--start 69") as window:
        window.press("space", "f")
        wait_until(lambda: window.picture().shape == (HEIGHT, WIDTH, 3))
        wait_until(lambda: window.picture()[:, 0, 0].astype(bool).sum() == WIDTH // 2)
        window.press("Escape")
        wait_until(lambda: window.picture().shape == (48, 96, 3))


def test_the_window_follows_a_change_of_size(desktop):
    parts = [pattern("64x48", seconds=0.2), pattern("160x96", seconds=60)]
    Path("in.ts").write_bytes(b"".join(ffmpeg(part, MPEG2, "-f mpegts -") for part in parts))
    with desktop.play("play in.ts", PLAIN) as window:
        wait_until(lambda: window.picture().shape == (96, 160, 3) and window.picture()[-1].any())


def test_a_stream_plays_with_its_sound_and_cannot_seek(desktop):
    sound = "-f lavfi -i sine=r=44100:d=2 -c:a mp2"
    ffmpeg(pattern(seconds=2), sound, "-vf", TOP_FIRST, MPEG2, "in.ts")
    with (
        subprocess.Popen(["cat", "in.ts"], stdout=subprocess.PIPE) as sender,
        desktop.play("play - --method bwdif --stats stats.json", stdin=sender.stdout) as window,
    ):
        window.press("Right")
        assert "seeking needs a file" in window.messages_at_end()
    stats = json.loads(Path("stats.json").read_text())
    assert stats["pictures_shown"] + stats["pictures_dropped"] == 100
    assert len(heard()) / 48000 == pytest.approx(2, abs=0.1)


def test_a_stalled_stream_can_be_closed(desktop):
    start = ffmpeg(pattern("64x48", seconds=1), "-f yuv4mpegpipe -")
    Path("start.y4m").write_bytes(start)
    with (
        subprocess.Popen(["tail", "-c", "+1", "-f", "start.y4m"], stdout=subprocess.PIPE) as sender,
        contextlib.ExitStack() as ending,
    ):
        ending.callback(sender.kill)
        with desktop.play("play -", PLAIN, stdin=sender.stdout) as window:
            assert "warning" not in window.quit()


def test_late_pictures_are_dropped_and_counted(desktop, tape):
    with desktop.play("play", tape, PLAIN, "--audio none") as window:
        wait_until(lambda: number_in(window.picture()[24]) > 10)
        while "dropped" not in window.title():
            window.process.send_signal(signal.SIGSTOP)
            time.sleep(0.2)
            window.process.send_signal(signal.SIGCONT)
            time.sleep(0.1)
        assert int(re.search(r"(\d+) dropped", window.quit())[1]) > 0


def test_a_machine_that_cannot_keep_up_moves_to_a_faster_way(desktop):
    """No processor makes 5,000 of these a second by `mc`."""
    ffmpeg(pattern("320x240", 50, 1), "-vf", f"noise=alls=9:allf=t,{TOP_FIRST}", "one.y4m")
    header, _, frames = Path("one.y4m").read_bytes().partition(b"\n")
    Path("in.y4m").write_bytes(re.sub(rb"F\d+:\d+", b"F2500:1", header) + b"\n" + 60 * frames)
    job = "play in.y4m --preset slow --content video --field-order tff --backend cpu --threads 1"
    with desktop.play(job) as window:
        assert re.search("cannot keep up.* --method bwdif", window.messages_at_end())


def test_an_interruption_closes_the_window(desktop, tape):
    with desktop.play("play", tape, PLAIN) as window:
        window.press("space")
        paused_at(window)
        window.process.send_signal(signal.SIGINT)
        assert "warning" not in window.messages_at_end(-signal.SIGINT)
