import pytest

from facegraph.errors import Conflict, InvalidInput, NotFound
from facegraph.services.browse import get_identity, list_identities, resolve_identities
from facegraph.services.corrections import decide, edit_identity, undo
from platform_data import ACTOR, assert_sound, groups, load, membership, run, settled
from shared_data import people


class Case:
    """Three people: f0 to f5, f6 to f10 and f11 to f14."""

    def __init__(self, deps, cypher, name):
        self.deps, self.cypher, self.name = deps, cypher, name
        load(deps, name, people([6, 5, 4])[0])
        self.run(method="components", threshold=0.7)
        self.start = self.homes()
        self.a, self.b, self.c = (self.start[face] for face in ("f0", "f6", "f11"))

    def run(self, **options):
        return run(self.deps, self.name, **options)

    def homes(self):
        return membership(self.cypher, self.name)

    def decide(self, kind, *faces, identities=(), **more):
        return decide(self.deps, self.name, kind, faces=faces, identities=identities, actor=ACTOR, **more)

    def undo(self, decision):
        return undo(self.deps, self.name, decision["id"], actor="second")

    def call(self, identity, name):
        edit_identity(self.deps, self.name, identity, {"name": name, "notes": f"About {name}"}, actor=ACTOR)

    def read(self, identity):
        return get_identity(self.deps, self.name, identity, actor=ACTOR)

    def standing(self, identity):
        [found] = resolve_identities(self.deps, self.name, [identity], actor=ACTOR)
        return found["status"], found["current_id"]


@pytest.fixture
def case(deps, workers, cypher, name):
    return Case(deps, cypher, name)


def together(homes, *faces):
    return len({homes[face] for face in faces}) == 1 and homes[faces[0]] is not None


KINDS = {
    "same": (("f0", "f6"), "", lambda h: together(h, "f0", "f6")),
    "different": (("f0", "f1"), "", lambda h: not together(h, "f0", "f1")),
    "merge": ((), "ab", lambda h: together(h, *(f"f{row}" for row in range(11)))),
    "split": (("f0", "f1"), "", lambda h: not {h["f0"], h["f1"]} & {h[f"f{row}"] for row in range(2, 6)}),
    "reject": (("f0",), "", lambda h: h["f0"] not in {h[f"f{row}"] for row in range(1, 6)}),
    "move": (("f0",), "b", lambda h: together(h, "f0", "f6", "f10")),
    "confirm": ((), "a", lambda h: together(h, *(f"f{row}" for row in range(6)))),
    "ignore": (("f0",), "", lambda h: h["f0"] is None),
}


@pytest.mark.parametrize("kind", KINDS)
def test_a_decision_holds_at_once_and_in_every_run_until_it_is_undone(case, cypher, kind):
    faces, identities, holds = KINDS[kind]
    made = case.decide(kind, *faces, identities=[getattr(case, letter) for letter in identities])
    assert (made["kind"], made["by"], made["undone"]) == (kind, ACTOR, False) and made["at"]
    assert holds(case.homes())
    assert_sound(cypher, case.name)

    case.undo(made)
    settled(cypher, case.name)
    assert case.homes() == case.start
    assert_sound(cypher, case.name)

    case.decide(kind, *faces, identities=[getattr(case, letter) for letter in identities])
    for options in ({"threshold": 0.999}, {"threshold": -1}, {"method": "infomap", "threshold": 0.7}):
        case.run(**options)
        assert holds(case.homes()), options
        assert_sound(cypher, case.name)


def test_a_contradiction_names_the_decisions_in_the_way_and_changes_nothing(case):
    chain = [case.decide("same", "f0", "f6")["id"], case.decide("same", "f6", "f11")["id"]]
    case.decide("same", "f1", "f2")
    before = case.homes()
    with pytest.raises(Conflict) as refused:
        case.decide("different", "f0", "f11")
    assert [one["id"] for one in refused.value.details["decisions"]] == chain
    assert case.homes() == before


