#!/usr/bin/env python3
"""Times lockstep's training step beside each of PyTorch's modes, and prints the ratios to the fastest."""

import argparse
import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

MODELS = ["c3d", "c3d-small", "cifar10", "conv-lstm", "unet"]
MODES = {"cpu": ["eager", "channels-last", "compiled"], "cuda": ["eager", "channels-last", "compiled", "graphed"]}


@dataclass(frozen=True)
class Timing:
    mode: str
    milliseconds: float
    mebibytes: int


def measure(command: list[str]) -> Timing | None:
    """Runs a program that prints one JSON line. A failure is shown, and the other runs go on."""
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        print(f"failed: {' '.join(command)}\n{done.stderr[-1500:]}", file=sys.stderr)
        return None
    line = done.stdout.splitlines()[-1]
    print(line, file=sys.stderr, flush=True)
    result = json.loads(line)
    return Timing(result["mode"], 1000 * result["step_seconds"], result["peak_mib"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train_step", help="the built bench/train_step")
    parser.add_argument("reference", type=Path, help="the folder with time_pytorch.py and models.py")
    parser.add_argument("--device", choices=MODES, default="cpu")
    parser.add_argument("--models", nargs="+", choices=MODELS, default=MODELS)
    args = parser.parse_args()

    failed = False
    rows = [f"{'model':<10} {'ms':>8} {'PyTorch':>8} {'its mode':<13} {'ratio':>5} {'MiB':>6} {'PyTorch':>7}"]
    for model in args.models:
        job = [model, "--device", args.device]
        ours = measure([args.train_step, *job])
        peer = [sys.executable, str(args.reference / "time_pytorch.py"), *job, "--mode"]
        modes = [measure([*peer, mode]) for mode in MODES[args.device]]
        failed |= ours is None or None in modes
        best = min(filter(None, modes), key=lambda timing: timing.milliseconds, default=None)
        if ours is None or best is None:
            rows.append(f"{model:<10} failed")
            continue
        rows.append(
            f"{model:<10} {ours.milliseconds:8.2f} {best.milliseconds:8.2f} {best.mode:<13} "
            f"{best.milliseconds / ours.milliseconds:5.2f} {ours.mebibytes:6} {best.mebibytes:7}"
            + (" (a mode failed)" if None in modes else "")
        )
    print("\n".join(rows))
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
