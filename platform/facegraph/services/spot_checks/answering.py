"""Shows a spot check's pairs, and records the answers."""

from collections.abc import Mapping

from facegraph import store
from facegraph.errors import InvalidInput, NotFound
from facegraph.services.core import DEFAULT_LIMIT, Cursors, Deps, Page, audit, audit_read, get_collection, locked
from facegraph.services.spot_checks.results import describe, find_check
from facegraph.store.spot_checks import Answer
from facegraph.values import Document


def list_pairs(
    deps: Deps,
    name: str,
    id_: str,
    *,
    unanswered: bool = False,
    start: int = 1,
    limit: int = DEFAULT_LIMIT,
    cursor: str | None = None,
    actor: str,
) -> Page:
    """From the number `start`. A pair does not say whether its faces share an identity, which would sway the answer."""
    with deps.graph.read() as tx:
        collection = get_collection(tx, name)
        check, cursors = find_check(tx, collection, id_), Cursors(deps, "spot-check", collection.uid, id_, unanswered)
        after = cursors.read(cursor, start - 1)
        every = store.spot_checks.pairs(tx, name, id_, check.rows)
        found = [pair for pair in every if pair.number > after and not (unanswered and pair.answer)][: limit + 1]
        pairs = {pair.number: pair for pair in found}
        rows = sorted({check.firsts[number - 1] for number in pairs})
        items = [
            pairs[number].pick("number", "answer", "by") | {"faces": [face.pick("id", "metadata") for face in faces]}
            for number, *faces in store.spot_checks.pair_faces(tx, name, id_, rows, list(pairs))
        ]
    page = cursors.page(items, limit, lambda item: item["number"])
    shown = [face["id"] for item in page.items for face in item["faces"]]
    audit_read(deps, actor, "spot_check.read", name, id=id_, faces=shown)
    return page


def answer_pairs(deps: Deps, name: str, id_: str, answers: Mapping[int, str], *, actor: str) -> Document:
    """All are recorded, or none. A later answer replaces an earlier one."""
    if unknown := set(answers.values()) - set(Answer):
        raise InvalidInput(f"{min(unknown)!r:.80} is no answer. Choose from: {', '.join(Answer)}.")
    deps.require_space()
    with locked(deps, name) as (tx, collection):
        check = find_check(tx, collection, id_)
        if absent := answers.keys() - {pair.number for pair in store.spot_checks.pairs(tx, name, id_, check.rows)}:
            raise NotFound(f"The spot check {id_} has no pair {min(absent)}. One of its faces may have been erased.")
        items = [(check.firsts[number - 1], number, Answer(answer)) for number, answer in answers.items()]
        store.spot_checks.answer(tx, name, id_, items, actor)
        audit(deps, tx, actor, "spot_check.answer", name, id=id_, pairs=sorted(answers))
        return describe(tx, collection, check)
