"""Writes stop a reserve short of a full disk, and go on once there is room."""

import shutil
from dataclasses import replace

import pytest

from by_hand import COMPONENTS, cluster, problems, work
from facegraph.errors import OutOfSpace
from facegraph.services.access import create_token
from facegraph.services.backup import take_backup
from facegraph.services.faces import adding
from facegraph.services.jobs import claim_job, execute
from facegraph.services.runs import get_run, request_run
from platform_data import ACTOR, assert_sound, groups, load, membership
from shared_data import people
from web import path, serving

VECTORS, _ = people([5] * 4)


def test_writes_are_refused_while_reads_and_erasures_go_on(store, bolt, tmp_path, monkeypatch):
    load(store, "case", VECTORS)
    cluster(store, "case")
    homes, token = membership(bolt, "case"), create_token(store, "admin", actor=ACTOR)["token"]
    whole_disk = shutil.disk_usage(store.vault.path).total // 2**20 + 1
    full = replace(store, settings=store.settings.model_copy(update={"disk_reserve_mb": whole_disk}))
    monkeypatch.setattr("web.ROLES", ())
    with serving(full) as api:
        admin = api.with_token(token)
        for method, url, body in (
            ("POST", path("case", "faces"), {"faces": [{"id": "new", "embedding": VECTORS[0].tolist()}]}),
            ("POST", path("case", "runs"), {}),
            ("POST", path("case", "decisions"), {"kind": "same", "faces": ["f0", "f5"]}),
            ("POST", path("case", "schedules"), {"cron": "@daily"}),
            ("PATCH", path("case", "identities", homes["f0"]), {"name": "Zero"}),
            ("PATCH", path("case", "faces", "f0"), {"metadata": {"note": 1}}),
            ("PUT", path("other"), {}),
            ("POST", "/tokens", {"role": "reader"}),
        ):
            response = admin.request(method, url, json=body)
            assert response.status_code == 507 and "Too little disk space" in response.json()["detail"], url
        assert {face["id"]: face["identity_id"] for face in admin.get(path("case", "faces")).json()["items"]} == homes
        assert admin.delete(path("case", "faces", "f19")).json()["faces"] == 1
    with pytest.raises(OutOfSpace):
        take_backup(full, tmp_path, actor=ACTOR)
    assert problems(store) == []


def test_an_import_and_a_publish_stop_halfway_and_finish_later(store, bolt, monkeypatch):
    real, full_when = shutil.disk_usage, None

    def disk_usage(place):
        return real(place)._replace(free=0) if full_when and bolt(full_when) else real(place)

    def make_room():
        nonlocal full_when
        full_when = None
        bolt("MATCH (j:Job {paused: true}) SET j.lease = 0")  # in place of waiting out the pause
        work(store)

    monkeypatch.setattr(shutil, "disk_usage", disk_usage)
    monkeypatch.setattr(adding, "CHUNK", 5)
    full_when = "MATCH (f:Face {id: 'f9'}) RETURN f.id"
    with pytest.raises(OutOfSpace):
        load(store, "case", VECTORS)
    assert len(membership(bolt, "case")) == 10
    make_room()
    assert len(membership(bolt, "case")) == 20

    run = request_run(store, "case", COMPONENTS, actor=ACTOR)["id"]
    full_when = "MATCH (i:Identity) RETURN i.id"
    with pytest.raises(OutOfSpace):
        execute(store, claim_job(store, run))
    assert "Too little disk space" in get_run(store, "case", run)["error"]
    make_room()
    assert get_run(store, "case", run)["status"] == "succeeded" and len(groups(membership(bolt, "case"))) == 4
    assert problems(store) == []
    assert_sound(bolt, "case")
