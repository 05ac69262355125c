"""Deciding and undoing, and asking first where something is in the way."""

from flask import flash, g, render_template, request, url_for
from flask.typing import ResponseReturnValue

from facegraph.errors import Conflict, InvalidInput, PreconditionFailed
from facegraph.identities.kinds import APART, ASIDE, RULES, Kind
from facegraph.services import browse, bulk, corrections
from facegraph.services.access import May
from facegraph.ui.formats import count
from facegraph.ui.forms import typed, whole
from facegraph.ui.routing import COLLECTION, action, go_back, page
from facegraph.values import Document

# Of a kind that makes a decision for each face. They are one transaction, for which other editors wait.
_AT_ONCE = 200
_BOUND_AT_ONCE = 100_000  # a move binds each face to all of its new identity
_ROWS = 30
_FACES_A_SIDE = 3


@action(f"{COLLECTION}/decide", May.CORRECT)
def decide(collection: str) -> ResponseReturnValue:
    """`to` names an identity to move the faces to. Any other decision has its `kind`."""
    if not (typed("to") or typed("kind") in RULES):
        raise InvalidInput("Nothing was done. Go back, and press the button for what you want to do.")
    kind, faces = Kind.MOVE if typed("to") else Kind(typed("kind")), request.form.getlist("face")
    identities = [typed("to")] if typed("to") else list(dict.fromkeys(request.form.getlist("identity")))
    version = None if typed("to") else whole("version", "The version")
    details = {
        "identities": [] if kind in ASIDE else identities,
        "note": typed("note"),
        "overrule": "overrule" in request.form,
        "aware_of": request.form.getlist("aware_of"),
    }
    try:
        if RULES[kind].faces == 1 and len(faces) > 1:
            made, undo_at = _decide_each(collection, kind, faces, version, details)
        else:
            made = [
                corrections.decide(g.deps, collection, kind, faces=faces, version=version, **details, actor=g.actor)
            ]
            undo_at = url_for(".undo", decision=made[0]["id"])
    except PreconditionFailed:
        return _ask_again(collection, changed=True)
    except Conflict as conflict:
        return _ask_about(collection, conflict)
    moved = count(sum(one["moved"] or 0 for one in made), "face")
    flash(RULES[kind].done.format(faces=count(len(faces), "face"), moved=moved), undo_at)
    return go_back(url_for(".identity", id=identities[0]) if identities else url_for(".identities"))


def _decide_each(
    collection: str, kind: Kind, faces: list[str], version: int | None, details: Document
) -> tuple[list[Document], str]:
    """All or none. Gives the decisions, and the address that undoes them together."""
    most = _AT_ONCE
    if kind is Kind.MOVE and details["identities"]:
        size = browse.get_identity(g.deps, collection, details["identities"][0], actor=g.actor)["size"]
        most = max(min(most, _BOUND_AT_ONCE // max(size, 1)), 1)
    if len(faces) > most:
        raise InvalidInput(
            f"Select up to {count(most, 'face')} for this, not {len(faces):,}. A split takes any number, and what it "
            "splits off can then be merged."
        )
    items = [{"decision": {"kind": kind, "faces": [face], **details}} for face in faces]
    items[0]["decision"]["version"] = version
    done = bulk.correct_in_bulk(g.deps, collection, items, all_or_none=True, actor=g.actor)
    return [item["decision"] for item in done["items"]], url_for(".undo", bulk=done["id"])


@action(f"{COLLECTION}/undo", May.CORRECT)
def undo(collection: str) -> ResponseReturnValue:
    ids, aware_of = request.args.getlist("decision")[::-1], request.form.getlist("aware_of")
    try:
        if typed("bulk"):
            bulk.undo_bulk(g.deps, collection, typed("bulk"), actor=g.actor)
        undone = [corrections.undo(g.deps, collection, id_, aware_of=aware_of, actor=g.actor) for id_ in ids]
    except Conflict as conflict:
        return _ask_about(collection, conflict)
    apart = any(
        one["kind"] in APART and RULES[one["kind"]].takes_out and one["now_in"][0] != one["now_in"][1] for one in undone
    )
    flash("Undone." + " The faces stay apart, by their names, another decision or the last run." * apart)
    return go_back(url_for(".decision_list"))


@page(f"{COLLECTION}/decisions")
def decision_list(collection: str) -> ResponseReturnValue:
    found = corrections.list_decisions(
        g.deps, collection, limit=_ROWS, cursor=request.args.get("cursor"), actor=g.actor
    )
    return render_template("decisions.html", decisions=_illustrated(collection, found.items), more=found.next_cursor)


def _illustrated(collection: str, decisions: list[Document]) -> list[Document]:
    """Each with the `people` whom it was about, and as `shown` each side's first `faces`, `homes` and `rest`."""
    ids = [id_ for decision in decisions for side in decision["sides"] for id_ in side[:_FACES_A_SIDE]]
    faces = browse.face_cards(g.deps, collection, ids, actor=g.actor)
    people = (id_ for one in decisions for ids in (one["identities"], *one["now_in"]) for id_ in ids[:_FACES_A_SIDE])
    names = browse.names_of(g.deps, collection, people)

    def first(cards: dict[str, Document], ids: list[str]) -> list[Document]:
        return [cards[id_] for id_ in ids[:_FACES_A_SIDE] if id_ in cards]

    def shown(decision: Document) -> list[Document]:
        sides = zip(decision["sides"], decision["now_in"], decision["sizes"], strict=True)
        return [
            {"faces": first(faces, ids), "homes": first(names, homes), "rest": max(size - _FACES_A_SIDE, 0)}
            for ids, homes, size in sides
            if ids
        ]

    return [one | {"people": first(names, one["identities"]), "shown": shown(one)} for one in decisions]


def _ask_about(collection: str, conflict: Conflict) -> ResponseReturnValue:
    refused = conflict.details.get("refused", [{"status": conflict.status, "error": conflict.details}])
    if any(one["status"] == PreconditionFailed.status for one in refused):
        return _ask_again(collection, changed=True)
    errors = [one["error"] for one in refused]
    if blocked := [error for error in errors if "decisions" in error]:
        decisions = list({one["id"]: one for error in blocked for one in error["decisions"]}.values())
        able = all(error["can_overrule"] for error in blocked)
        return _ask_again(collection, decisions=_illustrated(collection, decisions), can_overrule=able)
    if surprises := {key: text for error in errors for key, text in error.get("surprises", {}).items()}:
        return _ask_again(collection, surprises=surprises)
    raise Conflict(f"Nothing was done. {errors[0]['detail']}") if "detail" in errors[0] else conflict


def _ask_again(collection: str, **reasons: object) -> ResponseReturnValue:
    """Says what was asked and what is in the way, and offers the same form once more."""
    fields = [(key, value) for key, value in request.form.items(multi=True) if key not in ("csrf_token", "version")]
    faces, people = request.form.getlist("face"), request.form.getlist("to") or request.form.getlist("identity")
    asked = {
        "kind": Kind.MOVE if typed("to") else typed("kind"),
        "faces": browse.face_cards(g.deps, collection, faces[: 2 * _FACES_A_SIDE], actor=g.actor).values(),
        "rest": max(len(faces) - 2 * _FACES_A_SIDE, 0),
        "people": browse.names_of(g.deps, collection, people).values(),
    }
    return render_template("conflict.html", fields=fields, asked=asked, **reasons), 409
