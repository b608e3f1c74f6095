"""The rows of the benchmark, as descriptions that bench/time_network and pytorch_side.py both build."""

import math
import random
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]


@dataclass(frozen=True)
class Row:
    group: str
    name: str
    work: str  # inference, forward, passes (forward and backward), step, start, save or load
    batch: int
    network: Json
    options: Json = field(default_factory=dict)

    @property
    def label(self) -> str:
        threads = ", 1 thread" if self.options.get("threads") == 1 else ""
        return f"{self.name}, {self.work}, batch {self.batch}{threads}"

    def job(self) -> Json:
        return {"work": self.work, "batch": self.batch, **self.network, **self.options}


# The batch of a training step, which is also the large batch of inference.
MODELS = {
    "c3d": 4,
    "c3d-small": 16,
    "cifar10": 128,
    "conv-lstm": 8,
    "unet": 4,
    "resnet18": 16,
    "resnet50": 8,
    "inception-v3": 8,
    "r3d18": 2,
    "r2plus1d18": 2,
    "x3d-s": 4,
    "slowfast-r50": 1,
    "mobilenetv3": 32,
    "convnext-tiny": 8,
    "vit-small": 8,
    "videomae-small": 1,
    "mvit-v2-s": 1,
}


def model_rows() -> Iterator[Row]:
    for name, batch in MODELS.items():
        for work, size in dict.fromkeys((("step", batch), ("inference", 1), ("inference", batch))):
            yield Row("model", name, work, size, {"model": name})
    for name, work, size in (("c3d-small", "step", 16), ("cifar10", "step", 128), ("resnet18", "inference", 1)):
        yield Row("interface", name, work, size, {"model": name}, {"threads": 1})
    for work in ("start", "save", "load"):
        yield Row("interface", "resnet50", work, 1, {"model": "resnet50"})


