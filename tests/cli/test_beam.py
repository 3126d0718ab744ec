"""beam steer and beam simulate, against waves that are worked out exactly."""

import os
import subprocess
import time
from pathlib import Path

import h5py
import numpy as np
import pytest
from arrays import assert_close, assert_same, noise
from beam_reference import RECORDINGS
from media import ffmpeg, headrace_command, simulate, steer
from scipy.io import wavfile

RATE = 16_000
PLACES = np.array([[0.1, 0.02, 0], [-0.05, 0.125, 0.01], [-0.11, -0.04, 0], [0.03, -0.09, -0.02]])
TABLE = "\n".join(",".join(map(str, place)) for place in PLACES)
TOWARDS = "--array mics.csv --azimuth 40 --elevation 25"
INNER = slice(60, -60)


@pytest.fixture
def samples():
    """Exact in every sample format."""
    Path("mics.csv").write_text(TABLE)
    values = noise((2000, 4), "i2")
    wavfile.write("in.wav", RATE, values)
    return values.astype("f4") / 32768


def heard(*arguments, **options):
    result = steer(arguments[0], "-", *arguments[1:], **options)
    result.sound = np.frombuffer(result.stdout, "f4")
    return result


def arrivals(target):
    if len(target) == 3:
        distances, own = np.linalg.norm(PLACES - target, axis=1), np.linalg.norm(target)
        return (distances - own) / 343, own / distances
    azimuth, elevation = np.radians(target)
    towards = [
        np.cos(azimuth) * np.cos(elevation),
        np.sin(azimuth) * np.cos(elevation),
        np.sin(elevation),
    ]
    return -PLACES @ towards / 343, 1


