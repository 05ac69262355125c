"""Takes a run up to the point from which it can only roll forward."""

from functools import partial

from facegraph import store
from facegraph.clustering.options import Options, neighbour_count
from facegraph.errors import InvalidInput, Unavailable
from facegraph.parts import Bundle
from facegraph.services.core import Deps, get_collection, read_collection
from facegraph.services.jobs import Cancelled, Reporter, Superseded, announce_job, claimed, end_job, free_collection
from facegraph.services.runs.attempt import Outdated, faces_of, require_current, take_snapshot
from facegraph.services.runs.lists import neighbour_lists
from facegraph.services.runs.outcome import estimate_of, facts_of, run_outcome
from facegraph.services.runs.planning import Draft, draw_up
from facegraph.services.runs.publishing import begin_publishing, publish
from facegraph.services.runs.requests import find_run, published_at
from facegraph.services.runs.scoring import score_draft
from facegraph.services.runs.workshop import RunWorkshop
from facegraph.store import Collection, Phase
from facegraph.store.core import set_phase
from facegraph.store.jobs import Basis, JobStatus, Run, Snapshot
from facegraph.store.membership import Binding
from facegraph.values import Document

_BYTES_A_NEIGHBOUR = 50  # in the lists, and in the working files of the search and the method
_BYTES_AN_EDGE = 100  # in Neo4j and in the run's bundles
_BYTES_A_NEW_FACE = 500


def execute_run(deps: Deps, claim: Run) -> None:
    report = Reporter(deps, claim)
    while not claim.committed:
        report.check = None
        snapshot, collection = take_snapshot(deps, claim)
        try:
            if not _prepare(deps, claim, collection, snapshot, report):
                return
            break
        except (Cancelled, Superseded, Unavailable):
            raise
        except Exception as error:
            # An erasure zeroes vectors and removes files under the run, which can fail in any way.
            if read_collection(deps, claim.collection).erasures == snapshot.erasures:
                if isinstance(error, Outdated):
                    raise InvalidInput("Faces were deleted from the graph by hand. Run `facegraph check`.") from error
                raise
    report.check = None
    publish(deps, claim, report)


def _prepare(deps: Deps, claim: Run, collection: Collection, snapshot: Snapshot, report: Reporter) -> bool:
    """Says whether the run has committed. If not, it has ended or waits for approval."""
    report.check = lambda tx: require_current(snapshot, get_collection(tx, collection.name))
    report("prepare")
    options = Options(**claim.params.options, model=collection.model)
    faces = faces_of(deps, collection, snapshot)
    rows, k = faces["rows"], max(neighbour_count(options), collection.stored_k)
    if not len(rows):
        raise InvalidInput(f"The collection {collection.name!r} has no faces to cluster. Import some first.")
    new = max(len(rows) - collection.clustered_rows, 0)
    scratch = _BYTES_A_NEIGHBOUR * k * len(rows)
    deps.require_space(scratch + new * (collection.stored_k * _BYTES_AN_EDGE + _BYTES_A_NEW_FACE))

    shop = RunWorkshop(deps, claim, collection, snapshot, report)
    graph = neighbour_lists(shop, claim, k)
    outcome, incremental = run_outcome(shop, claim, graph, options, partial(_standing, deps, collection))
    basis, as_of = _begin_planning(deps, claim, snapshot)
    draft = draw_up(shop, basis, outcome.labels, as_of)
    estimated = shop.once(basis.bundle("estimate"), lambda: Bundle(found=estimate_of(graph, draft.identity[rows])))
    judged = estimated.documents["found"]
    facts = facts_of(shop, claim.params, draft.counts, judged, outcome, incremental, _standing(deps, collection))
    if (reason := _needs_approval(claim, collection, draft)) or claim.params.dry_run:
        facts |= {"result": draft.preview, "moves": _keep_moves(claim, draft) if reason else None}
        _stop_short(deps, claim, facts, report, reason)
        return False

    score_draft(draft, graph, outcome, incremental)
    begin_publishing(draft, claim, facts, outcome.calibration)
    shop.discard("vectors")
    return True


def _standing(deps: Deps, collection: Collection) -> list[Binding]:
    with deps.graph.read() as tx:
        return store.membership.standing_decisions(tx, collection.name)


def _begin_planning(deps: Deps, claim: Run, snapshot: Snapshot) -> tuple[Basis, int | None]:
    """The plan's basis, which lasts for as long as the phase does, and the seq that a rollback goes back to."""
    with claimed(deps, claim) as (tx, collection):
        require_current(snapshot, collection)
        basis = find_run(tx, collection, claim.id).basis
        if not basis or collection.phase is not Phase.PLANNING:
            basis = Basis(collection.seq, collection.rows)
            store.jobs.update(tx, claim.id, basis=basis)
            set_phase(tx, collection, Phase.PLANNING, claim.id)
        target = claim.params.rollback_to
        return basis, published_at(tx, collection, target) if target else None


def _needs_approval(claim: Run, collection: Collection, draft: Draft) -> str | None:
    if not claim.schedule or claim.approved_by:
        return None
    if named_splits := draft.preview["named_splits"]:
        return f"It would split the named identities {', '.join(named_splits[:10])}."
    moved, earlier = draft.counts["moved"], draft.counts["faces"] - draft.counts["placed"]
    if moved > collection.approval_share * earlier:
        return f"It would move {moved:,} of {earlier:,} faces, which is over {collection.approval_share:.1%}."
    return None


def _keep_moves(claim: Run, draft: Draft) -> str:
    """Each row's identity before and after, as a place in `ids`, of which those from `known` on are new."""
    before, name = draft.survey.identity.clip(min=-1), f"{claim.id}.{draft.basis.bundle('moves')}"
    arrays = {"before": before, "after": draft.identity, "ids": draft.ids, "confirmed": draft.confirmed}
    draft.shop.folder.save(name, arrays, known=len(draft.survey.ids), erasures=draft.shop.snapshot.erasures)
    return name


def _stop_short(deps: Deps, claim: Run, facts: Document, report: Reporter, reason: str | None) -> None:
    """End a dry run, or leave a run to wait for approval for the given reason."""
    with claimed(deps, claim) as (tx, _):
        store.jobs.update(tx, claim.id, **facts, timings=report.timings())
        if reason is None:
            end_job(deps, tx, claim, JobStatus.SUCCEEDED)
        else:
            store.jobs.update(
                tx, claim.id, status=JobStatus.AWAITING_APPROVAL, reason=reason, lease=None, stage=None, tries=0
            )
            announce_job(tx, claim, JobStatus.AWAITING_APPROVAL)
            free_collection(deps, tx, claim)
