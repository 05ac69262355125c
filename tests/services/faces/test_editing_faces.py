from facegraph.services.faces import edit_face
from platform_data import ACTOR


def test_a_key_is_the_same_however_its_accent_is_encoded(deps, make_case):
    case = make_case({"a0": {"caf\u00e9": 1}})
    assert edit_face(deps, case.name, "a0", {"cafe\u0301": 2}, actor=ACTOR)["metadata"] == {"caf\u00e9": 2}
    assert edit_face(deps, case.name, "a0", {"cafe\u0301": None}, actor=ACTOR)["metadata"] == {}
