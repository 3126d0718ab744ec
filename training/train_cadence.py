#!/usr/bin/env python3
"""Train the networks that read a cadence, on a GPU if there is one, and write their weights."""

import argparse
import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from cadence_networks import FEATURE_ONE, READINGS, Networks, reader_inputs, signs_of, write_weights
from cadence_trellis import ORDERED, PRICES, Trellis
from constants import CADENCE as K
from torch import Tensor, nn
from torch.nn import functional

# Upside down, the fields change places, and a frame's own projection its sign.
PAIRS = np.array([0, 1, 3, 2, 5, 4])
FLIPPED = [*PAIRS, *PAIRS + 6, 13, 12, *PAIRS + 14, 21, 20, *PAIRS[:4] + 22, 26, 27]
OTHER_ORDER = np.array([0, 1, *np.roll(range(2, READINGS), ORDERED)])
# The trellis's loss first. The rest keep each output's own meaning: see Lesson.losses.
LOSS_WEIGHTS = 1, 0.4, 0.4, 0.05, 0.05, 0.1


@dataclass
class Reels:
    """Of one size of picture. Each is there twice: as it is, and upside down."""

    features: Tensor  # by reel, frame and block
    signs: Tensor
    labels: Tensor
    is_fast: Tensor


def load(paths: list[Path]) -> list[Reels]:
    by_size: dict[int, list[tuple[Tensor, ...]]] = defaultdict(list)
    flipped = torch.tensor(FLIPPED)
    for path in paths:
        with np.load(path) as data:
            features, labels = torch.tensor(data["features"]), data["labels"].astype(int)
            is_fast = torch.tensor([int(data["is_fast"])] * 2)
        labels[0, 2] = 0
        both, turned = torch.stack([features, features[..., flipped]]), labels.copy()
        both[1, ..., K["kProjection"]].neg_()
        turned[:, 0], turned[:, 1] = OTHER_ORDER[labels[:, 0]], (3 - labels[:, 1]) % 3
        by_size[both.shape[2]].append((both, torch.tensor(np.stack([labels, turned])), is_fast))
    groups = []
    while by_size:
        features, known, is_fast = map(torch.cat, zip(*by_size.popitem()[1], strict=True))
        signs = torch.cat([signs_of(part) for part in features.split(64)])
        groups.append(Reels(features, signs, known, is_fast))
    return groups


