"""Brings up to date the scores of the identities and faces that a run did not move."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise

import numpy as np

from facegraph import store
from facegraph.parts import Bundle
from facegraph.services.runs.planning import Draft
from facegraph.services.runs.survey import decoded
from facegraph.services.runs.switching import Write
from facegraph.services.scores import TOLERANCE, Scored, stored_measures, worth_writing
from facegraph.store import Collection, Tx
from facegraph.store.membership import Step
from facegraph.values import chunks

_FACES_A_BATCH = 10_000


def score_writes(draft: Draft, scored: Scored) -> Iterator[Write]:
    """A transaction each. An identity that the run made came with its scores."""
    for part in scored.parts:
        old = int(np.searchsorted(part["labels"], len(draft.survey.ids)))
        starts = np.append(0, np.cumsum(part["sizes"][:old]))
        lots = (starts[:-1] + 4 * np.arange(old)) // _FACES_A_BATCH  # an identity costs about as much as four faces
        for first, end in pairwise([*np.unique(lots, return_index=True)[1].tolist(), old]):
            labels, (start, stop) = part["labels"][first:end].tolist(), starts[[first, end]].tolist()
            yield partial(_write, draft, scored, part, labels, slice(start, min(stop, start + 2 * _FACES_A_BATCH)))
            for rest in chunks(range(start + 2 * _FACES_A_BATCH, stop), _FACES_A_BATCH):  # of one large identity
                yield partial(_write, draft, scored, part, labels[-1:], slice(rest[0], rest[-1] + 1))


def _write(
    draft: Draft, scored: Scored, part: Bundle, labels: list[int], faces: slice, tx: Tx, collection: Collection
) -> None:
    survey, ids = draft.survey, dict(zip(labels, map(str, decoded(draft.ids, np.array(labels))), strict=True))
    stored, measures = stored_measures(tx, collection, list(ids.values())), scored.measures(labels)
    revised = {id_: worth_writing(stored[id_], measures[label]) for label, id_ in ids.items() if id_ in stored}
    qualities = np.array([(stored[id_] | revised[id_])["quality"] if id_ in stored else np.nan for id_ in ids.values()])

    rows, confidence = part["rows"][faces], part["confidence"][faces]
    identity = draft.identity[rows]
    quality = qualities[np.searchsorted(labels, identity)]
    same = (np.abs(confidence - survey.confidence[rows]) <= TOLERANCE) & (quality == survey.quality[rows])
    due = (identity == survey.identity[rows]) & ~same & ~np.isnan(quality)  # the others got theirs as they moved
    columns = rows[due].tolist(), map(ids.__getitem__, identity[due].tolist()), confidence[due].tolist()
    step = Step(
        score_identities=[{"id": id_, **new} for id_, new in revised.items() if new],
        score_faces=list(zip(*columns, quality[due].tolist(), strict=True)),
    )
    store.membership.write_step(tx, collection, step, None)
