"""A Collection node, as it was when it was read."""

import json
from dataclasses import dataclass, field, fields
from datetime import datetime
from enum import Enum

from facegraph.values import Document

ROWS_A_READ = 50_000
_JSON = ("settings", "calibration", "metadata")
_PHASE_FLAGS = ("holding", "moving", "finishing")
FLAGS = (*_PHASE_FLAGS, "switching", "publishing")


class Phase(Enum):
    """What a run is doing to the collection. The value has the flags that are stored for it, each with the run's id.

    In all but the first, the quick worker leaves scores alone.
    """

    IDLE = frozenset[str]()  # Debian 12's Python 3.11.2 would replace an empty tuple with a bare object
    PLANNING = ("holding",)  # it matches ids and scores
    PUBLISHING = ("moving", "finishing")  # it rewrites membership, some whole identities at a time
    FINISHING = ("finishing",)  # it has published, and still writes scores and edges

    def flags(self, run: str) -> dict[str, str | None]:
        return {flag: run if flag in self.value else None for flag in _PHASE_FLAGS}


@dataclass(frozen=True)
class Collection:
    name: str
    uid: str  # names its vault folder; a new collection with an old name gets another
    generation: str  # changes on a restore, which ends the change cursors from before
    created_at: datetime | None = None
    dimension: int | None = None
    model: str | None = None
    detector: str | None = None  # which finds the faces in its photos
    format: int = 1  # of its data, which a restore may bring into a newer store

    method: str = "auto"
    threshold: float | None = None
    k: int | None = None
    settings: Document = field(default_factory=dict)
    faiss_index: str | None = None
    calibration: Document | None = None
    stored_k: int = 10
    keep_pictures: bool = True
    retention_days: float | None = None
    approval_share: float = 0.1
    keep_out_of_search: bool = False
    require_reason: bool = False
    suggest_links: bool = False
    metadata: Document = field(default_factory=dict)
    closed_at: datetime | None = None
    legal_hold: str | None = None  # the reason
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
    scored_k: int | None = None  # `stored_k`, likewise
    last_run: str | None = None
    linked_epoch: int | None = None  # `epoch`, when links were last suggested for it
    feed_floor: int = 0  # changes up to this seq have been pruned
    history_floor: int = 0  # memberships that ended by this seq may be forgotten

    holding: str | None = None  # these three are read as `phase`
    moving: str | None = None
    finishing: str | None = None
    switching: int | None = None  # the seq of the moves that a run is writing beside the membership that is read
    publishing: str | None = None  # the run that has membership half written, so that reads must wait
    erasing: bool = False
    restoring: bool = False  # it has `erasing` too, which hides it
    has_photos: bool = False  # some face was found in a photo or video here
    has_media: bool = False  # some other face's metadata names one
    has_links: bool = False  # it has had a LinkEnd

    vector_file: str = "vectors.f32"  # another model's vectors go into a new file, so the switch is one commit

    # Bundles in the vault.
    lists: str | None = None
    index: str | None = None
    review: str | None = None

    @property
    def options(self) -> Document:
        return {name: getattr(self, name) for name in ("method", "threshold", "k", "settings", "faiss_index")}

    @property
    def has_evidence(self) -> bool:
        """Whether a face can have _weak or _photo."""
        return self.has_photos or self.has_media

    @property
    def photo_detector(self) -> str | None:
        """Photos from before detectors were recorded went to dlib's."""
        return self.detector or ("hog" if self.has_photos else None)

    @classmethod
    def of(cls, node: Document) -> "Collection":
        """Unchecked, so that `check` can still read one that was damaged."""
        known = {one.name: node[one.name] for one in fields(cls) if one.name in node}
        return cls(**known | {name: json.loads(known[name]) for name in _JSON if name in known})

    @property
    def phase(self) -> Phase:
        if self.moving or self.publishing:
            return Phase.PUBLISHING
        return Phase.PLANNING if self.holding else Phase.FINISHING if self.finishing else Phase.IDLE

    @property
    def holds_membership(self) -> bool:
        """Whether decisions and live faces must wait."""
        return bool(self.switching or self.publishing)

    def spans(self, size: int = ROWS_A_READ) -> list[tuple[int, int]]:
        """Its rows in parts: the first of each, and the one past its last."""
        return [(start, min(start + size, self.rows)) for start in range(0, self.rows, size)]
