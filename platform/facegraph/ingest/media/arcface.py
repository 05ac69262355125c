"""Any ONNX recogniser in ArcFace's style: an aligned 112×112 RGB face in, an embedding out."""

from pathlib import Path

import dlib
import numpy as np
import onnxruntime
from PIL import Image

from facegraph.errors import InvalidInput
from facegraph.ingest.media.results import Embedding, Pixels
from facegraph.limits import MAX_DIMENSION

_SIDE = 112
_LEAST_DIMENSION = 64
# Where dlib's five points (the corners of the eyes, from the right, and the base of the nose) fall on a face whose
# eyes' centres and mouth lie as ArcFace's training pictures have them. Each is x + iy.
_TEMPLATE = np.array([81.0 + 51.6j, 66.3 + 52.2j, 30.9 + 51.8j, 45.6 + 52.3j, 56.0 + 78.0j])


class ArcFace:
    same_person = 0.4  # the least cosine at which a face continues a video's track

    def __init__(self, path: Path) -> None:
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # files are spread over the cores instead
        options.log_severity_level = 4
        try:
            self._session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # onnxruntime's errors share no base class
            raise InvalidInput(f"{path} is not a working ONNX model. Copy it again, or remove it. ({error})") from error
        self._input = self._session.get_inputs()[0]

    @property
    def dimension(self) -> int | None:
        """The length of an embedding, or None if the model is not such a recogniser."""
        inputs, outputs = self._session.get_inputs(), self._session.get_outputs()
        if len(inputs) != 1 or len(outputs) != 1 or self._input.type not in ("tensor(float)", "tensor(float16)"):
            return None
        if self._input.shape[1:] not in ([3, _SIDE, _SIDE], [_SIDE, _SIDE, 3]):
            return None
        length = len(self._run(np.zeros((_SIDE, _SIDE, 3), np.uint8)))
        return length if _LEAST_DIMENSION <= length <= MAX_DIMENSION else None

    def embed(self, pixels: Pixels, landmarks: dlib.full_object_detection) -> Embedding:
        points = np.array([complex(point.x + 0.5, point.y + 0.5) for point in landmarks.parts()])
        # On complex numbers, the best rotation, scale and shift are a straight-line fit.
        turn, shift = np.polyfit(_TEMPLATE, points, 1)
        matrix = (turn.real, -turn.imag, shift.real, turn.imag, turn.real, shift.imag)
        chip = Image.fromarray(pixels).transform(
            (_SIDE, _SIDE), Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR
        )
        return self._run(np.asarray(chip))

    def _run(self, chip: Pixels) -> Embedding:
        values = (chip / 127.5 - 1).astype(np.float16 if "16" in self._input.type else np.float32)
        if self._input.shape[1] == 3:
            values = values.transpose(2, 0, 1)
        return np.asarray(self._session.run(None, {self._input.name: values[None]})[0], np.float32).ravel()
