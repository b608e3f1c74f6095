"""Computes the table in tests/support/pytorch_values.hpp, and compares whole steps with PyTorch's element by element.

    mkdir DIR && LOCKSTEP_KNOWN_VALUES=DIR build/tests/cpu/cpu_backend_test --test-case='*PyTorch*'
    python bench/peers/known_values.py DIR > tests/support/pytorch_values.hpp

Tensors are channels last, as in lockstep.
"""

import json
import math
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
from safetensors.torch import load_file
from torch import Tensor

Weights = dict[str, Tensor]
Forward = Callable[..., Any]
ROWS, IMAGE, CLIP, SMALL_CLIP = (5, 19), (6, 7, 16), (3, 4, 5, 6), (4, 6, 6, 3)


def waves(shape: tuple[int, ...], stream: int) -> Tensor:
    i = torch.arange(math.prod(shape), dtype=torch.float64)
    return (1.5 * torch.sin(0.37 * (i % 1009) ** 2 + 1.3 * (i + stream))).float().double().reshape(shape)


def labels_below(classes: int, count: int) -> Tensor:
    return torch.arange(count) ** 2 % 7 % classes


def first(function: Forward, x: Tensor, *arguments: Any, **options: Any) -> Tensor:
    """Calls a function that wants channels first."""
    result: Tensor = function(x.movedim(-1, 1), *arguments, **options).movedim(1, -1)
    return result


def pair(w: Weights, name: str) -> tuple[Tensor, Tensor]:
    return w[f"{name}.weight"], w[f"{name}.bias"]


def conv(w: Weights, name: str, x: Tensor, **options: Any) -> Tensor:
    return first(F.conv3d, x, *pair(w, name), **{"padding": "same", **options})


def dense(w: Weights, name: str, x: Tensor) -> Tensor:
    return F.linear(x, *pair(w, name))


def norm(w: Weights, name: str, x: Tensor, training: bool = True) -> Tensor:
    statistics = w[f"{name}.running_mean"].clone(), w[f"{name}.running_var"].clone()
    return first(F.batch_norm, x, *statistics, *pair(w, name), training)


def lstm(w: Weights, x: Tensor) -> Any:
    module = torch.nn.LSTM(19, 6, batch_first=True).double()
    return torch.func.functional_call(module, {key[2:]: value for key, value in w.items()}, (x,))[0]


def attention(w: Weights, x: Tensor) -> Tensor:
    q, k, v = dense(w, "0.qkv", x).reshape(2, 6, 3, 2, 8).permute(2, 0, 3, 1, 4)
    return F.scaled_dot_product_attention(q, k, v, w["0.bias"]).transpose(1, 2).reshape(2, 6, 16)


def heads_of(q: Tensor, k: Tensor, v: Tensor, heads: int, **options: Any) -> Tensor:
    q, k, v = (x.unflatten(-1, (heads, -1)).transpose(-2, -3) for x in (q, k, v))
    return F.scaled_dot_product_attention(q, k, v, **options).transpose(-2, -3).flatten(-2)


def causal_attention(_: Weights, q: Tensor, k: Tensor) -> Tensor:
    k = k.expand(2, 2, 9, 12)
    return heads_of(q, k, k[..., 2:8], 3, is_causal=True, scale=0.7)


def transformer_block(w: Weights, x: Tensor, context: Tensor) -> Tensor:
    def normed(name: str, x: Tensor) -> Tensor:
        return F.layer_norm(x, (16,), w[f"0.{name}.weight"], w[f"0.{name}.bias"])

    q, k, v = dense(w, "0.attn.qkv", normed("norm1", x)).chunk(3, -1)
    x = x + w["0.ls1.gamma"] * dense(w, "0.attn.proj", heads_of(q, k, v, 2, is_causal=True))
    q, (k, v) = dense(w, "0.cross_attn.q", normed("cross_norm", x)), dense(w, "0.cross_attn.kv", context).chunk(2, -1)
    x = x + w["0.cross_ls.gamma"] * dense(w, "0.cross_attn.proj", heads_of(q, k, v, 2))
    return x + w["0.ls2.gamma"] * dense(w, "0.mlp.fc2", F.gelu(dense(w, "0.mlp.fc1", normed("norm2", x))))


def windows(_: Weights, x: Tensor) -> Tensor:
    x = x.reshape(2, 2, 1, 2, 2, 2, 2, 3).permute(0, 1, 3, 5, 2, 4, 6, 7).reshape(2, 8, 4, 3)
    return F.scaled_dot_product_attention(x, x, x)


def shared(w: Weights, x: Tensor) -> tuple[Tensor, ...]:
    once = dense(w, "0.dense", x).tanh()
    return dense(w, "0.dense", once), once, dense(w, "0.dense", x * x)


