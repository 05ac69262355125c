"""ETags, and the If-Match header that makes a write depend on one."""

import hashlib
import json

from flask import request

from facegraph.api.routing import WithHeaders
from facegraph.errors import PreconditionFailed
from facegraph.values import Document

_NO_VERSION = -1


def etag(value: object) -> dict[str, str]:
    return {"ETag": f'"{value}"'}


def tagged(found: Document) -> WithHeaders:
    return found, etag(found["version"])


def expected_version() -> int | None:
    """Versions only rise, so of several only the highest can be the present one."""
    tags = _tags()
    if tags is None:
        return None
    return max((int(tag) for tag in tags if tag.isascii() and tag.isdigit() and len(tag) < 19), default=_NO_VERSION)


def face_version(face: Document) -> str:
    """A face has no counter, so this is a digest of what a writer may have relied on."""
    return hashlib.sha256(json.dumps([face["identity_id"], face["metadata"]], sort_keys=True).encode()).hexdigest()[:16]


def check_face(face: Document) -> None:
    if (tags := _tags()) is not None and face_version(face) not in tags:
        raise PreconditionFailed(f"The face {face['id']!r} has changed since that ETag. Read it again.")


def _tags() -> set[str] | None:
    if not request.headers.get("If-Match") or request.if_match.star_tag:
        return None
    # A proxy that compresses answers marks their ETags as weak, or adds a suffix such as -gzip. Ours have no hyphen.
    return {tag.partition("-")[0] for tag in request.if_match.as_set(include_weak=True) if tag}
