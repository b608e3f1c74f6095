#!/usr/bin/env python3
"""Times lockstep's training step beside each of PyTorch's modes, and prints the ratios to the fastest."""

import argparse
import contextlib
import json
import os
import select
import signal
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

MODELS = ["c3d", "c3d-small", "cifar10", "conv-lstm", "unet"]
PUBLISHED = ["x3d-s", "slowfast-r50", "mvit-v2-s", "videomae-small", "vit-small", "convnext-tiny", "mobilenetv3"]
MODES = {"cpu": ["eager", "channels-last", "compiled"], "cuda": ["eager", "channels-last", "compiled", "graphed"]}


@dataclass(frozen=True)
class Timing:
    mode: str
    milliseconds: float
    mebibytes: int


class Run:
    """A program that ends by printing one JSON line. A failure is shown, and the other runs go on."""

    def __init__(self, command: list[str]) -> None:
        self.errors = tempfile.TemporaryFile("w+")  # noqa: SIM115
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self.errors, text=True, process_group=0
        )

    def prepare(self, deadline: float) -> None:
        """Waits for the first line of a gated run, and ends a run that has none by the deadline."""
        if not select.select([self.process.stdout], [], [], max(0.0, deadline - time.monotonic()))[0]:
            self.errors.write("it was not ready in time; PyTorch keeps what it has compiled, so run this again\n")
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)

    def timing(self) -> Timing | None:
        output = self.process.communicate("go\n")[0]
        if self.process.returncode != 0:
            self.errors.seek(0)
            print(f"failed: {self.process.args!r}\n{self.errors.read()[-500:]}", file=sys.stderr)
            return None
        print(output.splitlines()[-1], file=sys.stderr, flush=True)
        result = json.loads(output.splitlines()[-1])
        return Timing(result["mode"], 1000 * result["step_seconds"], result["peak_mib"])


def row(model: str, ours: Timing | None, modes: dict[str, Timing | None]) -> str:
    best = min(filter(None, modes.values()), key=lambda timing: timing.milliseconds, default=None)
    if ours is None or best is None:
        return f"{model:<14} failed"
    return (
        f"{model:<14} {ours.milliseconds:8.2f} {best.milliseconds:8.2f} {best.mode:<13} "
        f"{best.milliseconds / ours.milliseconds:5.2f} {ours.mebibytes:6} {best.mebibytes:7}"
    ) + "".join(f" (no time for {mode})" for mode, timing in modes.items() if timing is None)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train_step", help="the built bench/train_step")
    parser.add_argument("reference", type=Path, help="the folder with time_pytorch.py and models.py")
    parser.add_argument("--device", choices=MODES, default="cpu")
    parser.add_argument("--models", nargs="+", choices=MODELS + PUBLISHED, default=MODELS)
    parser.add_argument("--patience", type=float, default=3600, help="seconds that PyTorch may compile for a GPU")
    parser.add_argument("--after", type=Path, help="time nothing until this file exists")
    args = parser.parse_args()

    def peer(model: str, mode: str, *gate: str) -> Run:
        script = str(args.reference / "time_pytorch.py")
        return Run([sys.executable, "-B", *gate, script, model, "--device", args.device, "--mode", mode])

    # Compiling for a GPU takes minutes of one core for each model, so those runs all get ready at once.
    waiting: dict[tuple[str, str], Run] = {}
    deadline = time.monotonic() + args.patience
    if args.device == "cuda":
        gate = str(Path(__file__).with_name("gated.py"))
        waiting = {(model, mode): peer(model, mode, gate) for model in args.models for mode in MODES["cuda"]}
    while args.after and not args.after.exists():
        time.sleep(0.2)
    for run in waiting.values():
        run.prepare(deadline)

    failed = False
    rows = [f"{'model':<14} {'ms':>8} {'PyTorch':>8} {'its mode':<13} {'ratio':>5} {'MiB':>6} {'PyTorch':>7}"]
    for model in args.models:
        ours = Run([args.train_step, model, "--device", args.device]).timing()
        modes = {mode: (waiting.get((model, mode)) or peer(model, mode)).timing() for mode in MODES[args.device]}
        failed |= ours is None or None in modes.values()
        rows.append(row(model, ours, modes))
    print("\n".join(rows))
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
