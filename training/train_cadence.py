#!/usr/bin/env python3
"""Train the two networks that read a cadence together, for train_reader.py to finish.

One turns each block's features into votes. The other reads the sums of those along the frames.
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from constants import CADENCE as K
from constants import FILTERS
from torch import Tensor, nn
from torch.nn import functional

WEIGHTS = FILTERS / "deinterlace/content/weights"
READINGS, SUMMED, WIDTH = K["kReadings"], K["kSummedFeatures"], K["kReaderWidth"]
STEPS = (2, 1, 1)  # between the taps of each layer along the frames
WINDOW = 32
# What 1 is in the integers of the kernels and the reader.
VOTE_RANGE = (K["kMaxVoteOctave"] - K["kMinVoteOctave"]) // 2  # each way from the middle
FEATURE_ONE, HIDDEN_ONE, VOTE_ONE, READER_ONE = 16, 256, 64, 256
# Upside down, the fields change places, and a frame's own projection its sign.
PAIRS = np.array([0, 1, 3, 2, 5, 4])
FLIPPED = [*PAIRS, *PAIRS + 6, 13, 12, *PAIRS + 14, 21, 20, *PAIRS[:4] + 22, 26, 27]
OTHER_ORDER = torch.tensor([0, 1, *np.roll(range(2, READINGS), K["kOrderedReadings"])])


# Gives inputs, labels and priors, of the reels that are held out or of the rest.
Batches = Callable[[np.random.Generator, bool], tuple[Tensor, Tensor, Tensor]]


@dataclass
class Reel:
    features: Tensor  # by frame and block
    labels: Tensor
    is_fast: bool


def load(path: Path) -> Reel:
    with np.load(path) as data:
        labels = torch.from_numpy(data["labels"]).long()
        return Reel(torch.from_numpy(data["features"]), labels, bool(data["is_fast"]))


def upside_down(reel: Reel) -> Reel:
    features, labels = reel.features[..., FLIPPED], reel.labels.clone()
    features[..., K["kProjection"]].neg_()
    labels[:, 0], labels[:, 1] = OTHER_ORDER[labels[:, 0]], (3 - labels[:, 1]) % 3
    return Reel(features, labels, reel.is_fast)


class Whitened(nn.Linear):
    """Its inputs rise and fall together, and what matters is how they differ."""

    mean: Tensor
    turn: Tensor

    def __init__(self, samples: Tensor, outputs: int, floor: float) -> None:
        super().__init__(samples.shape[1], outputs)
        values, axes = torch.linalg.eigh(torch.cov(samples.T))
        self.register_buffer("mean", samples.mean(0))
        self.register_buffer("turn", axes @ torch.diag((values + floor) ** -0.5) @ axes.T)

    def folded(self) -> tuple[Tensor, Tensor]:
        weight = self.weight @ self.turn
        return weight, self.bias - weight @ self.mean

    def forward(self, inputs: Tensor) -> Tensor:
        return functional.linear(inputs, *self.folded())


def reader_inputs(votes: Tensor, means: Tensor, blocks: int, is_fast: bool, start: int) -> Tensor:
    """As reader.cc makes them. A sequence's first frame has nothing to be measured against."""
    energies = means[:, : K["kSpanChange"]]
    changes = (4 * energies.diff(dim=0, prepend=energies[:1])).clamp(-4, 4)
    projections = means[:, K["kProjection"] :] - K["kNoProjection"] / FEATURE_ONE
    faint = projections.sign() * torch.log2(1 + 32 * projections.abs()) / 4
    number = torch.arange(len(means))[:, None] + start
    changes = changes * (number > 1)
    measured = torch.cat([(votes / blocks).log2() / 4, means, changes, faint], 1) * (number > 0)
    facts = torch.tensor([np.log2(blocks) / 4, is_fast]).float().repeat(len(means), 1)
    return torch.cat([measured, facts, number == torch.arange(K["kSpan"]), facts * 0], 1)


