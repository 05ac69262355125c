"""Fetches dlib's model files from their author."""

import bz2
from pathlib import Path

import httpx

from facegraph.errors import Unavailable
from facegraph.ingest.atomic import replacing
from facegraph.ingest.media.files import file_sha256
from facegraph.ingest.media.models import CHECKSUMS, is_intact
from facegraph.progress import Progress, silent

PUBLISHER = "https://github.com/davisking/dlib-models/raw/master"
_MAX_BYTES = 64 * 1024**2


def download_models(folder: Path, source: str = PUBLISHER, progress: Progress = silent) -> None:
    """Fetch each file that `folder` lacks or holds damaged, from SOURCE/NAME.bz2."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, checksum in CHECKSUMS.items():
        if is_intact(folder / name):
            continue
        url = f"{source.rstrip('/')}/{name}.bz2"
        remedy = (
            f"Try again, give `facegraph models download` a mirror with --from, or unpack it by hand into {folder}."
        )
        try:
            content = _fetch(url, name, progress)
        except (httpx.HTTPError, httpx.InvalidURL, OSError, EOFError) as error:
            reason = str(error).partition("\n")[0] or type(error).__name__
            raise Unavailable(f"{url} could not be fetched ({reason}). {remedy}") from error
        with replacing(folder / name) as draft:
            draft.write_bytes(content)
            if file_sha256(draft) != checksum:
                raise Unavailable(f"{url} does not match its checksum, so it was not kept. {remedy}")


def _fetch(url: str, name: str, progress: Progress) -> bytes:
    packed = bytearray()
    with httpx.stream("GET", url, follow_redirects=True, timeout=60) as response:
        response.raise_for_status()
        for chunk in response.iter_bytes():
            packed += chunk
            progress(name, len(packed), int(response.headers.get("content-length", 0)))
            if len(packed) > _MAX_BYTES:
                break
    return bz2.BZ2Decompressor().decompress(packed, _MAX_BYTES)
