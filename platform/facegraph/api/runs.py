"""Routes for runs, and for queued work of any kind."""

from functools import partial

from apiflask import fields, validators
from flask import g, url_for
from marshmallow import ValidationError

from facegraph.api.parking import EndQuery, once_ended, poll_until_ended
from facegraph.api.routing import COLLECTION, May, Routes, WithHeaders
from facegraph.api.schemas import PageQuery, Schema, about, page_of, text
from facegraph.api.shapes import Job, MethodOptions
from facegraph.clustering.registry import usable_methods
from facegraph.ingest.labels import take_given_labels
from facegraph.limits import MAX_LIST_BODY_BYTES
from facegraph.services import jobs, runs
from facegraph.services.core import Page, collection_meant, read_collection
from facegraph.store.jobs import KINDS, JobStatus
from facegraph.values import Document

routes = Routes("runs")


class Method(Schema):
    name = fields.String(required=True)
    summary = fields.String(required=True)
    k = fields.Integer(required=True, **about("Neighbours per face, unless a run gives another number."))
    threshold = fields.String(required=True, **about("What a threshold is to this method."))
    settings = fields.List(fields.Dict(), required=True, **about("Each has `name`, `default`, `allowed` and `help`."))


def _check_labels(labels: Document) -> None:
    if not labels or not all(label is None or type(label) in (str, int) for label in labels.values()):
        raise ValidationError("Must give at least one face's id a label, which is text, a whole number or null.")


class RollbackRequest(Schema):
    dry_run = fields.Boolean(load_default=False, **about("Only report what would change."))


class RunRequest(MethodOptions, RollbackRequest):
    full = fields.Boolean(
        load_default=False, **about("Search, cluster and score every face, and not only what changed.")
    )
    automatic = fields.Boolean(load_default=False, **about("Forget every earlier choice of options."))
    repeat = text(allow_none=True, load_default=None, **about("A run whose record gives every option."))


class LabelsRequest(RollbackRequest):
    most_values = MAX_LIST_BODY_BYTES // 8
    labels = fields.Dict(required=True, validate=_check_labels, **about("By face id. Null or -1 leaves a face alone."))


class ComingOptions(MethodOptions):
    automatic = fields.Boolean(required=True, **about("Whether nothing has been chosen."))
    kept = fields.Dict(required=True, **about("The options that an earlier choice has left in force."))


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
    record = fields.Dict(allow_none=True, **about("Every setting in force, the versions, and a hash of the input."))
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
    return Page([method.describe() for method in usable_methods() if method.for_runs])


@routes.get(f"{COLLECTION}/runs", May.READ, page_of(Run), query=PageQuery)
def list_runs(collection: str, query: Document) -> Page:
    """List runs, the newest first"""
    return runs.list_runs(g.deps, collection, **query)


@routes.get(f"{COLLECTION}/run-options", May.READ, ComingOptions)
def coming_options(collection: str) -> Document:
    """Read the options that a run would use if it were given none"""
    return runs.coming_options(read_collection(g.deps, collection))


@routes.post(f"{COLLECTION}/runs", May.RUN, Run, 202, body=RunRequest, query=EndQuery)
def request_run(collection: str, body: Document, query: Document) -> WithHeaders:
    """Queue a run. Options left out stay as the collection has them"""
    how = {key: body.pop(key) for key in ("dry_run", "full", "automatic", "repeat")}
    return _queued(runs.request_run(g.deps, collection, body, **how, actor=g.actor), query["wait"])


@routes.post(
    f"{COLLECTION}/labels", May.RUN, Run, 202, body=LabelsRequest, query=EndQuery, body_bytes=MAX_LIST_BODY_BYTES
)
def publish_labels(collection: str, body: Document, query: Document) -> WithHeaders:
    """Queue a run that publishes another program's labels, with lasting ids and standing decisions"""
    label = partial(take_given_labels, body["labels"])
    queued = runs.request_labelled_run(g.deps, collection, label, dry_run=body["dry_run"], actor=g.actor)
    return _queued(queued, query["wait"])


@routes.get(f"{COLLECTION}/runs/<id>", May.READ, Run, query=EndQuery)
def get_run(collection: str, id: str, query: Document) -> Document:
    """Read a run's progress and outcome

    `published_at` is set once its identities are readable, and `status` is `succeeded` when its edges are written too.
    """
    return once_ended(partial(runs.get_run, g.deps, collection, id), query["wait"])


@routes.post(f"{COLLECTION}/runs/<id>/cancel", May.RUN, Run)
def cancel_run(collection: str, id: str) -> Document:
    """Cancel a run that has not begun to publish"""
    jobs.cancel_job(g.deps, runs.get_run(g.deps, collection, id)["id"], actor=g.actor)
    return runs.get_run(g.deps, collection, id)


@routes.post(f"{COLLECTION}/runs/<id>/approve", May.RUN, Run, 202, query=EndQuery)
def approve_run(collection: str, id: str, query: Document) -> WithHeaders:
    """Let a scheduled run that waits for approval publish"""
    return _queued(runs.approve_run(g.deps, collection, id, actor=g.actor), query["wait"])


@routes.post(f"{COLLECTION}/runs/<id>/rollback", May.RUN, Run, 202, body=RollbackRequest, query=EndQuery)
def roll_back(collection: str, id: str, body: Document, query: Document) -> WithHeaders:
    """Queue a run that goes back to this run's answer, with today's decisions and erasures"""
    return _queued(runs.request_run(g.deps, collection, {}, rollback_to=id, **body, actor=g.actor), query["wait"])


@routes.get("/jobs", May.READ, page_of(Job), query=JobQuery)
def list_jobs(query: Document) -> Page:
    """List the queued work of the collections that the token opens, the newest first"""
    names = g.token.collections
    if "collection" in query:
        names = [collection_meant(g.deps, query.pop("collection"))]
        g.token.require_collection(names[0])
    return jobs.list_jobs(g.deps, names, **query)


@routes.get("/jobs/<id>", May.READ, Job, query=EndQuery)
def get_job(id: str, query: Document) -> Document:
    """Read the progress and outcome of queued work"""
    return once_ended(partial(_own_job, id), query["wait"])


@routes.post("/jobs/<id>/cancel", May.RUN, Job)
def cancel_job(id: str) -> Document:
    """Cancel queued work that has not begun to write"""
    return jobs.cancel_job(g.deps, _own_job(id)["id"], actor=g.actor)


def _own_job(job_id: str) -> Document:
    job = jobs.get_job(g.deps, job_id)
    if not g.token.sees(job["collection"]):
        g.token.require_collection(None)  # refuses without naming the job's collection
    return job


def _queued(run: Document, seconds: float) -> WithHeaders:
    if seconds:
        run = poll_until_ended(partial(runs.get_run, g.deps, run["collection"], run["id"]), seconds)
    return run, {"Location": url_for(".get_run", collection=run["collection"], id=run["id"])}
