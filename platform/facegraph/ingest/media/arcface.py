"""Any ONNX recogniser in ArcFace's style: an aligned 112×112 RGB face in, an embedding out."""

import os
from pathlib import Path

import dlib
import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy.spatial.distance import pdist

from facegraph.errors import InvalidInput
from facegraph.ingest.media.results import Embedding, Pixels
from facegraph.limits import MAX_DIMENSION

_SIDE = 112
_LEAST_DIMENSION = 64
_LEAST_SPREAD = 0.1
# Where dlib's five points (the corners of the eyes, from the right, and the base of the nose) fall on a face whose
# eyes' centres and mouth lie as ArcFace's training pictures have them. Each is x + iy.
_TEMPLATE = np.array([81.0 + 51.6j, 66.3 + 52.2j, 30.9 + 51.8j, 45.6 + 52.3j, 56.0 + 78.0j])


class Unusable(Exception):
    """Why a sound ONNX file cannot serve as a recogniser."""


class ArcFace:
    same_person = 0.4  # the least cosine at which a face continues a video's track

    def __init__(self, path: Path) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # or the import alone starts reporting to Microsoft
        import onnxruntime

        onnxruntime.disable_telemetry_events()  # Windows has a further kind
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # files are spread over the cores instead
        options.log_severity_level = 4
        try:
            self._session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # onnxruntime's errors share no base class
            raise InvalidInput(f"{path} is not a working ONNX model. Copy it again, or remove it. ({error})") from error
        self._input = self._session.get_inputs()[0]

    def dimension(self) -> int:
        """The length of an embedding. Raises Unusable if the model is not such a recogniser."""
        inputs, outputs = len(self._session.get_inputs()), len(self._session.get_outputs())
        kind, shape = self._input.type, self._input.shape
        if (inputs, outputs) != (1, 1):
            raise Unusable(f"its inputs and outputs number {inputs} and {outputs}, and a recogniser has one of each")
        if kind not in ("tensor(float)", "tensor(float16)") or shape[1:] not in ([3, _SIDE, _SIDE], [_SIDE, _SIDE, 3]):
            raise Unusable(
                f"it takes a {kind} of the shape {shape}, and not a {_SIDE}×{_SIDE} colour picture in floats"
            )
        try:
            length = len(self._run(np.zeros((_SIDE, _SIDE, 3))))
        except Exception as error:
            raise Unusable(f"it fails on one picture ({' '.join(str(error).split())})") from error
        if not _LEAST_DIMENSION <= length <= MAX_DIMENSION:
            raise Unusable(f"it gives {length:,} values, and an embedding has {_LEAST_DIMENSION} to {MAX_DIMENSION:,}")
        # The file does not say what it wants. But to a model that wants 0 to 255, all of -1 to 1 is the same black.
        spread = self._spread(-1, 1)
        if spread < _LEAST_SPREAD and 4 * spread < self._spread(0, 255):
            raise Unusable(
                "it wants pixels from 0 to 255, as SFace and MXNet's ArcFace do, and would make all faces alike, "
                "since facegraph gives it -1 to 1"
            )
        return length

    def _spread(self, low: float, high: float) -> float:
        """The mean cosine distance among the embeddings of some random pictures."""
        blots = np.random.default_rng(0).integers(0, 256, (4, 16, 16), np.uint8)
        pictures = (np.asarray(Image.fromarray(blot).resize((_SIDE, _SIDE)).convert("RGB")) for blot in blots)
        return float(pdist([self._run(low + picture / 255 * (high - low)) for picture in pictures], "cosine").mean())

    def embed(self, pixels: Pixels, landmarks: dlib.full_object_detection) -> Embedding:
        points = np.array([complex(point.x + 0.5, point.y + 0.5) for point in landmarks.parts()])
        # On complex numbers, the best rotation, scale and shift are a straight-line fit.
        turn, shift = np.polyfit(_TEMPLATE, points, 1)
        matrix = (turn.real, -turn.imag, shift.real, turn.imag, turn.real, shift.imag)
        chip = Image.fromarray(pixels).transform(
            (_SIDE, _SIDE), Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR
        )
        return self._run(np.asarray(chip) / 127.5 - 1)

    def _run(self, chip: NDArray[np.float64]) -> Embedding:
        values = chip.astype(np.float16 if "16" in self._input.type else np.float32)
        if self._input.shape[1] == 3:
            values = values.transpose(2, 0, 1)
        return np.asarray(self._session.run(None, {self._input.name: values[None]})[0], np.float32).ravel()
