"""Finds the description of an ONNX file: the user's own, in a TOML file beside it, or one that ships with facegraph."""

import hashlib
import tomllib
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field, FiniteFloat, ValidationError

from facegraph.errors import InvalidInput
from facegraph.face_models import SFACE, SHIPPED, Alignment, Description, scale_suffix
from facegraph.ingest.media import published

_MAX_BYTES = 64 * 1024
_TRACK_DISTANCE = 0.5  # as a share of the distance between strangers


class _Written(BaseModel, extra="forbid"):
    size: Annotated[int, Field(ge=32, le=512)]
    channels: Literal["RGB", "BGR"]
    range: tuple[FiniteFloat, FiniteFloat]
    alignment: Alignment
    licence: Annotated[str, Field(pattern=r"^[^\p{Cc}]{1,200}$")] = Description.licence
    scale: tuple[Annotated[float, Field(ge=-0.5, le=0.98)], Annotated[float, Field(ge=0.01, le=0.9)]] | None = None


def written_for(path: Path) -> Description | None:
    if not (file := path.with_suffix(".toml")).is_file():
        return None
    try:
        if file.stat().st_size > _MAX_BYTES:
            raise ValueError(f"it has more than {_MAX_BYTES:,} bytes")
        given = _Written.model_validate(tomllib.loads(file.read_text("utf-8-sig")))
        if given.range[0] >= given.range[1]:
            raise ValueError("range: black must come before white, and be less")
    except (OSError, ValueError, RecursionError) as error:
        faults = error.errors() if isinstance(error, ValidationError) else []
        cause = "; ".join(f"{fault['loc'][0]}: {fault['msg']}" for fault in faults) or error
        raise InvalidInput(
            f"{file} does not describe a model ({cause}). Correct it: it has size, channels, range and alignment, "
            "and may have licence and scale."
        ) from error
    same_person = 1 - _TRACK_DISTANCE * (1 - given.scale[0]) if given.scale else Description.same_person
    described = Description(path.stem, **given.model_dump(), same_person=same_person)
    return replace(described, name=described.name.replace(":", "_").replace("@", "_"))


def shipped_for(path: Path) -> Description | None:
    if is_published_sface(path):
        return SFACE
    return next((one for one in SHIPPED.values() if any(fnmatch(path.name.lower(), p) for p in one.files)), None)


def is_published_sface(path: Path) -> bool:
    return published.checksum(path) in (published.CHECKSUMS[name] for name in (published.SFACE, published.SFACE_FLOAT))


def model_name(path: Path, description: Description) -> str:
    """What a collection records. It changes with the file, and with anything else that changes the embeddings."""
    name = f"{description.name}:{published.checksum(path)[:12]}"
    if description in SHIPPED.values():
        return name
    intake = repr((description.size, description.channels, description.range, description.alignment))
    return f"{name}-{hashlib.sha256(intake.encode()).hexdigest()[:4]}{scale_suffix(description.scale)}"
