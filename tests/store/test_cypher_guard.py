"""The guard, on the stack's Neo4j and on the newest."""

from contextlib import closing

import pytest

from facegraph.errors import FacegraphError, Forbidden
from facegraph.services.core import open_deps
from facegraph.services.startup import prepare_store
from facegraph.store.queries import CYPHER
from facegraph.store.user_cypher.growth import check_growth
from facegraph.store.user_cypher.guard import PROCEDURES, check_plan
from facegraph.store.user_cypher.running import read_only
from servers import local_neo4j


@pytest.fixture(scope="module", params=["5.26", pytest.param("newest", marks=pytest.mark.long)])
def graph(request, settings, tmp_path_factory):
    if request.param == "5.26":
        yield request.getfixturevalue("deps").graph
        return
    with local_neo4j(tmp_path_factory.mktemp("newest"), newest=True) as server:
        given = {"home": tmp_path_factory.mktemp("home"), "neo4j_uri": server.uri, "neo4j_password": server.password}
        with closing(open_deps(type(settings)(**given))) as deps:
            prepare_store(deps)
            yield deps.graph


def status(graph, query):
    try:
        read_only(graph, query, {}, seconds=120, rows=10)
    except FacegraphError as error:
        return error.status
    return 200


def is_old(graph):
    return graph.driver.get_server_info().agent.startswith("Neo4j/5.")


def plan_of(graph, query):
    with graph.session() as session:
        planned = session.run(f"EXPLAIN\n{query}").consume()
    return planned.query_type, planned.plan


@pytest.mark.parametrize(
    "query",
    [
        "RETURN 'CREATE (n) LOAD CSV FROM x CALL dbms.components()' AS delete // SET n.x = 1",
        "MATCH (c:Collection) WHERE c.name <> 'LOAD CSV FROM ' RETURN c.set LIMIT 1;",
        "CYPHER runtime=slotted UNWIND [1] AS x CALL (x) { RETURN x AS y UNION RETURN 2 AS y } RETURN DISTINCT y",
        "MATCH (a:Media) WITH a LIMIT 1 MATCH p = SHORTEST 1 (a)-[:APPEARS_IN]-+(:Media) RETURN length(p) LIMIT 1",
        "RETURN [x IN [1] | COUNT { CALL db.labels() YIELD label RETURN label }] AS n",
        "WITH 'Store' AS label MATCH (n:$(label)) RETURN n",
        "WITH 'MEMBER_OF' AS type MATCH ()-[r:$(type)]->() RETURN r LIMIT 1",
        "WITH 'MEMBER_OF' AS type MATCH ()-[r:$(type)]-() RETURN r LIMIT 1",
        "WITH {call: {x: 1}} AS m RETURN m.call.x AS call",
        """MATCH (a:Store) RETURN [n IN [1] | COLLECT { OPTIONAL MATCH (a)-[:BINDS|KNOWS]->(b {URL: 'NEW YORK'})
            WHERE b.ID IS :: STRING AND NOT b.x STARTS WITH 'ABC' CALL (b) { RETURN 1 AS c }
            RETURN DISTINCT CASE WHEN c > 0 THEN b END AS d ORDER BY d DESC LIMIT 1 }] AS x""",
        *(f"CALL {procedure}()" for procedure in PROCEDURES if "Properties" not in procedure),
    ],
)
def test_what_only_reads_is_allowed_whatever_its_words(graph, query):
    assert status(graph, query) == 200


def test_the_guard_passes_every_reading_query_that_ships(graph):
    files = [*CYPHER.glob("cookbook/*.cypher"), *CYPHER.glob("queries/*_page.cypher")]
    for query in (file.read_text() for file in files):
        check_plan(*plan_of(graph, query), [], query)
        check_growth(query, {})
    assert len(files) > 12


@pytest.mark.parametrize(
    "query",
    [
        "CREATE (:Intruder)",
        "WITH 1 AS x \\u0043REATE (:Intruder)",
        "MATCH (n:Intruder) DETACH DELETE n",
        "FOREACH (x IN [1] | MERGE (:Intruder))",
        "CALL () { CREATE (:Intruder) } IN TRANSACTIONS",
        "PROFILE CREATE (:Intruder)",
        "RETURN 1; CREATE (:Intruder)",
        "CREATE INDEX intruder FOR (n:Intruder) ON (n.x)",
        "CALL db.createLabel('Intruder')",
        "CALL dbms.components()",
        "CALL db.ping()",
        "PROFILE CALL db.ping()",
        "SHOW TRANSACTIONS",
        "TERMINATE TRANSACTIONS 'neo4j-transaction-0'",
        "SHOW SETTINGS",
        "SHOW USERS",
        "USE system SHOW DATABASES",
    ],
)
def test_writes_administration_and_other_procedures_are_refused(graph, query):
    refused_by_neo4j = ("PROFILE", "RETURN", "USE") if is_old(graph) else ("PROFILE", "RETURN")
    assert status(graph, query) == (422 if query.startswith(refused_by_neo4j) else 403)
    assert ("Intruder",) not in map(tuple, graph.driver.execute_query("CALL db.labels()").records)


