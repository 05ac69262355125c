"""Routes for spot checks."""

from apiflask import EmptySchema, fields, validators
from flask import g, url_for

from facegraph.api.routing import COLLECTION, May, Routes, WithHeaders
from facegraph.api.schemas import PageQuery, Schema, about, batch, page_of, text, whole
from facegraph.errors import InvalidInput
from facegraph.limits import MAX_NAME_LENGTH, MAX_SPOT_CHECK_PAIRS, MAX_SPOT_CHECK_VALUES
from facegraph.services import spot_checks
from facegraph.services.core import Page
from facegraph.store.spot_checks import Answer
from facegraph.values import Document

routes = Routes("spot-checks")

_CHECKS = f"{COLLECTION}/spot-checks"


class SpotCheckRequest(Schema):
    pairs = whole(10, MAX_SPOT_CHECK_PAIRS, strict=True, **about("In all. 100, or 40 for each value, by default."))
    key = text(MAX_NAME_LENGTH, **about("A metadata key, such as camera, to give the figures by."))
    values = fields.List(
        text(), validate=validators.Length(1, MAX_SPOT_CHECK_VALUES), **about("Only these values of the key, as text.")
    )


class Interval(Schema):
    value = fields.Float(required=True)
    low = fields.Float(required=True, **about("With `high`, a 90% interval."))
    high = fields.Float(required=True)


class SpotCheckCounts(Schema):
    pairs = fields.Integer(required=True)
    answered = fields.Integer(required=True)
    unsure = fields.Integer(required=True, **about("Of those answered. They count for neither figure."))


class SpotCheckResult(SpotCheckCounts):
    value = fields.String(allow_none=True, **about("It covers the pairs with a face that has this value of the key."))
    precision = fields.Nested(Interval, allow_none=True, **about("Null until a pair that it needs has an answer."))
    recall = fields.Nested(Interval, allow_none=True)


class SpotCheck(SpotCheckCounts):
    id = fields.String(required=True)
    key = fields.String(allow_none=True)
    run = fields.String(allow_none=True, **about("The last run before the pairs were drawn."))
    outdated = fields.Boolean(required=True, **about("Whether a run, a decision or an erasure has come since."))
    results = fields.List(fields.Nested(SpotCheckResult), required=True, **about("One, or one for each value."))
    by = fields.String()
    created_at = fields.DateTime()


class PairsQuery(PageQuery):
    unanswered = fields.Boolean(load_default=False)


class SampledFace(Schema):
    id = fields.String(required=True)
    metadata = fields.Dict()


class SampledPair(Schema):
    number = fields.Integer(required=True)
    faces = fields.List(fields.Nested(SampledFace), required=True)
    answer = fields.String(allow_none=True)
    by = fields.String(allow_none=True)


class PairAnswer(Schema):
    number = whole(1, MAX_SPOT_CHECK_PAIRS, strict=True, required=True)
    answer = fields.String(required=True, validate=validators.OneOf(list(map(str, Answer))))


class PairAnswers(Schema):
    answers = batch(fields.Nested(PairAnswer), 1, required=True)


@routes.get(_CHECKS, May.READ, page_of(SpotCheck), query=PageQuery)
def list_spot_checks(collection: str, query: Document) -> Page:
    """List spot checks, newest first"""
    return spot_checks.list_spot_checks(g.deps, collection, **query)


@routes.post(_CHECKS, May.CORRECT, SpotCheck, 201, body=SpotCheckRequest)
def start_spot_check(collection: str, body: Document) -> WithHeaders:
    """Draw pairs of faces, whose answers measure precision and recall"""
    check = spot_checks.start_spot_check(g.deps, collection, **body, actor=g.actor)
    return check, {"Location": url_for(".get_spot_check", collection=collection, id=check["id"])}


@routes.get(f"{_CHECKS}/<id>", May.READ, SpotCheck)
def get_spot_check(collection: str, id: str) -> Document:
    """Read what a spot check's answers show so far"""
    return spot_checks.get_spot_check(g.deps, collection, id)


@routes.delete(f"{_CHECKS}/<id>", May.CORRECT, EmptySchema, 204)
def remove_spot_check(collection: str, id: str) -> str:
    """Remove a spot check, with its answers"""
    spot_checks.remove_spot_check(g.deps, collection, id, actor=g.actor)
    return ""


@routes.get(f"{_CHECKS}/<id>/pairs", May.READ, page_of(SampledPair), query=PairsQuery)
def list_spot_check_pairs(collection: str, id: str, query: Document) -> Page:
    """List a spot check's pairs"""
    return spot_checks.list_pairs(g.deps, collection, id, **query, actor=g.actor)


@routes.post(f"{_CHECKS}/<id>/answers", May.CORRECT, SpotCheck, body=PairAnswers)
def answer_spot_check(collection: str, id: str, body: Document) -> Document:
    """Say whether some of its pairs are one person. No identity changes"""
    answers: dict[int, str] = {}
    for one in body["answers"]:
        if answers.setdefault(one["number"], one["answer"]) != one["answer"]:
            raise InvalidInput(f"The pair {one['number']} has two different answers. Give one.")
    return spot_checks.answer_pairs(g.deps, collection, id, answers, actor=g.actor)
