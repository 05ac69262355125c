"""Finds spot checks, and says what their answers show so far."""

from collections import defaultdict
from dataclasses import asdict

from facegraph import store
from facegraph.accuracy.intervals import figures
from facegraph.errors import NotFound
from facegraph.services.core import DEFAULT_LIMIT, NEWEST, Cursors, Deps, Page, audit, get_collection, locked, storable
from facegraph.store import Collection, Tx
from facegraph.store.spot_checks import Answer, Pair, SpotCheck
from facegraph.values import Document


def get_spot_check(deps: Deps, name: str, id_: str) -> Document:
    with deps.graph.read() as tx:
        collection = get_collection(tx, name)
        return describe(tx, collection, find_check(tx, collection, id_))


def list_spot_checks(deps: Deps, name: str, *, limit: int = DEFAULT_LIMIT, cursor: str | None = None) -> Page:
    """Newest first."""
    with deps.graph.read() as tx:
        collection = get_collection(tx, name)
        cursors = Cursors(deps, "spot-checks", collection.uid)
        before = cursors.read(cursor, NEWEST)
        found = [check for check in store.spot_checks.of_collection(tx, name) if check.seq < before]
        items = [describe(tx, collection, check) for check in found[: limit + 1]]
    return cursors.page(items, limit, lambda item: item["seq"])


def remove_spot_check(deps: Deps, name: str, id_: str, *, actor: str) -> None:
    with locked(deps, name) as (tx, collection):
        store.spot_checks.delete(tx, name, id_, find_check(tx, collection, id_).rows)
        audit(deps, tx, actor, "spot_check.remove", name, id=id_)


def find_check(tx: Tx, collection: Collection, id_: str) -> SpotCheck:
    if not (storable(id_) and (found := store.spot_checks.find(tx, collection.name, id_))):
        raise NotFound(f"The collection {collection.name!r} has no spot check {id_!r:.80}. List them to find its id.")
    return found


def describe(tx: Tx, collection: Collection, check: SpotCheck) -> Document:
    pairs, groups = store.spot_checks.pairs(tx, collection.name, check.id, check.rows), defaultdict(list)
    for pair in pairs:
        groups[pair.group].append(pair)
    results = []
    for group, own in sorted(groups.items(), key=lambda item: item[1][0].value or ""):
        told = [pair for pair in own if pair.answer in (Answer.SAME, Answer.DIFFERENT)]
        found = figures(check.frames[group], [(pair.band, pair.times, pair.answer is Answer.SAME) for pair in told])
        precision, recall = (figure and asdict(figure) for figure in found)
        results.append({"value": own[0].value, **_counts(own), "precision": precision, "recall": recall})
    return check.pick("id", "seq", "by", "created_at", "key", "run") | {
        **_counts(pairs),
        "outdated": (check.epoch, check.edits) != (collection.epoch, collection.edits),
        "results": results,
    }


def _counts(pairs: list[Pair]) -> Document:
    answers = [pair.answer for pair in pairs if pair.answer]
    return {"pairs": len(pairs), "answered": len(answers), "unsure": answers.count(Answer.UNSURE)}