class Networks(nn.Module):
    def __init__(self, reels: list[Reel]) -> None:
        super().__init__()
        samples = torch.cat([reel.features[1::8, ::7].flatten(0, 1) for reel in reels[:300]])
        self.hidden = Whitened(samples / FEATURE_ONE, K["kHiddenUnits"], 0.05)
        self.votes = nn.Linear(K["kHiddenUnits"], K["kVotes"])
        with torch.no_grad():
            inputs = torch.cat([self.pool(reel.features, reel.is_fast) for reel in reels[:300]])
        self.embedding = Whitened(inputs, WIDTH, 0.05)
        self.layers = nn.ModuleList(nn.Conv1d(WIDTH, WIDTH, 3, 1, step, step) for step in STEPS)
        self.outputs = nn.Linear(WIDTH, READINGS + 5)

    def pool(self, features: Tensor, is_fast: bool, start: int = 0, copies: int = 1) -> Tensor:
        """With `copies`, it is as if the picture had so many more blocks like these."""
        values = features.float()
        weight, bias = self.hidden.folded()
        hidden = functional.linear(values, weight / FEATURE_ONE, bias).relu_()
        votes = self.votes(hidden).clamp_(-VOTE_RANGE, VOTE_RANGE).exp2().sum(1)
        means = values.mean(1)[:, :SUMMED] / FEATURE_ONE
        return reader_inputs(copies * votes, means, copies * features.shape[1], is_fast, start)

    def forward(self, inputs: Tensor) -> Tensor:
        units = self.embedding(inputs).transpose(1, 2)
        for layer in self.layers:
            units = units + layer(units.relu())
        return torch.as_tensor(self.outputs(units.relu().transpose(1, 2)))


def priors_of(reels: list[Reel]) -> Tensor:
    """By whether the rate is high. The outputs are to be likelihoods, so these are taken out."""
    counts = torch.full((2, READINGS), 0.0)
    for reel in reels:
        counts[int(reel.is_fast)] += torch.bincount(reel.labels[:, 0], minlength=READINGS)
    shares = counts + 0.001 * counts.sum(1, keepdim=True)
    return (shares / shares.sum(1, keepdim=True)).log()


def soft_labels() -> Tensor:
    """A blend's phase is nearly as right one step away."""
    table = torch.eye(READINGS)
    for first in K["kBlended"], K["kBlended"] + K["kOrderedReadings"]:
        phases = table[first:, first:][: K["kBlendPhases"], : K["kBlendPhases"]]
        phases[:] = 0.6 * phases + 0.2 * (phases.roll(1, 1) + phases.roll(-1, 1))
    return table


def draw(networks: Networks, reel: Reel, random: np.random.Generator) -> tuple[Tensor, Tensor]:
    start = max(int(random.integers(-12, len(reel.labels) - WINDOW + 1)), 0)
    features, labels = reel.features[start:][:WINDOW], reel.labels[start:][:WINDOW].clone()
    labels[0, 2] *= start > 0
    # Some frames before the window are missing for its first ones, unless it opens the reel.
    counts = (torch.arange(WINDOW) >= (3 if start else 0)).long()
    inputs = networks.pool(features, reel.is_fast, start, int(random.choice([1, 1, 1, 3, 12])))
    return inputs, torch.column_stack([labels, counts])


def losses(networks: Networks, inputs: Tensor, labels: Tensor, priors: Tensor) -> Tensor:
    moving = functional.max_pool1d(labels[..., 2].float(), 5, 1, 2)
    outputs = networks(inputs)
    logits = outputs[..., :READINGS] + priors
    counts = labels[..., -1] > 0
    logits, outputs, labels, moving = (x[counts] for x in (logits, outputs, labels, moving))
    return torch.stack(
        [
            functional.cross_entropy(logits, soft_labels()[labels[:, 0]]),
            functional.cross_entropy(functional.pad(outputs[:, READINGS:-3], (1, 0)), labels[:, 1]),
            functional.binary_cross_entropy_with_logits(outputs[:, -3], labels[:, 2].float()),
            functional.binary_cross_entropy_with_logits(outputs[:, -2], moving),
            functional.binary_cross_entropy_with_logits(outputs[:, -1], labels[:, 3].float()),
        ]
    )


