"""Photos and video in, faces out.

The photo libraries are optional, so the modules that need them are imported on first use. `resolve_model` says what
to install, and everything else takes the model that it gives.
"""

from pathlib import Path
from typing import IO

from facegraph.ingest.media.files import file_sha256, is_media, list_media
from facegraph.ingest.media.models import ModelSpec, resolve_model
from facegraph.ingest.media.pool import analyse_many
from facegraph.ingest.media.results import Box, Embedding, FoundFace, MediaResult

__all__ = [
    "FoundFace",
    "MediaResult",
    "ModelSpec",
    "analyse_many",
    "embed_box",
    "embed_crop",
    "faces_in_photo",
    "file_sha256",
    "is_media",
    "list_media",
    "resolve_model",
]


def faces_in_photo(file: IO[bytes], model: ModelSpec) -> list[FoundFace]:
    """For a photo that must not touch the disk. The faces have no crop, and their ids mean nothing."""
    from facegraph.ingest.media import analysis

    return analysis.faces_in_photo(file, model)


def embed_crop(crop: bytes, model: ModelSpec) -> Embedding:
    """Embed the face in a crop that `analyse_many` made, with this model or another."""
    from facegraph.ingest.media import analysis

    return analysis.embed_crop(crop, model)


def embed_box(path: Path | str, box: Box, time: float | None, model: ModelSpec) -> Embedding:
    """Embed a face that `analyse_many` found, from the original file."""
    from facegraph.ingest.media import analysis

    return analysis.embed_box(path, box, time, model)
