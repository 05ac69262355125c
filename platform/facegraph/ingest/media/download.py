"""Fetches model files from their publishers."""

import bz2
from pathlib import Path

import httpx

from facegraph.errors import Unavailable
from facegraph.ingest.atomic import replacing
from facegraph.ingest.media.files import file_sha256
from facegraph.ingest.media.published import CHECKSUMS, Pack, is_intact
from facegraph.progress import Progress, silent

_MAX_BYTES = 64 * 1024**2


class NotFetched(Unavailable):
    """The source does not answer, or lacks the file."""


def download_pack(folder: Path, pack: Pack, mirror: str | None = None, progress: Progress = silent) -> None:
    """Fetch each file that `folder` lacks or holds damaged. A mirror has all the files side by side."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, publisher in pack.sources.items():
        if is_intact(folder / name):
            continue
        url = f"{(mirror or publisher).rstrip('/')}/{name}{pack.suffix}"
        remedy = f"Try again, give `facegraph models download` a mirror with --from, or put {name} into {folder}."
        try:
            content = _fetch(url, name, progress)
            content = bz2.BZ2Decompressor().decompress(content, _MAX_BYTES) if pack.suffix else content
        except (httpx.HTTPError, httpx.InvalidURL, OSError, EOFError) as error:
            reason = str(error).partition("\n")[0] or type(error).__name__
            raise NotFetched(f"{url} could not be fetched ({reason}). {remedy}") from error
        with replacing(folder / name) as draft:
            draft.write_bytes(content)
            if file_sha256(draft) != CHECKSUMS[name]:
                raise Unavailable(f"{url} does not match its checksum, so it was not kept. {remedy}")


def _fetch(url: str, name: str, progress: Progress) -> bytes:
    content = bytearray()
    with httpx.stream("GET", url, follow_redirects=True, timeout=60) as response:
        response.raise_for_status()
        for chunk in response.iter_bytes():
            content += chunk
            progress(name, len(content), int(response.headers.get("content-length", 0)))
            if len(content) > _MAX_BYTES:
                break
    return bytes(content)
