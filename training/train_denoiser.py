#!/usr/bin/env python3
"""Train the denoiser's networks on the examples from worn_footage.py. It wants a GPU."""

import argparse
import functools
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from denoise_network import CHROMA, LUMA, Layer, Network, Pictures
from torch import Tensor
from worn_footage import FRAMES, WEARS

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
OFFSETS = [side * distance for distance in (1, 2, 4) for side in (-1, 1)]
# One scene in so many is held out.
HELD_OUT = 20
# The rest are for the meter, which needs more.
SCENES = 1100


class Examples:
    """The tiles of luma or of chroma: truth, picture and residuals."""

    def __init__(self, folder: Path, plane: str) -> None:
        tiles, facts = [], []
        for clip, path in enumerate(sorted(folder.glob("*.npz"))[: SCENES * WEARS]):
            example = np.load(path)
            tiles.append(torch.from_numpy(example[plane]).to(DEVICE))
            level = example["levels"][0 if plane == "luma" else 1]
            knots = example["knots"] if plane == "luma" else [level] * 4
            known = [level, example["blocking"], *knots]
            pictures = example["pictures"]
            facts += [
                [clip, one, *known] for one in pictures.repeat(len(tiles[-1]) // len(pictures))
            ]
        self.clips = len(tiles)
        self.tiles = torch.cat(tiles)
        self.facts = torch.tensor(np.array(facts, np.float32), device=DEVICE)
        self.offsets = torch.tensor(OFFSETS, device=DEVICE)
        is_held_out = self.facts[:, 0] // WEARS % HELD_OUT == 0
        self.held_out, self.training = is_held_out.nonzero()[:, 0], (~is_held_out).nonzero()[:, 0]

    def batch(self, chosen: Tensor, varies: bool) -> tuple[Pictures, Tensor, Tensor]:
        """The pictures, their true corrections, and their clips."""
        tiles = self.tiles[chosen]
        facts = self.facts[chosen, :, None, None]
        others = facts[:, 1:2] + self.offsets[:, None, None]
        absent = ((others < 0) | (others >= FRAMES)).float()
        level, blocking, knots = facts[:, 2:3], facts[:, 3:4], facts[:, 4:]
        if varies:

            def by_chance(one: Tensor, other: Tensor) -> Tensor:
                return torch.where(torch.rand_like(level) < 0.5, one, other)

            for axis in 2, 3:
                tiles = by_chance(tiles, tiles.flip(axis))
            # Clean clips teach it what to do when the meter mistakes them.
            is_clean = level == 0
            level = torch.where(is_clean, 1.1 * torch.rand_like(level).exp(), level)
            knots = torch.where(is_clean, level, knots)
            # Nor is the meter exact.
            error = (0.17 * torch.randn_like(level)).exp()
            level, knots = level * error, knots * error * (0.08 * torch.randn_like(knots)).exp()
            blocking = (blocking + 0.12 * torch.randn_like(blocking)).clamp(0, 1)
        truth, own, residuals = tiles[:, :1].float(), tiles[:, 1:2].float(), tiles[:, 2:] / 2 - 64
        pictures = Pictures(
            own, residuals, absent, knots.clamp(1.1, 40), level.clamp(1.1, 30), blocking
        )
        return pictures, truth - own, facts[:, 0, 0, 0].long()


class Muon:
    """Momentum, with the singular values of each layer's step made about equal. Biases get Adam."""

    def __init__(self, network: Network) -> None:
        self.network = network
        self.rate = torch.zeros((), device=DEVICE)
        sizes = [(len(weights), weights[0].numel()) for weights in network.weights]
        self.momenta = torch.zeros(len(sizes), *np.max(sizes, 0), device=DEVICE)
        self.places = [(i, slice(units), slice(inputs)) for i, (units, inputs) in enumerate(sizes)]
        self.adam = torch.optim.Adam(
            network.biases, self.rate, (0.9, 0.99), fused=True, capturable=DEVICE.type == "cuda"
        )

    @torch.no_grad()
    def step(self) -> None:
        gradients = torch.zeros_like(self.momenta)
        for weights, place in zip(self.network.weights, self.places, strict=True):
            gradients[place] = weights.grad.flatten(1)
        steps = gradients.lerp(self.momenta.lerp_(gradients, 0.06), 0.94)
        steps /= steps.norm(dim=(1, 2), keepdim=True) + 1e-12
        for _ in range(6):  # Newton-Schulz
            square = steps @ steps.mT
            steps = 3.4445 * steps + (2.0315 * square @ square - 4.775 * square) @ steps
        steps *= self.rate
        for weights, place in zip(self.network.weights, self.places, strict=True):
            weights.mul_(1 - 0.01 * self.rate).sub_(steps[place].view_as(weights))
        self.adam.step()


def as_graph(step: Callable[[], None]) -> Callable[[], None]:
    """A GPU would otherwise wait for Python between the many small kernels."""
    if DEVICE.type != "cuda":
        return step
    for _ in range(3):
        step()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()
    return graph.replay


def train(
    layers: list[Layer], examples: Examples, steps: int, batch: int, rate: float = 0.011
) -> Network:
    """Errors count relative to their clip's, as they do in decibels."""
    torch.manual_seed(0)
    network = Network(layers).to(DEVICE)
    optimiser = Muon(network)
    error_sums = torch.full([examples.clips], 0.1, device=DEVICE)
    counts = torch.full([examples.clips], 0.01, device=DEVICE)

    def step(is_rounded: bool) -> None:
        chosen = examples.training[torch.randint(len(examples.training), [batch], device=DEVICE)]
        pictures, wanted, clips = examples.batch(chosen, True)
        errors = (network(pictures, is_rounded) - wanted).square().mean((1, 2, 3))
        error_sums.mul_(0.9997).index_add_(0, clips, errors.detach())
        counts.mul_(0.9997).index_add_(0, clips, torch.ones_like(errors))
        network.zero_grad()
        (errors / (error_sums[clips] / counts[clips] + 0.4)).mean().backward()
        optimiser.step()

    first_rounded = steps * 4 // 5
    for number in range(steps):
        if number in (0, first_rounded):
            run = as_graph(functools.partial(step, number > 0))
        optimiser.rate.fill_(rate * min(1, (number + 1) / 200) * (1 - number / steps))
        run()
    return network


@torch.no_grad()
def report(network: Network, examples: Examples) -> str:
    """The mean gain in dB on the clips that were held out."""
    sums = torch.zeros(examples.clips, 2, device=DEVICE)
    for chosen in examples.held_out.split(32):
        pictures, wanted, clips = examples.batch(chosen, False)
        errors = torch.cat([wanted, network(pictures, True) - wanted], 1)
        sums.index_add_(0, clips, errors.square().mean((2, 3)) + 1 / 12)
    gains = 10 * (sums[:, 0] / sums[:, 1]).log10()
    clip, _, level, blocking = examples.facts[examples.held_out, :4].T
    kinds = {
        "noise": (level > 0) & (blocking == 0),
        "both": (blocking > 0) & (blocking < 0.99),
        "compression": blocking >= 0.99,
        "clean": level == 0,
    }
    return ", ".join(
        f"{name} {gains[clip[kind].unique().long()].mean():+.3f}" for name, kind in kinds.items()
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("examples", type=Path)
    parser.add_argument("output", type=Path, help="the folder for luma.inc and chroma.inc")
    parser.add_argument("--steps", type=int, default=40_000, help="for the luma network")
    arguments = parser.parse_args()
    torch.backends.cudnn.benchmark = True
    # Warming up for a graph must not be on the default stream.
    if DEVICE.type == "cuda":
        torch.cuda.set_stream(torch.cuda.Stream())
    for plane, layers, share, batch in ("luma", LUMA, 1, 32), ("chroma", CHROMA, 4, 96):
        examples = Examples(arguments.examples, plane)
        network = train(layers, examples, arguments.steps // share, batch)
        print(f"{plane}: {report(network, examples)}", flush=True)
        source = "// Written by training/train_denoiser.py.\n" + network.as_source()
        (arguments.output / f"{plane}.inc").write_text(source)


if __name__ == "__main__":
    main()
