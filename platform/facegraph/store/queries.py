"""Finds the Cypher files that ship with the package."""

from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the folder inside the package. An editable install reads it from the checkout.
CYPHER = _PACKAGE / "cypher" if (_PACKAGE / "cypher").is_dir() else _PACKAGE.parents[1] / "cypher"


@cache
def load_query(name: str) -> str:
    return (CYPHER / "queries" / f"{name}.cypher").read_text("utf-8")
