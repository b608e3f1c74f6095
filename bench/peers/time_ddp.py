#!/usr/bin/env python3
"""Times one step of DistributedDataParallel on Gloo, with one core and one reference batch for each process."""

import argparse
import importlib
import json
import os
import statistics
import sys
import tempfile
import time

os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo")

import torch
import torch.distributed as dist
import torch.nn.functional as F
from torch.multiprocessing.spawn import spawn
from torch.nn.parallel import DistributedDataParallel


def work(rank: int, args: argparse.Namespace, store: str) -> None:
    sys.path.insert(0, args.reference)
    sys.dont_write_bytecode = True
    workload = importlib.import_module("models").WORKLOADS[args.model]
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    dist.init_process_group("gloo", init_method=f"file://{store}", rank=rank, world_size=args.processes)

    net = workload.build()
    x = torch.randn(workload.cpu_batch * workload.rows_per_sample, *workload.sample)
    with torch.no_grad():
        logits = net(x)
    labels = torch.randint(logits.shape[1], logits[:, 0].shape)
    if args.mode != "eager":
        layout = torch.channels_last_3d if x.dim() == 5 else torch.channels_last
        net, x = net.to(memory_format=layout), x.contiguous(memory_format=layout)
    optimizer = torch.optim.Adam([p for p in net.parameters() if p.requires_grad], 1e-4, fused=True)
    parallel = DistributedDataParallel(net, gradient_as_bucket_view=True)
    forward = torch.compile(parallel) if args.mode == "compiled" else parallel

    def timed_step() -> float:
        start = time.perf_counter()
        optimizer.zero_grad()
        torch.autograd.backward(F.cross_entropy(forward(x), labels))
        optimizer.step()
        return time.perf_counter() - start

    seconds = statistics.median([timed_step() for _ in range(2 + args.steps)][2:])
    if rank == 0:
        batch = workload.cpu_batch * args.processes
        print(json.dumps({"model": args.model, "mode": args.mode, "batch": batch, "step_seconds": round(seconds, 5)}))
    dist.destroy_process_group()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("reference", help="the folder with models.py")
    parser.add_argument("--mode", choices=["eager", "channels-last", "compiled"], default="channels-last")
    parser.add_argument("--processes", type=int, default=2)
    parser.add_argument("--steps", type=int, default=7)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        spawn(work, (args, f"{folder}/store"), args.processes)


if __name__ == "__main__":
    main()
