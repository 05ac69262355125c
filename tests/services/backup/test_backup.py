"""A restore gives back what was backed up, less what was erased or revoked since."""

import json
import os
import shutil
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace

import pytest

from by_hand import COMPONENTS, cluster, problems, work
from facegraph.errors import Conflict, Gone, InvalidInput, Unauthorized, Unavailable
from facegraph.private_files import write_private
from facegraph.services import erasure, history, spot_checks
from facegraph.services.access import Filter, list_events, tokens
from facegraph.services.backup import backup_error, restore_backup, schedule, take_backup
from facegraph.services.browse import list_identities
from facegraph.services.core import list_collections, locked, read_collection
from facegraph.services.corrections import edit_identity, list_decisions
from facegraph.services.export import export_collection
from facegraph.services.history import read_changes
from facegraph.services.jobs import create_job, standstill
from facegraph.services.operations import health
from facegraph.services.runs import get_run, list_runs, request_run
from facegraph.services.startup import prepare_store
from facegraph.store.durable import synced
from facegraph.store.jobs import Import
from facegraph.store.migrations import RestoreUnfinished, verify
from home_files import files_in, holding
from platform_data import ACTOR, assert_sound, load, membership
from servers import Stack, free_port
from shared_data import people

WHOLE_GRAPH = """MATCH (n) WHERE (n.collection IS NOT NULL AND NOT n:Landing) OR n:Token
    RETURN labels(n), properties(n), [(n)-[r]->(m) | [type(r), properties(r), m.id]]"""


def whole_graph(bolt):
    def text(value):
        return json.dumps(value, sort_keys=True, default=repr)

    return sorted(text([sorted(labels), node, sorted(map(text, links))]) for labels, node, links in bolt(WHOLE_GRAPH))


def seen_by_users(deps, folder):
    export_collection(deps, "case", folder / "faces.csv", embeddings=True, actor=ACTOR)
    identities = list_identities(deps, "case", actor=ACTOR).items
    return {
        "export": (folder / "faces.csv").read_text(),
        "identities": identities,
        "decisions": list_decisions(deps, "case", actor=ACTOR).items,
        "spot checks": spot_checks.list_spot_checks(deps, "case").items,
        "runs": list_runs(deps, "case").items,
        "identity history": [history.identity_history(deps, "case", i["id"], actor=ACTOR).items for i in identities],
        "face history": history.face_history(deps, "case", "p6-0", actor=ACTOR).items,
        "changes": read_changes(deps, "case", limit=1000, actor=ACTOR)["items"],
    }


def holds(folder, secret):
    return holding([secret], folder)


@pytest.fixture(scope="module")
def source(empty_store, format_1, bolt, command_line, tmp_path_factory):
    """A store is backed up, and then a person, a photo, a collection and a token go."""
    deps, folder = empty_store(), tmp_path_factory.mktemp("backups")
    found = SimpleNamespace(deps=deps, tokens=format_1["build"](deps), homes=membership(bolt, "case"))
    vault = deps.folder(read_collection(deps, "case"))
    for row in (0, 6):
        with synced(vault.crop(row)) as file:
            file.write(b"the picture in row %d" % row)
    check = spot_checks.start_spot_check(deps, "case", pairs=20, actor=ACTOR)
    spot_checks.answer_pairs(deps, "case", check["id"], {1: "same", 2: "different"}, actor=ACTOR)
    assert problems(deps) == []
    found.vector = vault.vectors(7)[6].tobytes()
    found.cursor = read_changes(deps, "case", cursor="now", actor=ACTOR)["next_cursor"]
    found.graph, found.seen = whole_graph(bolt), seen_by_users(deps, folder)
    found.events = bolt("MATCH (a:Audit) RETURN a.id, a.body")
    schedule.set_schedule(deps, folder, "0 2 1 1 *", "UTC", 3, actor=ACTOR)
    write_private(deps.home.ports_file, json.dumps({"api": free_port()}))
    found.early_ledger = deps.ledger.path.read_bytes()
    found.backup = folder / command_line(deps).run("backup", folder).stdout.strip()

    erasure.erase_identity(deps, "case", found.homes["p1-0"], actor=ACTOR)
    erasure.erase_media(deps, "case", "m2.jpg", actor=ACTOR)
    erasure.erase_collection(deps, format_1["OTHER"], actor=ACTOR)
    tokens.revoke_token(deps, found.tokens["editor"], actor=ACTOR)
    found.erased_by = datetime.now(UTC)
    found.later_homes = membership(bolt, "case")
    return found