def sinusoids(_: Weights, x: Tensor) -> Tensor:
    angles = torch.arange(70.0).double()[:, None] / 10000 ** (torch.arange(0, 7, 2).double() / 7)
    return x * torch.stack([angles.sin(), angles.cos()], 2).flatten(1)[:, :7]


def distances(_: Weights, table: Tensor) -> Tensor:
    fine, coarse = torch.arange(6)[:, None], 2 * torch.arange(3)
    return table[:, fine + 4 - coarse] * table[:, coarse + 5 - fine]


def coordinates(_: Weights, x: Tensor) -> Tensor:
    return x[:, 1:3, None, None] + x[:, None, 3:6, None] + x[:, None, None, 6:]


def temporal_shift(_: Weights, x: Tensor) -> Tensor:
    padded = F.pad(x, (0, 0, 0, 0, 0, 0, 1, 1))
    return torch.cat([padded[:, 2:, ..., :2], padded[:, :-2, ..., 2:4], x[..., 4:]], -1)


def arithmetic(_: Weights, a: Tensor, b: Tensor) -> Tensor:
    b = b[:, None]
    result: Tensor = (a + b) * a - a / (b * b + 1) + (2 - b) * (3 / (a * a + 2))
    return result


def extremes(_: Weights, a: Tensor, b: Tensor) -> Tensor:
    b = b[:, None, None]
    return torch.maximum(a, b) - 2 * a.clamp(max=0.5) + (a > b) * a


def activation(function: Forward, *arguments: Any, **options: Any) -> tuple[Forward, tuple[int, ...]]:
    return lambda _, x: function(4 * x, *arguments, **options), ROWS


OPERATIONS: dict[str, tuple[Any, ...]] = {
    "conv": (lambda w, x: conv(w, "0", x, stride=(1, 2, 1), dilation=(1, 1, 2), padding=(0, 1, 2), groups=2), CLIP),
    "conv_transpose": (lambda w, x: first(F.conv_transpose2d, x, *pair(w, "0"), 2, 1, (1, 0)), IMAGE),
    "dense": (lambda w, x: dense(w, "0", x), CLIP),
    "max_pool": (lambda _, x: first(F.max_pool2d, x, 3, 2, 1), IMAGE),
    "avg_pool": (lambda _, x: first(F.avg_pool2d, x, 3, 2, 1), IMAGE),
    "global_avg_pool": (lambda _, x: x.mean((1, 2, 3)), CLIP),
    "adaptive_avg_pool": (lambda _, x: first(F.adaptive_avg_pool2d, x, (4, 3)), IMAGE),
    "upsample": (lambda _, x: first(F.interpolate, x, scale_factor=(2, 3)), IMAGE),
    "linear_upsample": (lambda _, x: first(F.interpolate, x, scale_factor=(2, 1, 3), mode="trilinear"), CLIP),
    "flatten": (lambda _, x: x.movedim(-1, 1).flatten(1), CLIP),
    "batch_norm": (lambda w, x: norm(w, "0", x), IMAGE),
    "group_norm": (lambda w, x: first(F.group_norm, x, 4, *pair(w, "0")), IMAGE),
    "layer_norm": (lambda w, x: F.layer_norm(x, (19,), *pair(w, "0")), ROWS),
    "rms_norm": (lambda w, x: F.rms_norm(x, [19], w["0.weight"], 2**-23), ROWS),
    "local_response_norm": (lambda _, x: first(F.local_response_norm, x, 5, 0.5), IMAGE),
    "lstm": (lstm, ROWS),
    "embedding": (lambda w: F.embedding(labels_below(7, 10), w["0.weight"]),),
    "relu": activation(F.relu),
    "relu6": activation(F.relu6),
    "leaky_relu": activation(F.leaky_relu, 0.2),
    "elu": activation(F.elu),
    "sigmoid": activation(F.sigmoid),
    "hard_sigmoid": activation(F.hardsigmoid),
    "tanh": activation(F.tanh),
    "silu": activation(F.silu),
    "hard_swish": activation(F.hardswish),
    "gelu": activation(F.gelu),
    "tanh_gelu": activation(F.gelu, approximate="tanh"),
    "arithmetic": (arithmetic, IMAGE, (7, 1)),
    "extremes": (extremes, IMAGE, (16,)),
    "unary": (lambda _, x: (-x).exp() + (x * x + 1).log() + (x.abs() + 1).sqrt() + (x * x + 1) ** 1.5, ROWS),
    "sum": (lambda _, x: x.sum((1, 3)) + x.sum((1, 2, 3, 4))[:, None, None], CLIP),
    "mean": (lambda _, x: x.mean(-1) * x.mean((1, 3))[:, None], IMAGE),
    "max": (lambda _, x: torch.cat([x.amax(1), x.amax((1, 3))[..., None]], 2), IMAGE),
    "softmax": (lambda _, x: (3 * x).softmax(-1) + x.log_softmax(-1) * F.one_hot(x.argmax(-1), 19), ROWS),
    "matmul": (lambda _, a, b: a @ b[:, None], (2, 1, 5, 19), (3, 19, 33)),
    "matmul_views": (lambda _, a, v: (a.mT @ a @ v[..., None]).mT + (a @ v[..., None]).mT @ a, ROWS, (19,)),
    "permute": (lambda _, x: x.permute(0, 3, 4, 1, 2), CLIP),
    "slice": (lambda _, x: x[:, :, 1:-1:2] * x.flip(1)[:, :, :3] + x[:, -1:, 4:], IMAGE),
    "concat": (lambda _, x: torch.cat([x, x.roll(2, 2), F.pad(x, (0, 0, 1, 2)), x.roll(-1, 1), x], 2), IMAGE),
    "interpolate": (lambda _, x: first(F.interpolate, x, (4, 12), mode="bilinear"), IMAGE),
    "interpolate_cubic": (lambda _, x: first(F.interpolate, x, (4, 17), mode="bicubic"), IMAGE),
    "sinusoids": (sinusoids, (70, 7)),
    "one_hot_distances": (distances, (11, 4)),
    "one_hot_coordinates": (coordinates, (10, 5)),
    "temporal_shift": (temporal_shift, CLIP),
    "parameter": (lambda w, x: torch.cat([w["0.token"].expand(2, 1, 19), x], 1) + w["0.places"], ROWS),
    "attention": (attention, (6, 16)),
    "causal_attention": (causal_attention, (2, 7, 12), (1, 9, 12)),
    "transformer_block": (transformer_block, (5, 16), (3, 6)),
    "windows": (windows, (2, 4, 4, 3)),
    "shared": (shared, ROWS),
}


