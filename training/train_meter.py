#!/usr/bin/env python3
"""Train the regressions of the denoiser's noise meter on the examples from worn_footage.py."""

import argparse
from pathlib import Path

import numpy as np
import torch
from scenes import Array
from torch import Tensor, nn
from worn_footage import QUANTILES, WEARS

UNITS = (48, 24, 3)
HELD_OUT = 10
# The third result is a bound that the noise is under only so often.
RISK = 0.1


def fit(quantiles: Tensor, wanted: Tensor, steps: int = 16_000) -> nn.Sequential:
    """`wanted` has the square root of the noise, the blocking, and that root again."""
    torch.manual_seed(0)
    mean, deviation = quantiles.mean(0), quantiles.std(0) + 1
    first = nn.Linear(quantiles.shape[1], UNITS[0])
    network = nn.Sequential(
        first, nn.ReLU(), nn.Linear(*UNITS[:2]), nn.ReLU(), nn.Linear(*UNITS[1:])
    )
    optimiser = torch.optim.AdamW(network.parameters(), 0.004, weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, steps)
    for _ in range(steps):
        chosen = torch.randint(len(quantiles), [256])
        varied = quantiles[chosen] + 0.3 * torch.randn(len(chosen), quantiles.shape[1])
        errors = network((varied - mean) / deviation) - wanted[chosen]
        is_worn = wanted[chosen, 0] > 0.7
        misses = errors[:, :2] * torch.stack([0.3 + 0.7 * is_worn, 0.4 * is_worn], 1)
        pinball = torch.maximum((1 - RISK) * errors[:, 2], -RISK * errors[:, 2]).mean()
        optimiser.zero_grad()
        (
            nn.functional.smooth_l1_loss(misses, torch.zeros_like(misses), beta=0.1) + pinball
        ).backward()
        optimiser.step()
        schedule.step()
    with torch.no_grad():
        first.weight /= deviation
        first.bias -= first.weight @ mean
    return network


def as_source(network: nn.Sequential) -> str:
    layers = [layer for layer in network if isinstance(layer, nn.Linear)]
    rows = [
        row
        for layer in layers
        for row in torch.cat([layer.bias[:, None], layer.weight], 1).T.tolist()
    ]
    return "".join("".join(f"{value:.5f}F," for value in row) + "\n" for row in rows)


def facts_in(path: Path) -> dict[str, Array]:
    with np.load(path) as example:
        return {name: example[name] for name in ("quantiles", "levels", "blocking")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("examples", type=Path)
    parser.add_argument(
        "output", type=Path, help="the folder for luma_meter.inc and chroma_meter.inc"
    )
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    examples = [facts_in(path) for path in sorted(arguments.examples.glob("*.npz"))]
    quantiles = torch.tensor(np.array([example["quantiles"] for example in examples]))
    facts = torch.tensor(
        np.array([[*one["levels"], one["blocking"]] for one in examples], np.float32)
    )
    is_held_out = torch.arange(len(examples)) // WEARS % HELD_OUT == 0
    for index, plane in enumerate(["luma", "chroma"]):
        inputs = quantiles[..., : (index + 1) * QUANTILES]
        levels = facts[:, index]
        # A camera's own noise is not in the levels.
        roots = levels.clamp(min=0.4).sqrt()
        wanted = torch.stack([roots, facts[:, 2], roots], 1)
        usable = inputs.isfinite().all(2) & ~is_held_out[:, None]
        network = fit(inputs[usable], wanted[:, None].expand(-1, inputs.shape[1], -1)[usable])
        found, _, least = network(inputs).detach().relu().square().nanmean(1).T
        is_worn = is_held_out & (levels > 1.8)
        error = (found / levels)[is_worn].log().abs().nanmedian()
        mistaken = (least[is_held_out & (levels == 0)] > 1).float().mean()
        missed = (least[is_worn] < 1).float().mean()
        print(f"{plane}: median error {error:.1%}")
        print(f"clean taken for worn {mistaken:.1%}, and worn for clean {missed:.1%}")
        source = "// Written by training/train_meter.py.\n" + as_source(network)
        (arguments.output / f"{plane}_meter.inc").write_text(source)


if __name__ == "__main__":
    main()
