"""A copy that is built from webhooks alone equals the export, whatever happens and whoever is killed."""

import csv
import random
import sqlite3
import sys
from contextlib import ExitStack, suppress

import pytest

import receivers
from facegraph.errors import Conflict
from facegraph.services.corrections import decide, undo
from facegraph.services.erasure import erase_face, erase_identity
from facegraph.services.history import behind, feed_heads, read_place
from facegraph.services.jobs import await_job
from facegraph.services.runs import request_run
from facegraph.services.webhooks import add_webhook, change_webhook, get_webhook
from platform_data import ACTOR, load, membership, run
from servers import Server, free_port, processes, started, wait_until
from shared_data import people

FORMS = {"same": (2, 0), "different": (2, 0), "merge": (0, 2), "split": (1, 0), "move": (1, 1), "ignore": (1, 0)}
ACTIONS = {"decide": 60, "undo": 12, "erase face": 14, "erase identity": 4, "run": 6, "rollback": 4}


@pytest.mark.long
@pytest.mark.parametrize("count", [200])
def test_random_changes_with_the_receiver_and_the_workers_killed(empty_store, command_line, bolt, tmp_path, count):
    deps = empty_store(webhook_hosts=receivers.HOST, lease_seconds=2)
    cli, port, copy, draw = command_line(deps), free_port(), tmp_path / "copy.db", random.Random(0)
    cli.env |= {"FACEGRAPH_WEBHOOK_HOSTS": receivers.HOST, "FACEGRAPH_LEASE_SECONDS": "2"}
    cli.env["FACEGRAPH_WEBHOOK_SECONDS"] = "2"
    hook = add_webhook(deps, f"http://{receivers.HOST}:{port}/", actor=ACTOR)
    receiver = Server(
        [sys.executable, receivers.__file__, str(port), hook["secret"], str(copy)], port, tmp_path / "log"
    )
    commands, runs, decisions = (("worker", "--queue", "work"), ("sweeper",)), [], []

    def act(action):
        homes = membership(bolt, "case")
        faces, identities = list(homes), list(dict.fromkeys(filter(None, homes.values())))
        if action == "decide":
            face_count, identity_count = FORMS[kind := draw.choice(list(FORMS))]
            about = {"faces": draw.sample(faces, face_count), "identities": draw.sample(identities, identity_count)}
            decisions.append(decide(deps, "case", kind, **about, actor=ACTOR)["id"])
        elif action == "undo" and decisions:
            undo(deps, "case", decisions.pop(draw.randrange(len(decisions))), actor=ACTOR)
        elif action == "erase face":
            erase_face(deps, "case", draw.choice(faces), actor=ACTOR)
        elif action == "erase identity":
            erase_identity(deps, "case", draw.choice(identities), actor=ACTOR)
        elif action == "rollback":
            run(deps, "case", rollback_to=draw.choice(runs))
        else:
            runs.append(run(deps, "case", method="components", threshold=draw.choice([0.5, 0.7, 0.85]))["id"])

    with started(receiver), ExitStack() as stack:
        working = stack.enter_context(processes(cli, *commands))
        load(deps, "case", people([4] * 50)[0])
        act("run")
        for number, action in enumerate(draw.choices(list(ACTIONS), list(ACTIONS.values()), k=count)):
            with suppress(Conflict):
                act(action)
            if number == count // 4:
                receiver.kill()
                act("erase face")
                wait_until(lambda: get_webhook(deps, hook["id"])["failures"], what="the outage to show")
            if number == count // 3:
                receiver.start()
                change_webhook(deps, hook["id"], actor=ACTOR)
            if number == count * 2 // 3:
                queued = request_run(deps, "case", {"threshold": 0.6}, actor=ACTOR)
                wait_until(lambda q=queued: bolt("MATCH (j:Job {id: $id}) RETURN j.status", id=q["id"]) != [["queued"]])
                for process in working:
                    process.kill()
                stack.enter_context(processes(cli, *commands))
                assert await_job(deps, queued["id"])["status"] == "succeeded"

        def caught_up():
            place = read_place(deps, get_webhook(deps, hook["id"])["cursor"], bool)
            return not behind(place, feed_heads(deps), bool)

        wait_until(caught_up, what="the deliveries")

    cli.run("export", "-c", "case", "-o", tmp_path / "faces.csv")
    exported = {
        row["face_id"]: row["identity_id"] or None
        for row in csv.DictReader((tmp_path / "faces.csv").open(encoding="utf-8-sig"))
    }
    db = sqlite3.connect(copy)
    assert dict(db.execute("SELECT * FROM face")) == exported and 50 < len(exported) < 200
    active = {id_ for (id_,) in db.execute("SELECT id FROM identity WHERE status = 'active'")}
    assert active == set(exported.values()) - {None}
    seqs = [seq for (seq,) in db.execute("SELECT seq FROM seen ORDER BY rowid")]
    assert seqs == sorted(seqs) and len(set(seqs)) > count * 3 // 4
