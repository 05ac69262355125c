"""Naming, deciding and undoing."""

from flask import flash, g, render_template, request, url_for
from flask.typing import ResponseReturnValue

from facegraph.errors import Conflict, Gone, InvalidInput, PreconditionFailed
from facegraph.identities.kinds import APART, ASIDE, RULES, Kind
from facegraph.identities.naming import mention
from facegraph.services import browse, corrections
from facegraph.services.access import May
from facegraph.services.core import namesakes
from facegraph.ui.formats import count
from facegraph.ui.forms import typed, whole
from facegraph.ui.identities import IDENTITY
from facegraph.ui.routing import COLLECTION, action, go_back, page
from facegraph.values import Document

# A kind that binds one face makes a decision for each. The address that undoes them must fit in the cookie.
_AT_ONCE = 50
_CANDIDATES = 8
_ROWS = 30
_TEXTS = ("name", "notes")
_FACES_A_SIDE = 3


@action(f"{IDENTITY}/edit", May.CORRECT)
def edit_identity(collection: str, id: str) -> ResponseReturnValue:
    """Saves only what the person changed. The form also brings each text as it was, under `was_`."""
    was = {field: typed(f"was_{field}") for field in _TEXTS if f"was_{field}" in request.form}
    changes = {field: typed(field) for field in _TEXTS if field in request.form and typed(field) != was.get(field)}
    try:
        corrections.edit_identity(g.deps, collection, id, changes, actor=g.actor, replacing=was)
    except (Conflict, Gone) as refusal:
        target = id if "clash" in refusal.details else refusal.details.get("heir")
        theirs = target and browse.get_identity(g.deps, collection, target, actor=g.actor)
        shown = {"mine": changes, "theirs": theirs, "merged": target != id, "reason": str(refusal)}
        return render_template("not_saved.html", **shown), refusal.status
    shared = changes.get("name") and namesakes(g.deps, collection, id, changes["name"])
    flash("Saved. Another identity has that name too: merge them if they are one person." if shared else "Saved.")
    return go_back(url_for(".identity", id=id))


@page(f"{COLLECTION}/merge", May.CORRECT)
def merge(collection: str) -> ResponseReturnValue:
    """With one identity it offers others, and with two it shows them side by side."""
    ids = list(dict.fromkeys(request.args.getlist("identity")))
    if len(ids) not in (1, 2):
        raise InvalidInput(f"A merge joins two identities, but {len(ids)} are selected. Select two.")
    for id_ in ids:
        browse.get_identity(g.deps, collection, id_, actor=g.actor)
    if len(ids) == 2:
        pair = list(browse.identity_cards(g.deps, collection, ids, faces=12, actor=g.actor).values())
        pair.sort(key=lambda card: (not card["name"], -(card["size"] or 0)))
        return render_template("merge.html", pair=pair, seen=[mention(card["id"], card["name"]) for card in pair])

    if not (wanted := typed("name")):
        found = browse.lookalikes(g.deps, collection, ids[0], limit=_CANDIDATES, actor=g.actor).items
    elif browse.kinds_of(g.deps, collection, [wanted]).get(wanted) == "Identity":
        found = [{"id": wanted}]
    else:
        found = browse.list_identities(
            g.deps, collection, sort="-size", name_contains=wanted, limit=_CANDIDATES, actor=g.actor
        ).items
    cards = browse.identity_cards(g.deps, collection, [*ids, *(one["id"] for one in found)], faces=6, actor=g.actor)
    subject = cards.pop(ids[0])
    others = [one | cards[one["id"]] for one in found if one["id"] in cards]
    return render_template("merge_candidates.html", subject=subject, others=others)


@action(f"{COLLECTION}/decide", May.CORRECT)
def decide(collection: str) -> ResponseReturnValue:
    kind, faces = typed("kind"), request.form.getlist("face")
    rule = RULES[Kind(kind)] if kind in RULES else None  # or else deciding names the fault
    one_by_one = rule and rule.faces == 1
    identities = list(dict.fromkeys(request.form.getlist("identity"))) if kind not in ASIDE else []
    version = whole("version", "The version")
    if one_by_one and not 1 <= len(faces) <= _AT_ONCE:
        raise InvalidInput(f"Select 1 to {_AT_ONCE} faces for this, not {len(faces)}. A split takes any number.")
    batches = [[face] for face in faces] if one_by_one else [faces]
    made: list[Document] = []
    try:
        for batch in batches:
            decision = corrections.decide(
                g.deps,
                collection,
                kind,
                faces=batch,
                identities=identities,
                note=typed("note"),
                overrule="overrule" in request.form,
                version=None if made else version,
                aware_of=request.form.getlist("aware_of"),
                actor=g.actor,
            )
            made.append(decision)
    except PreconditionFailed:
        return _ask_again(changed=True)
    except Conflict as conflict:
        return _ask_about(conflict, done=faces[: len(made)])
    finally:
        if made and rule:
            done = count(len(made) if one_by_one else len(faces), "face")
            moved = count(sum(one["moved"] or 0 for one in made), "face")
            flash(rule.done.format(faces=done, moved=moved), url_for(".undo", decision=[one["id"] for one in made]))
    return go_back(url_for(".identity", id=identities[0]) if identities else url_for(".identities"))


@action(f"{COLLECTION}/undo", May.CORRECT)
def undo(collection: str) -> ResponseReturnValue:
    ids, aware_of = request.args.getlist("decision")[::-1], request.form.getlist("aware_of")
    try:
        undone = [corrections.undo(g.deps, collection, id_, aware_of=aware_of, actor=g.actor) for id_ in ids]
    except Conflict as conflict:
        return _ask_about(conflict)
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
    ids = [id_ for decision in found.items for side in decision["sides"] for id_ in side[:_FACES_A_SIDE]]
    faces = browse.face_cards(g.deps, collection, ids, actor=g.actor)
    return render_template(
        "decisions.html", decisions=found.items, faces=faces, shown=_FACES_A_SIDE, more=found.next_cursor
    )


def _ask_about(conflict: Conflict, done: list[str] | None = None) -> ResponseReturnValue:
    if conflict.details.keys().isdisjoint({"decisions", "surprises"}):
        raise conflict
    return _ask_again(done, **conflict.details)


def _ask_again(done: list[str] | None = None, **reasons: object) -> ResponseReturnValue:
    """Says what is in the way, and offers the same form once more, less the faces that are `done`."""
    fields = [
        (key, value)
        for key, value in request.form.items(multi=True)
        if key not in ("csrf_token", "version") and not (key == "face" and value in (done or ()))
    ]
    return render_template("conflict.html", fields=fields, **reasons), 409
