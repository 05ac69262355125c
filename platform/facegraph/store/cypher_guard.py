"""Decides from Neo4j's own plan whether a user's query only reads the graph."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from facegraph.errors import Forbidden

PROCEDURES = (
    "db.labels",
    "db.propertyKeys",
    "db.relationshipTypes",
    "db.schema.nodeTypeProperties",
    "db.schema.relTypeProperties",
    "db.schema.visualization",
)

# An operator that a later Neo4j adds is refused until it is listed here.
_READING = re.compile(
    r"""
    (Partitioned)?(AllNodes|NodeByLabel|(Intersection|Union|Subtraction)NodeByLabels)Scan
    | (Partitioned|Multi|AssertingMulti)?Node(Unique)?Index(Seek(ByRange)?|(Contains|EndsWith)?Scan)
    | (Partitioned)?(Directed|Undirected)(AllRelationships|RelationshipType|UnionRelationshipTypes)Scan
    | (Partitioned)?(Directed|Undirected)Relationship(Unique)?Index(Seek(ByRange)?|(Contains|EndsWith)?Scan)
    | (Node|DirectedRelationship|UndirectedRelationship)By(Element)?IdSeek
    | (Node|Relationship)CountFromCountStore
    | (Optional|VarLength)?Expand | (Stateful)?ShortestPath | Repeat | BidirectionalRepeat | NullifyMetadata
    | ProjectEndpoints | Triadic(Selection|Build|Filter)
    | (RollUp|(Let)?(SelectOr)?(Anti)?Semi|(Anti)?Conditional)?Apply | Anti | Argument | ArgumentTracker | EmptyRow
    | CartesianProduct | (Node(LeftOuter|RightOuter)?|Value)HashJoin | (Ordered)?Union
    | Filter | Projection | CacheProperties | Optional | (Partitioned)?Unwind | Eager | PreserveOrder
    | (Eager|Ordered)Aggregation | (Ordered)?Distinct | (Partial)?(Sort|Top) | Top1WithTies
    | (Exhaustive)?Limit | Skip | ProduceResults | EmptyResult | Error
    """,
    re.VERBOSE,
)
# A subquery inside an expression gets no operators. The plan spells it out in the details of the one that holds it.
_INNER_LOAD = re.compile(r"\{.*\bLOAD CSV (WITH HEADERS )?FROM ", re.DOTALL)
_INNER_CALL = re.compile(r"ResolvedCall\(([^(]*)\(")
_ONLY_READS = "Cypher here only reads the graph. Make changes through the REST routes or the commands."


def check_plan(query_type: str | None, plan: Mapping[str, Any] | None, plugin_functions: Collection[str]) -> None:
    """`plugin_functions` are those that Neo4j does not ship. Some, such as APOC's, run further Cypher unseen."""
    if query_type != "r" or not plan:
        doing = "writes" if query_type in ("w", "rw") else "administers the database"
        raise Forbidden(f"The query {doing}. {_ONLY_READS}")
    for step in _steps(plan):
        operator = re.split("[@(]", step["operatorType"])[0]
        details = str(step.get("args", {}).get("Details", ""))
        if operator == "LoadCSV" or _INNER_LOAD.search(details):
            raise Forbidden("LOAD CSV reads files and URLs, so it is refused. Send the rows as a parameter.")
        called = _INNER_CALL.findall(details)
        if operator == "ProcedureCall":
            called.append(details.partition("(")[0])
        elif not _READING.fullmatch(operator):
            raise Forbidden(f"The query's plan has the step {operator}, which is refused. {_ONLY_READS}")
        for procedure in called:
            if procedure not in PROCEDURES:
                raise Forbidden(f"The procedure {procedure} is refused. These are allowed: {', '.join(PROCEDURES)}.")
        for function in plugin_functions:
            if f"{function}(".lower() in details.replace("`", "").lower():
                raise Forbidden(f"The function {function} comes from a plug-in, so it is refused.")


def _steps(plan: Mapping[str, Any]) -> Iterator[Mapping[str, Any]]:
    yield plan
    for child in plan.get("children", ()):
        yield from _steps(child)
