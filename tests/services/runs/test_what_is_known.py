"""A run uses what people have told it, and says how right it is."""

import numpy as np
import pytest

from facegraph.services.core import read_collection
from facegraph.services.corrections import decide
from facegraph.services.faces import await_identities, edit_face
from platform_data import ACTOR, assert_sound, load, membership, run
from shared_data import lookalikes, people

pytestmark = pytest.mark.usefixtures("workers")


def test_faces_that_share_a_media_are_kept_apart_in_runs_and_live(deps, cypher, name):
    vectors, media = lookalikes()
    told = [{"media": one} for one in media]
    load(deps, name, vectors, metadata=told[:10] + [{}] * 10 + told[20:])
    run(deps, name, method="components", threshold=0.94)
    assert len(set(list(membership(cypher, name).values())[:20])) == 1
    for row in range(10, 13):
        edit_face(deps, name, f"f{row}", told[row], actor=ACTOR)
    run(deps, name)
    homes = list(membership(cypher, name).values())
    assert homes[:20] == [homes[0]] * 10 + [homes[10]] * 10 and homes[0] != homes[10]

    # They arrive one by one, and each would join the same person by itself. Near copies would pass for a collage.
    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    cosines = np.where(np.equal.outer(homes, homes), unit @ unit.T, 1)
    rows = np.unravel_index(cosines.argmin(), cosines.shape)
    for face, row in zip(("first", "second"), rows, strict=True):
        load(deps, name, vectors[[row]], [face], [{"media": "new.jpg"}], live=True)
        await_identities(deps, name, [face], 120)
    now = membership(cypher, name)
    assert now["first"] == homes[rows[0]] != now["second"]
    assert_sound(cypher, name)


def test_answers_tune_the_next_run_unless_a_threshold_was_chosen(deps, cypher, name):
    vectors, truth = people([30] * 14, dimension=128, spread=0.1)
    load(deps, name, vectors)
    first = run(deps, name, method="components", k=1)
    homes = np.array(list(membership(cypher, name).values()))
    for person in range(14):
        rows = np.flatnonzero(truth == person)
        for other in rows[homes[rows] != homes[rows[0]]][: person < 12]:
            decide(deps, name, "same", faces=[f"f{rows[0]}", f"f{other}"], actor=ACTOR)
    bound = len(set(membership(cypher, name).values()))
    tuned = run(deps, name)
    assert "decisions, identities are joined" in tuned["calibration"]
    assert read_collection(deps, name).calibration["join_over"] > 0.5
    assert 14 <= tuned["counts"]["identities"] < bound
    assert first["estimate"]["recall"] < tuned["estimate"]["recall"] and tuned["estimate"]["precision"] > 0.9
    assert_sound(cypher, name)

    strict = run(deps, name, threshold=0.999, dry_run=True)
    assert "decisions" not in strict["calibration"]
    assert "almost no edge passed" in strict["warnings"][0]
