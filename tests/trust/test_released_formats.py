"""What each release stored still opens.

`released` has, for each format, a backup and an export of the synthetic store from scripts/build_sample_store.py, as
the release that brought that format wrote them. They are never made again.
"""

from pathlib import Path

import pytest

from by_hand import cluster, problems
from facegraph.services.audit_log import Filter, list_events
from facegraph.services.backup.restoring import restore_backup
from facegraph.services.decision_log import list_decisions
from facegraph.services.exports import export_collection
from facegraph.services.runs import get_run
from facegraph.services.schedules import list_schedules
from facegraph.services.tokens import list_tokens
from facegraph.store.migrations import FORMAT
from platform_data import ACTOR

RELEASED = Path(__file__).with_name("released")


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_a_released_backup_opens_whole(number, empty_store, tmp_path):
    deps = empty_store(prepared=False)
    restore_backup(deps, RELEASED / f"format-{number}.zip", ledger=None, actor=ACTOR)
    assert problems(deps) == []
    export_collection(deps, "case", tmp_path / "faces.csv", actor=ACTOR)
    assert (tmp_path / "faces.csv").read_bytes() == (RELEASED / f"format-{number}.csv").read_bytes()
    decisions = [(one["kind"], one["undone"]) for one in list_decisions(deps, "case", actor=ACTOR).items]
    assert decisions == [("reject", True), ("ignore", False), ("split", False), ("merge", False)]
    assert [one["cron"] for one in list_schedules(deps, "case").items] == ["0 3 1 1 *"]
    assert [one["role"] for one in list_tokens(deps) if one["revoked_at"]] == ["analyst"]
    assert len(list_events(deps, Filter(action="erase"), actor=ACTOR).items) == 1
    assert get_run(deps, "case", cluster(deps, "case"))["counts"]["moved"] == 0
