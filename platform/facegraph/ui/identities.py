"""The pages that browse identities and look into one."""

import base64
import hashlib
from datetime import UTC, datetime

from flask import g, make_response, render_template, request
from flask.typing import ResponseReturnValue
from markupsafe import Markup

from facegraph.services import browse, corrections, history
from facegraph.services.core import audit_read
from facegraph.ui import drawing
from facegraph.ui.formats import called
from facegraph.ui.forms import typed, whole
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


@page(COLLECTION)
def identities(collection: str) -> ResponseReturnValue:
    found = browse.list_identities(
        g.deps,
        collection,
        sort=typed("sort") or "-size",
        min_size=whole("least", "The fewest faces") or 1,
        name_contains=typed("name") or None,
        limit=_CARDS,
        cursor=request.args.get("cursor"),
        actor=g.actor,
    )
    cards = browse.identity_cards(g.deps, collection, (item["id"] for item in found.items), faces=3, actor=g.actor)
    return render_template("identities.html", cards=cards.values(), more=found.next_cursor, orders=ORDERS)


@page(IDENTITY)
def identity(collection: str, id: str) -> ResponseReturnValue:
    subject, doubts = _subject(collection, id), request.args.get("order") == "doubtful"
    read = browse.least_certain if doubts else browse.identity_faces
    found = read(g.deps, collection, id, limit=_FACES, cursor=request.args.get("cursor"), actor=g.actor)
    faces = _faces(collection, found.items)
    if not doubts:
        faces.sort(key=lambda face: -(face["confidence"] or 0))
    return render_template("identity_faces.html", **subject, faces=faces, more=found.next_cursor)


@page(f"{IDENTITY}/company")
def company(collection: str, id: str) -> ResponseReturnValue:
    subject, cursor = _subject(collection, id), request.args.get("cursor")
    found = browse.companions(g.deps, collection, id, limit=_CARDS, cursor=cursor, actor=g.actor)
    others = _with_cards(collection, found.items)
    return render_template("identity_company.html", **subject, others=others, more=found.next_cursor)


@page(f"{IDENTITY}/timeline")
def timeline(collection: str, id: str) -> ResponseReturnValue:
    subject, cursor = _subject(collection, id), request.args.get("cursor")
    found = browse.sightings(g.deps, collection, id, limit=_ROWS, cursor=cursor, actor=g.actor)
    chart = drawing.days(browse.days_seen(g.deps, collection, id))
    faces = _faces(collection, found.items)
    return render_template("identity_timeline.html", **subject, faces=faces, chart=chart, more=found.next_cursor)


@page(f"{IDENTITY}/history")
def identity_history(collection: str, id: str) -> ResponseReturnValue:
    subject, cursor = _subject(collection, id), request.args.get("cursor")
    found = history.identity_history(g.deps, collection, id, limit=_ROWS, cursor=cursor, actor=g.actor)
    made = [event["cause"] for event in found.items if event["kind"] == "decision" and event["decision"]]
    decisions = {id_: corrections.get_decision(g.deps, collection, id_) for id_ in made}
    return render_template(
        "identity_history.html", **subject, events=found.items, decisions=decisions, more=found.next_cursor
    )


@page(f"{IDENTITY}/graph")
def graph(collection: str, id: str) -> ResponseReturnValue:
    subject = _subject(collection, id)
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
    subject = _subject(collection, id)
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
            others=_with_cards(collection, others.items),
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


def _subject(collection: str, id: str) -> Document:
    """What the head of each of an identity's pages shows."""
    found = browse.get_identity(g.deps, collection, id, actor=g.actor)
    cards = browse.identity_cards(g.deps, collection, [id, *found["successors"][:_CARDS]], faces=1, actor=g.actor)
    found |= {key: value for key, value in cards.pop(id).items() if key in ("faces", "stale")}
    return {"identity": found, "successors": cards.values(), "title": called(found)}


def _faces(collection: str, items: list[Document]) -> list[Document]:
    return list(browse.face_cards(g.deps, collection, (item["id"] for item in items), actor=g.actor).values())


def _with_cards(collection: str, items: list[Document]) -> list[Document]:
    cards = browse.identity_cards(g.deps, collection, (item["id"] for item in items), faces=1, actor=g.actor)
    return [item | cards[item["id"]] for item in items if item["id"] in cards]
