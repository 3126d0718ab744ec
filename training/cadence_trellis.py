"""The detector's trellis as a conditional random field, so that the reader learns for that.

A reader that learns each frame alone repeats its errors through a shot, and they add up to a
wrong cadence. This one learns to say only what is new.
"""

import math
from dataclasses import dataclass

import numpy as np
import torch
from constants import CADENCE as K
from torch import Tensor, nn

READINGS, ORDERED, PHASES = K["kReadings"], K["kOrderedReadings"], K["kBlendPhases"]
WHOLE = [K["kNewFrame"], K["kRepeatedFrame"]]
# As runs of fields, by whether the rate is high. Others are learnt as breaks and strays.
FILM = {
    False: [[2, 3], [2, 3, 3, 2], [2, 2, 3, 2, 3], [3], [2] * 11 + [3], [3, 3, 4], [2, 2, 2, 4]],
    True: [[4, 6], [4], [4, 4, 6, 4, 6], [4] * 11 + [6], [4, 6, 6, 4], [2] * 4 + [4]],
}
# So many phases, and the step through them for each frame.
BLENDS = [(25, 24), (24, 20), (25, 20), (25, 30)]
# Wrong readings get this start in each frame, so that the right ones must win clearly.
MARGIN = 0.25
# In bits, as trellis.cc names them.
PRICES = {"kCadenceBreak": 1, "kChangeOfOrder": 3, "kChangeOfKind": 6, "kStray": 5}
PRICES |= {"kStrayAtBreak": 3, "kSlip": 7}


@dataclass
class Track:
    readings: list[int]  # of its states, each of which follows that `stride` before
    strays: list[int]
    rates: tuple[bool, ...]  # where it is sought, by whether the rate is high
    stride: int = 1
    is_blend: bool = False
    mirror: int = 0  # how many tracks further on its other field order is


def in_both_orders(track: Track) -> list[Track]:
    def turned(readings: list[int]) -> list[int]:
        return [reading + ORDERED * (reading not in WHOLE) for reading in readings]

    rest = track.rates, track.stride, track.is_blend
    return [
        Track(track.readings, track.strays, *rest, 1),
        Track(turned(track.readings), turned(track.strays), *rest, -1),
    ]


