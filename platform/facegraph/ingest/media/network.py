"""Opens an ONNX file in onnxruntime, on a GPU where the user has installed a build for one."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx.helper import make_node, make_tensor_value_info, np_dtype_to_tensor_dtype
from onnx.numpy_helper import to_array

from facegraph.errors import InvalidInput

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

PICTURE = "picture"

# Not every available one: the plain builds list Azure's, which is remote, and TensorRT compiles for each input size.
_PROVIDERS = ("CUDAExecutionProvider", "ROCMExecutionProvider", "CPUExecutionProvider")


def providers() -> list[str]:
    """Those that are installed, the preferred first."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # or the import alone starts reporting to Microsoft
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # Windows has a further kind
    return [name for name in _PROVIDERS if name in onnxruntime.get_available_providers()]


def open_network(path: Path, *, any_picture: bool = False) -> "InferenceSession":
    """With `any_picture`, a fully convolutional network takes bytes of any height and width, as its input PICTURE."""
    chosen = providers()
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # files are spread over the cores instead
    options.enable_mem_pattern = not any_picture  # it would set memory aside for each new size
    options.log_severity_level = 4
    try:
        model = with_plain_weights(path)
        _unbranch(model.graph)
        if any_picture:
            _take_any_picture(model.graph)
        return onnxruntime.InferenceSession(model.SerializeToString(), options, providers=chosen)
    except Exception as error:  # onnxruntime's errors share no base class
        remedy = "Copy it again or remove it. `facegraph models download` replaces a publisher's file."
        raise InvalidInput(f"{path} is not a working ONNX model ({error}). {remedy}") from error


def with_plain_weights(path: Path) -> onnx.ModelProto:
    """The model with its weights as constants in floats."""
    model = onnx.load(path)
    graph = model.graph
    # SFace lists its weights as inputs, which keeps them from being fused. Its quantised file lists absent ones too.
    wanted = {name for node in graph.node for name in node.input} - {weights.name for weights in graph.initializer}
    for given in [given for given in graph.input if given.name not in wanted]:
        graph.input.remove(given)
    model.ir_version = max(model.ir_version, 4)  # the first in which weights need not be inputs
    _fold_blocks(graph)
    return model


def _take_any_picture(graph: onnx.GraphProto) -> None:
    floats = graph.input.pop()
    graph.input.append(make_tensor_value_info(PICTURE, onnx.TensorProto.UINT8, [1, 3, "height", "width"]))
    graph.node.insert(0, make_node("Cast", [PICTURE], [floats.name], to=onnx.TensorProto.FLOAT))
    graph.ClearField("value_info")
    for output in graph.output:
        output.type.tensor_type.ClearField("shape")


def _fold_blocks(graph: onnx.GraphProto) -> None:
    """onnxruntime would turn weights that are quantised in blocks into floats again for every picture."""
    stored = {weights.name: weights for weights in graph.initializer}
    for node in [node for node in graph.node if node.op_type == "DequantizeLinear" and {*node.input} <= stored.keys()]:
        given = {"axis": 1} | {attribute.name: attribute.i for attribute in node.attribute}
        if given.get("block_size") and len(node.input) == 3:
            values, scales, zeros = (to_array(stored[name]) for name in node.input)
            axis, size = given["axis"] % values.ndim, given["block_size"]
            if values.shape[axis] % size == 0:
                blocks = values.reshape(*values.shape[:axis], -1, size, *values.shape[axis + 1 :]).astype(scales.dtype)
                blocks -= np.expand_dims(zeros, axis + 1)
                blocks *= np.expand_dims(scales, axis + 1)
                _add_weights(graph, node.output[0], blocks.reshape(values.shape))
                graph.node.remove(node)


def _unbranch(graph: onnx.GraphProto) -> None:
    """onnxruntime's PRelu takes longer than all of SFace's convolutions, and a·x + (1 − a)·Relu(x) is the same.

    The products are convolutions, so that the values can stay in the layout that its fast kernels use.
    """
    stored, nodes = {weights.name: weights for weights in graph.initializer}, []
    for node in graph.node:
        slopes = stored.get(node.input[1]) if node.op_type == "PRelu" else None
        if slopes is None or slopes.dims[1:] != [1, 1] or slopes.dims[0] == 1:  # not one for each channel
            nodes.append(node)
            continue
        (x, _), (y,), slope = node.input, node.output, to_array(slopes)[..., None]
        _add_weights(graph, f"{y}/a", slope)
        _add_weights(graph, f"{y}/b", 1 - slope)
        nodes += [
            make_node("Relu", [x], [f"{y}/r"]),
            make_node("Conv", [x, f"{y}/a"], [f"{y}/ax"], group=len(slope)),
            make_node("Conv", [f"{y}/r", f"{y}/b"], [f"{y}/br"], group=len(slope)),
            make_node("Add", [f"{y}/ax", f"{y}/br"], [y]),
        ]
    graph.ClearField("node")
    graph.node.extend(nodes)


def _add_weights(graph: onnx.GraphProto, name: str, values: NDArray[np.floating]) -> None:
    """In place, as appending would copy them once more."""
    kind = np_dtype_to_tensor_dtype(values.dtype)
    graph.initializer.add(name=name, dims=values.shape, data_type=kind, raw_data=values.tobytes())
