"""The inference runtimes that people ship, each in float32 on all of this process's cores."""

import importlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

Runner = Callable[[], object]


def exported(net: torch.nn.Module, x: torch.Tensor, path: Path) -> Path:
    """Writes the network as ONNX, unless another runtime's turn has."""
    if not path.exists():
        torch.onnx.export(net, (x,), path, input_names=["x"], dynamo=False)
    return path


def openvino(model: Path, x: Any) -> Runner:
    settings = {"INFERENCE_PRECISION_HINT": "f32", "PERFORMANCE_HINT": "LATENCY"}
    request = importlib.import_module("openvino").Core().compile_model(model, "CPU", settings).create_infer_request()
    return lambda: request.infer([x], share_inputs=True)


def onnxruntime(model: Path, x: Any) -> Runner:
    package = importlib.import_module("onnxruntime")
    options = package.SessionOptions()
    options.intra_op_num_threads = len(os.sched_getaffinity(0))
    session = package.InferenceSession(model, options)
    return lambda: session.run(None, {"x": x})


RUNTIMES: dict[str, Callable[[Path, Any], Runner]] = {"openvino": openvino, "onnxruntime": onnxruntime}
