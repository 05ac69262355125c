import csv
import io
from datetime import UTC, date, datetime

import pyarrow.parquet as pq
import pytest

from facegraph.services.cookbook import Parameter, declared, with_declarations
from facegraph.services.corrections import edit_identity
from platform_data import ACTOR
from web import everything, path

SEEN = """// $who (identity): Whose.
// $start (time, optional)
// $most (count = 5): The most rows.
MATCH (:Identity {collection: $collection, id: $who})<-[:MEMBER_OF]-(face:Face)-[:APPEARS_IN]->(media:Media)
WHERE $start IS NULL OR media.taken_at >= $start
RETURN face.id AS face, media.taken_at AS taken ORDER BY face LIMIT $most"""
KINDS = """UNWIND [1, 2] AS n RETURN n, datetime('2024-03-04T10:00+0' + n + ':00') AS at, date('2024-03-04') AS day,
  localdatetime('2024-03-04T10:00') AS local, [1, 2.5][n - 1] AS number, ['=1+1', null][n - 1] AS text, [n] AS list,
  [date('2024-03-04'), datetime('2024-03-04T10:00Z')][n - 1] AS mixed, {n: n} AS map, 0.0 / 0 AS nan, null AS nothing"""


@pytest.fixture(scope="module")
def dated(make_case, deps):
    case = make_case({f"a{day}": {"media": f"{day}.jpg", "taken_at": f"2024-03-0{day}"} for day in (1, 2, 3)})
    edit_identity(deps, case.name, case.a, {"name": "Ada"}, actor=ACTOR)
    return case


def test_declarations_read_back_as_they_were_given():
    given = Parameter("a", "text", 'x) "y"', "One (1)."), Parameter("b", "boolean", False), Parameter("c", "time", "")
    assert declared(with_declarations("// $old (text)\nRETURN 1", given)) == given
    assert declared("//$t (time = 2024-03-04)\r\n// $n (count): N.\r\n") == (
        Parameter("t", "time", "2024-03-04"),
        Parameter("n", "count", None, "N."),
    )


def test_one_analyst_saves_a_query_and_another_runs_it(api, dated, name):
    url, other = f"/queries/{name}", api.client("analyst")
    saved = api.analyst.put(url, json={"query": SEEN, "description": "When seen"})
    assert [(one["kind"], one["default"]) for one in saved.json()["parameters"]] == [
        ("identity", None),
        ("time", ""),
        ("count", 5),
    ]
    assert name in [one["name"] for one in everything(other, "/queries", limit=1)]

    def ask(collection=dated.name, **parameters):
        return other.post(url, json={"collection": collection, "parameters": parameters})

    assert [row[0] for row in ask(who="Ada", start="2 March 2024").json()["rows"]] == ["a2", "a3"]
    assert len(ask(who=dated.a, most="1").json()["rows"]) == 1
    refused = ask(), ask(who="Ada", most="many"), ask(who="Ada", more=1), ask(None, who="Ada"), ask(who="nobody")
    assert [answer.status_code for answer in refused] == [422, 422, 422, 422, 404]
    assert api.client("admin", collections=[dated.name]).post(url, json={}).status_code == 403
    events = api.admin.get("/audit", params={"limit": 20}).json()["items"]
    assert any(event["details"].get("saved") == name for event in events)

    body = {"query": "RETURN $n + 1", "parameters": [{"name": "n", "kind": "integer", "default": -3}]}
    assert other.put(url, json=body, headers={"If-Match": saved.headers["ETag"]}).status_code == 200
    assert ask(None).json()["rows"] == [[-2]]
    assert api.analyst.delete(url, headers={"If-Match": saved.headers["ETag"]}).status_code == 412
    assert [api.analyst.delete(url).status_code for _ in range(2)] == [204, 404]