def test_a_restore_gives_the_same_store(source, empty_store, bolt, tmp_path):
    assert source.backup.stat().st_mode & 0o077 == 0
    deps = empty_store()
    early = tokens.create_token(deps, "admin", actor=ACTOR)["token"]
    assert restore_backup(deps, source.backup, ledger=None, actor=ACTOR)["erased_since"] == 0
    verify(deps.graph, deps.vault, deps.keys)
    assert whole_graph(bolt) == source.graph
    assert seen_by_users(deps, tmp_path) == source.seen
    events = bolt("MATCH (a:Audit) RETURN a.id, a.body")
    assert all(event in events for event in source.events) and all(deps.keys.unseal("audit", b) for _, b in events)
    assert holds(deps.vault.path, b"the picture in row 6") and holds(deps.vault.path, source.vector)
    assert tokens.authenticate(deps, source.tokens["editor"]).role == "editor"
    for refused in (source.tokens["analyst"], early):
        with pytest.raises(Unauthorized):
            tokens.authenticate(deps, refused)
    with pytest.raises(Gone):
        read_changes(deps, "case", cursor=source.cursor, actor=ACTOR)

    assert load(deps, "case", people([1], 64)[0], ["p6-5"]).states == ["erased"]
    assert get_run(deps, "case", cluster(deps, "case"))["counts"]["moved"] == 0
    assert problems(deps) == []
    with pytest.raises(Conflict, match="needs an empty one"):
        restore_backup(deps, source.backup, ledger=None, actor=ACTOR)


def test_what_was_erased_since_stays_away_even_if_the_restore_is_stopped(source, empty_store, bolt):
    def stop(stage, *_):
        if stage == "apply the ledger":
            raise KeyboardInterrupt

    deps, ledger = empty_store(prepared=False), source.deps.ledger.path
    with pytest.raises(KeyboardInterrupt):
        restore_backup(deps, source.backup, ledger=ledger, actor=ACTOR, progress=stop)
    with pytest.raises(RestoreUnfinished):
        prepare_store(deps)
    with pytest.raises(Unauthorized):
        tokens.authenticate(deps, source.tokens["admin"])

    done = restore_backup(deps, source.backup, ledger=ledger, actor=ACTOR)
    assert (done["faces"], done["erased_since"], done["revoked_since"]) == (len(source.later_homes), 6 + 4 + 12, 1)
    [replayed] = list_events(deps, Filter(action="ledger.replay"), actor=ACTOR).items
    assert sum(replayed["details"]["faces_by_time"].values()) == 6 + 4
    assert max(replayed["details"]["faces_by_time"]) <= source.erased_by.isoformat()
    assert max(one["revoked_at"] for one in tokens.list_tokens(deps) if one["revoked_at"]) <= source.erased_by
    assert [collection.name for collection in list_collections(deps)] == ["case"]
    assert membership(bolt, "case") == source.later_homes
    assert bolt("MATCH (i:Identity) WHERE i.name IS NOT NULL RETURN i.name") == [["Zero"]]
    assert bolt("MATCH (m:Media {id: 'm2.jpg'}) RETURN m") == []
    assert not holds(deps.home.path, source.vector) and not holds(deps.home.path, b"the picture in row 6")
    assert holds(deps.home.path, b"the picture in row 0")
    assert tokens.authenticate(deps, source.tokens["admin"]).role == "admin"
    with pytest.raises(Unauthorized, match="revoked"):
        tokens.authenticate(deps, source.tokens["editor"])
    work(deps)
    assert problems(deps) == []
    assert_sound(bolt, "case")


def test_the_command_verifies_without_a_store_and_says_how_current_the_ledger_is(source, tmp_path):
    cli = Stack(tmp_path / "home")
    (early := tmp_path / "early").write_bytes(source.early_ledger)
    assert "nothing newer than the backup" in cli.run("restore", source.backup, "--dry-run", "--ledger", early).stderr
    found = json.loads(
        cli.run("restore", source.backup, "--dry-run", "--ledger", source.deps.ledger.path, "--json").stdout
    )
    assert found["faces"] == len(source.homes) + 12 and found["ledger_since"] > 10 and found["ledger_last_at"]
    assert json.loads(cli.run("restore", source.backup, "--dry-run", "--json").stdout)["ledger_since"] > 10
    alone = shutil.copy(source.backup, tmp_path)
    for arguments, words in ([alone], "--no-ledger"), ([source.backup.parent], f"is {source.backup}"):
        refused = cli.run("restore", *arguments, check=False)
        assert refused.returncode and words in refused.stderr
    assert not cli.home.exists()


