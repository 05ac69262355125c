"""What an identity remembers of its earlier names, notes and metadata."""

import json

from facegraph.store import Identity
from facegraph.store.nodes import Edit
from facegraph.values import Document

KEPT = 20
_LETTERS = 300


def with_edit(identity: Identity, edits: list[Edit], new: Document, seq: int) -> list[Edit]:
    """`edits`, and this one. Removing a text also forgets its earlier versions, so that a person can."""
    was, now = _flat(identity.pick(*new)), _flat(new)
    changed = sorted(key for key in was.keys() | now.keys() if was.get(key) != now.get(key))
    if not changed:
        return edits
    before, after = ({key: _short(texts.get(key)) for key in changed[:KEPT]} for texts in (was, now))
    told = [*(edit for edit in edits if not edit["step"]), Edit(step="", seq=seq, before=before, after=after)][-KEPT:]
    removed = {key for key in changed if key not in now}

    def without(texts: Document) -> Document:
        return {key: "" if text and key in removed else text for key, text in texts.items()}

    told = [{**edit, "before": without(edit["before"]), "after": without(edit["after"])} for edit in told]
    if not any(text for edit in told for text in (*edit["before"].values(), *edit["after"].values())):
        told = []  # or it would count as described
    return [edit for edit in edits if edit["step"]] + told


def _flat(values: Document) -> dict[str, str]:
    metadata = {f"metadata.{key}": value for key, value in values.get("metadata", {}).items()}
    given = {key: value for key, value in (values | metadata).items() if key != "metadata" and value is not None}
    return {key: one if isinstance(one, str) else json.dumps(one, ensure_ascii=False) for key, one in given.items()}


def _short(text: str | None) -> str | None:
    return text if text is None or len(text) <= _LETTERS else f"{text[:_LETTERS]}…"
