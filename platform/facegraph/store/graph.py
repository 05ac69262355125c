"""Transactions on Neo4j, with its outages turned into our errors."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import neo4j
from neo4j import exceptions

from facegraph.errors import InvalidInput, Unavailable

_CONNECT_SECONDS = 5
_VANISHED = "Neo.ClientError.Statement.EntityNotFound"


class Interrupted(Unavailable):
    """Another transaction got in the way, so trying again at once may work."""


def _native(value: object) -> object:
    """A map with Python's own dates in place of the driver's. Lists are left alone, since they can be very long."""
    if isinstance(value, dict):
        return {key: _native(item) for key, item in value.items()}
    return value.to_native() if isinstance(value, neo4j.time.DateTime) else value


class Tx:
    """One transaction. Services hand it to the functions of this package."""

    def __init__(self, runner: neo4j.Transaction | neo4j.Session) -> None:
        self.runner = runner
        self.last_steps: list[Callable[[], object]] = []
        self.callbacks: dict[object, Callable[[], object]] = {}

    def rows(self, query: str, parameters: Mapping[str, object], *, native: bool = True) -> Iterator[object]:
        """The value of a lone column, or else a record, which is both a tuple and a mapping."""
        for record in self.runner.run(query, dict(parameters)):
            values = list(map(_native, record) if native else record)
            yield values[0] if len(values) == 1 else neo4j.Record(zip(record.keys(), values, strict=True))

    def before_commit(self, step: Callable[[], object]) -> None:
        self.last_steps.append(step)

    def after_commit(self, callback: Callable[[], object], key: object = None) -> None:
        """Of those with one `key`, only the last is called."""
        self.callbacks[key or callback] = callback


class Graph:
    def __init__(
        self, uri: str, user: str, password: str, database: str, before_write: Callable[[], object] = object
    ) -> None:
        self.uri, self.database, self._before_write = uri, database, before_write
        # A cluster's followers lag. The product's reads depend on other processes' writes, so they go to the leader.
        # A user's Cypher has to run in read mode, on a follower, so it waits for this process's bookmarks.
        routed = uri.startswith("neo4j")
        self._read_mode = neo4j.WRITE_ACCESS if routed else neo4j.READ_ACCESS
        self._bookmarks = neo4j.GraphDatabase.bookmark_manager() if routed else None
        try:
            self.driver = neo4j.GraphDatabase.driver(
                uri,
                auth=(user, password),
                connection_timeout=_CONNECT_SECONDS,
                connection_acquisition_timeout=2 * _CONNECT_SECONDS,
                liveness_check_timeout=1,
                telemetry_disabled=True,
                notifications_min_severity="OFF",
            )
        except (exceptions.ConfigurationError, ValueError) as error:
            raise InvalidInput(f"FACEGRAPH_NEO4J_URI is {uri!r}: {error}") from error

    def close(self) -> None:
        self.driver.close()

    @contextmanager
    def read(self) -> Iterator[Tx]:
        """Each query commits by itself. Neo4j is read-committed, so a shared transaction would add no promise."""
        with self.session(default_access_mode=self._read_mode) as session:
            yield Tx(session)

    @contextmanager
    def write(self) -> Iterator[Tx]:
        """Commits when the block ends, unless it raises."""
        self._before_write()
        with self.session() as session, session.begin_transaction() as transaction:
            tx = Tx(transaction)
            yield tx
            for step in tx.last_steps:
                step()
        for callback in tx.callbacks.values():
            callback()

    @contextmanager
    def session(self, **options: Any) -> Iterator[neo4j.Session]:
        """The driver's own session, for the rest of this package, with outages turned into our errors."""
        try:
            with self.driver.session(
                database=self.database, fetch_size=10_000, bookmark_manager=self._bookmarks, **options
            ) as session:
                yield session
        except exceptions.AuthError as error:
            raise Unavailable(
                f"Neo4j at {self.uri} refused the password. Check FACEGRAPH_NEO4J_USER and FACEGRAPH_NEO4J_PASSWORD."
            ) from error
        except exceptions.Neo4jError as error:
            if error.code == _VANISHED or "Deadlock" in (error.code or ""):
                raise Interrupted("The graph changed during the request. Try again.") from error
            if (error.code or "").endswith("DatabaseUnavailable"):
                raise Unavailable(
                    f"Neo4j at {self.uri} runs, but its database is not open. If that lasts, its files may be damaged: "
                    "Neo4j's log says so, and docs/backup.md shows how to restore."
                ) from error
            if isinstance(error, exceptions.ClientError) and not _is_outage(error.code or ""):
                raise
            raise Unavailable(f"Neo4j at {self.uri} could not do the work: {error.message}") from error
        except (
            exceptions.ServiceUnavailable,
            exceptions.SessionExpired,
            exceptions.ConnectionAcquisitionTimeoutError,
        ) as error:
            raise Unavailable(
                f"Neo4j at {self.uri} does not answer. Run `facegraph up`, or check FACEGRAPH_NEO4J_URI."
            ) from error


def _is_outage(code: str) -> bool:
    return code.startswith(
        ("Neo.ClientError.Transaction.", "Neo.ClientError.Database.", "Neo.ClientError.Security.Auth")
    )
