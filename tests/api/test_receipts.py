from concurrent.futures import ThreadPoolExecutor

from facegraph.services.access import prune_receipts
from web import everything, path

FACES = {"faces": [{"id": "a", "embedding": [0.123456789, 1], "metadata": {"who": "Annabel"}}]}


def send(client, name, body=FACES):
    return client.post(path(name, "faces"), json=body, headers={"Idempotency-Key": name})


def test_a_repeat_gets_the_first_answer(api, name):
    first, again = send(api.editor, name), send(api.editor, name)
    assert first.json()["items"][0]["state"] == "added"
    assert (again.content, again.headers["Idempotency-Replayed"]) == (first.content, "true")
    assert send(api.admin, name).json()["items"][0]["state"] == "unchanged", "a key belongs to its token"
    other = send(api.editor, name, {"faces": [{"id": "b", "embedding": [1, 1]}]})
    assert (other.status_code, "another request" in other.json()["detail"]) == (422, True)


def test_a_failure_frees_its_key(api, name):
    assert send(api.editor, name, {"faces": []}).status_code == 422
    assert send(api.editor, name).status_code == 200


def test_repeats_at_once_write_once(api, name):
    with ThreadPoolExecutor(6) as pool:
        answers = list(pool.map(lambda _: send(api.editor, name), range(6)))
    done = [answer for answer in answers if answer.status_code == 200]
    assert sum("Idempotency-Replayed" not in answer.headers for answer in done) == 1
    assert all(answer.json()["items"][0]["state"] == "added" for answer in done)
    assert all(answer.status_code == 409 and answer.headers["Retry-After"] for answer in answers if answer not in done)


def test_a_late_repeat_does_not_undo_a_later_change(api, name):
    send(api.editor, name)
    for value, key in (1, "first"), (2, "second"), (1, "first"):
        headers = {"Idempotency-Key": name + key}
        answer = api.editor.patch(path(name, "faces", "a"), json={"metadata": {"n": value}}, headers=headers)
    assert answer.headers["ETag"]
    assert everything(api.reader, path(name, "faces"))[0]["metadata"]["n"] == 2


def test_receipts_are_sealed_and_go_with_an_erasure_whose_own_stays(api, deps, cypher, name):
    send(api.editor, name)
    [[receipt]] = cypher("MATCH (r:Receipt {collection: $name}) RETURN properties(r)", name=name)
    assert "added" not in str(receipt)
    assert "1234567" not in str(receipt) + str(deps.keys.unseal("receipt", receipt["body"]))
    for url in path(name, "faces", "a"), path(name):
        first, again = (api.admin.delete(url, headers={"Idempotency-Key": url}) for _ in range(2))
        assert (again.status_code, again.json()) == (200, first.json())
        assert cypher("MATCH (r:Receipt {collection: $name}) RETURN r", name=name) == []


def test_receipts_expire(api, deps, cypher, name):
    expire = "MATCH (r:Receipt {collection: $name}) SET r.expires_at = datetime() - duration('PT1S') RETURN count(r)"
    send(api.editor, name)
    prune_receipts(deps)
    assert cypher(expire, name=name) == [[1]]
    assert send(api.editor, name).json()["items"][0]["state"] == "unchanged"
    cypher(expire, name=name)
    prune_receipts(deps)
    assert cypher(expire, name=name) == [[0]]


def test_a_new_tokens_secret_is_never_kept(api, name):
    made = [api.admin.post("/tokens", json={"role": "reader"}, headers={"Idempotency-Key": name}) for _ in range(2)]
    assert made[0].json()["token"] != made[1].json()["token"]
