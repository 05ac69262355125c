"""Which face models this installation has, and which of them to use."""

import importlib.util
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from facegraph.errors import InvalidInput
from facegraph.face_models import ARCFACE, DLIB, SFACE, SHIPPED, Description
from facegraph.ingest.media import published
from facegraph.ingest.media.published import LANDMARKS, RESNET, YUNET, YUNET_FLOAT, checksum, verified

if TYPE_CHECKING:
    from facegraph.settings import Settings  # slow to import, in each process of the pool

DETECTORS = ("yunet", "hog")
MIN_FACES = range(10, 2001)

_LIBRARIES = ("av", "dlib", "loky", "onnx", "onnxruntime", "PIL", "pillow_heif", "rawpy")
_DLIB_DIMENSION = _SFACE_DIMENSION = 128


@dataclass(frozen=True)
class ModelSpec:
    name: str  # "dlib", or a description's name and the start of the file's SHA-256; a collection records it
    dimension: int
    recogniser: Path
    description: Description
    detector: str = "hog"
    min_face: int | None = None  # the width in pixels of the smallest face to seek; None goes by the picture's size
    notes: tuple[str, ...] = field(default=(), compare=False)  # what whoever imports with it should know

    @property
    def same_person(self) -> float:
        """The least cosine at which two faces surely continue one track."""
        return self.description.same_person

    @property
    def landmarks(self) -> Path:
        return self.recogniser.with_name(LANDMARKS)

    @property
    def yunet(self) -> Path:
        quantised, plain = map(self.recogniser.with_name, (YUNET, YUNET_FLOAT))
        return plain if plain.exists() and not quantised.exists() else quantised


def models_folder(settings: "Settings") -> Path:
    return (settings.models or settings.cache / "models").expanduser().resolve()


def resolve_model(
    settings: "Settings", name: str | None = None, *, detector: str | None = None, min_face: int | None = None
) -> ModelSpec:
    """The model called `name`: "dlib", "sface", "arcface", a name from `models list`, or an ONNX file's name.

    Without a name, the user's own recogniser, or else SFace, or else dlib's. Without a detector, YuNet if it is there.
    """
    require_libraries()
    if detector not in (None, *DETECTORS):
        raise InvalidInput(f"No detector is called {detector!r}. Choose one of: {', '.join(DETECTORS)}.")
    if min_face is not None and min_face not in MIN_FACES:
        raise InvalidInput(f"--min-face runs from {MIN_FACES[0]} to {MIN_FACES[-1]:,} pixels, but this is {min_face}.")
    folder = models_folder(settings)
    model = _by_default(folder) if name is None else _by_name(folder, name)
    detector = detector or ("hog" if model.landmarks.exists() and not model.yunet.exists() else "yunet")
    if detector == "yunet":
        verified(model.yunet)
    elif min_face is not None:
        raise InvalidInput(
            "--min-face needs the detector YuNet, and these photos go to dlib's. Run `facegraph models download`, "
            "and for an existing collection `facegraph redetect`."
        )
    if detector == "hog" or model.description.alignment == "dlib":
        verified(model.landmarks)
    return replace(model, detector=detector, min_face=min_face)


def require_libraries() -> None:
    if missing := [name for name in _LIBRARIES if not importlib.util.find_spec(name)]:
        raise InvalidInput(
            f"Photos and video need libraries that are not installed ({', '.join(missing)}). Install facegraph again "
            "with its photos extra: `pip install '.[photos]'` in its folder, or add [photos] to the wheel's name."
        )


def dlib_model(folder: Path) -> ModelSpec:
    return ModelSpec(DLIB.name, _DLIB_DIMENSION, verified(folder / RESNET), DLIB)


def onnx_models(folder: Path) -> tuple[list[ModelSpec], tuple[str, ...]]:
    """The recognisers among a folder's ONNX files, and why each other is none. Model packs also hold detectors."""
    found = list(map(_onnx_model, _onnx_files(folder)))
    return [one for one in found if isinstance(one, ModelSpec)], tuple(one for one in found if isinstance(one, str))


