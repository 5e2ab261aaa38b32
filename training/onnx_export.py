"""Converts a Keras model to ONNX, layer by layer.

Converters that trace TensorFlow turn an LSTM into a loop of small operations. This one emits ONNX's fused
LSTM operator, which is faster and skips the padding.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from onnx import TensorProto, checker, helper, numpy_helper

OPSET = 20
IR_VERSION = 9

_ACTIVATIONS = {"gelu": "Gelu", "linear": "Identity", "relu": "Relu", "softmax": "Softmax"}


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def add(self, operator: str, *inputs: Any, output: int = 0, **attributes: Any) -> str:
        """Appends a node and names its `output`-th result. An input that is not a name is a constant."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        result = f"{operator}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [*[""] * output, result], **attributes))
        return result

    def activate(self, layer: Any, x: str) -> str:
        return self.add(_ACTIVATIONS[layer.activation.__name__], x)

    def _constant(self, value: Any) -> str:
        name = f"constant_{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name


def to_onnx(model: Any) -> bytes:
    """The inference graph of a functional model with one output. Masked sequences are padded at the end."""
    graph = _Graph()
    known: dict[int, str] = {id(tensor): tensor.name for tensor in model.inputs}

    def convert(tensor: Any) -> str:
        if id(tensor) not in known:
            layer, call, _ = tensor._keras_history
            converter = _LAYERS.get(type(layer).__name__)
            if converter is None:
                raise NotImplementedError(f"No ONNX form for {type(layer).__name__}")
            sources = layer._inbound_nodes[call].input_tensors
            known[id(tensor)] = converter(graph, layer, *map(convert, sources))
        return known[id(tensor)]

    (output,) = model.outputs
    result = _declare(convert(output), output)
    inputs = [_declare(tensor.name, tensor) for tensor in model.inputs]
    exported = helper.make_model(
        helper.make_graph(graph.nodes, "network", inputs, [result], graph.constants),
        opset_imports=[helper.make_opsetid("", OPSET)],
        ir_version=IR_VERSION,
    )
    checker.check_model(exported, full_check=True)
    return bytes(exported.SerializeToString())


def _declare(name: str, tensor: Any) -> Any:
    return helper.make_tensor_value_info(
        name, helper.np_dtype_to_tensor_dtype(np.dtype(tensor.dtype)), tensor.shape
    )


def _dense(graph: _Graph, layer: Any, x: str) -> str:
    kernel, *bias = layer.get_weights()
    product = graph.add("MatMul", x, kernel)
    return graph.activate(layer, graph.add("Add", product, *bias) if bias else product)


def _conv1d(graph: _Graph, layer: Any, x: str) -> str:
    kernel, *bias = layer.get_weights()
    reach = (layer.kernel_size[0] - 1) * layer.dilation_rate[0]
    if layer.padding == "same" and layer.strides != (1,):
        raise NotImplementedError("No ONNX form for strides with 'same' padding")
    before, after = {"valid": (0, 0), "causal": (reach, 0), "same": (reach // 2, reach - reach // 2)}[
        layer.padding
    ]
    convolved = graph.add(
        "Conv",
        graph.add("Transpose", x, perm=[0, 2, 1]),
        kernel.transpose(2, 1, 0),
        *bias,
        pads=[before, after],
        strides=layer.strides,
        dilations=layer.dilation_rate,
        group=layer.groups,
    )
    return graph.activate(layer, graph.add("Transpose", convolved, perm=[0, 2, 1]))


def _embedding(graph: _Graph, layer: Any, x: str) -> str:
    if layer.mask_zero:
        raise NotImplementedError("No ONNX form for mask_zero: give each LSTM mask=not_equal(ids, 0)")
    return graph.add("Gather", layer.get_weights()[0], x)


def _lengths(graph: _Graph, _: Any, ids: str) -> str:
    """ONNX's form of the mask `not_equal(ids, 0)`: the number of steps before the padding."""
    present = graph.add("Cast", graph.add("Sign", ids), to=TensorProto.INT32)
    return graph.add("ReduceSum", present, [1], keepdims=0)


def _lstm(graph: _Graph, directions: Sequence[Any], x: str, lengths: str = "") -> str:
    def gates(weights: Any) -> Any:
        input_gate, forget, cell, output = np.split(weights.T, 4)
        return np.concatenate([input_gate, output, forget, cell])

    kernel, recurrent, bias = (
        np.stack([gates(each) for each in same_kind])
        for same_kind in zip(*(direction.get_weights() for direction in directions), strict=True)
    )
    every_step = directions[0].return_sequences
    states = graph.add(
        "LSTM",
        graph.add("Transpose", x, perm=[1, 0, 2]),
        kernel,
        recurrent,
        np.hstack([bias, np.zeros_like(bias)]),
        lengths,
        output=0 if every_step else 1,
        hidden_size=directions[0].units,
        direction="bidirectional" if len(directions) == 2 else "forward",
    )
    if every_step:
        by_row = graph.add("Transpose", states, perm=[2, 0, 1, 3])
        return graph.add("Reshape", by_row, [0, 0, -1])
    return graph.add("Flatten", graph.add("Transpose", states, perm=[1, 0, 2]))


def _average(graph: _Graph, layer: Any, x: str) -> str:
    return graph.add("ReduceMean", x, [1], keepdims=int(layer.keepdims))


_LAYERS: dict[str, Callable[..., str]] = {
    "Bidirectional": lambda graph, layer, *x: _lstm(graph, [layer.forward_layer, layer.backward_layer], *x),
    "Concatenate": lambda graph, layer, *xs: graph.add("Concat", *xs, axis=layer.axis),
    "Conv1D": _conv1d,
    "Dense": _dense,
    "Dropout": lambda graph, layer, x: x,
    "Embedding": _embedding,
    "Flatten": lambda graph, layer, x: graph.add("Flatten", x),
    "GlobalAveragePooling1D": _average,
    "LSTM": lambda graph, layer, *x: _lstm(graph, [layer], *x),
    "NotEqual": _lengths,
    "SpatialDropout1D": lambda graph, layer, x: x,
}
