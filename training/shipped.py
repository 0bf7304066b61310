"""Put a shipped network's weights back into the PyTorch network that they were exported from."""

from collections.abc import Callable
from itertools import zip_longest

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn

from describe_batch.reader.networks import OWN_WEIGHTS

_PRODUCTS = "Conv", "Gemm", "MatMul"
_USUAL_WEIGHT = 0.08  # the root mean square that training leaves, which the step size suits


def load_shipped(network: nn.Module, name: str, run: Callable[[], object]) -> None:
    """`run` passes a few batches through the network.

    The export folded each batch norm into the convolution before it. They are parted again with
    the statistics of those batches, so the network computes what the shipped one does.
    """
    with torch.no_grad():
        _copy_weights(network, name, run)
        _part_norms(network, run)
    network.train()


def _copy_weights(network: nn.Module, name: str, run: Callable[[], object]) -> None:
    graph = onnx.load(OWN_WEIGHTS / f"{name}.onnx").graph
    stored = {
        tensor.name.removesuffix(".16"): torch.from_numpy(
            numpy_helper.to_array(tensor).astype(np.float32)
        )
        for tensor in graph.initializer
    }
    network.eval().load_state_dict(stored, strict=False)  # those that kept their names
    nodes = (node for node in graph.node if node.op_type in _PRODUCTS)
    layers = list(_inputs_of_layers(network, run))
    for module, after in zip_longest(layers, layers[1:]):
        if isinstance(module, nn.BatchNorm2d):
            continue
        node = next(nodes)
        weights = stored[node.input[1]]
        module.weight.copy_(weights.T if node.op_type == "MatMul" else weights)
        if isinstance(after, nn.BatchNorm2d):
            scale = module.weight.square().mean((1, 2, 3)).sqrt().clamp(min=1e-6) / _USUAL_WEIGHT
            module.weight /= scale[:, None, None, None]
            after.weight.copy_(scale)
            after.bias.copy_(stored[node.input[2]])


def _part_norms(network: nn.Module, run: Callable[[], object]) -> None:
    for module, seen in _inputs_of_layers(network, run).items():
        if isinstance(module, nn.BatchNorm2d):
            mean, square = torch.stack(seen).mean(0)
            module.running_mean.copy_(mean)
            module.running_var.copy_((square - mean**2).clamp(min=0))
            module.bias += module.weight * mean
            module.weight *= (module.running_var + module.eps).sqrt()


def _inputs_of_layers(
    network: nn.Module, run: Callable[[], object]
) -> dict[nn.Module, list[Tensor]]:
    """The layers in the order that they run, each with its inputs' means and mean squares."""
    seen = dict[nn.Module, list[Tensor]]()

    def note(module: nn.Module, inputs: tuple[Tensor]) -> None:
        channels = inputs[0].transpose(0, 1).flatten(1)
        moments = torch.stack([channels.mean(1), channels.square().mean(1)])
        seen.setdefault(module, []).append(moments)

    hooks = [
        module.register_forward_pre_hook(note)
        for module in network.modules()
        if isinstance(module, nn.Conv2d | nn.Linear | nn.BatchNorm2d)
    ]
    run()
    for hook in hooks:
        hook.remove()
    return seen
