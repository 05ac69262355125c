"""What a run that waits for approval would do, read from the bundle that it left."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from facegraph import store
from facegraph.errors import Conflict
from facegraph.services.core import Deps
from facegraph.store import Collection, Tx
from facegraph.store.collection import ROWS_A_READ
from facegraph.store.jobs import Run
from facegraph.values import Document

_SAMPLES = 3


class Held:
    """An identity that the run would create is called new-1, new-2 and so on, since it gets its id on approval."""

    def __init__(self, deps: Deps, tx: Tx, collection: Collection, run: Run) -> None:
        folder, self.tx, self.name = deps.folder(collection), tx, collection.name
        if not (run.moves and (arrays := folder.load(run.moves))):
            raise Conflict(f"{run.id} was held by an earlier release, which kept no diff. Its `result` has its moves.")
        known = folder.document(run.moves, "known")
        old = [id_.decode() for id_ in arrays["ids"][:known].tolist()]
        # The last stands for no identity.
        self.ids = [*old, *(f"new-{number + 1}" for number in range(len(arrays["ids"]) - known)), None]
        self.confirmed = {self.ids[number] for number in arrays["confirmed"].tolist()}
        self.before, self.after = np.array(arrays["before"]), np.array(arrays["after"])
        if folder.document(run.moves, "erasures") != collection.erasures:
            vectors = folder.vectors(len(self.before))
            for start in range(0, len(vectors), ROWS_A_READ):
                erased = start + np.flatnonzero(~vectors[start : start + ROWS_A_READ].any(axis=1))
                self.before[erased] = self.after[erased] = -1
        self.moving = np.flatnonzero(self.before != self.after)

    def moves(self) -> list[tuple[str | None, str | None, int]]:
        pairs, counts = np.unique(np.c_[self.before[self.moving], self.after[self.moving]], axis=0, return_counts=True)
        return [
            (self.ids[old], self.ids[new], n) for (old, new), n in zip(pairs.tolist(), counts.tolist(), strict=True)
        ]

    def sizes(self) -> dict[str | None, int]:
        """Beforehand."""
        return dict(
            zip(self.ids, np.bincount(self.before % len(self.ids), minlength=len(self.ids)).tolist(), strict=True)
        )

    def samples(self, ids: Sequence[str]) -> dict[str | None, dict[str, list[str]]]:
        """For each identity, a few of the faces that it would keep, gain and lose."""
        wanted = set(ids)
        asked = np.array([id_ in wanted for id_ in self.ids])
        staying = np.flatnonzero(self.before == self.after)
        kinds = {
            "kept": (staying, self.before),
            "gained": (self.moving, self.after),
            "lost": (self.moving, self.before),
        }
        found: dict[str | None, dict[str, list[str]]] = defaultdict(lambda: {kind: [] for kind in kinds})
        for kind, (rows, homes) in kinds.items():
            rows = rows[asked[homes[rows]]]
            rows = rows[np.argsort(homes[rows], kind="stable")]
            rank = np.arange(len(rows)) - np.searchsorted(homes[rows], homes[rows])
            for row, face in self._faces(rows[rank < _SAMPLES]):
                found[self.ids[homes[row]]][kind].append(face)
        return found

    def faces(self, after: int, limit: int) -> list[Document]:
        """Those that would move, from past a row."""
        return [
            {"id": face, "before": self.ids[self.before[row]], "after": self.ids[self.after[row]], "row": row}
            for row, face in self._faces(self.moving[self.moving > after][:limit])
        ]

    def _faces(self, rows: NDArray[np.int64]) -> list[tuple[int, str]]:
        return sorted(store.erasure.ids_of_rows(self.tx, self.name, rows.tolist()))
