"""The state of the installation as numbers, for a monitoring system."""

import shutil
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from facegraph.errors import FacegraphError
from facegraph.services.collections import list_collections
from facegraph.services.deps import Deps
from facegraph.store.migrations import verify


class Gauge(NamedTuple):
    name: str
    meaning: str
    labels: Sequence[str]
    samples: Sequence[tuple[Sequence[str], float]]


def store_answers(deps: Deps) -> bool:
    try:
        verify(deps.graph, deps.vault, deps.keys)
    except FacegraphError:
        return False
    return True


def read_gauges(deps: Deps) -> Iterator[Gauge]:
    collections = list_collections(deps)
    yield Gauge("faces", "Faces", ["collection"], [([one.name], one.faces) for one in collections])
    yield Gauge("disk_free_bytes", "Free space for the vault", [], [([], shutil.disk_usage(deps.vault.path).free)])
