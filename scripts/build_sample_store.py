#!/usr/bin/env python3
"""Fills an empty home with a small store, for testing that later releases upgrade it.

    FACEGRAPH_HOME=sample .venv/bin/python scripts/build_sample_store.py

It has every kind of node and relationship, and synthetic faces. It prints its tokens as JSON.
"""

import json
import sys
from contextlib import closing

import numpy as np

from facegraph import store
from facegraph.ingest.faces import Faces
from facegraph.progress import silent
from facegraph.services import corrections, erasure, runs, schedules
from facegraph.services.access import tokens
from facegraph.services.core import Deps, list_collections, open_deps
from facegraph.services.faces import add_faces
from facegraph.services.jobs import claim_job, execute
from facegraph.services.live import settle
from facegraph.services.startup import prepare_store
from facegraph.settings import load_settings
from facegraph.stack.alone import neo4j_running

ACTOR = "builder"
CASE, OTHER = "case", "другое дело"
PEOPLE, FACES_EACH = 8, 6


def build(deps: Deps) -> dict[str, str]:
    """In CASE, the face `p3-1` is the second of person 3."""
    rng = np.random.default_rng(1)
    vectors = np.repeat(rng.normal(size=(PEOPLE, 64)), FACES_EACH, axis=0)
    vectors += 0.3 * rng.normal(size=vectors.shape)
    ids = [f"p{person}-{n}" for person in range(PEOPLE) for n in range(FACES_EACH)]
    seen = {"taken_at": "2024-05-01T12:00:00Z", "location": [48.85, 2.35], "box": [1, 2, 30, 40]}
    metadata = [{"media": f"m{row % 12}.jpg", **seen, "id": row, "tags": {"é": [None, 1.5]}} for row in range(len(ids))]

    def cluster(name: str) -> None:
        run = runs.request_run(deps, name, {"method": "components", "threshold": 0.6}, actor=ACTOR)
        execute(deps, claim_job(deps, run["id"]))

    def identity(face: str) -> str:
        with deps.graph.read() as tx:
            return store.core.face_by_id(tx, CASE, face).identity_id

    add_faces(deps, CASE, Faces(ids[:-2], vectors[:-2], metadata[:-2]), actor=ACTOR, live=False)
    cluster(CASE)
    corrections.edit_identity(deps, CASE, identity("p0-0"), {"name": "Zero", "notes": "=1+1"}, actor=ACTOR)
    corrections.edit_identity(deps, CASE, identity("p1-0"), {"name": "One"}, actor=ACTOR)
    corrections.decide(deps, CASE, "merge", identities=[identity("p2-0"), identity("p3-0")], note="twins", actor=ACTOR)
    corrections.decide(deps, CASE, "split", faces=["p4-0", "p4-1"], actor=ACTOR)
    corrections.decide(deps, CASE, "ignore", faces=["p5-0"], actor=ACTOR)
    corrections.undo(
        deps, CASE, corrections.decide(deps, CASE, "reject", faces=["p6-0"], actor=ACTOR)["id"], actor=ACTOR
    )
    cluster(CASE)
    erasure.erase_face(deps, CASE, "p6-5", actor=ACTOR)
    add_faces(deps, CASE, Faces(ids[-2:], vectors[-2:]), actor=ACTOR, live=True)
    with deps.graph.read() as tx:
        while CASE in store.live.unsettled_collections(tx):
            settle(deps, CASE)
    schedules.create_schedule(deps, CASE, {"cron": "0 3 1 1 *"}, actor=ACTOR)

    add_faces(deps, OTHER, Faces(ids[:12], vectors[:12, :16]), actor=ACTOR, live=False)
    cluster(OTHER)
    made = {role: tokens.create_token(deps, role, actor=ACTOR)["token"] for role in tokens.ROLES}
    tokens.revoke_token(deps, made["analyst"], actor=ACTOR)
    return made


def main() -> None:
    settings = load_settings()
    if "home" not in settings.model_fields_set:
        sys.exit("Set FACEGRAPH_HOME to a new folder.")
    with neo4j_running(settings, silent, create=True), closing(open_deps(settings)) as deps:
        prepare_store(deps)
        if list_collections(deps):
            sys.exit(f"{deps.home.path} has collections. Set FACEGRAPH_HOME to a new folder.")
        deps.home.remember()
        print(json.dumps(build(deps), indent=2))


if __name__ == "__main__":
    main()
