"""Do the recogniser's first layers, which see the most pixels, wholly in 8 bits."""

import cv2
import numpy as np
from numpy.typing import NDArray
from onnx import GraphProto, ModelProto, NodeProto, TensorProto, helper, numpy_helper

from describe_batch.reader.rewrite import LARGEST_WEIGHT
from describe_batch.reader.runtime import InferenceSession, SessionOptions

_Floats = NDArray[np.float32]

_LAYERS = 12
_POOLS_8_BITS = 12  # the operator set after the model's own
_HEADROOM = 1.1
_INPUT_STEP = 1 / 127
_INPUT_ZERO = 128


def quantise_stem(model: ModelProto, options: SessionOptions) -> None:
    """Every value is a count of its channel's step. The steps are folded into the weights."""
    graph = model.graph
    nodes = list(graph.node)
    stem, result = nodes[:_LAYERS], nodes[_LAYERS - 1].output[0]
    steps = _measured_steps(model, stem, options) | {"x": np.array([_INPUT_STEP], np.float32)}
    for name, value in [
        ("one", np.float32(1)),
        ("zero", np.uint8(0)),
        ("weight_zero", np.int8(0)),
        ("input_step", np.float32(_INPUT_STEP)),
        ("input_zero", np.uint8(_INPUT_ZERO)),
    ]:
        graph.initializer.append(numpy_helper.from_array(np.asarray(value), name))
    rewritten = [helper.make_node("QuantizeLinear", ["x", "input_step", "input_zero"], ["x.8"])]
    for node, following in zip(stem, nodes[1:], strict=False):
        if node.op_type == "Conv":  # counts stop at zero, which is all that the next Relu does
            rewritten.append(_convolution(graph, node, following.output[0], steps))
        elif node.op_type != "Relu":
            steps[node.output[0]] = np.concatenate([steps[name] for name in node.input])
            node.input[:] = [f"{name}.8" for name in node.input]
            node.output[0] += ".8"
            rewritten.append(node)
    graph.initializer.append(numpy_helper.from_array(steps[result][:, None, None], "stem_steps"))
    rewritten += [
        helper.make_node("DequantizeLinear", [f"{result}.8", "one", "zero"], ["stem_counts"]),
        helper.make_node("Mul", ["stem_counts", "stem_steps"], [result]),
    ]
    next(entry for entry in model.opset_import if not entry.domain).version = _POOLS_8_BITS
    del graph.node[:]
    graph.node.extend(rewritten + nodes[_LAYERS:])


def _convolution(
    graph: GraphProto, node: NodeProto, result: str, steps: dict[str, _Floats]
) -> NodeProto:
    source = node.input[0]
    stored = [next(t for t in graph.initializer if t.name == name) for name in node.input[1:]]
    weights, bias = map(numpy_helper.to_array, stored)
    weights = weights * steps[source][:, None, None]
    largest = np.maximum(np.abs(weights).max(axis=(1, 2, 3)), np.abs(bias) / 1e6 + 1e-12)
    scale = largest / LARGEST_WEIGHT
    counts = np.rint(weights / scale[:, None, None, None]).astype(np.int8)
    stored[0].CopyFrom(numpy_helper.from_array(counts, stored[0].name))
    stored[1].CopyFrom(
        numpy_helper.from_array(np.rint(bias / scale).astype(np.int32), stored[1].name)
    )
    graph.initializer.append(numpy_helper.from_array(scale / steps[result], f"{result}.scale"))
    inputs = [
        *(f"{source}.8", "one", "input_zero" if source == "x" else "zero"),
        *(stored[0].name, f"{result}.scale", "weight_zero"),
        *("one", "zero", stored[1].name),
    ]
    convolution = helper.make_node("QLinearConv", inputs, [f"{result}.8"])
    convolution.attribute.extend(node.attribute)
    return convolution


def _measured_steps(
    model: ModelProto, stem: list[NodeProto], options: SessionOptions
) -> dict[str, _Floats]:
    """These layers see a few pixels at a time, so blots of every size show each channel's range."""
    names = [node.output[0] for node in stem if node.op_type == "Relu"]
    used = {name for node in stem for name in node.input}
    part = helper.make_graph(
        stem,
        "stem",
        model.graph.input,
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in names],
        [tensor for tensor in model.graph.initializer if tensor.name in used],
    )
    small = helper.make_model(part, opset_imports=model.opset_import, ir_version=model.ir_version)
    session = InferenceSession(small.SerializeToString(), options, ["CPUExecutionProvider"])
    noise = np.random.RandomState(0).standard_normal((48, 600)).astype(np.float32)
    blurred = [cv2.GaussianBlur(noise, (0, 0), blur) for blur in (1, 2, 4)]
    blots = np.hstack([np.clip(3 * (values / values.std() + 0.4), -1, 1) for values in blurred])
    outputs = session.run(None, {"x": blots[None, None]})
    return {
        name: np.maximum(values.max(axis=(0, 2, 3)), values.max() / 100)
        * np.float32(_HEADROOM / 255)
        for name, values in zip(names, outputs, strict=True)
    }
