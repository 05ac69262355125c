"""The job that builds the network. It keeps what it has worked out, since it stops whenever a run needs the worker."""

import math
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime

import numpy as np

from facegraph import store
from facegraph.network.copies import copy_groups
from facegraph.network.groups import standing_of
from facegraph.network.links import Links, link_people
from facegraph.parts import Made
from facegraph.services.core import Deps, get_collection, read_collection
from facegraph.services.jobs import Postponed, Reporter, claimed, end_job, unfinished
from facegraph.services.scores import calibration_of
from facegraph.store import Collection, Tx
from facegraph.store.core import update_collection
from facegraph.store.jobs import Erasure, JobStatus, Networking
from facegraph.store.network import Built, NewPerson
from facegraph.values import Document
from facegraph.vectors import Labels

_WRITES_A_BATCH = 4000  # decisions and live faces wait for one batch
_IDENTITIES_A_READ = 50_000
_COUNTED = ("people", "links", "communities", "crowds_left_out")

Written = tuple[int | None, float | None, int | None, int]
"""An identity's community, bridging and mark, and how many links start at it."""


class _Outdated(Exception):
    """A run has published, or a face was erased, since the faces were read."""


def build_network(deps: Deps, claim: Networking) -> None:
    report = Reporter(deps, claim)
    while True:
        with suppress(_Outdated):
            _Build(deps, claim, read_collection(deps, claim.collection), report).carry_out()
            return