def readings_of(runs: list[int], first: int) -> list[int]:
    starts = [field == 0 for run in runs for field in range(run)]
    fields = len(starts)

    def reading(field: int) -> int:
        if starts[(field + 1) % fields]:
            return K["kSplit" if starts[field] else "kSplitJoined"]
        if starts[field]:
            return K["kNewFrame"]
        return K["kWholeJoined" if starts[field - 1] else "kRepeatedFrame"]

    return [reading((first + 2 * n) % fields) for n in range(fields // math.gcd(fields, 2))]


def all_tracks() -> list[Track]:
    split, copy = K["kSplit"], K["kSplitRepeated"]
    any_film = [*WHOLE, split, copy, K["kSplitJoined"], K["kWholeJoined"]]
    tracks = in_both_orders(Track([split], [split, copy], (False, True)))
    tracks += [Track([K["kNewFrame"]], [split, split + ORDERED], (False, True))]
    tracks += in_both_orders(Track([K["kSplitJoined"]], any_film, (False, True)))
    for is_fast, cadences in FILM.items():
        for runs in cadences:
            is_whole = all(run % 2 == 0 for run in runs)
            if is_whole:
                tracks += [
                    Track(readings_of(runs, 0), [*WHOLE, split, split + ORDERED], (is_fast,))
                ]
            for first in range(is_whole, 2 - sum(runs) % 2) if not is_fast else []:
                tracks += in_both_orders(Track(readings_of(runs, first), any_film, (False,)))
    for phases, stride in BLENDS:
        readings = [K["kBlended"] + (2 * n + 1) * PHASES // (2 * phases) for n in range(phases)]
        tracks += in_both_orders(Track(readings, [copy], (False,), stride, is_blend=True))
    return tracks


def fitting_readings() -> Tensor:
    """For each label, how well each reading will do. A blend's phase need only be near."""
    table = torch.eye(READINGS)
    for first in K["kBlended"], K["kBlended"] + ORDERED:
        phases = table[first:, first:][:PHASES, :PHASES]
        phases += 0.5 * (phases.roll(1, 1) + phases.roll(-1, 1))
    return table + 1e-5


class Trellis(nn.Module):
    fits: Tensor
    owners: Tensor  # by state and track
    own: Tensor  # by reading and state
    strays: Tensor  # likewise
    next: Tensor  # from state to state
    slips: Tensor  # likewise
    mirrors: Tensor
    sought: Tensor  # by rate and track

    def __init__(self) -> None:
        super().__init__()
        tracks = all_tracks()
        self.prices = nn.Parameter(torch.tensor(list(PRICES.values())).float() / 4)

        def steps(track: Track, slip: int) -> Tensor:
            return torch.eye(len(track.readings)).roll(track.stride + slip, 1)

        owners = torch.block_diag(*(torch.ones(len(track.readings), 1) for track in tracks))
        strays = torch.tensor(np.array([np.isin(range(READINGS), t.strays) for t in tracks]))
        tables = {
            "fits": fitting_readings(),
            "owners": owners,
            "own": torch.eye(READINGS)[:, [r for track in tracks for r in track.readings]],
            "strays": strays.float().T @ owners.T,
            "next": torch.block_diag(*(steps(track, 0) for track in tracks)),
            "slips": torch.block_diag(*((steps(t, 1) + steps(t, -1)) * t.is_blend for t in tracks)),
            "mirrors": torch.eye(len(tracks))[[n + track.mirror for n, track in enumerate(tracks)]],
            "sought": torch.tensor([[rate in t.rates for t in tracks] for rate in (False, True)]),
        }
        for name, table in tables.items():
            self.register_buffer(name, table.float(), persistent=False)

    def log_sum(self, odds: Tensor, edits: Tensor, is_fast: Tensor) -> Tensor:
        """Over all paths, by the forward algorithm."""
        price = dict(zip(PRICES, (-4 * self.prices).exp2(), strict=True))
        ease = edits.clamp(-K["kMaxEditOdds"] * np.log(2), K["kMaxEditOdds"] * np.log(2))[..., None]
        own, stray = odds @ self.own, odds @ self.strays
        going_on = own + price["kStray"] * (0.75 * ease).exp() * stray
        landing = (own + price["kStrayAtBreak"] * stray) * ease.exp()
        landing = landing * (self.sought[is_fast] @ self.owners.T)[:, None]
        spread = (self.owners / self.owners.sum(0)).T
        jumps = price["kCadenceBreak"] * self.mirrors @ self.mirrors + price["kChangeOfKind"]
        jumps = jumps + price["kChangeOfOrder"] * self.mirrors
        steps, jumps = self.next + price["kSlip"] * self.slips, jumps @ spread
        weights, totals = self.sought[is_fast] @ spread, []
        for on, off in zip(going_on.unbind(1), landing.unbind(1), strict=True):
            weights = weights @ steps * on + weights @ self.owners @ jumps * off
            totals.append(weights.sum(1, keepdim=True))
            weights = weights / totals[-1]
        return torch.cat(totals, 1).log().sum(1)

    def forward(self, logits: Tensor, edits: Tensor, labels: Tensor, is_fast: Tensor) -> Tensor:
        """The loss for each frame: how much less likely the labels' paths are than all paths."""
        odds = logits.softmax(-1) + 2.0 ** -K["kMaxReadingCost"]
        fits = self.fits[labels]
        both = torch.cat([odds * (MARGIN * (1 - fits)).exp(), odds * fits])
        every, right = self.log_sum(both, edits.repeat(2, 1), is_fast.repeat(2)).chunk(2)
        return torch.as_tensor((every - right).mean() / labels.shape[1])
