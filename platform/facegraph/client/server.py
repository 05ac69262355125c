"""What a whole installation offers."""

from typing import TYPE_CHECKING, Any, Self, cast

from facegraph.client.collection import Collection
from facegraph.client.connection import Connection, Listing, segment
from facegraph.client.types import CollectionInfo, Job

if TYPE_CHECKING:
    import pandas as pd


class Client:
    """Talks to a facegraph server. A request that meets an outage or a rate limit is tried `retries` more times.

    Further keywords, such as `verify` and `timeout`, go to `httpx.Client`. Threads may share one.
    """

    def __init__(
        self, url: str, token: str, *, on_behalf_of: str | None = None, retries: int = 6, **options: Any
    ) -> None:
        self._connection = Connection(url, token, on_behalf_of, retries, options)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.http.close()

    def collection(self, name: str) -> Collection:
        """Nothing is sent yet. Adding faces to it creates it."""
        return Collection(self._connection, name)

    def collections(self) -> Listing[CollectionInfo]:
        return Listing(self._connection, "/collections")

    def wait(self, job: str, timeout: float | None = None) -> Job:
        """Raises if the job fails, and TimeoutError if it is still under way."""
        return cast(Job, self._connection.wait(f"/jobs/{segment(job)}", timeout))

    def cypher(self, query: str, /, **parameters: object) -> "pd.DataFrame":
        """It warns if a limit cut the rows. A date is sent as text, for `datetime($name)`."""
        return self._connection.frame("POST", "/cypher", {"query": query, "parameters": parameters})

    def saved_query(self, name: str, /, collection: str | None = None, **parameters: object) -> "pd.DataFrame":
        body = {"collection": collection, "parameters": parameters}
        return self._connection.frame("POST", f"/queries/{segment(name)}", body)

    def request(self, method: str, path: str, body: object = None, /, **query: object) -> Any:
        """Any route, by its path below /api/v1. Gives its JSON, or else its bytes."""
        return self._connection.call(method.upper(), path, body, **query)

    def listing(self, path: str, /, **query: object) -> Listing[dict[str, Any]]:
        """Any route that gives pages."""
        return Listing(self._connection, path, **query)
