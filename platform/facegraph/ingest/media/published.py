"""The model files that their publishers offer: names, checksums and addresses."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from facegraph.errors import InvalidInput
from facegraph.ingest.media.files import file_sha256

YUNET = "face_detection_yunet_2023mar_int8bq.onnx"
YUNET_FLOAT = "face_detection_yunet_2023mar.onnx"
SFACE = "face_recognition_sface_2021dec_int8bq.onnx"
SFACE_FLOAT = "face_recognition_sface_2021dec.onnx"
LANDMARKS = "shape_predictor_5_face_landmarks.dat"
RESNET = "dlib_face_recognition_resnet_model_v1.dat"
CHECKSUMS = {
    YUNET: "49f000ec501fef24739071fc7e68267d32209045b6822c0c72dce1da25726f10",
    YUNET_FLOAT: "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4",
    SFACE: "fb143eea07838aa532d1c95df5f69899974ea0140e1fba05e94204be13ed74ee",
    SFACE_FLOAT: "0ba9fbfa01b5270c96627c4ef784da859931e02f04419c829e83484087c34e79",
    LANDMARKS: "c4b1e9804792707d3a405c2c16a80a20269e6675021f64a41d30fffafbc41888",
    RESNET: "55533b28a95800a551ba546ba62fe69625c7e95a7061c338adffead08719da30",
}

_OPENCV = "https://github.com/opencv/opencv_zoo/raw/main/models"
_DLIB = "https://github.com/davisking/dlib-models/raw/master"


@dataclass(frozen=True)
class Pack:
    """The files that one model needs."""

    title: str
    sources: dict[str, str]  # the URL of the folder that holds each
    suffix: str = ""  # of a packed file


PACKS = {
    "sface": Pack(
        "YuNet and SFace", {YUNET: f"{_OPENCV}/face_detection_yunet", SFACE: f"{_OPENCV}/face_recognition_sface"}
    ),
    "dlib": Pack("dlib's models", {LANDMARKS: _DLIB, RESNET: _DLIB}, ".bz2"),
}


def is_intact(path: Path) -> bool:
    return path.is_file() and checksum(path) == CHECKSUMS[path.name]


def verified(path: Path) -> Path:
    if not is_intact(path):
        raise InvalidInput(
            f"The model file {path} {'does not match its checksum' if path.exists() else 'is missing'}. "
            "Run `facegraph models download`, or set FACEGRAPH_MODELS to a folder that holds it."
        )
    return path


def checksum(path: Path) -> str:
    """A server notices a replaced file, and does not read it at every request."""
    try:
        status = path.stat()
        return _checksum(path, (status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    except OSError as error:
        raise InvalidInput(f"{path} cannot be read: {error.strerror}. Check its permissions, or remove it.") from error


@lru_cache(64)
def _checksum(path: Path, version: tuple[int, ...]) -> str:
    return file_sha256(path)
