"""A new collection's faces, media, identities and edges, as the importer's tables.

They have the properties that the queries of an import and a first run give them. A test compares the two stores.
"""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

import numpy as np

from facegraph.identities.lineage import Status
from facegraph.parts import Made
from facegraph.progress import Progress
from facegraph.services.runs.first import FirstRun
from facegraph.services.scores import DECIMALS
from facegraph.store.dump import tagged, tagged_place
from facegraph.store.faces import Batch
from facegraph.store.tables import Same, Tables
from facegraph.values import Document, chunks

_FACES_A_CHANGE = 10_000
_BATCHES_A_TABLE = 10
_ROWS_A_TABLE = 100_000


class GraphTables:
    """A face's node has the number of its row. Identities follow, and then media.

    The faces join their identities in changes of the feed, which are numbered from `first_seq`.
    """

    def __init__(self, tables: Tables, name: str, run: FirstRun, first_seq: int) -> None:
        self.tables, self.name, self.run, self.first_seq = tables, name, run, first_seq
        self.faces, self.now = len(run.labels), tagged(datetime.now(UTC))
        placed = np.flatnonzero(run.labels >= 0)
        self.joining = placed[np.argsort(run.labels[placed], kind="stable")]
        self.since = np.zeros(self.faces, np.int64)
        self.since[self.joining] = first_seq + np.arange(len(placed)) // _FACES_A_CHANGE
        self.sizes = np.bincount(run.labels[placed], minlength=len(run.ids))
        self.born = self.since[self.joining[np.cumsum(self.sizes) - self.sizes]]
        self.confidence = run.scored.confidence(self.faces)
        # Faces have a copy of these two, which are filled as the edges and the identities are written.
        self.marks, self.quality = np.zeros(self.faces, np.int64), np.zeros(len(run.ids) + 1)

    def write(self, batches: Sequence[Batch], progress: Progress) -> None:
        parts = self.run.scored.parts
        for done, part in enumerate(parts):
            progress("write tables", done, 2 * len(parts))
            self._write_edges(part)
        self._write_identities()
        media: dict[str, tuple[int, Document]] = {}
        for start in range(0, len(batches), _BATCHES_A_TABLE):
            progress("write tables", len(batches) + start, 2 * len(batches))
            self._write_faces(some := batches[start : start + _BATCHES_A_TABLE])
            self._write_appearances(some, media)
        items = list(media.values())
        for start in range(0, len(items), _ROWS_A_TABLE):
            self.tables.add_nodes(["Media"], *zip(*items[start : start + _ROWS_A_TABLE], strict=True))

    def changes(self) -> Iterator[tuple[int, list[int], list[str]]]:
        """The seq of each, with the rows that it placed and the identities that it created."""
        for seq, start in enumerate(range(0, len(self.joining), _FACES_A_CHANGE), self.first_seq):
            created = slice(*np.searchsorted(self.born, [seq, seq + 1]))
            yield seq, np.sort(self.joining[start : start + _FACES_A_CHANGE]).tolist(), self.run.ids[created]

    def _write_faces(self, batches: Sequence[Batch]) -> None:
        run, ids = self.run, [id_ for batch in batches for id_ in batch["ids"]]
        rows = batches[0]["first_row"] + np.arange(len(ids))
        labels = run.labels[rows]
        alone = labels < 0
        self.tables.add_nodes(
            ["Face"],
            rows,
            [properties for batch in batches for properties in batch["properties"]],
            collection=Same(self.name),
            id=ids,
            _row=rows,
            _added=Same(self.now),
            identity_id=[run.ids[label] if label >= 0 else None for label in labels.tolist()],
            confidence=np.ma.array(self.confidence[rows], mask=alone),
            identity_quality=np.ma.array(self.quality[labels], mask=alone),
            _since=np.ma.array(self.since[rows], mask=alone),
            _edges=self.marks[rows],
        )
        self.tables.add_relationships("MEMBER_OF", rows[~alone], self.faces + labels[~alone])

    def _write_appearances(self, batches: Sequence[Batch], media: dict[str, tuple[int, Document]]) -> None:
        """Adds to `media`, which has each item's number and properties by id."""
        appearances = [seen for batch in batches for seen in batch["appearances"]]
        for seen in appearances:
            number = self.faces + len(self.run.ids) + len(media)
            source = {"kind": "sighting"} if seen["uri"] is None else {"uris": [seen["uri"]]}
            _, item = media.setdefault(
                seen["media"], (number, {"collection": self.name, "id": seen["media"], **source})
            )
            if seen["taken_at"] and "taken_at" not in item:
                item["taken_at"] = tagged(datetime.fromisoformat(seen["taken_at"]))
                if seen["utc_offset"] is not None:
                    item["utc_offset"] = seen["utc_offset"]
            if seen["place"] is not None:
                item.setdefault("place", seen["place"])
            if seen["location"] and "location" not in item:
                item["location"] = tagged_place(*seen["location"])
        self.tables.add_relationships(
            "APPEARS_IN",
            [seen["row"] for seen in appearances],
            [media[seen["media"]][0] for seen in appearances],
            box=[seen["box"] for seen in appearances],
            time=[seen["time"] for seen in appearances],
        )

    def _write_identities(self) -> None:
        for labels in (part["labels"].tolist() for part in self.run.scored.parts):
            for some in chunks(labels, _ROWS_A_TABLE):
                measures = self.run.scored.measures(some)
                self.quality[some] = [measures[label]["quality"] for label in some]
                self.tables.add_nodes(
                    ["Identity"],
                    np.add(some, self.faces),
                    [{"size": int(self.sizes[label]), **measures[label]} for label in some],
                    collection=Same(self.name),
                    id=[self.run.ids[label] for label in some],
                    status=Same(Status.ACTIVE.value),
                    version=Same(1),
                    born=self.born[some],
                    created_at=Same(self.now),
                )

    def _write_edges(self, part: Made) -> None:
        self.marks[part["faces"]] = part["marks"]
        self.tables.add_relationships(
            "SIMILAR_TO",
            np.repeat(part["faces"], part["counts"]),
            part["target"],
            similarity=part["similarity"].astype(np.float64).clip(-1, 1).round(DECIMALS),
            rank=np.ma.masked_equal(part["rank"], 0),
            used=part["used"],
        )
