"""Finds photos and video on disk."""

import errno
import hashlib
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from facegraph.errors import InvalidInput

_PHOTO = "avif|bmp|gif|heic|heif|hif|jfif|jpe|jpeg|jpg|mpo|pgm|png|pnm|ppm|tif|tiff|webp"
_VIDEO = "3gp|asf|avi|flv|m2ts|m4v|mkv|mov|mp4|mpeg|mpg|mts|ogv|ts|webm|wmv"
_SUFFIX = re.compile(rf"\.({_PHOTO}|{_VIDEO})", re.IGNORECASE)
_OTHERS_NAMED = 20


@dataclass(frozen=True)
class Listing:
    paths: list[Path]  # in the order of their names
    skipped: list[str] = field(default_factory=list)  # each folder that cannot be read, with the reason
    notes: list[str] = field(default_factory=list)


def is_media(path: Path | str) -> bool:
    """Whether `path` is a folder, or has the suffix of a photo or video."""
    path = Path(path)
    return path.is_dir() or bool(_SUFFIX.fullmatch(path.suffix))


def list_media(source: Path) -> Listing:
    """The file itself, or what may be photos and videos under a folder. Recovered files often have no suffix."""
    if not source.is_dir():
        return Listing([source])
    skipped: list[str] = []

    def note(error: OSError) -> None:
        skipped.append(unreadable(path_text(Path(error.filename)), error))

    paths: list[Path] = []
    others: list[Path] = []
    for path in _files_under(source, note):
        (others if path.suffix and not _SUFFIX.fullmatch(path.suffix) else paths).append(path)
    if not paths:
        remedy = "Name a folder that does, or a file of embeddings."
        raise InvalidInput("\n".join([f"{path_text(source)} holds no photo or video. {remedy}", *skipped]))
    if not others:
        return Listing(paths, skipped)
    named = ", ".join(path_text(path.relative_to(source)) for path in others[:_OTHERS_NAMED])
    more = f" and {len(others) - _OTHERS_NAMED:,} more" if len(others) > _OTHERS_NAMED else ""
    return Listing(paths, skipped, [f"Passed over, as the suffix is not a photo's or a video's: {named}{more}."])


def _files_under(folder: Path, on_error: Callable[[OSError], None]) -> Iterator[Path]:
    """Hidden files are passed over, as they hold thumbnails and the like. Links to folders are not followed."""
    for parent, folders, names in os.walk(folder, onerror=on_error):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from (Path(parent, name) for name in sorted(names) if not name.startswith("."))


def unreadable(name: str, error: OSError) -> str:
    return f"{name}: It cannot be read: {error.strerror}. Check its path and permissions."


def none_readable(skipped: list[str]) -> InvalidInput:
    more = [f"... and {len(skipped) - _OTHERS_NAMED:,} more."] * (len(skipped) > _OTHERS_NAMED)
    return InvalidInput("\n".join([*["No file can be read."] * (len(skipped) > 1), *skipped[:_OTHERS_NAMED], *more]))


def path_text(path: Path) -> str:
    """A name that is not UTF-8 could be neither printed nor stored as it is."""
    return os.fsencode(path).decode("utf-8", "backslashreplace")


def file_sha256(path: Path | str) -> str:
    if Path(path).exists() and not Path(path).is_file():  # opening a pipe would wait for ever
        raise OSError(errno.EINVAL, "it is not a regular file", str(path))
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
