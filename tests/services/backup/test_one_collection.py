"""One collection is put away, and brought back into a home that is in use."""

import json
import re
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

from by_hand import cluster, problems, work
from facegraph.errors import Conflict, Gone, NotFound
from facegraph.services import backup, erasure, history
from facegraph.services.backup import one_collection
from facegraph.services.browse import list_identities
from facegraph.services.closing import close_collection, place_hold
from facegraph.services.core import list_collections, read_collection
from facegraph.services.corrections import list_decisions
from facegraph.services.runs import get_run, list_runs, request_run
from platform_data import ACTOR, load, membership
from shared_data import people

BY = {"actor": ACTOR}


def seen(deps, bolt, name):
    """What users can read of it, but for its name and the ids of its runs."""
    identities = list_identities(deps, name, **BY).items
    pasts = [history.identity_history(deps, name, one["id"], **BY).items for one in identities]
    collection = read_collection(deps, name)
    vectors = deps.folder(collection).vectors(collection.rows).tolist()
    found = [identities, pasts, list_decisions(deps, name, **BY).items, list_runs(deps, name).items, vectors]
    text = json.dumps([membership(bolt, name), found], default=str).replace(json.dumps(name), "NAME")
    return re.sub("run-[0-9a-f]{16}", "RUN", text)


def restore(deps, path, new_name=None, **options):
    with backup.opened(path) as opened:
        options.setdefault("ledger", backup.find_ledger(opened, deps.ledger.path))
        return backup.restore_collection(deps, opened, new_name=new_name, **options, **BY)


@pytest.fixture
def home(store, format_1):
    format_1["build"](store)
    return store


def test_it_comes_back_beside_itself_and_in_its_own_place(home, bolt, command_line, tmp_path):
    before, runs = seen(home, bolt, "case"), list_runs(home, "case").items
    done = command_line(home).run("backup", file := tmp_path / "case.zip", "-c", "case")
    assert "not encrypted" in done.stderr and not {"key", "audit.jsonl"} & set(zipfile.ZipFile(file).namelist())
    with pytest.raises(Conflict, match="Give --as"):
        restore(home, file)
    command_line(home).run("restore", file, "--as", "appeal")
    assert seen(home, bolt, "appeal") == before == seen(home, bolt, "case")
    first = list_runs(home, "appeal").items[-1]["id"]
    back = request_run(home, "appeal", {}, rollback_to=first, **BY)["id"]
    work(home)
    assert get_run(home, "appeal", back)["status"] == "succeeded"

    backup.put_away(home, "case", away := tmp_path / "away.zip", **BY)
    assert bolt("MATCH (n {collection: 'case'}) WHERE NOT n:Job RETURN n") == [] and len(home.vault.uids()) == 2
    restore(home, away)
    assert seen(home, bolt, "case") == before and list_runs(home, "case").items == runs
    assert get_run(home, "case", cluster(home, "case"))["counts"]["moved"] == 0
    assert problems(home) == []


def test_no_name_and_no_home_brings_back_who_was_erased(home, empty_store, bolt, tmp_path):
    vectors = home.folder(case := read_collection(home, "case")).vectors(case.rows).copy()
    backup.take_backup(home, file := tmp_path / "case.zip", only="case", **BY)
    erasure.erase_identity(home, "case", membership(bolt, "case")["p1-0"], **BY)
    assert restore(home, file, "copy")["erased_since"] == 6
    erasure.erase_face(home, "copy", "p0-0", **BY)
    erasure.erase_collection(home, "copy", **BY)
    assert restore(home, file, "again")["erased_since"] == 7 and "p0-0" in membership(bolt, "case")
    assert problems(home) == []
    backup.take_backup(home, second := tmp_path / "again.zip", only="again", **BY)
    erasure.erase_collection(home, "case", **BY)
    with pytest.raises(Gone, match="was erased"):
        restore(home, file)

    other = empty_store()
    load(other, "case", people([3])[0])
    assert restore(other, second, "moved", ledger=home.ledger.path)["faces"] == case.faces - 7
    assert "One" not in str(bolt("MATCH (i:Identity) RETURN i.name"))
    again = load(other, "moved", vectors[[6, 0, 2]], ["under another id", "p6-5", "new"])
    assert again.states == ["erased", "erased", "added"]
    erasure.lift(other, "moved", ["p1-0"], **BY)
    assert load(other, "moved", vectors[[6]], ["p1-0"]).states == ["added"]


def test_a_restore_that_stops_shows_nothing_and_leaves_nothing(store, bolt, tmp_path, monkeypatch):
    def stop(stage, *_):
        if stage == "apply the ledger":
            assert [one.name for one in list_collections(store)] == ["case"]
            with pytest.raises(Conflict, match="being restored"), ThreadPoolExecutor() as pool:
                pool.submit(load, store, "copy", people([1])[0]).result()
            raise KeyboardInterrupt

    def left():
        return bolt("MATCH (n) WHERE 'copy' IN [n.collection, n.name] RETURN count(n)")[0][0], len(store.vault.uids())

    load(store, "case", people([4])[0])
    backup.take_backup(store, file := tmp_path / "whole.zip", **BY)
    with suppress(KeyboardInterrupt):
        restore(store, file, "copy", progress=stop)
    assert left() == (0, 1)
    with monkeypatch.context() as patch, suppress(KeyboardInterrupt):
        patch.setattr(one_collection, "_clear_abandoned", lambda _: None)  # as after a kill
        restore(store, file, "copy", progress=stop)
    assert left() > (4, 1)
    backup.clear_abandoned_restores(store)
    assert left() == (0, 1) and restore(store, file, "copy")["faces"] == 4


def test_putting_away_keeps_what_is_held_or_not_backed_up(store, tmp_path):
    load(store, "case", people([4])[0])
    (tmp_path / "taken").touch()
    with pytest.raises(Conflict, match="replaces no file"):
        backup.put_away(store, "case", tmp_path / "taken", **BY)
    assert not read_collection(store, "case").closed_at
    close_collection(store, "case", **BY)
    restore(store, backup.put_away(store, "case", tmp_path, **BY)["path"])
    assert read_collection(store, "case").closed_at
    place_hold(store, "case", "Appeal", **BY)
    with pytest.raises(Conflict, match="legal hold"):
        backup.put_away(store, "case", tmp_path / "held.zip", **BY)


def test_one_collection_comes_out_of_a_whole_backup_of_format_1(store, bolt):
    file = Path(__file__).with_name("released") / "a844471" / "backup.zip"
    with pytest.raises(NotFound, match="It has: "):
        restore(store, file, "old")
    assert restore(store, file, "old", name="case")["faces"] == len(membership(bolt, "old")) > 40
    assert problems(store) == [] and load(store, "old", people([1], 64)[0], ["p6-5"]).states == ["erased"]
