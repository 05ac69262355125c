"""A home stops growing, however many nights it runs."""

import time
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from by_hand import APART, PAIRS, problems, work
from facegraph.services.access import prune_audit
from facegraph.services.backup import back_up_if_due, set_schedule
from facegraph.services.browse import list_identities
from facegraph.services.core import events, put_collection
from facegraph.services.faces import edit_face
from facegraph.services.jobs import prune_files, prune_history
from facegraph.services.runs import list_runs
from facegraph.services.schedules import create_schedule, fire_due
from home_files import files_in, undisturbed
from platform_data import ACTOR, load

BY = {"actor": ACTOR}
A_DAY_OLDER = """MATCH (n:Change|Job)
    SET n.at = n.at - duration('P1D'), n.finished_at = n.finished_at - duration('P1D')"""
HELD = "MATCH (n) RETURN properties(n), COUNT { (n)-->() }"
USUAL = {"keep_runs": 100, "keep_job_days": 30, "keep_feed_days": 90, "keep_audit_days": 120}


@pytest.mark.parametrize(("nights", "scale"), [(16, 30), pytest.param(365, 1, marks=pytest.mark.long)])
def test_nightly_runs_and_backups_leave_no_more_behind(store, bolt, tmp_path, monkeypatch, nights, scale):
    """Each night a face is edited, people read, and a run and a backup follow. `scale` shortens every period."""

    class Clock:
        @staticmethod
        def time_ns():
            return time.time_ns() + night * 86_400 * 10**9

    def size():
        rows = bolt(HELD)
        files = undisturbed(lambda: [path.stat().st_size for path in files_in(deps.home.path, tmp_path)])
        return [len(rows), sum(links for _, links in rows), len(str(rows)), len(files), sum(files)]

    periods = {name: value // scale for name, value in USUAL.items()}
    deps, night, sizes = replace(store, settings=store.settings.model_copy(update=periods)), 0, []
    monkeypatch.setattr(events, "time", Clock)
    monkeypatch.setattr(deps.broker, "send", lambda *_: None)  # no worker would take its messages
    load(deps, "case", PAIRS)
    put_collection(deps, "case", {"method": "components", "threshold": APART}, **BY)
    create_schedule(deps, "case", {"cron": "@daily", "full": True}, **BY)
    set_schedule(deps, tmp_path, "@daily", "UTC", 3, **BY)
    for night in range(1, nights + 1):
        now = datetime.now(UTC) + timedelta(days=night)
        edit_face(deps, "case", "f0", {"night": night % 2}, **BY)
        put_collection(deps, "case", {"threshold": APART + night % 2 / 100}, **BY)
        list_identities(deps, "case", **BY)
        assert fire_due(deps, now) == 1
        work(deps)
        back_up_if_due(deps, now)
        bolt(A_DAY_OLDER)
        prune_history(deps)
        prune_files(deps)
        prune_audit(deps, now)
        if night in (nights // 8, nights * 3 // 4, nights):
            sizes.append(size())
    early, late, last = sizes
    print(f"Nodes, relationships, bytes in the graph, files and their bytes: {sizes}")
    assert last[0] == late[0] > early[0], "it did grow at first"
    assert all(after <= 1.01 * before for before, after in zip(late, last, strict=True)), sizes
    assert list_runs(deps, "case").items[0]["status"] == "succeeded" and problems(deps) == []
