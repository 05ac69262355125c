"""The pages for the network of people."""

from functools import partial

from flask import g, render_template, request
from flask.typing import ResponseReturnValue

from facegraph.downloads import download
from facegraph.errors import InvalidInput
from facegraph.services import browse
from facegraph.services import network as service
from facegraph.services.access import May
from facegraph.ui import drawing
from facegraph.ui.forms import typed, whole
from facegraph.ui.routing import COLLECTION, action, go, page
from facegraph.values import Document

_DRAWN = 60
_COMMUNITIES = 12
_PHOTOS = 30
_FILES = {"graphml": ("graphml", False), "links": ("csv", False), "people": ("csv", True)}


@page(f"{COLLECTION}/network")
def network(collection: str) -> ResponseReturnValue:
    """Those who bridge most, those of one `community`, or the company of one `identity`."""
    state = service.describe_network(g.deps, collection)
    if not state["built_at"]:
        return render_template("network.html", state=state)
    paging: Document = {"limit": _DRAWN, "cursor": request.args.get("cursor"), "actor": g.actor}
    if centre := typed("identity"):
        found = service.list_links(g.deps, collection, identity=centre, **paging)
        centre = found.items[0]["source"] if found.items else centre
        ids = [centre, *(link["target"] for link in found.items)]
    else:
        found = service.list_people(g.deps, collection, community=whole("community", "The community"), **paging)
        ids = [one["id"] for one in found.items]
    people, links = service.among(g.deps, collection, ids)
    communities = service.list_communities(g.deps, collection, limit=_COMMUNITIES, actor=g.actor).items
    known = [*ids, *(id_ for one in communities for id_ in one["largest"])]
    return render_template(
        "network.html",
        state=state,
        centre=centre,
        items=found.items,
        more=found.next_cursor,
        people=people,
        links=links,
        communities=communities,
        cards=browse.identity_cards(g.deps, collection, known, faces=1, actor=g.actor),
        places=drawing.lay_out(list(people), [(link["source"], link["target"]) for link in links]),
    )


@action(f"{COLLECTION}/network/build", May.RUN)
def build_network(collection: str) -> ResponseReturnValue:
    service.request_network(g.deps, collection, typed("start"), typed("end"), actor=g.actor)
    return go(".network")


@page(f"{COLLECTION}/network/link")
def network_link(collection: str) -> ResponseReturnValue:
    ends, cursor = (typed("first"), typed("second")), request.args.get("cursor")
    found = service.link_media(g.deps, collection, *ends, limit=_PHOTOS, cursor=cursor, actor=g.actor)
    faces = browse.face_cards(g.deps, collection, (id_ for one in found.items for id_ in one["faces"]), actor=g.actor)
    cards = browse.identity_cards(g.deps, collection, ends, faces=1, actor=g.actor)
    state = service.describe_network(g.deps, collection)
    return render_template("network_link.html", found=found, faces=faces, ends=list(cards.values()), state=state)


@page(f"{COLLECTION}/network/export", May.EXPORT)
def export_network(collection: str) -> ResponseReturnValue:
    if (what := typed("what") or "graphml") not in _FILES:
        raise InvalidInput(f"The network can be had as: {', '.join(_FILES)}.")
    form, people = _FILES[what]
    write = partial(service.export_network, g.deps, collection, people=people, actor=g.actor)
    return download(f"{collection}-{'network' if form == 'graphml' else what}", form, write)
