"""Has the identities of a run's plan scored: all of them, or only those that a change can have reached."""

import numpy as np

from facegraph import store
from facegraph.clustering.base import Mask
from facegraph.clustering.pipeline import Outcome
from facegraph.neighbours import FaceGraph
from facegraph.parts import Made, blocks
from facegraph.services.runs.lists import places_by_row
from facegraph.services.runs.planning import Draft
from facegraph.services.runs.travel import TRAVEL, with_travel
from facegraph.services.runs.workshop import RunWorkshop
from facegraph.services.scores import Brief, Scored, score_in_parts
from facegraph.store.vault import Arrays


def score_draft(draft: Draft, graph: FaceGraph, outcome: Outcome, incremental: bool) -> None:
    """The review queue is kept as the bundle "review" of the draft's basis."""
    shop, collection = draft.shop, draft.shop.collection
    last = shop.folder.load(collection.lists) if incremental and collection.scored_k == collection.stored_k else None
    last_questions = shop.folder.load(collection.review) if last else None

    def brief() -> Brief:
        rows, photo = shop.rows, shop["faces"].get("photo")
        wanted = _reached(draft, graph, outcome.used, last) if last and last_questions else None
        given = graph, draft.identity[rows].astype(np.int64), outcome.used, outcome.calibration, rows
        return Brief(*given, collection.stored_k, draft.vouched, photo, draft.survey.marks[rows], wanted)

    def review() -> Made:
        if not last_questions:
            return scored.questions(draft.identity)
        # A question that only rescored faces could raise has been raised again, if it still stands.
        anew = ~np.isnan(scored.confidence(draft.basis.rows))
        first, second = last_questions["first"], last_questions["second"]
        kept = ~(anew[first] & anew[second]) & (np.minimum(draft.identity[first], draft.identity[second]) >= 0)
        kept &= last_questions["kind"] != TRAVEL  # those are all raised afresh
        return scored.questions(draft.identity, {name: column[kept] for name, column in last_questions.items()})

    shop.report("score")
    scored = score_in_parts(shop, draft.basis.bundle("score"), brief)
    shop.once(draft.basis.bundle("review"), lambda: with_travel(shop, review(), draft.identity))


def scores_of(draft: Draft) -> Scored:
    return Scored.kept(draft.shop, draft.basis.bundle("score"))


def _reached(draft: Draft, graph: FaceGraph, used: Mask, last: Arrays) -> Mask:
    """The faces of each identity that is stale, or in which a face's membership, list or edges may have changed."""
    shop, survey, rows = draft.shop, draft.survey, draft.shop.rows
    changed = (draft.group[rows] >= 0) | (survey.marks[rows] <= 0) | _other_lists(shop, graph, used, last)
    with shop.deps.graph.read() as tx:
        stale = survey.numbers(store.runs.stale_ids(tx, shop.collection.name))
    identity = draft.identity[rows]
    reached = np.zeros(len(draft.ids) + 1, bool)
    reached[identity[changed]] = reached[stale] = True
    reached[-1] = False
    return np.asarray(changed | reached[identity])


def _other_lists(shop: RunWorkshop, graph: FaceGraph, used: Mask, last: Arrays) -> Mask:
    """Whether each face's list, or which of its edges are used, differs from the last run's."""
    old_rows, changed = np.asarray(last["rows"]), np.ones(graph.n, bool)
    if last["neighbours"].shape[1] != graph.k:
        return changed
    now = np.append(places_by_row(shop)[old_rows], np.int32(-1))  # the last entry keeps -1, an erased neighbour
    same_places = np.array_equal(now[:-1], np.arange(len(old_rows)))
    for block in blocks(len(old_rows), graph.k):
        faces, listed = now[:-1][block], last["neighbours"][block]
        differs = (listed if same_places else now[listed]) != graph.neighbours[faces]
        differs |= last["used"][block] != used[faces]
        changed[faces[faces >= 0]] = differs.any(axis=1)[faces >= 0]
    return changed
