from facegraph.services.core import locked
from facegraph.services.jobs import await_job
from facegraph.services.runs import queue_run
from platform_data import groups, membership
from servers import wait_until
from web import everything, path


def finished(api, queued):
    assert queued.status_code == 202, queued.text
    url = api.url + queued.headers["Location"]
    wait_until(lambda: api.reader.get(url).json()["status"] not in ("queued", "running"))
    return api.reader.get(url).json()


def test_a_collection_is_created_then_changed(api, name):
    created = api.editor.put(path(name), json={"dimension": 8, "model": "dlib"})
    assert (created.status_code, created.json()["faces"], created.headers["ETag"]) == (201, 0, '"1"')
    changed = api.editor.put(path(name), json={"method": "infomap"}, headers={"If-Match": '"1"'})
    assert (changed.status_code, changed.json()["dimension"], changed.json()["method"]) == (200, 8, "infomap")
    assert api.editor.put(path(name), json={"k": 5}, headers={"If-Match": '"1"'}).status_code == 412
    assert "infomap" in api.editor.put(path(name), json={"method": "nope"}).json()["detail"]
    assert changed.json() in everything(api.reader, "/collections", limit=20)


def test_only_an_admin_may_set_the_retention_that_erases(api, name):
    assert api.editor.put(path(name), json={"retention_days": 30}).status_code == 403
    assert api.admin.put(path(name), json={"retention_days": 30}).json()["retention_days"] == 30


def test_a_dry_run_a_run_and_a_rollback(api, own_case, cypher):
    case, runs = own_case, path(own_case.name, "runs")
    dry = finished(api, api.editor.post(runs, json={"threshold": 0.9999, "dry_run": True}))
    assert (dry["status"], dry["counts"]["identities"]) == ("succeeded", 40)
    assert membership(cypher, case.name) == case.homes

    # As `curl -d` sends it.
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    real = finished(api, api.editor.post(runs, content='{"threshold": 0.9999}', headers=form))
    assert (real["method"], real["threshold"]) == ("components", 0.9999)
    assert len(groups(membership(cypher, case.name))) == 40

    back = finished(api, api.editor.post(f"{runs}/{case.run}/rollback"))
    assert membership(cypher, case.name) == case.homes
    assert [run["id"] for run in everything(api.reader, runs, limit=3)] == [back["id"], real["id"], dry["id"], case.run]
    assert api.reader.get(f"/jobs/{back['id']}").json()["status"] == "succeeded"
    assert api.editor.post(f"{runs}/{dry['id']}/rollback").status_code == 409
    assert api.editor.post(f"{runs}/{real['id']}/cancel").status_code == 409


def test_a_run_that_waits_is_approved_or_cancelled(api, deps, own_case, cypher):
    def scheduled():
        with locked(deps, own_case.name) as (tx, collection):
            run = queue_run(deps, tx, collection, {"threshold": 0.9999}, actor="test", schedule="nightly")
        assert await_job(deps, run.id)["status"] == "awaiting_approval"
        return path(own_case.name, "runs", run.id)

    assert api.editor.post(scheduled() + "/cancel").json()["status"] == "cancelled"
    assert membership(cypher, own_case.name) == own_case.homes
    assert finished(api, api.editor.post(scheduled() + "/approve"))["status"] == "succeeded"
    assert len(groups(membership(cypher, own_case.name))) == 40


def test_a_run_is_not_reached_through_another_collection(api, case, name):
    api.editor.put(path(name))
    for method, tail in ("GET", ""), ("POST", "/cancel"), ("POST", "/approve"), ("POST", "/rollback"):
        assert api.editor.request(method, path(name, "runs", case.run) + tail).status_code == 404


def test_decisions_are_made_listed_and_contradicted(api, own_case):
    url = path(own_case.name, "decisions")
    made = api.editor.post(url, json={"kind": "same", "faces": ["f37", "f38"]}, headers={"X-On-Behalf-Of": "Zo%C3%AB"})
    assert made.json()["by"].endswith(" for Zoë")
    assert api.reader.get(api.url + made.headers["Location"]).json() == made.json()
    assert len({api.reader.get(path(own_case.name, "faces", id_)).json()["identity_id"] for id_ in ("f37", "f38")}) == 1

    refused = api.editor.post(url, json={"kind": "different", "faces": ["f37", "f38"]})
    assert (refused.status_code, [one["id"] for one in refused.json()["decisions"]]) == (409, [made.json()["id"]])
    unknown = api.editor.post(url, json={"kind": "same", "faces": ["f1", "nobody"]})
    assert (unknown.status_code, "nobody" in unknown.json()["detail"]) == (404, True)
    assert everything(api.reader, url) == everything(api.reader, url, face="f38") == [made.json()]
    assert everything(api.reader, url, face="f1") == []
