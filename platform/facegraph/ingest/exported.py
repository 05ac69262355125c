"""How facegraph's own tables spell their columns and values, so that they read back as they were."""

import json
import re
from collections.abc import Sequence

from facegraph.ingest.cells import identifier, is_number, text_id, typed_column
from facegraph.ingest.table import find_column, plain
from facegraph.values import Json

RESULT_COLUMNS = ("face_id", "identity_id", "confidence", "identity_quality", "identity_name")
LATER_COLUMNS = ("identity_judged", "media_taken_at", "media_place", "media_latitude", "media_longitude")
"""They come last, so that the others keep their places."""
JSON_FIELD = {b"facegraph": b"json"}  # marks a Parquet column of JSON text

_PREFIX = "meta_"
_OURS = frozenset(map(plain, (*RESULT_COLUMNS, *LATER_COLUMNS, "embedding", "metadata", "")))
_FORMULA = re.compile(r"'*[=+\-@\s＝＋－＠]")


def is_export(names: Sequence[str]) -> bool:
    return all(find_column(names, [column]) is not None for column in RESULT_COLUMNS[:4])


def spread(metadata: object, columns: Sequence[str]) -> dict[str, object]:
    """A face's metadata, if it has any, with a column for each key beside the given ones."""
    return {
        _PREFIX + key if plain(key) in _OURS or key in columns or key.startswith(_PREFIX) else key: value
        for key, value in (metadata.items() if isinstance(metadata, dict) else ())
    }


def key_for(column: str) -> str:
    return column.removeprefix(_PREFIX)


def defuse(text: str) -> str:
    """A spreadsheet would run text that starts like a formula, but not after an apostrophe, which guards spaces too."""
    guarded = text != text.strip() or (_FORMULA.match(text) and not is_number(text))
    return f"'{text}" if guarded else text


def undefuse(text: str) -> str:
    return text[1:] if text.startswith("'") and (_FORMULA.match(text) or text[-1].isspace()) else text.strip()


def id_from_cell(value: object, *, is_text: bool, is_export: bool) -> str:
    if not is_text:
        return identifier(value)
    return undefuse(str(value)) if is_export else text_id(str(value))


def to_cell(value: object) -> str:
    """A metadata value in CSV: text as it is, unless it would read back as something else, and otherwise JSON."""
    if isinstance(value, str) and value and value.isprintable() and from_cell(defuse(value)) == value:
        return defuse(value)
    return json.dumps(value, ensure_ascii=False)


def from_cell(text: str, decimal_commas: bool = False) -> Json:
    text = text.strip()
    if decimal_commas and isinstance(number := typed_column([text], True)[0], float):
        return number
    try:
        # Spreadsheets save true as TRUE.
        value: Json = json.loads(text.lower() if text in ("TRUE", "FALSE") else text, parse_constant=_refuse)
    except (ValueError, RecursionError):
        return undefuse(text)
    return value


def _refuse(constant: str) -> None:
    raise ValueError(constant)
