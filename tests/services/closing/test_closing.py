"""A closed collection is read-only, and one under legal hold loses nothing."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from by_hand import COMPONENTS, cluster
from facegraph.errors import Conflict
from facegraph.services import erasure
from facegraph.services.access import Filter, list_events, prune_audit
from facegraph.services.backup import restore_backup, take_backup
from facegraph.services.closing import close_collection, place_hold, release_hold
from facegraph.services.core import put_collection, read_collection
from facegraph.services.runs import request_run
from facegraph.services.schedules import create_schedule, fire_due, overdue
from facegraph.services.startup import replay_ledger
from platform_data import ACTOR, assert_sound, load, membership
from shared_data import people
from web import path

BY = {"actor": ACTOR}


def test_a_closed_collection_refuses_every_change_but_erasure(api, deps, command, cypher, case, gallery):
    def at(*segments):
        return path(case.name, *segments)

    decision = api.editor.post(at("decisions"), json={"kind": "split", "faces": ["c0"]}).json()["id"]
    schedule = create_schedule(deps, case.name, {"cron": "0 3 1 1 *"}, **BY)
    ends = {"first": {"collection": case.name, "identity": case.a}}
    ends |= {"second": {"collection": gallery.name, "identity": gallery.ids[0]}}
    command("close", "-c", case.name)
    homes = membership(cypher, case.name)
    writes = [
        ("PUT", at(), {"stored_k": 3}),
        ("POST", at("faces"), {"faces": [{"id": "a9", "embedding": case.vectors(["a9"])[0].tolist()}]}),
        ("PATCH", at("faces", "a0"), {"metadata": {"note": 1}}),
        ("PATCH", at("identities", case.a), {"name": "Ann"}),
        ("POST", at("decisions"), {"kind": "same", "faces": ["a0", "d0"]}),
        ("POST", at("decisions", decision, "undo"), None),
        ("POST", at("runs"), {}),
        ("POST", at("schedules"), {"cron": "@daily"}),
        ("DELETE", at("schedules", schedule["id"]), None),
        ("POST", "/links", ends),
    ]
    for method, url, body in writes:
        answer = api.admin.request(method, url, json=body)
        assert (answer.status_code, "is closed" in answer.text) == (409, True), (url, answer.text)
    assert membership(cypher, case.name) == homes and api.reader.get(at()).json()["closed_at"]
    assert all(api.reader.get(at(route)).is_success for route in ("identities", "changes", "runs", "review"))
    assert case.name not in str(overdue(deps, schedule["due_at"] + timedelta(days=1)))

    assert api.admin.delete(at("faces", "a0")).json()["faces"] == 1
    assert api.admin.post(at("bulk", "erase"), json={"items": [{"face": "a1"}]}).is_success
    assert_sound(cypher, case.name)
    assert api.admin.post(at("reopen")).json()["closed_at"] is None
    assert api.editor.patch(at("identities", case.a), json={"name": "Ann"}).is_success


def test_work_under_way_keeps_a_collection_open_and_no_schedule_starts_any(store):
    load(store, "case", people([4])[0])
    due = create_schedule(store, "case", {"cron": "@daily"}, **BY)["due_at"]
    close_collection(store, "case", **BY)
    assert fire_due(store, due) == 0
    load(store, "busy", people([4])[0])
    run = request_run(store, "busy", COMPONENTS, **BY)["id"]
    with pytest.raises(Conflict, match=f"{run} has not ended"):
        close_collection(store, "busy", **BY)


def test_every_erasure_is_refused_with_the_reason(api, command, cypher, make_case):
    case = make_case({"a0": {"media": "gate.jpg"}})
    assert api.admin.put(path(case.name, "hold"), json={"reason": " "}).status_code == 422
    assert api.admin.put(path(case.name, "hold"), json={"reason": "Appeal 114"}).json()["legal_hold"] == "Appeal 114"
    homes = membership(cypher, case.name)
    answers = [api.admin.delete(path(case.name, *end)) for end in ([], ["faces", "a0"], ["identities", case.b])]
    answers += [api.admin.delete(path(case.name, "media", "gate.jpg"))]
    answers += [api.admin.post(path(case.name, "bulk", "erase"), json={"items": [{"face": "a0"}]})]
    assert [(one.status_code, one.json()["legal_hold"]) for one in answers] == [(409, "Appeal 114")] * 5
    assert "Appeal 114" in command("erase", "face", "a0", "-c", case.name, "--yes", fails=True)
    assert membership(cypher, case.name) == homes
    command("hold", "-c", case.name, "--release")
    assert api.admin.delete(path(case.name, "faces", "a0")).is_success


def test_a_hold_stops_retention_and_outlives_a_restore(store, empty_store, bolt, tmp_path):
    for name in ("held", "free"):
        load(store, name, people([4])[0])
        cluster(store, name)
        put_collection(store, name, {"retention_days": 1e-6}, **BY)
    take_backup(store, tmp_path / "before.zip", **BY)
    erasure.erase_face(store, "held", "f0", **BY)
    place_hold(store, "held", "Appeal", **BY)

    deps = empty_store()
    restore_backup(deps, tmp_path / "before.zip", ledger=store.ledger.path, **BY)
    erasure.erase_expired(deps)
    assert [read_collection(deps, name).faces for name in ("held", "free")] == [3, 0]

    def logged():
        return {event["collection"] for event in list_events(deps, Filter(), limit=1000, **BY).items} - {None}

    later = datetime.now(UTC) + timedelta(days=31)
    prune_audit(deps, later)
    assert logged() == {"held", "free"}, "it is off unless it is set"
    prune_audit(replace(deps, settings=deps.settings.model_copy(update={"keep_audit_days": 30})), later)
    assert logged() == {"held"}

    release_hold(deps, "held", **BY)
    replay_ledger(deps)
    erasure.erase_expired(deps)
    assert read_collection(deps, "held").faces == 0
