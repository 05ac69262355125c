"""One collection's routes."""

import json
import time
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from facegraph.client import types
from facegraph.client.connection import Connection, Listing, segment
from facegraph.errors import InvalidInput
from facegraph.limits import MAX_BATCH, MAX_WAIT_SECONDS
from facegraph.values import chunks

if TYPE_CHECKING:
    import pandas as pd
    from numpy.typing import ArrayLike

File = str | PathLike[str]
Time = date | str

_VALUES_A_REQUEST = 500_000
_FACES_A_REQUEST = 2000  # with the most metadata allowed, they still fit a body
_POLL_SECONDS = 0.5


class Collection:
    """From `Client.collection`. Methods that queue work wait for it, for ever unless `timeout` gives seconds."""

    def __init__(self, connection: Connection, name: str) -> None:
        self.name, self._connection, self._path = name, connection, f"/collections/{segment(name)}"

    def __repr__(self) -> str:
        return f"<facegraph collection {self.name!r}>"

    def info(self) -> types.CollectionInfo:
        return cast(types.CollectionInfo, self._call("GET", ""))

    def configure(self, **settings: object) -> types.CollectionInfo:
        """Creates it if need be."""
        return cast(types.CollectionInfo, self._call("PUT", "", settings))

    def add_faces(
        self,
        ids: Iterable[str],
        vectors: "ArrayLike",
        metadata: "Sequence[Mapping[str, object]] | pd.DataFrame | None" = None,
        *,
        model: str | None = None,
        wait: bool = True,
        timeout: float | None = None,
    ) -> list[types.AddedFace]:
        """Any number, in batches of which each is added whole or not at all. Sending a face again does nothing."""
        import numpy as np

        names, matrix = list(map(str, ids)), np.asarray(vectors)
        details = [{}] * len(names) if metadata is None else _records(metadata)
        if matrix.ndim != 2 or not len(names) == len(matrix) == len(details):
            raise InvalidInput(
                f"There are {len(names):,} ids, {len(details):,} of metadata, and vectors in the shape {matrix.shape}. "
                "Give one of each for every face."
            )
        deadline, added = None if timeout is None else time.monotonic() + timeout, list[types.AddedFace]()
        for rows in chunks(range(len(names)), min(_VALUES_A_REQUEST // max(matrix.shape[1], 1) + 1, _FACES_A_REQUEST)):
            faces = [{"id": names[row], "embedding": matrix[row], "metadata": details[row]} for row in rows]
            seconds = min(
                MAX_WAIT_SECONDS, MAX_WAIT_SECONDS if deadline is None else max(deadline - time.monotonic(), 0)
            )
            body = {"faces": faces} | ({"model": model} if model else {})
            added += self._call("POST", "/faces", body, wait=round(seconds, 3) if wait else 0)["items"]
        for face in (face for face in added if wait and face["waiting"]):
            while not (now := self.face(face["id"]))["identity_id"] and not now.get("ignored"):
                if deadline is not None and time.monotonic() >= deadline:
                    raise TimeoutError(f"The faces were added, but {face['id']!r} still waits for an identity.")
                time.sleep(_POLL_SECONDS)
            face["identity_id"], face["confidence"], face["waiting"] = now["identity_id"], now["confidence"], False
        return added

    def upload(
        self, file: File, metadata: Mapping[str, object] | None = None, *, timeout: float | None = None
    ) -> types.Job:
        """A photo or a video."""
        with (path := Path(file)).open("rb") as content:
            query = {"metadata": json.dumps(metadata) if metadata else None}
            sent = self._connection.send("POST", f"{self._path}/media", query, files={"file": (path.name, content)})
        return cast(types.Job, self._connection.wait(f"/jobs/{sent.json()['id']}", timeout))

    def face(self, id: str) -> types.Face:
        return cast(types.Face, self._call("GET", f"/faces/{segment(id)}"))

    def faces(self, identity: str | None = None, **metadata: object) -> Listing[types.Face]:
        """One identity's, or all that have this metadata."""
        path = "/faces" if identity is None else f"/identities/{segment(identity)}/faces"
        return self._list(path, **{f"metadata.{key}": value for key, value in metadata.items()})

    def identity(self, id: str) -> types.Identity:
        """A merged id gives its heir."""
        return cast(types.Identity, self._call("GET", f"/identities/{segment(id)}"))

    def identities(
        self, *, sort: str | None = None, min_size: int | None = None, name_contains: str | None = None
    ) -> Listing[types.Identity]:
        return self._list("/identities", sort=sort, min_size=min_size, name_contains=name_contains)

    def edit_identity(self, id: str, **changes: object) -> types.Identity:
        """Sets `name`, `notes` and the keys of `metadata`. None removes one."""
        return cast(types.Identity, self._call("PATCH", f"/identities/{segment(id)}", changes))

    def resolve(self, ids: Iterable[str]) -> list[types.Resolved]:
        """Where each saved id stands today."""
        answers = (self._call("POST", "/identities/resolve", {"ids": some}) for some in chunks(list(ids), MAX_BATCH))
        return [item for answer in answers for item in answer["items"]]

    def decide(
        self, kind: types.DecisionKind, *, faces: Sequence[str] = (), identities: Sequence[str] = (), **more: object
    ) -> types.Decision:
        """Also takes `note` and `overrule`."""
        body = {"kind": kind, "faces": faces, "identities": identities, **more}
        return cast(types.Decision, self._call("POST", "/decisions", body))

    def undo(self, decision: str) -> types.Decision:
        return cast(types.Decision, self._call("POST", f"/decisions/{segment(decision)}/undo"))

    def search(self, probe: "ArrayLike | File", *, limit: int | None = None) -> types.SearchResult:
        """By an embedding, or by a photo's largest face."""
        if not isinstance(probe, str | PathLike):
            return cast(types.SearchResult, self._call("POST", "/search", {"embedding": probe}, limit=limit))
        files = {"file": (Path(probe).name, Path(probe).read_bytes())}
        found = self._connection.send("POST", f"{self._path}/search", {"limit": limit}, files=files)
        return cast(types.SearchResult, found.json())

    def run(self, *, wait: bool = True, timeout: float | None = None, **options: object) -> types.Run:
        """The options are those of `POST ~/runs`. Raises if the run fails."""
        return self._awaited(self._call("POST", "/runs", options), wait, timeout)

    def publish_labels(
        self, labels: Mapping[str, object], *, dry_run: bool = False, wait: bool = True, timeout: float | None = None
    ) -> types.Run:
        """By face id."""
        body = {"labels": dict(labels.items()), "dry_run": dry_run}
        return self._awaited(self._call("POST", "/labels", body), wait, timeout)

    def runs(self) -> Listing[types.Run]:
        return self._list("/runs")

    def changes(self, *, since: Time | None = None, cursor: str | None = None) -> Listing[types.Change]:
        """Until it has caught up. The listing's `cursor` then says where to go on."""
        return self._list("/changes", since=since, cursor=cursor)

    def cookbook(self, query: str, /, **parameters: object) -> "pd.DataFrame":
        """It warns if `limit` cut the rows."""
        return self._connection.frame("POST", f"{self._path}/cookbook/{segment(query)}", {"parameters": parameters})

    def build_network(
        self, start: Time | None = None, end: Time | None = None, *, timeout: float | None = None
    ) -> types.Network:
        job = self._call("POST", "/network", {"start": start, "end": end})
        self._connection.wait(f"/jobs/{job['id']}", timeout)
        return cast(types.Network, self._call("GET", "/network"))

    def people(self, community: int | None = None) -> Listing[types.Person]:
        """Those in the network, the most bridging first."""
        return self._list("/network/people", community=community)

    def links(self, identity: str | None = None) -> Listing[types.Link]:
        return self._list("/network/links", identity=identity)

    def export(self, file: File, *, min_size: int | None = None, named: bool | None = None) -> Path:
        """In the format that the suffix names. The file appears whole or not at all."""
        return self._connection.download(f"{self._path}/export", Path(file), min_size=min_size, named=named)

    def to_frame(self) -> "pd.DataFrame":
        """Every face with its identity and metadata, as one run left them."""
        return self._connection.frame("GET", f"{self._path}/export")

    def _awaited(self, run: types.Run, wait: bool, timeout: float | None) -> types.Run:
        return cast(types.Run, self._connection.wait(f"{self._path}/runs/{run['id']}", timeout)) if wait else run

    def _call(self, method: str, path: str, body: object = None, **query: object) -> Any:
        return self._connection.call(method, self._path + path, body, **query)

    def _list(self, path: str, **query: object) -> Listing[Any]:
        return Listing(self._connection, self._path + path, **query)


def _records(metadata: Any) -> Sequence[Mapping[str, object]]:
    """A DataFrame's empty cells are left out."""
    if not hasattr(metadata, "notna"):
        return list(metadata)
    rows = zip(metadata.to_dict("records"), metadata.notna().to_dict("records"), strict=True)
    return [{str(key): value for key, value in row.items() if present[key]} for row, present in rows]
