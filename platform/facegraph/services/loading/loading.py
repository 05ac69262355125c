"""Takes faces in and clusters them beside the home's store, and has the importer make a new store of the two."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from facegraph import store
from facegraph.ingest.faces import Faces
from facegraph.progress import Progress, silent
from facegraph.services import faces as intake
from facegraph.services.core import (
    Deps,
    announce,
    check_model,
    locked,
    options_after,
    put_collection,
    unsaved_collection,
)
from facegraph.services.erasure import Erased
from facegraph.services.loading.graph_tables import GraphTables
from facegraph.services.runs import get_run
from facegraph.services.runs.first import first_run, record_first_run
from facegraph.store import Collection
from facegraph.store.core import update_collection
from facegraph.store.faces import Batch
from facegraph.store.graph import Graph
from facegraph.store.importer import Importer
from facegraph.store.vault import Arrays
from facegraph.values import Document

# In the tables and in Neo4j together, and for an edge also in the vault's lists.
_BYTES_A_FACE, _BYTES_AN_EDGE = 2000, 130
# More than it takes to create a collection and a run, and to publish it, whatever their size.
_SPARE_WRITES = 100


class NotForBulk(Exception):
    """Nothing was changed, and the faces must go the usual way. The message ends a sentence that says so."""


@dataclass(frozen=True)
class Loaded:
    added: intake.Added
    run: Document


def first_load(
    deps: Deps,
    importer: Importer,
    name: str,
    faces: Faces,
    settings: Document,
    options: Document,
    *,
    actor: str,
    progress: Progress = silent,
) -> Loaded:
    """`settings` are the new collection's, and `options` its first run's."""
    _require_unused(deps.graph)
    draft = unsaved_collection(name, settings)
    options_after(draft, {key: value for key, value in options.items() if value is not None})
    check_model(draft, faces.model, None)
    incoming = intake.check_faces(faces, progress)
    erased = Erased(deps, name)
    sorting = intake.sort_faces(deps, draft, incoming)
    if not len(new := sorting.new):
        raise NotForBulk("every face was erased earlier")
    draft = replace(draft, **intake.grown(draft, incoming, len(new)))
    deps.require_space(len(new) * (_BYTES_A_FACE + draft.stored_k * _BYTES_AN_EDGE + 4 * incoming.embeddings.shape[1]))

    staged = replace(deps, vault=importer.vault)
    progress("store vectors", 0, 1)
    staged.folder(draft).append(0, intake.unit_chunks(incoming, new))
    batches = list(intake.batches_of(incoming, new, 0, live=False))
    run = first_run(staged, draft, _as_a_run_reads(draft, batches), options, progress)
    tables = GraphTables(importer.tables, name, run, first_seq=len(batches) + _SPARE_WRITES)
    tables.write(batches, progress)

    def check(graph: Graph) -> None:
        _require_unused(graph)
        now = Erased(deps, name)
        if (now.faces, now.media) != (erased.faces, erased.media):
            raise NotForBulk("faces were erased meanwhile")

    with importer.new_store(check) as graph:
        staged = replace(staged, graph=graph)
        collection, _ = put_collection(staged, name, settings, actor=actor)
        staged.folder(draft).path.rename(staged.folder(collection).path)
        intake.record_loaded(staged, name, incoming, new, batches, actor=actor)

        def announce_identities(run_id: str) -> None:
            for seq, rows, identities in tables.changes():
                with locked(staged, name) as (tx, now):
                    update_collection(tx, now, seq=seq)
                    announce(tx, replace(now, seq=seq), "run", cause=run_id, rows=rows, identities=identities)

        run_id = record_first_run(staged, name, run, announce_identities, actor=actor)
        return Loaded(intake.Added.of(incoming, sorting), get_run(staged, name, run_id))


def _as_a_run_reads(collection: Collection, batches: Sequence[Batch]) -> Arrays:
    faces: Arrays = {"rows": np.arange(collection.rows)}
    if collection.has_evidence:
        stored = [properties for batch in batches for properties in batch["properties"]]
        faces["weak"] = np.array([properties.get("_weak", False) for properties in stored])
        faces["photo"] = np.array([properties.get("_photo", -1) for properties in stored])
    return faces


def _require_unused(graph: Graph) -> None:
    with graph.read() as tx:
        if store.core.all_collections(tx):
            raise NotForBulk("the home has a collection")
