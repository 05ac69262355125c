"""The nodes that several packages read. docs/cypher.md has their public properties."""

from datetime import datetime, timedelta, timezone
from typing import Annotated, NotRequired

from pydantic import Field, Json, model_validator
from typing_extensions import TypedDict

from facegraph.identities.lineage import Status
from facegraph.metrics import MEASURES
from facegraph.store.metadata import from_properties
from facegraph.store.queries import Properties, Record
from facegraph.values import Document

Measured = dict[str, int | float]
UNDESCRIBED = dict.fromkeys(("name", "notes", "metadata", "_has_metadata", "_edits"))
"""Set on an Identity, it removes all that people have said of it."""


class Past(Record, frozen=True):
    """A face's identities, each with the seqs between which it was there."""

    identity_id: str | None = None
    since: Annotated[int | None, Field(alias="_since")] = None
    was: Annotated[list[str] | None, Field(alias="_was")] = None
    was_since: Annotated[list[int] | None, Field(alias="_was_since")] = None
    was_until: Annotated[list[int] | None, Field(alias="_was_until")] = None


class Face(Past, frozen=True):
    id: str
    row: Annotated[int, Field(alias="_row")]  # in the vault
    confidence: float | None = None
    identity_quality: float | None = None
    face_quality: float | None = None  # it is metadata too
    ignored: Annotated[bool, Field(alias="_ignored")] = False
    weak: Annotated[bool, Field(alias="_weak")] = False
    photo: Annotated[int, Field(alias="_photo")] = -1  # equal for faces that were seen together
    metadata: Document

    @model_validator(mode="before")
    @classmethod
    def _gather(cls, node: Document) -> Properties:
        # Metadata may have a key that is a private field's name here, but never one that is its alias.
        quality = node.get("face_quality")  # a caller's own metadata of that name may be anything
        is_share = isinstance(quality, int | float) and not isinstance(quality, bool) and 0 <= quality <= 1
        return {**node, "face_quality": quality if is_share else None, "metadata": from_properties(node)}


class Edit(TypedDict):
    """What an edit changed in an identity. It lies on that node, and so is erased with it."""

    step: str  # an item of a bulk call, kept whole for its undo; or empty, and cut short for the identity's history
    seq: NotRequired[int]  # of the latter
    before: Document
    after: Document


class Identity(Record, frozen=True):
    id: str
    status: Status
    version: int = 0
    born: int = 0  # the seq at which it was made
    name: str | None = None
    notes: str | None = None
    metadata: Json[Document] = {}  # its own, without that of those that merged into it
    edits: Annotated[Json[list[Edit]], Field(alias="_edits")] = []
    created_at: datetime | None = None
    merged_into: str | None = None
    successors: list[str] | None = None
    size: int | None = None  # this and the measures, only while it is active
    measures: Measured

    @model_validator(mode="before")
    @classmethod
    def _gather(cls, node: Properties) -> Properties:
        return {**node, "measures": {name: node[name] for name in MEASURES if name in node}}


class Media(Record, frozen=True):
    id: str
    uris: list[str] | None
    kind: str | None
    sha256: str | None  # None if only a face's metadata names it
    width: int | None
    height: int | None
    taken_at: datetime | None
    utc_offset: int | None = None  # minutes. Without it, `taken_at` is what the camera's own clock said
    place: str | None
    latitude: float | None
    longitude: float | None
    missing_since: datetime | None
    faces: int


def local_time(taken_at: datetime, utc_offset: int | None) -> datetime:
    """A Media node's time by the clock where it was taken. It has no zone if the source named none."""
    if utc_offset is None:
        return taken_at.replace(tzinfo=None)
    return taken_at.astimezone(timezone(timedelta(minutes=utc_offset)))
