"""Reads a folder, a photo or a video as one set of faces."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from facegraph.ingest.faces import Faces
from facegraph.ingest.media.files import list_media, none_readable, path_text
from facegraph.ingest.media.models import ModelSpec
from facegraph.ingest.media.pool import analyse_many
from facegraph.ingest.media.results import FoundFace
from facegraph.progress import Progress


def read_media(path: Path, model: ModelSpec, progress: Progress, exclude: Sequence[str] = ()) -> Faces:
    """A bad file is listed in `skipped` while the rest go on, unless no file at all can be read."""
    listing = list_media(path, exclude)
    found: list[tuple[dict[str, str], str, FoundFace]] = []
    faceless: list[str] = []
    remarks: list[str] = []
    skipped, seen, copies = list(listing.skipped), set(), 0
    for result in analyse_many(listing.paths, model, crops=False, progress=finding(progress, len(listing.paths))):
        name = path_text(result.path)
        if result.error:
            skipped.append(f"{name}: {result.error}")
        elif result.sha256 in seen:
            copies += 1
        else:
            seen.add(result.sha256)
            remarks += result.notes
            faceless += [name] * (not result.faces)
            found += [({"media": name}, result.sha256, face) for face in result.faces]
    if not seen:
        raise none_readable(skipped)

    counts = {
        "Photos and videos read": len(seen),
        "Files without a face": len(faceless),
        "Copies of another file, read once": copies,
        "Faces found": len(found),
        "Weak faces": sum(face.weak for _, _, face in found),
    }
    notes = [f"The model is {model.name}.", *(f"{what}: {count:,}." for what, count in counts.items() if count)]
    notes += [*map(no_face, faceless), *remarks]
    return replace(as_faces(found, model), notes=[*notes, *model.notes, *listing.notes], skipped=skipped)


def no_face(name: str) -> str:
    return f"No face was found in {name}."


def finding(progress: Progress, total: int) -> Callable[[int], None]:
    return lambda done: progress("find faces", done, total)


def as_faces(found: list[tuple[dict[str, str], str, FoundFace]], model: ModelSpec) -> Faces:
    """Each face comes with the metadata and the hash of its file."""
    together: dict[tuple[str, int], int] = {}
    photo = [together.setdefault((sha256, face.moment), len(together)) for _, sha256, face in found]
    return Faces(
        ids=[face.id for _, _, face in found],
        embeddings=np.array([face.embedding for _, _, face in found], np.float32).reshape(-1, model.dimension),
        metadata=[{**face.metadata, **source} for source, _, face in found],
        model=model.name,
        weak=np.array([face.weak for _, _, face in found], bool),
        photo=np.array(photo, np.int64),
    )
