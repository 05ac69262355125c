"""A name or a note lasts exactly as long as a face that it is about."""

import os
import random
from contextlib import suppress

import pytest

from facegraph.errors import Conflict
from facegraph.services.browse import get_identity, resolve_identities
from facegraph.services.corrections import decide, edit_identity, undo
from facegraph.services.erasure import erase_face, erase_identity, erase_media
from platform_data import ACTOR, load, membership, run
from shared_data import people

pytestmark = pytest.mark.usefixtures("workers")

FORMS = {"merge": (0, 2), "move": (1, 1), "ignore": (1, 0), "reject": (1, 0), "split": (1, 0), "same": (2, 0)}


def descriptions(cypher, name):
    query = """MATCH (i:Identity {collection: $name}) WHERE i.id IS NOT NULL AND coalesce(i.name, i.notes) IS NOT NULL
        RETURN i.id, coalesce(i.name, i.notes)"""
    return dict(cypher(query, name=name))


@pytest.fixture
def homes(deps, cypher, name):
    """f0 is alone, and f1 and f2, and f3 to f5, are two people. All three have names and notes."""
    load(deps, name, people([1, 2, 3])[0])
    run(deps, name, method="components", threshold=0.7)
    found = membership(cypher, name)
    for face in ("f0", "f1", "f3"):
        edit_identity(deps, name, found[face], {"name": f"Owner of {face}", "notes": f"About {face}"}, actor=ACTOR)
    return found


def test_the_name_of_an_ignored_face_goes_with_it(deps, cypher, name, homes):
    decide(deps, name, "ignore", faces=["f0"], actor=ACTOR)
    assert homes["f0"] in descriptions(cypher, name)
    erase_face(deps, name, "f0", actor=ACTOR)
    assert descriptions(cypher, name).keys() == {homes["f1"], homes["f3"]}


def test_a_merged_name_is_shown_on_the_heir_until_its_own_last_face_goes(deps, cypher, name, homes):
    decide(deps, name, "merge", identities=[homes["f3"], homes["f1"]], actor=ACTOR)
    erase_face(deps, name, "f1", actor=ACTOR)
    absorbed = get_identity(deps, name, homes["f3"], actor=ACTOR)["absorbed"]
    assert absorbed == [{"id": homes["f1"], "name": "Owner of f1", "notes": "About f1"}]
    erase_face(deps, name, "f2", actor=ACTOR)
    assert descriptions(cypher, name).keys() == {homes["f0"], homes["f3"]}
    assert resolve_identities(deps, name, [homes["f1"]], actor=ACTOR)[0]["current_id"] == homes["f3"]


def test_a_merged_id_resolves_to_its_heir_even_when_that_has_dissolved(deps, name, homes):
    decide(deps, name, "merge", identities=[homes["f1"], homes["f0"]], actor=ACTOR)
    for face in ("f0", "f1", "f2"):
        decide(deps, name, "ignore", faces=[face], overrule=True, actor=ACTOR)
    found = resolve_identities(deps, name, [homes["f0"], homes["f1"]], actor=ACTOR)
    assert [(one["status"], one["current_id"]) for one in found] == [("merged", homes["f1"]), ("dissolved", None)]


@pytest.mark.parametrize("seed", range(int(os.environ.get("TEST_HISTORIES", 1))))
def test_in_any_history_words_last_as_long_as_their_faces(deps, cypher, name, seed):
    chance = random.Random(seed)
    load(deps, name, people([1, 1, 2, 2, 2, 3, 3, 4])[0], metadata=[{"media": f"m{row % 9}"} for row in range(18)])
    runs, standing = [run(deps, name, method="components", threshold=0.7)["id"]], []
    written, about = {}, {}  # by identity: its words, and the faces that it last had
    outlived_a_face = 0

    def act(faces, identities):
        step = chance.choices(["describe", "decide", "undo", "run", "erase"], [4, 8, 2, 1, 5])[0]
        match step if len(identities) > 1 else "erase":
            case "describe":
                identity, field = chance.choice(identities), chance.choice(["name", "notes"])
                changes = dict.fromkeys(["name", "notes"]) | {field: written.setdefault(identity, f"Of {identity}")}
                edit_identity(deps, name, identity, changes, actor=ACTOR)
            case "decide":
                kind = chance.choice(list(FORMS))
                named = chance.sample(faces, FORMS[kind][0]), chance.sample(identities, FORMS[kind][1])
                standing.append(decide(deps, name, kind, faces=named[0], identities=named[1], actor=ACTOR)["id"])
            case "undo" if standing:
                undo(deps, name, standing.pop(chance.randrange(len(standing))), actor=ACTOR)
            case "run":
                fresh = {"method": "components", "threshold": chance.choice([0.3, 0.99])}
                runs.append(run(deps, name, **chance.choice([fresh, {"rollback_to": chance.choice(runs)}]))["id"])
            case "erase" if identities and chance.random() < 0.1:
                erase_identity(deps, name, chance.choice(identities), actor=ACTOR)
            case "erase" if chance.random() < 0.1:
                erase_media(deps, name, f"m{int(chance.choice(faces)[1:]) % 9}", actor=ACTOR)
            case "erase":
                erase_face(deps, name, chance.choice(faces), actor=ACTOR)

    homes = membership(cypher, name)
    for identity in dict.fromkeys(homes.values()):
        edit_identity(deps, name, identity, {"notes": written.setdefault(identity, f"Of {identity}")}, actor=ACTOR)
    while homes:
        identities = [id_ for id_ in dict.fromkeys(homes.values()) if id_]
        about |= {id_: {face for face in homes if homes[face] == id_} for id_ in identities}
        with suppress(Conflict):
            act(list(homes), identities)
        homes = membership(cypher, name)
        standings = resolve_identities(deps, name, list(written), actor=ACTOR)
        # Erasing an identity also takes the words of those that had merged into it.
        kept = [one for one in standings if one["status"] != "erased"]
        lasting = {one["id"] for one in kept if one["status"] == "active" or about[one["id"]] & homes.keys()}
        outlived_a_face += len(kept) - len(lasting)
        written = {id_: written[id_] for id_ in written if id_ in lasting}
        assert descriptions(cypher, name) == written
    assert outlived_a_face, "this seed must retire a described identity, and then erase its faces"
