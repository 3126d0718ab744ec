"""What --view gives a page of the beam jobs."""

from pathlib import Path

import numpy as np
import pytest
from media import simulate, steer
from scipy.io import wavfile
from viewing import viewed

ARRAY = "--array circle:8:0.15"
RATE = 16_000


def towards(azimuth, elevation=0):
    turn, tilt = np.radians([azimuth, elevation])
    return np.array([np.cos(turn) * np.cos(tilt), np.sin(turn) * np.cos(tilt), np.sin(tilt)])


def aim(view, name, place, far=1):
    view.command(name, index=0, far=far, **dict(zip("xyz", place, strict=True)))


def await_found(view, place):
    view.state()
    reply = {"serial": -1}
    for _ in range(200):
        reply = view.await_reply(lambda reply: "values" in reply, "map", after=reply["serial"])
        if any(np.linalg.norm(one["place"] - place) < 0.08 for one in reply["found"]):
            return reply
    pytest.fail(f"it found {reply['found']}")


def loudness(view):
    """Of the next step, after one that lets a change take effect."""
    end = view.ask("sound", after=-1, beam=0)["end"]
    for _ in range(2):
        view.command("step")
        pieces = []
        while sum(map(len, pieces)) < 1000 or len(pieces[-1]) > 0:
            reply = view.ask("sound", after=end, beam=0)
            end = reply["end"]
            pieces.append(reply.array(reply["samples"], "f4"))
    return np.concatenate(pieces)[-500:].std()


@pytest.fixture(scope="module")
def talker(tmp_path_factory):
    path = tmp_path_factory.mktemp("sound") / "talker.wav"
    simulate(path, ARRAY, f"--direction 120,30 --rate {RATE} --seconds 2")
    return path


@pytest.mark.parametrize("job", ["steer", "locate", "locate --every 0.1 --method music"])
def test_the_map_finds_the_talker(job, talker):
    with viewed("beam", job, talker, ARRAY, "--paused") as view:
        facts = view.state()["facts"]
        reply = await_found(view, towards(120, 30))
    assert len(facts["microphones"]) == 8
    assert facts["is_map_quick"] == ("--every" not in job)
    rings, columns = facts["map"]["rings"], facts["map"]["columns"]
    values = reply.array(reply["values"], "f4").reshape(rings, columns)
    ring, column = np.unravel_index(values.argmax(), values.shape)
    assert (90 - 90 * ring / (rings - 1), 360 * column / columns) == pytest.approx((30, 120), abs=4)


@pytest.mark.parametrize("bands", ["4000", "3150,4000 --sector 0,0,0.1"])
def test_a_map_with_no_output_is_live(bands):
    simulate("near.wav", ARRAY, f"--point 0.2,-0.3,0.5 --rate {RATE}")
    job = f"beam map near.wav --grid -0.5,0.5,-0.4,0.4,0.5,0.05 --band {bands} --paused"
    with viewed(job, ARRAY) as view:
        reply = await_found(view, np.array([0.2, -0.3, 0.5]))
    assert reply.array(reply["values"], "f4").reshape(21, 17).argmax() == 14 * 17 + 2


def test_steering_gives_from_then_on_what_the_flags_would(talker, backend):
    with viewed("beam steer", talker, "out.wav --azimuth 300 --paused", ARRAY, backend) as view:
        await_found(view, towards(120, 30))
        aim(view, "steer", towards(120, 30))
        assert "the page changed the job" in view.play_out()
    got = wavfile.read("out.wav")[1]
    for flags, part in [("300", np.s_[:1000]), ("120 --elevation 30", np.s_[4000:])]:
        steer(talker, "wanted.wav --overwrite --azimuth", flags, ARRAY)
        np.testing.assert_allclose(got[part], wavfile.read("wanted.wav")[1][part], atol=1e-6)


@pytest.mark.parametrize("job", ["locate", "steer --azimuth 0", "steer --azimuth 0 --method mvdr"])
def test_a_beam_on_the_talker_is_louder(job, talker):
    with viewed("beam", job, talker, ARRAY, "--paused") as view:
        await_found(view, towards(120, 30))
        away = loudness(view)
        aim(view, "steer", towards(120, 30))
        loudness(view)
        assert loudness(view) > 1.5 * away


def test_a_beam_that_follows_is_shown_and_cannot_be_steered(talker):
    with viewed("beam steer", talker, "--follow --look-ahead 0 --paused", ARRAY) as view:
        await_found(view, towards(120, 30))
        for _ in range(3):
            loudness(view)
        assert view.ask("map", after=-1)["beams"][0]["place"] @ towards(120, 30) > 0.99
        response = view.fetch(f"{view.root}steer?index=0&far=1&x=1&y=0&z=0", "POST")
        assert (response.status, b"steer themselves" in response.body) == (400, True)


def test_a_simulated_source_is_found_where_it_was_moved_to(backend):
    with viewed("beam simulate --direction 30,40", ARRAY, f"--rate {RATE}", backend) as view:
        await_found(view, towards(30, 40))
        aim(view, "move", towards(250, 50))
        reply = await_found(view, towards(250, 50))
    np.testing.assert_allclose(reply["sources"][0]["place"], towards(250, 50))


def test_a_source_on_a_microphone_is_refused_and_the_job_goes_on():
    with viewed("beam simulate --point 1,1,1", ARRAY, f"--rate {RATE}") as view:
        x, y, z = view.state()["facts"]["microphones"][0]
        response = view.fetch(f"{view.root}move?index=0&far=0&x={x}&y={y}&z={z}", "POST")
        assert (response.status, b"on a microphone" in response.body) == (400, True)
        assert await_found(view, np.ones(3) / 3**0.5)["sources"][0]["place"] == [1, 1, 1]


def test_mvdr_refuses_a_beam_whose_delays_its_blocks_cannot_hold():
    wide = "--array line:8:0.6"
    simulate("wide.wav", wide, f"--direction 0,0 --rate {RATE}")
    with viewed("beam steer wide.wav --azimuth 90 --method mvdr --paused", wide) as view:
        view.state()
        response = view.fetch(f"{view.root}steer?index=0&far=1&x=1&y=0&z=0", "POST")
    assert (response.status, b"--block" in response.body) == (400, True)


def test_a_sound_shorter_than_a_step_waits_for_the_page(talker):
    with viewed("beam locate", talker, ARRAY, "--end 0.11 --paused") as view:
        await_found(view, towards(120, 30))


def test_one_microphone_has_no_map_and_is_still_heard():
    Path("one.csv").write_text("0,0,0\n")
    with viewed("beam simulate --array one.csv --direction 0,0 --paused --rate", str(RATE)) as view:
        assert "all in one place" in view.state()["facts"]["map_excuse"]
        assert loudness(view) == pytest.approx(0.1, rel=0.2)
