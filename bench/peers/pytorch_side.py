"""Builds a row of the benchmark in PyTorch, checks lockstep's results against it, and times it in one mode."""

import importlib
import os
import statistics
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")  # huge pages; read once, when torch first allocates

import torch
import torch.nn.functional as F
import torchvision
from runtimes import RUNTIMES, exported
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from workloads import Json

warnings.simplefilter("ignore")
torch.optim.Adam([torch.zeros(1, requires_grad=True)])  # imports the rest of torch

# Each with one sample's extents, channels first.
TORCHVISION: dict[str, tuple[Callable[[], nn.Module], tuple[int, ...]]] = {
    "resnet18": (torchvision.models.resnet18, (3, 224, 224)),
    "resnet50": (torchvision.models.resnet50, (3, 224, 224)),
    "inception-v3": (lambda: torchvision.models.inception_v3(aux_logits=False, init_weights=False), (3, 299, 299)),
    "r3d18": (torchvision.models.video.r3d_18, (3, 16, 112, 112)),
    "r2plus1d18": (torchvision.models.video.r2plus1d_18, (3, 16, 112, 112)),
}
ACTIVATIONS = {"relu": nn.ReLU, "elu": nn.ELU, "silu": nn.SiLU}
LOSSES: dict[str, Callable[..., Tensor]] = {
    "softmax": F.cross_entropy,
    "binary": F.binary_cross_entropy_with_logits,
    "squares": F.mse_loss,
}
DROPS = (nn.Dropout, torchvision.ops.StochasticDepth)
# What a `forward` is written with. Permutes and gradients are made dense, as lockstep's are.
FUNCTIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "times_first_row": lambda x: x * x[:, :1],
    "minus_first_column": lambda x: x - x[..., :1],
    "sum_last": lambda x: x.sum(3),
    "mean_middle": lambda x: x.mean(2),
    "max_first": lambda x: x.amax(1),
    "softmax": lambda x: x.softmax(-1),
    "swap_outer": lambda x: x.transpose(1, 2).contiguous(),
    "swap_inner": lambda x: x.transpose(2, 3).contiguous(),
    "matmul": lambda x: x @ x,
    "matmul_transposed": lambda x: x @ x.mT,
    "attention": lambda x: F.scaled_dot_product_attention(x, x, x),
}
# PyTorch's layers for sequences take their channels last, as all of lockstep's do.
FOR_SEQUENCES = ("lstm_256", "layer_norm", "embedding_20000_256", *FUNCTIONS)


class Function(nn.Module):
    def __init__(self, function: Callable[..., Tensor]) -> None:
        super().__init__()
        self.forward = function


class Lstm(nn.LSTM):
    def forward(self, x: Any, hx: Any = None) -> Any:
        return cast(Any, super()).forward(x, hx)[0]


def make_layer(layer: Json, x: Tensor, first: bool) -> nn.Module:
    kind, channels, rank = layer["kind"], x.shape[1], x.dim() - 2
    module: nn.Module
    if kind == "conv" and rank == 0:
        module = nn.Linear(channels, layer["channels"], layer["bias"])
    elif kind == "conv":
        module = getattr(nn, f"Conv{rank}d")(
            channels,
            layer["channels"],
            *(layer[key] for key in ("size", "stride", "pad")),
            **{key: layer[key] for key in ("dilation", "groups", "bias")},
        )
    elif kind in ("max_pool", "average_pool"):
        name = "MaxPool" if kind == "max_pool" else "AvgPool"
        module = getattr(nn, f"{name}{rank}d")(layer["size"], layer["stride"], layer["pad"])
    elif kind in FUNCTIONS:
        module = Function(FUNCTIONS[kind])
    elif kind in ACTIVATIONS:
        module = ACTIVATIONS[kind](inplace=not first)
    else:
        makers: dict[str, Callable[[], nn.Module]] = {
            "batch_norm": lambda: getattr(nn, f"BatchNorm{rank}d")(channels),
            "local_response_norm": lambda: nn.LocalResponseNorm(layer["size"]),
            "global_average": lambda: nn.Sequential(getattr(nn, f"AdaptiveAvgPool{rank}d")(1), nn.Flatten()),
            "upsample": lambda: nn.Upsample(scale_factor=tuple(layer["factors"])),
            "sigmoid": nn.Sigmoid,
            "tanh": nn.Tanh,
            "gelu": nn.GELU,
            "layer_norm": lambda: nn.LayerNorm(x.shape[-1]),
            "group_norm_8": lambda: nn.GroupNorm(8, channels),
            "lstm_256": lambda: Lstm(x.shape[-1], 256, batch_first=True),
            "embedding_20000_256": lambda: nn.Embedding(20_000, 256),
            "transposed_2x2_64": lambda: nn.ConvTranspose2d(channels, 64, 2, 2),
            "transposed_4x4_64": lambda: nn.ConvTranspose2d(channels, 64, 4, 2, 1),
            "add": lambda: Function(torch.add),
            "concatenate": lambda: Function(lambda *parts: torch.cat(parts, 1)),
        }
        module = makers[kind]()
    return module


