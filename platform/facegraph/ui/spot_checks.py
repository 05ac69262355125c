"""Spot checks: one pair at a time, and then the figures."""

from flask import g, render_template, request
from flask.typing import ResponseReturnValue

from facegraph.errors import InvalidInput
from facegraph.services import browse, spot_checks
from facegraph.services.access import May
from facegraph.ui.forms import typed, whole
from facegraph.ui.routing import COLLECTION, action, go, page

_CHECKS = f"{COLLECTION}/spot-checks"


@page(_CHECKS)
def spot_check_list(collection: str, error: str | None = None) -> ResponseReturnValue:
    found = spot_checks.list_spot_checks(g.deps, collection, limit=20, cursor=request.args.get("cursor"))
    return render_template("spot_checks.html", checks=found, error=error), 422 if error else 200


@action(_CHECKS, May.CORRECT)
def start_spot_check(collection: str) -> ResponseReturnValue:
    try:
        pairs, key, values = whole("pairs", "The number of pairs"), typed("key") or None, typed("values").splitlines()
        check = spot_checks.start_spot_check(
            g.deps, collection, pairs=pairs, key=key, values=list(filter(None, values)), actor=g.actor
        )
    except InvalidInput as error:
        return spot_check_list(collection, str(error))
    return go(".spot_check", id=check["id"])


@page(f"{_CHECKS}/<id>")
def spot_check(collection: str, id: str) -> ResponseReturnValue:
    """The next unanswered pair, or the one asked for. The figures would sway the answers, so they come last."""
    check, number = spot_checks.get_spot_check(g.deps, collection, id), whole("pair", "The pair")
    pairs = []
    if g.token.can(May.CORRECT) and "results" not in request.args:
        pairs = spot_checks.list_pairs(
            g.deps, collection, id, unanswered=not number, start=number or 1, limit=1, actor=g.actor
        ).items
    if not pairs:
        return render_template("spot_check.html", check=check, pair=None)
    cards = browse.face_cards(g.deps, collection, (face["id"] for face in pairs[0]["faces"]), actor=g.actor)
    return render_template("spot_check.html", check=check, pair=pairs[0], cards=cards)


@action(f"{_CHECKS}/<id>/answers", May.CORRECT)
def answer_spot_check(collection: str, id: str) -> ResponseReturnValue:
    spot_checks.answer_pairs(g.deps, collection, id, {whole("pair", "The pair") or 0: typed("answer")}, actor=g.actor)
    return go(".spot_check", id=id)


@action(f"{_CHECKS}/<id>/remove", May.CORRECT)
def remove_spot_check(collection: str, id: str) -> ResponseReturnValue:
    spot_checks.remove_spot_check(g.deps, collection, id, actor=g.actor)
    return go(".spot_check_list")
