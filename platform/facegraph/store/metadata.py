"""A user's metadata: its limits, changing it, and how a Face has it as properties and gives it back as it was."""

import json
import re
from collections.abc import Mapping

from facegraph.errors import InvalidInput
from facegraph.limits import MAX_METADATA_BYTES, MAX_METADATA_KEYS, MAX_NAME_LENGTH, MAX_NESTING
from facegraph.values import Document, composed, fits_64_bits

_PREFIX = "meta_"
_OURS = "(collection|id|identity_id|confidence|identity_quality|_.*|)"
_OUR_KEY = re.compile(_OURS, re.DOTALL)
# A key that already looks prefixed gets one more, so that no two keys share a property.
_CLASHING = re.compile(f"({_PREFIX})*{_OURS}", re.DOTALL)


def property_for(key: str) -> str:
    return _PREFIX + key if _CLASHING.fullmatch(key) else key


def check_metadata(metadata: object) -> None:
    if not isinstance(metadata, Mapping):
        raise InvalidInput("Metadata must be an object of names and values.")
    if len(metadata) > MAX_METADATA_KEYS:
        raise InvalidInput(f"The metadata has {len(metadata):,} keys, and the limit is {MAX_METADATA_KEYS}.")
    for key in metadata:
        if not isinstance(key, str) or len(key) > MAX_NAME_LENGTH or "\0" in key:
            raise InvalidInput(f"A metadata key is text of up to {MAX_NAME_LENGTH} characters, with no NUL.")
    _check_nesting(metadata, MAX_NESTING)
    try:
        size = len(json.dumps(metadata, ensure_ascii=False, allow_nan=False).encode())
    except (TypeError, ValueError) as error:
        raise InvalidInput(f"The metadata is not valid JSON: {error}.") from error
    if size > MAX_METADATA_BYTES:
        raise InvalidInput(f"The metadata takes {size:,} bytes, and the limit is {MAX_METADATA_BYTES:,}.")


def patched(metadata: Document, changes: Document) -> Document:
    """With those keys set, or removed if given as None. A key's accents may be encoded either way."""
    check_metadata(changes)
    stored = {composed(key): key for key in metadata}
    given = {key if key in metadata else stored.get(composed(key), key): value for key, value in changes.items()}
    after = {key: value for key, value in (metadata | given).items() if value is not None or key not in given}
    check_metadata(after)
    return after


def to_properties(metadata: Document) -> Document:
    properties = {property_for(key): value for key, value in metadata.items()}
    if as_json := [name for name, value in properties.items() if not _is_scalar(value)]:
        properties |= {name: json.dumps(properties[name], ensure_ascii=False) for name in as_json}
        properties["_json"] = as_json
    return properties


def from_properties(face: Document) -> Document:
    """The metadata among all of a Face's properties."""
    as_json = face.get("_json") or ()
    return {
        _key_for(name): json.loads(value) if name in as_json else value
        for name, value in sorted(face.items())
        if not _OUR_KEY.fullmatch(name)
    }


def _key_for(name: str) -> str:
    return name.removeprefix(_PREFIX) if _CLASHING.fullmatch(name) else name


def _is_scalar(value: object) -> bool:
    return isinstance(value, str | float) or (isinstance(value, int) and fits_64_bits(value))


def _check_nesting(value: object, levels: int) -> None:
    if isinstance(value, Mapping | list):
        if not levels:
            raise InvalidInput(f"The metadata is nested more than {MAX_NESTING} levels deep. Flatten it.")
        for item in value.values() if isinstance(value, Mapping) else value:
            _check_nesting(item, levels - 1)
