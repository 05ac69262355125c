"""Each trouble is told once, and once more when it clears, through a real mail server."""

import os
import re
import subprocess
import threading
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
import yaml

from by_hand import APART, PAIRS, TOGETHER, cluster, work
from facegraph.errors import InvalidInput, Unavailable
from facegraph.services import backup, schedules
from facegraph.services.core import put_collection
from facegraph.services.jobs import beat, cancel_job
from facegraph.services.notices import Notifier, send_test, telling
from facegraph.services.operations import read_gauges, sweep
from facegraph.services.runs import list_runs, request_run
from facegraph.store.graph import Graph
from fixtures.outside_services import Mailbox
from platform_data import ACTOR, load
from servers import free_port, need_program, wait_until

BY = {"actor": ACTOR}
RULES = Path(__file__).parents[3] / "deploy" / "alerts.yml"


def changed(deps, **settings):
    return replace(deps, settings=type(deps.settings)(**deps.settings.model_dump() | settings))


@pytest.fixture
def home(store, mailbox, bolt):
    """Its workers are only said to be alive, so that the test decides when work is done."""
    bolt("UNWIND ['work', 'quick'] AS q CREATE (:Worker {id: q, queue: q, busy: true, until: timestamp() + 9e9})")
    load(store, "case", PAIRS)
    return changed(store, notify=mailbox.url)


@pytest.fixture
def told(home, mailbox):
    def look(deps=home, now=None):
        for _ in range(2):  # as two sweepers would
            Notifier(deps).turn(now)
        return mailbox.take()

    assert look() == []
    return look


