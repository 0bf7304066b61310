"""Train a network from nothing, and write it for ONNX Runtime. Run again, it goes on."""

import argparse
import copy
import io
import math
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn
from torch.utils.data import DataLoader, IterableDataset

from describe_batch.reader.networks import OWN_WEIGHTS

SEED = 1
CHECKPOINTS = Path(__file__).with_name("checkpoint")
_RATE, _WARM_UP, _COOL_DOWN, _DECAY, _MOMENTUM = 3e-3, 150, 0.7, 0.03, 0.95
_SAVED_EVERY = 500


class Network(nn.Module):
    name: str
    example: tuple[int, ...]
    """The shape of an input."""
    free_axes: tuple[int, ...]
    alphabet = ""

    def loss(self, batch: tuple, device: str) -> Tensor:
        raise NotImplementedError


def layer(inputs: int, outputs: int, *shape: object, **more: object) -> nn.Module:
    """`shape` is the kernel, the stride and the padding."""
    convolution = nn.Conv2d(inputs, outputs, *shape, bias=False, **more)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def fit(
    make: type[Network], batches: Callable[[int, int], IterableDataset], steps: int, size: int
) -> None:
    """`batches` takes a seed and `size`."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=steps)
    parser.add_argument("--size", type=int, default=size, help="of a batch")
    parser.add_argument("--workers", type=int, default=0, help="processes that draw pages")
    given, device = parser.parse_args(), "cuda" if torch.cuda.is_available() else "cpu"
    torch.manual_seed(SEED)
    torch.set_flush_denormal(True)
    network = make().to(device, memory_format=torch.channels_last)
    matrices = [p for p in network.parameters() if p.ndim == 4 and min(p.shape[:2]) > 8]
    others = [p for p in network.parameters() if all(p is not matrix for matrix in matrices)]
    adam = torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0.005, fused=True)
    parts, done = (network, _Muon(matrices, {"lr": _RATE}), adam), 0
    CHECKPOINTS.mkdir(exist_ok=True)
    if (saved := CHECKPOINTS / f"{network.name}.pt").exists():
        done, states = torch.load(saved, device)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)
    loader = DataLoader(batches(SEED + done, given.size), None, num_workers=given.workers)
    losses, started = [], time.monotonic()
    for step, batch in zip(range(done + 1, given.steps + 1), loader, strict=False):
        network.zero_grad()
        (loss := network.loss(batch, device)).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1)
        for optimiser in parts[1:]:
            share = min(step / _WARM_UP, 1, (1.005 - step / given.steps) / _COOL_DOWN)
            optimiser.param_groups[0]["lr"] = _RATE * share
            optimiser.step()
        losses.append(loss.item())
        if step % _SAVED_EVERY == 0 or step == given.steps:
            seconds, recent = time.monotonic() - started, np.mean(losses[-_SAVED_EVERY:])
            print(f"Step {step}, {seconds:.0f} s, loss {recent:.4f}", flush=True)
            states = [part.state_dict() for part in parts]
            torch.save((step, states), draft := saved.with_suffix(".tmp"))
            draft.replace(saved)
            _export(copy.deepcopy(network).cpu().eval())


class _Muon(torch.optim.Optimizer):
    """Steps along orthogonalised momentum. PyTorch's own takes no convolutions."""

    @torch.no_grad()
    def step(self) -> None:
        (group,) = self.param_groups
        for weights in group["params"]:
            momentum = self.state[weights].setdefault("momentum", torch.zeros_like(weights))
            momentum.lerp_(weights.grad, 1 - _MOMENTUM)
            step = weights.grad.lerp(momentum, _MOMENTUM).flatten(1)
            is_tall = len(step) > step.shape[1]
            step = (step.T if is_tall else step) / (step.norm() + 1e-7)
            for _ in range(5):
                square = step @ step.T
                step = 3.4445 * step + (2.0315 * square @ square - 4.775 * square) @ step
            rate = group["lr"] * 0.2 * math.sqrt(step.shape[1])
            weights.mul_(1 - group["lr"] * _DECAY)
            weights.sub_((step.T if is_tall else step).reshape(weights.shape), alpha=rate)


def _export(network: Network) -> None:
    torch.onnx.export(
        network,
        (torch.zeros(network.example),),
        file := io.BytesIO(),
        input_names=["x"],
        dynamic_axes={"x": {axis: f"side{axis}" for axis in network.free_axes}},
        opset_version=17,
        dynamo=False,
    )
    model = onnx.load_from_string(file.getvalue())
    # Half precision halves the file. ONNX Runtime widens the weights again as it loads them.
    for weights in model.graph.initializer:
        if weights.data_type == TensorProto.FLOAT and len(weights.dims) > 1:
            name, half = weights.name, numpy_helper.to_array(weights).astype(np.float16)
            weights.CopyFrom(numpy_helper.from_array(half, f"{name}.16"))
            widen = helper.make_node("Cast", [f"{name}.16"], [name], to=TensorProto.FLOAT)
            model.graph.node.insert(0, widen)
    helper.set_model_props(model, {"alphabet": network.alphabet})
    onnx.save(model, draft := CHECKPOINTS / f"{network.name}.onnx")
    draft.replace(OWN_WEIGHTS / draft.name)
