"""Beamforming by the textbook's formulas, in float64."""

import numpy as np
from media import ROOT

RECORDINGS = ROOT.parent / "shared" / "data" / "arrays"


def spiral(count, radius=0.2):
    turns = np.arange(count) + 0.5
    distance, angle = radius * np.sqrt(turns / count), 2.4 * turns
    return np.stack([distance * np.cos(angle), distance * np.sin(angle), 0 * angle], axis=1)


def grid_points(x, y, z):
    return np.stack(np.meshgrid(x, y, [z], indexing="ij"), axis=-1).reshape(-1, 3)


def paths(places, points):
    """The gain and the delay from each point to each microphone, compared with the origin."""
    distances = np.linalg.norm(points[:, None] - places, axis=2)
    own = np.linalg.norm(points, axis=1, keepdims=True)
    return own / distances, (distances - own) / 343


def weights_of(transfer, steering="true-level"):
    count = transfer.shape[-1]
    energy = (abs(transfer) ** 2).sum(axis=-1, keepdims=True)
    return {
        "true-level": transfer / energy,
        "true-location": transfer / np.sqrt(count * energy),
        "classic": transfer / abs(transfer) / count,
        "inverse": 1 / (count * transfer.conj()),
    }[steering]


def cross_spectra(sound, taper, hop):
    blocks = np.lib.stride_tricks.sliding_window_view(sound, len(taper), axis=0)[::hop]
    spectra = np.fft.rfft(blocks * taper)
    scale = 2 / (len(taper) * (taper**2).sum() * len(blocks))
    return scale * np.einsum("bmk,bnk->kmn", spectra, spectra.conj())


def form(weights, matrix):
    return np.einsum("pm,mn,pn->p", weights.conj(), matrix, weights).real


def without_diagonal(matrix):
    return (matrix - np.diag(np.diag(matrix))) * len(matrix) / (len(matrix) - 1)


def conventional(matrix, transfer, steering="true-level", diagonal="remove"):
    matrix = without_diagonal(matrix) if diagonal == "remove" else matrix
    return form(weights_of(transfer, steering), matrix).clip(0)


def mvdr(matrix, transfer, loading):
    added = loading * np.trace(matrix).real / len(matrix)
    inverse = np.linalg.inv(matrix + added * np.eye(len(matrix)))
    return 1 / form(transfer, inverse) - added / (abs(transfer) ** 2).sum(axis=1)


def music(matrix, transfer, sources):
    noise = np.linalg.eigh(matrix)[1][:, :-sources]
    units = transfer / np.linalg.norm(transfer, axis=1, keepdims=True)
    spectrum = 1 / (form(units, noise @ noise.conj().T) + 1e-6)
    return spectrum / spectrum.max()


def clean_sc(matrix, transfer, steps):
    """With the diagonal kept, where the component has a closed form."""
    weights, clean = weights_of(transfer), np.zeros(len(transfer))
    for _ in range(steps):
        dirty = form(weights, matrix)
        point = dirty.argmax()
        clean[point] += 0.6 * dirty[point]
        component = matrix @ weights[point] / dirty[point]
        matrix = matrix - 0.6 * dirty[point] * np.outer(component, component.conj())
    return clean


def damas(matrix, transfer, sweeps, steering="true-level", diagonal="remove"):
    dirty = conventional(matrix, transfer, steering, diagonal)
    spread = abs(weights_of(transfer, steering).conj() @ transfer.T) ** 2
    np.fill_diagonal(spread, 0)
    sources = dirty.copy()
    for point in list(range(len(dirty))) * sweeps:
        sources[point] = max(0, dirty[point] - spread[point] @ sources)
    return sources


def orthogonal(matrix, transfer, sources, steering="true-level", diagonal="remove"):
    values, vectors = np.linalg.eigh(matrix)
    result = np.zeros(len(transfer))
    for value, vector in zip(values[-sources:], vectors.T[-sources:], strict=True):
        dirty = conventional(np.outer(vector, vector.conj()), transfer, steering, diagonal)
        result[dirty.argmax()] += value / len(matrix)
    return result


def functional(matrix, transfer, exponent, steering="true-level"):
    values, vectors = np.linalg.eigh(matrix)
    weights = weights_of(transfer, steering)
    energy = (abs(weights) ** 2).sum(axis=1)
    root = abs(weights.conj() @ vectors) ** 2 @ values.clip(0) ** (1 / exponent)
    return (root / energy) ** exponent * energy


def time_map(sound, rate, places, points, diagonal):
    gains, delays = paths(places, points)
    flights = np.linalg.norm(points, axis=1) / 343 * rate
    leads = delays * rate + (flights - np.round(flights))[:, None]
    times = np.arange(len(sound))
    known, padded = np.arange(-1, len(sound) + 1), np.pad(sound, ((1, 1), (0, 0)))
    powers = []
    for weights, own_leads in zip(weights_of(gains), leads, strict=True):
        terms = np.array(
            [
                weight * np.interp(times + lead, known, channel)
                for weight, lead, channel in zip(weights, own_leads, padded.T, strict=True)
            ]
        )
        squares = (terms**2).sum(axis=0) if diagonal == "remove" else 0
        powers.append((terms.sum(axis=0) ** 2 - squares).clip(0))
    return np.array(powers).T
