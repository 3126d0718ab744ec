"""The beamforming jobs as users of Acoular and pyroomacoustics write them.

usage: beam_peers.py map|locate METHOD BAND SOUND.npy PLACES.csv RESULT.npz

Prints the seconds that a second of sound took. Reading it, setting up the steering and compiling
Acoular's loops are not timed.
"""

import sys
import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Work = Callable[[], Array]

RATE = 51_200
GRID = (-0.5, 0.5, -0.5, 0.5, 1.0, 0.01)
# 41x41 points, as Acoular's DAMAS needs memory and time for every pair.
COARSE_GRID = (*GRID[:5], 0.025)
# Round the source: x and y from, and x and y to.
SECTOR = (0.1, -0.2, 0.3, 0.0)
BLOCK = 1024
# Of a half sphere, in steps of 3 degrees.
DIRECTIONS = 120 * 31
# Acoular's time map gives nothing for the last samples, which have not reached every microphone.
TAIL = 512


def grid_of(method: str) -> tuple[float, ...]:
    return COARSE_GRID if method == "damas" else GRID


def acoular_grid(method: str) -> Any:
    import acoular

    names = ("x_min", "x_max", "y_min", "y_max", "z", "increment")
    return acoular.RectGrid(**dict(zip(names, grid_of(method), strict=True)))


def acoular_sector_sum(method: str, values: Array) -> float:
    import acoular

    return float(acoular.integrate(values, acoular_grid(method), np.array(SECTOR)))


def acoular_map(method: str, sound: Array, places: Array, band: float) -> Work:
    import acoular

    acoular.config.global_caching = "none"
    # Its roots of the negative eigenvalues in the short first run are not used.
    warnings.filterwarnings("ignore", "invalid value encountered in power")
    # The table tells what comes of its singular matrices.
    warnings.filterwarnings("ignore", "An ill-conditioned matrix")
    grid = acoular_grid(method)
    microphones = acoular.MicGeom(pos_total=places.T)
    steering = acoular.SteeringVector(grid=grid, mics=microphones)
    samples = acoular.TimeSamples(data=sound.astype(float), sample_freq=RATE)

    def in_time() -> Array:
        squares = acoular.BeamformerTimeSq(source=samples, steer=steering, r_diag=False)
        means = acoular.Average(source=squares, num_per_average=len(sound) - TAIL)
        return np.reshape(next(means.result(1)), grid.shape)

    def in_frequency() -> Array:
        # These are Headrace's defaults, and not Acoular's.
        spectra = acoular.PowerSpectra(
            source=samples, block_size=BLOCK, window="Hanning", overlap="50%"
        )
        kind, options = {
            "conventional": (acoular.BeamformerBase, {}),
            "mvdr": (acoular.BeamformerCapon, {}),
            "music": (acoular.BeamformerMusic, {"n": 1}),
            "clean-sc": (acoular.BeamformerCleansc, {}),
            "damas": (acoular.BeamformerDamas, {}),
            "orthogonal": (acoular.BeamformerOrth, {"n": 16}),
            "functional": (acoular.BeamformerFunctional, {"gamma": 4}),
        }[method]
        former = kind(freq_data=spectra, steer=steering, **options)
        if band:
            return np.asarray(former.synthetic(band, 3))
        bins = (former.result[index] for index in spectra.indices)
        return np.reshape(sum(bins), grid.shape)

    return in_time if method == "time" else in_frequency


def pyroomacoustics_bearing(method: str, sound: Array, places: Array) -> Work:
    """The work gives the azimuth and elevation, in degrees."""
    import pyroomacoustics

    name = {"srp-phat": "SRP", "music": "NormMUSIC"}[method]
    finder = pyroomacoustics.doa.algorithms[name](places.T, RATE, BLOCK, dim=3, n_grid=DIRECTIONS)

    def work() -> Array:
        spectra = pyroomacoustics.transform.stft.analysis(
            sound, BLOCK, BLOCK // 2, win=np.hanning(BLOCK)
        )
        finder.locate_sources(spectra.transpose(2, 1, 0), freq_range=[500, 8000])
        azimuth, colatitude = np.degrees([finder.azimuth_recon[0], finder.colatitude_recon[0]])
        return np.array([azimuth % 360, abs(90 - colatitude)])

    return work


def main() -> None:
    job, method, band, sound_file, table, result_file = sys.argv[1:]
    sound, places = np.load(sound_file), np.loadtxt(table, delimiter=",")
    if job == "map":
        acoular_map(method, sound[: 2 * BLOCK], places, 200)()
        work = acoular_map(method, sound, places, float(band))
    else:
        work = pyroomacoustics_bearing(method, sound, places)
    start = time.perf_counter()
    result = work()
    print((time.perf_counter() - start) * RATE / (len(sound) - (TAIL if method == "time" else 0)))
    sector_sum = acoular_sector_sum(method, result) if job == "map" else np.nan
    np.savez(result_file, result=result, sector_sum=sector_sum)


if __name__ == "__main__":
    main()