def squeeze_excite(w: Weights, training: bool, clip: Tensor) -> Tensor:
    x = norm(w, "1", conv(w, "0", clip), training)
    squeezed = dense(w, "se.fc1", x.mean((1, 2, 3)))
    x = x * dense(w, "se.fc2", squeezed.relu()).sigmoid()[:, None, None, None]
    return dense(w, "5", x.relu().mean((1, 2, 3)))


def lateral(w: Weights, _: bool, clip: Tensor) -> Tensor:
    slow = conv(w, "paths.slow", clip[:, ::2]).relu()
    fast = conv(w, "paths.fast", clip).relu()
    link = conv(w, "paths.link", fast, stride=(2, 1, 1), padding=(1, 0, 0))
    fused = conv(w, "paths.fused", torch.cat([slow, link], -1))
    return dense(w, "1", torch.cat([fused.mean((1, 2, 3)), fast.mean((1, 2, 3))], 1))


def two_heads(w: Weights, _: bool, clip: Tensor) -> tuple[Tensor, ...]:
    x = conv(w, "0", clip).relu().mean((1, 2, 3))
    return dense(w, "heads.label", x), dense(w, "heads.box", x)


def siamese(w: Weights, training: bool, *clips: Tensor) -> tuple[Tensor, ...]:
    features = (norm(w, "pair.encoder.1", conv(w, "pair.encoder.0", clip), training).relu() for clip in clips)
    return tuple(dense(w, "pair.encoder.4", x.movedim(-1, 1).flatten(1)) for x in features)


def contrastive(a: Tensor, b: Tensor) -> Tensor:
    scores, own = F.normalize(a) @ F.normalize(b).T / 0.5, torch.arange(len(a))
    return (F.cross_entropy(scores, own) + F.cross_entropy(scores.T, own)) / 2


LABELS = labels_below(3, 7)
ROW_LABELS = labels_below(3, 35).index_fill(0, torch.tensor(4), -100).reshape(7, 5)


def dice(logits: Tensor) -> Tensor:
    counts = (ROW_LABELS >= 0)[..., None]
    truth, predicted = F.one_hot(ROW_LABELS.clamp(min=0), 3) * counts, logits.softmax(-1) * counts
    result: Tensor = (1 - (2 * (predicted * truth).sum(1) + 1) / ((predicted + truth).sum(1) + 1)).mean()
    return result


def focal(logits: Tensor) -> Tensor:
    logs = logits.log_softmax(-1)
    return F.nll_loss(((1 - logs.exp()) ** 2 * logs).mT, ROW_LABELS, torch.tensor([1.0, 2, 3]).double())


def one_dense(w: Weights, _: bool, x: Tensor) -> Tensor:
    return dense(w, "0", x)