def fit(networks: Networks, batch: Batches, steps: int, rate: float) -> None:
    random = np.random.default_rng(0)
    optimiser = torch.optim.AdamW(networks.parameters(), betas=(0.9, 0.99), weight_decay=0.02)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, rate, steps, pct_start=0.05, cycle_momentum=False
    )
    for step in range(1, steps + 1):
        optimiser.zero_grad()
        parts = losses(networks, *batch(random, False))
        (parts @ torch.tensor([1, 2, 0.3, 0.3, 1])).backward()
        nn.utils.clip_grad_norm_(networks.parameters(), 1)
        optimiser.step()
        schedule.step()
        if step % 2500 == 0:
            with torch.no_grad():
                unseen = losses(networks, *batch(np.random.default_rng(0), True))
            print(step, unseen.numpy().round(3), flush=True)


def train(networks: Networks, reels: list[Reel], steps: int, rate: float) -> None:
    held_out, reels = reels[:150], reels[150:] + [upside_down(reel) for reel in reels[150:]]
    priors = priors_of(reels)
    # Large pictures cost more than they teach.
    odds = np.array([min(1, 300 / reel.features.shape[1]) for reel in reels])

    def batch(random: np.random.Generator, is_held_out: bool) -> tuple[Tensor, Tensor, Tensor]:
        chosen = [reels[n] for n in random.choice(len(reels), 16, p=odds / odds.sum())]
        chosen = held_out * 3 if is_held_out else chosen
        drawn = [draw(networks, reel, random) for reel in chosen]
        inputs, labels = (torch.stack(part) for part in zip(*drawn, strict=True))
        return inputs, labels, priors[[int(reel.is_fast) for reel in chosen], None]

    fit(networks, batch, steps, rate)


def numbers(values: Tensor, scale: float, limit: int = 2**15) -> str:
    whole = (values.detach().double() * scale).round().long().flatten()
    if whole.abs().max() >= limit:
        raise ValueError("a weight does not fit")
    return "".join(f"{number}," for number in whole.tolist()) + "\n"


def write_weights(networks: Networks) -> None:
    heading = "// Written by training/train_cadence.py.\n"
    hidden, hidden_bias = networks.hidden.folded()
    hidden_scale, vote_scale = HIDDEN_ONE << K["kHiddenShift"], VOTE_ONE << K["kVoteShift"]
    WEIGHTS.mkdir(exist_ok=True)
    (WEIGHTS / "blocks.inc").write_text(
        heading
        + numbers(hidden_bias + 0.5 / HIDDEN_ONE, hidden_scale, 2**30)
        + numbers(networks.votes.bias + K["kMaxVoteOctave"] - VOTE_RANGE, vote_scale, 2**30)
        + numbers(hidden, hidden_scale / FEATURE_ONE)
        + numbers(networks.votes.weight, vote_scale / HIDDEN_ONE)
    )
    # The reader's outputs are in bits, and its layers take their taps one after another.
    layers = [networks.embedding.folded()]
    layers += [(x.weight.transpose(1, 2).flatten(1), x.bias) for x in networks.layers]
    layers += [(networks.outputs.weight / np.log(2), networks.outputs.bias / np.log(2))]
    scale, text = 1 << K["kReaderShift"], heading
    for weight, bias in layers:
        if weight.abs().sum(1).max() * scale * K["kMaxReaderUnit"] > 1.9e9:
            raise ValueError("a sum may overflow")
        text += numbers(bias + 0.5 / READER_ONE, scale * READER_ONE, 2**27) + numbers(weight, scale)
    (WEIGHTS / "reader.inc").write_text(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reels", type=Path, help="from cadence_reels.py")
    parser.add_argument("checkpoint", type=Path, help="it goes on from this, if there is one")
    parser.add_argument("--steps", type=int, default=50000)
    parser.add_argument("--rate", type=float, default=5e-3, help="of learning, at its peak")
    parser.add_argument("--first", type=int, default=0, help="reel")
    arguments = parser.parse_args()
    torch.manual_seed(0)
    reels = [load(path) for path in sorted(arguments.reels.glob("*.npz"))[arguments.first :]]
    networks = Networks(reels)
    if arguments.checkpoint.exists():
        networks.load_state_dict(torch.load(arguments.checkpoint))
    train(networks, reels, arguments.steps, arguments.rate)
    torch.save(networks.state_dict(), arguments.checkpoint)


if __name__ == "__main__":
    main()
