"""Writes a collection to a file or a folder, as one run left it, without holding it in memory."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from facegraph import store
from facegraph.errors import InvalidInput
from facegraph.ingest.atomic import check_destination
from facegraph.ingest.exported import LATER_COLUMNS, RESULT_COLUMNS
from facegraph.ingest.graphml import write_graphml
from facegraph.ingest.sheet import check_sheet
from facegraph.ingest.write import check_output, write_faces
from facegraph.metrics import is_judged
from facegraph.progress import Progress, silent
from facegraph.services.core import Deps, audit_read, read_one_run
from facegraph.services.export.crops import check_folder, write_crops
from facegraph.services.export.snapshots import PATIENCE_SECONDS, chosen_identities, scan
from facegraph.store import Collection, Face, Tx
from facegraph.store.nodes import local_time
from facegraph.values import Document

_PROGRESS_EVERY = 1000
_EDGES = ("left", "top", "right", "bottom")


def export_collection(
    deps: Deps,
    name: str,
    path: Path,
    *,
    embeddings: bool = False,
    crops: bool = False,
    min_size: int = 0,
    named: bool = False,
    actor: str,
    progress: Progress = silent,
) -> int:
    """Gives the number of faces written. The suffix names the format, unless `crops` asks for a folder of pictures."""
    form = "crops" if crops else path.suffix.lower().removeprefix(".")
    if not form:
        raise InvalidInput(f"{path} has no suffix. Name a file such as faces.csv, or give --crops for a folder.")
    if form == "graphml" and (min_size or named):
        raise InvalidInput("A graph is exported whole. Leave out --min-size and --named, and filter it in its viewer.")
    if embeddings and form in ("crops", "graphml", "xlsx"):
        raise InvalidInput("Embeddings go only into .csv, .tsv, .parquet or .jsonl. Name such a file.")
    {"crops": check_folder, "graphml": check_destination}.get(form, check_output)(path)
    audited = False

    def write(tx: Tx, collection: Collection) -> int:
        nonlocal audited
        if not audited:
            # First, so that no data leaves without a trace.
            audit_read(deps, actor, "collection.export", name, format=form, embeddings=embeddings, path=str(path))
            audited = True
        if form == "xlsx" and not (min_size or named):
            check_sheet(collection.faces, 0)
        source = _Source(deps, tx, collection, progress, min_size, named)
        if form == "crops":
            return write_crops(path, source.rows(), deps.folder(collection))
        if form == "graphml":
            write_graphml(path, source.nodes(), source.edges())
        else:
            later = LATER_COLUMNS if collection.has_evidence else LATER_COLUMNS[:1]
            columns = [*RESULT_COLUMNS, "metadata", *["embedding"] * embeddings, *later]
            write_faces(path, columns, source.rows(embeddings))
        return source.count

    return read_one_run(deps, name, write, PATIENCE_SECONDS)


@dataclass
class _Source:
    deps: Deps
    tx: Tx
    collection: Collection
    progress: Progress
    min_size: int
    named: bool
    count: int = 0

    def rows(self, embeddings: bool = False) -> Iterator[Document]:
        collection = self.collection
        names, wanted = chosen_identities(self.tx, collection, self.min_size, self.named)
        vectors = self.deps.folder(collection).vectors(collection.rows) if embeddings else None
        for face, source in scan(self.tx, collection, self._faces):
            if wanted is not None and face.identity_id not in wanted:
                continue
            # A copy, since an erasure could zero the mapped row before it is written.
            vector = None if vectors is None else vectors[face.row].copy()
            if vector is not None and not vector.any():
                continue
            if self.count % _PROGRESS_EVERY == 0:
                self.progress("export", face.row, collection.rows)
            self.count += 1
            yield {
                "face_id": face.id,
                **{key: getattr(face, key) for key in ("identity_id", "confidence", "identity_quality")},
                "identity_name": names.get(face.identity_id or ""),
                "identity_judged": is_judged(face.identity_quality) if face.identity_id else None,
                "metadata": _box_together(face.metadata),
                "embedding": vector,
                "row": face.row,
                **source,
            }

    def _faces(self, first: int, end: int) -> list[tuple[Face, Document]]:
        """Each with its source's time and place."""
        span = self.tx, self.collection.name, first, end
        sources = dict(store.export.sources_in_rows(*span)) if self.collection.has_evidence else {}
        for source in sources.values():
            moment, offset = source["media_taken_at"], source.pop("utc_offset")
            source["media_taken_at"] = moment and local_time(moment, offset).isoformat()
        return [(face, sources.get(face.row, {})) for face in store.export.faces_in_rows(*span)]

    def nodes(self) -> Iterator[Document]:
        for row in self.rows():
            label = row["identity_name"] or row["face_id"]
            yield {"id": row["face_id"], "label": label} | {key: row[key] for key in (*RESULT_COLUMNS[1:], "metadata")}

    def edges(self) -> Iterator[Document]:
        """Gephi takes `weight` as an edge's strength, and drops an edge whose weight is not above zero."""
        read = partial(store.export.edges_in_rows, self.tx, self.collection.name, rows=self.collection.rows)
        for source, target, similarity, rank, used in scan(self.tx, self.collection, read):
            ends = {"source": source, "target": target, "weight": max(similarity, 1e-6)}
            yield ends | {"similarity": similarity, "rank": rank, "used": used}


def _box_together(metadata: Document) -> Document:
    """The keys come in the order of the alphabet, which would scatter a box's edges among the other columns."""
    if not all(edge in metadata for edge in _EDGES):
        return metadata
    return {edge: metadata[edge] for edge in _EDGES} | metadata
