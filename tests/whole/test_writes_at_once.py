"""Writes to one collection wait their turn."""

import secrets
from concurrent.futures import ThreadPoolExecutor

import pytest

from facegraph.services.core import consistency
from facegraph.services.faces import edit_face
from platform_data import assert_sound
from web import path


@pytest.mark.parametrize("erased", ["identities", "faces", "media"])
def test_fifteen_writes_around_an_erasure_all_succeed(api, own_gallery, cypher, erased):
    target = {"identities": own_gallery.ids[0], "faces": "f0", "media": "photos/0.jpg"}[erased]
    new = [{"faces": [{"id": f"new{n}", "embedding": (own_gallery.vectors[15] + n / 100).tolist()}]} for n in range(6)]
    calls = [
        ("DELETE", path(own_gallery.name, erased, target), None),
        *(("POST", path(own_gallery.name, "faces"), body) for body in new),
        *(("PATCH", path(own_gallery.name, "identities", id_), {"name": id_}) for id_ in own_gallery.ids[1:5]),
        *(
            ("POST", path(own_gallery.name, "decisions"), {"kind": "confirm", "identities": [i]})
            for i in own_gallery.ids[1:5]
        ),
    ]

    def send(method, url, body):
        return api.admin.request(method, url, json=body, headers={"Idempotency-Key": secrets.token_hex(8)})

    with ThreadPoolExecutor(len(calls)) as pool:
        answers = list(pool.map(send, *zip(*calls, strict=True)))
    assert len(answers) == 15 and [answer.text for answer in answers if not answer.is_success] == []
    assert_sound(cypher, own_gallery.name)


def test_a_write_that_loses_a_deadlock_for_the_lock_tries_again(deps, own_gallery, monkeypatch):
    """A real deadlock: the rival has the collection and wants a face, which the write's first try has."""
    touch = "MATCH (f:Face {collection: $name, id: $id}) SET f._row = f._row"
    lock, tries = consistency.lock_collection, []

    def lock_after_a_face(tx, name):
        tries.append(name)
        if len(tries) == 1:
            tx.runner.run(touch, name=name, id="f0").consume()
            pool.submit(lambda: (rival.run(touch, name=name, id="f0").consume(), rival.commit()))
        return lock(tx, name)

    with deps.graph.session() as session, session.begin_transaction() as rival, ThreadPoolExecutor(1) as pool:
        # Neo4j ends the transaction that holds fewer locks.
        for face in range(1, 30):
            rival.run(touch, name=own_gallery.name, id=f"f{face}").consume()
        rival.run("MATCH (c:Collection {name: $name}) SET c.seq = c.seq", name=own_gallery.name).consume()
        monkeypatch.setattr(consistency, "lock_collection", lock_after_a_face)
        assert edit_face(deps, own_gallery.name, "f1", {"seen": 2}, actor="test")["metadata"]["seen"] == 2
    assert len(tries) == 2
