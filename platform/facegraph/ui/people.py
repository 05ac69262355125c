"""Finding a person to merge with, or to move faces to."""

from flask import g, render_template, request
from flask.typing import ResponseReturnValue

from facegraph.errors import InvalidInput
from facegraph.identities.naming import mention
from facegraph.services import browse
from facegraph.services.access import May
from facegraph.services.search import face_probe, search_one, within
from facegraph.ui.forms import typed
from facegraph.ui.routing import COLLECTION, action, page
from facegraph.values import Document

_OFFERED = 12


def people_called(collection: str, text: str, faces: int = 6) -> list[Document]:
    """The cards of the largest that fit a name or an id. The last has `more` if some are left out."""
    found = browse.list_identities(g.deps, collection, sort="-size", called=text, limit=_OFFERED, actor=g.actor)
    cards = with_cards(collection, found.items, faces)
    return cards[:-1] + [card | {"more": bool(found.next_cursor)} for card in cards[-1:]]


def with_cards(collection: str, items: list[Document], faces: int) -> list[Document]:
    cards = browse.identity_cards(g.deps, collection, (item["id"] for item in items), faces=faces, actor=g.actor)
    return [item | cards[item["id"]] for item in items if item["id"] in cards]


@page(f"{COLLECTION}/merge", May.CORRECT)
def merge(collection: str) -> ResponseReturnValue:
    """With one identity it offers others, and with two it shows them side by side."""
    ids = list(dict.fromkeys(request.args.getlist("identity")))
    if len(ids) not in (1, 2):
        raise InvalidInput(f"A merge joins two identities, but {len(ids)} are selected. Select two.")
    chosen = [browse.get_identity(g.deps, collection, id_, actor=g.actor) for id_ in ids]
    if len(ids) == 2:
        pair = sorted(with_cards(collection, chosen, 12), key=lambda card: (not card["name"], -(card["size"] or 0)))
        return render_template("merge.html", pair=pair, seen=[mention(card["id"], card["name"]) for card in pair])
    if called := typed("name"):
        others = people_called(collection, called)
    else:
        alike = browse.lookalikes(g.deps, collection, ids[0], limit=_OFFERED, actor=g.actor)
        others = with_cards(collection, alike.items, 6)
    [subject] = with_cards(collection, chosen, 6)
    others = [other for other in others if other["id"] != ids[0]]
    return render_template("merge_candidates.html", subject=subject, others=others)


@action(f"{COLLECTION}/destinations", May.CORRECT)
def destinations(collection: str) -> ResponseReturnValue:
    """For the dialog that moves faces: whoever is `called` so, or else those most `like` one of the faces."""
    if called := typed("called"):
        found = people_called(collection, called, faces=3)
    else:
        probe = face_probe(g.deps, collection, typed("like"))
        found = with_cards(collection, search_one(g.deps, within(g.deps, collection), probe, actor=g.actor)["items"], 3)
    return render_template("destinations.html", people=[one for one in found if one["id"] != typed("from")])
