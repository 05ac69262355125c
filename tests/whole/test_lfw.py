"""The promises that only real faces can test, through the real worker and Neo4j."""

import csv
import json
from collections import Counter

import numpy as np
import pytest

import facegraph
from facegraph.services.browse import resolve_identities
from platform_data import ACTOR, assert_sound, load, membership, run, settled
from shared_data import labelled, shared
from web import everything, path, serving

pytestmark = pytest.mark.usefixtures("workers")


def f_scores(homes, truth):
    scores = facegraph.evaluate(list(homes.values()), truth)
    return np.array([scores["pairwise_f"], scores["bcubed_f"]])


def share_kept(before, after):
    return np.mean([after[face] == home for face, home in before.items()])


@pytest.mark.long
def test_the_main_job_and_a_second_run_that_rewrites_nothing(deps, cli, cypher, name, tmp_path):
    _, truth = labelled("lfw-dlib")
    assert "Added 13,233 faces" in cli.run("import", shared("faces/lfw-dlib.npy"), "-c", name).stdout
    cli.run("run", "-c", name, "--method", "infomap", "--threshold", "0.95")
    homes = membership(cypher, name)
    assert all(f_scores(homes, truth) >= [0.970, 0.935])

    [(largest, size)] = Counter(homes.values()).most_common(1)
    assert size > 500
    by_cypher = cypher("MATCH (f)-[:MEMBER_OF]->(:Identity {collection: $c, id: $i}) RETURN f.id", c=name, i=largest)
    with serving(deps) as web:
        by_rest = everything(web.reader, path(name, "identities", largest, "faces"))
    cli.run("export", "-c", name, "-o", tmp_path / "out.csv")
    with (tmp_path / "out.csv").open() as file:
        by_export = [row["face_id"] for row in csv.DictReader(file) if row["identity_id"] == largest]
    assert sorted(face["id"] for face in by_rest) == sorted(id_ for [id_] in by_cypher) == sorted(by_export)

    # Marked, so that writing the same value again would show too.
    faces = "MATCH (f:Face {collection: $name}) WHERE f._row >= 0"
    cypher(f"{faces} SET f.confidence = f.confidence * 0.999999", name=name)
    state = f"{faces} RETURN f.identity_id, f.confidence, f.identity_quality, f._since ORDER BY f._row"
    before = cypher(state, name=name)
    again = json.loads(cli.run("run", "-c", name, "--json").stdout)
    assert cypher(state, name=name) == before
    assert cypher("MATCH (r:Job {id: $id}) RETURN r.edges_rewritten_for", id=again["id"]) == [[0]]

    run(deps, name, method="chinese-whispers", threshold=0.95)
    switched = membership(cypher, name)
    assert all(f_scores(switched, truth) >= [0.960, 0.934])
    assert share_kept(homes, switched) >= 0.97


@pytest.mark.long
def test_ids_last_when_a_tenth_more_faces_arrive(deps, cypher, name):
    vectors = np.random.default_rng(0).permutation(labelled("lfw-dlib")[0])
    cut = len(vectors) * 9 // 10
    load(deps, name, vectors[:cut])
    run(deps, name)
    before = membership(cypher, name)
    load(deps, name, vectors[cut:], first=cut)
    run(deps, name)
    assert share_kept(before, membership(cypher, name)) >= 0.98
    standings = resolve_identities(deps, name, sorted(set(before.values())), actor=ACTOR)
    assert all(found["current_id"] or found["successors"] for found in standings)
    assert_sound(cypher, name)


@pytest.mark.long
def test_half_posted_live_scores_like_a_full_run(deps, cypher, name):
    vectors, truth = labelled("lfw-arc")
    order = np.random.default_rng(0).permutation(len(truth))
    vectors, truth, half = vectors[order], truth[order], len(truth) // 2
    load(deps, name, vectors[:half])
    run(deps, name)
    for start in range(half, len(truth), 1000):
        load(deps, name, vectors[start : start + 1000], first=start, live=True)
    settled(cypher, name, "Waiting")
    full = f_scores(dict(enumerate(facegraph.cluster(vectors).labels)), truth)
    assert all(f_scores(membership(cypher, name), truth) >= full - 0.02)
