"""Backups that are encrypted, and that go to a bucket."""

import io
import json
import random
import shutil
import subprocess
import zipfile
from datetime import timedelta

import pytest

from by_hand import problems
from facegraph.errors import InvalidInput, Unavailable
from facegraph.services import backup, erasure
from facegraph.services.access import authenticate
from facegraph.services.core import read_collection
from facegraph.store import places
from platform_data import ACTOR, load, membership
from shared_data import people


def test_the_bucket_and_the_private_key_bring_back_all_but_the_erased(
    empty_store, format_1, bolt, command_line, minio, bucket, age_key
):
    deps = empty_store()
    tokens = format_1["build"](deps)
    vectors = deps.folder(case := read_collection(deps, "case")).vectors(case.rows)
    secrets = [b"Zero", b"twins", b"p0-0", b"graph/", vectors[0, :4].tobytes(), deps.keys.path.read_bytes()[:16]]
    address = backup.take_backup(deps, bucket, recipients=[age_key.public], actor=ACTOR)["path"]
    erasure.erase_identity(deps, "case", membership(bolt, "case")["p1-0"], actor=ACTOR)
    homes = membership(bolt, "case")
    shutil.rmtree(deps.home.path)

    kept = minio.client.cat(bucket, recursive=True, on_error="omit")
    assert sorted(name.rpartition(".")[2] for name in kept) == ["age", "ledger"]
    assert [secret for secret in secrets for content in kept.values() if secret in content] == []
    sealed = minio.client.cat(address)
    plain = subprocess.run(["age", "-d", "-i", age_key.file], input=sealed, capture_output=True, check=True).stdout
    with zipfile.ZipFile(io.BytesIO(plain)) as archive:
        opened = b"".join(map(archive.read, archive.namelist())) + plain
    assert all(secret in opened for secret in secrets), "the scan can find them"

    new = empty_store(prepared=False)
    (cli := command_line(new)).env |= minio.env
    done = json.loads(cli.run("restore", address, "--identity", age_key.file, "--json").stdout)
    assert (done["erased_since"], done["encrypted"]) == (6, True) and membership(bolt, "case") == homes
    assert bolt("MATCH (i:Identity) WHERE i.name IS NOT NULL RETURN i.name") == [["Zero"]]
    assert authenticate(new, tokens["admin"]).role == "admin" and problems(new) == []


def test_a_schedule_keeps_the_newest_in_a_bucket(store, minio, bucket, age_key):
    load(store, "case", people([4])[0])
    minio.client.pipe(f"{bucket}/by hand.zip.age", b"")
    backup.set_schedule(store, bucket, "@daily", "UTC", 2, recipients=[age_key.public], actor=ACTOR)
    due = backup.get_schedule(store)["due_at"]
    for days in range(3):
        backup.back_up_if_due(store, due + timedelta(days=days))
    erasure.erase_face(store, "case", "f0", actor=ACTOR)
    schedule = backup.get_schedule(store)
    assert sorted(one["name"][-24:-16] for one in backup.list_backups(schedule)) == [
        f"{due + timedelta(days=days):%Y%m%d}" for days in (1, 2)
    ]
    with backup.opened(schedule["last_file"], age_key.file) as last:
        assert backup.inspect_backup(last, backup.find_ledger(last))["ledger_since"] == 1
    assert len(minio.client.ls(bucket)) == 4

    minio.client.rm(bucket.rpartition("/")[0], recursive=True)
    backup.back_up_if_due(store, due + timedelta(days=3))
    assert "does not exist" in backup.backup_error(store)


def test_a_backup_in_many_parts_arrives_whole_or_leaves_nothing(store, minio, bucket, age_key, monkeypatch):
    def stop(stage, done, _):
        if stage == "vault of case" and done > 600:
            raise KeyboardInterrupt

    monkeypatch.setattr(places, "_PART_BYTES", 5 * 2**20)
    load(store, "case", people([800], 4096)[0])
    with pytest.raises(KeyboardInterrupt):
        backup.take_backup(store, bucket, recipients=[age_key.public], actor=ACTOR, progress=stop)
    name = bucket.split("/")[2]
    assert minio.client.find(name) == [] == minio.client.list_multipart_uploads(name)
    with backup.opened(backup.take_backup(store, f"{bucket}/a.zip", actor=ACTOR)["path"]) as taken:
        assert backup.inspect_backup(taken, None)["faces"] == 800


@pytest.mark.parametrize("encrypted", [True, False])
def test_one_that_is_cut_short_or_has_any_byte_flipped_is_refused(store, age_key, tmp_path, encrypted):
    load(store, "case", people([2], 2)[0])
    recipients = [age_key.public] * encrypted
    backup.take_backup(store, tmp_path / "a", recipients=recipients, actor=ACTOR)
    whole, chance = (tmp_path / "a").read_bytes(), random.Random(0)
    copies = [whole[:at] + bytes([whole[at] ^ 1 << chance.randrange(8)]) + whole[at + 1 :] for at in range(len(whole))]
    copies += [whole[:at] for at in (*range(0, len(whole), 50), *range(len(whole) - 60, len(whole)))] + [whole + b"\0"]
    for copy in copies:
        (tmp_path / "copy").write_bytes(copy)
        with pytest.raises(InvalidInput, match="is damaged"), backup.opened(tmp_path / "copy", age_key.file):
            pass
    with backup.opened(tmp_path / "a", age_key.file) as sound:
        assert sound.encrypted == encrypted


def test_the_commands_warn_verify_and_name_what_is_wrong(deps, command, gallery, age_key, minio, tmp_path):
    def refused(*words):
        return command(*words, fails=True)

    one, private = ("-c", gallery.name), age_key.file.read_text().split()[-1]
    taken = command("backup", tmp_path, *one, "--recipient", age_key.public, "--json")["path"]
    try:
        found = command("restore", taken, "--identity", age_key.file, "--dry-run", "--json")
        assert found["faces"] == len(gallery.homes) and found["ledger"].endswith("ledger")
        assert str(tmp_path) in command("ledger-copies")
    finally:
        command("ledger-copies", "--stop", tmp_path)
    subprocess.run(["age-keygen", "-o", other := tmp_path / "other"], check=True, capture_output=True)
    (tmp_path / "public").write_text(age_key.public)
    assert "Give --identity" in refused("restore", taken, "--dry-run")
    assert "not made for a key" in refused("restore", taken, "-i", other)
    assert "age-keygen made" in refused("restore", taken, "-i", tmp_path / "public")
    assert "not an age public key" in refused("backup", tmp_path, "-r", "age1wrong")
    assert "must not have" in (said := refused("backup", tmp_path, "-r", private)) and private not in said
    assert "not at gs://" in refused("backup", "gs://bucket")
    assert "does not exist" in refused("backup", "s3://no-such-bucket")


def test_a_wrong_login_is_named(store, minio, bucket, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    monkeypatch.setattr(type(minio.client), "cachable", False)
    with pytest.raises(Unavailable, match="AWS_SECRET_ACCESS_KEY"):
        backup.take_backup(store, bucket, actor=ACTOR)
