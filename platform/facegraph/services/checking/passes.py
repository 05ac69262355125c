"""Runs the checks in order, and with `repair` mends one fault a pass."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from facegraph import store
from facegraph.errors import NotFound
from facegraph.progress import Progress, silent
from facegraph.services.checking.edges import EDGE_CHECKS
from facegraph.services.checking.faces import FACE_CHECKS
from facegraph.services.checking.identities import IDENTITY_CHECKS
from facegraph.services.checking.survey import Fault, Survey
from facegraph.services.core import Deps, audit, list_collections
from facegraph.services.jobs import held
from facegraph.store.core import update_collection
from facegraph.store.migrations import create_indexes, missing_indexes

# A later check counts on the repairs before it.
_CHECKS = (*FACE_CHECKS, *IDENTITY_CHECKS, *EDGE_CHECKS)
_EXAMPLES = 5
_MENDED_A_PASS = 10_000


@dataclass(frozen=True)
class Problem:
    collection: str | None
    what: str
    count: int
    examples: list[str]
    remedy: str | None = None  # None if `repair` sees to it
    repaired: bool = False


def check_store(
    deps: Deps, name: str | None = None, *, repair: bool = False, actor: str, progress: Progress = silent
) -> list[Problem]:
    """What is wrong with one collection, or with all of them and the store around them."""
    problems = []
    if missing := missing_indexes(deps.graph):
        problems.append(Problem(None, "indexes are missing", len(missing), missing[:_EXAMPLES], repaired=repair))
        if not repair:
            return problems  # the other checks' queries need them
        create_indexes(deps.graph)
    if name is not None:
        return problems + _check_collection(deps, name, repair, actor, progress)
    for collection in list_collections(deps):
        with suppress(NotFound):
            problems += _check_collection(deps, collection.name, repair, actor, progress)
    return problems + list(_homeless(deps))


def _check_collection(deps: Deps, name: str, repair: bool, actor: str, progress: Progress) -> list[Problem]:
    """A repair goes in passes, each of which mends one batch of the first fault that it finds."""
    mended: dict[str, Problem] = {}
    last = None
    while True:
        with held(deps, name, progress) as hold:
            faults = _faults(Survey(deps, hold, progress))
            if not repair or not (fault := next(faults, None)):
                return [*mended.values(), *(_problem(name, one) for one in faults)]
            if not fault.mend or (fault.what, fault.items) == last:
                left = replace(_problem(name, fault), remedy=fault.remedy or "Restore a backup.")
                return [*(one for one in mended.values() if one.what != fault.what), left]
            last = fault.what, fault.items
            progress("repair", 0, len(fault.items))
            batch = list(fault.items)[:_MENDED_A_PASS]
            afterwards = fault.mend(batch)
            update_collection(hold.tx, hold.collection, changed=hold.collection.seq, edits=hold.collection.edits + 1)
            audit(deps, hold.tx, actor, "collection.repair", name, what=fault.what, count=len(batch))
        if afterwards:
            afterwards()
        mended.setdefault(fault.what, replace(_problem(name, fault), repaired=True))


def _faults(survey: Survey) -> Iterator[Fault]:
    for check in _CHECKS:
        if (fault := check(survey)).items:
            yield fault
            if not fault.mend:
                return  # the vault is damaged, so nothing can be judged against it


def _problem(name: str, fault: Fault) -> Problem:
    return Problem(name, fault.what, len(fault.items), list(fault.items.values())[:_EXAMPLES], fault.remedy)


def _homeless(deps: Deps) -> Iterator[Problem]:
    """Never repaired by deleting: it may be the Collection node that went astray."""
    uids = deps.vault.uids()  # before the graph is read, since a folder is made after its collection
    with deps.graph.read() as tx:
        known = {found.uid for found in store.core.all_collections(tx)}
        nodes = store.checking.homeless_nodes(tx)
    remedy = "If a collection is missing, restore a backup. Otherwise delete them by hand."
    if nodes:
        names = [name for name, _ in nodes[:_EXAMPLES]]
        yield Problem(None, "nodes name no collection", sum(count for _, count in nodes), names, remedy)
    if folders := [uid for uid in uids if uid not in known and not deps.ledger.has_collection(uid)]:
        yield Problem(None, "vault folders belong to no collection", len(folders), folders[:_EXAMPLES], remedy)