def test_a_failed_run_and_a_held_one(home, told, mailbox, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(type(home), "require_space", lambda _, needed=0: needed and 1 / 0)
        for _ in range(12):
            with suppress(Exception):
                cluster(home, "case")
    assert {run["status"] for run in list_runs(home, "case").items} >= {"failed"}
    assert told() == ["A run of case failed"] and "run-" in mailbox.last[0].get_content()
    request_run(home, "case", {"method": "components", "threshold": APART}, **BY)
    for _ in range(3):
        work(home)
    assert told() == ["Cleared: A run of case failed"]

    put_collection(home, "case", {"threshold": TOGETHER}, **BY)
    due = schedules.create_schedule(home, "case", {"cron": "@daily"}, **BY)["due_at"]
    assert told(now=due + timedelta(minutes=2)) == ["A schedule of case was missed"]
    schedules.fire_due(home, due)
    work(home)
    assert told() == ["A run of case waits for approval", "Cleared: A schedule of case was missed"]
    cancel_job(home, list_runs(home, "case").items[0]["id"], **BY)
    assert told() == ["Cleared: A run of case waits for approval"]


def test_a_stale_backup_and_a_failed_one(home, told, tmp_path):
    (folder := tmp_path / "backups").mkdir()
    backup.set_schedule(home, folder, "@daily", "UTC", 2, **BY)
    late = backup.get_schedule(home)["due_at"] + timedelta(hours=3)
    assert told(now=late - timedelta(hours=2)) == [] and told(now=late) == ["The last backup is stale"]
    backup.back_up_if_due(home, late)
    assert told(now=late) == ["Cleared: The last backup is stale"]
    folder.rename(tmp_path / "unmounted")
    for hours in (24, 25):
        backup.back_up_if_due(home, now := late + timedelta(hours=hours))
        assert told(now=now) == ["Backups are failing"] * (hours == 24)
    (tmp_path / "unmounted").rename(folder)
    backup.back_up_if_due(home, now := late + timedelta(hours=26))
    assert told(now=now) == ["Cleared: Backups are failing"]


def test_a_stuck_worker_stays_told_through_an_outage_of_neo4j(home, told, bolt):
    beat(home, os.getpid(), "work", hung=True)
    assert told() == ["A worker is stuck"]
    down, now = replace(home, graph=Graph(f"bolt://127.0.0.1:{free_port()}", "", "", "neo4j")), datetime.now(UTC)
    assert told(down, now) == [] and told(down, now + timedelta(minutes=3)) == ["Neo4j does not answer"]
    bolt("MATCH (w:Worker {hung: true}) DELETE w")  # as after its ten minutes
    assert told() == ["Cleared: A worker is stuck", "Cleared: Neo4j does not answer"]
    bolt("MATCH (w:Worker) DELETE w")
    assert told(now=now) == [] and told(now=now + timedelta(minutes=3)) == ["No worker is running"]


def test_a_full_disk_is_told_once_though_nothing_can_be_written(home, told, mailbox, monkeypatch):
    def no_room(*_):
        raise OSError(28, "No space left on device")

    notifier = Notifier(changed(home, disk_reserve_mb=2**30))
    with monkeypatch.context() as patch:
        patch.setattr(telling, "write_private", no_room)
        notifier.turn()
        notifier.turn()
    notifier.turn()
    assert mailbox.take() == ["The disk is nearly full"] and told() == ["Cleared: The disk is nearly full"]


def test_an_address_that_fails_is_tried_again_and_the_others_are_not(home, told, mailbox):
    other = Mailbox()
    try:
        both, other.refusing = changed(home, notify=f"{other.url} {mailbox.url}", disk_reserve_mb=2**30), True
        assert told(both) == ["The disk is nearly full"]
        with pytest.raises(Unavailable, match="address 1 of"):
            send_test(both)
        other.refusing = False
        assert told(both) == ["A test"] and other.take() == ["The disk is nearly full"]
    finally:
        other.close()
    with pytest.raises(InvalidInput, match="Address 1") as refusal:
        Notifier(changed(home, notify="smoke://user:hunter2@signals"))
    assert "hunter2" not in str(refusal.value)


def test_the_sweeper_tells_what_was_missed_while_it_was_down(home, mailbox, bolt, monkeypatch):
    monkeypatch.setattr("facegraph.services.operations.sweeper._NOTICE_SECONDS", 0.2)
    schedules.create_schedule(home, "case", {"cron": "@daily"}, **BY)
    bolt("MATCH (s:Schedule) SET s.due_at = datetime() - duration('PT5H')")
    (thread := threading.Thread(target=sweep, args=(home, stop := threading.Event()))).start()
    try:
        wait_until(lambda: len(mailbox.messages) > 1)
    finally:
        stop.set()
        thread.join()
    assert mailbox.take() == ["A schedule of case was missed", "Cleared: A schedule of case was missed"]


def test_the_alert_rules_are_sound_and_fire(home, tmp_path):
    backup.set_schedule(home, tmp_path, "@daily", "UTC", 2, **BY)
    gauges = {f"facegraph_{gauge.name}" for gauge in read_gauges(home)}
    assert set(re.findall(r"facegraph_\w+", RULES.read_text())) <= gauges

    rules = yaml.safe_load(RULES.read_text())["groups"][0]["rules"]
    series = {"facegraph_disk_free_bytes": "100+0x5", "facegraph_disk_reserve_bytes": "30+0x5"}
    series |= {"facegraph_hung_workers": "0+0x5", "facegraph_overdue_schedules": "0+0x5"}
    firing = {"FacegraphDiskNearlyFull", "FacegraphBackupFailing"}
    expected = [
        {"eval_time": "4m", "alertname": rule["alert"]}
        | {"exp_alerts": [{"exp_annotations": rule["annotations"]}] * (rule["alert"] in firing)}
        for rule in rules
    ]
    given = [{"series": name, "values": values} for name, values in series.items()]
    case = {"interval": "1m", "input_series": given, "alert_rule_test": expected}
    (tmp_path / "test.yml").write_text(yaml.safe_dump({"rule_files": [str(RULES)], "tests": [case]}))
    for words in ("check", "rules", RULES), ("test", "rules", tmp_path / "test.yml"):
        done = subprocess.run([need_program("promtool"), *words], capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
