"""Labels that another program made, on their way to being published as a run."""

import secrets
from collections.abc import Callable, Sequence

import numpy as np

from facegraph import store
from facegraph.errors import Conflict, InvalidInput
from facegraph.services.core import Deps, locked, read_collection
from facegraph.services.runs.requests import describe_run, queue_run
from facegraph.store.vault import Folder
from facegraph.values import Document
from facegraph.vectors import Labels

Labeller = Callable[[Sequence[str]], tuple[Labels, list[str]]]
"""Given the faces' ids in input order: a label for each, or -1 if it is not mentioned, and any warnings."""


def request_labelled_run(deps: Deps, name: str, label: Labeller, *, actor: str, dry_run: bool = False) -> Document:
    """Ids last and decisions hold, as in any run. The collection keeps its own method for later runs."""
    deps.require_space()
    collection = read_collection(deps, name)
    with deps.graph.read() as tx:
        faces = sorted(face for span in collection.spans() for face in store.runs.ids_between(tx, name, *span))
    if not faces:
        raise InvalidInput(f"The collection {name!r} has no faces to label. Import some first.")
    rows, ids = zip(*faces, strict=True)
    by_row = np.full(collection.rows, -1)
    by_row[list(rows)], warnings = label(ids)
    folder, bundle = deps.folder(collection), f"labels-{secrets.token_hex(8)}.given"
    with folder.lock():  # or the bundle could be pruned before its job names it
        folder.save(bundle, {"labels": by_row}, warnings=warnings)
        with locked(deps, name) as (tx, now):
            if now.uid != collection.uid:
                raise Conflict(f"The collection {name!r} was made anew meanwhile. Try again.")
            return describe_run(queue_run(deps, tx, now, {}, actor=actor, dry_run=dry_run, labels=bundle))


def given_labels(folder: Folder, bundle: str, rows: Labels) -> tuple[Labels, list[str]]:
    """For those rows. A face that has come since is not mentioned."""
    if not (kept := folder.load(bundle)):
        raise Conflict("The labels that this run was given are gone. Send them again.")
    return np.append(kept["labels"], -1)[rows.clip(max=len(kept["labels"]))], folder.document(bundle, "warnings")
