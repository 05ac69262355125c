"""The record of a clustering: all that decided its answer, so that it can be repeated."""

import hashlib
import platform
from collections.abc import Mapping
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from typing import Any

import numpy as np

from facegraph.clustering.options import Options, all_settings, check_options, method_k
from facegraph.clustering.registry import get_method
from facegraph.errors import InvalidInput
from facegraph.parts import Array, blocks
from facegraph.values import Document
from facegraph.vectors import Vectors

_LIBRARIES = ("facegraph", "numpy", "scipy", "numba", "faiss-cpu", "igraph", "infomap", "scikit-learn")
_OPTIONS = ("method", "threshold", "k", "settings", "model", "faiss_index")
_INPUTS = {
    "sha256": "The vectors, or their order,",
    "evidence": "The faces that share a photo, or are weak,",
    "neighbours": "The ready neighbour lists",
    "decisions": "The standing decisions",
}


def make_record(options: Options, applied: float | None, part_faces: int, given: Document) -> Document:
    """`threshold` is as it was asked for, since a repeat estimates it anew. `given` is from `describe_input`."""
    return {
        "method": options.method,
        "threshold": None if options.threshold is None else float(options.threshold),
        "applied_threshold": None if applied is None else float(applied),
        "k": method_k(options),
        "settings": all_settings(options),
        "model": options.model,
        "faiss_index": options.faiss_index,
        "part_faces": part_faces,
        "input": given,
        "versions": _versions() | get_method(options.method).versions,
    }


def describe_input(vectors: Vectors, weak: Array | None, photo: Array | None) -> Document:
    """The same faces give the same hashes from a file and from a collection."""
    faces, evidence = len(vectors), None
    partner = np.arange(faces)  # the first face of each one's photo, since the photos' own numbers are arbitrary
    if photo is not None:
        _, first, place = np.unique(photo, return_index=True, return_inverse=True)
        partner = np.where(photo >= 0, first[place], partner)
    marks = np.column_stack([partner - np.arange(faces), np.zeros(faces, bool) if weak is None else weak])
    if marks.any():
        evidence = digest(marks, "<i8")
    return {"faces": faces, "dimension": vectors.shape[1], "sha256": digest(vectors, "<f4"), "evidence": evidence}


def digest(rows: Array, dtype: str) -> str:
    found = hashlib.sha256()
    for block in blocks(len(rows), max(rows.shape[1], 1)):
        found.update(np.ascontiguousarray(rows[block], dtype).data)
    return found.hexdigest()


def options_in(record: Any) -> Options:
    whole = isinstance(record, Mapping) and record.keys() >= {*_OPTIONS, "part_faces", "input", "versions"}
    if not (whole and all(isinstance(record[key], Mapping) for key in ("input", "versions"))):
        raise InvalidInput("This is not the record of a clustering. Give a Result's `record`, or a run's.")
    if not isinstance(record["part_faces"], int) or record["part_faces"] < 1:
        raise InvalidInput(f"The record's part_faces is {record['part_faces']!r}, and must be a whole number from 1.")
    check_options(options := Options(**{name: record[name] for name in _OPTIONS}))
    return options


def differences(then: Mapping[str, Any], now: Mapping[str, Any]) -> list[str]:
    """Why a repeat may give another answer."""
    found = [
        f"{what} differ from the record's, so the answer may too."
        for key, what in _INPUTS.items()
        if then["input"].get(key) != now["input"].get(key)
    ]
    if then["model"] != now["model"]:
        found.append(f"The model is {now['model']}, and the record's was {then['model']}.")
    if then.get("incremental"):
        found.append("The recorded run clustered only what had changed. A repeat clusters all, and may differ.")
    return found + [
        f"{name} is at version {now['versions'][name]}, and the record has {was}."
        for name, was in then["versions"].items()
        if now["versions"].get(name, was) != was
    ]


@cache
def _versions() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for name in _LIBRARIES:
        try:
            found[name] = version(name)
        except PackageNotFoundError:  # such as faiss from conda
            found[name] = "unknown"
    return found
