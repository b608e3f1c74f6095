#!/usr/bin/env python3
"""Checks layers, losses and optimizers, with their options, against three of PyTorch's steps in float64."""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
from safetensors.torch import load_file
from torch import Tensor, nn, optim
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

LIMIT = 1e-4
IGNORED = 4
WEIGHTS = torch.tensor([1, 2, 0.5, 3], dtype=torch.float64)


@dataclass
class Case:
    net: nn.Sequential
    loss: Callable[[Tensor, Tensor], Tensor]  # of channels-last outputs
    optimizers: Callable[[Any], list[optim.Optimizer]]
    clip: Callable[[Any], object] = len
    average: float = 0


def decayed(parameters: Any, decay: float) -> list[dict[str, Any]]:
    """Biases and norms are exempt."""
    return [{"params": [p], "weight_decay": decay if p.dim() > 1 else 0} for p in parameters]


def binary(logits: Tensor, labels: Tensor) -> Tensor:
    logits, labels = logits[labels != IGNORED], labels[labels != IGNORED].long()
    each = F.binary_cross_entropy_with_logits(logits, F.one_hot(labels, 4).double(), reduction="none").mean(1)
    return (each * WEIGHTS[labels]).sum() / WEIGHTS[labels].sum()


def cases() -> dict[str, Case]:
    convolutions = [nn.Conv2d(3, 16, 3, padding=1), nn.GroupNorm(4, 16), nn.SiLU()]
    convolutions += [nn.Conv2d(16, 6, 3, padding=1), nn.GroupNorm(2, 6), nn.GELU(), nn.Flatten()]
    dense = [nn.LayerNorm(180), nn.Linear(180, 16), nn.LayerNorm(16), nn.GELU(), nn.Tanh(), nn.Linear(16, 4)]
    return {
        "norms": Case(
            nn.Sequential(*convolutions, *dense),
            lambda y, t: F.cross_entropy(y, t.long(), WEIGHTS, ignore_index=IGNORED, label_smoothing=0.1),
            lambda net: [optim.AdamW(decayed(net.parameters(), 0.5), 0.01, eps=1e-3)],
        ),
        "transposed-2d": Case(
            nn.Sequential(nn.ConvTranspose2d(5, 8, (3, 4), 2, 1, (1, 0)), nn.Sigmoid(), nn.ConvTranspose2d(8, 4, 2, 2)),
            binary,
            lambda net: [optim.SGD(net.parameters(), 1, 0.9)],
            lambda net: nn.utils.clip_grad_norm_(net.parameters(), 0.05),
        ),
        "transposed-3d": Case(
            nn.Sequential(nn.ConvTranspose3d(4, 5, (3, 2, 3), (2, 3, 1), dilation=(1, 1, 2))),
            F.mse_loss,
            lambda net: [optim.Adagrad(net.parameters(), 0.1, initial_accumulator_value=0.01)],
            lambda net: nn.utils.clip_grad_value_(net.parameters(), 0.01),
        ),
        "words": Case(
            nn.Sequential(nn.Embedding(9, 5), nn.LSTM(5, 10, batch_first=True), nn.Linear(10, 4)),
            lambda y, t: F.cross_entropy(y.flatten(0, 1), t.long().flatten(), ignore_index=IGNORED),
            lambda net: [
                optim.SGD(decayed([*net[0].parameters(), *net[2].parameters()], 0.1), 0.5),
                optim.Adagrad(net[1].parameters(), 0.1, initial_accumulator_value=0.01),
            ],
            average=0.9,
        ),
        "last-state": Case(
            nn.Sequential(nn.LSTM(5, 40, batch_first=True), nn.Linear(40, 4)),
            F.binary_cross_entropy_with_logits,
            lambda net: [optim.SGD(net.parameters(), 1)],
        ),
    }


def forward(net: nn.Sequential, x: Tensor, lengths: Tensor, last_state: bool) -> Tensor:
    if len(lengths) == 0:
        y: Tensor = net(x.movedim(-1, 1)).movedim(1, -1)
        return y
    for layer in net:
        if isinstance(layer, nn.LSTM):
            packed, (hidden, _) = layer(pack_padded_sequence(x, lengths, batch_first=True, enforce_sorted=False))
            x = hidden[0] if last_state else pad_packed_sequence(packed, batch_first=True)[0]
        else:
            x = layer(x.long() if isinstance(layer, nn.Embedding) else x)
    return x


def compare(name: str, case: Case, folder: Path) -> tuple[float, float]:
    """The errors of the losses, and of the change in the worst variable."""
    before, after, data = (load_file(folder / f"{name}.{part}") for part in ("before", "after", "data"))
    net = case.net.double()
    net.load_state_dict(before)
    optimizers = case.optimizers(net)
    schedules = [optim.lr_scheduler.LambdaLR(each, lambda step: min(1, (step + 1) / 2)) for each in optimizers]
    losses, result = [], {key: value.double() for key, value in before.items()}
    for update in (1, 2, 3):
        net.zero_grad()
        output = forward(net, data["input"].double(), data["lengths"].long(), name == "last-state")
        losses.append(case.loss(output, data["targets"].double()))
        torch.autograd.backward(losses[-1])
        case.clip(net)
        for optimizer, schedule in zip(optimizers, schedules, strict=True):
            optimizer.step()
            schedule.step()
        decay = 0 if update == 1 else min(case.average, (1 + update) / (10 + update))
        result = {key: torch.lerp(value, result[key], decay) for key, value in net.state_dict().items()}
    changes = [(after[key] - result[key]).norm() / (result[key] - before[key]).norm() for key in result]
    return float((data["losses"] / torch.stack(losses).detach() - 1).abs().max()), float(torch.stack(changes).max())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", help="the built bench/parts")
    args = parser.parse_args()
    failed = False
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([args.parts, folder], check=True)
        for name, case in cases().items():
            loss, change = compare(name, case, Path(folder))
            passed = loss < LIMIT and change < LIMIT
            failed |= not passed
            print(f"{name:<14} loss {loss:.1e} change {change:.1e}", "ok" if passed else "FAILED")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
