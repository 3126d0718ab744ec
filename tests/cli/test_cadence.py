"""Film comes out of any cadence, each frame once, and faults of capture are mended."""

import itertools
import json
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from media import (
    MPEG2,
    deinterlace,
    deinterlace_fast,
    ffmpeg,
    headrace,
    inspect,
    samples,
    times,
    tone,
    video,
)
from scipy import ndimage

NTSC, PAL, FAST = "30000:1001", "25:1", "60000:1001"
ROWS, COLUMNS = 128, 192
EURO = (2,) * 11 + (3,)


def footage(count, speed=2, seed=0):
    """A pan over soft shapes, with a patch that crosses it."""
    random = np.random.default_rng(seed)
    ground, patch = (
        (128 + ndimage.gaussian_filter(random.normal(size=size), 2.5) * 350).clip(16, 235)
        for size in ((ROWS, COLUMNS + speed * count), (40, 40))
    )
    frames = np.stack([ground[:, speed * n :][:, :COLUMNS] for n in range(count)])
    for n, frame in enumerate(frames):
        frame[abs(3 * n % 160 - 80) :][:40, 70:110] = patch
    return frames.round()


def spread(pictures, runs):
    return np.repeat(pictures, list(itertools.islice(itertools.cycle(runs), len(pictures))), 0)


def woven(moments):
    frames = moments[0:-1:2].copy()
    frames[:, 1::2] = moments[1::2, 1::2]
    return frames


def blended(film, step):
    starts = np.arange(int((len(film) - 1) / step)) * step + 1e-6
    first = starts.astype(int)
    share = ((starts + step - first - 1) / step).clip(0, 1)[:, None, None]
    return film[first] * (1 - share) + film[first + 1] * share


def worn(frames):
    random = np.random.default_rng(1)
    turn = np.fft.rfftfreq(COLUMNS) * random.normal(0, 0.8, (*frames.shape[:2], 1))
    jittered = np.fft.irfft(np.fft.rfft(frames) * np.exp(2j * np.pi * turn))
    return jittered + random.normal(0, 4, frames.shape)


