#!/usr/bin/env python3
"""Train the network that reads a cadence on train_cadence.py's votes, and write both.

With the votes fixed, a step is so cheap that it can see many times more. It also gets the signs.
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from constants import CADENCE as K
from torch import Tensor
from train_cadence import (
    WIDTH,
    WINDOW,
    Networks,
    Reel,
    Whitened,
    fit,
    load,
    priors_of,
    upside_down,
    write_weights,
)

BLOCKS = 55  # where the inputs give their count, and after them the facts of a reel
COPIES = torch.tensor([1, 1, 1, 3, 12])


def signs_of(features: Tensor) -> Tensor:
    """As signs.cl finds them, summed over each frame's blocks."""
    x = features.short().permute(2, 0, 1).contiguous()
    motion = torch.maximum(x[4], x[5])
    least = (torch.maximum(x[K["kNoise"]], x[K["kNoise"] + 1]) + 13).clamp(min=80)
    is_fade = x[K["kBrightening"] :][:2].amax(0) > motion - 3

    def combing(rivals: Tensor, change: Tensor) -> Tensor:
        is_between = (change > x[:4] - 8) & (x[:4] > change - 21)
        is_between &= rivals <= torch.maximum(x[:4] + 5, change - 3)
        return is_between * torch.minimum(x[:4], change)

    combed = torch.maximum(combing(x[[2, 3, 0, 1]], x[4]), combing(x[[3, 2, 1, 0]], x[5]))
    clean = (motion > 101) & (x[:4] + 29 < motion)
    clean[:2] &= ~is_fade
    ordered = x[[3, 2]] > torch.maximum(x[2:4] + 9, least - 5)
    ordered &= torch.minimum(motion, x[:2].amax(0)) + 8 >= x[2:4]
    strength = 1 + 3 * (x[:4] > 109).short()
    signs = (
        (combed > least) * strength,
        combed > least + 12,
        x[K["kZigzags"] :][:4] >= 20,
        clean,
        ordered,
    )
    return torch.cat([sign.sum(2) for sign in signs]).T.float()


def with_signs(inputs: Tensor, signs: Tensor, copies: Tensor) -> Tensor:
    """With `copies`, it is as if the pictures had so many more blocks like theirs."""
    facts = inputs[..., BLOCKS:-2].clone()
    facts[..., :1] += copies.log2() / 4
    return torch.cat([inputs[..., :BLOCKS], torch.log2(1 + copies * signs) / 4, facts], -1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reels", type=Path, help="from cadence_reels.py")
    parser.add_argument("checkpoint", type=Path, help="from train_cadence.py")
    parser.add_argument("--steps", type=int, default=15000)
    arguments = parser.parse_args()
    torch.manual_seed(0)
    paths = sorted(arguments.reels.glob("*.npz"))
    networks = Networks([load(path) for path in paths[:20]])
    networks.load_state_dict(torch.load(arguments.checkpoint))
    reels, rows = [], []
    with torch.no_grad():
        for path in paths:
            for reel in (upright := load(path)), upside_down(upright):
                rows.append((networks.pool(reel.features, reel.is_fast), signs_of(reel.features)))
                reels.append(Reel(torch.empty(0), reel.labels, reel.is_fast))
    inputs, signs = (torch.stack(part) for part in zip(*rows, strict=True))
    signs[:, 0] = 0
    labels = torch.stack([reel.labels for reel in reels])
    labels[:, 0, 2] = 0
    priors = priors_of(reels)[[int(reel.is_fast) for reel in reels]]
    samples = with_signs(inputs[::10], signs[::10], torch.ones(1)).flatten(0, 1)
    networks.embedding = Whitened(samples, WIDTH, 0.05)

    def draw(random: np.random.Generator, is_held_out: bool) -> tuple[Tensor, Tensor, Tensor]:
        numbers = np.flatnonzero((np.arange(len(reels)) // 2 % 40 == 0) == is_held_out)
        chosen = torch.tensor(random.choice(numbers, 1000 if is_held_out else 64))[:, None]
        starts = torch.tensor(random.integers(-12, inputs.shape[1] - WINDOW + 1, chosen.shape))
        frames = starts.clamp(min=0) + torch.arange(WINDOW)
        copies = COPIES[random.integers(len(COPIES), size=(*chosen.shape, 1))]
        counts = (starts <= 0) | (torch.arange(WINDOW) >= 3)
        known = torch.cat([labels[chosen, frames], counts[..., None]], -1)
        return (
            with_signs(inputs[chosen, frames], signs[chosen, frames], copies),
            known,
            priors[chosen],
        )

    fit(networks, draw, arguments.steps, 4e-3)
    write_weights(networks)


if __name__ == "__main__":
    main()
