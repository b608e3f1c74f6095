#!/usr/bin/env python3
"""Checks that files of the Hugging Face Hub, loaded as they are, give their own packages' results on real frames."""

import argparse
import sys
import tempfile
from pathlib import Path

import timm
import torch
import transformers
from check_pretrained import run_ours
from check_step import LIMITS, distance, real_samples
from huggingface_hub import hf_hub_download
from published import IMAGE
from torch import Tensor

# Each repository's name in bench/pretrained_outputs.
FILES = {
    "facebook/dinov2-small": "dinov2-small-features",
    "google/vit-base-patch16-224": "vit-base",
    "microsoft/resnet-50": "resnet50",
    "timm/convnext_tiny.fb_in1k": "convnext-tiny",
    "timm/mobilenetv3_small_100.lamb_in1k": "mobilenetv3",
}


def run_theirs(repository: str, frames: Tensor) -> Tensor:
    """The logits; for DINOv2, which has no head, the class token's features."""
    result: Tensor
    if repository.startswith("timm/"):
        result = timm.create_model(f"hf-hub:{repository}", pretrained=True).eval()(frames)
    elif "dinov2" in repository:
        result = transformers.AutoModel.from_pretrained(repository)(frames).pooler_output
    else:
        result = transformers.AutoModelForImageClassification.from_pretrained(repository)(frames).logits
    return result


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the built bench/pretrained_outputs")
    parser.add_argument("videos", type=Path, help="a folder with AVI files, such as UCF101's")
    parser.add_argument("--files", nargs="+", choices=FILES, default=FILES)
    args = parser.parse_args()

    torch.set_grad_enabled(False)
    frames = real_samples(sorted(args.videos.rglob("*.avi")), 2, IMAGE)
    failed = False
    for repository in args.files:
        weights = Path(hf_hub_download(repository, "model.safetensors"))
        with tempfile.TemporaryDirectory() as folder:
            ours = run_ours(args.program, FILES[repository], weights, Path(folder), frames)
        error = distance([ours], [run_theirs(repository, frames)])
        passed = error < LIMITS["logits"]
        failed |= not passed
        print(f"{repository:<37} {error:.1e}", "ok" if passed else "FAILED", flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
