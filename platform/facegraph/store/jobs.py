"""Jobs and workers. A kind of job is a class here, which names the function that carries it out."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Annotated, ClassVar, Literal, NotRequired

from pydantic import Discriminator, Json
from typing_extensions import TypedDict

from facegraph.store.graph import Tx
from facegraph.store.queries import Properties, Record, as_properties, many, one, write
from facegraph.values import Document

Counts = dict[str, int]


class JobStatus(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    AWAITING_APPROVAL = "awaiting_approval"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELLED = "cancelled"

    @property
    def under_way(self) -> bool:
        return self in (JobStatus.QUEUED, JobStatus.RUNNING)


class BaseJob(Record, frozen=True):
    handler: ClassVar[str]  # by name, so that a process loads only what its jobs need

    id: str
    collection: str
    number: int  # the collection's seq when it was asked for
    status: JobStatus
    queue: str
    by: str
    parent: str | None = None
    attempt: int  # raised by each claim. Only the latest may write
    tries: int  # since it last made progress
    committed: bool = False  # it has begun to write, and can only roll forward
    step: int  # how far it has written
    lease: float | None = None  # None while it runs means that it waits for its children
    leased: bool = False  # this and `lapsed` are known only from `lock`
    lapsed: bool = False
    paused: bool = False
    set_aside: bool = False
    cancel: bool = False
    stage: str | None = None
    done: int | None = None
    total: int | None = None
    timings: Json[dict[str, float]] = {}
    error: str | None = None
    created_at: datetime
    started_at: datetime | None = None
    finished_at: datetime | None = None


class Import(BaseJob, frozen=True):
    handler = "facegraph.services.faces.nodes:create_nodes"
    kind: Literal["import"] = "import"
    first_row: int
    end_row: int
    staged: str  # the bundle of its batches
    result: Json[Counts] | None = None


@dataclass(frozen=True)
class UploadParams:
    uris: list[str]
    hashes: list[str] = field(default_factory=list)  # format 1 had none


class UploadResult(TypedDict):
    added: int
    unchanged: int
    erased: int
    invalid: int
    files: int
    analysed: int
    media: list[dict[str, str | int]]  # each file's `id`, and its number of `faces`
    skipped: list[str]
    notes: list[str]
    faceless: NotRequired[list[str]]


class Upload(BaseJob, frozen=True):
    handler = "facegraph.services.media.uploads:analyse_upload"
    kind: Literal["media"] = "media"
    params: Json[UploadParams]
    result: Json[UploadResult] | None = None


@dataclass(frozen=True)
class PhotosParams:
    files: dict[str, list[str]]  # for each path, the media items that were there
    min_face: int | None
    seek_moved: bool


class Photos(BaseJob, frozen=True):
    """One batch of a folder's files."""

    handler = "facegraph.services.sync.batches:import_batch"
    kind: Literal["photos"] = "photos"
    params: Json[PhotosParams]
    result: Json[Document] | None = None


@dataclass(frozen=True)
class Watch:
    """A folder, and how a sync reads it."""

    folder: str
    exclude: list[str] = field(default_factory=list)
    min_face: int | None = None
    names_from: str | None = None


class Sync(BaseJob, frozen=True):
    """A schedule's sync of a folder."""

    handler = "facegraph.services.sync.scheduled:sync_on_schedule"
    kind: Literal["sync"] = "sync"
    params: Json[Watch]
    result: Json[Document] | None = None  # so far
    schedule: str
    after: str = ""  # the last path that it has handed to a batch


class ErasureParams(TypedDict):
    """What is erased besides faces. The last two are for a whole collection, and find its folder."""

    identity: NotRequired[str]
    media: NotRequired[str]
    files: NotRequired[list[str]]  # several media items
    identities: NotRequired[list[str]]
    uid: NotRequired[str]
    dimension: NotRequired[int | None]


class Erasure(BaseJob, frozen=True):
    handler = "facegraph.services.erasure.deleting:delete"
    kind: Literal["erase"] = "erase"
    params: Json[ErasureParams]
    result: Json[Counts] | None = None  # so far
    doomed: list[int] | None = None  # rows; only `find` and `claim` read so long a list
    previews: list[str] = []  # the hashes of the media that showed the faces deleted so far


@dataclass(frozen=True)
class Snapshot:
    """The collection when a run began. A later attempt goes on with the same one, unless there was an erasure."""

    prefix: str  # of the run's bundles
    rows: int
    changed: int
    erasures: int
    epoch: int
    importing: list[list[int]]  # the spans of rows whose import had not finished
    part_faces: int | None = None  # so that workers whose settings differ still cut the work alike

    def bundle(self, what: str) -> str:
        return f"{self.prefix}.{what}"


@dataclass(frozen=True)
class RunParams:
    options: Document  # method, threshold, k and settings
    chosen: bool  # by a person, so they become the collection's own
    dry_run: bool
    rollback_to: str | None
    full: bool = False
    labels: str | None = None  # the bundle of someone's own labels, which it publishes in place of a method's
    repeats: Document | None = None  # an earlier run's record


@dataclass(frozen=True)
class Basis:
    """The collection when a run began to plan. What changed after `seq` is planned again as it is published."""

    seq: int
    rows: int

    def bundle(self, what: str) -> str:
        return f"{what}{self.seq}"


