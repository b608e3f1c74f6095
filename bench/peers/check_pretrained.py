#!/usr/bin/env python3
"""Checks that torchvision's and timm's state dicts give PyTorch's outputs, and that our files load back there."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import torch
from check_step import distance, real_samples
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torchvision.models import get_model

LIMIT = 1e-4
CLIP = (3, 16, 112, 112)
SHAPES = {
    "resnet18": (3, 224, 224),
    "resnet50": (3, 224, 224),
    "inception_v3": (3, 299, 299),
    "r3d_18": CLIP,
    "r2plus1d_18": CLIP,
}


def randomise(net: nn.Module, samples: Tensor) -> None:
    """Gives each batch norm its own scale and shift, and the running statistics of these samples."""
    for module in net.modules():
        if isinstance(module, nn.BatchNorm2d | nn.BatchNorm3d):
            nn.init.uniform_(module.weight, 0.5, 1.5)
            nn.init.normal_(module.bias, 0, 0.2)
            module.momentum = 1.0
    net.train()(samples)


def compare(program: str, name: str, net: nn.Module, weights: Path, samples: Tensor, folder: Path) -> float:
    state = load_file(weights)
    auxiliary = {key: value for key, value in net.state_dict().items() if key.startswith("AuxLogits.")}
    net.load_state_dict(auxiliary | state)  # timm's InceptionV3 has no auxiliary head
    save_file({"samples": samples.movedim(1, -1).contiguous()}, folder / "batch.safetensors")
    subprocess.run([program, name, str(weights), str(folder)], check=True)
    saved = load_file(folder / "saved.safetensors")
    if saved.keys() != net.state_dict().keys() - auxiliary.keys():
        raise SystemExit(f"{name}: the saved keys are not torchvision's")
    if not all(torch.equal(saved[key].float(), state[key].float()) for key in saved.keys() & state.keys()):
        raise SystemExit(f"{name}: the saved values differ from the loaded ones")
    return distance([load_file(folder / "result.safetensors")["logits"]], [net.eval()(samples)])


def check(program: str, name: str, real: Path | None, videos: list[Path], folder: Path) -> dict[str, float]:
    torch.set_grad_enabled(False)
    torch.manual_seed(0)
    net = get_model(name, init_weights=False) if name == "inception_v3" else get_model(name)
    samples = real_samples(videos, 2, SHAPES[name])
    weights = real or folder / "random.safetensors"
    if not real:
        randomise(net, samples)
        save_file(net.state_dict(), weights)
    errors = {"float32": compare(program, name, net, weights, samples, folder)}
    state = {key: value.clone() for key, value in net.state_dict().items()}
    for label, dtype in (("float16", torch.float16), ("bfloat16", torch.bfloat16)):
        narrow = folder / f"{label}.safetensors"  # with any AuxLogits, and without num_batches_tracked
        save_file({key: value.to(dtype) for key, value in state.items() if value.is_floating_point()}, narrow)
        errors[label] = compare(program, name, net, narrow, samples, folder)
    return errors


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the built bench/pretrained_outputs")
    parser.add_argument("videos", type=Path, help="a folder with AVI files, such as UCF101's")
    parser.add_argument("--models", nargs="+", choices=SHAPES, default=SHAPES)
    parser.add_argument("--weights", nargs="+", default=[], metavar="MODEL=FILE", help="the others get random ones")
    args = parser.parse_args()
    real = {name: Path(file) for name, file in (item.split("=", 1) for item in args.weights)}
    if unknown := real.keys() - SHAPES.keys():
        parser.error(f"no model is named {', '.join(unknown)}")

    videos = sorted(args.videos.rglob("*.avi"))
    failed = False
    for name in args.models:
        with tempfile.TemporaryDirectory() as folder:
            errors = check(args.program, name, real.get(name), videos, Path(folder))
        passed = all(error < LIMIT for error in errors.values())
        failed |= not passed
        figures = (f"{key} {error:.1e}" for key, error in errors.items())
        print(f"{name:<13}", "real  " if name in real else "random", *figures, "ok" if passed else "FAILED")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
