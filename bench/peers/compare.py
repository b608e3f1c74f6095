#!/usr/bin/env python3
"""Times models, single layers and random networks beside their fastest peer, and checks that the results agree."""

import argparse
import importlib
import json
import multiprocessing
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from workloads import Json, Row, layer_rows, model_rows, random_rows

# Relative L2. Rounding flips some of a whole network's ReLU and max-pool decisions, and on noise a deep network
# magnifies that, so its gradient is only shown; check_step.py holds it to a bound on real clips.
LIMIT = 1e-4
SHOWN_ONLY = "step gradient"

# torch.compile takes 10 to 60 s for each row.
COMPILED = r"(c3d|c3d-small|cifar10|conv-lstm|unet|resnet18|r3d18|r2plus1d18), step, batch \d+$"
COMPILED += r"|resnet18, inference, batch \d+$|(r3d18|r2plus1d18), inference, batch 1$"


@dataclass(frozen=True)
class Result:
    row: Row
    ours: Json
    modes: list[Json]

    @property
    def peer(self) -> Json:
        return min(self.modes, key=lambda mode: mode["seconds"])

    @property
    def ratio(self) -> float:
        return float(self.peer["seconds"] / self.ours["seconds"])

    @property
    def errors(self) -> dict[str, float]:
        return dict(self.modes[0]["errors"])

    @property
    def agrees(self) -> bool:
        return all(error < LIMIT for name, error in self.errors.items() if name != SHOWN_ONLY)

    def line(self, peak_flops: float) -> str:
        flops = self.ours["flops"] / self.ours["seconds"]
        cells = [
            self.row.label,
            f"{1000 * self.ours['seconds']:.4g}",
            f"{1000 * self.peer['seconds']:.4g}",
            self.peer["mode"],
            f"{self.ratio:.2f}",
            f"{flops / peak_flops:.0%}" if flops else "",
            f"{self.ours['peak_mib']:.0f} / {self.peer['peak_mib']:.0f}" if self.row.group == "model" else "",
            ", ".join(f"{error:.0e}" for error in self.errors.values()) + ("" if self.agrees else " DIFFERS"),
        ]
        return "| " + " | ".join(cells) + " |"


def run_lockstep(program: str, job: Json) -> Json:
    return dict(json.loads(subprocess.run([program, json.dumps(job)], check=True, stdout=subprocess.PIPE).stdout))


def measure_peer(job: Json, mode: str, checks: bool) -> Json:
    return dict(importlib.import_module("pytorch_side").measure(job, mode, checks))


def run_pytorch(job: Json, mode: str, checks: bool) -> Json:
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as process:
        return process.submit(measure_peer, job, mode, checks).result()


def modes_for(row: Row, compiled: str) -> list[str]:
    if row.work in ("start", "save", "load"):
        return ["eager"]
    has_layouts = "model" in row.network or len(row.network["input"]) > 2
    modes = ["eager"] + ["channels-last"] * has_layouts + ["frozen"] * (row.work in ("inference", "forward"))
    modes += ["openvino", "onnxruntime"] * (row.work == "inference" and "threads" not in row.options)
    return modes + ["compiled"] * bool(re.match(compiled, row.label))


def compare(row: Row, args: argparse.Namespace, remembered: dict[str, Json]) -> Result:
    job = {**row.job(), "seconds": args.seconds * (1 if row.group == "layer" else 4)}
    keys = {mode: json.dumps([row.job(), mode]) for mode in modes_for(row, args.compiled)}
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        if row.work in ("save", "load") or any(key not in remembered for key in keys.values()):
            job["folder"] = folder
        ours = run_lockstep(args.program, {**job, "profile": args.profile})
        for mode, key in keys.items():
            if key not in remembered:
                remembered[key] = run_pytorch(job, mode, checks=mode == "eager")
    return Result(row, ours, [remembered[key] for key in keys.values()])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the built bench/time_network")
    parser.add_argument("reference", type=Path, help="the folder with models.py")
    parser.add_argument("--only", default="", help="a pattern for 'GROUP: ROW', such as 'layer: conv.*forward'")
    parser.add_argument("--seed", type=int, default=random.randrange(10_000), help="of the random networks")
    parser.add_argument("--random", type=int, default=7, help="how many random networks")
    parser.add_argument("--seconds", type=float, default=0.04, help="to time a layer for; a network gets four times it")
    parser.add_argument("--compiled", default=COMPILED, help="a pattern for the rows that torch.compile also runs")
    parser.add_argument("--remember", type=Path, help="a file that keeps PyTorch's times and checks, for tuning")
    parser.add_argument("--profile", action="store_true", help="show each row's profile")
    args = parser.parse_args()
    os.environ["PYTHONPATH"] = os.pathsep.join([str(Path(__file__).parent), str(args.reference)])
    os.environ["PYTHONDONTWRITEBYTECODE"] = "1"
    sys.path.append(str(args.reference))
    multiprocessing.set_forkserver_preload(["pytorch_side"])

    remembered = json.loads(args.remember.read_text()) if args.remember and args.remember.exists() else {}
    peak_flops = run_lockstep(args.program, {"work": "peak", "seconds": 4 * args.seconds})["flops"]
    results, failures = [], []
    for row in [*model_rows(), *random_rows(args.seed, args.random), *layer_rows()]:
        if not re.search(args.only, f"{row.group}: {row.label}"):
            continue
        try:
            results.append(compare(row, args, remembered))
        except (RuntimeError, subprocess.CalledProcessError) as error:
            failures.append(f"\n{row.label} failed: {error}")
            continue
        print(results[-1].line(peak_flops), file=sys.stderr, flush=True)
        if args.remember:
            args.remember.write_text(json.dumps(remembered))

    print(f"The measured peak is {peak_flops / 1e9:.0f} GFLOP/s.")
    for group in dict.fromkeys(result.row.group for result in results):
        own = sorted((result for result in results if result.row.group == group), key=lambda result: result.ratio)
        mean = statistics.geometric_mean(result.ratio for result in own)
        print(f"\n{group.capitalize()} rows: {len(own)}, with a geometric mean of {mean:.2f}.\n")
        print("| Row | ms | Peer ms | Its mode | Ratio | Of peak | MiB, ours / its | Errors |\n" + "| --- " * 8 + "|")
        print(*(result.line(peak_flops) for result in own), sep="\n")
    print(*failures, sep="", end="")
    return int(bool(failures) or not all(result.agrees for result in results))


if __name__ == "__main__":
    sys.exit(main())
