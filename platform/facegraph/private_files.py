"""The small files of a home and a vault, which only their owner may read."""

import json
import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from facegraph.errors import InvalidInput
from facegraph.values import Document


def read_json(path: Path) -> Document:
    """The object in the file, or an empty one if there is no such file."""
    try:
        return dict(json.loads(path.read_text("utf-8")))
    except FileNotFoundError:
        return {}
    except (TypeError, ValueError) as error:
        raise InvalidInput(f"{path} does not hold a JSON object ({error}). Repair or delete it.") from error


def write_private(path: Path, text: str) -> None:
    """Replace a file whole or not at all, readable only by its owner."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        _draft(folder, text).replace(path)


def ensure_secret(path: Path) -> str:
    """The secret kept at `path`, made on first use and readable only by its owner."""
    if not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Linking fails if another process was first, so all of them end up with the same secret.
        with tempfile.TemporaryDirectory(dir=path.parent) as folder, suppress(FileExistsError):
            path.hardlink_to(_draft(folder, secrets.token_hex(32)))
    return path.read_text("utf-8").strip()


def _draft(folder: str, text: str) -> Path:
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=folder, delete=False) as draft:
        draft.write(text)
        draft.flush()
        os.fsync(draft.fileno())
    return Path(draft.name)