def _by_default(folder: Path) -> ModelSpec:
    # Whoever described a model means to use it, so a fault in it must not lead to another.
    for path in _onnx_files(folder):
        if path.with_suffix(".toml").is_file() and isinstance(reason := _onnx_model(path), str):
            raise InvalidInput(f"{reason} Correct its description, or choose another model with --model.")
    models, unusable = onnx_models(folder)
    if chosen := [model for model in models if model.description != SFACE] or models:
        model = _only(folder, chosen)
    elif (folder / RESNET).exists():
        model = dlib_model(folder)
    else:
        raise InvalidInput(" ".join([*unusable, _missing(folder, "A face model")]))
    return replace(model, notes=model.notes + unusable)


def _by_name(folder: Path, name: str) -> ModelSpec:
    if name == DLIB.name:
        return dlib_model(folder)
    if recorded := _as_recorded(folder, name):
        return recorded
    models, unusable = onnx_models(folder)
    if chosen := [one for one in models if name in (one.description.name, one.recogniser.name, one.recogniser.stem)]:
        return _only(folder, chosen)
    if name == ARCFACE.name and (chosen := [one for one in models if one.description != SFACE]):
        return _only(folder, chosen)  # that name stands for any ONNX recogniser of the user's
    if name in (SFACE.name, f"{SFACE.name}:{published.CHECKSUMS[published.SFACE][:12]}"):
        raise InvalidInput(" ".join([*unusable, _missing(folder, "SFace")]))
    raise InvalidInput(
        f"The model {name!r} is not in {folder}{', or cannot be used' if unusable else ''}. "
        + "".join(f"{reason} " for reason in unusable)
        + "Put a recogniser's ONNX file there, set FACEGRAPH_MODELS to the folder that holds it, or choose one of: "
        f"{', '.join(filter(None, ['dlib', _listed(models)]))}."
    )


def _as_recorded(folder: Path, name: str) -> ModelSpec | None:
    """A collection goes on with the description that it began with, whatever its file is called or described as now."""
    family, _, rest = name.partition(":")
    shipped = SHIPPED.get(family) if len(rest) == 12 else None
    for path in _onnx_files(folder) if rest else ():
        if checksum(path)[:12] == rest[:12]:
            model = _onnx_model(path, shipped)
            if isinstance(model, ModelSpec) and model.name.partition("@")[0] == name.partition("@")[0]:
                return replace(model, name=name)
    return None


def _only(folder: Path, models: list[ModelSpec]) -> ModelSpec:
    if all(model.description == SFACE for model in models):  # the same weights, at several precisions
        return min(models, key=lambda model: model.recogniser.name != published.SFACE)
    if len({model.name for model in models}) > 1:
        raise InvalidInput(f"{folder} holds several recognisers. Choose one with --model: {_listed(models)}.")
    return models[0]


def _onnx_files(folder: Path) -> list[Path]:
    return [path for path in sorted(folder.glob("[!.]*.onnx")) if not path.name.startswith("face_detection_yunet")]


def _onnx_model(path: Path, description: Description | None = None) -> ModelSpec | str:
    from facegraph.ingest.media.descriptions import is_published_sface, model_name, shipped_for, written_for

    notes: tuple[str, ...] = ()
    if not (description := description or written_for(path) or shipped_for(path)):
        description = ARCFACE
        notes = (
            f"{path.name} has no description, so it is given what InsightFace's recognisers take: RGB, from -1 to 1. "
            f"If it wants BGR or anything else, say so in {path.stem}.toml.",
        )
    if description == SFACE and is_published_sface(path):
        return ModelSpec(model_name(path, SFACE), _SFACE_DIMENSION, path, SFACE)
    if path.name in published.CHECKSUMS and not published.is_intact(path):
        notes = (f"Warning: {path.name} does not match its publisher's checksum, so it counts as another model.",)
    outcome = _tried(path, checksum(path), description)
    if isinstance(outcome, str):
        return f"{path.name} is passed over: {outcome}."
    return ModelSpec(model_name(path, description), outcome, path, description, notes=notes)


@lru_cache(64)
def _tried(path: Path, sha256: str, description: Description) -> int | str:
    """The length of its embeddings, or why it cannot be used."""
    from facegraph.ingest.media.trial import Unusable, try_out

    try:
        return try_out(path, description)
    except Unusable as reason:
        return str(reason)


def _missing(folder: Path, what: str) -> str:
    return (
        f"{what} is missing from {folder}. "
        "Run `facegraph models download`, or set FACEGRAPH_MODELS to a folder that holds it."
    )


def _listed(models: list[ModelSpec]) -> str:
    return ", ".join(f"{model.name} ({model.recogniser.name})" for model in models)
