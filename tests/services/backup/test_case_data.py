"""What a case tool has stored comes back from a backup, less what was erased since."""

from by_hand import PAIRS, cluster, problems
from facegraph.services.backup import restore_backup, take_backup
from facegraph.services.browse import get_identity
from facegraph.services.bulk import correct_in_bulk, undo_bulk
from facegraph.services.cookbook import list_queries, save_query
from facegraph.services.core import put_collection, read_collection
from facegraph.services.erasure import erase_collection, erase_identity
from facegraph.services.links import list_links, make_link
from facegraph.services.webhooks import add_webhook, list_webhooks
from platform_data import ACTOR, load, membership

BY = {"actor": ACTOR}


def test_links_metadata_bulk_calls_webhooks_and_saved_queries_are_restored(empty_store, bolt, tmp_path):
    deps, ends = empty_store(webhook_hosts="cases.test"), {}
    for name in "abc":
        load(deps, name, PAIRS)
        cluster(deps, name)
        homes = list(dict.fromkeys(membership(bolt, name).values()))
        ends |= {f"{name}{number}": {"collection": name, "identity": homes[number]} for number in range(2)}
    kept, *_ = (make_link(deps, ends[x], ends[y], bool, **BY) for x, y in (("a0", "b0"), ("a1", "b1"), ("a0", "c0")))
    put_collection(deps, "a", {"metadata": {"unit": 7}, "require_reason": True}, **BY)
    edits = [{"identity": {"id": ends[end]["identity"], "metadata": {"no": f"K-{end}"}}} for end in ("a0", "a1")]
    bulk, hook = correct_in_bulk(deps, "a", edits, **BY), add_webhook(deps, "https://cases.test/", **BY)
    save_query(deps, "all", "RETURN 1", **BY)
    backup = take_backup(deps, tmp_path / "backup.zip", **BY)["path"]
    erase_identity(deps, "a", ends["a1"]["identity"], **BY)
    erase_collection(deps, "c", **BY)

    restored = empty_store()
    assert restore_backup(restored, tmp_path / backup, ledger=deps.ledger.path, **BY)["paused_webhooks"] == 1
    assert list_links(restored, bool, **BY).items[0] | {"first": 0, "second": 0} == kept | {"first": 0, "second": 0}
    assert bolt("RETURN COUNT { (:Link) }, COUNT { ()-[:SAME_PERSON]->() }, COUNT { (:LinkEnd) }") == [[1, 1, 2]]
    assert [(one["id"], one["url"], one["enabled"]) for one in list_webhooks(restored)] == [
        (hook["id"], hook["url"], False)
    ]
    assert (read_collection(restored, "a").metadata, read_collection(restored, "a").require_reason) == (
        {"unit": 7},
        True,
    )
    assert get_identity(restored, "a", ends["a0"]["identity"], **BY)["metadata"] == {"no": "K-a0"}
    assert "K-a1" not in str(bolt("MATCH (n) RETURN properties(n)"))
    undo_bulk(restored, "a", bulk["id"], **BY)
    assert get_identity(restored, "a", ends["a0"]["identity"], **BY)["metadata"] == {}
    assert [one["name"] for one in list_queries(restored).items] == ["all"]
    assert problems(restored, "a") == []
