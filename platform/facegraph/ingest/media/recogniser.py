"""Any ONNX recogniser: an aligned face in, as its description says, and an embedding out."""

from pathlib import Path

import numpy as np

from facegraph.face_models import Description
from facegraph.ingest.media.network import open_network
from facegraph.ingest.media.results import Embedding, Pixels


class OnnxRecogniser:
    def __init__(self, path: Path, description: Description) -> None:
        self.session, self.description = open_network(path), description

    def embed(self, chip: Pixels) -> Embedding:
        black, white = self.description.range
        ordered = chip[..., ::-1] if self.description.channels == "BGR" else chip
        taken = self.session.get_inputs()[0]
        values = (ordered / (255 / (white - black)) + black).astype(np.float16 if "16" in taken.type else np.float32)
        if taken.shape[1] == 3:
            values = values.transpose(2, 0, 1)
        return np.asarray(self.session.run(None, {taken.name: values[None]})[0], np.float32).ravel()
