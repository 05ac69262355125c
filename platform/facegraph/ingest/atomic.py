"""Writes a file whole or not at all."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from facegraph.errors import InvalidInput


def check_destination(path: Path) -> None:
    if not path.parent.is_dir():
        raise InvalidInput(f"The folder {path.parent} does not exist. Create it, or write somewhere else.")
    if path.exists() and not path.is_file():
        raise InvalidInput(f"{path} is not a regular file. Name a file to write.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft to write to, which takes the place of `path` only if the block succeeds."""
    check_destination(path)
    path = path.resolve()
    draft = path.with_name(f".{secrets.token_hex(8)}.part")
    try:
        draft.touch()
    except OSError as error:
        raise InvalidInput(f"{path} cannot be written: {error.strerror}. Write somewhere else.") from error
    try:
        if path.exists():
            draft.chmod(path.stat().st_mode)
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