def window(kind: str, size: list[int], stride: int | list[int] = 1, dilation: int = 1, **more: Any) -> Json:
    strides = [stride] * len(size) if isinstance(stride, int) else stride
    pad = [dilation * ((n - 1) // 2) for n in size]
    return {
        "kind": kind,
        "size": size,
        "stride": strides,
        "dilation": [dilation] * (len(size) if kind == "conv" else 1),
        "pad": pad,
        **more,
    }


def conv(size: list[int], channels: int, stride: int | list[int] = 1, **more: Any) -> Json:
    return window("conv", size, stride, **{"channels": channels, "groups": 1, "bias": True, **more})


def dense(channels: int) -> Json:
    return conv([], channels)


def plain(kind: str, **more: Any) -> Json:
    return {"kind": kind, **more}


# A name, a layer, and the input of a small case and of a large one: the batch, then one sample with channels last.
LAYERS: list[tuple[str, Json, list[int], list[int]]] = [
    ("conv 3 ->128", conv([3], 128), [1, 200, 64], [16, 1000, 128]),
    ("conv 9/4 ->64", conv([9], 64, 4), [1, 1000, 16], [8, 8000, 32]),
    ("conv 3x3 ->64", conv([3, 3], 64), [1, 14, 14, 64], [8, 56, 56, 64]),
    ("conv 3x3 ->512", conv([3, 3], 512), [1, 7, 7, 512], [16, 7, 7, 512]),
    ("conv 3x3/2 ->128", conv([3, 3], 128, 2), [1, 28, 28, 64], [8, 56, 56, 64]),
    ("conv 1x1 ->256", conv([1, 1], 256), [1, 14, 14, 64], [8, 56, 56, 64]),
    ("conv 1x1 ->512", conv([1, 1], 512), [1, 7, 7, 1024], [16, 14, 14, 1024]),
    ("conv 1x1/2 ->256", conv([1, 1], 256, 2), [1, 28, 28, 128], [16, 28, 28, 128]),
    ("conv 5x5 ->64", conv([5, 5], 64), [1, 14, 14, 32], [8, 35, 35, 48]),
    ("conv 7x7/2 ->64", conv([7, 7], 64, 2), [1, 64, 64, 3], [8, 224, 224, 3]),
    ("conv 7x7 ->32", conv([7, 7], 32), [1, 16, 16, 32], [8, 40, 40, 32]),
    ("conv 1x7 ->160", conv([1, 7], 160), [1, 17, 17, 160], [16, 17, 17, 160]),
    ("conv 3x3 dilated ->128", conv([3, 3], 128, dilation=2), [1, 16, 16, 64], [8, 33, 33, 128]),
    ("conv 3x3 ->45", conv([3, 3], 45), [1, 19, 19, 27], [8, 57, 57, 83]),
    ("conv 3x3 depthwise", conv([3, 3], 96, groups=96), [1, 14, 14, 96], [16, 56, 56, 96]),
    ("conv 5x5/2 depthwise", conv([5, 5], 144, 2, groups=144), [1, 14, 14, 144], [16, 56, 56, 144]),
    ("conv 3x3 in 32 groups", conv([3, 3], 128, groups=32), [1, 14, 14, 128], [8, 56, 56, 128]),
    ("conv 3x3x3 ->64", conv([3, 3, 3], 64), [1, 4, 14, 14, 32], [2, 8, 28, 28, 64]),
    ("conv 3x3x3/2 ->128", conv([3, 3, 3], 128, 2), [1, 4, 14, 14, 64], [2, 16, 28, 28, 64]),
    ("conv 3x7x7/1x2x2 ->64", conv([3, 7, 7], 64, [1, 2, 2]), [1, 4, 32, 32, 3], [2, 8, 112, 112, 3]),
    ("conv 1x3x3 ->144", conv([1, 3, 3], 144), [1, 4, 14, 14, 64], [2, 8, 28, 28, 64]),
    ("conv 3x1x1 ->64", conv([3, 1, 1], 64), [1, 4, 14, 14, 144], [2, 16, 28, 28, 144]),
    ("conv 3x3x3 depthwise", conv([3, 3, 3], 54, groups=54), [1, 4, 14, 14, 54], [2, 16, 56, 56, 54]),
    ("dense ->1000", dense(1000), [1, 512], [256, 2048]),
    ("dense ->4096", dense(4096), [1, 4096], [32, 4096]),
    ("max pool 3x3/2", window("max_pool", [3, 3], 2), [1, 28, 28, 64], [8, 112, 112, 64]),
    ("max pool 2x2x2/2", window("max_pool", [2, 2, 2], 2), [1, 4, 14, 14, 64], [4, 16, 56, 56, 64]),
    ("average pool 3x3", window("average_pool", [3, 3]), [1, 17, 17, 60], [8, 35, 35, 288]),
    ("average pool 2x2/2", window("average_pool", [2, 2], 2), [1, 28, 28, 64], [16, 56, 56, 128]),
    ("global average pool", plain("global_average"), [1, 7, 7, 512], [16, 56, 56, 100]),
    ("upsample 2x2", plain("upsample", factors=[2, 2]), [1, 14, 14, 64], [8, 56, 56, 64]),
    ("batch norm", plain("batch_norm"), [2, 14, 14, 128], [16, 56, 56, 64]),
    ("local response norm", plain("local_response_norm", size=5), [1, 12, 12, 64], [16, 27, 27, 96]),
    ("relu", plain("relu"), [1, 14, 14, 128], [16, 56, 56, 64]),
    ("elu", plain("elu"), [1, 14, 14, 128], [16, 56, 56, 64]),
    ("sigmoid", plain("sigmoid"), [1, 14, 14, 128], [16, 56, 56, 64]),
    ("tanh", plain("tanh"), [1, 14, 14, 128], [16, 56, 56, 64]),
    ("silu", plain("silu"), [1, 14, 14, 128], [16, 56, 56, 64]),
    ("gelu", plain("gelu"), [1, 14, 14, 128], [16, 56, 56, 64]),
    ("group norm", plain("group_norm_8"), [1, 14, 14, 128], [16, 56, 56, 64]),
    ("layer norm", plain("layer_norm"), [1, 50, 256], [32, 200, 512]),
    ("lstm ->256", plain("lstm_256"), [1, 20, 128], [32, 50, 256]),
    ("embedding ->256", plain("embedding_20000_256"), [1, 20], [64, 200]),
    ("transposed conv 2x2/2 ->64", plain("transposed_2x2_64"), [1, 14, 14, 128], [8, 28, 28, 128]),
    ("transposed conv 4x4/2 ->64", plain("transposed_4x4_64"), [1, 14, 14, 128], [8, 28, 28, 128]),
    ("broadcast a row", plain("times_first_row"), [1, 14, 14, 128], [16, 56, 56, 64]),
    ("broadcast a column", plain("minus_first_column"), [1, 14, 14, 128], [16, 56, 56, 64]),
    ("sum of the last axis", plain("sum_last"), [1, 14, 14, 128], [16, 56, 56, 64]),
    ("mean of a middle axis", plain("mean_middle"), [1, 14, 14, 128], [16, 56, 56, 64]),
    ("max of the first axis", plain("max_first"), [1, 14, 14, 128], [16, 56, 56, 64]),
    ("softmax", plain("softmax"), [1, 3, 50, 50], [8, 6, 197, 197]),
    ("permute outer axes", plain("swap_outer"), [1, 50, 6, 64], [16, 197, 12, 64]),
    ("permute inner axes", plain("swap_inner"), [1, 6, 50, 64], [16, 12, 197, 64]),
    ("matmul", plain("matmul"), [1, 4, 48, 48], [2, 2, 512, 512]),
    ("matmul, transposed", plain("matmul_transposed"), [1, 3, 50, 64], [8, 6, 197, 64]),
    ("attention", plain("attention"), [1, 3, 50, 64], [8, 6, 197, 64]),
]


def layer_rows() -> Iterator[Row]:
    for name, layer, *inputs in LAYERS:
        for batch, *sample in inputs:
            # Nobody wants the gradient of a picture.
            network = {"input": sample, "layers": [layer], "input_gradient": sample[-1] > 3}
            if name.startswith("embedding"):
                network |= {"ids": 20_000, "input_gradient": False}
            for work in ("forward", "passes"):
                yield Row("layer", f"{name} on {'x'.join(map(str, sample))}", work, batch, network)
    # A whole step of one dense layer, shaped so that the loss or the optimizer takes most of it.
    for loss in ("softmax", "binary", "squares"):
        for batch, classes in ((32, 100), (2048, 1000)):
            network = {"input": [4], "layers": [dense(classes)]}
            yield Row("layer", f"{loss} loss on {classes}", "step", batch, network, {"loss": loss})
    for optimizer in ("SGD", "Adam", "AdamW", "Adagrad"):
        for width in (256, 2048):
            network = {"input": [width], "layers": [dense(width)]}
            yield Row("layer", f"{optimizer} on {width}x{width}", "step", 1, network, {"optimizer": optimizer})


class RandomNetwork:
    """A classifier of pictures or clips: a stem, then stages of blocks that halve the extents and widen."""

    def __init__(self, dice: random.Random) -> None:
        self.dice = dice
        self.rank = dice.choice([2, 2, 3])
        side = dice.randint(40, 128) if self.rank == 2 else dice.randint(32, 72)
        self.input = [dice.randint(6, 16)] * (self.rank - 2) + [side, side + dice.randint(0, 24), 3]
        self.batch = dice.choice([8, 16, 32] if self.rank == 2 else [2, 4, 8])
        self.activation = dice.choice(["relu", "relu", "elu"])
        self.normalises = dice.random() < 0.75
        self.layers: list[Json] = []
        self.channels = dice.choice([16, 24, 30, 32, 48, 64])
        self.unit(dice.choice([3, 5, 7]), self.channels, dice.choice([1, 2]))
        for _ in range(dice.randint(2, 4)):
            self.shrink(math.ceil(self.channels * dice.choice([1.25, 1.5, 2])))
            for _ in range(dice.randint(1, 2)):
                dice.choice([self.simple, self.simple, self.residual, self.residual, self.branches, self.separable])()
        self.layers += [plain("global_average"), dense(dice.randint(5, 200))]

    def unit(self, size: int, channels: int, stride: int = 1, activates: bool = True, **more: Any) -> int:
        """Returns the number of its last layer."""
        sizes = [min(size, 3)] * (self.rank - 2) + [size, size]
        self.layers.append(conv(sizes, channels, stride, bias=not self.normalises, **more))
        self.layers += [plain("batch_norm")] * self.normalises + [plain(self.activation)] * activates
        self.channels = channels
        return len(self.layers) - 1

    def shrink(self, channels: int) -> None:
        kind = self.dice.choice(["max_pool", "max_pool", "average_pool", "conv"])
        if kind != "conv":
            self.layers.append(window(kind, [1] * (self.rank - 2) + [self.dice.choice([2, 3])] * 2, self.halves()))
        self.unit(3, channels, 2 if kind == "conv" else 1)

    def halves(self) -> list[int]:
        return [1] * (self.rank - 2) + [2, 2]

    def simple(self) -> None:
        self.unit(self.dice.choice([1, 3, 3, 5]), self.channels, dilation=self.dice.choice([1, 1, 1, 2]))

    def residual(self) -> None:
        start, channels = len(self.layers) - 1, self.channels
        if self.dice.random() < 0.5:
            self.unit(3, channels)
            end = self.unit(3, channels, activates=False)
        else:
            self.unit(1, channels // 2)
            self.unit(3, channels // 2)
            end = self.unit(1, channels, activates=False)
        self.layers += [plain("add", reads=[end, start]), plain(self.activation)]

    def branches(self) -> None:
        start, each = len(self.layers) - 1, self.channels // 3 + 1
        ends = [self.unit(size, each, reads=[start]) for size in (1, 3, 5)]
        self.layers.append(plain("concatenate", reads=ends))
        self.channels = 3 * each

    def separable(self) -> None:
        self.unit(self.dice.choice([3, 5]), self.channels, groups=self.channels)
        self.unit(1, self.channels)


def random_rows(seed: int, count: int) -> Iterator[Row]:
    for number in range(count):
        drawn = RandomNetwork(random.Random(f"{seed} {number}"))
        name = f"random {seed}.{number} on {'x'.join(map(str, drawn.input))}"
        for work in ("step", "inference"):
            yield Row("random", name, work, drawn.batch, {"input": drawn.input, "layers": drawn.layers})
