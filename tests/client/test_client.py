import re
import subprocess
import sys
from datetime import UTC, date, datetime
from importlib.resources import files
from pathlib import Path

import httpx
import numpy as np
import pandas as pd
import pytest

import facegraph
from facegraph.client import collection, connection
from facegraph.errors import Conflict, NotFound, Unauthorized, Unavailable
from shared_data import people


@pytest.fixture
def client(api, workers):
    with facegraph.Client(api.url, api.editor.token, on_behalf_of="Zoë", trust_env=False) as opened:
        yield opened


def test_importing_it_loads_nothing_heavy():
    script = "import sys, facegraph; facegraph.Client; print(facegraph.__version__, *sys.modules)"
    version, *loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.split()
    assert version[0].isdigit() and "httpx" in loaded
    assert {"numba", "faiss", "numpy", "pandas", "neo4j", "flask"}.isdisjoint(loaded)
    assert files("facegraph").joinpath("py.typed").is_file()


@pytest.mark.long
def test_a_whole_case(client, name, tmp_path, monkeypatch):
    monkeypatch.setattr(collection, "_FACES_A_REQUEST", 7)
    monkeypatch.setattr(connection, "MAX_PAGE", 4)
    began, case, (vectors, truth) = datetime.now(UTC), client.collection(f"{name} é?"), people([6, 5, 4])
    ids = [f"cam 1/{row}#" for row in range(15)]
    seen = pd.DataFrame({"media": [f"{row % 6}.jpg" for row in range(15)], "lens": [np.nan] + [35] * 14})
    added = case.add_faces(ids, vectors, seen.assign(taken_at=pd.Timestamp("2024-03-04T10:00+01:00")))
    assert [(face["id"], face["waiting"]) for face in added] == [(id_, False) for id_ in ids]
    assert "lens" not in case.face(ids[0])["metadata"] and len(list(case.faces(media="0.jpg"))) == 3

    run = case.run(method="components", threshold=0.6)
    assert (run["status"], run["counts"]["identities"], case.info()["last_run"]) == ("succeeded", 3, run["id"])
    faces = case.faces().to_frame()
    assert facegraph.evaluate(faces.identity_id, truth)["bcubed_f"] == 1 and faces["metadata.lens"].count() == 14
    assert case.to_frame().identity_id.tolist() == faces.identity_id.tolist()
    assert len(pd.read_csv(case.export(tmp_path / "faces.csv", min_size=5))) == 11
    a, b, c = (one["id"] for one in case.identities(sort="-size"))
    assert case.search(vectors[0])["items"][0]["id"] == case.edit_identity(a, name="Ada")["id"] == a

    assert case.build_network(start=date(2024, 1, 1))["links"] == 3
    assert case.links(a).to_frame()["first"][0] == pd.Timestamp("2024-03-04T09:00Z") and len(list(case.people())) == 3
    with pytest.warns(UserWarning, match="limit"):
        assert case.cookbook("timeline", identity="Ada", limit=2).taken_at.dt.hour.tolist() == [9, 9]
    assert client.cypher("RETURN $query + 1 AS n", query=np.int64(1)).n[0] == 2

    changes = case.changes(since=began)
    assert set(ids) <= {item["id"] for item in changes}
    merge = case.decide("merge", identities=[b, c])
    assert (merge["by"].endswith("for Zoë"), case.identity(c)["id"], case.resolve([c])[0]["current_id"]) == (True, b, b)
    assert {item["kind"] for item in case.changes(cursor=changes.cursor)} == {"decision"}
    with pytest.raises(Conflict) as refused:
        case.edit_identity(c, name="Cy")
    assert refused.value.details["heir"] == b and case.undo(merge["id"])["undone"]
    assert case.publish_labels(pd.Series(np.zeros(15, int), ids))["counts"]["identities"] == 1


def test_failures_come_as_the_errors_that_they_are(api, client, name, tmp_path):
    case = client.collection(name)
    with pytest.raises(NotFound, match=name):
        case.export(tmp_path / "faces.csv")
    assert not list(tmp_path.iterdir())
    case.configure()
    with pytest.raises(facegraph.FacegraphError, match=r"failed.*no faces"):
        case.run()
    with pytest.raises(ValueError, match="2 ids"):
        case.add_faces(["a", "b"], [[1, 0]])
    with facegraph.Client(api.url, "wrong", trust_env=False) as stranger, pytest.raises(Unauthorized):
        list(stranger.collections())


def test_a_write_whose_answer_is_lost_is_sent_again_and_done_once(api, case, monkeypatch):
    class Flaky(httpx.HTTPTransport):
        def handle_request(self, request):
            if (fault := faults.pop(0) if faults else None) == "proxy":
                return httpx.Response(503, text="<h1>Down</h1>", headers={"Retry-After": "0"})
            response = super().handle_request(request)
            if fault:
                response.close()
                raise httpx.ReadError("lost")
            return response

    monkeypatch.setattr(connection, "_FIRST_PAUSE_SECONDS", 0)
    with facegraph.Client(api.url, api.editor.token, retries=2, transport=Flaky()) as client:
        faults = ["lost", "proxy"]
        made = client.collection(case.name).decide("split", faces=["a0"])
        assert [one["id"] for one in client.listing(f"/collections/{case.name}/decisions")] == [made["id"]]
        faults = ["proxy"] * 3
        with pytest.raises(Unavailable, match="503"):
            client.collection(case.name).info()


def test_rest_waits_for_a_run_and_says_what_the_next_will_use(api, case):
    url = f"/collections/{case.name}"
    assert api.reader.get(f"{url}/run-options").json()["kept"] == {"method": "components", "threshold": 0.8}
    done = api.editor.post(f"{url}/runs?wait=60", json={"automatic": True}).json()
    assert (done["status"], done["method"]) == ("succeeded", "auto")
    assert api.reader.get(f"{url}/run-options").json()["automatic"] is True


def test_the_manuals_example_runs(api, workers, name):
    [example] = re.findall(
        r"^```py\n(.*?)^```", (Path(__file__).parents[2] / "docs/python.md").read_text("utf-8"), re.M | re.S
    )
    found = {
        "facegraph": facegraph,
        "url": api.url,
        "token": api.editor.token,
        "vectors": people([5, 5, 5], spread=0.03)[0],
    }
    exec(example.replace("case-7", name), found)
    assert (len(found["people"]), len(found["faces"])) == (3, 5)