def write(frames, rate, scan="t", path="in.y4m"):
    grey = bytes([128]) * (ROWS * COLUMNS // 2)
    rows = frames.round().clip(0, 255).astype(np.uint8)
    header = f"YUV4MPEG2 W{COLUMNS} H{ROWS} F{rate} I{scan} A1:1 C420mpeg2\n".encode()
    Path(path).write_bytes(header + b"".join(b"FRAME\n" + one.tobytes() + grey for one in rows))


def luma(path):
    return samples(path, "yuv420p").reshape(-1, ROWS * 3 // 2, COLUMNS)[:, :ROWS].astype(float)


def nearest(path, truth):
    """For each picture: the true one that it is most like, and their RMS difference."""
    a, b = (x.reshape(len(x), -1) for x in (luma(path), truth))
    errors = np.square(a).sum(1)[:, None] + np.square(b).sum(1) - 2 * a @ b.T
    return errors.argmin(1).tolist(), np.sqrt(errors.min(1).clip(0) / a.shape[1])


def rate_of(path):
    return float(Fraction(video(path)["avg_frame_rate"]))


def sections(*arguments):
    return json.loads(inspect(*arguments, "--json").stdout)["sections"]


@pytest.mark.parametrize(
    ("runs", "rate", "film_rate", "name"),
    [
        ((2, 3, 3, 2), NTSC, "24000/1001", "2:3:3:2"),
        ((2, 2, 2, 4), NTSC, "24000/1001", "2:2:2:4"),
        ((2, 2, 3, 2, 3), NTSC, "25000/1001", "2:2:3:2:3"),
        ((3,), NTSC, "20000/1001", "3:3"),
        (EURO, PAL, "24/1", "2:2:2:2:2:2:2:2:2:2:2:3"),
        ((3, 2, 3, 3, 2, 2), PAL, "20/1", "2:2:3:2:3:3"),  # it is not built in
        ((6, 4), FAST, "24000/1001", "3:2"),
        ((4,), "50:1", "25/1", "2:2"),
        ((4, 4, 6, 4, 6), FAST, "25000/1001", "2:2:3:2:3"),
    ],
)
class TestEachCadence:
    def test_it_is_undone_and_named(self, runs, rate, film_rate, name):
        film = footage(120)
        write(woven(spread(film, runs)), rate, "t" if rate in (NTSC, PAL) else "p")
        for output in "out.y4m", "out.mkv":
            deinterlace("in.y4m", output)
            assert np.array_equal(luma(output), film)
            assert rate_of(output) == pytest.approx(float(Fraction(film_rate)), rel=1e-5)
        assert np.diff(times("out.mkv")) == pytest.approx(1 / Fraction(film_rate), abs=0.0011)
        [section] = sections("in.y4m")
        assert (section["cadence"], section["film_rate"]) == (name, film_rate)

    def test_on_tape_with_an_edit(self, runs, rate, film_rate, name):
        film = footage(120)
        numbers = np.delete(spread(np.arange(120), runs), np.s_[120:134])
        write(worn(woven(film[numbers])), rate, "t" if rate in (NTSC, PAL) else "p")
        ffmpeg("-i in.y4m", MPEG2, "-q:v 8 -bf 2 in.ts")
        deinterlace("in.ts out.mkv")
        assert nearest("out.mkv", film)[0] == sorted(set(numbers))
        assert rate_of("out.mkv") == pytest.approx(float(Fraction(film_rate)), rel=1e-5)
        assert {section["cadence"] for section in sections("in.ts")} == {name}


class TestFramesThatAreKept:
    @pytest.mark.parametrize("held", [2, 3])
    def test_drawings_that_are_held(self, held):
        film = spread(footage(40), (held,))
        write(film, PAL, "p")
        deinterlace("in.y4m out.mkv")
        assert np.array_equal(luma("out.mkv"), film)

    @pytest.mark.parametrize(("runs", "rate", "scan"), [((2, 3), NTSC, "t"), ((6, 4), FAST, "p")])
    def test_drawings_on_twos_keep_the_rate_of_film(self, runs, rate, scan):
        film = spread(footage(48), (2,))
        write(woven(spread(film, runs)), rate, scan)
        deinterlace("in.y4m out.mkv")
        assert np.array_equal(luma("out.mkv"), film)

    def test_a_screen_recording(self):
        runs = np.random.default_rng(0).choice([1, 1, 2, 3, 5, 9, 30], 30)
        screen = np.repeat(footage(1), 30, 0)
        for n in range(30):
            screen[n:, 20:30, 6 * n : 6 * n + 4] = 16
        write(np.repeat(screen, runs, 0), FAST, "p")
        deinterlace("in.y4m out.mkv")
        assert np.array_equal(luma("out.mkv"), luma("in.y4m"))


class TestBlends:
    @pytest.mark.parametrize(
        ("step", "rate", "name"), [(24 / 50, PAL, "24 in 50"), (5 / 12, NTSC, "25 in 60")]
    )
    def test_each_film_frame_comes_once_with_no_ghost(self, step, rate, name):
        film = footage(97, speed=5)
        write(woven(blended(film, step)), rate)
        assert f"(blended {name}" in deinterlace("in.y4m out.mkv").messages
        assert nearest("out.mkv", film)[0] == list(range(96))
        errors = (luma("out.mkv") - film[:96])[1:]
        for neighbours in film[:95], film[2:]:
            towards = neighbours - film[1:96]
            assert ((errors * towards).sum((1, 2)) / np.square(towards).sum((1, 2))).max() < 0.06


@pytest.mark.parametrize("wear", [np.asarray, worn])
class TestVideo:
    @pytest.mark.parametrize("area", ["titles", "inset"])
    def test_over_film_it_is_not_combed(self, wear, area):
        moments = spread(footage(48), (2, 3))
        other = footage(120, seed=1)
        for n, moment in enumerate(moments):
            if area == "inset":
                moment[:48, :64] = other[n, :48, :64]
            else:
                moment[:, 20:60][np.roll(other[0, :, :40], -2 * n, 0) > 160] = 235
        write(wear(woven(moments)), NTSC)
        deinterlace("in.y4m out.mkv --method bwdif")
        deinterlace("in.y4m video.mkv --method bwdif --content video --field-order tff")
        assert np.array_equal(luma("out.mkv"), luma("video.mkv"))

    @pytest.mark.parametrize("copies", [1, 12])
    def test_motion_pauses_on_a_frame_that_is_given_again(self, wear, copies):
        moments = footage(120)
        frames = wear(woven(moments))
        frames[20 : 20 + copies] = frames[19]
        write(frames, PAL)
        deinterlace("in.y4m out.mkv")
        end = 40 + 2 * copies
        assert nearest("out.mkv", moments)[0] == [*range(40), *[39] * 2 * copies, *range(end, 120)]
        assert (luma("out.mkv")[40:end] == luma("out.mkv")[39]).all()
        assert sections("in.y4m")[0]["doubled_frames"] == copies

    def test_the_order_turns_on_the_frame_that_lost_a_field(self, wear):
        moments = footage(121)
        frames = woven(moments[:120])
        frames[30:, 0::2], frames[30:, 1::2] = moments[62::2, 0::2], moments[61::2, 1::2]
        write(wear(frames), PAL)
        deinterlace("in.y4m out.mkv")
        assert nearest("out.mkv", moments)[0] == [*range(60), *range(61, 121)]


@pytest.mark.parametrize("frame", range(20, 25))
def test_film_never_steps_back_over_a_doubled_frame(frame):
    film = footage(48)
    frames = woven(spread(film, (2, 3)))
    write(np.insert(frames, frame, frames[frame - 1], 0), NTSC)
    deinterlace("in.y4m out.mkv")
    which, errors = nearest("out.mkv", film)
    assert [number for number, _ in itertools.groupby(which)] == list(range(48))
    assert errors.max() == 0


class TestRate:
    @pytest.mark.parametrize(
        ("rate", "film_rate", "is_blended"),
        [(PAL, "24000/1001", True), (PAL, "24000/1001", False), (NTSC, "24/1", False)],
    )
    def test_long_film_that_drifts_gets_its_exact_rate(self, rate, film_rate, is_blended):
        film = footage(60, speed=3)[:, :32, :64][np.abs(np.arange(3000) % 118 - 59)]
        step = float(Fraction(film_rate) / Fraction(rate.replace(":", "/")) / 2)
        sharp = film[np.arange(0, len(film), step).astype(int)]
        frames = woven(blended(film, step) if is_blended else sharp).round().astype(np.uint8)
        body = b"".join(b"FRAME\n" + frame.tobytes() for frame in frames)
        Path("in.y4m").write_bytes(f"YUV4MPEG2 W64 H32 F{rate} It Cmono\n".encode() + body)
        deinterlace("in.y4m out.y4m --method bob")
        assert video("out.y4m")["r_frame_rate"] == film_rate
        assert sections("in.y4m")[0]["film_rate"] == film_rate

    def test_a_mix_is_not_labelled_as_film(self):
        write(woven(np.concatenate([spread(footage(96), (2, 3)), footage(60, seed=1)])), NTSC)
        deinterlace("in.y4m out.mkv --method bob")
        assert (len(times("out.mkv")), rate_of("out.mkv")) == (156, pytest.approx(59.94, abs=0.01))

    def test_sound_stays_within_two_fields_through_many_edits(self):
        numbers = spread(np.arange(200), (2, 3, 3, 2))
        numbers = numbers[np.arange(len(numbers)) % 46 < 40]
        film = footage(200)
        write(woven(film[numbers]), NTSC)
        ffmpeg("-i in.y4m", tone(7), "-c:v ffv1 -c:a pcm_s16le in.mkv")
        deinterlace("in.mkv out.mkv")
        shown, first_fields = np.unique(numbers, return_index=True)
        assert nearest("out.mkv", film)[0] == shown.tolist()
        assert times("out.mkv") == pytest.approx(first_fields * 1.001 / 60, abs=2.002 / 60 + 0.001)
        assert times("out.mkv", "a:0")[0] == times("in.mkv", "a:0")[0]


class TestOverrides:
    @pytest.mark.parametrize("option", ["--cadence 3:2", "--cadence 23", "--film-rate 23.976"])
    def test_they_decide_a_still(self, option):
        write(np.repeat(footage(1), 50, 0), NTSC)
        deinterlace("in.y4m out.y4m", option)
        assert video("out.y4m")["r_frame_rate"] == "24000/1001"
        assert len(luma("out.y4m")) == pytest.approx(40, abs=1)

    @pytest.mark.parametrize(
        ("option", "runs", "rate"),
        [
            ("--film-rate 12.5", (4,), PAL),
            ("--cadence 4", (4,), PAL),
            ("--cadence 5:5", (10,), FAST),
        ],
    )
    def test_they_may_go_below_the_rate_of_film(self, option, runs, rate):
        film = footage(30)
        write(woven(spread(film, runs)), rate, "p")
        headrace("restore in.y4m out.y4m --keep-size --denoise none", option)
        assert np.array_equal(luma("out.y4m"), film)

    def test_a_rate_that_the_film_exceeds_gets_a_warning(self):
        write(woven(spread(footage(96), (2, 3))), NTSC)
        assert "--film-rate gives 18" in deinterlace("in.y4m out.mkv --film-rate 18").messages
        assert "warning" not in deinterlace("in.y4m auto.mkv --film-rate auto").messages

    @pytest.mark.parametrize(
        ("options", "message"),
        [
            ("--cadence 3:x", "a pattern such as 2:3:3:2"),
            ("--cadence 1:2", "has at least 2"),
            ("--cadence 3:2 --content video", "excludes --content video"),
            ("--cadence 3:2 --film-rate 25", "makes 23.976 frames a second"),
            ("--film-rate 50", "can hold film from"),
        ],
    )
    def test_what_cannot_be_is_refused(self, options, message):
        write(footage(4), NTSC)
        assert message in deinterlace("in.y4m out.y4m", options, status=2).messages
        assert not Path("out.y4m").exists()


def test_ranges_join_through_blends_repeats_and_a_freeze():
    moments = footage(100, seed=2)
    frozen = woven(moments)
    frozen[20:40] = frozen[19]
    parts = [
        woven(spread(footage(96), (2, 2, 2, 4))),
        woven(blended(footage(51, 5), 5 / 12)),
        frozen,
    ]
    write(np.concatenate(parts), NTSC)
    deinterlace_fast("in.y4m whole.mkv")
    cuts = [0, 3.5, 3.54, 5.01, 5.04, 6.7, 7.1, 9]
    for n, (start, end) in enumerate(itertools.pairwise(cuts)):
        deinterlace_fast(f"in.y4m {n}.mkv --start {start} --end {end}")
    joined = np.concatenate([luma(f"{n}.mkv") for n in range(len(cuts) - 1)])
    assert np.array_equal(joined, luma("whole.mkv"))


class TestPlot:
    def test_it_has_a_bar_for_each_section(self):
        write(woven(np.concatenate([spread(footage(72), (2, 3)), footage(60, seed=1)])), NTSC)
        inspect("in.y4m --plot plot.png")
        pixels = samples("plot.png", "rgb24").reshape(video("plot.png")["height"], -1, 3)
        film, rest = (
            np.flatnonzero((pixels == colour).all(2).any(0))
            for colour in ([224, 138, 43], [47, 155, 193])
        )
        assert (len(film) / len(rest), film[-1] + 1) == (pytest.approx(3, rel=0.05), rest[0])

    def test_it_replaces_no_file_and_is_a_png(self, clip):
        Path("plot.png").write_text("mine")
        inspect(clip, "--plot plot.png", status=1)
        assert Path("plot.png").read_text() == "mine"
        assert "not a .png" in inspect(clip, "--plot tape.avi", status=2).messages
