"""What each release stored still opens.

`released` has, for each format, a backup and an export of the synthetic store from scripts/build_sample_store.py, as
the release that brought that format wrote them. They are never made again.

`released/a844471` has a home, and its backup, as that commit wrote them. Their third collection has names that were
merged away, one of them with its faces erased. `stopped-runs` is another such home, whose worker was killed during a
run that joins eight identities into four. Each collection is named for the phase that its run was in.
"""

import json
import tarfile
import zipfile
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from by_hand import cluster, problems, work
from facegraph.errors import Unavailable
from facegraph.progress import silent
from facegraph.services.access import Filter, list_events, list_tokens
from facegraph.services.backup import drop_upgrade_backup, restore_backup
from facegraph.services.browse import list_identities
from facegraph.services.core import collection_meant, open_deps
from facegraph.services.corrections import list_decisions
from facegraph.services.erasure import erase_face
from facegraph.services.export import export_collection
from facegraph.services.runs import get_run, list_runs
from facegraph.services.schedules import list_schedules
from facegraph.services.startup import prepare_store
from facegraph.settings import Settings
from facegraph.stack.alone import neo4j_running
from facegraph.store.migrations import FORMAT, missing_indexes
from platform_data import ACTOR
from servers import QUICK_JAVA, SMALL, Stack

RELEASED = Path(__file__).with_name("released")


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_a_released_backup_opens_whole(number, empty_store, tmp_path):
    deps = empty_store(prepared=False)
    restore_backup(deps, RELEASED / f"format-{number}.zip", ledger=None, actor=ACTOR)
    assert_whole(deps, RELEASED / f"format-{number}.csv", tmp_path)


def test_a_backup_of_format_1_is_upgraded(empty_store, tmp_path):
    deps = empty_store(prepared=False)
    restore_backup(deps, RELEASED / "a844471" / "backup.zip", ledger=None, actor=ACTOR)
    assert_upgraded(deps, tmp_path)


@contextmanager
def upgraded(file, tmp_path, monkeypatch):
    with tarfile.open(RELEASED / "a844471" / file) as archive:
        archive.extractall(tmp_path / "home", filter="data")
    monkeypatch.setenv(*next(iter(QUICK_JAVA.items())))
    settings = Settings(home=tmp_path / "home", vault=None, ledger=None, key_file=None, **SMALL)
    with neo4j_running(settings, silent), closing(open_deps(settings)) as deps:
        with pytest.raises(Unavailable, match="facegraph migrate"):
            prepare_store(deps)
        said = Stack(deps.home.path).run("migrate").stderr
        [backup] = (tmp_path / "home.backups").iterdir()
        assert str(backup) in said and json.loads(zipfile.ZipFile(backup).read("manifest.json"))["format"] == 1
        assert missing_indexes(deps.graph) == []
        yield deps


@pytest.mark.slow
def test_a_home_of_format_1_is_upgraded_in_place_after_a_backup(empty_store, tmp_path, monkeypatch):
    with upgraded("home.tar.xz", tmp_path, monkeypatch) as deps:
        assert_upgraded(deps, tmp_path)
        [backup] = (tmp_path / "home.backups").iterdir()
        restore_backup(other := empty_store(prepared=False), backup, ledger=None, actor=ACTOR)
        assert_upgraded(other, tmp_path)
        for days, kept in (13, True), (15, False):
            drop_upgrade_backup(deps, datetime.now(UTC) + timedelta(days=days))
            assert backup.exists() == kept


@pytest.mark.slow
@pytest.mark.long
def test_runs_that_format_1_left_half_done_are_finished(tmp_path, monkeypatch):
    with upgraded("stopped-runs.tar.xz", tmp_path, monkeypatch) as deps:
        work(deps)
        assert problems(deps) == []
        for name in ("planning", "publishing", "finishing"):
            assert [run["status"] for run in list_runs(deps, name).items] == ["succeeded"] * 2
            assert [one["size"] for one in list_identities(deps, name, actor=ACTOR).items] == [12] * 4


def assert_upgraded(deps, tmp_path):
    def names():
        query = "MATCH (i:Identity {collection: $name}) WHERE i.name IS NOT NULL RETURN i.name, i.notes"
        found = deps.graph.driver.execute_query(query, name=third).records
        assert all(notes == f"About {name[-1]}" for name, notes in found)
        return "".join(sorted(name[-1] for name, _ in found))

    third = collection_meant(deps, "Jos\u00e9")
    assert third == "Jose\u0301"
    assert_whole(deps, RELEASED / "a844471" / "faces.csv", tmp_path)
    assert get_run(deps, third, cluster(deps, third))["counts"]["moved"] == 0
    for face, left in [("c0", "ACDE"), ("c1", "ADE"), ("d1", "AE")]:
        erase_face(deps, third, face, actor=ACTOR)
        assert names() == left


def assert_whole(deps, exported, tmp_path):
    assert problems(deps) == []
    export_collection(deps, "case", tmp_path / "faces.csv", actor=ACTOR)
    lines = zip((tmp_path / "faces.csv").read_bytes().splitlines(), exported.read_bytes().splitlines(), strict=True)
    assert all(now.startswith(then + b",") for now, then in lines), "later releases only add columns, at the end"
    decisions = [(one["kind"], one["undone"]) for one in list_decisions(deps, "case", actor=ACTOR).items]
    assert decisions == [("reject", True), ("ignore", False), ("split", False), ("merge", False)]
    assert [one["cron"] for one in list_schedules(deps, "case").items] == ["0 3 1 1 *"]
    assert [one["role"] for one in list_tokens(deps) if one["revoked_at"]] == ["analyst"]
    assert len(list_events(deps, Filter(action="erase", collection="case"), actor=ACTOR).items) == 1
    assert get_run(deps, "case", cluster(deps, "case"))["counts"]["moved"] == 0
