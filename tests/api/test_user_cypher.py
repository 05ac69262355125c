import json
import threading
from dataclasses import replace

import pytest

from facegraph.errors import Forbidden, InvalidInput
from facegraph.services import user_queries
from facegraph.store import user_cypher
from facegraph.store.cypher_guard import PROCEDURES, check_plan
from facegraph.store.queries import CYPHER


def ask(api, query, **parameters):
    return api.analyst.post("/cypher", json={"query": query, "parameters": parameters})


def limited(deps, **limits):
    return replace(deps, settings=deps.settings.model_copy(update=limits))


def test_a_query_reads_the_graph(api, case):
    query = "MATCH (f:Face {collection: $c})-[:MEMBER_OF]->(i) RETURN i.id AS id, count(f) AS n ORDER BY n DESC LIMIT 1"
    answer = {"columns": ["id", "n"], "rows": [[case.ids[0], 12]], "truncated": False, "note": None}
    assert ask(api, query, c=case.name).json() == answer | {"warnings": []}


@pytest.mark.parametrize(
    "query",
    [
        "RETURN 'CREATE (n) LOAD CSV FROM x CALL dbms.components()' AS delete // SET n.x = 1",
        "MATCH (c:Collection) WHERE c.name <> 'LOAD CSV FROM ' RETURN c.set LIMIT 1;",
        "CYPHER runtime=slotted UNWIND [1] AS x CALL (x) { RETURN x AS y UNION RETURN 2 AS y } RETURN DISTINCT y",
        "MATCH (a:Media) WITH a LIMIT 1 MATCH p = SHORTEST 1 (a)-[:APPEARS_IN]-+(:Media) RETURN length(p) LIMIT 1",
        "RETURN [x IN [1] | COUNT { CALL db.labels() YIELD label RETURN label }] AS n",
        *(f"CALL {procedure}()" for procedure in PROCEDURES if "Properties" not in procedure),
    ],
)
def test_what_only_reads_is_allowed_whatever_its_words(api, query):
    assert ask(api, query).status_code == 200


def test_the_guard_passes_every_reading_query_that_ships(deps):
    with deps.graph.session() as session:
        files = [*CYPHER.glob("cookbook/*.cypher"), *CYPHER.glob("queries/*_page.cypher")]
        for file in files:
            planned = session.run(f"EXPLAIN\n{file.read_text()}").consume()
            check_plan(planned.query_type, planned.plan, [])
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
def test_writes_administration_and_other_procedures_are_refused(api, cypher, query):
    assert ask(api, query).status_code == (422 if query.startswith(("PROFILE", "RETURN", "USE")) else 403)
    assert cypher("CALL db.labels() YIELD label WHERE label = 'Intruder' RETURN label") == []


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
        "RETURN 1 AS x LIMIT INNER",
    ],
)
def test_a_subquery_is_judged_wherever_it_hides(api, tmp_path, place):
    load = f"LOAD/**/csv WITH HEADERS FROM '{(tmp_path / 'none.csv').as_uri()}' AS row RETURN row"
    for inner in (load, "CALL `db`.ping() YIELD success RETURN success"):
        answer = ask(api, place.replace("INNER", f"[n IN [1] | COUNT {{ {inner} }}][0]"))
        assert answer.status_code == 403 or "It is not allowed" in answer.text, answer.text
    assert ask(api, load).status_code == 403


def test_a_plug_ins_function_is_refused(deps):
    with deps.graph.session() as session:
        planned = session.run("EXPLAIN RETURN `datetime`.TRUNCATE('day', datetime()) AS day").consume()
    check_plan(planned.query_type, planned.plan, ["apoc.cypher.runFirstColumnSingle"])
    with pytest.raises(Forbidden, match="plug-in"):
        check_plan(planned.query_type, planned.plan, ["datetime.truncate"])


def test_values_come_back_as_json(api, case):
    query = """MATCH p = (f:Face {collection: $c, id: 'f0'})-[r:MEMBER_OF]->()
        RETURN f, r, p, date('2024-03-04'), datetime('2024-03-04T05:06:07+01:00'), duration('P1DT2H'),
        point({latitude: 51.5, longitude: -0.1}), point({x: 1, y: 2, z: 3}), [0.0 / 0.0, {a: -1.0 / 0.0}]"""
    [[node, edge, walk, *rest]] = json.loads(ask(api, query, c=case.name).text, parse_constant=pytest.fail)["rows"]
    assert (node["labels"], node["properties"]["id"]) == (["Face"], "f0")
    assert (edge["type"], edge["start"], edge["end"]) == (
        "MEMBER_OF",
        node["element_id"],
        walk["nodes"][1]["element_id"],
    )
    assert (walk["nodes"][0], walk["relationships"]) == (node, [edge])
    assert rest == [
        "2024-03-04",
        "2024-03-04T05:06:07.000000000+01:00",
        "P1DT2H",
        {"srid": 4326, "longitude": -0.1, "latitude": 51.5},
        {"srid": 9157, "x": 1, "y": 2, "z": 3},
        ["NaN", {"a": "-Infinity"}],
    ]


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("RETRUN 1", "Invalid input 'RETRUN'"),
        ("RETURN $missing", "missing"),
        ("RETURN 1 / 0", "by zero"),
        ("RETURN 'a' =~ '('", "Regex"),
        ("RETURN date({year: 99999})", "out of range"),
        ("RETURN reduce(a = [], x IN range(1, 1500) | [a])", ""),
    ],
)
def test_a_faulty_query_gets_the_reason(api, query, words):
    refused = ask(api, query)
    assert (refused.status_code, words in refused.json()["detail"]) == (422, True), refused.text


def test_parameters_that_bolt_cannot_carry_are_refused(api):
    for value in ("1" + "0" * 30, '"\\ud800"'):
        body = f'{{"query": "RETURN $x", "parameters": {{"x": {value}}}}}'
        assert api.analyst.post("/cypher", content=body).status_code == 422


def test_rows_are_capped_and_the_cut_is_told(deps):
    for count, cut in (5, False), (6, True), (10**12, True):
        query = f"UNWIND range(1, {min(count, 10**6)}) AS a UNWIND range(1, {max(count // 10**6, 1)}) AS b RETURN b"
        table = user_queries.run_query(limited(deps, cypher_rows=5), query, actor="test")
        assert (len(table.rows), table.truncated) == (5, cut)


def test_one_huge_row_is_cut_before_it_is_in_memory(api, monkeypatch):
    monkeypatch.setattr(user_cypher, "MAX_CYPHER_BYTES", 2**20)
    answer = ask(api, "UNWIND [2, 2000000] AS n RETURN range(1, n)").json()
    assert (answer["rows"], answer["truncated"], "1 MiB" in answer["note"]) == ([[[1, 2]]], True, True)
    assert ask(api, "RETURN 1").json()["rows"] == [[1]]


def test_time_is_capped(deps):
    endless = "UNWIND range(1, 1000000) AS a UNWIND range(1, 1000000) AS b RETURN sum(a % b)"
    with pytest.raises(InvalidInput, match=r"over 0\.3 s"):
        user_queries.run_query(limited(deps, cypher_seconds=0.3), endless, actor="test")


def test_memory_is_capped(api):
    refused = ask(api, "UNWIND range(1, 100000) AS n RETURN size(collect($text + n))", text="x" * 50_000)
    assert (refused.status_code, "more memory" in refused.json()["detail"]) == (422, True)


def test_only_so_many_run_at_once(api, monkeypatch):
    monkeypatch.setattr(user_queries, "_PLACES", threading.Semaphore(0))
    assert ask(api, "RETURN 1").status_code == 429
