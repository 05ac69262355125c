"""Decides whether a user's query only reads the graph. It refuses each step and clause that it does not know."""

import re
from collections.abc import Collection, Iterator

from facegraph.errors import Forbidden
from facegraph.store.user_cypher.text import code
from facegraph.values import Document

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
    | Dynamic(LabelNode|(Directed|Undirected)RelationshipType)Lookup
    | (Node|Relationship)CountFromCountStore
    | (Optional|VarLength)?Expand | (Stateful)?ShortestPath | Repeat | BidirectionalRepeat | NullifyMetadata
    | PathPropagatingBFS | ValueMergeJoin | AssertSame(Node|Relationship)
    | ProjectEndpoints | Triadic(Selection|Build|Filter)
    | (RollUp|(Let)?(SelectOr)?(Anti)?Semi|(Anti)?Conditional)?Apply | Anti | Argument | ArgumentTracker | EmptyRow
    | CartesianProduct | (Node(LeftOuter|RightOuter)?|Value)HashJoin | (Ordered)?Union
    | Filter | Projection | CacheProperties | Optional | (Partitioned)?Unwind | Eager | PreserveOrder
    | (Eager|Ordered)Aggregation | (Ordered)?Distinct | (Partial)?(Sort|Top) | Top1WithTies
    | (Exhaustive)?Limit | Skip | ProduceResults | EmptyResult | Error
    """,
    re.VERBOSE,
)
# A subquery inside an expression gets no operators. The plan spells it out, with its keywords in capitals.
_SUBQUERY = re.compile(r"\b(?:COUNT|COLLECT|EXISTS)\s*\{(.*)\}", re.DOTALL)
_KEYWORD = re.compile(r"(?<![\w.:$`])(?<!:: )(?<!\w[|&])[A-Z]{3,}(?![\w:`])")
_READING_KEYWORD = re.compile(
    r"""
    MATCH | OPTIONAL | WHERE | WITH | RETURN | UNWIND | UNION | DISTINCT | ORDER | ASC(ENDING)? | DESC(ENDING)? | SKIP
    | OFFSET | LIMIT | CALL | YIELD | LET | FILTER | FOR | NEXT | FINISH | USING | INDEX | SEEK | SCAN | JOIN
    | COUNT | COLLECT | EXISTS | CASE | WHEN | THEN | ELSE | END | AND | X?OR | NOT | NULL | STARTS | ENDS | CONTAINS
    | ALL | ANY | NONE | SINGLE | SHORTEST | PATHS? | GROUPS? | REPEATABLE | ELEMENTS | DIFFERENT | RELATIONSHIPS?
    | TYPED | NORMALIZED | NFK?[CD] | BOTH | LEADING | TRAILING | FROM | STRING | INTEGER | FLOAT | BOOLEAN | LIST | MAP
    | NODE | POINT | DURATION | DATE | TIME | DATETIME | ZONED | LOCAL
    """,
    re.VERBOSE,
)
# 5.26 prints a call as its own syntax tree, and later versions as Cypher.
_PRINTED_CALL = re.compile(r"(?:\bCALL\s++(?![({])|\bResolved\w*\()([^(]*)")
_WRITTEN_CALL = re.compile(r"(?<!\. )\bCALL (\w+(?: \. \w+)+)", re.IGNORECASE)
_ONLY_READS = "Cypher here only reads the graph. Make changes through the REST routes or the commands."


def check_plan(
    query_type: str | None, plan: Document | None, plugin_functions: Collection[str], query: str = ""
) -> None:
    """`plugin_functions` are those that Neo4j does not ship. Some, such as APOC's, run further Cypher unseen.

    The query's text is judged too, since no version of Neo4j promises to print every expression in its plans.
    """
    if query_type != "r" or not plan:
        doing = "writes" if query_type in ("w", "rw") else "administers the database"
        raise Forbidden(f"The query {doing}. {_ONLY_READS}")
    text = code(query)
    if written := re.search(r"\b(LOAD CSV|(SHOW|TERMINATE) TRANSACTIONS?)\b", text, re.IGNORECASE):
        raise _refusal(written[0].upper())
    called = [name.replace(" ", "") for name in _WRITTEN_CALL.findall(text)]
    for step in _steps(plan):
        operator = re.split("[@(]", step["operatorType"])[0]
        details = str(step.get("args", {}).get("Details", ""))
        if operator == "ProcedureCall":
            called.append(details.partition("(")[0])
        elif not _READING.fullmatch(operator):
            raise _refusal(f"the step {operator}")
        for inner in _SUBQUERY.findall(details):
            called += _PRINTED_CALL.findall(inner)
            for word in _KEYWORD.findall(inner):
                if not _READING_KEYWORD.fullmatch(word):
                    raise _refusal(f"{word} in a subquery (if that is a variable, write it in lower case)")
        for function in plugin_functions:
            if f"{function}(".lower() in f"{details} {text}".replace("`", "").replace(" ", "").lower():
                raise Forbidden(f"The function {function} comes from a plug-in, so it is refused.")
    for procedure in called:
        if procedure not in PROCEDURES:
            raise Forbidden(f"The procedure {procedure:.80} is refused. These are allowed: {', '.join(PROCEDURES)}.")


def _refusal(what: str) -> Forbidden:
    if "LOAD" in what.upper():
        return Forbidden("LOAD CSV reads files and URLs, so it is refused. Send the rows as a parameter.")
    return Forbidden(f"The query has {what}, which is refused. {_ONLY_READS}")


def _steps(plan: Document) -> Iterator[Document]:
    yield plan
    for child in plan.get("children", ()):
        yield from _steps(child)
