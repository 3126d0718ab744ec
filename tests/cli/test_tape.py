import json
import re
from pathlib import Path

import numpy as np
import pytest
from media import ffmpeg, headrace, pattern, pictures

WIDTH, HEIGHT, FRAMES = 192, 96, 64
CHAIN = "-f dropouts -f dejitter"


def write_tape(name, jitter, dropouts):
    """A slow pan over fine detail, with noise. The wear of each frame is given."""
    random = np.random.default_rng(1)
    y, x = np.indices((HEIGHT, WIDTH))
    with Path(name).open("wb") as file:
        file.write(f"YUV4MPEG2 W{WIDTH} H{HEIGHT} F25:1 It A1:1 Cmono\n".encode())
        for index in range(FRAMES):
            moved = x + 0.3 * (2 * index + y % 2) - random.normal(0, jitter[index], (HEIGHT, 1))
            frame = 125 + 30 * np.sin(0.3 * moved + 0.04 * y) + 20 * np.sin(0.8 * moved - 0.05 * y)
            frame += random.normal(0, 2, frame.shape)
            for _ in range(dropouts[index]):
                row, start, length = random.integers((0, 0, 10), (HEIGHT, WIDTH - 70, 70))
                frame[row, start : start + length] = random.choice([16, 235])
            file.write(b"FRAME\n" + frame.round().astype(np.uint8).tobytes())


def test_the_wear_is_reported():
    write_tape("in.y4m", [0.7] * FRAMES, [2] * FRAMES)
    result = headrace("run in.y4m null --stats stats.json", CHAIN)
    assert re.search(
        r"[12]\.\d dropouts a frame; line jitter of 0\.7 samples in 100% of frames", result.messages
    )
    stats = json.loads(Path("stats.json").read_text())
    assert stats["jitter_samples"] == pytest.approx(0.7, abs=0.05)
    assert stats["dropouts_per_frame"] == pytest.approx(2, abs=0.2)


def test_sound_compressed_footage_passes_bit_for_bit():
    ffmpeg(pattern("176x144", 50, 1), "-vf tinterlace=4,noise=alls=8:allf=t -q:v 8 in.m2v")
    result = headrace("run in.m2v out.y4m", CHAIN)
    assert "no dropouts; steady lines" in result.messages
    assert pictures("out.y4m") == pictures("in.m2v")


def test_the_steady_frames_after_a_worn_stretch_pass_bit_for_bit():
    write_tape("in.y4m", [0.7] * 40 + [0] * 24, [0] * FRAMES)
    headrace("dejitter in.y4m out.y4m")
    changed = [a != b for a, b in zip(pictures("out.y4m"), pictures("in.y4m"), strict=True)]
    assert changed == [True] * 40 + [False] * 24


@pytest.mark.parametrize("chain", ["-f dropouts", "-f dejitter", CHAIN])
def test_ranges_join_to_the_whole(chain):
    write_tape("in.y4m", np.linspace(0.3, 1.5, FRAMES), [3] * 30 + [0] * 20 + [1] * 14)
    headrace("run in.y4m whole.y4m", chain)
    headrace("run in.y4m first.y4m --end 2.2s", chain)
    headrace("run in.y4m second.y4m --start 2.2s", chain)
    assert pictures("first.y4m") + pictures("second.y4m") == pictures("whole.y4m")
    assert pictures("whole.y4m") != pictures("in.y4m")
