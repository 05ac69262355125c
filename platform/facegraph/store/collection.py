"""A Collection node, as it was when it was read."""

import json
from dataclasses import dataclass, field, fields
from datetime import datetime
from typing import Any

_JSON = ("settings", "calibration")


@dataclass(frozen=True)
class Collection:
    name: str
    uid: str  # names its vault folder; a new collection with an old name gets another
    generation: str  # changes on a restore, which ends the change cursors from before
    created_at: datetime | None = None
    dimension: int | None = None
    model: str | None = None
    format: int = 1  # of its data, which a restore may bring into a newer store

    method: str = "auto"
    threshold: float | None = None
    k: int | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    calibration: dict[str, Any] | None = None
    stored_k: int = 10
    keep_pictures: bool = True
    retention_days: float | None = None
    approval_share: float = 0.1
    version: int = 1  # of the settings above

    faces: int = 0
    identities: int = 0  # the active ones
    rows: int = 0  # the vault rows that are committed, erased ones included

    seq: int = 0  # raised by every write
    epoch: int = 0  # raised by every run that publishes
    edits: int = 0  # raised by every decision and erasure
    erasures: int = 0
    changed: int = 0  # the seq of the last write that could change a run's answer
    clustered: int = -1  # `changed`, as the last published run saw it
    clustered_rows: int = 0  # `rows`, likewise
    last_run: str | None = None
    feed_floor: int = 0  # changes up to this seq have been pruned
    history_floor: int = 0  # memberships that ended by this seq may be forgotten

    holding: str | None = None  # the run that is matching ids or publishing; membership waits for it
    publishing: str | None = None  # the run that is rewriting membership; reads wait for it too
    finishing: str | None = None  # the run that has published and still writes edges and scores
    erasing: bool = False
    has_photos: bool = False  # some face has _weak or _photo

    vector_file: str = "vectors.f32"  # another model's vectors go into a new file, so the switch is one commit

    # Bundles in the vault.
    lists: str | None = None
    index: str | None = None
    review: str | None = None

    @property
    def options(self) -> dict[str, Any]:
        return {"method": self.method, "threshold": self.threshold, "k": self.k, "settings": self.settings}

    @classmethod
    def of(cls, properties: dict[str, Any]) -> "Collection":
        known = {f.name: properties[f.name] for f in fields(cls) if f.name in properties}
        return cls(**known | {name: json.loads(known[name]) for name in _JSON if name in known})


def as_properties(values: dict[str, Any]) -> dict[str, Any]:
    """Neo4j has no maps in properties, so they are kept as JSON text."""
    return {name: json.dumps(value) if isinstance(value, dict) else value for name, value in values.items()}