class _Build:
    def __init__(self, deps: Deps, claim: Networking, collection: Collection, report: Reporter) -> None:
        self.deps, self.claim, self.collection, self.report = deps, claim, collection, report
        self.folder, self.prefix = deps.folder(collection), f"{claim.id}.{collection.epoch}-{collection.erasures}"
        report.check, report.stage = lambda tx: self._check(tx, get_collection(tx, collection.name)), None

    def carry_out(self) -> None:
        self.report("read")
        for name in self.folder.bundles():
            if name.startswith(f"{self.claim.id}.") and not name.startswith(f"{self.prefix}."):
                self.folder.remove(name)
        seen, basis = self._once("seen", self._read)
        linked, counts = self._once("links", lambda: self._link(seen))
        standing, groups = self._once("standing", lambda: self._group(len(seen["ids"]), linked))
        facts: Document = basis | counts | groups | vars(self.claim.params) | {"built_at": datetime.now(UTC)}
        built = Built(**facts, complete=False)
        with self._writing() as (tx, collection):
            before = store.network.built(tx, collection.name)
            # Until all is written, an erasure must still look for its people in the older network.
            oldest = built.model_copy(update={"seq": min(built.seq, before.seq if before else built.seq)})
            update_collection(tx, collection, network=oldest.model_dump_json())
        for batch in self._batches(seen["ids"].tolist(), {**linked, **standing}):
            with self._writing() as (tx, collection):
                store.network.write_people(tx, collection.name, batch)
        with self._writing() as (tx, collection):
            update_collection(tx, collection, network=Built(**facts, complete=True).model_dump_json())
            ended = {"result": built.pick(*_COUNTED), "timings": self.report.timings()}
            end_job(self.deps, tx, self.claim, JobStatus.SUCCEEDED, **ended)

    def _check(self, tx: Tx, now: Collection) -> None:
        if store.network.run_waits(tx, now.name) or now.holds_membership or unfinished(tx, now.name, Erasure):
            raise Postponed
        if (now.epoch, now.erasures) != (self.collection.epoch, self.collection.erasures):
            raise _Outdated

    @contextmanager
    def _writing(self) -> Iterator[tuple[Tx, Collection]]:
        self.deps.require_space()
        with claimed(self.deps, self.claim) as (tx, collection):
            self._check(tx, collection)
            yield tx, collection

    def _once(self, what: str, make: Callable[[], tuple[Made, Document]]) -> tuple[Made, Document]:
        name = f"{self.prefix}.{what}"
        if kept := self.folder.load(name):
            return {key: np.asarray(array) for key, array in kept.items()}, self.folder.document(name, "facts")
        arrays, facts = make()
        self.folder.save(name, arrays, facts=facts)
        return arrays, facts

    def _read(self) -> tuple[Made, Document]:
        collection, window = self.collection, vars(self.claim.params)
        people: dict[str, int] = {"": 0}
        pictures: dict[str, int] = {}
        parts = [np.zeros((4, 0))]
        for first, last in collection.spans():
            self.report("read", first, collection.rows)
            with self.deps.graph.read() as tx:
                seen = store.network.seen_in_rows(tx, collection.name, first, last, **window)
            person = [people.setdefault(id_, len(people)) for id_ in seen.identities]
            picture = [pictures.setdefault(id_, len(pictures)) for id_ in seen.media]
            parts.append(np.array([seen.rows, person, picture, seen.times], float))
        *numbers, time = np.concatenate(parts, axis=1)
        rows, found, picture_of = np.array(numbers, np.int64)
        ids, place = np.unique(list(people), return_inverse=True)  # in order of id, with "" first
        arrays = {"ids": ids[1:], "rows": rows, "person": place[found] - 1, "picture": picture_of, "time": time}
        return arrays, {"run": collection.last_run, "seq": collection.seq, "epoch": collection.epoch}

    def _link(self, seen: Made) -> tuple[Made, Document]:
        def copies(faces: Labels) -> Labels:
            if not len(faces):
                return faces
            strangers = calibration_of(self.deps, self.collection).strangers
            vectors = self.folder.vectors(self.collection.rows)
            return copy_groups(vectors, seen["rows"][faces], seen["person"][faces], strangers, self.report)

        self.report("link")
        links, crowds = link_people(seen["person"], seen["picture"], seen["time"], copies)
        return vars(links), {"links": len(links.source), "crowds_left_out": crowds}

    def _group(self, people: int, links: Made) -> tuple[Made, Document]:
        found = standing_of(people, Links(**links), self.report)
        counts = {"people": int(np.count_nonzero(found.community)), "communities": int(found.community.max(initial=0))}
        return {"community": found.community, "bridging": found.bridging}, counts | {"exact": found.exact}

    def _batches(self, ids: list[str], network: Made) -> Iterator[list[NewPerson]]:
        batch: list[NewPerson] = []
        writes = 0
        for done, person, cost in _changes(ids, network, self._written()):
            batch.append(person)
            if (writes := writes + cost) >= _WRITES_A_BATCH:
                self.report("write", done, len(ids))
                yield batch
                batch, writes = [], 0
        yield batch

    def _written(self) -> dict[str, Written]:
        found: dict[str, Written] = {}
        after: str | None = ""
        while after is not None:
            self.report("write")
            with self.deps.graph.read() as tx:
                after, some = store.network.written(tx, self.collection.name, after, _IDENTITIES_A_READ)
            found |= {one[0]: one[1:] for one in some}
        return found


def _changes(ids: list[str], network: Made, stored: dict[str, Written]) -> Iterator[tuple[int, NewPerson, int]]:
    """Each identity that the graph has otherwise, with its place and about how many writes it takes."""
    starts = np.searchsorted(network["source"], np.arange(len(ids) + 1)).tolist()
    columns = [network[key] for key in ("target", "count", "weight", "first", "last")]
    for place, (id_, community, bridging) in enumerate(
        zip(ids, network["community"].tolist(), network["bridging"].tolist(), strict=True)
    ):
        if not community:
            continue
        own = zip(*(column[starts[place] : starts[place + 1]].tolist() for column in columns), strict=True)
        links = [(ids[other], count, weight, _whole(first), _whole(last)) for other, count, weight, first, last in own]
        mark, was = zlib.crc32(repr(links).encode()), stored.pop(id_, (None, None, None, 0))
        if was[2:] != (mark, len(links)):
            yield place, (id_, community, bridging, mark, links), 1 + len(links) + was[3]
        elif was[:2] != (community, bridging):
            yield place, (id_, community, bridging, mark, None), 1
    for id_, was in stored.items():
        yield len(ids), (id_, None, None, None, []), 1 + was[3]


def _whole(milliseconds: float) -> int | None:
    return None if math.isnan(milliseconds) else int(milliseconds)
