"""Erases many faces, identities and media items as one erasure."""

from collections.abc import Sequence

from facegraph.errors import FacegraphError
from facegraph.services.bulk.answers import check_count, refusal, tally
from facegraph.services.core import Deps, Visible, upkeep
from facegraph.services.erasure import NOTHING, Subject, begin_erasing, finish_erasing, rows_of
from facegraph.services.links import linked_to
from facegraph.values import Document


def erase_in_bulk(
    deps: Deps, name: str, items: Sequence[Document], visible: Visible, *, all_or_none: bool = False, actor: str
) -> Document:
    """An item has one of `face`, `identity` and `media`. An identity's answer lists the `linked` ones, which stay."""
    check_count(items)
    doomed, answers = {}, []
    with upkeep(deps, name, settled=True) as (tx, collection):
        for subject in (Subject(*pair) for item in items for pair in item.items()):
            try:
                doomed[subject] = rows_of(tx, collection, subject)
            except FacegraphError as error:
                answers.append(refusal(error))
                continue
            linked = {"linked": linked_to(tx, name, subject.id, visible)} if subject.kind == "identity" else {}
            answers.append({"status": 200, "faces": len(doomed[subject]), **linked})
        counted = tally(answers, all_or_none)
        claim = begin_erasing(deps, tx, collection, doomed, actor=actor) if doomed else None
    return counted | {"erased": finish_erasing(deps, claim) if claim else dict(NOTHING)}