@pytest.mark.parametrize(
    ("query", "status", "word"),
    [
        ("CREATE (:Face)", 403, "writes"),
        ("RETURN", 422, "refused"),
        ("RETURN $n", 422, "$n has no type"),
        ("// $n (colour)\nRETURN $n", 422, "colour"),
        ("// $n (count = 0)\nRETURN $n", 422, "from 1"),
        ("// $n (count)\nRETURN '$n'", 422, "not used"),
        ("// $who (identity = Ada)\nRETURN $who", 422, "erasure"),
    ],
)
def test_a_query_that_could_not_run_is_not_saved(api, name, query, status, word):
    refused = api.analyst.put(f"/queries/{name}", json={"query": query})
    assert (refused.status_code, word in refused.json()["detail"]) == (status, True), refused.text
    assert api.analyst.get(f"/queries/{name}").status_code == 404


def test_the_commands_save_list_run_and_remove(command, dated, name, tmp_path):
    (file := tmp_path / "seen.cypher").write_text(SEEN)
    command("query", "save", name, file)
    assert "already" in command("query", "save", name, file, fails=True)
    assert "who [start] [most]" in command("query", "list") and command("query", "show", name).strip() == SEEN
    command("query", "run", name, "-c", dated.name, "-p", "who=Ada", "-o", tmp_path / "seen.parquet")
    assert pq.read_table(tmp_path / "seen.parquet")["taken"][0].as_py() == datetime(2024, 3, 1, tzinfo=UTC)
    command("query", "remove", name)
    assert name not in command("query", "list")


def test_a_file_has_dates_as_dates(api, command, tmp_path):
    answer = api.analyst.post("/cypher", params={"format": "parquet"}, json={"query": KINDS})
    first, second = pq.read_table(io.BytesIO(answer.content)).to_pylist()
    assert (first["at"], second["at"]) == (datetime(2024, 3, 4, 9, tzinfo=UTC), datetime(2024, 3, 4, 8, tzinfo=UTC))
    assert (first["day"], first["local"], first["list"]) == (date(2024, 3, 4), datetime(2024, 3, 4, 10), [1])
    assert (second["number"], first["mixed"], first["map"], str(first["nan"])) == (
        2.5,
        '"2024-03-04"',
        '{"n": 1}',
        "nan",
    )

    command("cypher", KINDS, "-o", tmp_path / "kinds.csv")
    first, second = csv.DictReader((tmp_path / "kinds.csv").read_text().splitlines())
    assert [first[key] for key in ("at", "day", "text")] == ["2024-03-04T10:00:00+01:00", "2024-03-04", "'=1+1"]
    assert second["text"] == second["nothing"] == ""
    assert ".parquet" in command("cypher", KINDS, "-o", tmp_path / "kinds.xls", fails=True)


def test_a_file_that_a_limit_cut_says_so_and_an_empty_one_has_its_columns(api, dated):
    def ask(form, **parameters):
        body = {"parameters": {"identity": "Ada", **parameters}}
        return api.analyst.post(path(dated.name, "cookbook", "timeline"), params={"format": form}, json=body)

    cut = ask("csv", limit=2)
    assert (len(cut.text.splitlines()), "`limit`" in cut.headers["Facegraph-Truncated"]) == (3, True)
    assert "Facegraph-Truncated" not in ask("csv").headers
    assert pq.read_table(io.BytesIO(ask("parquet", end="2000-01-01").content)).column_names[0] == "taken_at"


def test_openapi_has_each_form_of_a_result(api):
    answers = [
        api.analyst.post("/cypher", params={"format": form}, json={"query": "RETURN 1"})
        for form in ("json", "csv", "parquet")
    ]
    given = {answer.headers["Content-Type"].partition(";")[0] for answer in answers}
    paths = api.anonymous.get("/openapi.json").json()["paths"]
    for route in "cypher", "queries/{name}", "collections/{collection}/cookbook/{name}":
        listed = list(paths[f"/api/v1/{route}"]["post"]["responses"]["200"]["content"])
        assert set(listed) == given and listed[0] == "application/json", "a generated client reads the first"
