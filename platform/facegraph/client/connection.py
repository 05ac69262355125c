"""Sends requests, and sends them again where that is safe. A refusal becomes the error that the server raised."""

import json
import math
import random
import time
import uuid
import warnings
from collections.abc import Iterator, Mapping
from datetime import date
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic
from urllib.parse import quote

import httpx

from facegraph import errors
from facegraph.errors import FacegraphError, InvalidInput, Unavailable
from facegraph.ingest.atomic import replacing
from facegraph.limits import MAX_PAGE, MAX_WAIT_SECONDS
from facegraph.values import Document, Item

if TYPE_CHECKING:
    import pandas as pd

_API = "/api/v1"
_ERRORS = {
    kind.status: kind for kind in FacegraphError.__subclasses__() if kind.__module__ == errors.__name__
} | dict.fromkeys((502, 504), Unavailable)
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.25, 60
_TIMES = ("at", "first", "last")
_STANDARD = ("type", "title", "status", "detail")


def segment(text: str) -> str:
    """An id as part of a path. Dots alone would climb it."""
    if not text.strip("."):
        raise InvalidInput(f"{text!r} is no id or name.")
    return quote(text, safe="")


class Connection:
    def __init__(self, url: str, token: str, on_behalf_of: str | None, retries: int, options: Document) -> None:
        if not url.startswith(("http://", "https://")):
            raise InvalidInput(
                f"{url!r} is no address. Give one such as http://127.0.0.1:8750, from `facegraph status`."
            )
        headers = {"Authorization": f"Bearer {token.strip()}", **options.pop("headers", {})}
        if on_behalf_of:
            headers["X-On-Behalf-Of"] = quote(on_behalf_of)
        base = url.rstrip("/").removesuffix(_API) + _API
        usual: Document = {"timeout": httpx.Timeout(10 * MAX_WAIT_SECONDS, connect=10), "follow_redirects": True}
        self.http, self.retries = httpx.Client(base_url=base, headers=headers, **usual | options), retries

    def call(self, method: str, path: str, body: object = None, /, **query: object) -> Any:
        response = self.send(method, path, query, content=None if body is None else json.dumps(body, default=_plain))
        if "json" in response.headers.get("Content-Type", ""):
            return response.json()
        return response.content or None

    def send(
        self, method: str, path: str, query: Mapping[str, object], *, into: Path | None = None, **how: Any
    ) -> httpx.Response:
        """Every try of a write has one Idempotency-Key, so it is done once. `into` takes the answer's body."""
        headers = {} if method == "GET" else {"Idempotency-Key": str(uuid.uuid4())}
        if how.get("content"):
            headers["Content-Type"] = "application/json"
        given: Document = {key: _in_query(value) for key, value in query.items() if value is not None}
        retries = 0 if (method, path) == ("POST", "/tokens") else self.retries  # the one write that keeps no key
        tries = 0
        while True:
            try:
                with self.http.stream(method, path, params=given or None, headers=headers, **how) as response:
                    if response.is_success:
                        _receive(response, into)
                        return response
                    failure, asked = _refusal(response), response.headers.get("Retry-After", "")
                    passing = bool(asked) or isinstance(failure, Unavailable)
            except httpx.TransportError as error:
                failure, asked, passing = Unavailable(f"{self.http.base_url} does not answer: {error!r}"), "", True
            if not passing or tries >= retries:
                raise failure
            pause = float(asked) if asked.isdecimal() else _FIRST_PAUSE_SECONDS * 2**tries * random.uniform(1, 1.5)
            time.sleep(min(pause, _LONGEST_PAUSE_SECONDS))
            tries += 1

    def wait(self, path: str, seconds: float | None) -> Any:
        """A job once it has succeeded or waits for approval."""
        deadline = time.monotonic() + (math.inf if seconds is None else seconds)
        while True:
            job = self.call("GET", path, wait=round(min(max(deadline - time.monotonic(), 0), MAX_WAIT_SECONDS), 3))
            if job["status"] in ("failed", "cancelled"):
                raise FacegraphError(f"{job['id']} {job['status']}. {job['error'] or ''}".strip(), job=job)
            if job["status"] not in ("queued", "running"):
                return job
            if time.monotonic() >= deadline:
                raise TimeoutError(f"{job['id']} is still {job['status']} after {seconds:g} s, and goes on.")

    def download(self, path: str, file: Path, **query: object) -> Path:
        with replacing(file) as draft:
            self.send("GET", path, {"format": file.suffix.lower()[1:], **query}, into=draft)
        return file

    def frame(self, method: str, path: str, body: object = None, **query: object) -> "pd.DataFrame":
        import pandas as pd

        content = None if body is None else json.dumps(body, default=_plain)
        response = self.send(method, path, {"format": "parquet", **query}, content=content)
        said = [
            response.headers.get("Facegraph-Truncated"),
            *json.loads(response.headers.get("Facegraph-Warnings", "[]")),
        ]
        for text in filter(None, said):
            warnings.warn(text, stacklevel=3)
        return pd.read_parquet(BytesIO(response.content))


class Listing(Generic[Item]):
    """Every item of a list. A loop over it fetches the pages as it goes, and another loop starts afresh."""

    def __init__(self, connection: Connection, path: str, /, **query: object) -> None:
        self._connection, self._path, self._query = connection, path, {"limit": MAX_PAGE, **query}
        self.cursor = query.get("cursor")
        """Of a change feed: where to go on, once a loop has ended."""

    def __iter__(self) -> Iterator[Item]:
        query = dict(self._query)
        while True:
            page = self._connection.call("GET", self._path, None, **query)
            yield from page["items"]
            self.cursor = query["cursor"] = page["next_cursor"]
            if not page.get("has_more", self.cursor):
                return

    def to_frame(self) -> "pd.DataFrame":
        """With times as times, and a column such as `metadata.camera` for each key."""
        import pandas as pd

        frame = pd.json_normalize(list(self), max_level=1)
        for name in frame.columns:
            if "." not in name and (name.endswith("_at") or name in _TIMES):
                frame[name] = pd.to_datetime(frame[name], format="ISO8601", utc=True)
        return frame


def _receive(response: httpx.Response, into: Path | None) -> None:
    if into is None:
        response.read()
        return
    with into.open("wb") as file:
        file.writelines(response.iter_bytes())


def _refusal(response: httpx.Response) -> FacegraphError:
    kind = _ERRORS.get(response.status_code, FacegraphError)
    response.read()
    try:
        problem = response.json()
        return kind(problem["detail"], **{key: value for key, value in problem.items() if key not in _STANDARD})
    except (ValueError, KeyError, TypeError):  # a proxy's own page
        return kind(f"{response.url} answered {response.status_code} {response.reason_phrase}.")


def _in_query(value: object) -> object:
    return value.isoformat() if isinstance(value, date) else value


def _plain(value: Any) -> object:
    """Dates, and NumPy's and pandas' values."""
    if isinstance(value, date):
        return value.isoformat()
    if hasattr(value, "tolist"):
        return value.tolist()
    raise InvalidInput(f"{value!r:.80} cannot be sent as JSON. Give text, a number, a date, a list or a dict.")
