import json
import threading
from dataclasses import replace

import pytest

from facegraph.errors import InvalidInput
from facegraph.services.cypher import running
from facegraph.store.user_cypher import running as user_cypher
from facegraph.store.user_cypher.growth import check_growth


def ask(api, query, **parameters):
    return api.analyst.post("/cypher", json={"query": query, "parameters": parameters})


def limited(deps, **limits):
    return replace(deps, settings=deps.settings.model_copy(update=limits))


def test_a_query_reads_the_graph(api, gallery):
    query = "MATCH (f:Face {collection: $c})-[:MEMBER_OF]->(i) RETURN i.id AS id, count(f) AS n ORDER BY n DESC LIMIT 1"
    answer = {"columns": ["id", "n"], "rows": [[gallery.ids[0], 12]], "truncated": False, "note": None}
    assert ask(api, query, c=gallery.name).json() == answer | {"warnings": []}


def test_values_come_back_as_json(api, gallery):
    query = """MATCH p = (f:Face {collection: $c, id: 'f0'})-[r:MEMBER_OF]->()
        RETURN f, r, p, date('2024-03-04'), datetime('2024-03-04T05:06:07+01:00'), duration('P1DT2H'),
        point({latitude: 51.5, longitude: -0.1}), point({x: 1, y: 2, z: 3}), [0.0 / 0.0, {a: -1.0 / 0.0}]"""
    [[node, edge, walk, *rest]] = json.loads(ask(api, query, c=gallery.name).text, parse_constant=pytest.fail)["rows"]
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
        table = running.run_query(limited(deps, cypher_rows=5), query, actor="test")
        assert (len(table.rows), table.truncated) == (5, cut)


def test_one_huge_row_is_cut_before_it_is_in_memory(api, monkeypatch):
    monkeypatch.setattr(user_cypher, "MAX_CYPHER_BYTES", 2**20)
    answer = ask(api, "UNWIND [2, 2000000] AS n RETURN range(1, n)").json()
    assert (answer["rows"], answer["truncated"], "1 MiB" in answer["note"]) == ([[[1, 2]]], True, True)
    assert ask(api, "RETURN 1").json()["rows"] == [[1]]


def test_time_is_capped(deps):
    endless = "UNWIND range(1, 1000000) AS a UNWIND range(1, 1000000) AS b RETURN sum(a % b)"
    with pytest.raises(InvalidInput, match=r"over 0\.3 s"):
        running.run_query(limited(deps, cypher_seconds=0.3), endless, actor="test")


def test_memory_is_capped(api):
    refused = ask(api, "UNWIND range(1, 100000) AS n RETURN size(collect($text + n))", text="x" * 50_000)
    assert (refused.status_code, "more memory" in refused.json()["detail"]) == (422, True)


@pytest.mark.parametrize(
    "query",
    [
        "RETURN size(reduce(s = 'x', i IN range(1, 40) | s + s))",
        "RETURN REDUCE(`a b` = $text, i IN range(1, $many) | toUpper(`a b`) /* and */ || '-' || `a b`)",
        "RETURN reduce(s = [1], i IN range(1, 40) | s + s)",
        "MATCH (n:Store) RETURN reduce(s = n.id, key IN keys(n) | s + CASE WHEN true THEN s END)",
        "RETURN reduce(s = 'a', i IN range(1, 40) | replace(s, 'a', 'aa'))",
        "RETURN reduce(s = 'aa', i IN range(1, 9) | replace(s, 'a', s))",
        "RETURN reduce(m = {s: 'x'}, i IN range(1, 40) | {s: m.s + m.s})",
        "RETURN reduce(s = 'x', i IN range(1, 40) | [t IN [s] | t + t][0])",
        "RETURN reduce(s = 'x', i IN range(1, 40) | reduce(t = '', j IN range(1, 2) | t + s))",
        "RETURN reduce(s = '', i IN range(1, 100000) | s + $text)",
        "WITH 'x' AS s " + "WITH s + s AS s " * 40 + "RETURN size(s)",
        "RETURN " + "replace(" * 10 + "'a'" + ", 'a', 'aaaaaaaaaa')" * 10,
        "RETURN size([i IN range(1, $many) | toString(i)])",
        "RETURN [i IN range(1, 100000) | [j IN range(1, 100000) | j]]",
    ],
    ids=lambda query: query[:70],
)
def test_a_query_that_would_fill_the_heap_is_refused(api, query):
    given = {"text": "x" * 50_000, "many": 10**9}
    with pytest.raises(InvalidInput):  # first here, so that a failure does not end the tests' Neo4j
        check_growth(query, given)
    refused = ask(api, query, **given)
    assert (refused.status_code, "over 256 MiB" in refused.json()["detail"]) == (422, True)


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("reduce(s = '', x IN xs | s + x + ',')", "a,b,a,"),
        ("reduce(s = '', x IN xs | s + CASE WHEN s = '' THEN '' ELSE ',' END + x)", "a,b,a"),
        ("reduce(s = [], x IN xs | CASE WHEN x IN s THEN s ELSE s + x END)", ["a", "b"]),
        ("reduce(s = [0], x IN xs | s + (s[-1] + size(s)))", [0, 1, 3, 6]),
        ("reduce(s = 'a-b', x IN xs | replace(s, x, ''))", "-"),
        ("reduce(m = {n: 0, s: ''}, x IN xs | {n: m.n + 1, s: m.s + x})", {"n": 3, "s": "aba"}),
        ("reduce(n = 1, x IN range(1, 40) | n + n)", 2**40),
        ("reduce(s = 'x', x IN range(1, 2) | s + s)", "xxxx"),
        ("size([x IN range(1, 100000) | x])", 100_000),
        ("size([x IN range(1, 10000) WHERE x < size($text) AND $text <> ''])", 10_000),
        ("size([x IN range(1, 10000) | substring($text, x, 1)])", 10_000),
    ],
)
def test_an_everyday_reduce_still_runs(api, expression, value):
    answer = ask(api, f"WITH ['a', 'b', 'a'] AS xs RETURN {expression}", text="x" * 50_000)
    assert answer.json().get("rows") == [[value]]


@pytest.mark.parametrize(
    ("query", "warned"),
    [
        ("MATCH (f:Face) WHERE f.taken_at > datetime('2024-01-01')", True),
        ("MATCH (f:Face) WITH f AS g, date() AS day WHERE day > g.`taken_at`", True),
        ("MATCH (f:Face {collection: 'c', taken_at: datetime()})", True),
        ("MATCH (f)-[:APPEARS_IN]->(m) WHERE f.taken_at = m.taken_at", True),
        ("MATCH (f:Face) WHERE f.taken_at > '2024'", False),
        ("MATCH (f:Face {collection: 'c'}) WHERE datetime(f.taken_at) > datetime()", False),
        ("MATCH (m:Media) WITH m AS photo WHERE photo.taken_at > datetime()", False),
        ("MATCH (m)<-[:APPEARS_IN]-(f:Face) WHERE m.taken_at > datetime() // not f.taken_at\n", False),
    ],
)
def test_comparing_a_faces_time_as_if_it_were_no_text_gets_a_warning(api, query, warned):
    assert any("Media.taken_at" in one for one in ask(api, f"{query} RETURN 1 LIMIT 1").json()["warnings"]) == warned


def test_only_so_many_run_at_once(api, monkeypatch):
    monkeypatch.setattr(running, "_PLACES", threading.Semaphore(0))
    assert ask(api, "RETURN 1").status_code == 429