class Preview(TypedDict):
    """What a run that stopped short would have done."""

    moves: list[dict[str, str | int | None]]  # `from`, `to`, and the number of `faces`
    named_splits: list[str]


class Run(BaseJob, frozen=True):
    handler = "facegraph.services.runs.execute:execute_run"
    kind: Literal["run"] = "run"
    params: Json[RunParams]
    result: Json[Preview] | None = None
    snapshot: Json[Snapshot] | None = None
    basis: Json[Basis] | None = None
    switched: int = 0  # how far it has come with the switch that is under way
    journal: str | None = None  # of a run that began to publish in format 1
    incremental: bool | None = None
    published_at: datetime | None = None
    seq: int | None = None  # at which it published
    schedule: str | None = None
    reason: str | None = None  # why it waits for approval
    moves: str | None = None  # the bundle that says what it would do, while it waits
    approved_by: str | None = None
    method: str | None = None
    threshold: float | None = None
    k: int | None = None
    settings: Json[Document] | None = None  # with the defaults
    record: Json[Document] | None = None
    recall: float | None = None
    calibration: str | None = None
    estimate: Json[Document] | None = None
    warnings: list[str] = []
    shard_seconds: float | None = None
    faces: int | None = None
    identities: int | None = None
    placed: int | None = None
    moved: int | None = None
    created: int | None = None
    merged: int | None = None
    dissolved: int | None = None
    split: int | None = None


@dataclass(frozen=True)
class ShardParams:
    """One part of a stage of a run. Format 1 had only the first two."""

    shard: int
    snapshot: Snapshot
    stage: str = ""
    work: str = ""  # module:function
    scope: str = ""
    params: Document = field(default_factory=dict)


class Shard(BaseJob, frozen=True):
    handler = "facegraph.services.runs.workshop:execute_shard"
    kind: Literal["shard"] = "shard"
    params: Json[ShardParams]
    result: Json[dict[str, bool | int]] | None = None


class Suggestion(BaseJob, frozen=True):
    """Looks for its collection's people in others. Its result is empty, since a count would tell of those."""

    handler = "facegraph.services.links.suggesting:suggest_links"
    kind: Literal["links"] = "links"
    result: Json[Counts] | None = None


@dataclass(frozen=True)
class Window:
    """From `start` until before `end`, as ISO 8601 in UTC. None leaves that side open."""

    start: str | None = None
    end: str | None = None


class Networking(BaseJob, frozen=True):
    handler = "facegraph.services.network.building:build_network"
    kind: Literal["network"] = "network"
    params: Json[Window]
    result: Json[Counts] | None = None


Job = Annotated[
    Import | Upload | Photos | Sync | Erasure | Run | Shard | Suggestion | Networking, Discriminator("kind")
]
KINDS = ("import", "media", "photos", "sync", "erase", "run", "links", "network")
"""Of those that are no part of another."""


class Worker(Record, frozen=True):
    id: str  # host:pid
    queue: str
    busy: bool
    hung: bool = False


class Tally(Record, frozen=True):
    kind: str
    status: JobStatus
    jobs: int
    oldest: float


@write
def create(tx: Tx, id: str, properties: Properties) -> None: ...
@one
def find(tx: Tx, id: str) -> Job | None: ...
@one
def lock(tx: Tx, id: str) -> Job | None: ...
@one
def claim(tx: Tx, id: str, seconds: float) -> Job: ...
@one
def renew(tx: Tx, id: str, attempt: int, seconds: float, changes: Properties) -> Job | None: ...
@write
def pause(tx: Tx, id: str, seconds: float, changes: Properties) -> None: ...
@write
def wake(tx: Tx, id: str) -> None: ...
@write
def end(tx: Tx, id: str, status: JobStatus, changes: Properties) -> None: ...
@write
def announce_job(tx: Tx, collection: str, id: str, status: JobStatus) -> None: ...
@many
def jobs_before(
    tx: Tx, at: str, id: str, collections: Sequence[str] | None, status: str | None, kind: str | None, limit: int
) -> list[tuple[str, Job]]: ...
@write
def change(tx: Tx, id: str, changes: Properties) -> None: ...
@write
def mark_sent(tx: Tx, id: str) -> None: ...
@many
def unfinished(tx: Tx, collection: str) -> list[Job]: ...
@many
def due(tx: Tx, queues: Sequence[str], seconds: float) -> list[tuple[str, str]]: ...
@many
def set_aside(tx: Tx) -> list[Job]: ...
@many
def tallies(tx: Tx) -> list[Tally]: ...
@write
def release_collection(tx: Tx, collection: str, run: str) -> None: ...
@write
def beat(tx: Tx, id: str, queue: str, busy: bool, hung: bool, seconds: float) -> None: ...
@many
def workers(tx: Tx) -> list[Worker]: ...
@write
def remove_worker(tx: Tx, id: str) -> None: ...
@write
def prune_workers(tx: Tx) -> None: ...
@write
def prune_jobs(tx: Tx, seconds: float) -> None: ...
@one
def prune_runs(tx: Tx, collection: str, keep: int) -> int | None: ...
@one
def prune_changes(tx: Tx, collection: str, seconds: float) -> int | None: ...


def update(tx: Tx, job_id: str, **changes: object) -> None:
    change(tx, job_id, as_properties(changes))
