"""After a rotation all goes on working, and the old key opens nothing that it did."""

import pytest
from cryptography.exceptions import InvalidTag

from by_hand import problems
from facegraph.errors import Conflict, Unauthorized
from facegraph.services import access, erasure
from facegraph.services.backup import restore_backup, take_backup
from facegraph.services.history import read_changes
from facegraph.services.key_rotation import finish_rotation, rotate_key
from facegraph.services.webhooks import add_webhook, list_webhooks
from facegraph.store.keys import Keys
from facegraph.store.migrations import verify
from platform_data import ACTOR, load
from shared_data import people

BY = {"actor": ACTOR}
VECTORS, _ = people([4])


def test_a_rotation(empty_store, bolt, command_line, tmp_path):
    deps = empty_store(webhook_hosts="cases.test")
    load(deps, "case", VECTORS)
    add_webhook(deps, "https://cases.test/", **BY)
    token = access.create_token(deps, "reader", **BY)
    session = access.start_session(deps, access.authenticate(deps, token["token"]))
    cursor = read_changes(deps, "case", cursor="now", **BY)["next_cursor"]
    erasure.erase_face(deps, "case", "f0", **BY)
    (tmp_path / "old").write_bytes(deps.keys.path.read_bytes())
    old = Keys(tmp_path / "old")

    assert "has a new key" in command_line(deps).run("rotate-key").stdout
    assert access.authenticate(deps, token["token"]).id == token["id"]
    assert "unreadable" not in str(access.list_events(deps, access.Filter(), **BY).items)
    assert list_webhooks(deps)[0]["url"] == "https://cases.test/"
    assert read_changes(deps, "case", cursor=cursor, **BY)["items"]
    assert load(deps, "case", VECTORS[:1]).states == ["erased"]

    with pytest.raises(Unauthorized):
        access.session_token(deps, session)
    for purpose, sealed in bolt("MATCH (n:Audit|Webhook) RETURN toLower(labels(n)[0]), coalesce(n.body, n.sealed)"):
        assert deps.keys.unseal(purpose, sealed)
        with pytest.raises(InvalidTag):
            old.unseal(purpose, sealed)
    with pytest.raises(Conflict, match="not this store's key"):
        verify(deps.graph, deps.vault, old)
    forged = f"fg_{'a' * 12}_{'b' * 64}"
    bolt("CREATE (:Token {id: $id, role: 'admin', hash: $hash})", id="a" * 12, hash=old.digest("token", forged))
    with pytest.raises(Unauthorized):
        access.authenticate(deps, forged)


def test_one_that_was_cut_short_serves_restores_and_is_finished(store, empty_store, tmp_path):
    load(store, "case", VECTORS)
    tokens = [access.create_token(store, "reader", **BY)["token"]]
    rotate_key(store, **BY)
    store.keys.add()
    tokens.append(access.create_token(store, "reader", **BY)["token"])
    take_backup(store, tmp_path / "backup.zip", **BY)

    restore_backup(deps := empty_store(), tmp_path / "backup.zip", ledger=store.ledger.path, **BY)
    for resealed in True, False:
        verify(deps.graph, deps.vault, deps.keys)
        assert all(access.authenticate(deps, token) for token in tokens)
        assert bool(finish_rotation(deps)) == resealed
    assert problems(deps) == []