@pytest.mark.long
def test_the_command_restores_into_a_new_home_and_over_a_damaged_one(source, tmp_path):
    cli = Stack(tmp_path / "home")
    write_private(cli.home / "ports.json", json.dumps({"neo4j": free_port()}))
    done = cli.run("restore", source.backup, "--ledger", source.deps.ledger.path, "--json")
    assert json.loads(done.stdout)["faces"] == len(source.later_homes)
    assert f"erasures go into {cli.home / 'ledger'}" in done.stderr and "'--cron=0 2 1 1 *'" in done.stderr
    assert json.loads((cli.home / "ports.json").read_text())["api"] == source.deps.home.api_port
    assert not holds(cli.home, source.vector) and holds(cli.home / "neo4j", b"Zero")
    assert "not running" in cli.run("down").stdout

    (cli.home / "neo4j/data/databases/neo4j/neostore").write_bytes(b"damaged" * 2000)
    assert "may be damaged" in cli.run("up", check=False).stderr
    assert "may be damaged" in cli.run("doctor", check=False).stdout
    done = cli.run("restore", source.backup, "--ledger", cli.home / "ledger", "--replace", "--json")
    assert json.loads(done.stdout)["faces"] == len(source.later_homes) and "erasures go into" not in done.stderr
    assert len(list(cli.home.glob("*.replaced-*"))) == 2 and not holds(cli.home, source.vector)


def test_a_wrong_backup_or_ledger_changes_nothing(source, empty_store, bolt, tmp_path):
    strangers = empty_store().ledger.path
    deps, whole = empty_store(prepared=False), source.backup.read_bytes()

    def written(name, content):
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    def rewritten(name, **entries):
        with zipfile.ZipFile(source.backup) as old, zipfile.ZipFile(tmp_path / name, "w") as new:
            for entry, content in ({entry: old.read(entry) for entry in old.namelist()} | entries).items():
                new.writestr(entry, content)
        return tmp_path / name

    for backup, ledger, words in (
        (written("cut", whole[:-100]), None, "damaged"),
        (written("changed", whole.replace(source.vector, source.vector[::-1])), None, "damaged.*CRC.*vectors.f32"),
        (rewritten("escaping", **{"vault/x/../../../file": b""}), None, "leads out"),
        (rewritten("newer", **{"manifest.json": '{"format": 99}'}), None, "newer facegraph"),
        (source.backup, strangers, "not this backup's ledger"),
        (source.backup, written("empty", b""), "not this backup's ledger"),
        (source.backup, written("old", source.early_ledger.splitlines(keepends=True)[0]), "older than"),
        (source.backup, written("torn", source.early_ledger + b"{\n"), "not a ledger entry"),
        (source.backup, written("half", source.deps.ledger.path.read_bytes()[:-300]), "middle of a line"),
    ):
        with pytest.raises((InvalidInput, Conflict), match=words):
            restore_backup(deps, backup, ledger=ledger, actor=ACTOR)
    assert bolt("MATCH (n) RETURN n") == [] and list(deps.home.path.iterdir()) == []


RELEASED = Path(__file__).with_name("released") / "format-1.zip"


def repacked(backup, path, change):
    """As unzip and zip would, with an entry for each folder."""
    shutil.rmtree(path, ignore_errors=True)
    shutil.unpack_archive(backup, path)
    change(path)
    return Path(shutil.make_archive(path, "zip", path))


@pytest.mark.parametrize("released", [False, True])
def test_a_backup_packed_again_restores_only_if_it_is_whole(source, empty_store, bolt, tmp_path, released):
    deps, backup = empty_store(prepared=False), RELEASED if released else source.backup
    names = zipfile.ZipFile(backup).namelist()
    changes = [lambda folder, name=name: (folder / name).unlink() for name in names]
    changes += [lambda folder, name=name: os.truncate(folder / name, 256) for name in names if name.endswith(".f32")]
    for change in changes:
        with pytest.raises(InvalidInput, match="is damaged"):
            restore_backup(deps, repacked(backup, tmp_path / "copy", change), ledger=None, actor=ACTOR)
    assert bolt("MATCH (n) RETURN n") == [] and list(deps.home.path.iterdir()) == []

    restore_backup(deps, repacked(backup, tmp_path / "copy", lambda _: None), ledger=None, actor=ACTOR)
    assert problems(deps) == []


def test_writes_wait_for_a_backup_and_reads_do_not(store, empty_store, bolt, tmp_path):
    vectors, _ = people([4] * 3)
    load(store, "case", vectors[:10])
    cluster(store, "case")
    homes, writes = membership(bolt, "case"), []
    queued = request_run(store, "case", COMPONENTS, actor=ACTOR)["id"]

    def meanwhile(stage, *_):
        if stage == "graph of case":
            writes.append(pool.submit(load, store, "case", vectors[10:], first=10))
            writes.append(pool.submit(edit_identity, store, "case", homes["f0"], {"name": "Late"}, actor=ACTOR))
            assert len(list_identities(store, "case", actor=ACTOR).items) == 3
            threading.Event().wait(0.5)
            assert not any(write.done() for write in writes)

    with ThreadPoolExecutor() as pool:
        take_backup(store, tmp_path / "backup.zip", actor=ACTOR, progress=meanwhile)
    assert len([write.result() for write in writes]) == 2

    deps = empty_store()
    restore_backup(deps, tmp_path / "backup.zip", ledger=store.ledger.path, actor=ACTOR)
    assert membership(bolt, "case") == homes and problems(deps) == []
    work(deps)
    assert get_run(deps, "case", queued)["status"] == "succeeded"


