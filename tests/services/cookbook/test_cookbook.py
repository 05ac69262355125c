import re
from pathlib import Path

import pytest

from facegraph.services.cookbook import recipes, run_recipe
from facegraph.services.corrections import decide, edit_identity
from facegraph.services.erasure import erase_identity
from facegraph.services.review import review_queue
from facegraph.store.user_cypher.names import KNOWN
from platform_data import ACTOR, membership, settled
from web import path

QUAY = {"media": "quay.jpg", "taken_at": "2024-03-01T09:00+01:00", "place": "Quay", "lat": 53.55, "lon": 9.99}
PARK = {"media": "park.jpg", "taken_at": "2024-03-05", "place": "Park", "location": [53.56, 9.99]}
CLIP = {"media": "gate.mp4", "time": 2.5}
MIRROR = {"media": "mirror.jpg", "taken_at": "2025-01-01", "id": 7}
METADATA = {
    **dict.fromkeys(("a0", "c0"), QUAY),
    **dict.fromkeys(("a1", "c1"), PARK),
    **dict.fromkeys(("c2", "d0"), CLIP),
    **dict.fromkeys(("b0", "b1"), MIRROR),
    "a2": {"id": "7"},
    "a3": {"ru\u0301e": ["Cafe\u0301", 'say "hi"', 7]},
    "b2": {"r\u00fae": "Caf\u00e9"},
    "c3": {"r\u00fae": ["Caf\u00e9 Nord", 77]},
}
MARCH_1, MARCH_5 = "2024-03-01T08:00:00.000000000+00:00", "2024-03-05T00:00:00.000000000+00:00"


@pytest.fixture(scope="module")
def town(make_case, deps, cypher):
    """a is named, e has been merged into d, and a4 was split off as `x`."""
    case = make_case(METADATA)
    case.split = decide(deps, case.name, "split", faces=["a4"], actor="ana")["id"]
    case.merge = decide(deps, case.name, "merge", identities=[case.d, case.e], note="One hat", actor="ana")["id"]
    edit_identity(deps, case.name, case.a, {"name": "Ada"}, actor=ACTOR)
    settled(cypher, case.name)
    case.x = membership(cypher, case.name)["a4"]
    return case


@pytest.fixture
def ask(api, town):
    """The wanted columns of a query's rows. An identity is given, and comes back, as its person's letter."""
    ids = {person: getattr(town, person) for person in "abcdex"}
    letters = {id_: person for person, id_ in ids.items()}

    def ask(query, columns, **parameters):
        given = {key: ids.get(value, value) for key, value in parameters.items()}
        response = api.analyst.post(path(town.name, "cookbook", query), json={"parameters": given})
        assert response.status_code == 200, response.text
        places = [response.json()["columns"].index(column) for column in columns.split()]
        rows = [tuple(letters.get(str(row[at]), row[at]) for at in places) for row in response.json()["rows"]]
        return rows if len(places) > 1 else [row[0] for row in rows]

    return ask


def test_identity_faces(ask):
    assert sorted(ask("identity-faces", "face media", identity="e")) == [("d0", ["gate.mp4"]), ("d1", []), ("e0", [])]
    confidences = ask("identity-faces", "confidence", identity="c", limit=3)
    assert (len(confidences), confidences) == (3, sorted(confidences, reverse=True))


def test_appears_with(ask):
    assert ask("appears-with", "identity name shared_media first_seen last_seen", identity="c") == [
        ("a", "Ada", 2, MARCH_1, MARCH_5),
        ("d", None, 1, None, None),
    ]


def test_timeline(ask):
    assert ask("timeline", "taken_at place latitude seconds face", identity="c") == [
        (MARCH_1, "Quay", 53.55, None, "c0"),
        (MARCH_5, "Park", 53.56, None, "c1"),
        (None, None, None, 2.5, "c2"),
    ]


def test_bridges(ask, town):
    def cosine(*faces):
        first, second = town.vectors(faces)
        return first @ second / (first @ first * second @ second) ** 0.5

    best = max((cosine(f"a{i}", f"b{j}"), f"a{i}", f"b{j}") for i in range(4) for j in range(3))
    found = ask("bridges", "similarity first_face second_face", first="a", second="b", limit=1)
    assert found == [(pytest.approx(best[0], abs=1e-3), *best[1:])]
    assert ask("bridges", "similarity", first="d", second="e") == []


