"""The pages that browse identities and look into one."""

import base64
import hashlib
from datetime import UTC, datetime

from flask import g, make_response, render_template, request
from flask.typing import ResponseReturnValue
from markupsafe import Markup

from facegraph.errors import InvalidInput
from facegraph.metrics import is_judged
from facegraph.services import browse, corrections, links
from facegraph.services.core import audit_read
from facegraph.ui import drawing
from facegraph.ui.formats import called
from facegraph.ui.forms import typed, whole
from facegraph.ui.people import with_cards
from facegraph.ui.routing import COLLECTION, page, pages
from facegraph.values import Document

IDENTITY = f"{COLLECTION}/identities/<id>"
ORDERS = {
    "-size": "Largest first",
    "size": "Smallest first",
    "-quality": "Best quality first",
    "quality": "Worst quality first",
    "name": "By name",
}

_CARDS = 30
_FACES = 48
_ROWS = 30
_REPORT_FACES = 200
_BEYOND_DOUBT = 0.95  # for a lower quality, a reason is sought


@page(COLLECTION)
def identities(collection: str) -> ResponseReturnValue:
    key, equals, value = typed("having").partition("=")
    if key and not equals:
        raise InvalidInput(f"Write the metadata to look for as KEY=VALUE, such as {key:.40}=7.")
    filters: Document = {
        "min_size": whole("least", "The fewest faces") or 1,
        "called": typed("name") or None,
        "metadata": {key.strip(): [value.strip()]} if key else None,
    }
    sort, cursor = typed("sort") or "-size", request.args.get("cursor")
    found = browse.list_identities(g.deps, collection, sort=sort, limit=_CARDS, cursor=cursor, actor=g.actor, **filters)
    matching = None
    if filters["min_size"] > 1 or filters["called"] or key:
        whole_list = not (cursor or found.next_cursor)
        matching = len(found.items) if whole_list else browse.count_identities(g.deps, collection, **filters)
    cards = with_cards(collection, found.items, 3)
    return render_template("identities.html", cards=cards, more=found.next_cursor, orders=ORDERS, matching=matching)


@page(IDENTITY)
def identity(collection: str, id: str) -> ResponseReturnValue:
    subject, doubts = subject_of(collection, id), request.args.get("order") == "doubtful"
    read = browse.least_certain if doubts else browse.identity_faces
    found = read(g.deps, collection, id, limit=_FACES, cursor=request.args.get("cursor"), actor=g.actor)
    faces = _faces(collection, found.items)
    if not doubts:
        faces.sort(key=lambda face: -(face["confidence"] or 0))
    return render_template("identity_faces.html", **subject, faces=faces, more=found.next_cursor)


@page(f"{IDENTITY}/company")
def company(collection: str, id: str) -> ResponseReturnValue:
    subject, cursor = subject_of(collection, id), request.args.get("cursor")
    found = browse.companions(g.deps, collection, id, limit=_CARDS, cursor=cursor, actor=g.actor)
    others = with_cards(collection, found.items, 1)
    return render_template("identity_company.html", **subject, others=others, more=found.next_cursor)


@page(f"{IDENTITY}/timeline")
def timeline(collection: str, id: str) -> ResponseReturnValue:
    subject, cursor = subject_of(collection, id), request.args.get("cursor")
    found = browse.sightings(g.deps, collection, id, limit=_ROWS, cursor=cursor, actor=g.actor)
    chart = drawing.days(browse.days_seen(g.deps, collection, id))
    faces = _faces(collection, found.items)
    return render_template("identity_timeline.html", **subject, faces=faces, chart=chart, more=found.next_cursor)


@page(f"{IDENTITY}/graph")
def graph(collection: str, id: str) -> ResponseReturnValue:
    subject = subject_of(collection, id)
    found = browse.neighbourhood(g.deps, collection, id, actor=g.actor)
    faces = browse.face_cards(g.deps, collection, [*found.members, *found.others], actor=g.actor)
    edges = [edge for edge in found.edges if {edge.source, edge.target} <= faces.keys()]
    places = drawing.lay_out(list(faces), [(edge.source, edge.target) for edge in edges])
    return render_template(
        "identity_graph.html", **subject, faces=faces, edges=edges, places=places, drawn=len(found.members)
    )


@page(f"{IDENTITY}/report")
def report(collection: str, id: str) -> ResponseReturnValue:
    """One file with its pictures and style inside, so a saved copy needs no server."""
    subject = subject_of(collection, id)
    # The least certain faces are the ones that a reader must not be spared.
    found = browse.least_certain(g.deps, collection, id, limit=_REPORT_FACES, actor=g.actor)
    others = browse.companions(g.deps, collection, id, limit=_CARDS, actor=g.actor)
    decisions = corrections.list_decisions(g.deps, collection, identity=id, limit=_ROWS, actor=g.actor)
    with pages.open_resource("static/report.css", "r") as file:
        style = file.read()
    g.inline_style = f"'sha256-{base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()}'"
    saved = "download" in request.args
    response = make_response(
        render_template(
            "identity_report.html",
            **subject,
            faces=_faces(collection, found.items[::-1]),
            others=with_cards(collection, others.items, 1),
            more_others=others.next_cursor,
            decisions=decisions,
            days=browse.days_seen(g.deps, collection, id),
            now=datetime.now(UTC),
            style=Markup(style),
            saved=saved,
        )
    )
    audit_read(g.deps, g.actor, "identity.report", collection, identity=id)
    if saved:
        response.headers.set("Content-Disposition", "attachment", filename=f"identity-{id}.html")
    return response


def subject_of(collection: str, id: str) -> Document:
    """What the head of each of an identity's pages shows."""
    found = browse.get_identity(g.deps, collection, id, actor=g.actor)
    cards = browse.identity_cards(g.deps, collection, [id, *found["successors"][:_CARDS]], faces=1, actor=g.actor)
    found |= {key: value for key, value in cards.pop(id).items() if key in ("faces", "stale")}
    shown: Document = {"identity": found, "successors": cards.values(), "title": called(found)}
    if is_judged(found["quality"]) and found["quality"] < _BEYOND_DOUBT and not found["stale"]:
        shown["rival"] = browse.close_rival(g.deps, collection, id)
    if g.collection.has_links:
        shown["links"] = links.list_links(
            g.deps, g.token.sees, collection=collection, identity=id, limit=_ROWS, actor=g.actor
        ).items
    return shown


def _faces(collection: str, items: list[Document]) -> list[Document]:
    return list(browse.face_cards(g.deps, collection, (item["id"] for item in items), actor=g.actor).values())