class Described(nn.Module):
    """Each layer reads the one before it, or those that it names. A value is dropped after its last reader."""

    def __init__(self, layers: list[Json], x: Tensor) -> None:
        super().__init__()
        self.reads = [layer.get("reads", [k - 1]) for k, layer in enumerate(layers)]
        self.last_reader = {source: k for k, sources in enumerate(self.reads) for source in sources}
        values = {-1: x}
        with torch.no_grad():
            for k, layer in enumerate(layers):
                module = make_layer(layer, values[self.reads[k][0]], k == 0).eval()
                self.add_module(str(k), module)
                values[k] = module(*(values[source] for source in self.reads[k]))

    def forward(self, x: Tensor) -> Tensor:
        values = {-1: x}
        for k, module in enumerate(self._modules.values()):
            assert module is not None
            values[k] = module(*[values.pop(s) if self.last_reader[s] == k else values[s] for s in self.reads[k]])
        return values[len(self.reads) - 1]


class Peer:
    def __init__(self, job: Json) -> None:
        self.job, self.work = job, job["work"]
        self.loss = LOSSES[job.get("loss", "softmax")]
        self.sequence = any(layer["kind"] in FOR_SEQUENCES for layer in job.get("layers", []))
        rows = job["batch"]
        self.net: Any
        sample: tuple[int, ...]
        if "layers" in job:
            sample = self.from_lockstep(torch.zeros(1, *job["input"])).shape[1:]
            self.net = Described(job["layers"], self.draw(1, *sample))
        elif job["model"] in TORCHVISION:
            build, sample = TORCHVISION[job["model"]]
            self.net = build()
        else:
            models = importlib.import_module("models")
            reference = (models.WORKLOADS | models.PUBLISHED)[job["model"]]
            self.net, sample, rows = reference.build(), reference.sample, rows * reference.rows_per_sample
        self.net.train(self.work in ("step", "passes"))
        self.x = self.draw(rows, *sample)
        self.keyed = getattr(self.net, "model", self.net)  # the reference wraps some packages' models
        self.trained = {name: p for name, p in self.keyed.named_parameters() if p.requires_grad}

    def draw(self, *shape: int) -> Tensor:
        return torch.randint(self.job["ids"], shape) if "ids" in self.job else torch.randn(shape)

    def optimizer(self) -> Any:
        name = self.job.get("optimizer", "Adam")
        settings = {"lr": 1, "momentum": 0.9} if name == "SGD" else {"lr": 1e-4}
        return getattr(torch.optim, name)(self.trained.values(), **settings, fused=True)

    def from_lockstep(self, tensor: Tensor) -> Tensor:
        return tensor if self.sequence else tensor.movedim(-1, 1).contiguous()

    def to_lockstep(self, tensor: Tensor) -> Tensor:
        return tensor if self.sequence else tensor.movedim(1, -1)

    def errors(self, folder: Path) -> dict[str, float]:
        """Relative L2 distances from the results that lockstep left in `folder`, without dropout."""
        self.keyed.load_state_dict(load_file(folder / "weights.safetensors"))
        ours = load_file(folder / "results.safetensors")
        x = self.from_lockstep(ours["input"].reshape(self.to_lockstep(self.x).shape)).to(self.x.dtype)
        x.requires_grad_(self.work == "passes" and self.job["input_gradient"])
        dropouts = [module.eval() for module in self.net.modules() if isinstance(module, DROPS)]
        with torch.set_grad_enabled(self.net.training):
            y = self.net(x)
        for module in dropouts:
            module.train(self.net.training)
        if self.work == "step":
            labels = self.loss is F.cross_entropy
            loss = self.loss(y, ours["targets"].long().view_as(y[:, 0]) if labels else ours["targets"].view_as(y))
            found = {"loss": distance([ours["loss"]], [loss])}
            loss.backward()
        else:
            found = {"output": distance([ours["output"]], [self.to_lockstep(y)])}
        if self.work == "passes":
            y.backward(self.from_lockstep(ours["upstream"].reshape(self.to_lockstep(y).shape)))
        if x.grad is not None:
            found["input gradient"] = distance([ours["input_gradient"]], [self.to_lockstep(x.grad)])
        if self.net.training and self.trained:
            gradients = load_file(folder / "gradients.safetensors")
            found["gradient" if len(self.job.get("layers", [])) == 1 else "step gradient"] = distance(
                [gradients[name] for name in self.trained], [p.grad for p in self.trained.values()]
            )
        if "optimizer" in self.job:
            before, after = (load_file(folder / f"{name}.safetensors") for name in ("weights", "updated"))
            self.optimizer().step()
            found["update"] = distance(
                [after[name] - before[name] for name in self.trained],
                [p - before[name] for name, p in self.trained.items()],
            )
        self.net.zero_grad()
        return found

    def runner(self, mode: str, folder: Path) -> Callable[[], object]:
        """Does the row's work once for each call."""
        if self.work == "start":
            return lambda: Peer({**self.job, "work": "inference"}).runner(mode, folder)()
        if self.work == "save":
            return lambda: save_durably(self.net, folder / "peer.safetensors")
        if self.work == "load":
            return lambda: self.net.load_state_dict(load_file(folder / "weights.safetensors"))
        if mode in RUNTIMES:
            run = RUNTIMES[mode](exported(self.net, self.x, folder / "model.onnx"), self.x.numpy())
            self.net, self.keyed, self.trained = None, None, {}
            return run
        if mode != "eager" and self.x.dim() > 3:
            layout = torch.channels_last_3d if self.x.dim() == 5 else torch.channels_last
            self.net, self.x = self.net.to(memory_format=layout), self.x.contiguous(memory_format=layout)
        if self.work == "step":
            return self.stepper(mode)
        if self.work == "passes":
            wanted = [*self.trained.values(), *([self.x.requires_grad_()] if self.job["input_gradient"] else [])]
            upstream = torch.randn_like(self.net(self.x))
            if self.job["layers"][0]["kind"] in FUNCTIONS:  # a sum's or a permute's gradient is only a view until read
                return lambda: torch.autograd.grad(self.net(self.x), wanted, upstream)[0].contiguous()
            return lambda: torch.autograd.grad(self.net(self.x), wanted, upstream)
        torch.set_grad_enabled(False)
        if mode == "frozen":  # folds batch norms, fuses activations and packs the weights
            self.net = torch.jit.optimize_for_inference(torch.jit.trace(self.net, self.x, check_trace=False))
            self.keyed, self.trained = None, {}
        if mode == "compiled":
            config: Any = importlib.import_module("torch._inductor.config")
            config.freezing = True
        net: Any = torch.compile(self.net) if mode == "compiled" else self.net
        return lambda: net(self.x)

    def stepper(self, mode: str) -> Callable[[], object]:
        net, x = self.net, self.x
        with torch.no_grad():
            logits = net.eval()(x[: len(x) // self.job["batch"]])
        labels = torch.randint(logits.shape[1], (len(x), *logits.shape[2:]))
        if self.loss is not F.cross_entropy:
            labels = torch.rand(len(x), logits.shape[1])
        net.train()
        optimizer = self.optimizer()

        def loss_of(x: Tensor) -> Tensor:
            return self.loss(net(x), labels)

        loss = torch.compile(loss_of) if mode == "compiled" else loss_of

        def step() -> None:
            optimizer.zero_grad()
            loss(x).backward()
            optimizer.step()

        return step


def distance(ours: list[Tensor], theirs: list[Any]) -> float:
    squares = sum(
        float((a.flatten() - b.detach().flatten()).double().square().sum()) for a, b in zip(ours, theirs, strict=True)
    )
    return float((squares / sum(float(b.detach().double().square().sum()) for b in theirs)) ** 0.5)


def save_durably(net: nn.Module, path: Path) -> None:
    save_file(net.state_dict(), path)
    with path.open() as file:
        os.fsync(file.fileno())


def memory_mib(field: str) -> float:
    lines = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return int(lines[field].split()[0]) / 1024


def measure(job: Json, mode: str, checks: bool) -> Json:
    """For a process of its own. Peak memory leaves out the interpreter, the libraries, checking and compiling."""
    if "threads" in job:
        torch.set_num_threads(job["threads"])
    torch.set_flush_denormal(True)
    interpreter = memory_mib("RssAnon")
    peer = Peer(job)
    errors = peer.errors(Path(job["folder"])) if checks else {}
    run = peer.runner(mode, Path(job["folder"]))
    for _ in range(0 if checks else 2 if mode == "frozen" else 1):  # TorchScript optimises at the second call
        run()
    Path("/proc/self/clear_refs").write_text("5")
    times: list[float] = []
    while sum(times) < job["seconds"] or len(times) < (2 if sum(times) > 1 else 3):
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    peak = memory_mib("VmHWM") - memory_mib("RssFile") - interpreter
    return {"mode": mode, "seconds": statistics.median_low(times), "peak_mib": peak, "errors": errors}