def test_path_between(ask):
    first, second = ask("path-between", "step source target media", first="a", second="d")
    assert (first[:3], first[3] in ("quay.jpg", "park.jpg"), second) == ((1, "a", "c"), True, (2, "c", "d", "gate.mp4"))
    assert (
        ask("path-between", "step", first="a", second="b") == ask("path-between", "step", first="a", second="a") == []
    )


def test_weak_members(ask):
    rows = ask("weak-members", "confidence face rival_face rival_identity", identity="a")
    assert rows == sorted(rows) and {row[1:] for row in rows} == {(f"a{n}", "a4", "x") for n in range(4)}
    assert ask("weak-members", "face", identity="a", limit=1) == [rows[0][1]]


def test_lineage(ask, town):
    for person in "de":
        assert ask("lineage", "source link target cause", identity=person) == [("e", "MERGED_INTO", "d", town.merge)]
    assert ask("lineage", "source link target cause", identity="a") == [("x", "SPLIT_FROM", "a", town.split)]
    assert ask("lineage", "source", identity="c") == []


def test_corrections(ask, town):
    assert ask("corrections", "decision kind by note faces", identity="d") == [
        (town.merge, "merge", "ana", "One hat", 3)
    ]


def test_lookalikes(ask):
    assert ask("lookalikes", "identity", identity="a", limit=2) == ["x", "b"]


def test_best_identities(api, ask, town):
    listed = api.reader.get(path(town.name, "identities"), params={"min_size": 3}).json()["items"]
    assert ask("best-identities", "quality") == [identity["quality"] for identity in listed]
    assert sorted(ask("best-identities", "identity")) == ["a", "b", "c", "d"]
    assert sorted(ask("best-identities", "identity", min_size="4")) == ["a", "c"]


def test_unnamed(ask):
    rows = ask("unnamed", "identity size")
    assert (rows[0], sorted(rows[1:3]), rows[3:]) == (("c", 4), [("b", 3), ("d", 3)], [("x", 1)])


def test_faces_by_metadata(ask):
    assert ask("faces-by-metadata", "identity faces", key="id", value=7) == [("b", 2), ("a", 1)]
    assert ask("faces-by-metadata", "identity", key="r\u00fae", value='say "hi"') == ["a"]
    assert ask("faces-by-metadata", "identity", key="r\u00fae", value=7) == ["a"]
    assert sorted(ask("faces-by-metadata", "identity", key="ru\u0301e", value="Caf\u00e9")) == ["a", "b"]


def test_frequent_pairs(ask):
    ((*pair, shared),) = ask("frequent-pairs", "first second shared_media")
    assert (sorted(pair), shared) == (["a", "c"], 2)
    assert ask("frequent-pairs", "shared_media", min_shared=1) == [2, 1]


def test_seen_together(ask):
    assert ask("seen-together", "media place", first="a", second="c") == [("quay.jpg", "Quay"), ("park.jpg", "Park")]
    assert ask("seen-together", "latitude longitude", first="a", second="c", start="2024-03-05") == [(53.56, 9.99)]


def test_seen_between(ask):
    found = ask("seen-between", "identity media", start="2024-03-01T09:00+01:00", end="5 March 2024")
    assert sorted(found) == [("a", 1), ("c", 1)]


def test_seen_near(ask):
    here = {"latitude": 53.551, "longitude": "9.99"}
    assert sorted(ask("seen-near", "identity media nearest_metres", **here)) == [("a", 1, 111), ("c", 1, 111)]
    assert ask("seen-near", "media", **here, metres=1100) == [2, 2]


def test_twice_in_one_photo(ask):
    assert ask("twice-in-one-photo", "identity media faces") == [("b", "mirror.jpg", ["b0", "b1"])]


def test_who_is_in(ask):
    assert ask("who-is-in", "face identity name", media="quay.jpg") == [("a0", "a", "Ada"), ("c0", "c", None)]


@pytest.fixture(scope="module")
def trips(make_case):
    """a is in Hamburg and an hour later in Madrid, where b is too. c flies. d has only dates. None has a photo."""
    hamburg, madrid = {"lat": 53.55, "lon": 9.99}, {"lat": 40.42, "lon": -3.7}
    return make_case(
        {
            "a0": {"taken_at": "2023-12-31T23:30+01:00", **hamburg},
            "a1": {"taken_at": "2024-01-01T00:30+01:00", **madrid},
            "b0": {"time": "2024-01-01T00:40+01:00", "lat": 40.4205, "lon": -3.7},
            "c0": {"taken_at": "2023-12-31T20:00Z", **hamburg},
            "c1": {"taken_at": "2023-12-31T23:31Z", **madrid, "place": "Sol"},
            "d0": {"taken_at": "2024-02-01", **hamburg},
            "d1": {"taken_at": "2024-02-01", **madrid},
            "e0": {"taken_at": "2023-12-31T23:35Z", "place": "SOL"},
        }
    )


