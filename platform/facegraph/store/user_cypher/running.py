"""Runs a user's Cypher, if it only reads, within limits on time, rows and bytes."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import neo4j
from neo4j import exceptions

from facegraph.errors import InvalidInput, Unavailable
from facegraph.limits import MAX_CYPHER_BYTES
from facegraph.store.graph import Graph
from facegraph.store.user_cypher.growth import check_growth
from facegraph.store.user_cypher.guard import check_plan
from facegraph.store.user_cypher.names import KNOWN
from facegraph.store.user_cypher.text import time_warnings
from facegraph.store.user_cypher.values import as_json
from facegraph.values import Document

# Neo4j's own timeout comes first. Some expressions never check it, and then this ends the wait.
_GRACE_SECONDS = 3
_OUTAGES = ("DatabaseUnavailable", "DatabaseShutdown", "Unauthorized")


@dataclass
class Table:
    columns: list[str] = field(default_factory=list)
    rows: list[list[Any]] = field(default_factory=list)
    note: str | None = None  # why there are no more rows, if the query had more
    warnings: list[str] = field(default_factory=list)  # what may make it empty by mistake
    parameters: Document = field(default_factory=dict)  # as the query got them

    @property
    def truncated(self) -> bool:
        return self.note is not None


class _Meter:
    """Counts what a connection receives. One row can be of any size, and the driver has no setting that caps it."""

    def __init__(self, seconds: float) -> None:
        self.deadline = time.monotonic() + seconds + _GRACE_SECONDS
        self.received = 0

    @contextmanager
    def on(self, session: neo4j.Session) -> Iterator[None]:
        socket = session._connection.socket  # type: ignore[union-attr]
        receive, usual_timeout = socket.recv_into, socket.get_read_timeout()

        def metered(buffer: Any, count: int) -> int:
            if self.full or self.late:
                raise OSError  # the driver drops the connection, which ends the query
            socket.set_read_timeout(max(self.deadline - time.monotonic(), 0.001))
            self.received += (size := receive(buffer, count))
            return int(size)

        socket.recv_into = metered
        try:
            yield
        finally:
            del socket.recv_into
            socket.set_read_timeout(usual_timeout)

    @property
    def full(self) -> bool:
        return self.received > MAX_CYPHER_BYTES

    @property
    def late(self) -> bool:
        return time.monotonic() >= self.deadline


def read_only(graph: Graph, query: str, parameters: Document, *, seconds: float, rows: int) -> Table:
    """With no `rows`, the query is only judged."""
    table, meter = Table(parameters=parameters), _Meter(seconds)
    too_slow = f"The query ran for over {seconds:g} s and was stopped. Narrow it, or raise FACEGRAPH_CYPHER_SECONDS."
    with graph.session(default_access_mode=neo4j.READ_ACCESS, notifications_min_severity="WARNING") as session:
        plugin_functions = session.run("SHOW USER DEFINED FUNCTIONS YIELD name").value()
        tx = session.begin_transaction(timeout=seconds)
        try:
            with meter.on(session), tx:
                planned = tx.run(f"EXPLAIN\n{query}", dict(parameters)).consume()
                check_plan(planned.query_type, planned.plan, plugin_functions, query)
                check_growth(query, parameters)
                table.warnings = _unknown_names(planned) + time_warnings(query)
                if rows:
                    _fill(table, tx.run(query, dict(parameters)), rows)
        except (exceptions.ServiceUnavailable, exceptions.SessionExpired) as error:
            if meter.late:
                raise InvalidInput(too_slow) from error
            if not meter.full:
                raise Unavailable(
                    "Neo4j went away during the query. If the query builds a very large value, that may be why, "
                    "so do not send it again."
                ) from error
            table.note = (
                table.note
                or f"The result was cut at {MAX_CYPHER_BYTES // 2**20} MiB. Return less, or use SKIP and LIMIT."
            )
        except exceptions.Neo4jError as error:
            if (error.code or "").endswith(_OUTAGES):
                raise
            raise InvalidInput(too_slow if "TimedOut" in (error.code or "") else _refusal(error)) from error
        except (exceptions.BrokenRecordError, OverflowError, UnicodeError, RecursionError) as error:
            raise InvalidInput(f"A parameter or a result is out of range: {error.__cause__ or error}.") from error
    return table


def _fill(table: Table, result: neo4j.Result, rows: int) -> None:
    table.columns = list(result.keys())
    for record in result:
        if len(table.rows) == rows:
            table.note = f"The result was cut at {rows:,} rows. Use SKIP and LIMIT, or raise FACEGRAPH_CYPHER_ROWS."
            return
        table.rows.append([as_json(value) for value in record])


def _unknown_names(planned: neo4j.ResultSummary) -> list[str]:
    """A misspelt name gives an empty answer, which would pass for a true one."""
    found = (one for one in planned.gql_status_objects if one.raw_classification == "UNRECOGNIZED")
    texts = dict.fromkeys(one.status_description.removeprefix("warn: ").partition(". ")[2] for one in found)
    return [text for text in texts if KNOWN.isdisjoint(re.findall("`([^`]*)`", text)[:1])]


def _refusal(error: exceptions.Neo4jError) -> str:
    if "Memory" in (error.code or ""):
        return "The query needs more memory than Neo4j allows one transaction. Make it collect or sort less."
    # Neo4j counts the line that asks for the plan.
    message = re.sub(r"\(line (\d+), (column \d+) \(offset: \d+\)\)", _one_line_up, error.message or "")
    return f"Neo4j refused the query: {message}"


def _one_line_up(place: re.Match[str]) -> str:
    return f"(line {max(int(place[1]) - 1, 1)}, {place[2]})"
