#!/usr/bin/env python3
"""Score `beam steer --follow 2` beside AuxIVA, on two talkers 45 degrees apart in simulated rooms.

Each SPEECH is one talker's dry voice, at least 20 s long. The array is a ReSpeaker whose gains and
places are a little off. Scores are BSS Eval's, as gains over the first microphone, and STOI against
the direct sound. It needs pyroomacoustics, mir_eval and pystoi.
"""

import argparse
import tempfile
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import measuring
import numpy as np
import pyroomacoustics
from mir_eval.separation import bss_eval_sources
from numpy.typing import NDArray
from pystoi import stoi
from scipy import signal
from scipy.io import wavfile

Array = NDArray[Any]

RATE = 16_000
PLACES = 0.02285 * np.array([(1, 1, 0), (-1, 1, 0), (-1, -1, 0), (1, -1, 0)])
REVERBERATION_SECONDS = (0.2, 0.35, 0.5)
NOISE_DB = -30


@dataclass
class Scene:
    sound: Array  # a row for each microphone
    images: Array  # each talker's sound at the first microphone
    direct: Array  # the same without the room


def make_scene(voices: list[Array], reverberation: float, seed: int) -> Scene:
    random = np.random.default_rng(seed)
    size = random.uniform((4.5, 4.5, 2.6), (8, 6, 3.2))
    centre = np.append(size[:2] / 2 + random.uniform(-0.4, 0.4, 2), 0.9)
    absorption, order = pyroomacoustics.inverse_sabine(reverberation, size)
    walls = pyroomacoustics.Material(absorption)
    room = pyroomacoustics.ShoeBox(size, RATE, materials=walls, max_order=order)
    for angle in random.uniform(0, 2 * np.pi) + np.radians([0, 45]):
        distance, height = random.uniform((0.8, 0.1), (1.6, 0.5))
        room.add_source(
            centre + np.array([distance * np.cos(angle), distance * np.sin(angle), height])
        )
    room.add_microphone_array((centre + PLACES + random.normal(0, 5e-4, PLACES.shape)).T)
    room.compute_rir()
    gains = 10 ** (random.normal(0, 0.7, (len(PLACES), 1)) / 20)
    images, direct = [], []
    for source, voice in enumerate(voices):
        responses = [own[source] for own in room.rir]
        image = gains * [signal.fftconvolve(voice, own)[: len(voice)] for own in responses]
        images.append(0.03 * image / image.std())
        first = responses[0][: np.argmax(np.abs(responses[0])) + 60]
        direct.append(signal.fftconvolve(voice, first)[: len(voice)])
    noise = random.normal(0, 0.03 * 10 ** (NOISE_DB / 20), images[0].shape)
    return Scene(images[0] + images[1] + noise, np.array(images)[:, 0], np.array(direct))


def headrace(programs: Path, flags: list[str], sound: Array) -> Array:
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, name) for name in ("in.wav", "out.wav")]
        wavfile.write(files[0], RATE, sound.T.astype("f4"))
        command = [programs / "headrace", "beam", "steer", *files, "--array", "respeaker"]
        measuring.output_of(*command, "--follow", 2, "--quiet", *flags)
        return np.asarray(wavfile.read(files[1])[1].T, float)


def auxiva(sources: int, block: int, sound: Array) -> Array:
    """Of more than two outputs, the loudest two."""
    shape = {"nperseg": block, "noverlap": block * 3 // 4}
    spectra = pyroomacoustics.bss.auxiva(signal.stft(sound, **shape)[2].T, sources, n_iter=50)
    outputs = signal.istft(spectra.T, **shape)[1][:, : sound.shape[1]]
    return np.asarray(outputs[np.argsort(outputs.std(1))[-2:]])


def scores(scene: Scene, outputs: Array) -> Array:
    """SIR, SDR and STOI, as means of the two talkers. A silent output is scored as faint noise."""
    outputs = outputs + np.random.default_rng(0).normal(0, 1e-9, outputs.shape)
    distortion, interference, _, order = bss_eval_sources(scene.images, outputs)
    clarity = [stoi(own, outputs[i], RATE) for own, i in zip(scene.direct, order, strict=True)]
    return np.asarray(np.mean([interference, distortion, clarity], 1))


def read_voice(path: Path) -> Array:
    decode = ["ffmpeg", "-v", "error", "-i", path, "-ac", 1, "-ar", RATE, "-f", "f32le", "-"]
    return np.frombuffer(measuring.bytes_from(*decode), "f4").astype(float)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("speech", type=Path, nargs="+", help="two or more talkers")
    parser.add_argument("--programs", type=Path, default=measuring.PROGRAMS)
    parser.add_argument("--rooms", type=int, default=6, help="for each reverberation time")
    parser.add_argument("--seconds", type=int, default=10)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", FutureWarning)
    voices, length = list(map(read_voice, arguments.speech)), arguments.seconds * RATE
    methods: dict[str, Callable[[Array], Array]] = {
        "Headrace": partial(headrace, arguments.programs, []),
        "Headrace, `--look-ahead 0`": partial(headrace, arguments.programs, ["--look-ahead", "0"]),
        "AuxIVA, 2 outputs": partial(auxiva, 2, 2048),
        "AuxIVA, the loudest 2 of 4": partial(auxiva, 4, 2048),
    }
    print("| RT60 | Program | SIR gain | Worst room | SDR gain | STOI gain | ms a second |")
    print("|---|---|--:|--:|--:|--:|--:|")
    random = np.random.default_rng(0)
    for reverberation in REVERBERATION_SECONDS:
        rows: dict[str, list[Array]] = {name: [] for name in methods}
        for _ in range(arguments.rooms):
            pair = [voices[i] for i in random.permutation(len(voices))[:2]]
            pair = [voice[random.integers(len(voice) - length) :][:length] for voice in pair]
            scene = make_scene(pair, reverberation, int(random.integers(1 << 30)))
            before = scores(scene, scene.sound[[0, 0]])
            for name, method in methods.items():
                start = time.perf_counter()
                outputs = method(scene.sound)
                cost = 1000 * (time.perf_counter() - start) / arguments.seconds
                rows[name].append(np.append(scores(scene, outputs) - before, cost))
        for name, found in rows.items():
            sir, sdr, clarity, cost = np.mean(found, 0)
            cells = (
                f"{sir:.1f} | {np.min(found, 0)[0]:.1f} | {sdr:.1f} | {clarity:+.2f} | {cost:.1f}"
            )
            print(f"| {reverberation} s | {name} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
