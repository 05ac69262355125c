"""Writes faces as a table."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any


def write_faces(path: Path | str, columns: Sequence[str], rows: Iterable[dict[str, Any]]) -> None:
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, columns, lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
