"""The published architectures as their own packages build them. Samples have their channels first."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

import timm
import torch
import torch.nn.functional as F
import transformers
from pytorchvideo.models.slowfast import create_slowfast
from pytorchvideo.models.x3d import create_x3d
from torch import Tensor, nn
from torchvision.models import get_model

Shape = tuple[int, ...]
IMAGE, CLIP_112, CLIP_224 = (3, 224, 224), (3, 16, 112, 112), (3, 16, 224, 224)


@dataclass(frozen=True)
class Published:
    build: Callable[[Shape], nn.Module]
    sample: Shape
    step_sample: Shape  # PyTorch takes the step in float64, which is slow on whole clips
    call: Callable[[nn.Module, Tensor], Tensor] = lambda net, samples: net(samples)


def from_torchvision(name: str, **options: object) -> Callable[[Shape], nn.Module]:
    return lambda _: get_model(name, **options)


def from_timm(name: str) -> Callable[[Shape], nn.Module]:
    return lambda _: timm.create_model(name)


def dinov2(size: str) -> Callable[[Shape], nn.Module]:
    """timm's, which has lockstep's keys, but interpolating its positions as transformers does: without antialiasing."""
    resample = functools.partial(timm.layers.resample_abs_pos_embed, antialias=False)
    vars(timm.models.vision_transformer)["resample_abs_pos_embed"] = resample
    return lambda _: timm.create_model(f"vit_{size}_patch14_dinov2", num_classes=1000, dynamic_img_size=True)


def x3d(frames: int, side: int, depth: float = 2.2) -> Published:
    def build(shape: Shape) -> nn.Module:
        net: nn.Module = create_x3d(
            input_clip_length=shape[1], input_crop_size=shape[2], depth_factor=depth, head_activation=None
        )
        return net

    return Published(build, (3, frames, side, side), (3, 4, 96, 96))


def slowfast(shape: Shape) -> nn.Module:
    frames, side = shape[1], shape[2] // 32
    net: nn.Module = create_slowfast(head_pool_kernel_sizes=((frames // 4, side, side), (frames, side, side)))
    return net


def videomae(width: int, heads: int) -> Published:
    def build(shape: Shape) -> nn.Module:
        sizes = {"hidden_size": width, "num_attention_heads": heads, "intermediate_size": 4 * width}
        config = transformers.VideoMAEConfig(num_frames=shape[1], image_size=shape[2], num_labels=400, **sizes)
        net: nn.Module = transformers.VideoMAEForVideoClassification(config)
        return net

    return Published(build, CLIP_224, (3, 4, 112, 112), lambda net, clips: net(clips.transpose(1, 2)).logits)


def mvit(shape: Shape) -> nn.Module:
    """Its tables of relative positions keep their published lengths, and are interpolated for another shape."""
    net = get_model("mvit_v2_s")
    net.pos_encoding.temporal_size, net.pos_encoding.spatial_size = shape[1] // 2, (shape[2] // 4, shape[3] // 4)
    return net


def tsm(shape: Shape) -> nn.Module:
    """No package has it, so this is torchvision's ResNet-50 with the paper's shift in front of each branch."""

    def shift(_: nn.Module, inputs: tuple[Tensor]) -> Tensor:
        x = inputs[0].unflatten(0, (-1, shape[1]))
        part, padded = x.shape[2] // 8, F.pad(x, (0, 0, 0, 0, 0, 0, 1, 1))
        return torch.cat([padded[:, 2:, :part], padded[:, :-2, part : 2 * part], x[:, :, 2 * part :]], 2).flatten(0, 1)

    net = get_model("resnet50", num_classes=400)
    for block in (*net.layer1, *net.layer2, *net.layer3, *net.layer4):
        block.conv1.register_forward_pre_hook(shift)
    return net


def mean_over_frames(net: nn.Module, clips: Tensor) -> Tensor:
    logits: Tensor = net(clips.transpose(1, 2).flatten(0, 1))
    return logits.unflatten(0, (len(clips), -1)).mean(1)


MODELS = {
    "resnet18": Published(from_torchvision("resnet18"), IMAGE, IMAGE),
    "resnet50": Published(from_torchvision("resnet50"), IMAGE, IMAGE),
    "inception_v3": Published(
        from_torchvision("inception_v3", init_weights=False, aux_logits=False), (3, 299, 299), (3, 299, 299)
    ),
    "r3d_18": Published(from_torchvision("r3d_18"), CLIP_112, (3, 8, 64, 64)),
    "r2plus1d_18": Published(from_torchvision("r2plus1d_18"), CLIP_112, (3, 8, 64, 64)),
    "mobilenetv3": Published(from_timm("mobilenetv3_small_100"), IMAGE, IMAGE),
    "convnext-tiny": Published(from_timm("convnext_tiny"), IMAGE, (3, 128, 128)),
    "vit-small": Published(from_timm("vit_small_patch16_224"), IMAGE, IMAGE),
    "vit-base": Published(from_timm("vit_base_patch16_224"), IMAGE, IMAGE),
    "dinov2-small": Published(dinov2("small"), IMAGE, (3, 112, 154)),
    "dinov2-base": Published(dinov2("base"), IMAGE, (3, 112, 154)),
    "x3d-xs": x3d(4, 160),
    "x3d-s": x3d(13, 160),
    "x3d-m": x3d(16, 224),
    "x3d-l": x3d(16, 312, depth=5),
    "slowfast-r50": Published(
        slowfast, (3, 32, 224, 224), (3, 8, 96, 96), lambda net, clips: net([clips[:, :, ::4], clips])
    ),
    "tsm-resnet50": Published(tsm, (3, 8, 224, 224), (3, 4, 96, 96), mean_over_frames),
    "videomae-small": videomae(384, 6),
    "videomae-base": videomae(768, 12),
    "mvit-v2-s": Published(mvit, CLIP_224, (3, 6, 96, 128)),
}


def randomise(net: nn.Module) -> None:
    """Wakes every branch: no scale stays at 0 or 1e-6, no bias or table at 0, and no attention is nearly uniform."""
    for key, parameter in net.named_parameters():
        if any(table in key for table in ("pos_", "token")):
            nn.init.normal_(parameter, 0, 0.1)
        elif key.endswith("bias"):
            nn.init.normal_(parameter, 0, 0.2)
        elif key.endswith(("norm_c.weight", "bn3.weight")):
            # These end a bottleneck. Near 1, each block magnifies the rounding before it, until enough ReLUs flip to
            # put PyTorch's own float32 gradient more than 1e-2 from float64.
            nn.init.uniform_(parameter, 0.1, 0.3)
        elif parameter.dim() == 1:
            nn.init.uniform_(parameter, 0.5, 1.5)
        elif parameter.dim() == 2:
            nn.init.normal_(parameter, 0, parameter.shape[1] ** -0.5)


def take_statistics(model: Published, net: nn.Module, samples: Tensor) -> None:
    """Gives each batch norm the running statistics of these samples."""
    norms = [module for module in net.modules() if isinstance(module, nn.BatchNorm2d | nn.BatchNorm3d)]
    for norm in norms:
        norm.momentum = 1.0
    if norms:
        model.call(net.train(), samples)
    for norm in norms:
        norm.momentum = 0.1
