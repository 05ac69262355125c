"""Links between collections: each pair of identities side by side, to confirm or reject."""

from collections import defaultdict

from flask import flash, g, render_template, request, url_for
from flask.typing import ResponseReturnValue

from facegraph.errors import InvalidInput
from facegraph.services import browse, links
from facegraph.services.access import May
from facegraph.store.links import LinkStatus
from facegraph.ui.forms import typed
from facegraph.ui.routing import action, go_back, page

_PAIRS = 10
_DONE = {LinkStatus.CONFIRMED: "Linked as one person.", LinkStatus.REJECTED: "Marked as different people."}


@page("/links")
def link_list() -> ResponseReturnValue:
    """Of all collections, or of one `home`, or of an `identity` there."""
    status, home = typed("status") or LinkStatus.SUGGESTED, typed("home") or None
    if status not in list(LinkStatus):
        raise InvalidInput(f"A link is {', '.join(LinkStatus)}, and never {status!r:.40}.")
    if home:
        g.token.require_collection(home)
    wanted = {"status": status, "collection": home, "identity": typed("identity") or None}
    found = links.list_links(
        g.deps, g.token.sees, **wanted, limit=_PAIRS, cursor=request.args.get("cursor"), actor=g.actor
    )
    ids = defaultdict(list)
    for side in (link[end] for link in found.items for end in ("first", "second")):
        ids[side["collection"]].append(side["identity"])
    cards = {name: browse.identity_cards(g.deps, name, own, faces=4, actor=g.actor) for name, own in ids.items()}
    return render_template("links.html", links=found.items, cards=cards, status=status, more=found.next_cursor)


@action("/links", May.CORRECT)
def judge_link() -> ResponseReturnValue:
    """A `link`, or else two sides, each a `home` and an `identity`."""
    if (status := typed("status")) not in _DONE:
        raise InvalidInput("Nothing was done. Say whether the two are one person.")
    if typed("link"):
        link = links.judge_link(g.deps, typed("link"), status, g.token.sees, actor=g.actor)
    else:
        homes, ids = request.form.getlist("home"), request.form.getlist("identity")
        if not len(homes) == len(ids) == 2:
            raise InvalidInput("A link joins two identities. Search with one, and link it to a result.")
        for home in homes:
            g.token.require_collection(home)
        first, second = ({"collection": home, "identity": id_} for home, id_ in zip(homes, ids, strict=True))
        link = links.make_link(g.deps, first, second, g.token.sees, status=status, actor=g.actor)
    flash(_DONE[LinkStatus(status)], url_for(".undo_link", id=link["id"]))
    return go_back(url_for(".link_list", status=status))


@action("/links/<id>/undo", May.CORRECT)
def undo_link(id: str) -> ResponseReturnValue:
    links.undo_link(g.deps, id, g.token.sees, actor=g.actor)
    flash("Undone.")
    return go_back(url_for(".link_list"))
