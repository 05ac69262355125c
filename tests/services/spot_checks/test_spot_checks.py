from unittest.mock import patch

import pytest
from click.testing import CliRunner

from facegraph.cli import main
from facegraph.services import erasure
from facegraph.services.access import Filter, list_events
from platform_data import ACTOR, load, membership, run
from shared_data import people
from web import path

PAIRS = "MATCH (:Face {collection: $name})-[pair:SPOT_CHECKED]->() RETURN pair.value"


@pytest.fixture
def truth(deps, workers, name):
    """By face id. The camera 1's six identities are right, and in the camera "yard" no two faces are one person."""
    vectors, labels = people([8] * 12)
    load(
        deps,
        name,
        vectors,
        metadata=[{"camera": "yard" if label >= 6 else 1, "n": n} for n, label in enumerate(labels)],
    )
    run(deps, name, method="components", threshold=0.7)
    return {f"f{row}": row if label >= 6 else -1 - label for row, label in enumerate(labels.tolist())}


def true_answers(pairs, truth):
    return {
        one["number"]: "same" if len({truth[face["id"]] for face in one["faces"]}) == 1 else "different"
        for one in pairs
    }


def test_a_spot_check_by_camera_over_rest(api, deps, cypher, name, truth):
    checks, before = path(name, "spot-checks"), membership(cypher, name)
    started = api.editor.post(checks, json={"key": "camera"})
    url = f"{checks}/{started.json()['id']}"
    assert started.status_code == 201 and started.headers["Location"].endswith(url)
    assert [(one["value"], one["precision"]) for one in started.json()["results"]] == [("1", None), ("yard", None)]

    page = api.reader.get(f"{url}/pairs?limit=60").json()
    pairs = page["items"] + api.reader.get(f"{url}/pairs", params={"cursor": page["next_cursor"]}).json()["items"]
    assert [one["number"] for one in pairs] == list(range(1, started.json()["pairs"] + 1))
    assert set(pairs[0]["faces"][0]) == {"id", "metadata"}
    answers = [
        {"number": number, "answer": said} for number, said in (true_answers(pairs, truth) | {1: "unsure"}).items()
    ]
    assert (
        api.editor.post(f"{url}/answers", json={"answers": [*answers, {"number": 999, "answer": "same"}]}).status_code
        == 404
    )
    assert api.reader.get(url).json()["answered"] == 0
    api.editor.post(f"{url}/answers", json={"answers": answers[:-1]})
    assert api.reader.get(f"{url}/pairs?unanswered=true").json()["items"] == pairs[-1:]
    done = api.editor.post(f"{url}/answers", json={"answers": answers[-1:]}).json()
    good, bad = done["results"]
    assert (good["precision"]["value"], good["recall"]["high"], bad["precision"]["value"]) == (1, 1, 0)
    assert good["precision"]["low"] > 0.7 > 0.3 > bad["precision"]["high"]
    assert (done["answered"], done["unsure"], done["outdated"]) == (len(pairs), 1, False)
    assert api.reader.get(checks).json()["items"] == [done] and membership(cypher, name) == before

    for body, cause in [
        ({"key": "lens"}, "has the metadata key 'lens'"),
        ({"key": "n"}, "over 20 values"),
        ({"key": "camera", "values": ["roof"]}, "has 'roof' as"),
        ({"key": "camera", "pairs": 12}, "takes 20 to"),
        ({"values": ["yard"]}, "Give the key too"),
    ]:
        assert cause in api.editor.post(checks, json=body).json()["detail"]
    assert api.editor.delete(url).status_code == 204
    assert api.reader.get(url).status_code == 404 and cypher(PAIRS, name=name) == []
    actions = {event["action"] for event in list_events(deps, Filter(collection=name), actor=ACTOR).items}
    assert {f"spot_check.{verb}" for verb in ("start", "read", "answer", "remove")} <= actions


def test_a_spot_check_on_the_command_line_and_its_erasure(command, cli, deps, cypher, name, truth):
    check = command("spot-check", "start", "-c", name, "--by", "n", "--value", 0, "--value", 9).strip()
    given = check, "-c", name
    answers = true_answers(command("spot-check", "pairs", *given, "--json"), truth)
    env = {key: value for key, value in cli.env.items() if key.startswith("FACEGRAPH_")}
    with patch("facegraph.logs.configure_logs"):
        asked = CliRunner().invoke(main, ["spot-check", "answer", *given], input="u\nq\n", env=env)
    assert "Pair 2:" in asked.stderr and command("spot-check", "list", "-c", name, "--json")[0]["unsure"] == 1
    assert "is no answer" in command("spot-check", "answer", *given, "1=yes", fails=True)
    assert "1.000 (0." in command("spot-check", "answer", *given, *(f"{n}={said}" for n, said in answers.items()))

    erasure.erase_face(deps, name, "f0", actor=ACTOR)
    left = command("spot-check", "show", *given, "--json")
    assert left["outdated"] and [one["value"] for one in left["results"]] == ["9"]
    assert {value for (value,) in cypher(PAIRS, name=name)} == {"9"}
    erasure.erase_collection(deps, name, actor=ACTOR)
    assert cypher("MATCH (check:SpotCheck {collection: $name}) RETURN check", name=name) == []