def test_a_backup_that_cannot_be_whole_leaves_no_file(store, bolt, tmp_path, monkeypatch):
    load(store, "case", people([4])[0])
    (tmp_path / "precious").write_text("precious")
    for path, words in (tmp_path / "precious", "replaces no file"), (store.home.path, "inside the home"):
        with pytest.raises((InvalidInput, Conflict), match=words):
            take_backup(store, path, actor=ACTOR)
    with locked(store, "case") as (tx, collection):
        span = {"first_row": 0, "end_row": 4, "staged": "import-0.faces"}
        create_job(store, tx, collection, Import, {}, actor=ACTOR, job_id="import-0", committed=True, **span)
    monkeypatch.setattr(standstill, "_SECONDS_WITHOUT_PROGRESS", 0)
    with pytest.raises(Unavailable, match="import-0 is half done"):
        take_backup(store, tmp_path, actor=ACTOR)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["precious"]


def test_a_schedule_keeps_the_newest_and_reports_a_failure(store, command_line, tmp_path):
    load(store, "case", people([4])[0])
    (folder := tmp_path / "backups").mkdir()
    (folder / "by hand.zip").touch()
    shown = json.loads(command_line(store).run("backup-schedule", folder, "--keep", 2, "--json").stdout)
    due = datetime.fromisoformat(shown["due_at"])
    assert due > datetime.now(UTC) and due.hour == 2
    for days in (-0.5, 0, 0, 1, 2, 2.5):
        schedule.back_up_if_due(store, due + timedelta(days=days))
    kept = sorted(path.name for path in folder.iterdir())
    assert [name[-20:-12] for name in kept[1:]] == [f"{due + timedelta(days=days):%Y%m%d}" for days in (1, 2)]
    assert kept[0] == "by hand.zip" and schedule.get_schedule(store)["last_file"].endswith(kept[-1])

    folder.rename(tmp_path / "unmounted")
    schedule.back_up_if_due(store, due + timedelta(days=3))
    failed = schedule.get_schedule(store)
    assert "does not exist" in failed["last_error"] and failed["due_at"] < due + timedelta(days=3, hours=1)
    assert health(store)["backup_error"] == failed["last_error"]
    assert "FAILING" in command_line(store).run("status", check=False).stdout
    schedule.remove_schedule(store, actor=ACTOR)
    assert schedule.get_schedule(store) is None


def test_the_ledgers_copy_stays_current_and_never_loses_an_entry(store, tmp_path):
    load(store, "case", people([4])[0])
    (folder := tmp_path / "backups").mkdir()
    schedule.set_schedule(store, folder, "@daily", "UTC", 1, actor=ACTOR)
    for face in ("f0", "f1"):
        earlier = store.ledger.path.read_bytes()
        erasure.erase_face(store, "case", face, actor=ACTOR)
        erasure.copy_ledger(store)
        [copy] = folder.iterdir()
        latest = store.ledger.path.read_bytes()
        assert copy.read_bytes() == latest != earlier

    for ledger, error in (earlier, "lacks entries"), (latest, None):
        store.ledger.path.write_bytes(ledger)
        erasure.copy_ledger(store)
        found = backup_error(store)
        assert copy.read_bytes() == latest and (error in found if error else found is None)
    folder.rename(tmp_path / "unmounted")
    erasure.copy_ledger(store)
    assert "does not exist" in backup_error(store) and not folder.exists()


@pytest.mark.parametrize("newer", ["graph", "vault"])
def test_a_store_from_a_newer_release_is_refused_untouched(source, store, bolt, command_line, newer):
    load(store, "case", people([4])[0])
    if newer == "graph":
        bolt("MATCH (s:Store) SET s.format = 99")
    else:
        store.vault.stamp_file.write_text(store.vault.stamp_file.read_text().replace('"format": ', '"format": 9'))

    def state():
        files = {path: path.read_bytes() for path in files_in(store.home.path)}
        return files, bolt("MATCH (n) RETURN properties(n)")

    before = state()
    result = command_line(store).run(*(["migrate"] if newer == "graph" else ["check", "--repair"]), check=False)
    assert result.returncode == 1 and "newer facegraph" in result.stderr and "Traceback" not in result.stderr
    with pytest.raises(Conflict, match="newer facegraph"):
        restore_backup(store, source.backup, ledger=None, actor=ACTOR)
    (store.home.path / "restore.lock").unlink(missing_ok=True)
    assert state() == before
