"""Reads the record of a clustering from the Parquet or JSON file that holds it."""

import json
from pathlib import Path
from typing import Any

from facegraph.errors import InvalidInput
from facegraph.ingest.formats import PARQUET, check_source

RECORD_KEY = b"facegraph.record"


def read_record(path: Path) -> Any:
    """A run as `--json` prints it serves too."""
    check_source(path)
    try:
        if path.suffix.lower() in PARQUET:
            import pyarrow.parquet as pq  # slow to import

            found = json.loads((pq.read_schema(path).metadata or {})[RECORD_KEY])
        else:
            found = json.loads(path.read_bytes())
    except (KeyError, ValueError, OSError, RecursionError) as error:
        raise InvalidInput(
            f"{path} holds no record. Give a .parquet that `facegraph cluster` wrote, or what its --record wrote."
        ) from error
    return found.get("record", found) if isinstance(found, dict) else found
