#!/usr/bin/env python3
"""Checks that each package's state dict gives that package's logits and SGD step, and that our files have its keys."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import torch
import torch.nn.functional as F
from check_step import LIMITS, distance, real_samples, step_errors
from published import MODELS, Published, Shape, randomise, take_statistics
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torchvision.ops import StochasticDepth

NARROW_TYPES = {"float16": torch.float16, "bfloat16": torch.bfloat16}


def run_ours(program: str, name: str, weights: Path, folder: Path, samples: Tensor, **labels: Tensor) -> Tensor:
    """Returns the logits. With labels, the program also takes a step."""
    save_file({"samples": samples.movedim(1, -1).contiguous(), **labels}, folder / "batch.safetensors")
    subprocess.run([program, name, str(weights), str(folder)], check=True)
    logits: Tensor = load_file(folder / "result.safetensors")["logits"]
    return logits


def compare(program: str, name: str, net: nn.Module, weights: Path, samples: Tensor, folder: Path) -> float:
    state = {key: value for key, value in load_file(weights).items() if not key.startswith("AuxLogits.")}
    net.load_state_dict(state)
    logits = run_ours(program, name, weights, folder, samples)
    saved = load_file(folder / "saved.safetensors")
    if saved.keys() != net.state_dict().keys():
        raise SystemExit(f"{name}: the saved keys are not the package's")
    if not all(torch.equal(saved[key].float(), state[key].float()) for key in saved.keys() & state.keys()):
        raise SystemExit(f"{name}: the saved values differ from the loaded ones")
    return distance([logits], [MODELS[name].call(net.eval(), samples)])


def random_network(model: Published, shape: Shape, samples: Tensor, weights: Path) -> nn.Module:
    torch.manual_seed(0)
    net = model.build(shape)
    randomise(net)
    take_statistics(model, net, samples)
    save_file(net.state_dict(), weights)
    return net


def check_logits(args: argparse.Namespace, name: str, real: Path | None, folder: Path) -> dict[str, float]:
    model, weights = MODELS[name], real or folder / "random.safetensors"
    samples = real_samples(args.videos, args.batch, model.sample)
    net = model.build(model.sample) if real else random_network(model, model.sample, samples, weights)
    errors = {"logits": compare(args.program, name, net, weights, samples, folder)}
    state = {key: value.clone() for key, value in net.state_dict().items() if value.is_floating_point()}
    for label, dtype in NARROW_TYPES.items() if args.narrow else ():
        narrow = folder / f"{label}.safetensors"  # without num_batches_tracked
        save_file({key: value.to(dtype) for key, value in state.items()}, narrow)
        errors[label] = compare(args.program, name, net, narrow, samples, folder)
    return errors


def check_step(args: argparse.Namespace, name: str, folder: Path) -> dict[str, float]:
    model, weights = MODELS[name], folder / "before.safetensors"
    samples, labels = real_samples(args.videos, args.batch, model.step_sample), torch.arange(args.batch)
    with torch.no_grad():  # the statistics are those of other samples, so that the step has to move them
        net = random_network(model, model.step_sample, 0.5 * samples.flip(-1), weights)
    for module in net.modules():
        if isinstance(module, nn.Dropout | StochasticDepth):
            module.p = 0.0
    run_ours(args.program, name, weights, folder, samples, labels=labels)
    return step_errors(net, F.cross_entropy(model.call(net.double().train(), samples.double()), labels), folder)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the built bench/pretrained_outputs")
    parser.add_argument("videos", type=lambda folder: sorted(Path(folder).rglob("*.avi")), help="such as UCF101's")
    parser.add_argument("--models", nargs="+", choices=MODELS, default=MODELS)
    parser.add_argument("--weights", nargs="+", default=[], metavar="MODEL=FILE", help="the others get random ones")
    parser.add_argument("--batch", type=int, default=2)
    parser.add_argument("--narrow", action="store_true", help="also store the weights as float16 and bfloat16")
    parser.add_argument("--step", action="store_true", help="compare one SGD step on random weights, not the logits")
    args = parser.parse_args()
    real = {name: Path(file) for name, file in (item.split("=", 1) for item in args.weights)}
    if unknown := real.keys() - MODELS.keys():
        parser.error(f"no model is named {', '.join(unknown)}")
    if real and args.step:
        parser.error("--step takes no --weights")

    torch.set_grad_enabled(args.step)
    failed = False
    for name in args.models:
        with tempfile.TemporaryDirectory() as path:
            folder = Path(path)
            errors = check_step(args, name, folder) if args.step else check_logits(args, name, real.get(name), folder)
        passed = all(error < LIMITS.get(key, LIMITS["logits"]) for key, error in errors.items())
        failed |= not passed
        figures = (f"{key} {error:.1e}" for key, error in errors.items())
        print(f"{name:<15}", "real  " if name in real else "random", *figures, "ok" if passed else "FAILED", flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
