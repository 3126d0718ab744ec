"""Each job's page in Chromium."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from arrays import saved
from jobs import wait_until
from media import TOP_FIRST, ffmpeg, simulate
from mock_cameras import MjpegCamera, film_loop
from scenes import TWO_THINGS, film, motion_times, scan
from selenium.webdriver import Keys

ARRAY = "--array circle:8:0.15"
COMBED = "--method bob --content video --paused"


@pytest.fixture(scope="module")
def combed(tmp_path_factory):
    """The top fields are white and the bottom fields black."""
    path = tmp_path_factory.mktemp("combed") / "combed.y4m"
    fields = "color=size=64x48:rate=50:duration=0.4,geq=lum='235-219*mod(N,2)':cb=128:cr=128"
    ffmpeg("-f lavfi -i", f"{fields},{TOP_FIRST}", path)
    return path


@pytest.fixture(scope="module")
def yard(tmp_path_factory):
    path = tmp_path_factory.mktemp("yard") / "yard.y4m"
    film(path, *TWO_THINGS)
    return path


def test_the_wipe_parts_combs_from_the_result_at_any_zoom(page, combed):
    def column(across):
        x, y = page.place(".pane", across)
        return page.screen()[y - 120 : y + 120, x, 1]

    def edges(pixels):
        return np.count_nonzero(np.abs(np.diff(pixels)) > 200)

    with page.showing("deinterlace", combed, COMBED):
        page.await_text("#finding", "Video, top field first")
        wait_until(lambda: edges(column(0.3)) > 10)
        combs = edges(column(0.3))
        assert column(0.7).min() == 255
        page.mouse(page.place(".divider"), page.place(".pane", 0.8))
        assert edges(column(0.7)) == combs
        page.tab_to(".pane")
        page.press("+")
        wait_until(lambda: abs(edges(column(0.7)) - combs / 2) <= 1)
        page.tab_to("#wipe")
        page.press(Keys.HOME)
        assert column(0.3).min() == 255


def test_keys_step_and_play_and_the_end_is_told(page, combed):
    with page.showing("deinterlace", combed, "--realtime", COMBED) as view:
        page.await_text("#status", "Paused")
        page.press(".", ".")
        page.await_text("#position", "0:00.040")
        assert [bar.accessible_name for bar in page.all("[role=meter]")][2] == "compute busy"
        page.press(Keys.SPACE)
        wait_until(lambda: not page.one("#pause").is_enabled())
        assert view.process.wait() == 0
    assert page.text("#status") == "Ended"
    assert "20 out" in page.text("#limit")


def test_the_last_picture_stays_whole_and_can_be_pointed_at(page):
    saved("in.npy", np.arange(500 * 64 * 64, dtype="f4").reshape(500, 64, 64))
    with page.showing("apply in.npy --expr in(x,y) --paused"):
        page.all("#tools button")[1].click()
        page.press(Keys.SPACE)
        page.await_text("#position", "frame 499")
        page.await_text("#status", "Ended")
    page.all("#tools button")[2].click()
    page.mouse(page.place("#output-array .sheet", 1.5 / 64, 0.5 / 64), presses=False)
    page.await_text("#output-array output", f"[0, 1] ≈ {499 * 64 * 64 + 1}")


def test_a_failure_is_told_with_its_cause(page):
    saved("in.npy", np.zeros((9, 4, 4), "f4"))
    Path("out").mkdir()
    with page.showing("apply in.npy out/f_%d.tif --expr 1 --paused"):
        Path("out").rename("gone")
        page.one("#pause").click()
        page.await_text("#alert", "out/f_")
    assert page.text("#status") == "Failed"


def test_a_job_that_is_killed_is_said_to_be_gone(page, combed):
    with page.showing("inspect", combed, "--paused") as view:
        view.process.kill()
        page.await_text("#status", "Disconnected")


def test_a_name_is_shown_as_text(page, combed):
    name = "<img src=x onerror=alert(1)>&amp;.y4m"
    shutil.copy(combed, name)
    with page.showing("deinterlace", [name], COMBED):
        assert page.text("#input") == name
        assert len(page.all("img")) == 1


def test_it_is_light_or_dark_as_the_system_or_the_user_says(page, combed):
    def lightness():
        x, y = page.place("aside", 0.5, 0.98)
        return page.screen()[y, x].mean()

    with page.showing("deinterlace", combed, COMBED):
        assert lightness() > 230
        dark = {"features": [{"name": "prefers-color-scheme", "value": "dark"}]}
        page.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", dark)
        page.await_text("#theme", "Light")
        assert lightness() < 50
        page.tab_to("#theme")
        page.press(Keys.ENTER)
        assert lightness() > 230
        page.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": []})


def test_arrays_have_a_scale_and_the_value_under_the_pointer(page):
    saved("in.npy", np.arange(2 * 20 * 30, dtype="f8").reshape(2, 20, 30))
    with page.showing("apply in.npy --expr in(x,y)/3 --paused"):
        place = page.place("#output-array .sheet", 12.5 / 30, 7.5 / 20)
        page.mouse(place, presses=False)
        page.await_text("#output-array output", "[7, 12] = 74")
        page.await_text("#input-array output", "[7, 12] = 222")
        page.tab_to("#input-array .pane")
        page.press(Keys.ARROW_RIGHT)
        page.await_text("#output-array output", f"[7, 13] = {223 / 3}")

        x, y = page.place("#output-array .sheet", 0.5, 0.9)
        assert page.screen()[y, x, 0] > 200
        high = page.all("#output-array input")[1]
        high.send_keys(Keys.CONTROL, "a")
        high.send_keys("1e6")
        wait_until(lambda: page.screen()[y, x, 0] < 30)


def test_motion_shows_boxes_mask_and_events(page, yard):
    with page.showing("motion", yard, "--paused") as view:
        view.step(50)
        page.await_text("#position", "0:02.000")
        sheet = page.bounds(".sheet")
        box = (page.bounds(".box") - [*sheet[:2], 0, 0]) * 320 / sheet[2]
        np.testing.assert_allclose(box, TWO_THINGS[0].box(2), atol=5)
        x, y = page.place(".box")
        masked = page.screen()[y, x]
        page.all("#tools input")[1].click()
        wait_until(lambda: np.abs(page.screen()[y, x] - masked).max() > 10)
        view.step(98)
        page.await_text("#events li:nth-child(3)", "2 0:04")
    assert len(page.all(".timeline .track > div:not(.now)")) == 2
    x, y = page.place("#events canvas")
    assert page.screen()[y - 30 : y + 30, x - 50 : x + 50].std() > 5


def test_regions_that_are_drawn_are_saved_as_the_command_takes_them(page, yard):
    with page.showing("motion", yard, "--paused --watch 0,0,320,192"):
        page.one("#ignore").click()
        page.mouse(page.place(".sheet", 0.01, 0.1), page.place(".sheet", 0.9, 0.5))
        page.one("#ignore").click()
        for corner in [(0.8, 0.6), (0.95, 0.6), (0.9, 0.9), (0.8, 0.6)]:
            page.mouse(page.place(".sheet", *corner))
        page.tab_to("#watch")
        page.press(Keys.ENTER, Keys.ENTER, *[Keys.ARROW_LEFT, Keys.ARROW_UP] * 3, Keys.ENTER * 2)
        page.browser.refresh()
        page.await_text("#position", "0:00")
        page.one("#save").click()
        wait_until(Path("regions.json").exists)
    regions = json.loads(Path("regions.json").read_text())
    assert (regions["size"], len(regions["watch"])) == ([320, 192], 2)
    np.testing.assert_allclose(regions["ignore"][1], [(256, 115), (304, 115), (288, 173)], atol=1)
    found = scan(yard, "--regions regions.json")
    np.testing.assert_allclose(motion_times(found), [(4.6, 5.4)], atol=0.15)


def test_all_cameras_are_shown_and_each_has_its_own_page(page, tmp_path):
    footage = film_loop(tmp_path)
    with MjpegCamera(footage) as door, MjpegCamera(footage) as yard:
        names = ["--name", "<b>door", "--name", "yard"]
        with page.showing("motion", door.url, yard.url, names, sign="#summary"):
            page.await_text("#summary", "2 of 2 watched")
            page.await_text(".tile:nth-child(1) .tag", "<b>door")
            wait_until(lambda: len(page.all(".tile[data-pictures]")) == 2)
            wait_until(lambda: page.all('.tile[data-state="motion"] .box'))
            x, y = page.place(".tile:nth-child(2) canvas")
            assert page.screen()[y - 30 : y + 30, x - 50 : x + 50].std() > 3
            door.state = "off"
            page.await_text("#summary", "1 of 2 watched")
            page.one(".tile:nth-child(2)").click()
            page.await_text("#back", "All cameras")
            page.await_text("#position", "0:")
            page.one("#ignore").click()
            page.mouse(page.place(".sheet", 0.1, 0.1), page.place(".sheet", 0.9, 0.5))
            page.one("#save").click()
            wait_until(Path("regions.yard.json").exists)
    assert json.loads(Path("regions.yard.json").read_text())["camera"] == "yard"


def test_a_drag_leaves_smoke(page):
    Path("still.json").write_text(json.dumps({"version": 1}))
    with page.showing("smoke --scene still.json --size 64x64 --paused"):
        x, y = page.place(".sheet", 0.3, 0.3)
        dark = page.screen()[y, x].sum()
        page.mouse(page.place(".sheet", 0.2, 0.3), (x, y), page.place(".sheet", 0.4, 0.3))
        wait_until(lambda: page.press(".") or page.screen()[y, x].sum() > dark + 20)


def angles(page, group):
    return [float(field.get_attribute("value")) for field in page.all(f"#{group} input")]


def click_on_the_peak(page):
    def yellow_places():
        right, bottom = page.place(".pane", 1, 1)
        screen = page.screen()[:bottom, :right]
        return np.argwhere((screen[..., 1] > 205) & (screen[..., 2] < 190))

    wait_until(lambda: len(yellow_places()))
    row, column = np.median(yellow_places(), axis=0)
    page.mouse((int(column), int(row)))


def test_a_click_on_what_was_found_steers_the_beam_and_it_can_be_heard(page):
    simulate("talker.wav", ARRAY, "--direction 300,40 --rate 16000 --seconds 120")
    with page.showing("beam steer talker.wav --realtime", ARRAY) as view:
        page.await_text("#found", "Found at 300°, 40°")
        click_on_the_peak(page)
        assert angles(page, "beams") == pytest.approx([300, 40], abs=2)

        page.run("""
            const start = AudioBufferSourceNode.prototype.start;
            AudioBufferSourceNode.prototype.start = function(time) {
              window.loudest = Math.max(...this.buffer.getChannelData(0));
              start.call(this, time);
            };""")
        page.one("#listen").click()
        # The talker's own level is 0.1.
        page.await_text("#level", "-20 dB")
        wait_until(lambda: 0.1 < (page.run("return window.loudest") or 0) < 0.5)

        page.tab_to(".pane")
        page.press(*[Keys.ARROW_RIGHT] * 18)
        assert angles(page, "beams")[0] == pytest.approx(30, abs=2)
        view.await_reply(lambda reply: reply["beams"][0]["place"][1] > 0.3, "map", after=-1)


def test_a_source_that_is_dragged_is_found_where_it_is_dropped(page):
    label = ".scene-label.sources"
    with page.showing("beam simulate --direction 300,40 --rate 16000", ARRAY):
        page.await_text("#found", "Found at 300°, 40°")
        wait_until(lambda: page.run("return arguments[0].style.left", page.one(label)))
        x, y = page.place(label)
        page.mouse((x, y + 24), (x + 60, y + 24), (x + 150, y + 40))
        azimuth, elevation = angles(page, "sources")
        assert 315 < azimuth < 360

        def is_found():
            found = page.text("#found").removeprefix("Found at ").replace("°", "").split(",")
            return np.allclose([float(angle) for angle in found], [azimuth, elevation], atol=3)

        wait_until(is_found)


def test_a_search_of_a_whole_sound_shows_its_progress_and_then_its_result(page):
    simulate("first.wav", ARRAY, "--direction 100,30 --rate 16000")
    simulate("last.wav", ARRAY, "--direction 300,40 --rate 16000 --seconds 0.3")
    ffmpeg("-i first.wav -i last.wav -filter_complex concat=v=0:a=1 both.wav")
    with page.showing("beam locate both.wav --realtime --paused", ARRAY):
        page.await_text("#position", "0:00.14")
        page.one("#pause").click()
        page.await_text("#tools", "from the whole sound")
    assert page.text("#found") == "Found at 100°, 30°"


@pytest.fixture
def without_three_js(browser):
    browser.execute_cdp_cmd("Network.enable", {})
    browser.execute_cdp_cmd("Network.setBlockedURLs", {"urls": ["*/three.library.js"]})
    yield
    browser.execute_cdp_cmd("Network.setBlockedURLs", {"urls": []})


@pytest.mark.usefixtures("without_three_js")
@pytest.mark.parametrize(
    ("source", "job", "found", "flags"),
    [
        ("--direction 100,30", "locate", "100°, 30°", "--azimuth 0.1 "),
        (
            "--point 0.2,-0.3,0.5",
            "map --grid -0.5,0.5,-0.4,0.4,0.5,0.05 --band 4000",
            "0.2, -0.3 m",
            "--point 0.1,",
        ),
    ],
)
def test_without_three_js_only_the_scene_is_missing(page, source, job, found, flags):
    simulate("in.wav", ARRAY, source, "--rate 16000")
    with page.showing(f"beam {job} in.wav --paused", ARRAY):
        page.await_text("#stage", "The scene needs three.js")
        page.await_text("#found", f"Found at {found}")
        page.one("#tools input[type=number]").send_keys(Keys.CONTROL, "a", Keys.NULL, "0.1\t")
        page.await_text("#beam-flags", flags)


@pytest.mark.parametrize("side", ["front", "behind"])
def test_a_plane_is_drawn_with_its_peak(page, side):
    simulate("near.wav", ARRAY, "--point 0.2,-0.3,0.5 --rate 16000")
    job = "beam map near.wav --grid -0.5,0.5,-0.4,0.4,0.5,0.05 --band 4000 --paused"
    with page.showing(job, ARRAY, "--seen-from", side):
        page.await_text("#found", "Found at 0.2, -0.3 m")
        click_on_the_peak(page)
        assert page.text("#beam-flags") == "--point 0.2,-0.3,0.5"