STEPS: dict[str, tuple[Any, ...]] = {
    "squeeze_excite": (squeeze_excite, lambda y: F.cross_entropy(y, LABELS), SMALL_CLIP),
    "lateral": (lateral, lambda y: F.cross_entropy(y, LABELS), SMALL_CLIP),
    "two_heads": (two_heads, lambda y, z: F.cross_entropy(y, LABELS) + F.l1_loss(z, waves((7, 4), 2)) / 2, SMALL_CLIP),
    "siamese": (siamese, contrastive, SMALL_CLIP, SMALL_CLIP),
    "dice": (one_dense, dice, (5, 4)),
    "focal": (one_dense, focal, (5, 4)),
    "soft_labels": (one_dense, lambda y: F.cross_entropy(y.mT, waves((7, 5, 3), 2).abs().mT / 2), (5, 4)),
    "dice_and_entropy": (one_dense, lambda y: 2 * dice(y) + F.cross_entropy(y.mT, ROW_LABELS), (5, 4)),
}


def as_tuple(outputs: Any) -> tuple[Tensor, ...]:
    return outputs if isinstance(outputs, tuple) else (outputs,)


def flat(tensors: Any) -> Tensor:
    return torch.cat([torch.zeros(0).double(), *(tensor.flatten() for tensor in tensors)])


def length_and_cosine(values: Tensor, along: Tensor | int) -> list[float]:
    along = waves(values.shape, along) if isinstance(along, int) else along
    return [values.norm().item(), F.cosine_similarity(values, along, 0).item() if values.any() else 0]


def load(path: Path) -> tuple[Weights, Weights]:
    """All variables, and the parameters among them."""
    weights = {key: value.double() for key, value in load_file(path).items()}
    return weights, {k: v.requires_grad_() for k, v in weights.items() if "running" not in k and "num_batches" not in k}


def relative_error(actual: Tensor, expected: Tensor) -> float:
    return float(((actual - expected).norm() / expected.norm()).item())


def operation_row(folder: Path, name: str) -> list[float]:
    forward, *shapes = OPERATIONS[name]
    weights, parameters = load(folder / f"{name}.safetensors")
    inputs = [waves((2, *shape), k).requires_grad_() for k, shape in enumerate(shapes)]
    output = flat(as_tuple(forward(weights, *inputs)))
    torch.autograd.backward(output, waves(output.shape, 9))
    return [
        *length_and_cosine(output, 9),
        *length_and_cosine(flat(x.grad for x in inputs), 0),
        *length_and_cosine(flat(p.grad for p in parameters.values()), flat(parameters.values())),
    ]


def step_row(folder: Path, name: str) -> list[float]:
    forward, loss_of, *shapes = STEPS[name]
    weights, parameters = load(folder / f"{name}.safetensors")
    inputs = [waves((7, *shape), k) for k, shape in enumerate(shapes)]
    output = flat(as_tuple(forward(weights, False, *inputs)))
    loss = loss_of(*as_tuple(forward(weights, True, *inputs)))
    loss.backward()
    before, change = flat(parameters.values()), -flat(p.grad for p in parameters.values())
    for replicas in (1, 3):
        after = load(folder / f"{name}.{replicas}.safetensors")[1]
        ours = torch.tensor(json.loads((folder / f"{name}.{replicas}.json").read_text()))
        errors = relative_error(ours, output), relative_error(flat(after[key] for key in parameters) - before, change)
        print(f"{name} on {replicas}: output {errors[0]:.1e}, step {errors[1]:.1e}", file=sys.stderr)
        if not all(error < 1e-4 for error in errors):
            sys.exit(f"{name} differs from PyTorch")
    return [*length_and_cosine(output, 9), loss.item(), 0, *length_and_cosine(change, before)]


HEADER = """// Written by bench/peers/known_values.py, with PyTorch {version}.
#pragma once

#include <array>
#include <map>
#include <string>

namespace lockstep::test {{

/// The length and a cosine of the output, of the inputs' gradient and of the parameters' gradient. A step has its loss
/// in place of the second pair, and the parameters' change in place of the third.
using KnownValues = std::array<double, 6>;

inline KnownValues pytorch_values(const std::string& name) {{
  const std::map<std::string, KnownValues> table{{
{rows}
  }};
  return table.at(name);
}}

}}  // namespace lockstep::test"""


def main() -> None:
    folder = Path(sys.argv[1])
    table = {name: operation_row(folder, name) for name in OPERATIONS} | {
        name: step_row(folder, name) for name in STEPS
    }
    rows = (f'      {{"{name}", {{{", ".join(f"{value:.8g}" for value in row)}}}}},' for name, row in table.items())
    print(HEADER.format(version=torch.__version__, rows="\n".join(rows)))


if __name__ == "__main__":
    main()
