"""Train a network, validating as it goes. Run again, it goes on.

It writes only to training/checkpoint. `training.ship` decides whether the result is shipped.
"""

import argparse
import copy
import io
import math
import time
from collections.abc import Callable, Iterable
from itertools import islice
from pathlib import Path
from typing import Generic, TypeVar

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

from training.shipped import load_shipped

SEED = 1
CHECKPOINTS = Path(__file__).with_name("checkpoint")
_RATE = 3e-3
_RATE_FROM_SHIPPED = 1.2e-3
_WARM_UP = 150  # steps
_COOL_DOWN = 0.7  # of all steps
_DECAY = 0.03
_MOMENTUM = 0.95
_SAVED_EVERY = 500  # steps
_VALIDATION_BATCHES = 30
_BATCHES_FOR_STATISTICS = 10

_Batch = TypeVar("_Batch")
Batches = Callable[[int, int, bool], Iterable[_Batch]]
"""Takes a seed, a batch's size, and whether it is for validation."""
Tensors = tuple[Tensor, ...]
Inputs = dict[str, tuple[Tensor, dict[int, str]]]
"""Each by its name, with the names of its axes that have no fixed size."""


class Network(nn.Module, Generic[_Batch]):
    name: str
    alphabet = ""

    def example(self) -> Inputs:
        raise NotImplementedError

    def loss(self, batch: _Batch, device: str) -> Tensor:
        raise NotImplementedError


def layer(inputs: int, outputs: int, *shape: object, **more: object) -> nn.Module:
    """`shape` is the kernel, the stride and the padding."""
    convolution = nn.Conv2d(inputs, outputs, *shape, bias=False, **more)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def fit(make: type[Network[_Batch]], batches: Batches[_Batch], steps: int, size: int) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=steps)
    parser.add_argument("--size", type=int, default=size, help="of a batch")
    parser.add_argument("--from-shipped", action="store_true", help="rather than from nothing")
    parser.add_argument("--rate", type=float, help="of learning, at its highest")
    given, device = parser.parse_args(), "cuda" if torch.cuda.is_available() else "cpu"
    torch.manual_seed(SEED)
    torch.set_flush_denormal(True)
    network = make().to(device, memory_format=torch.channels_last)
    matrices = [p for p in network.parameters() if p.ndim > 1 and min(p.shape[:2]) > 12]
    others = [p for p in network.parameters() if all(p is not matrix for matrix in matrices)]
    adam = torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0.005, fused=True)
    parts, done = (network, _Muon(matrices, {"lr": _RATE}), adam), 0
    CHECKPOINTS.mkdir(exist_ok=True)
    if (saved := CHECKPOINTS / f"{network.name}.pt").exists():
        done, states = torch.load(saved, device)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)
    elif given.from_shipped:
        few = list(islice(batches(SEED, given.size, False), _BATCHES_FOR_STATISTICS))
        load_shipped(network, network.name, lambda: [network.loss(own, device) for own in few])
    rate = given.rate or (_RATE_FROM_SHIPPED if given.from_shipped else _RATE)
    held_out = list(islice(batches(0, given.size, True), _VALIDATION_BATCHES))
    losses, started = [], time.monotonic()
    training = batches(SEED + done, given.size, False)
    for step, batch in zip(range(done + 1, given.steps + 1), training, strict=False):
        network.zero_grad()
        with torch.autocast(device, torch.bfloat16, enabled=_has_bfloat16(device)):
            loss = network.loss(batch, device)
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1)
        for optimiser in parts[1:]:
            share = min(step / _WARM_UP, 1, (1.005 - step / given.steps) / _COOL_DOWN)
            optimiser.param_groups[0]["lr"] = rate * share
            optimiser.step()
        losses.append(loss.item())
        if step % _SAVED_EVERY == 0 or step == given.steps:
            frozen, recent = copy.deepcopy(network).eval(), np.mean(losses[-_SAVED_EVERY:])
            with torch.no_grad():
                validation = np.mean([frozen.loss(own, device).item() for own in held_out])
            seconds = time.monotonic() - started
            print(
                f"Step {step}, {seconds:.0f} s, loss {recent:.4f}, validation {validation:.4f}",
                flush=True,
            )
            torch.save(
                (step, [part.state_dict() for part in parts]), draft := saved.with_suffix(".tmp")
            )
            draft.replace(saved)
            _export(frozen.cpu())


def _has_bfloat16(device: str) -> bool:
    return device == "cuda" or torch.cpu._is_avx512_bf16_supported()


class _Muon(torch.optim.Optimizer):
    """Steps along orthogonalised momentum. PyTorch's own takes no convolutions."""

    def step(self) -> None:
        (group,) = self.param_groups
        with torch.no_grad():
            for weights in group["params"]:
                self._move(weights, group["lr"])

    def _move(self, weights: Tensor, rate: float) -> None:
        momentum = self.state[weights].setdefault("momentum", torch.zeros_like(weights))
        momentum.lerp_(weights.grad, 1 - _MOMENTUM)
        step = weights.grad.lerp(momentum, _MOMENTUM).flatten(1)
        is_tall = len(step) > step.shape[1]
        step = (step.T if is_tall else step) / (step.norm() + 1e-7)
        for _ in range(5):
            square = step @ step.T
            step = 3.4445 * step + (2.0315 * square @ square - 4.775 * square) @ step
        size = rate * 0.2 * math.sqrt(step.shape[1])
        weights.mul_(1 - rate * _DECAY)
        weights.sub_((step.T if is_tall else step).reshape(weights.shape), alpha=size)


def _export(network: Network[_Batch]) -> None:
    inputs = network.example()
    torch.onnx.export(
        network,
        tuple(tensor for tensor, _ in inputs.values()),
        file := io.BytesIO(),
        input_names=list(inputs),
        dynamic_axes={name: axes for name, (_, axes) in inputs.items()},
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
    onnx.save(model, draft := CHECKPOINTS / f"{network.name}.draft")
    draft.replace(draft.with_suffix(".onnx"))
