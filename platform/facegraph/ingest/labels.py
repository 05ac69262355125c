"""Reads true labels, and the clustering to score against them."""

import csv
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from facegraph.errors import InvalidInput
from facegraph.vectors import Labels


def read_truth(path: Path | str, face_ids: Sequence[str]) -> Labels:
    """A number from 0 for each face's true identity, or -1 where it is not known."""
    names = Path(path).read_text("utf-8-sig").splitlines()
    if len(names) != len(face_ids):
        raise InvalidInput(f"{path} has {len(names):,} labels for {len(face_ids):,} faces. Give one label a face.")
    numbers: dict[str, int] = {}
    return np.array([-1 if name in ("", "-1") else numbers.setdefault(name, len(numbers)) for name in names], np.int64)


def read_clustering(path: Path | str) -> tuple[list[str], list[str], dict[str, list[str]]]:
    """The face ids, identity ids ("" for a face in none) and other columns of a clustering's output."""
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    columns = {name: [row[place] for row in rows] for place, name in enumerate(header)}
    return columns.pop("face_id"), columns.pop("identity_id"), columns
