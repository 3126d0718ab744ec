"""The scrub bar, the sliders and the wipe of a chain, in Chromium."""

import numpy as np
import pytest
from jobs import wait_until
from media import ffmpeg
from selenium.webdriver import Keys


@pytest.fixture(scope="module")
def grainy(tmp_path_factory):
    """Twelve seconds of grain, on a grey that grows lighter."""
    path = tmp_path_factory.mktemp("grainy") / "grainy.y4m"
    greys = "color=size=64x48:rate=10:duration=12,geq=lum=60+10*T:cb=128:cr=128"
    ffmpeg("-f lavfi -i", f"{greys},noise=c0s=20:c0f=t", path)
    return path


def patch(page, across):
    x, y = page.place(".sheet", across)
    return page.screen()[y - 100 : y + 100, x - 60 : x + 60, 1]


def test_the_slider_acts_while_paused_and_shows_its_flag(page, grainy):
    with page.showing("denoise", grainy, "--paused --start 3"):
        assert page.text("#tools code") == "--strength 1"
        wait_until(lambda: patch(page, 0.75).std() < patch(page, 0.25).std() / 2)
        page.tab_to("#denoise-strength")
        page.press(Keys.HOME, Keys.RIGHT)
        assert page.text("#tools code") == "--strength 0.05"
        wait_until(lambda: patch(page, 0.75).std() > patch(page, 0.25).std() * 0.7)
        page.await_text("#status", "Paused")
        assert page.text("#position") == "0:03.000"


def test_the_bar_and_the_keys_seek_and_the_end_waits(page, grainy):
    def await_picture(position, seconds):
        wait_until(lambda: abs(patch(page, 0.75).mean() - (44 + 10 * seconds) * 255 / 219) < 3)
        page.await_text("#status", "Paused")
        page.await_text("#position", position)

    with page.showing("crop", grainy, "--edges 2,2,2,2 --paused") as view:
        page.mouse(page.place("#scrub", 0.02), page.place("#scrub", 0.3), page.place("#scrub"))
        await_picture("0:0", 6)
        page.press(Keys.HOME, "l")
        await_picture("0:10.000", 10)
        page.press(Keys.LEFT)
        await_picture("0:05.000", 5)
        page.press(",")
        await_picture("0:04.900", 4.9)
        page.press(Keys.SPACE)
        page.await_text("#limit", "At the end")
        await_picture("0:11.900", 11.9)
        page.press(Keys.HOME)
        await_picture("0:00.000", 0)
        page.press(Keys.END)
        await_picture("0:11.900", 11.9)
        assert view.process.poll() is None


def test_nothing_can_be_moved_while_a_file_is_written(page, grainy):
    with page.showing("denoise", grainy, "out.y4m --paused"):
        assert not page.one("#denoise-strength").is_enabled()
        assert not page.all("#scrub")
        assert "A file is being written" in page.text("#tools")


def test_the_wipe_lines_up_after_cropping_and_scaling(page):
    bars = "color=size=96x96:duration=0.2,geq=lum='if(lt(mod(X+Y,32),16),235,16)':cb=128:cr=128"
    ffmpeg("-f lavfi -i", bars, "bars.y4m")
    with page.showing("run bars.y4m -f crop --edges 22,10,6,20 -f scale --size 200x132 --paused"):
        for zoom in ("0", "+"):
            page.tab_to(".pane")
            page.press(zoom)
            page.tab_to("#wipe")
            sides = []
            for key in (Keys.HOME, Keys.END):
                page.press(key)
                sides.append(patch(page, 0.5) > 128)
            assert 0.2 < sides[0].mean() < 0.8
            assert np.mean(sides[0] != sides[1]) < 0.06