class Lesson(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.networks, self.trellis = Networks(), Trellis()
        # The outputs are likelihoods, so a frame's posterior needs these too, by rate.
        self.priors = nn.Parameter(torch.zeros(2 * (READINGS + 1)))
        self.copies = torch.tensor([1.0, 1, 1, 3, 12])
        self.near_labels = functional.normalize(self.trellis.fits, 1, 1)
        self.splits = torch.eye(READINGS)[[K["kSplit"], K["kSplit"] + ORDERED]]

    def draw(self, groups: list[Reels], count: int) -> tuple[Tensor, Tensor, Tensor]:
        """Inputs, labels and rates. So that no reel is learnt by heart, its blocks count
        unequally, and it may be taken as a larger picture with more blocks like those."""
        total, parts = sum(len(group.labels) for group in groups), []
        for group in groups:
            reels, _, blocks, _ = group.features.shape
            chosen = torch.randint(reels, (math.ceil(count * reels / total),))
            shares = (0.7 * torch.randn(len(chosen), blocks)).softmax(1)
            pooled = self.networks.pool(group.features[chosen], shares)
            known = (x[chosen] for x in (group.signs, group.labels, group.is_fast))
            parts.append((pooled, torch.full(chosen.shape, blocks), *known))
        pooled, sizes, signs, labels, is_fast = map(torch.cat, zip(*parts, strict=True))
        copies = self.copies[torch.randint(len(self.copies), sizes.shape)]
        inputs = reader_inputs(pooled, signs * copies[:, None, None], sizes * copies, is_fast)
        return inputs, labels, is_fast

    def losses(self, inputs: Tensor, labels: Tensor, is_fast: Tensor) -> Tensor:
        outputs = self.networks(inputs)
        readings, mixed = outputs[..., :READINGS], outputs[..., READINGS:-3]
        reading, mix, changed, edit = labels.unbind(-1)
        # Where areas differ in kind, the fields are split, whatever the main area is.
        either = mixed @ self.splits - 60 * (1 - self.splits.sum(0))
        logits = torch.logaddexp(readings.log_softmax(-1), either)
        is_copy = (reading == K["kSplitRepeated"]) | (reading == K["kSplitRepeated"] + ORDERED)
        wanted = torch.where((mix > 0) & ~is_copy, K["kSplit"] + ORDERED * (mix - 1), reading)
        slow, fast = 8 * self.priors.view(2, -1)
        priors = slow + (fast - slow) * is_fast[:, None, None]
        moving = functional.max_pool1d(changed.float(), 5, 1, 2)
        facts = torch.stack([changed.float(), moving, edit.float()], -1)
        binary = functional.binary_cross_entropy_with_logits
        parts = [
            self.trellis(logits, outputs[..., -1], wanted, is_fast),
            functional.cross_entropy((readings + priors[..., 1:]).mT, self.near_labels[reading].mT),
            functional.cross_entropy(functional.pad(mixed + priors[..., :1], (1, 0)).mT, mix),
        ]
        by_fact = binary(outputs[..., -3:], facts, reduction="none").mean((0, 1))
        return torch.cat([torch.stack(parts), by_fact])

    @torch.no_grad()
    def adapt(self, groups: list[Reels]) -> None:
        blocks = [group.features[::16, 1::8, ::7].flatten(0, 2) for group in groups]
        self.networks.hidden.adapt(torch.cat(blocks) / FEATURE_ONE)
        self.networks.embedding.adapt(self.draw(groups, 400)[0].flatten(0, 1))


def captured(step: Callable[[], None]) -> Callable[[], None]:
    """A step is thousands of small kernels, which Python launches slowly."""
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        for _ in range(3):
            step()
    torch.cuda.synchronize()
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        step()
    return graph.replay


def train(
    lesson: Lesson, groups: list[Reels], unseen: list[Reels], arguments: argparse.Namespace
) -> None:
    steps, peak = arguments.steps, arguments.rate
    has_gpu, rate, weights = torch.cuda.is_available(), torch.zeros(()), torch.tensor(LOSS_WEIGHTS)
    matrices = [p for p in lesson.parameters() if p.dim() > 1]
    rest = [p for p in lesson.parameters() if p.dim() == 1]
    kinds = [{"params": matrices, "weight_decay": 0.06}, {"params": rest, "weight_decay": 0}]
    optimiser = torch.optim.AdamW(kinds, rate, (0.9, 0.99), fused=True, capturable=has_gpu)

    def step() -> None:
        optimiser.zero_grad()
        (lesson.losses(*lesson.draw(groups, arguments.batch)) @ weights).backward()
        nn.utils.clip_grad_norm_(lesson.parameters(), 0.3)
        optimiser.step()

    run = captured(step) if has_gpu else step
    for done in range(1, steps + 1):
        rate.fill_(peak * min(30 * done / steps, 1.5 * (1 - done / steps), 1))
        run()
        if done % max(steps // 5, 1) == 0:
            with torch.no_grad():
                both = [lesson.losses(*lesson.draw(some, 400)) for some in (groups, unseen)]
            print(done, *(losses.cpu().numpy().round(3) for losses in both), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reels", type=Path, help="from cadence_reels.py")
    parser.add_argument("checkpoint", type=Path, help="it goes on from this, if there is one")
    parser.add_argument("--steps", type=int, default=30000)
    parser.add_argument("--rate", type=float, default=4e-3, help="of learning, at its peak")
    parser.add_argument("--batch", type=int, default=96, help="reels in a step")
    arguments = parser.parse_args()
    torch.set_flush_denormal(True)
    torch.manual_seed(0)
    torch.set_default_device("cuda" if torch.cuda.is_available() else "cpu")
    paths = sorted(arguments.reels.glob("*.npz"))
    held_out = min(len(paths) // 4, 500)
    lesson, unseen, groups = Lesson(), load(paths[:held_out]), load(paths[held_out:])
    if arguments.checkpoint.exists():
        lesson.load_state_dict(torch.load(arguments.checkpoint, torch.get_default_device()))
    else:
        lesson.adapt(groups)
    train(lesson, groups, unseen, arguments)
    torch.save(lesson.state_dict(), arguments.checkpoint)
    print(dict(zip(PRICES, (4 * lesson.trellis.prices).tolist(), strict=True)))
    write_weights(lesson.networks)


if __name__ == "__main__":
    main()
