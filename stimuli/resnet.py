"""ResNet-50 up to its pooled features (He, Zhang, Ren & Sun 2016), from the weights that Microsoft publishes.

As in their version 1.5, it is the 3 × 3 convolution of a stage's first block that halves the picture.
"""

from collections.abc import Callable, Mapping

import torch
from torch import Tensor
from torch.nn.functional import conv2d, max_pool2d

BLOCKS_IN_STAGE = (3, 4, 6, 3)
_EARLY_BATCH_SIZE = 16  # The first stages have large outputs and few weights, and the last ones the reverse.
_NORMALIZATION = ("running_mean", "running_var", "weight", "bias")


def resnet50(weights: Mapping[str, Tensor]) -> Callable[[Tensor], Tensor]:
    """From normalised pictures (batch, 3, height, width) to features (batch, 2048)."""
    layers = {}
    for name in (key.removesuffix(".convolution.weight") for key in weights if ".convolution." in key):
        # Once trained, batch normalization only scales and shifts, as the convolution itself can.
        mean, variance, scale, shift = (weights[f"{name}.normalization.{part}"] for part in _NORMALIZATION)
        scale = scale / (variance + 1e-5).sqrt()
        kernel = weights[f"{name}.convolution.weight"] * scale[:, None, None, None]
        layers[name] = kernel.contiguous(memory_format=torch.channels_last), shift - mean * scale

    def layer(x: Tensor, name: str, stride: int = 1) -> Tensor:
        kernel, bias = layers[f"resnet.{name}"]
        return conv2d(x, kernel, bias, stride, padding=kernel.shape[-1] // 2)

    def stages(x: Tensor, *numbers: int) -> Tensor:
        for stage in numbers:
            for block in range(BLOCKS_IN_STAGE[stage]):
                name, stride = f"encoder.stages.{stage}.layers.{block}", 2 if stage and not block else 1
                y = layer(layer(x, f"{name}.layer.0").relu_(), f"{name}.layer.1", stride).relu_()
                shortcut = x if block else layer(x[..., ::stride, ::stride], f"{name}.shortcut")
                x = layer(y, f"{name}.layer.2").add_(shortcut).relu_()
        return x

    def early(x: Tensor) -> Tensor:
        return stages(max_pool2d(layer(x, "embedder.embedder", 2), 3, stride=2, padding=1).relu_(), 0, 1)

    return lambda x: stages(torch.cat([early(few) for few in x.split(_EARLY_BATCH_SIZE)]), 2, 3).mean((2, 3))
