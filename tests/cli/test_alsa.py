"""alsa:DEVICE, through libasound and a plug-in that stands for a card."""

import json
import os
import re
import signal
from pathlib import Path

import numpy as np
import pytest
import sound_cards
from arrays import assert_same, noise
from jobs import ending_of, started, wait_until
from media import HEADRACE, locate, steer
from scipy.io import wavfile
from sound_cards import card

RATE = 16_000
BEAM = "--array respeaker --azimuth 40"
SIX = noise((4000, 6), "i2")


def machine(*cards, heard=SIX):
    Path("heard.raw").write_bytes(heard.tobytes())
    return os.environ | sound_cards.machine(Path(HEADRACE).parent, *cards)


def beam_of(*arguments, **options):
    result = steer(arguments[0], "-", BEAM, *arguments[1:], **options)
    return np.frombuffer(result.stdout, "f4"), result.messages


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    path = tmp_path_factory.mktemp("alsa") / "four.wav"
    wavfile.write(path, RATE, SIX[:, 1:5])
    return beam_of(path)[0]


@pytest.mark.parametrize("device", ["default", "plughw:CARD=x"])
def test_a_respeaker_needs_no_options(expected, device):
    beam, messages = beam_of(f"alsa:{device} --duration 0.2", env=machine())
    assert_same(beam, expected[:3200])
    assert "microphones on 1,2,3,4" in messages
    assert "warning" not in messages


def test_its_six_channels_in_a_file_need_none_either(expected):
    wavfile.write("alsa:six", RATE, SIX)
    assert_same(beam_of("alsa:six")[0], expected)


WIDE = SIX.astype("<i4")
FORMATS = {
    "S32_LE": WIDE << 16,
    "S24_LE": WIDE << 8,
    "S24_3LE": (WIDE << 16)[..., None].view("u1")[..., 1:],
    "FLOAT_LE": SIX.astype("f4") / 32768,
}


@pytest.mark.parametrize("name", FORMATS)
def test_a_cards_own_format_and_a_range(expected, name):
    environment = machine(card(format=name), heard=FORMATS[name])
    beam, _ = beam_of("alsa:hw:1,0 --channels 1-4 --start 0.05 --end 0.2", env=environment)
    assert_same(beam, expected[800:3200])


def test_the_plug_layer_does_not_make_up_microphones():
    environment = machine(card(channels=2))
    result = steer("alsa:default out.wav", BEAM, env=environment, status=1)
    assert "has 2 channels, and respeaker has 4 microphones" in result.messages
    result = steer("alsa:plughw:1 out.wav --input-channels 4", BEAM, env=environment, status=2)
    assert "has 2 channels, not 4" in result.messages


def test_a_sound_server_is_passed_over_for_the_card_that_fits(expected):
    server = card(channels=0)
    beam, messages = beam_of("alsa:default --duration 0.2", env=machine(card(), server))
    assert_same(beam, expected[:3200])
    assert "alsa:hw:1,0 (ReSpeaker) is used" in messages
    _, messages = beam_of("alsa:default --duration 0.1", env=machine(card(channels=2), server))
    assert "warning: alsa:default: takes any number of channels" in messages


@pytest.mark.parametrize(
    ("settings", "arguments", "status", "cause"),
    [
        ({}, "alsa:absent", 1, "no such device; the capture devices are alsa:hw:1,0 (ReSpeaker)"),
        ({"busy": 1}, "alsa:hw:1", 1, "is busy"),
        ({"unplugged_at": 0}, "alsa:hw:1", 1, "was unplugged before its first sample"),
        ({}, "alsa:hw:1 --rate 44100", 2, "the nearest rate is 16000 Hz"),
        ({}, "alsa:hw:1 --dtype f32", 2, "does not record in that --dtype"),
    ],
)
def test_an_error_names_its_cause(settings, arguments, status, cause):
    result = locate(arguments, "--array respeaker", env=machine(card(**settings)), status=status)
    assert cause in result.messages
    assert "ALSA lib" not in result.messages


def test_what_an_overrun_loses_is_silence(expected):
    environment = machine(card(paced=1, overrun_at=1600))
    beam, messages = beam_of("alsa:hw:1 --duration 0.5", env=environment, status=3)
    end = float(re.search(r"overrun.* from 0.100 to (\S+) s", messages)[1])
    silence = slice(1700, round(end * RATE) - 100)
    assert (len(beam), end >= 0.3) == (8000, True)
    assert_same(beam[:1500], expected[:1500])
    assert not beam[silence].any()
    assert beam[silence.stop + 200 :].all()


def test_an_unplugged_card_leaves_what_was_recorded(expected):
    result = steer("alsa:hw:1 out.wav", BEAM, env=machine(card(unplugged_at=4000)), status=3)
    assert "was unplugged after 0.250 s" in result.messages
    assert_same(wavfile.read("out.wav")[1], expected)


def test_ctrl_c_leaves_a_whole_file(expected):
    environment = machine(card(paced=1))
    with started("beam steer alsa:default out.wav", BEAM, env=environment) as process:
        wait_until(lambda: any(path.stat().st_size > 16_000 for path in Path().glob("*.partial")))
        process.send_signal(signal.SIGINT)
        assert ending_of(process)[0] == -signal.SIGINT
    assert_same(wavfile.read("out.wav")[1][:3000], expected[:3000])


def test_a_talker_is_located():
    environment = os.environ | sound_cards.talker_at_a_respeaker(Path(HEADRACE).parent)
    found = locate("alsa:hw:1 --array respeaker --duration 0.25 --json", env=environment).stdout
    assert json.loads(found)["azimuth_deg"] == pytest.approx(70, abs=1)


def test_a_beam_is_played(expected):
    environment = machine(card(), card(channels=1, format="FLOAT_LE"))
    steer("alsa:hw:1 alsa:default --duration 0.2", BEAM, env=environment)
    assert_same(np.fromfile("played.raw", "f4"), expected[:3200])
