"""Made-up voices, and what an array hears of them in a room."""

import itertools

import numpy as np
from scipy import signal

RESPEAKER = 0.02285 * np.array([(1, 1, 0), (-1, 1, 0), (-1, -1, 0), (1, -1, 0)])
ROOM = np.array([6.0, 5.0, 2.8])
CENTRE = np.array([3.1, 2.3, 0.9])


def voice(seed, seconds, rate=16_000, turns=None):
    """Syllables of a gliding pitch through three formants, in each (start, end) of `turns`."""
    random = np.random.default_rng(seed)
    sound = np.zeros(round(seconds * rate))
    for start, end in turns or [(0.05, seconds)]:
        while (length := random.uniform(0.12, 0.28)) < end - start:
            count = int(length * rate)
            pitch = (110 + 75 * (seed % 3)) * np.linspace(*random.uniform(0.85, 1.15, 2), count)
            pulses = np.diff(np.floor(np.cumsum(pitch) / rate), prepend=0)
            syllable = sum(
                signal.lfilter(*signal.iirpeak(hertz, 6, rate), pulses)
                for hertz in random.uniform((300, 900, 2300), (800, 2100, 3200))
            )
            syllable *= signal.windows.tukey(count, 0.4) / syllable.std()
            sound[int(start * rate) :][:count] += 0.05 * syllable
            start += length + random.uniform(0.02, 0.12)
    return sound


def in_free_space(sound, azimuth, places=RESPEAKER, rate=16_000):
    """From far away. `azimuth` is one angle, or one for each sample."""
    angle = np.radians(np.broadcast_to(azimuth, sound.shape))
    leads = np.stack([np.cos(angle), np.sin(angle)], 1) @ places[:, :2].T / 343 * rate
    fine = signal.resample_poly(sound, 16, 1)
    return np.interp(np.arange(len(sound))[:, None] + leads, np.arange(len(fine)) / 16, fine)


def in_a_room(sound, azimuth, places=RESPEAKER, rate=16_000):
    """From 1.2 m, by image sources. The reverberation lasts about 0.3 s."""
    angle = np.radians(azimuth)
    source = CENTRE + np.array([1.2 * np.cos(angle), 1.2 * np.sin(angle), 0.3])
    cells = np.array(list(itertools.product(range(-12, 13), repeat=3)))
    images = cells * ROOM + np.where(cells % 2, ROOM - source, source)
    heard = []
    for place in CENTRE + places:
        distances = np.linalg.norm(images - place, axis=1)
        times = np.rint(distances / 343 * rate * 16).astype(int)
        response = np.bincount(times, 0.78 ** np.abs(cells).sum(1) / distances)
        heard.append(signal.fftconvolve(sound, signal.resample_poly(response, 1, 16) * 16))
    return np.stack([channel[: len(sound)] for channel in heard], 1)


def recording(images, noise=3e-4):
    total = sum(images)
    return (total + np.random.default_rng(0).normal(0, noise, total.shape)).astype("f4")


def decibels_over(sound, wanted, other):
    """The ratio of what short filters of the two can make of it."""
    spectra = [signal.stft(part, nperseg=2048)[2] for part in (sound, wanted, other)]
    parts = np.stack(spectra[1:], 2)
    gains = np.linalg.pinv(parts) @ spectra[0][..., None]
    powers = (np.abs(parts * gains.transpose(0, 2, 1)) ** 2).sum((0, 1))
    return 10 * np.log10(powers[0] / powers[1])