@pytest.mark.parametrize(
    "place",
    [
        "RETURN INNER AS x",
        "UNWIND [INNER] AS x RETURN x",
        "MATCH (a:Store) WHERE INNER > 0 RETURN a",
        "MATCH (a:Store) RETURN a ORDER BY INNER LIMIT 1",
        "MATCH (a:Store) RETURN sum(INNER) AS x",
        "MATCH (a:Store) RETURN DISTINCT a {x: INNER} AS x",
        "MATCH (a:Token) WHERE a.id = toString(INNER) RETURN a",
        "MATCH (a:Token) WHERE a.id IN ['a', 'b', 'c', 'd', 'e', 'f', toString(INNER)] RETURN a",
        "MATCH (a) WHERE id(a) IN [1, 2, 3, 4, 5, 6, INNER] RETURN a",
        "MATCH (a:Store) OPTIONAL MATCH (a)-[r]->(b) WHERE r.x = INNER RETURN b",
        "MATCH p = (a:Store)-[*..2]->() WHERE all(r IN relationships(p) WHERE r.x = INNER) RETURN p",
        "MATCH (a:Store), (b:Token), p = shortestPath((a)-[*]-(b)) WHERE all(n IN nodes(p) WHERE n.x = INNER) RETURN p",
        "MATCH (a:Store) ((x)-[r WHERE r.x = INNER]->(y))+ (b) RETURN b",
        "MATCH SHORTEST 1 (a:Store) ((x)-[r WHERE r.x = INNER]->(y WHERE y.x = INNER))+ (b) RETURN b",
        "MATCH ANY (a:Store)-[r WHERE r.x = INNER]->+(b) RETURN b",
        "MATCH (a:Store) WHERE (a)-->() OR a.x = INNER RETURN a",
        "MATCH (a:Store), (b:Token) WHERE a.x + INNER = b.x RETURN a",
        "WITH 1 AS x MATCH (a:$(toString(INNER))) RETURN a",
        "WITH 1 AS x MATCH ()-[r:$(toString(INNER))]->() RETURN r",
    ],
)
def test_a_subquery_is_judged_wherever_it_hides(graph, tmp_path, place):
    load = f"LOAD/**/csv WITH HEADERS FROM '{(tmp_path / 'none.csv').as_uri()}' AS row RETURN row"
    for inner in (load, "CALL `db`.info() YIELD id RETURN id"):
        query = place.replace("INNER", f"size([n IN [1] | COLLECT {{ {inner} }}])")
        kind, plan = plan_of(graph, query)
        # The plan alone gives it away, and so does the text alone.
        for judged in (plan, [], ""), ({"operatorType": "Projection"}, [], query):
            with pytest.raises(Forbidden, match=r"LOAD CSV|db\.info"):
                check_plan(kind, *judged)


@pytest.mark.parametrize(
    "clause", ["SHOW SETTINGS YIELD name", "SHOW ALL FUNCTIONS YIELD name", "TERMINATE TRANSACTION 'x' YIELD message"]
)
def test_administration_inside_an_expression_is_refused(graph, clause):
    assert status(graph, f"RETURN [n IN [1] | COUNT {{ {clause} RETURN 1 AS x }}] AS y") == (
        422 if is_old(graph) else 403
    )


@pytest.mark.parametrize(
    "step",
    [
        {"operatorType": "Teleport@neo4j"},
        {"operatorType": "Filter", "args": {"Details": "COUNT { TELEPORT x RETURN x }"}},
        {"operatorType": "Filter", "args": {"Details": "COUNT { ResolvedLaterCall(db.info()) }"}},
    ],
)
def test_what_a_later_neo4j_may_add_is_refused(step):
    with pytest.raises(Forbidden):
        check_plan("r", step, [])


def test_a_plug_ins_function_is_refused(graph):
    planned = plan_of(graph, "RETURN `datetime`.TRUNCATE('day', datetime()) AS day")
    check_plan(*planned, ["apoc.cypher.runFirstColumnSingle"])
    with pytest.raises(Forbidden, match="plug-in"):
        check_plan(*planned, ["datetime.truncate"])
