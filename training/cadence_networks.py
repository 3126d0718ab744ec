"""The two networks that read a cadence, as the kernels and reader.cc compute them.

One turns each block's features into votes. The other reads the sums of those along the frames.
"""

import math

import torch
from constants import CADENCE as K
from constants import FILTERS
from torch import Tensor, nn
from torch.nn import functional

WEIGHTS = FILTERS / "deinterlace/content/weights"
READINGS, SUMMED, WIDTH = K["kReadings"], K["kSummedFeatures"], K["kReaderWidth"]
# For each layer: the step between its taps, and how far ahead the last one is.
TAPS = (2, 2), (1, 1), (1, 1), (2, 0), (4, 0), (8, 0)
VOTE_RANGE = (K["kMaxVoteOctave"] - K["kMinVoteOctave"]) // 2  # each way from the middle
# What 1 is in the integers of the kernels and the reader.
FEATURE_ONE, HIDDEN_ONE, VOTE_ONE, READER_ONE = 16, 256, 64, 256


def signs_of(features: Tensor) -> Tensor:
    """As signs.cl finds them, summed over each frame's blocks."""
    x = features.short().movedim(-1, 0)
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
    return torch.cat([sign.sum(-1) for sign in signs]).movedim(0, -1).float()


class Whitened(nn.Linear):
    """Its inputs rise and fall together, and what matters is how they differ."""

    mean: Tensor
    turn: Tensor

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs)
        self.register_buffer("mean", torch.zeros(inputs))
        self.register_buffer("turn", torch.eye(inputs))

    def adapt(self, samples: Tensor) -> None:
        values, axes = torch.linalg.eigh(torch.cov(samples.T.double()))
        self.mean.copy_(samples.mean(0))
        self.turn.copy_(axes @ torch.diag((values + 0.05) ** -0.5) @ axes.T)

    def folded(self) -> tuple[Tensor, Tensor]:
        weight = self.weight @ self.turn
        return weight, self.bias - weight @ self.mean

    def forward(self, inputs: Tensor) -> Tensor:
        return functional.linear(inputs, *self.folded())


def by_blocks(values: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """A product for each frame: the gradient of one long product keeps little of a GPU busy."""
    return torch.baddbmm(bias, values, weight.T.expand(len(values), -1, -1))


class Networks(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.hidden = Whitened(K["kBlockFeatures"], K["kHiddenUnits"])
        self.votes = nn.Linear(K["kHiddenUnits"], K["kVotes"])
        self.embedding = Whitened(K["kReaderInputs"], WIDTH)
        self.layers = nn.ModuleList(nn.Conv1d(WIDTH, WIDTH, 3, dilation=step) for step, _ in TAPS)
        self.outputs = nn.Linear(WIDTH, READINGS + 5)

    def pool(self, features: Tensor, shares: Tensor) -> Tensor:
        """From features by reel, frame and block: the votes and features, averaged by `shares`."""
        values = features.flatten(0, 1).float()
        weight, bias = self.hidden.folded()
        hidden = by_blocks(values, weight / FEATURE_ONE, bias).relu_()
        votes = by_blocks(hidden, self.votes.weight, self.votes.bias)
        votes = votes.clamp(-VOTE_RANGE, VOTE_RANGE).exp2()
        shares = shares[:, None].expand(-1, features.shape[1], -1).flatten(0, 1)[:, None]
        means = (shares @ values)[..., :SUMMED] / FEATURE_ONE
        return torch.cat([(shares @ votes).log2() / 4, means], -1).view(*features.shape[:2], -1)

    def forward(self, inputs: Tensor) -> Tensor:
        limit = K["kMaxReaderUnit"] / READER_ONE
        units = self.embedding(inputs).transpose(1, 2)
        for layer, (step, ahead) in zip(self.layers, TAPS, strict=True):
            units = units + layer(functional.pad(units.relu(), (2 * step - ahead, ahead)))
            units = units.clamp(-limit, limit)
        return torch.as_tensor(self.outputs(units.relu().transpose(1, 2)))


def reader_inputs(pooled: Tensor, signs: Tensor, blocks: Tensor, is_fast: Tensor) -> Tensor:
    """A sequence's first frame has nothing to be measured against."""
    means = pooled[..., K["kVotes"] :]
    number = torch.arange(means.shape[1])[None, :, None].expand(len(means), -1, -1)
    energies = means[..., : K["kSpanChange"]]
    changes = (4 * energies.diff(dim=1, prepend=energies[:, :1])).clamp(-4, 4) * (number > 1)
    projections = means[..., K["kProjection"] :] - K["kNoProjection"] / FEATURE_ONE
    faint = projections.sign() * torch.log2(1 + 32 * projections.abs()) / 4
    measured = torch.cat([pooled, changes, faint, torch.log2(1 + signs) / 4], -1) * (number > 0)
    facts = torch.stack([blocks.log2() / 4, is_fast], -1)[:, None].expand(-1, means.shape[1], -1)
    return torch.cat([measured, facts, number == torch.arange(K["kSpan"])], -1)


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
    layers += [(networks.outputs.weight / math.log(2), networks.outputs.bias / math.log(2))]
    scale, text = 1 << K["kReaderShift"], heading
    for weight, bias in layers:
        if weight.abs().sum(1).max() * scale * K["kMaxReaderUnit"] > 1.9e9:
            raise ValueError("a sum may overflow")
        text += numbers(bias + 0.5 / READER_ONE, scale * READER_ONE, 2**27) + numbers(weight, scale)
    (WEIGHTS / "reader.inc").write_text(text)
