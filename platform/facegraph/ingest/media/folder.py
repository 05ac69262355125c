"""Reads a folder, a photo or a video as one set of faces."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from facegraph.errors import InvalidInput
from facegraph.ingest.faces import Faces
from facegraph.ingest.media.files import files_under, has_media_suffix
from facegraph.ingest.media.models import ModelSpec
from facegraph.ingest.media.pool import analyse_many
from facegraph.ingest.media.results import FoundFace
from facegraph.progress import Progress


def read_media(path: Path, model: ModelSpec, progress: Progress) -> Faces:
    """A bad file is listed in `skipped` while the rest go on, unless no file at all can be read."""
    files = list(files_under(path)) if path.is_dir() else [path]
    paths = [file for file in files if has_media_suffix(file)]
    if not paths:
        raise InvalidInput(f"{path} holds no photo or video. Name a folder that does, or a file of embeddings.")
    found: list[tuple[str, int, FoundFace]] = []
    skipped, seen, faceless = [], set(), 0
    together: dict[tuple[str, int], int] = {}
    progress("Finding faces", 0, len(paths))
    for done, result in enumerate(analyse_many(paths, model, crops=False), 1):
        name = os.fsencode(result.path).decode("utf-8", "backslashreplace")
        if result.error:
            skipped.append(f"{name}: {result.error}")
        elif result.sha256 not in seen:
            seen.add(result.sha256)
            faceless += not result.faces
            for face in result.faces:
                found.append((name, together.setdefault((result.sha256, face.moment), len(together)), face))
        progress("Finding faces", done, len(paths))
    if not seen:
        raise InvalidInput(
            skipped[0] if len(paths) == 1 else "\n".join([f"No file in {path} can be read.", *skipped[:20]])
        )

    weak = np.array([face.weak for _, _, face in found], bool)
    counts = {
        "Photos and videos read": len(seen),
        "Files without a face": faceless,
        "Copies of another file, read once": len(paths) - len(seen) - len(skipped),
        "Files passed over, as their suffix is not a photo's or a video's": len(files) - len(paths),
        "Tiny or blurred faces": int(weak.sum()),
    }
    return Faces(
        ids=[face.id for _, _, face in found],
        embeddings=np.array([face.embedding for _, _, face in found], np.float32).reshape(-1, model.dimension),
        metadata=[_metadata(name, face) for name, _, face in found],
        notes=[f"The model is {model.name}.", *(f"{what}: {count:,}." for what, count in counts.items() if count)],
        skipped=skipped,
        model=model.name,
        weak=weak,
        photo=np.array([number for _, number, _ in found], np.int64),
    )


def _metadata(media: str, face: FoundFace) -> dict[str, Any]:
    box = dict(zip(("left", "top", "right", "bottom"), face.box, strict=True))
    optional = {"time": face.time, "start_time": face.start_time, "end_time": face.end_time, "weak": face.why}
    return {"media": media, **box, **{key: value for key, value in optional.items() if value is not None}}
