"""Edits to the networks' graphs that make them faster. They need no data."""

from itertools import compress

import numpy as np
from onnx import GraphProto, ModelProto, NodeProto, helper, numpy_helper

# Two 1x1 convolutions around a spelt-out GELU: four fifths of the network's arithmetic.
_MIXER = ["Conv", "Div", "Erf", "Add", "Mul", "Mul", "Conv"]
_CONTRIB = "com.microsoft"
# AVX2 adds two 8-bit products in 16 bits, which a larger weight could overflow.
LARGEST_WEIGHT = 64
_DEAD = 1e-12
_FIRST_CJK = "\u2e80"


def zero_dead_weights(model: ModelProto) -> None:
    """Training left many so small that they are subnormal, which Intel processors are slow at."""
    for stored in model.graph.initializer:
        if (weights := numpy_helper.to_array(stored)).dtype == np.float32 and weights.size > 1:
            alive = np.where(np.abs(weights) < _DEAD, np.float32(0), weights)
            stored.CopyFrom(numpy_helper.from_array(alive, stored.name))


def accept_any_height(model: ModelProto) -> None:
    """Average over all remaining rows, however many, where the model expects exactly three."""
    nodes = model.graph.node
    index, pool = next(pair for pair in enumerate(nodes) if pair[1].op_type == "AveragePool")
    one_row = f"{pool.output[0]}.row"
    mean = helper.make_node("ReduceMean", pool.input, [one_row], axes=[2])
    shape = [1, 2]
    pool.CopyFrom(
        helper.make_node("AveragePool", [one_row], pool.output, kernel_shape=shape, strides=shape)
    )
    nodes.insert(index, mean)
    del model.graph.value_info[:]
    model.graph.input[0].type.tensor_type.shape.dim[2].dim_param = "height"


def accept_grey(model: ModelProto) -> None:
    """Take one channel in place of three equal ones."""
    graph = model.graph
    stored = next(t for t in graph.initializer if t.name == graph.node[0].input[1])
    summed = numpy_helper.to_array(stored).sum(axis=1, keepdims=True)
    stored.CopyFrom(numpy_helper.from_array(summed, stored.name))
    graph.input[0].type.tensor_type.shape.dim[1].dim_value = 1


def forget_cjk(model: ModelProto) -> None:
    """Nine in ten of its characters, whose scores take a sixth of its time."""
    graph = model.graph
    listed = next(entry for entry in model.metadata_props if entry.key == "character")
    characters = listed.value.splitlines()
    is_kept = [character < _FIRST_CJK for character in characters]
    listed.value = "\n".join(compress(characters, is_kept))
    for stored in graph.initializer:
        if stored.dims and stored.dims[-1] == len(characters) + 2:  # with the blank and the space
            kept = numpy_helper.to_array(stored)[..., [True, *is_kept, True]]
            stored.CopyFrom(numpy_helper.from_array(kept, stored.name))
    graph.output[0].type.tensor_type.shape.dim[-1].dim_value = sum(is_kept) + 2


def quantise(model: ModelProto) -> None:
    """Do the large products in 8 bits. Each line sets its own ranges, so nothing is calibrated."""
    graph = model.graph
    nodes = list(graph.node)
    head = max(index for index, node in enumerate(nodes) if node.op_type == "MatMul")
    product, addition = nodes[head : head + 2]
    weights, bias = product.input[1], next(n for n in addition.input if n != product.output[0])
    rewritten: list[NodeProto] = []
    index = 0
    while index < head:
        ahead = [node.op_type for node in nodes[index : index + len(_MIXER) + 1]]
        length = 1
        if ahead[:-1] == _MIXER:
            length = len(ahead) if ahead[-1] == "Add" else len(_MIXER)
        group = nodes[index : index + length]
        rewritten += _mixer(graph, group) if length > 1 else group
        index += length
    rewritten += [_product(graph, product.input[0], weights, bias, addition.output[0])]
    rewritten += nodes[head + 2 :]
    del graph.node[:]
    graph.node.extend(rewritten)


def _mixer(graph: GraphProto, group: list[NodeProto]) -> list[NodeProto]:
    """The input is added back, if at all, channels last: both transposes then cost nothing."""
    widen, narrow, result = group[0], group[len(_MIXER) - 1], group[-1].output[0]
    pixels, wide, active, mixed, summed = (f"{result}.{step}" for step in range(5))
    shortcut = (
        [helper.make_node("Add", [pixels, mixed], [summed])] if len(group) > len(_MIXER) else []
    )
    return [
        helper.make_node("Transpose", [widen.input[0]], [pixels], perm=[0, 2, 3, 1]),
        _product(graph, pixels, widen.input[1], widen.input[2], wide),
        helper.make_node("Gelu", [wide], [active], domain=_CONTRIB),
        _product(graph, active, narrow.input[1], narrow.input[2], mixed),
        *shortcut,
        helper.make_node("Transpose", [summed if shortcut else mixed], [result], perm=[0, 3, 1, 2]),
    ]


def _product(graph: GraphProto, values: str, weights: str, bias: str, result: str) -> NodeProto:
    stored = next(tensor for tensor in graph.initializer if tensor.name == weights)
    matrix = numpy_helper.to_array(stored)
    if matrix.ndim == 4:
        matrix = matrix[:, :, 0, 0].T
    scale = np.maximum(np.abs(matrix).max(axis=0), 1e-12) / LARGEST_WEIGHT
    stored.CopyFrom(numpy_helper.from_array(np.rint(matrix / scale).astype(np.int8), weights))
    graph.initializer.append(numpy_helper.from_array(scale, f"{weights}.scale"))
    inputs = [values, weights, f"{weights}.scale", "", bias]
    return helper.make_node("DynamicQuantizeMatMul", inputs, [result], domain=_CONTRIB)
