"""Copies a collection's pictures of faces into a folder for each identity."""

import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from facegraph.errors import InvalidInput
from facegraph.ingest.exported import RESULT_COLUMNS
from facegraph.ingest.write import write_faces
from facegraph.store.vault import Folder
from facegraph.values import Document

_NO_IDENTITY = "no-identity"
_LONGEST_PART = 48  # characters, each of up to four of a name's 255 bytes


def check_folder(path: Path) -> None:
    if not path.parent.is_dir():
        raise InvalidInput(f"The folder {path.parent} does not exist. Create it, or write somewhere else.")
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise InvalidInput(f"{path} exists and is not an empty folder. Name a new one.")


def write_crops(path: Path, rows: Iterable[Document], folder: Folder) -> int:
    """Gives the number of pictures, which `faces.csv` lists. The folder appears whole or not at all."""
    path, copied = path.resolve(), 0

    def copy_each(draft: Path) -> Iterator[Document]:
        nonlocal copied
        for row in rows:
            identity = " ".join(filter(None, (_safe(row["identity_name"] or ""), row["identity_id"]))) or _NO_IDENTITY
            # The row number keeps apart the faces of one photo, and photos of one name.
            source = row["metadata"].get("media")
            file = Path(identity, f"{row['row']}-{_safe(Path(str(source)).stem if source else row['face_id'])}.jpg")
            try:
                picture = folder.crop(row["row"]).read_bytes()
            except FileNotFoundError:
                continue
            (draft / identity).mkdir(exist_ok=True)
            (draft / file).write_bytes(picture)
            copied += 1
            yield row | {"file": file.as_posix()}

    draft = Path(tempfile.mkdtemp(".part", ".", path.parent))
    try:
        write_faces(draft / "faces.csv", [*RESULT_COLUMNS, "file", "metadata"], copy_each(draft))
        if not copied:
            raise InvalidInput(
                "The collection has no pictures. Only faces from photos and video have one, and only where the "
                "collection keeps pictures."
            )
        draft.replace(path)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return copied


def _safe(text: str) -> str:
    return re.sub(r"\W+", "_", text).strip("_")[:_LONGEST_PART]
