"""The two networks, and their export for ONNX Runtime."""

import io
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn
from torch.nn import functional

from training.alphabet import ALPHABET
from training.pages import CLASSES

LINE_HEIGHT, LINE_CAP = 24, 12
STYLES = ("struck", "mono", "bold")
_TRUNK = 192


def _layer(
    inputs: int, outputs: int, kernel: object = 3, stride: object = 1, **more: object
) -> nn.Module:
    more.setdefault("padding", more.get("dilation", 1) if kernel != 1 else 0)
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, bias=False, **more)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class _Residual(nn.Module):
    def __init__(self, *layers: nn.Module) -> None:
        super().__init__()
        self.layers = nn.Sequential(*layers)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.layers(x)


class Finder(nn.Module):
    """For every second pixel: scores of `CLASSES`, and the logarithms of its two distances."""

    def __init__(self) -> None:
        super().__init__()
        self.down = nn.ModuleList(
            [
                nn.Sequential(_layer(3, 16, 4, 2), _layer(16, 32, 4, 2), _Residual(_layer(32, 32))),
                nn.Sequential(
                    _layer(32, 48, 4, 2), _Residual(_layer(48, 48)), _Residual(_layer(48, 48))
                ),
                nn.Sequential(
                    _layer(48, 64, 4, 2), *(_Residual(_layer(64, 64, dilation=n)) for n in (1, 2))
                ),
                nn.Sequential(
                    _layer(64, 64, 4, 2), *(_Residual(_layer(64, 64, dilation=n)) for n in (1, 2))
                ),
            ]
        )
        self.narrow = nn.ModuleList([_layer(64, 64, 1), _layer(64, 48), _layer(48, 32)])
        self.head = nn.Sequential(_layer(32, 32), nn.Conv2d(32, 4 * (len(CLASSES) + 2), 1))

    def forward(self, x: Tensor) -> Tensor:
        levels = []
        for down in self.down:
            levels.append(x := down(x))
        for narrow, finer in zip(self.narrow, levels[-2::-1], strict=True):
            x = finer + functional.interpolate(narrow(x), scale_factor=2)
        return functional.pixel_shuffle(self.head(x), 2)


class Recogniser(nn.Module):
    """For every second column of a line: scores of the blank, the alphabet and `STYLES`."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(
            _layer(3, 32, 4, 2),
            _layer(32, 48, (4, 3), (2, 1)),
            _layer(48, 64, 4, 2),
            _layer(64, _TRUNK, (3, 3), padding=(0, 1)),
        )
        self.blocks = nn.ModuleList(
            _Residual(
                nn.Conv2d(_TRUNK, _TRUNK, (1, 7), 1, (0, 3 * n), (1, n), _TRUNK, bias=False),
                _layer(_TRUNK, 2 * _TRUNK, 1),
                nn.Conv2d(2 * _TRUNK, _TRUNK, 1, bias=False),
                nn.BatchNorm2d(_TRUNK),
            )
            for n in (1, 1, 2, 4, 2, 1)
        )
        for block in self.blocks:
            nn.init.constant_(block.layers[-1].weight, 0.2)
        self.outputs = 1 + len(ALPHABET) + len(STYLES)
        self.head = nn.Linear(_TRUNK, 2 * self.outputs)

    def forward(self, x: Tensor, inside: Tensor | None = None) -> Tensor:
        """In training many lines lie end to end, and `inside` keeps each from seeing the next."""
        x = self.stem(x)
        for block in self.blocks:
            x = block(x if inside is None else x * inside)
        return self.head(x.permute(0, 2, 3, 1)).reshape(-1, self.outputs)


def export(network: nn.Module, path: Path) -> None:
    is_finder = isinstance(network, Finder)
    example, file = torch.zeros(1, 3, 64 if is_finder else LINE_HEIGHT, 64), io.BytesIO()
    sides = {2: "height", 3: "width"} if is_finder else {3: "width"}
    network = network.cpu().to(memory_format=torch.contiguous_format).eval()
    torch.onnx.export(
        network,
        (example,),
        file,
        input_names=["x"],
        dynamic_axes={"x": sides},
        opset_version=17,
        dynamo=False,
    )
    model = onnx.load_from_string(file.getvalue())
    # Half precision halves the file. ONNX Runtime widens the weights again as it loads them.
    for weights in model.graph.initializer:
        if weights.data_type == TensorProto.FLOAT and len(weights.dims) > 1:
            name, half = weights.name, numpy_helper.to_array(weights).astype(np.float16)
            weights.CopyFrom(numpy_helper.from_array(half, f"{name}.16"))
            model.graph.node.insert(
                0, helper.make_node("Cast", [f"{name}.16"], [name], to=TensorProto.FLOAT)
            )
    helper.set_model_props(model, {} if is_finder else {"alphabet": ALPHABET})
    onnx.save(model, path)
