"""Routes that help a person check the identities."""

from apiflask import fields, validators
from flask import g

from facegraph.api.routing import COLLECTION, May, Routes
from facegraph.api.schemas import PageQuery, Query, Schema, about, page_of, text
from facegraph.api.shapes import CitedDecision, Judged
from facegraph.identities.review import KINDS
from facegraph.services import review
from facegraph.services.core import Page
from facegraph.values import Document

routes = Routes("review")


class PairQuery(Query):
    first = text(required=True, **about("A face's id."))
    second = text(required=True)


class PlacedFace(Schema):
    id = fields.String(required=True)
    identity_id = fields.String(allow_none=True)
    confidence = fields.Float(allow_none=True)
    metadata = fields.Dict()


class PathStep(Schema):
    source = fields.String(required=True)
    target = fields.String(required=True)
    similarity = fields.Float(required=True)
    via = fields.String(required=True, **about("`edge`, `decision`, or `closest` where neither crosses a gap."))
    decision = fields.String(allow_none=True)


class Explanation(Schema):
    together = fields.Boolean(required=True)
    faces = fields.List(fields.Nested(PlacedFace), required=True)
    similarity = fields.Float(required=True, **about("Of the two faces themselves."))
    weakest = fields.Float(allow_none=True, **about("The lowest similarity on the path that no person vouched for."))
    path = fields.List(fields.Nested(PathStep), required=True)
    decisions = fields.List(fields.Nested(CitedDecision), required=True, **about("Those that join or part them."))


class ReviewQuery(PageQuery):
    kind = fields.String(load_default=None, validate=validators.OneOf(KINDS))


class QuestionedIdentity(Schema):
    id = fields.String(required=True)
    name = fields.String(allow_none=True)
    size = fields.Integer()
    quality = fields.Float()
    judged = Judged()


class Reply(Schema):
    kind = fields.String(required=True)
    faces = fields.List(fields.String(), required=True)
    identities = fields.List(fields.String())


class Question(Schema):
    rank = fields.Integer(required=True)
    kind = fields.String(
        required=True,
        **about(
            "`merge`: two identities may be one. `member`: the first face may not belong. `travel`: see `journey`."
        ),
    )
    faces = fields.List(fields.Nested(PlacedFace), required=True)
    identities = fields.List(fields.Nested(QuestionedIdentity), required=True)
    journey = fields.Dict(**about("For `travel`: the `km` and `hours` between two faces of one identity."))
    similarity = fields.Float(required=True)
    priority = fields.Float(required=True, **about("About how many faces an answer is expected to put right."))
    yes = fields.Nested(Reply, required=True, **about("POST this to decisions if the faces are one person."))
    no = fields.Nested(Reply, required=True, **about("POST this if they are two, or the face does not belong."))


@routes.get(f"{COLLECTION}/explain", May.READ, Explanation, query=PairQuery)
def explain(collection: str, query: Document) -> Document:
    """Say why two faces are together, or apart"""
    return review.explain(g.deps, collection, **query, actor=g.actor)


@routes.get(f"{COLLECTION}/review", May.READ, page_of(Question), query=ReviewQuery)
def review_queue(collection: str, query: Document) -> Page:
    """List likely merges and doubtful members, most useful first"""
    return review.review_queue(g.deps, collection, **query, actor=g.actor)
