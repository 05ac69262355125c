"""Reads from metadata which faces were in view together, and so are different people."""

import re
from collections.abc import Iterable, Mapping
from hashlib import blake2b

import numpy as np

from facegraph.values import Document, Json
from facegraph.vectors import Labels

VIDEO_SUFFIXES = "3gp|asf|avi|flv|m2ts|m4v|mkv|mov|mp4|mpeg|mpg|mts|ogv|ts|webm|wmv"

_VIDEO = re.compile(rf"\.({VIDEO_SUFFIXES})($|[?#])", re.IGNORECASE)
_MOMENTS = ("time", "frame", "timestamp", "start_time")


def plain_key(key: str) -> str:
    return key.strip().lower().replace(" ", "_")


def plain(metadata: Mapping[str, Json]) -> Document:
    """Keys may be in any case, and an empty value is none."""
    return {plain_key(key): value for key, value in metadata.items() if value not in (None, "")}


def media_of(given: Document) -> str | None:
    """The id of the photo or video that `plain` metadata names: `media`, unless it also has `media_id`."""
    if not isinstance(given.get("media"), str | int):
        return None
    return str(given["media_id"] if isinstance(given.get("media_id"), str | int) else given["media"])


def photo_of(metadata: Mapping[str, Json] | None) -> int:
    """A number that is equal for the faces of one photo, or of one moment of a video, and -1 if that is unknown.

    It depends on nothing else, so faces that arrive apart still get the same one.
    """
    given = plain(metadata or {})
    if (media := media_of(given)) is None:
        return -1
    moment = [float(at) if isinstance(at := given.get(key), int) and abs(at) < 2**53 else at for key in _MOMENTS]
    if not given.keys() & _MOMENTS and _VIDEO.search(str(given["media"])):
        return -1  # one person has many faces in a video
    return int.from_bytes(blake2b(ascii([media, moment]).encode(), digest_size=8).digest()) >> 2


def photos_of(metadata: Iterable[Mapping[str, Json] | None]) -> Labels | None:
    """Each face's `photo_of`, or None if no two faces share one."""
    photo = np.fromiter(map(photo_of, metadata), np.int64)
    known = photo[photo >= 0]
    return photo if len(np.unique(known)) < len(known) else None
