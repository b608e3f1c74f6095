#!/usr/bin/env python3
"""Checks that inference and one SGD step give PyTorch's results, with weights files passing both ways."""

import argparse
import importlib
import itertools
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import av
import torch
import torch.nn.functional as F
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

LIMITS = {"logits": 1e-4, "loss": 1e-4, "gradient": 1e-2, "statistics": 1e-4}


def distance(ours: list[Tensor], theirs: list[Tensor]) -> float:
    if not theirs:
        return 0.0
    a, b = (torch.cat([t.flatten().double() for t in tensors]) for tensors in (ours, theirs))
    return float((a - b).norm() / b.norm())


def real_samples(videos: list[Path], count: int, shape: tuple[int, ...]) -> Tensor:
    """Deep in a network, noise looks the same everywhere, and then rounding decides the max-pools."""
    samples = []
    for k in range(count):
        with av.open(videos[k * 37 % len(videos)]) as video:
            frames = itertools.islice(video.decode(video=0), 0, 2 * shape[1] if len(shape) == 4 else 1, 2)
            pixels = [frame.to_ndarray(width=shape[-1], height=shape[-2], format="rgb24") for frame in frames]
        samples.append(torch.stack([torch.from_numpy(frame) for frame in pixels]).movedim(-1, 0).reshape(shape))
    return (torch.stack(samples) / 255 - 0.45) / 0.225


def step_errors(net: nn.Module, loss: Tensor, folder: Path) -> dict[str, float]:
    """Compares PyTorch's loss, its gradient and the moved statistics with our step, which had a learning rate of 1."""
    torch.autograd.backward(loss)
    gradients = {key: p.grad for key, p in net.named_parameters() if p.grad is not None}
    before, after = load_file(folder / "before.safetensors"), load_file(folder / "after.safetensors")
    errors = {
        "loss": distance([load_file(folder / "result.safetensors")["loss"]], [loss.detach()]),
        "gradient": distance([before[key] - after[key] for key in gradients], list(gradients.values())),
        "statistics": distance([after[key] for key, _ in net.named_buffers()], list(net.buffers())),
    }
    net.load_state_dict(after)
    return errors


def compare(program: str, name: str, work: Any, videos: list[Path], folder: Path) -> dict[str, float]:
    torch.manual_seed(0)
    net: nn.Module = work.build()
    for module in net.modules():
        if isinstance(module, nn.Dropout):
            module.p = 0.0
    batch, rows = max(work.cpu_batch, 8), work.rows_per_sample
    samples = real_samples(videos, batch * rows, work.sample)
    with torch.no_grad():
        for parameter in net.parameters():
            if parameter.requires_grad and parameter.std() == 0:  # norms and peepholes
                parameter.add_(0.2 * torch.randn_like(parameter))
        if name == "c3d":
            # A hidden unit that is all but dead over the batch has no variance, so the batch norm after it multiplies
            # rounding by 1 / sqrt(epsilon). These biases keep the units alive.
            for key in ("30.bias", "33.bias"):
                net.get_parameter(key).fill_(1)
        net(samples[: 2 * rows])  # moves the running statistics
        logits = net.eval()(samples)
    labels = torch.randint(logits.shape[1], logits[:, 0].shape)
    save_file(net.state_dict(), folder / "before.safetensors")
    channels_last = samples.movedim(1, -1).reshape(batch, -1).contiguous()
    save_file({"samples": channels_last, "labels": labels}, folder / "batch.safetensors")
    subprocess.run([program, name, str(folder)], check=True)

    # In float32, PyTorch's own rounding flips enough of C3D's decisions to move its gradient by 2e-2.
    loss = F.cross_entropy(net.double().train()(samples.double()), labels)
    ours = load_file(folder / "result.safetensors")["logits"]
    return {"logits": distance([ours], [logits.movedim(1, -1)])} | step_errors(net, loss, folder)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("one_step", help="the built bench/one_step")
    parser.add_argument("reference", help="the folder with models.py")
    parser.add_argument("videos", type=Path, help="a folder with AVI files, such as UCF101's")
    parser.add_argument("--models", nargs="+", help="default: all")
    args = parser.parse_args()
    sys.path.insert(0, args.reference)
    sys.dont_write_bytecode = True

    videos = sorted(args.videos.rglob("*.avi"))
    failed = False
    workloads = importlib.import_module("models").WORKLOADS
    for name in args.models or workloads:
        with tempfile.TemporaryDirectory() as folder:
            errors = compare(args.one_step, name, workloads[name], videos, Path(folder))
        passed = all(errors[key] < limit for key, limit in LIMITS.items())
        failed |= not passed
        print(f"{name:<10}", *(f"{key} {error:.1e}" for key, error in errors.items()), "ok" if passed else "FAILED")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
