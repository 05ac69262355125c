"""Keeps the record of which media item lies at which path."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from facegraph import store
from facegraph.ingest.media.files import is_gone, path_text
from facegraph.services.core import Deps, announce, locked
from facegraph.store.media import Filed
from facegraph.values import Document, chunks

_FILES_A_QUERY = 1000


@dataclass(frozen=True)
class File:
    path: Path
    uri: str  # the name to record: the path, or an upload's name
    was: Sequence[str] = ()  # the media items that were at that path
    stamp: str | None = None  # from before it was read


def filed(deps: Deps, name: str, hashes: Sequence[str]) -> dict[str, Filed]:
    """By each hash that they have."""
    with deps.graph.read() as tx:
        found = [one for some in chunks(hashes, _FILES_A_QUERY) for one in store.media.filed(tx, name, some)]
    return {sha256: one for one in found for sha256 in one.hashes} | {one.id: one for one in found}


def filed_under(deps: Deps, name: str, root: Path | None) -> Iterator[Filed]:
    """Those seen at this path or under it, or with None all."""
    path, after = path_text(root) if root else "", ""
    prefix = f"{path.rstrip('/')}/" if root else ""
    while True:
        with deps.graph.read() as tx:
            page = store.media.filed_under(tx, name, path, prefix, after, _FILES_A_QUERY)
        yield from page
        if len(page) < _FILES_A_QUERY:
            return
        after = page[-1].id


def record_paths(deps: Deps, name: str, files: Sequence[tuple[File, str]]) -> None:
    """Each file comes with the id of the media item that it holds. Any other that was at its path leaves it."""
    for some in chunks(files, _FILES_A_QUERY):
        with locked(deps, name) as (tx, collection):
            held = store.media.filed(tx, name, sorted({id_ for file, now in some for id_ in (now, *file.was)}))
            at: dict[str, list[tuple[File, str]]] = {one.id: [] for one in held}
            for file, now in some:
                for id_ in at.keys() & {now, *file.was} if now in at else ():
                    at[id_].append((file, now))
            items = [_refiled(one, at[one.id]) for one in held if at.get(one.id)]
            if rows := store.media.refile(tx, name, items):
                announce(tx, collection, "metadata", rows=rows)


def living(media: Filed) -> list[str]:
    """Where it still is, as far as can be told without reading it. An upload's name always counts."""
    return [uri for uri in media.paths if not is_gone(uri)]


def _refiled(media: Filed, files: list[tuple[File, str]]) -> Document:
    own = {file.uri: file.stamp for file, now in files if now == media.id}
    taken = {file.uri: now for file, now in files if now != media.id}
    here = [uri for uri in dict.fromkeys([*own, *living(media)]) if uri not in taken]
    in_use, paths = media.uris[0], [uri for uri in here if Path(uri).is_absolute()]
    follows = bool(paths) and in_use not in here
    uris = list(dict.fromkeys([*paths[:follows], *media.uris, *own]))
    changes = {
        "uris": uris,
        "_left": [uri for uri in uris if uri not in here] or None,
        "_stamps": json.dumps({uri: stamp for uri, stamp in (media.stamps | own).items() if stamp and uri in here}),
        "_replaced_by": None if here else next(iter(taken.values())),
        "missing_since": None,
    }
    return {"id": media.id, "changes": changes, "left": in_use if follows else None}
