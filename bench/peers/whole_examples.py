#!/usr/bin/env python3
"""Times example trainers from start to finish beside the same short runs in PyTorch: start-up, data, scores, saving."""

import argparse
import importlib
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import torch
import torch.nn.functional as F
from safetensors.torch import save_file
from torch import Tensor

Samples = tuple[list[Tensor], list[Tensor]]  # 8-bit pictures or videos, channels first, and their targets


def cifar(folder: Path, training: bool) -> Samples:
    data = b"".join(file.read_bytes() for file in sorted(folder.glob("data_*.bin" if training else "test_*.bin")))
    records = torch.frombuffer(bytearray(data), dtype=torch.uint8).view(-1, 3073)
    return list(records[:, 1:].reshape(-1, 3, 32, 32)), list(records[:, 0])


def ucf(folder: Path, training: bool) -> Samples:
    """Each video is decoded once, and kept small in memory."""
    from torchcodec.decoders import VideoDecoder
    from torchcodec.transforms import Resize

    def decode(name: str) -> Tensor:
        video = VideoDecoder(folder / "UCF-101" / name, seek_mode="approximate", transforms=[Resize((64, 85))])
        frames: Tensor = video.get_frames_in_range(0, len(video) - 2, 2).data
        return frames.movedim(0, 1)

    listing = folder / "ucfTrainTestlist" / ("trainlist01.txt" if training else "testlist01.txt")
    names = [line.split()[0] for line in listing.read_text().splitlines()]
    classes = sorted({name.split("/")[0] for name in names})
    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        return list(pool.map(decode, names)), [torch.tensor(classes.index(name.split("/")[0])) for name in names]


@dataclass(frozen=True)
class Example:
    command: list[str]
    data: str
    model: str
    read: Callable[[Path, bool], Samples]
    crop: tuple[int, ...]
    batch: int
    epochs: int
    windows: int = 1


EXAMPLES = {
    "c3d --small": Example(["c3d", "--small"], "ucf6", "c3d_small", ucf, (16, 56, 56), 16, 5, windows=5),
    "cifar10": Example(["cifar10"], "cifar10", "cifar10", cifar, (24, 24), 128, 2),
}


def cut(sample: Tensor, crop: tuple[int, ...], place: list[float]) -> Tensor:
    """A clip that is too short repeats its last frame."""
    for axis, (size, fraction) in enumerate(zip(crop, place, strict=True), 1):
        length = sample.shape[axis]
        first = int(fraction * max(length - size, 0))
        if length >= size:
            sample = sample.narrow(axis, first, size)
        else:
            sample = sample.index_select(axis, torch.arange(size).clamp(max=length - 1))
    return sample


def train_in_pytorch(example: Example, data: Path, out: Path) -> None:
    torch.set_flush_denormal(True)
    rank = len(example.crop)
    layout = torch.channels_last_3d if rank == 3 else torch.channels_last
    net = getattr(importlib.import_module("models"), example.model)().to(memory_format=layout)

    def scores(samples: list[Tensor]) -> Tensor:
        logits: Tensor = net(torch.stack(samples).contiguous(memory_format=layout).div(255).sub_(0.45).div_(0.225))
        return logits

    samples, labels = example.read(data, True)
    optimizer = torch.optim.Adam(net.parameters(), 1e-3, fused=True)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, example.epochs * -(-len(samples) // example.batch))
    for _ in range(example.epochs):
        for batch in torch.randperm(len(samples)).split(example.batch):
            draws = zip(batch.tolist(), torch.rand(len(batch), rank + 1).tolist(), strict=True)
            cuts = [cut(samples[i], example.crop, draw[1:]).flip([-1] * (draw[0] < 0.5)) for i, draw in draws]
            optimizer.zero_grad()
            torch.autograd.backward(F.cross_entropy(scores(cuts), torch.stack([labels[i] for i in batch]).long()))
            optimizer.step()
            schedule.step()
    save_file({key: value.contiguous() for key, value in net.state_dict().items()}, out / "model.safetensors")

    samples, labels = example.read(data, False)
    starts = torch.linspace(0, 1, example.windows).tolist() if example.windows > 1 else [0.5]
    cuts = [cut(sample, example.crop, [start] + [0.5] * (rank - 1)) for sample in samples for start in starts]
    net.eval()
    with torch.inference_mode():
        votes = torch.cat([scores(cuts[i : i + example.batch]) for i in range(0, len(cuts), example.batch)])
    chosen = votes.softmax(1).unflatten(0, (-1, example.windows)).mean(1).argmax(1)
    (out / "metrics.json").write_text(json.dumps({"accuracy": float((chosen == torch.stack(labels)).float().mean())}))


def timed(command: list[str | Path]) -> tuple[float, float]:
    """The seconds and the held-out accuracy."""
    with tempfile.TemporaryDirectory() as out:
        start = time.perf_counter()
        subprocess.run([*command, "--out", out], check=True, stdout=sys.stderr)
        return time.perf_counter() - start, json.loads(Path(out, "metrics.json").read_text())["accuracy"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the folder of the built examples")
    parser.add_argument("reference", help="the folder with models.py")
    parser.add_argument("data", type=Path, help="the folder with ucf6 and cifar10")
    parser.add_argument("--peer", choices=EXAMPLES, help="only run this example in PyTorch")
    parser.add_argument("--out", type=Path)
    args = parser.parse_args()
    if args.peer:
        sys.path.insert(0, args.reference)
        sys.dont_write_bytecode = True
        return train_in_pytorch(EXAMPLES[args.peer], args.data / EXAMPLES[args.peer].data, args.out)

    os.environ["THP_MEM_ALLOC_ENABLE"] = "1"
    print("| Example | Epochs | s | PyTorch s | Ratio | Accuracy, ours / its |\n" + "| --- " * 6 + "|")
    for name, example in EXAMPLES.items():
        program, *flags = example.command
        flags += ["--flip", "--epochs", str(example.epochs)]
        ours = timed([args.programs / program, args.data / example.data, *flags])
        peer = timed([sys.executable, *sys.argv, "--peer", name])
        cells = f"{ours[0]:.1f} | {peer[0]:.1f} | {peer[0] / ours[0]:.1f} | {ours[1]:.2f} / {peer[1]:.2f}"
        print(f"| `{name}` | {example.epochs} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