@pytest.fixture
def travel(deps, trips):
    letters = {getattr(trips, person): person for person in "abcde"}

    def ask(query, columns, **parameters):
        given = {key: getattr(trips, value) if key == "identity" else value for key, value in parameters.items()}
        table = run_recipe(deps, trips.name, query, given, actor=ACTOR)
        places = [table.columns.index(column) for column in columns.split()]
        return [tuple(letters.get(row[at], row[at]) for at in places) for row in table.rows]

    return ask


def test_faces_with_no_media_count_but_share_no_photo(travel):
    assert travel("timeline", "face media local_time utc_offset", identity="a")[0] == (
        "a0",
        None,
        "2023-12-31T23:30:00.000000000",
        60,
    )
    assert sorted(travel("seen-near", "identity", latitude=53.55, longitude=9.99)) == [("a",), ("c",), ("d",)]
    assert travel("appears-with", "identity", identity="a") == []


def test_seen_at_hours(travel):
    assert sorted(travel("seen-at-hours", "identity", from_hour=0, to_hour=1, end="2024-01-02")) == [("a",), ("b",)]
    assert travel("seen-at-hours", "identity media", from_hour=23, to_hour=1)[0][1] == 2


def test_at_one_place(travel):
    assert travel("at-one-place", "identity nearest_minutes", identity="a") == [("c", 1), ("b", 10)]
    assert travel("at-one-place", "identity", identity="a", minutes=9.5) == [("c",)]
    assert travel("at-one-place", "identity", identity="a", metres=50) == [("c",)]
    assert travel("at-one-place", "identity nearest_face", identity="e") == [("c", "c1")]


def test_too_far_apart(api, deps, travel, trips):
    [(who, *faces, km, hours)] = travel("too-far-apart", "identity first_face second_face km hours")
    assert (who, faces, round(km, -1), hours) == ("a", ["a0", "a1"], 1790, 1)
    assert len(travel("too-far-apart", "identity", km_per_hour=100)) == 2

    def questions():
        return api.reader.get(path(trips.name, "review"), params={"kind": "travel"}).json()["items"]

    [question] = review_queue(deps, trips.name, kind="travel", actor=ACTOR).items
    assert ([face["id"] for face in question["faces"]], question["journey"]) == (faces, {"km": km, "hours": 1})
    for answer in ("yes", "no"):
        made = api.editor.post(path(trips.name, "decisions"), json=questions()[0][answer]).json()
        assert (questions(), made["moved"] > 0) == ([], answer == "no")
        api.editor.post(path(trips.name, "decisions", made["id"], "undo"))
    for time, open_ in (("2024-01-01T09:00+01:00", 0), ("2024-01-01T00:30+01:00", 1)):
        api.editor.patch(path(trips.name, "faces", "a1"), json={"metadata": {"taken_at": time}})
        assert len(questions()) == open_


@pytest.mark.long
def test_each_query_about_sightings_takes_a_window(api, town):
    timeless = {"bridges", "lineage", "lookalikes", "who-is-in"}
    for recipe in (recipe for recipe in recipes() if recipe.name not in timeless):
        given = {one.name: values_for(town)[one.name] for one in recipe.parameters if one.default is None}

        def count(start, end, recipe=recipe, given=given):
            body = {"parameters": given | {"start": start, "end": end}}
            return len(api.analyst.post(path(town.name, "cookbook", recipe.name), json=body).json()["rows"])

        assert count("1990-01-01", "2000-01-01") == count("2090-01-01", "2099-01-01") == 0, recipe.name
        assert count("2000-01-01", "2090-01-01") or recipe.name in ("too-far-apart", "corrections"), recipe.name


def values_for(town):
    values = {"identity": town.c, "first": town.a, "second": town.c, "key": "id", "value": 7, "min_shared": 1}
    values |= {"start": "2020-01-01", "end": "2030-01-01", "latitude": 53.55, "longitude": 9.99, "media": "quay.jpg"}
    return values | {"from_hour": 0, "to_hour": 24}


