"""Opens an ONNX file in onnxruntime, on a GPU where the user has installed a build for one."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import onnx
from onnx.numpy_helper import from_array, to_array

from facegraph.errors import InvalidInput

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

# Not every available one: the plain builds list Azure's, which is remote, and TensorRT compiles for each input size.
_PROVIDERS = ("CUDAExecutionProvider", "ROCMExecutionProvider", "CPUExecutionProvider")


def providers() -> list[str]:
    """Those that are installed, the preferred first."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # or the import alone starts reporting to Microsoft
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # Windows has a further kind
    return [name for name in _PROVIDERS if name in onnxruntime.get_available_providers()]


def open_network(path: Path, *, any_size: bool = False) -> "InferenceSession":
    """`any_size` lifts the fixed height and width that a fully convolutional network was exported with."""
    chosen = providers()
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # files are spread over the cores instead
    options.log_severity_level = 4
    try:
        return onnxruntime.InferenceSession(prepared(path, any_size=any_size), options, providers=chosen)
    except Exception as error:  # onnxruntime's errors share no base class
        remedy = "Copy it again or remove it. `facegraph models download` replaces a publisher's file."
        raise InvalidInput(f"{path} is not a working ONNX model ({error}). {remedy}") from error


def prepared(path: Path, *, any_size: bool = False) -> bytes:
    """The model with its weights as constants in floats."""
    model = onnx.load(path)
    graph = model.graph
    # SFace lists its weights as inputs, which keeps them from being fused. Its quantised file lists absent ones too.
    wanted = {name for node in graph.node for name in node.input} - {weights.name for weights in graph.initializer}
    for given in [given for given in graph.input if given.name not in wanted]:
        graph.input.remove(given)
    model.ir_version = max(model.ir_version, 4)  # the first in which weights need not be inputs
    _fold_blocks(graph)
    if any_size:
        _, _, height, width = graph.input[0].type.tensor_type.shape.dim
        height.dim_param, width.dim_param = "height", "width"
        graph.ClearField("value_info")
        for output in graph.output:
            output.type.tensor_type.ClearField("shape")
    return bytes(model.SerializeToString())


def _fold_blocks(graph: onnx.GraphProto) -> None:
    """onnxruntime would turn weights that are quantised in blocks into floats again for every picture."""
    stored = {weights.name: weights for weights in graph.initializer}
    for node in [node for node in graph.node if node.op_type == "DequantizeLinear" and {*node.input} <= stored.keys()]:
        given = {"axis": 1} | {attribute.name: attribute.i for attribute in node.attribute}
        if given.get("block_size") and len(node.input) == 3:
            values, scales, zeros = (to_array(stored[name]) for name in node.input)
            within = tuple(map(slice, values.shape))  # the last block may be short
            scales, zeros = (each.repeat(given["block_size"], given["axis"])[within] for each in (scales, zeros))
            graph.initializer.append(
                from_array(np.subtract(values, zeros, dtype=scales.dtype) * scales, node.output[0])
            )
            graph.node.remove(node)
