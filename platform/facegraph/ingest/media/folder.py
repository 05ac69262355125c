"""Reads a folder, a photo or a video as one set of faces."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from facegraph.errors import InvalidInput
from facegraph.ingest.faces import Faces
from facegraph.ingest.media.files import files_under, has_media_suffix, path_text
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
    found: list[tuple[dict[str, str], str, FoundFace]] = []
    skipped, seen, faceless = [], set(), 0
    progress("Finding faces", 0, len(paths))
    for done, result in enumerate(analyse_many(paths, model, crops=False), 1):
        name = path_text(result.path)
        if result.error:
            skipped.append(f"{name}: {result.error}")
        elif result.sha256 not in seen:
            seen.add(result.sha256)
            faceless += not result.faces
            found += [({"media": name}, result.sha256, face) for face in result.faces]
        progress("Finding faces", done, len(paths))
    if not seen:
        raise InvalidInput(
            skipped[0] if len(paths) == 1 else "\n".join([f"No file in {path} can be read.", *skipped[:20]])
        )

    counts = {
        "Photos and videos read": len(seen),
        "Files without a face": faceless,
        "Copies of another file, read once": len(paths) - len(seen) - len(skipped),
        "Files passed over, as their suffix is not a photo's or a video's": len(files) - len(paths),
        "Tiny or blurred faces": sum(face.weak for _, _, face in found),
    }
    notes = [f"The model is {model.name}.", *(f"{what}: {count:,}." for what, count in counts.items() if count)]
    return replace(as_faces(found, model), notes=notes, skipped=skipped)


def as_faces(found: list[tuple[dict[str, str], str, FoundFace]], model: ModelSpec) -> Faces:
    """Each face comes with the metadata and the hash of its file."""
    together: dict[tuple[str, int], int] = {}
    photo = [together.setdefault((sha256, face.moment), len(together)) for _, sha256, face in found]
    return Faces(
        ids=[face.id for _, _, face in found],
        embeddings=np.array([face.embedding for _, _, face in found], np.float32).reshape(-1, model.dimension),
        metadata=[source | face.metadata for source, _, face in found],
        model=model.name,
        weak=np.array([face.weak for _, _, face in found], bool),
        photo=np.array(photo, np.int64),
    )
