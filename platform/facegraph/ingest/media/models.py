"""Which face models this installation has, and where their files are."""

import importlib.util
import re
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from facegraph.errors import InvalidInput
from facegraph.ingest.media.files import file_sha256

if TYPE_CHECKING:
    from facegraph.settings import Settings  # slow to import, in each process of the pool

LANDMARKS = "shape_predictor_5_face_landmarks.dat"
RESNET = "dlib_face_recognition_resnet_model_v1.dat"
CHECKSUMS = {
    LANDMARKS: "c4b1e9804792707d3a405c2c16a80a20269e6675021f64a41d30fffafbc41888",
    RESNET: "55533b28a95800a551ba546ba62fe69625c7e95a7061c338adffead08719da30",
}

_LIBRARIES = ("av", "dlib", "loky", "onnxruntime", "PIL", "pillow_heif")


@dataclass(frozen=True)
class ModelSpec:
    name: str  # "dlib", or "arcface:" and the start of the file's SHA-256; a collection records it
    dimension: int
    landmarks: Path
    recogniser: Path
    detector_pixels: int = 3_200_000  # the most that the detector sees of a photo
    notes: tuple[str, ...] = field(default=(), compare=False)  # what whoever imports with it should know


def models_folder(settings: "Settings") -> Path:
    return (settings.models or settings.cache / "models").expanduser().resolve()


def resolve_model(settings: "Settings", name: str | None = None) -> ModelSpec:
    """The model called `name`: "dlib", "arcface", "arcface:HASH" or the name of an ONNX file in the folder.

    Without a name, the folder's ONNX recogniser if it has one, and otherwise dlib.
    """
    require_libraries()
    folder = models_folder(settings)
    models, unusable = ([], ()) if name == "dlib" else onnx_models(folder)
    chosen = [model for model in models if name in (None, "arcface", model.name, model.recogniser.name)]
    if len({model.name for model in chosen}) > 1:
        raise InvalidInput(f"{folder} holds several recognisers. Choose one with --model: {_listed(chosen)}.")
    if chosen:
        _verified(folder / LANDMARKS)
        return replace(chosen[0], notes=chosen[0].notes + unusable)
    if name in (None, "dlib"):
        return dlib_model(folder, unusable)
    raise InvalidInput(
        f"The model {name!r} is not in {folder}{', or cannot be used' if unusable else ''}. "
        + "".join(f"{reason} " for reason in unusable)
        + "Put a recogniser's ONNX file there, set FACEGRAPH_MODELS to the folder that holds it, or choose one of: "
        f"{', '.join(filter(None, ['dlib', _listed(models)]))}."
    )


def require_libraries() -> None:
    if missing := [name for name in _LIBRARIES if not importlib.util.find_spec(name)]:
        raise InvalidInput(
            f"Photos and video need libraries that are not installed ({', '.join(missing)}). Install facegraph again "
            "with its photos extra: `pip install '.[photos]'` in its folder, or add [photos] to the wheel's name."
        )


def dlib_model(folder: Path, notes: tuple[str, ...] = ()) -> ModelSpec:
    return ModelSpec("dlib", 128, _verified(folder / LANDMARKS), _verified(folder / RESNET), notes=notes)


def onnx_models(folder: Path) -> tuple[list[ModelSpec], tuple[str, ...]]:
    """The recognisers among a folder's ONNX files, and why each other is none. Model packs also hold detectors."""
    found = [_onnx_model(path, _version(path)) for path in sorted(folder.glob("[!.]*.onnx"))]
    return [one for one in found if isinstance(one, ModelSpec)], tuple(one for one in found if isinstance(one, str))


@lru_cache(64)
def _onnx_model(path: Path, version: tuple[int, int]) -> ModelSpec | str:
    from facegraph.ingest.media.arcface import ArcFace, Unusable

    try:
        dimension = ArcFace(path).dimension()
    except Unusable as reason:
        return f"{path.name} is passed over: {reason}."
    # Only the name can tell: with red and blue swapped, a model behaves much as it should.
    doubt = f"Warning: by its name {path.name} wants BGR. It is given RGB, so it may miss some matches."
    notes = (doubt,) if re.search("adaface|bgr", path.name.lower()) else ()
    return ModelSpec(
        f"arcface:{_checksum(path, version)[:12]}", dimension, path.with_name(LANDMARKS), path, notes=notes
    )


def is_intact(path: Path) -> bool:
    return path.is_file() and _checksum(path, _version(path)) == CHECKSUMS[path.name]


def _verified(path: Path) -> Path:
    if not is_intact(path):
        raise InvalidInput(
            f"The model file {path} {'does not match its checksum' if path.exists() else 'is missing'}. "
            "Run `facegraph models download`, or set FACEGRAPH_MODELS to a folder that holds it."
        )
    return path


def _version(path: Path) -> tuple[int, int]:
    """Part of a cache's key, so that a server notices a replaced file without reading it at every request."""
    status = path.stat()
    return status.st_size, status.st_mtime_ns


@lru_cache(64)
def _checksum(path: Path, version: tuple[int, int]) -> str:
    return file_sha256(path)


def _listed(models: list[ModelSpec]) -> str:
    return ", ".join(f"{model.name} ({model.recogniser.name})" for model in models)
