"""Reads faces from whatever file or folder a user names."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from facegraph.errors import InvalidInput
from facegraph.ingest import arrays, formats
from facegraph.ingest.draft import Check, Draft, accept
from facegraph.ingest.faces import Faces
from facegraph.ingest.labels import read_ids
from facegraph.ingest.layout import is_header
from facegraph.ingest.media.files import is_media
from facegraph.ingest.records import draft_from_table
from facegraph.progress import Progress, silent


def read_faces(
    path: Path | str,
    *,
    ids: Path | str | None = None,
    dimension: int | None = None,
    dtype: str | None = None,
    skip_invalid: bool = False,
    check: Check | None = None,
    model: str | None = None,
    exclude: Sequence[str] = (),
    min_face: int | None = None,
    progress: Progress = silent,
) -> Faces:
    """The faces in a file of embeddings, a photo, a video or a folder of photos and videos.

    `ids` is a file with an id for each row, `dimension` the length that the embeddings must have, and `dtype` the type
    of a .bin file's numbers. A bad row is an error, or with `skip_invalid` an entry of `Faces.skipped`; `check` may
    find further rows bad. For photos and video, `model` chooses the recogniser, `exclude` has globs of what to pass
    over in a folder, and `min_face` is the width in pixels of the smallest face to look for.
    """
    path = Path(path)
    if is_media(path):
        check_media_source(path, ids)
        return _read_media(path, model, exclude, min_face, progress)
    formats.check_source(path)
    if exclude or min_face:
        raise InvalidInput(f"--exclude and --min-face are for photos and video, and {path} holds embeddings.")
    draft = _draft(path, dimension, dtype)
    if ids is not None:
        if draft.ids is not None:
            raise InvalidInput(f"{path} has ids of its own. Leave --ids out, or rename them in the file.")
        names = read_ids(Path(ids), len(draft.embeddings))
        draft = replace(draft, ids=names, notes=[*draft.notes, f"Ids come from {ids}."])
    return accept(path, draft, dimension, skip_invalid, check)


def check_media_source(path: Path, ids: Path | str | None) -> None:
    if not path.is_dir():
        formats.check_source(path)
    if ids is not None:
        raise InvalidInput("A face in a photo or video gets its id from the file and its box. Leave --ids out.")


def _draft(path: Path, dimension: int | None, dtype: str | None) -> Draft:
    match path.suffix.lower():
        case ".npy":
            return arrays.read_npy(path)
        case ".npz":
            return arrays.read_npz(path)
        case ".bin":
            return arrays.read_bin(path, dimension, dtype)
        case suffix if suffix in formats.TEXT + formats.TYPED:
            return draft_from_table(path, formats.read_table(path, is_header), dimension)
    raise InvalidInput(
        f"The suffix of {path} does not say what it holds. Embeddings are read from .npy, .npz, .csv, .tsv, .txt, "
        ".parquet, .json, .jsonl and .bin files, and faces from photos, videos and folders of them."
    )


def _read_media(
    path: Path, model: str | None, exclude: Sequence[str], min_face: int | None, progress: Progress
) -> Faces:
    from facegraph.ingest.media.folder import read_media
    from facegraph.ingest.media.models import resolve_model
    from facegraph.settings import load_settings

    return read_media(path, resolve_model(load_settings(), model, min_face=min_face), progress, exclude)