def tone(delays=0.0):
    return (
        np.sqrt(2)
        * 0.1
        * np.sin(2 * np.pi * 5100 * (np.arange(RATE // 8)[:, None] / RATE - delays))
    )


@pytest.mark.parametrize(
    ("target", "source", "beam"),
    [
        ((40, 25), "--direction 40,25", "--azimuth 40,220 --elevation 25"),
        ((-0.3, 0.2, 0.4), "--point -0.3,0.2,0.4", "--point -0.3,0.2,0.4 --point 0.3,-0.2,0.4"),
    ],
)
def test_a_beam_gives_the_sound_at_the_origin(backend, samples, target, source, beam):
    simulate(
        f"made.wav --array mics.csv {source},0.1,5100 --noise 0 --seconds 0.125 --rate",
        RATE,
        backend,
    )
    delays, gains = arrivals(target)
    assert_close(wavfile.read("made.wav")[1][INNER], (gains * tone(delays))[INNER], 2e-4)
    assert "latency" in steer("made.wav out.wav --array mics.csv", beam, backend).messages
    rate, beams = wavfile.read("out.wav")
    assert (rate, beams.shape) == (RATE, (2000, 2))
    assert_close(beams[INNER, :1], tone()[INNER], 3e-4)
    assert beams[:, 1].std() < 0.08


@pytest.mark.parametrize("method", ["delay-and-sum", "mvdr --block 128"])
def test_the_packet_size_never_changes_the_output(backend, samples, method):
    job = ["in.wav", TOWARDS, backend, "--method", method]
    whole = heard(*job).sound
    assert len(whole) == len(samples)
    for packet in (3, 257):
        assert_same(heard(*job, "--batch", packet).sound, whole)


def test_mvdr_keeps_the_target_and_shuts_out_another_source(backend, samples):
    scene = f"--array mics.csv --rate {RATE} --seconds 2 --direction 40,25,"
    simulate("alone.wav", scene + "0.1")
    simulate("both.wav", scene + "0.1 --direction 160,10,0.3")
    target = heard("alone.wav", TOWARDS).sound[RATE:]

    def error(name, method):
        beams = heard(name, "--array mics.csv --azimuth 160,40 --elevation 10,25", backend, method)
        spectra = np.abs(np.fft.rfft([beams.sound[1::2][RATE:] - target, target]))
        # The simulated delays are exact only up to 0.42 of the rate.
        wrong, right = np.linalg.norm(spectra[:, : int(0.4 * RATE)], axis=1)
        return 20 * np.log10(wrong / right)

    assert error("alone.wav", "--method mvdr") < -35
    assert error("both.wav", "--method mvdr") < error("both.wav", "") - 8


def test_every_kind_of_input_gives_the_same(samples):
    wanted = heard("in.wav", TOWARDS).sound
    ffmpeg("-i in.wav in.flac -c:a pcm_s24le -rf64 always rf64.wav -c:a pcm_f32le float.wav")
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("time_data", data=samples).attrs["sample_freq"] = float(RATE)
    for number, channel in enumerate(samples.T, start=8):
        wavfile.write(f"mic{number}.wav", RATE, channel)
    wavfile.write("six.wav", RATE, samples[:, [0, 3, 0, 1, 2, 0]])
    for arguments in ("in.flac", "rf64.wav", "float.wav", "in.h5", "mic*.wav"):
        assert_same(heard(arguments, TOWARDS).sound, wanted)
    assert_same(heard("six.wav", TOWARDS, "--channels 2-4,1").sound, wanted)
    raw = heard("-", TOWARDS, "--dtype f32 --rate", RATE, input=samples.tobytes())
    assert_same(raw.sound, wanted)
    for wave in (Path("in.wav").read_bytes(), ffmpeg("-i in.wav -f wav -")):
        assert_same(heard("-", TOWARDS, input=wave).sound, wanted)


def test_calibration_multiplies_the_samples(samples):
    factors = np.float32([0.5, 2, 1, 4])
    wavfile.write("scaled.wav", RATE, samples * factors)
    Path("c.xml").write_text(
        "<Calib>" + "".join(f'<pos Name="P" factor="{f}"/>' for f in factors) + "</Calib>"
    )
    np.savetxt("c.txt", factors)
    for name in ("c.xml", "c.txt"):
        assert_same(
            heard("in.wav", TOWARDS, "--calibration", name).sound,
            heard("scaled.wav", TOWARDS).sound,
        )


@pytest.mark.parametrize(
    ("preset", "table"),
    [
        ("line:4:0.1", "-.15,0 -.05,0 .05,0 .15,0"),
        ("circle:4:0.1", ".1,0 0,.1 -.1,0 0,-.1"),
        ("grid:2x2:0.2", "-.1,-.1 .1,-.1 -.1,.1 .1,.1"),
    ],
)
def test_presets(samples, preset, table):
    Path("mics.csv").write_text("\n".join(table.split()))
    assert_close(
        heard("in.wav", "--azimuth 40 --array", preset).sound,
        heard("in.wav", "--azimuth 40 --array mics.csv").sound,
        1e-5,
    )


@pytest.mark.parametrize("method", ["delay-and-sum", "mvdr --block 128"])
def test_faulty_channels_give_finite_sound_and_a_warning(samples, method):
    samples[:, 1], samples[:, 3], samples[7, 0] = 0, samples[:, 2], np.nan
    wavfile.write("in.wav", RATE, samples)
    result = heard("in.wav", TOWARDS, "--method", method, status=3)
    assert np.isfinite(result.sound).all()
    for words in ("1 samples were NaN", "dead: 1", "channels 2 and 3"):
        assert words in result.messages
    wavfile.write("in.wav", RATE, np.zeros_like(samples))
    result = heard("in.wav", TOWARDS, "--method", method)
    assert "silent" in result.messages
    assert not result.sound.any()


def test_live_silence_is_told_before_the_end(samples):
    command = headrace_command("beam steer - null -q --dtype i16 --rate", RATE, TOWARDS)
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as job:
        job.stdin.write(bytes(8 * RATE))
        job.stdin.flush()
        assert b"silent" in job.stderr.readline()
        job.communicate()


def test_a_cut_off_file_gives_what_it_has(samples):
    os.truncate("in.wav", 44 + 8 * 1500)
    result = heard("in.wav", TOWARDS, status=3)
    assert "cut off after 1500" in result.messages
    assert len(result.sound) == 1500


def test_falling_behind_is_reported_and_drops_nothing(samples):
    command = headrace_command(
        "beam steer - - --backend cpu --batch 4000 --rate 10000000 --dtype i16",
        "--array line:4:0.001 --azimuth 0",
    )
    noise((600_000, 4), "i2").tofile("long.raw")
    with (
        subprocess.Popen(["cat", "long.raw"], stdout=subprocess.PIPE) as recorder,
        subprocess.Popen(
            command, stdin=recorder.stdout, stdout=subprocess.PIPE, stderr=subprocess.PIPE
        ) as job,
    ):
        first = os.read(job.stdout.fileno(), 4)
        time.sleep(1)  # a listener that stalls holds the job up
        sound, messages = job.communicate()
    assert len(first + sound) == 4 * 600_000
    assert b"behind real time" in messages


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ("in.wav out.wav --array line:5:0.1 --azimuth 0", 1, "4 channels, and line:5:0.1 has 5"),
        ("in.wav out.wav --array line:5 --azimuth 0", 2, "line:COUNT:SPACING"),
        ("in.wav out.wav --array mics.csv", 2, "--azimuth"),
        ("in.wav out.wav --array mics.csv --point 0,0,0", 2, "origin"),
        (f"in.wav out.wav {TOWARDS} --rate 8000", 2, "header says 4 channels at 16000 Hz"),
        ("in.wav out.wav --array line:4:900 --azimuth 0", 1, "limit is 1 s"),
        (f"in.wav out.wav {TOWARDS} --channels 1-4", 2, "numbered from 0"),
        (f"in.wav out.wav {TOWARDS} --loading 1", 2, "only for --method mvdr"),
        (f"in.wav out.wav {TOWARDS} --method mvdr --block 16", 2, "--block must be from"),
        (f"in.wav out.mp3 {TOWARDS}", 2, "wav, flac or raw"),
        (f"mics.csv out.wav {TOWARDS}", 1, "cannot be read as sound"),
    ],
)
def test_bad_input(samples, arguments, status, cause):
    assert cause in steer(arguments, status=status).messages
    assert not list(Path().glob("*.partial")) + list(Path().glob("out.*"))


def test_a_real_talker_is_loudest_in_the_beam_towards_them():
    if not RECORDINGS.is_dir():
        pytest.skip(f"needs the public recordings in {RECORDINGS}")
    result = heard(
        RECORDINGS / "circ16.wav",
        "--azimuth 0,60,120,180,240,300 --array",
        RECORDINGS / "circ16.xml",
    )
    assert np.diff(result.sound.reshape(-1, 6), axis=0).std(axis=0).argmax() == 1
