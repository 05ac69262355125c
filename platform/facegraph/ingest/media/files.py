"""Finds photos and video on disk."""

import errno
import hashlib
import os
import re
from collections.abc import Iterator
from pathlib import Path

_PHOTO = "avif|bmp|gif|heic|heif|hif|jfif|jpe|jpeg|jpg|mpo|pgm|png|pnm|ppm|tif|tiff|webp"
_VIDEO = "3gp|asf|avi|flv|m2ts|m4v|mkv|mov|mp4|mpeg|mpg|mts|ogv|ts|webm|wmv"
_SUFFIX = re.compile(rf"\.({_PHOTO}|{_VIDEO})", re.IGNORECASE)


def is_media(path: Path | str) -> bool:
    """Whether `path` is a folder, or has the suffix of a photo or video."""
    path = Path(path)
    return path.is_dir() or has_media_suffix(path)


def has_media_suffix(path: Path) -> bool:
    return bool(_SUFFIX.fullmatch(path.suffix))


def media_files(path: Path | str) -> Iterator[Path]:
    """The file itself, or the photos and videos under a folder, in the order of their names."""
    path = Path(path)
    if path.is_dir():
        yield from filter(has_media_suffix, files_under(path))
    else:
        yield path


def files_under(folder: Path) -> Iterator[Path]:
    """Hidden files are passed over, as they hold thumbnails and the like. Links to folders are not followed."""

    def refuse(error: OSError) -> None:
        raise error  # os.walk would pass over a folder that it may not read, without a word

    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name != "lost+found")
        yield from (Path(parent, name) for name in sorted(names) if not name.startswith("."))


def path_text(path: Path) -> str:
    """A name that is not UTF-8 could be neither printed nor stored as it is."""
    return os.fsencode(path).decode("utf-8", "backslashreplace")


def file_sha256(path: Path | str) -> str:
    if Path(path).exists() and not Path(path).is_file():  # opening a pipe would wait for ever
        raise OSError(errno.EINVAL, "it is not a regular file", str(path))
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
