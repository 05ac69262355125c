"""Whatever is done to a collection, in whatever order, its promises hold."""

import os
import secrets
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from facegraph.errors import Conflict
from facegraph.services.browse import resolve_identities
from facegraph.services.corrections import decide, edit_identity, undo
from facegraph.services.erasure import erase_face
from platform_data import ACTOR, assert_sound, load, membership, run
from shared_data import people

HISTORIES = int(os.environ.get("TEST_HISTORIES", "3"))
VECTORS = np.random.default_rng(0).permutation(people([12] * 5 + [1] * 40, spread=0.11)[0])
OPTIONS = [
    {"method": "components", "threshold": 0.25},
    {"method": "components", "threshold": 0.8},
    {"method": "chinese-whispers", "threshold": 0.55},
    {"method": "infomap", "threshold": 0.7},
    {"method": "auto"},
]
# How many faces and identities each kind takes.
FORMS = {
    "same": (2, 0),
    "different": (2, 0),
    "merge": (0, 2),
    "split": (1, 0),
    "reject": (1, 0),
    "move": (1, 1),
    "confirm": (0, 1),
    "ignore": (1, 0),
}
choices = st.randoms(use_true_random=False)


@pytest.mark.long
def test_any_history_keeps_the_promises(deps, workers, cypher):
    class History(RuleBasedStateMachine):
        """It keeps its own record of what each decision bound, so the product's record is checked too."""

        def __init__(self):
            super().__init__()
            self.name = f"history-{secrets.token_hex(4)}"
            self.loaded, self.runs, self.issued, self.standing, self.homes = 0, [], set(), {}, {}

        @initialize()
        def start(self):
            self.add_faces(24, live=False)
            self.cluster(OPTIONS[2])

        def identities(self):
            return [id_ for id_ in dict.fromkeys(self.homes.values()) if id_]

        def members(self, identity):
            return {face for face, home in self.homes.items() if home and home == identity}

        @precondition(lambda self: self.loaded < len(VECTORS))
        @rule(count=st.integers(1, 6), live=st.booleans())
        def add_faces(self, count, live):
            load(deps, self.name, VECTORS[self.loaded :][:count], first=self.loaded, live=live)
            self.loaded += count

        @rule(options=st.sampled_from(OPTIONS))
        def cluster(self, options):
            self.runs.append(run(deps, self.name, **options)["id"])
            ignored = {face for kind, first, _ in self.standing.values() if kind == "ignore" for face in first}
            assert {face for face, home in membership(cypher, self.name).items() if not home} == ignored

        @rule(random=choices)
        def roll_back(self, random):
            self.runs.append(run(deps, self.name, rollback_to=random.choice(self.runs))["id"])

        @rule(kinds=st.lists(st.sampled_from(list(FORMS)), min_size=1, max_size=4), random=choices)
        def correct(self, kinds, random):
            for kind in kinds:
                self.homes = membership(cypher, self.name)
                face_count, identity_count = FORMS[kind]
                if len(self.identities()) < identity_count:
                    continue
                faces = random.sample(list(self.homes), face_count)
                identities = random.sample(self.identities(), identity_count)
                with suppress(Conflict):
                    made = decide(deps, self.name, kind, faces=faces, identities=identities, actor=ACTOR)
                    self.standing[made["id"]] = kind, *self.sides(kind, faces, identities)

        def sides(self, kind, faces, identities):
            if kind in ("same", "different", "ignore"):
                return set(faces[:1]), set(faces[1:])
            if kind in ("merge", "confirm"):
                return self.members(identities[0]), self.members(identities[-1])
            return set(faces), self.members(identities[0] if identities else self.homes[faces[0]]) - set(faces)

        @precondition(lambda self: self.standing)
        @rule(random=choices)
        def take_back(self, random):
            chosen = random.choice(list(self.standing))
            undo(deps, self.name, chosen, actor=ACTOR)
            del self.standing[chosen]

        @rule(random=choices, name=st.sampled_from(["Subject A", "Subject B"]))
        def give_a_name(self, random, name):
            edit_identity(deps, self.name, random.choice(self.identities()), {"name": name}, actor=ACTOR)

        @precondition(lambda self: len(self.homes) > 20)
        @rule(random=choices)
        def erase(self, random):
            face = random.choice(list(self.homes))
            erase_face(deps, self.name, face, actor=ACTOR)
            self.standing = {id_: (kind, a - {face}, b - {face}) for id_, (kind, a, b) in self.standing.items()}

        @invariant()
        def promises_hold(self):
            assert_sound(cypher, self.name)
            self.homes = membership(cypher, self.name)
            for kind, first, second in self.standing.values():
                ones, others = ({self.homes[face] for face in side} for side in (first, second))
                if kind == "ignore":
                    assert ones <= {None}
                elif kind in ("different", "split", "reject"):
                    assert not ones & others - {None}, (kind, first, second)
                elif len(first | second) > 1:
                    assert len(ones | others) == 1 and None not in ones | others, (kind, first, second)

            active = set(self.identities())
            self.issued |= active
            for found in resolve_identities(deps, self.name, sorted(self.issued), actor=ACTOR):
                assert found["status"] in ({"active"} if found["id"] in active else {"merged", "dissolved", "erased"})
                assert set(found["successors"]) <= active
                assert (found["current_id"] is None) == (found["status"] in ("dissolved", "erased"))
                assert found["current_id"] in active or not found["size"]

    run_state_machine_as_test(
        seed(1)(History),
        settings=settings(
            max_examples=HISTORIES,
            stateful_step_count=25,
            deadline=None,
            database=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        ),
    )
