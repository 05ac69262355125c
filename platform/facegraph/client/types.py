"""The answers' members that most programs read. Each is a dict as REST gives it, with times as ISO 8601."""

from typing import Any, Literal, NotRequired, TypedDict

DecisionKind = Literal["same", "different", "merge", "split", "reject", "move", "confirm", "ignore"]


class CollectionInfo(TypedDict):
    name: str
    faces: int
    identities: int
    dimension: int | None
    model: str | None
    method: str
    last_run: str | None
    metadata: dict[str, Any]


class Face(TypedDict):
    id: str
    identity_id: str | None
    confidence: float | None
    metadata: dict[str, Any]


class AddedFace(TypedDict):
    id: str
    state: Literal["added", "unchanged", "erased"]
    identity_id: str | None
    confidence: float | None
    waiting: bool


class Identity(TypedDict):
    id: str
    name: str | None
    notes: str | None
    size: int
    quality: float | None
    status: str
    version: int
    metadata: dict[str, Any]


class Resolved(TypedDict):
    id: str
    status: Literal["active", "merged", "dissolved", "erased", "unknown"]
    current_id: NotRequired[str | None]
    successors: NotRequired[list[str]]


class Decision(TypedDict):
    id: str
    kind: DecisionKind
    now_in: list[list[str]]
    moved: int | None
    undone: bool


class Lead(TypedDict):
    id: str
    collection: str
    name: str | None
    match: bool
    similarity: float
    confidence: float


class SearchResult(TypedDict):
    match: bool
    items: list[Lead]


class Job(TypedDict):
    id: str
    kind: str
    collection: str
    status: Literal["queued", "running", "awaiting_approval", "succeeded", "failed", "cancelled"]
    error: str | None
    result: dict[str, Any] | None


class Run(Job):
    method: str
    threshold: float | None
    settings: dict[str, Any]
    counts: dict[str, int]
    warnings: list[str]
    record: dict[str, Any] | None


class Change(TypedDict):
    type: str
    id: str
    seq: int
    at: str
    kind: str
    status: str
    identity_id: NotRequired[str | None]


class Network(TypedDict):
    run: str | None
    built_at: str | None
    current: bool
    people: int
    links: int
    communities: int


class Person(TypedDict):
    id: str
    name: str | None
    size: int
    community: int
    bridging: float
    links: int


class Link(TypedDict):
    source: str
    target: str
    count: int
    weight: float
    first: str | None
    last: str | None