def test_overruling_frees_one_face_and_undoing_that_binds_it_again(case):
    case.decide("confirm", identities=[case.a])
    with pytest.raises(Conflict, match="overrule"):
        case.decide("reject", "f0")
    made = case.decide("reject", "f0", overrule=True)
    case.run(threshold=0.999)
    homes = case.homes()
    assert together(homes, "f1", "f5") and not together(homes, "f0", "f1")
    case.undo(made)
    assert together(case.homes(), "f0", "f1")


def test_a_merged_id_resolves_through_a_chain_and_a_split_records_its_origin(case):
    case.decide("merge", identities=[case.b, case.c])
    case.decide("merge", identities=[case.a, case.b])
    assert case.standing(case.c) == ("merged", case.a)
    with pytest.raises(Conflict, match=case.a):
        case.call(case.c, "Too late")
    case.decide("split", "f0", "f1", overrule=True)
    assert case.read(case.homes()["f0"])["split_from"] == [case.a]


def test_differently_named_identities_merge_only_on_a_persons_word(case):
    case.call(case.a, "Subject A")
    case.call(case.b, "Subject B")
    case.run(threshold=-1)
    homes = case.homes()
    assert (homes["f0"], homes["f6"]) == (case.a, case.b)
    assert (case.read(case.b)["name"], case.read(case.b)["notes"]) == ("Subject B", "About Subject B")
    case.decide("merge", identities=[case.a, case.b])
    case.run()
    assert len(groups(case.homes())) == 1


def test_a_named_id_follows_the_faces_that_were_named_though_they_are_the_smaller_part(case):
    case.call(case.c, "Subject C")
    case.run(threshold=-1)
    assert set(case.homes().values()) == {case.c}
    case.run(threshold=0.7)
    assert case.homes() == case.start


@pytest.mark.parametrize(
    ("kind", "faces", "error", "words"),
    [
        ("same", ("f0", "nobody"), NotFound, "'nobody'"),
        ("same", ("f0", "f0"), InvalidInput, "twice"),
        ("alike", ("f0", "f1"), InvalidInput, "different"),
        ("split", ("f0", "f6"), Conflict, "'f6'"),
    ],
)
def test_a_bad_decision_is_refused_by_name(case, kind, faces, error, words):
    with pytest.raises(error, match=words):
        case.decide(kind, *faces)
    assert case.homes() == case.start


@pytest.mark.parametrize("kind", ["split", "reject", "move"])
def test_a_name_stays_behind_when_most_of_its_faces_are_taken_out(case, kind):
    case.call(case.a, "Subject A")
    taken = ["f0", "f1", "f2", "f3"]
    for faces in [taken] if kind == "split" else [[face] for face in taken]:
        case.decide(kind, *faces, identities=[case.b] if kind == "move" else [], overrule=True)
    for _ in range(2):
        homes = case.homes()
        assert [face for face in homes if homes[face] == case.a] == ["f4", "f5"] and homes["f6"] == case.b
        case.run()


def test_a_decision_says_where_its_faces_are_now(case):
    case.call(case.b, "Subject B")
    merged = case.decide("merge", identities=[case.a, case.b])
    assert merged["now_in"] == [[case.b], [case.b]]  # the named id is the one to last
    assert case.undo(merged)["now_in"] == [[case.a], [case.b]]

    split = case.decide("split", "f6", "f7")
    part = case.homes()["f6"]
    assert split["now_in"] == [[part], [case.b]]
    case.call(part, "Subject D")
    assert case.undo(split)["now_in"] == [[part], [case.b]]  # their names keep them apart


def test_a_name_is_one_name_however_its_accents_are_encoded(case):
    case.call(case.a, "Jos\u00e9")
    case.call(case.b, "Jose\u0301")
    case.call(case.c, "Jose")
    for spelling in ("Jos\u00e9", "Jose\u0301"):
        found = list_identities(case.deps, case.name, named=spelling, actor=ACTOR).items
        assert {one["id"] for one in found} == {case.a, case.b}
    case.run(threshold=-1)
    homes = case.homes()
    assert homes["f0"] == homes["f6"] != homes["f11"]
