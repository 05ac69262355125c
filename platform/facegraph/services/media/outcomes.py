"""Says what became of each file of an upload. The store is asked, so it is true of one that stopped half way too."""

from collections import Counter
from enum import StrEnum, auto

from facegraph import store
from facegraph.errors import NotFound
from facegraph.services.core import Cursors, Deps, Page, audit_read
from facegraph.services.erasure import Erased
from facegraph.services.jobs import describe_job, find_job
from facegraph.services.media.paths import filed
from facegraph.store.jobs import JobStatus, Upload
from facegraph.values import Document


class Fate(StrEnum):
    """In the order in which they need a person's attention."""

    LEFT_OUT = auto()
    NOT_READ = auto()
    FACELESS = auto()
    ERASED = auto()
    WAITING = auto()
    STORED = auto()


def list_uploads(deps: Deps, name: str, *, limit: int, cursor: str | None = None, actor: str) -> Page:
    """Newest first, each as `get_upload` gives it."""
    cursors = Cursors(deps, "uploads", name)
    at, id_ = cursors.read(cursor, ("9999-01-01T00:00Z", ""))
    with deps.graph.read() as tx:
        found = store.jobs.jobs_before(tx, at, id_, [name], None, "media", limit + 1)
    items = [_describe(deps, job) for _, job in found if isinstance(job, Upload)]
    audit_read(deps, actor, "uploads.list", name, count=len(items[:limit]))
    return cursors.page(items, limit, lambda job: (found[limit - 1][0], job["id"]))


def get_upload(deps: Deps, name: str, job_id: str) -> Document:
    """The job, with its `files` in the order of their Fate, and how many `fates` there are of each kind."""
    with deps.graph.read() as tx:
        job = find_job(tx, job_id)
    if not isinstance(job, Upload) or job.collection != name:
        raise NotFound(f"The collection {name!r} has no upload {job_id!r}.")
    return _describe(deps, job)


def _describe(deps: Deps, job: Upload) -> Document:
    hashes, skipped = job.params.hashes, job.result["skipped"] if job.result else []
    held, erased = filed(deps, job.collection, hashes), Erased(deps, job.collection)

    def outcome(uri: str, sha256: str) -> Document:
        if media := held.get(sha256):
            fate = Fate.STORED if media.faces else Fate.ERASED if media.found else Fate.FACELESS
            return {"name": uri, "fate": fate, "media": media.id, "faces": media.faces}
        if erased.has_media(sha256):
            return {"name": None, "fate": Fate.ERASED}  # a file's name may be a person's
        if reason := next((text.removeprefix(f"{uri}: ") for text in skipped if text.startswith(f"{uri}: ")), None):
            return {"name": uri, "fate": Fate.LEFT_OUT, "reason": reason}
        if job.status is JobStatus.SUCCEEDED:  # with no hash, it is from a release that recorded none
            return {"name": None, "fate": Fate.ERASED} if sha256 else {"name": uri, "fate": Fate.STORED}
        return {"name": uri, "fate": Fate.WAITING if job.status.under_way else Fate.NOT_READ}

    files = list(map(outcome, job.params.uris, hashes or [""] * len(job.params.uris)))
    files.sort(key=lambda file: (list(Fate).index(file["fate"]), (file["name"] or "").casefold()))
    return describe_job(job) | {"files": files, "fates": Counter(file["fate"] for file in files)}
