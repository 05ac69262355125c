"""A run's workshop: its bundles lie in the vault, and its parts are jobs that any worker can take."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from math import prod
from pkgutil import resolve_name
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from facegraph import store
from facegraph.errors import FacegraphError
from facegraph.parts import Array, Bundle, Made, Work, Workshop
from facegraph.services.core import Deps, get_collection, read_collection
from facegraph.services.jobs import Reporter, Superseded, claimed, create_job
from facegraph.services.runs.attempt import Outdated, require_current
from facegraph.store import Collection
from facegraph.store.jobs import Counts, Run, Shard, ShardParams, Snapshot
from facegraph.store.vault import Folder
from facegraph.values import Json
from facegraph.vectors import Vectors, read_only

_HELD_BYTES_A_FACE = 100  # of a part's size, in any one array


class HandedOn(Superseded):
    """The run's parts are queued, and the last of them to end sends it again."""


class RunWorkshop(Workshop):
    """Its faces are those of the snapshot's bundle "faces", or of the innermost `among` in `scope`."""

    def __init__(
        self,
        deps: Deps,
        claim: Run | Shard,
        collection: Collection,
        snapshot: Snapshot,
        report: Reporter,
        scope: str = "",
    ) -> None:
        self.deps, self.claim, self.collection, self.snapshot = deps, claim, collection, snapshot
        self.folder, self.report, self.scope = deps.folder(collection), report, scope
        self.part_faces, self.progress = snapshot.part_faces or deps.settings.shard_faces, report
        self._found: dict[str, Bundle] = {}

    @cached_property
    def rows(self) -> NDArray[np.int64]:
        """Each face's row in the vault, rising."""
        return self["faces"]["rows"]

    @cached_property
    def vectors(self) -> Vectors:
        vectors = self.folder.vectors(int(self.rows[-1]) + 1 if len(self.rows) else 0)
        return read_only(vectors) if len(vectors) == len(self.rows) else self._picked("vectors", vectors, self.rows)

    def parts(self, count: int | None = None) -> int:
        return super().parts(len(self.rows) if count is None else count)

    def path_of(self, name: str) -> str:
        """The name that the vault has for a bundle."""
        return self.snapshot.bundle(self.scope + name)

    def find(self, name: str) -> Bundle | None:
        if name not in self._found and (bundle := load_bundle(self.folder, self.path_of(name))) is not None:
            self._found[name] = bundle
        return self._found.get(name)

    def keep(self, name: str, made: Made) -> Bundle:
        self.folder.save(self.path_of(name), made, **getattr(made, "documents", {}))
        return self[name]

    def discard(self, *prefixes: str) -> None:
        self._found = {name: bundle for name, bundle in self._found.items() if not name.startswith(prefixes)}
        doomed = tuple(map(self.path_of, prefixes))
        if names := [name for name in self.folder.bundles() if name.startswith(doomed)]:
            self.folder.remove_soon(names, self.snapshot.bundle("~"))

    def array(self, shape: int | tuple[int, ...], dtype: DTypeLike) -> Array:
        shape, dtype = (shape,) if isinstance(shape, int) else shape, np.dtype(dtype)
        if prod(shape) * dtype.itemsize <= _HELD_BYTES_A_FACE * self.part_faces or self.parts() == 1:
            return np.zeros(shape, dtype)
        return self.folder.draft_array(self.path_of("draft"), shape, dtype)

    def vector_copy(self, name: str, shape: tuple[int, int], chunks: Callable[[], Iterable[Vectors]]) -> Vectors:
        return self.folder.vector_copy(self.path_of(name), shape, chunks)

    def among(self, name: str, rows: NDArray[np.integer]) -> "RunWorkshop":
        inner = RunWorkshop(self.deps, self.claim, self.collection, self.snapshot, self.report, f"{self.scope}{name}+")
        inner.once("faces", lambda: {"rows": self.rows[rows]})
        return inner

    def _hand_out(self, stage: str, work: Work, parts: list[int], count: int, params: dict[str, Json]) -> None:
        if count == 1 or isinstance(self.claim, Shard):
            return
        _ = self.vectors  # if they must be copied, then once, and not by each worker
        deps, claim, function = self.deps, self.claim, f"{work.__module__}:{work.__qualname__}"
        with claimed(deps, claim) as (tx, collection):
            require_current(self.snapshot, collection)
            for reason in store.runs.failed_shards(tx, collection.name, claim.id, claim.number):
                raise FacegraphError(f"A part of the run failed: {reason}")
            for part in parts:
                job = ShardParams(part, self.snapshot, stage, function, self.scope, params)
                create_job(deps, tx, collection, Shard, job, actor=claim.by, parent=claim.id)
            # With no lease the run is nobody's, and is not sent again until its parts have ended.
            handed = {"done": count - len(parts), "total": count, "timings": self.report.timings()}
            store.jobs.update(tx, claim.id, lease=None, tries=0, **handed)
        raise HandedOn


def load_bundle(folder: Folder, name: str) -> Bundle | None:
    if (arrays := folder.load(name)) is None:
        return None
    bundle = Bundle({key: np.asarray(array) for key, array in arrays.items()})
    bundle.documents = _Documents(folder, name)
    return bundle


def execute_shard(deps: Deps, claim: Shard) -> Counts:
    job = claim.params
    if not job.work.startswith("facegraph."):  # format 1 named none, and its run will queue what it lacks
        return {"outdated": True}
    report = Reporter(deps, claim, lambda tx: require_current(job.snapshot, get_collection(tx, claim.collection)))
    shop = RunWorkshop(deps, claim, read_collection(deps, claim.collection), job.snapshot, report, job.scope)
    try:
        report(job.stage)
        shop.once(f"{job.stage}-{job.shard}", lambda: resolve_name(job.work)(shop, job.shard, **job.params))
    except Exception as error:
        # An erasure zeroes vectors and removes files under the part, which can fail in any way.
        if read_collection(deps, claim.collection).erasures != job.snapshot.erasures:
            return {"outdated": True}
        if isinstance(error, Outdated):
            raise FacegraphError("Faces were deleted from the graph by hand. Run `facegraph check`.") from error
        raise
    with claimed(deps, claim) as (tx, collection):
        store.runs.count_shard(tx, claim.parent, sum(report.timings().values()))
    if collection.erasures != job.snapshot.erasures:
        shop.folder.remove(shop.path_of(f"{job.stage}-{job.shard}"))  # the erasure may have swept already
    return {}


class _Documents(Mapping[str, Any]):
    """A kept bundle's documents, each read when it is asked for."""

    def __init__(self, folder: Folder, name: str) -> None:
        self.folder, self.name = folder, name

    def __getitem__(self, key: str) -> Any:
        try:
            return self.folder.document(self.name, key)
        except FileNotFoundError:
            raise KeyError(key) from None

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(path.stem for path in self.folder.bundle_path(self.name).glob("*.json")))

    def __len__(self) -> int:
        return sum(1 for _ in self)