def test_every_answer_that_its_limit_cuts_says_so(api, town):
    values = values_for(town)
    cut = 0
    for recipe in recipes():
        given = {one.name: values[one.name] for one in recipe.parameters if one.name in values and one.default != ""}
        url = path(town.name, "cookbook", recipe.name)
        whole = api.analyst.post(url, json={"parameters": given}).json()
        assert (whole["truncated"], whole["warnings"]) == (False, []), recipe.name
        assert re.findall(r"LIMIT (\S+)", recipe.query) in ([], ["$limit"])
        if "LIMIT" in recipe.query and (count := len(whole["rows"])) > 1:
            assert api.analyst.post(url, json={"parameters": given | {"limit": count}}).json() == whole
            less = api.analyst.post(url, json={"parameters": given | {"limit": count - 1}}).json()
            assert (less["rows"], less["truncated"], "`limit`" in less["note"]) == (whole["rows"][:-1], True, True)
            cut += 1
    assert cut >= 12


def test_every_query_is_tested_listed_and_declares_its_parameters(api):
    manual = (Path(__file__).parents[3] / "docs" / "reference" / "cookbook.md").read_text("utf-8")
    listed = api.analyst.get("/cookbook").json()["items"]
    assert len(listed) == len(recipes()) >= 12
    for recipe in listed:
        assert f"test_{recipe['name'].replace('-', '_')}" in globals()
        assert f"## `{recipe['name']}`" in manual
        used = set(re.findall(r"\$(\w+)", re.sub("//.*", "", recipe["query"])))
        assert used == {"collection", *(parameter["name"] for parameter in recipe["parameters"])}


def test_the_cypher_in_the_manual_finds_something(api, town):
    manual = (Path(__file__).parents[3] / "docs" / "cypher.md").read_text("utf-8")
    queries = re.findall(r"^```cypher\n(.*?)^```", manual.replace("case-7", town.name), re.M | re.S)
    assert queries
    for query in queries:
        assert api.analyst.post("/cypher", json={"query": query}).json().get("rows"), query


@pytest.mark.parametrize(
    ("query", "parameters", "status", "word"),
    [
        ("../queries/token", {}, 404, "timeline"),
        ("timeline", {}, 422, "identity"),
        ("timeline", {"identity": "nobody"}, 404, "nobody"),
        ("timeline", {"identity": ["x"]}, 422, "['x']"),
        ("who-is-in", {"media": "none.jpg"}, 404, "none.jpg"),
        ("unnamed", {"collection": "other"}, 422, "collection"),
        ("unnamed", {"limit": 1.5}, 422, "1.5"),
        ("unnamed", {"limit": True}, 422, "True"),
        ("seen-near", {"latitude": "nan", "longitude": 0}, 422, "nan"),
        ("seen-between", {"start": "03/04/2024", "end": "2025-01-01"}, 422, "03/04/2024"),
    ],
)
def test_bad_input_is_named(api, town, query, parameters, status, word):
    response = api.analyst.post(path(town.name, "cookbook", query), json={"parameters": parameters})
    assert (response.status_code, word in response.json()["detail"]) == (status, True), response.text


def test_an_identity_without_faces_is_no_empty_answer(api, deps, case):
    def status(query, identity):
        body = {"parameters": {"identity": identity}}
        return api.analyst.post(path(case.name, "cookbook", query), json=body).status_code

    decide(deps, case.name, "ignore", faces=["e0"], actor=ACTOR)
    erase_identity(deps, case.name, case.d, actor=ACTOR)
    assert [status("timeline", case.e), status("lineage", case.e), status("lineage", case.d)] == [409, 200, 410]


def test_the_command_lists_shows_and_runs(command, town):
    assert re.search(r"seen-near +latitude longitude \[metres\]", command("cookbook"))
    assert "$media" in command("cookbook", "who-is-in", "--show")
    assert "Ada" in command("cookbook", "who-is-in", "-c", town.name, "-p", "media=park.jpg")
    assert "-c" in command("cookbook", "unnamed", fails=True)
    assert "NAME=VALUE" in command("cookbook", "unnamed", "-c", town.name, "-p", "limit", fails=True)


def test_the_cookbook_names_only_what_is_known_to_be_no_misspelling():
    for recipe in recipes():
        text = re.sub("//.*", "", recipe.query)
        used = re.findall(r"\b(?:media|identity|face|decision|edge|seen|binds|other|near)\.(\w+)|\w?:([A-Z]\w+)", text)
        assert {name for pair in used for name in pair if name} <= KNOWN, recipe.name
