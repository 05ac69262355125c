from datetime import UTC, datetime, timedelta

import pytest

from facegraph.services import schedules
from facegraph.services.jobs import await_job, get_job
from facegraph.services.operations import health
from facegraph.services.sync import batches
from photo_files import portrait
from platform_data import ACTOR, assert_sound, imported, membership
from servers import processes, wait_until
from web import path

BATCHES = "MATCH (j:Job {collection: $name, kind: 'photos'}) RETURN j.queue, j.status, j.params, j.result"


@pytest.fixture(scope="module")
def photo_worker(deps, cli, workers):
    with processes(cli, ("worker", "--queue", "photos")) as (started,):
        wait_until(lambda: "photos" in health(deps)["workers"], what="the worker for photos")
        yield started


def test_a_folder_is_imported_in_batches(deps, cypher, name, album, photo_worker, monkeypatch):
    monkeypatch.setattr(batches, "FILES_A_BATCH", 2)
    (album / "\udcff.jpg").write_bytes(b"no picture")
    report = imported(deps, name, album)
    assert report.counts.items() >= {"added": 6, "analysed": 6, "invalid": 1}.items()
    assert "\\xff.jpg: This is not a photo" in report.skipped[0] and not report.notes
    jobs = cypher(BATCHES, name=name)
    assert [job[:2] for job in jobs] == [["photos", "succeeded"]] * 4
    assert album.name not in str(jobs), "no path is left where an erasure would not reach it"


def test_the_command_reads_what_the_workers_cannot(deps, name, album, photo_worker, monkeypatch):
    queue = batches.queue_batch

    def as_if_not_mounted(deps, tx, collection, files, *rest):
        return queue(deps, tx, collection, [batches.replace(one, uri=f"{one.uri}.gone") for one in files], *rest)

    monkeypatch.setattr(batches, "queue_batch", as_if_not_mounted)
    report = imported(deps, name, album / "0-0.jpg")
    assert report.counts["added"] == 1 and "read here, and not by the workers. It cannot read" in report.notes[0]


def test_a_schedule_syncs_its_folder_and_then_runs(deps, api, command, cypher, name, album, photo_worker):
    now = datetime.now(UTC)
    rule = "-c", name, "--cron", f"0 {(now.hour + 12) % 24} * * *"
    id_ = command("schedule", "add", *rule, "--sync", album, "--exclude", "1-*", "--json")["id"]
    assert api.admin.post(path(name, "schedules"), json={"cron": "@daily", "sync": {"folder": "/"}}).status_code == 422
    assert api.reader.get(path(name, "schedules", id_)).json()["sync"]["folder"] == str(album)

    def night(number):
        schedules.fire_due(deps, now + timedelta(days=number))
        job = await_job(deps, schedules.get_schedule(deps, name, id_)["last_sync"])
        schedule = schedules.get_schedule(deps, name, id_)
        await_job(deps, schedule["last_run"])
        return get_job(deps, job["id"]), schedule

    (album / "empty.jpg").touch()
    job, schedule = night(1)
    assert (
        job["result"].items() >= {"new": 3, "added": 3, "invalid": 1}.items() and schedule["last_outcome"] == "queued"
    )
    portrait(2).save(album / "late.jpg")
    (album / "0-0.jpg").unlink()
    job, _ = night(2)
    assert job["result"].items() >= {"new": 1, "missing": 1}.items()
    assert len(homes := membership(cypher, name)) == 4 and all(homes.values())
    assert_sound(cypher, name)

    album.rename(album.parent / "unmounted")
    job, schedule = night(3)
    assert job["status"] == schedule["last_outcome"] == "failed" and "finds no folder" in schedule["last_reason"]
    schedules.remove_schedule(deps, name, id_, actor=ACTOR)
