"""Routes for runs, and for queued work of any kind."""

from apiflask import fields, validators
from flask import g, url_for

from facegraph.api.routing import COLLECTION, May, Routes, WithHeaders
from facegraph.api.schemas import PageQuery, Schema, about, page_of, text
from facegraph.api.shapes import Job, MethodOptions
from facegraph.clustering.registry import METHODS
from facegraph.services import jobs, runs
from facegraph.services.core import Page, collection_meant
from facegraph.store.jobs import KINDS, JobStatus
from facegraph.values import Document

routes = Routes("runs")


class Method(Schema):
    name = fields.String(required=True)
    summary = fields.String(required=True)
    k = fields.Integer(required=True, **about("Neighbours per face, unless a run gives another number."))
    threshold = fields.String(required=True, **about("What a threshold is to this method."))
    settings = fields.List(fields.Dict(), required=True, **about("Each has `name`, `default`, `allowed` and `help`."))


class RollbackRequest(Schema):
    dry_run = fields.Boolean(load_default=False, **about("Only report what would change."))


class RunRequest(MethodOptions, RollbackRequest):
    full = fields.Boolean(
        load_default=False, **about("Search, cluster and score every face, and not only what changed.")
    )


class Estimate(Schema):
    precision = fields.Float(allow_none=True, **about("Over pairs. Null if no two faces share an identity."))
    recall = fields.Float(allow_none=True)
    unlike = fields.List(fields.String(), **about("How the collection differs from all that this was checked on."))
    summary = fields.String()


class Run(Job, MethodOptions):
    dry_run = fields.Boolean()
    full = fields.Boolean()
    incremental = fields.Boolean(allow_none=True, **about("Whether it clustered only what changes could reach."))
    published_at = fields.DateTime(allow_none=True, **about("When all its identities were readable. Edges follow."))
    rollback_to = fields.String(allow_none=True)
    schedule = fields.String(allow_none=True)
    reason = fields.String(allow_none=True, **about("Why it waits for approval."))
    approved_by = fields.String(allow_none=True)
    recall = fields.Float(allow_none=True, **about("Of the neighbour search, on a sample."))
    calibration = fields.Raw(allow_none=True)
    estimate = fields.Nested(Estimate, allow_none=True, **about("How right it is, judged with no labels."))
    counts = fields.Dict(values=fields.Integer())
    timings = fields.Dict(values=fields.Float(), **about("Seconds by stage."))
    warnings = fields.List(fields.String())


class JobQuery(PageQuery):
    collection = text()
    status = fields.String(validate=validators.OneOf([status.value for status in JobStatus]))
    kind = fields.String(validate=validators.OneOf(KINDS))


@routes.get("/methods", May.READ, page_of(Method))
def list_methods() -> Page:
    """List the methods that a run can use"""
    return Page([method.describe() for method in METHODS.values() if method.for_runs])


@routes.get(f"{COLLECTION}/runs", May.READ, page_of(Run), query=PageQuery)
def list_runs(collection: str, query: Document) -> Page:
    """List runs, the newest first"""
    return runs.list_runs(g.deps, collection, **query)


@routes.post(f"{COLLECTION}/runs", May.RUN, Run, 202, body=RunRequest)
def request_run(collection: str, body: Document) -> WithHeaders:
    """Queue a run. Options left out stay as the collection has them"""
    dry_run, full = body.pop("dry_run"), body.pop("full")
    return _queued(runs.request_run(g.deps, collection, body, dry_run=dry_run, full=full, actor=g.actor))


@routes.get(f"{COLLECTION}/runs/<id>", May.READ, Run)
def get_run(collection: str, id: str) -> Document:
    """Read a run's progress and outcome"""
    return runs.get_run(g.deps, collection, id)


@routes.post(f"{COLLECTION}/runs/<id>/cancel", May.RUN, Run)
def cancel_run(collection: str, id: str) -> Document:
    """Cancel a run that has not begun to publish"""
    jobs.cancel_job(g.deps, runs.get_run(g.deps, collection, id)["id"], actor=g.actor)
    return runs.get_run(g.deps, collection, id)


@routes.post(f"{COLLECTION}/runs/<id>/approve", May.RUN, Run, 202)
def approve_run(collection: str, id: str) -> WithHeaders:
    """Let a scheduled run that waits for approval publish"""
    return _queued(runs.approve_run(g.deps, collection, id, actor=g.actor))


@routes.post(f"{COLLECTION}/runs/<id>/rollback", May.RUN, Run, 202, body=RollbackRequest)
def roll_back(collection: str, id: str, body: Document) -> WithHeaders:
    """Queue a run that goes back to this run's answer, with today's decisions and erasures"""
    return _queued(runs.request_run(g.deps, collection, {}, rollback_to=id, **body, actor=g.actor))


@routes.get("/jobs", May.READ, page_of(Job), query=JobQuery)
def list_jobs(query: Document) -> Page:
    """List the queued work of the collections that the token opens, the newest first"""
    names = g.token.collections
    if "collection" in query:
        names = [collection_meant(g.deps, query.pop("collection"))]
        g.token.require_collection(names[0])
    return jobs.list_jobs(g.deps, names, **query)


@routes.get("/jobs/<id>", May.READ, Job)
def get_job(id: str) -> Document:
    """Read the progress and outcome of queued work"""
    return _own_job(id)


@routes.post("/jobs/<id>/cancel", May.RUN, Job)
def cancel_job(id: str) -> Document:
    """Cancel queued work that has not begun to write"""
    return jobs.cancel_job(g.deps, _own_job(id)["id"], actor=g.actor)


def _own_job(job_id: str) -> Document:
    job = jobs.get_job(g.deps, job_id)
    if not g.token.sees(job["collection"]):
        g.token.require_collection(None)  # refuses without naming the job's collection
    return job


def _queued(run: Document) -> WithHeaders:
    return run, {"Location": url_for(".get_run", collection=run["collection"], id=run["id"])}
