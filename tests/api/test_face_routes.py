import numpy as np
import pytest

from facegraph.services.core import read_collection
from web import everything, path

AWKWARD = [
    "a/b/../c",
    "/lead//trail/",
    "x/neighbours",
    "with space+plus",
    "100%2F%",
    "q?x=1&y#z",
    "人脸/صورة🙂",
    "back\\slash\nline",
    "007",
    "'}) DETACH DELETE f //",
    "<script>alert(1)</script>",
    '=HYPERLINK("x")',
]


def post(api, name, faces, **options):
    return api.editor.post(path(name, "faces"), json={"faces": faces}, **options)


def ids(api, name, **parameters):
    return [face["id"] for face in everything(api.reader, path(name, "faces"), **parameters)]


def test_any_text_works_as_an_id_a_key_a_value_or_a_name(api, workers, name):
    name = f"{name} é%2F?#"
    faces = [
        {"id": text, "embedding": [1, row / 99], "metadata": {text: text, "media": text, "id": [text, {"a": None}]}}
        for row, text in enumerate(AWKWARD)
    ]
    assert [face["state"] for face in post(api, name, faces, params={"wait": 60}).json()["items"]] == ["added"] * 12
    for face in faces:
        text = face["id"]
        found = api.reader.get(path(name, "faces", text))
        assert (found.json()["id"], found.json()["metadata"]) == (text, face["metadata"])
        assert (found.headers["Content-Type"], found.headers["X-Content-Type-Options"]) == (
            "application/json",
            "nosniff",
        )
        assert api.reader.get(path(name, "faces", text, "neighbours")).status_code == 200
        assert [one["id"] for one in everything(api.reader, path(name, "media", text, "faces"))] == [text]
        assert ids(api, name, **{f"metadata.{text}": text}) == [text]
        home = found.json()["identity_id"]
        api.editor.patch(path(name, "identities", home), json={"name": text})
        assert [(one["id"], one["name"]) for one in everything(api.reader, path(name, "identities"), name=text)] == [
            (home, text)
        ]
    assert ids(api, name) == AWKWARD


def test_a_posted_face_joins_its_identity_and_posting_again_changes_nothing(api, own_case):
    face = {"id": "new", "embedding": (own_case.vectors[12:19].mean(axis=0) * 50).tolist()}
    for state in ("added", "unchanged"):
        [found] = post(api, own_case.name, [face], params={"wait": 60}).json()["items"]
        assert (found["state"], found["identity_id"], found["waiting"]) == (state, own_case.ids[1], False)
    assert api.reader.get(path(own_case.name)).json()["faces"] == 41


@pytest.mark.parametrize(
    ("face", "status", "words"),
    [
        ('"id": "b", "embedding": [NaN, 1]', 422, "row 1 (face 'b') holds NaN"),
        ('"id": "b", "embedding": [1e999, 1]', 422, "row 1 (face 'b') holds an infinite"),
        ('"id": "b", "embedding": [0, 0]', 422, "row 1 (face 'b') is all zeros"),
        ('"id": "b", "embedding": [1, 2, 3]', 422, "row 1 (face 'b') has 3 values"),
        ('"id": "b", "embedding": ["1", true]', 422, "faces.1.embedding: Must be a flat list"),
        (f'"id": "b", "embedding": [1, {"9" * 400}]', 422, "too large"),
        (f'"id": "b", "embedding": {[1] * 4097}', 422, "2 to 4,096"),
        ('"id": "known", "embedding": [0, 1]', 409, "different vector"),
        ('"id": "\\ud800", "embedding": [0, 1]', 422, "faces.1.id"),
        ('"id": "b", "vector": [0, 1]', 422, "faces.1.vector: Unknown field"),
        (f'"id": "b", "embedding": [0, 1], "metadata": {{"a": "{"x" * 33000}"}}', 422, "32,768"),
        (f'"id": "b", "embedding": [0, 1], "metadata": {{"a": {"[" * 17 + "]" * 17}}}', 422, "16 levels"),
        (f'"id": "b", "embedding": [0, 1], "metadata": {"[" * 100_000}', 422, "nested too deeply"),
        ('"id": "b",', 400, "not JSON"),
    ],
    ids=range(14),
)
def test_a_bad_face_is_named_and_nothing_is_stored(api, name, face, status, words):
    post(api, name, [{"id": "known", "embedding": [1, 0]}])
    body = f'{{"faces": [{{"id": "good", "embedding": [1, 1]}}, {{{face}}}]}}'
    refused = api.editor.post(path(name, "faces"), content=body)
    assert (refused.status_code, refused.headers["Content-Type"]) == (status, "application/problem+json")
    assert words in refused.json()["detail"]
    assert ids(api, name) == ["known"]


def test_finding_faces(api, case):
    assert ids(api, case.name, limit=7) == list(case.homes)
    assert ids(api, case.name, media="photos/1.jpg", limit=3) == [f"f{row}" for row in range(1, 40, 5)]
    assert ids(api, case.name, **{"metadata.person": [7, 9]}, limit=1) == ["f37", "f39"]
    assert ids(api, case.name, **{"metadata.person": 0}, media="photos/1.jpg") == ["f1", "f6", "f11"]
    assert ids(api, case.name, media="none.jpg") == ids(api, case.name, **{"metadata.none": 0}) == []
    assert api.reader.get(path(case.name, "media", "none.jpg", "faces")).status_code == 404
    assert "metadata.KEY" in api.reader.get(path(case.name, "faces"), params={"person": 0}).json()["detail"]


def test_a_filter_tells_007_from_7(api, name):
    values = ["007", 7, "7", 7.5, True, None, 2**70]
    post(api, name, [{"id": f"f{n}", "embedding": [1, n], "metadata": {"id": value}} for n, value in enumerate(values)])
    found = [ids(api, name, **{"metadata.id": text}) for text in ("007", "7", "7.5", "true", "null", str(2**70))]
    assert found == [["f0"], ["f1", "f2"], ["f3"], ["f4"], ["f5"], ["f6"]]


def test_neighbours_are_the_nearest_faces_in_order(api, case):
    unit = case.vectors / np.linalg.norm(case.vectors, axis=1, keepdims=True)
    cosines = unit @ unit[12]
    nearest = np.argsort(-cosines)[1:11]
    found = everything(api.reader, path(case.name, "faces", "f12", "neighbours"), limit=4)
    assert [one["id"] for one in found] == [f"f{row}" for row in nearest]
    assert [one["similarity"] for one in found] == pytest.approx(cosines[nearest], abs=1e-3)
    assert [(one["rank"], one["used"]) for one in found] == [(rank, rank <= 6) for rank in range(1, 11)]


def test_metadata_is_patched_under_an_etag(api, name):
    post(api, name, [{"id": "a", "embedding": [1, 0], "metadata": {"keep": 1, "drop": 2}}], params={"wait": 60})
    url = path(name, "faces", "a")
    old = {"If-Match": api.reader.get(url).headers["ETag"]}
    changed = api.editor.patch(url, json={"metadata": {"drop": None, "new": [3]}}, headers=old)
    assert changed.json()["metadata"] == {"keep": 1, "new": [3]}
    assert api.editor.patch(url, json={"metadata": {"new": 4}}, headers=old).status_code == 412
    assert api.admin.delete(url, headers=old).status_code == 412
    assert api.admin.delete(url, headers={"If-Match": changed.headers["ETag"]}).json()["faces"] == 1


def test_a_crop_comes_from_the_vault(api, deps, name):
    post(api, name, [{"id": id_, "embedding": [1, row]} for row, id_ in enumerate("ab")])
    file = deps.folder(read_collection(deps, name)).crop(1)
    file.parent.mkdir(parents=True)
    file.write_bytes(b"\xff\xd8 picture")
    crop = api.reader.get(path(name, "faces", "b", "crop"))
    assert (crop.headers["Content-Type"], crop.content) == ("image/jpeg", b"\xff\xd8 picture")
    assert "has no picture" in api.reader.get(path(name, "faces", "a", "crop")).json()["detail"]


def test_erasing_and_lifting(api, name):
    faces = [{"id": f"a/{n}", "embedding": [1, n], "metadata": {"media": f"dir/{n // 2}.jpg"}} for n in range(4)]
    post(api, name, faces)
    erased = api.admin.delete(path(name, "faces", "a/0"))
    assert erased.status_code == 200, erased.text
    assert (erased.json()["faces"], erased.json()["vectors"]) == (1, 1)
    assert api.admin.delete(path(name, "media", "dir/1.jpg")).json()["faces"] == 2
    assert api.reader.get(path(name, "faces", "a/0")).status_code == 404
    assert [one["state"] for one in post(api, name, faces).json()["items"]] == [
        "erased",
        "unchanged",
        "erased",
        "erased",
    ]
    assert api.admin.post(path(name, "ledger", "lift"), json={"ids": ["a/0"]}).json() == {"lifted": 1}
    assert [one["state"] for one in post(api, name, faces[:1]).json()["items"]] == ["added"]
    assert api.admin.delete(path(name), headers={"If-Match": '"99"'}).status_code == 412
    assert api.admin.delete(path(name)).json()["faces"] == 2
    assert api.reader.get(path(name)).status_code == 404


def test_a_filter_looks_into_lists_and_past_the_encoding_of_accents(api, name):
    values = [["a", "b"], "a", ["ab", ["a"]], [7, 'say "a"'], [True], {"a": 1}, '["a"]', ["Jose\u0301"], "Jos\u00e9"]
    faces = [{"id": f"f{n}", "embedding": [1, n], "metadata": {"cl\u00e9": value}} for n, value in enumerate(values)]
    post(api, name, faces)
    wanted = {"a": [0, 1], "7.0": [3], "1": [], "true": [4], 'say "a"': [3], "Jos\u00e9": [7, 8], "Jose\u0301": [7, 8]}
    for text, rows in wanted.items():
        assert ids(api, name, limit=1, **{"metadata.cle\u0301": text}) == [f"f{row}" for row in rows], text


def test_a_corrected_time_or_place_reaches_the_media_item(api, name):
    seen = {"media": "a.jpg", "taken_at": "2024-03-04", "place": "Quay", "location": [1, 2]}
    post(api, name, [{"id": id_, "embedding": [1, row], "metadata": seen} for row, id_ in enumerate("ab")])

    def after(face, **metadata):
        assert api.editor.patch(path(name, "faces", face), json={"metadata": metadata}).is_success
        media = api.reader.get(path(name, "media", "a.jpg")).json()
        return (media["taken_at"] or "")[:10], media["place"], media["latitude"]

    assert after("b", taken_at="2025-01-02") == ("2025-01-02", "Quay", 1)
    assert after("a", place="Bridge", location=[3, 4]) == ("2025-01-02", "Bridge", 3)
    assert after("b", taken_at=None) == ("2024-03-04", "Bridge", 3)
    assert after("a", taken_at=None, location=None) == ("", "Bridge", 1)


def test_a_collection_has_one_name_however_its_accents_are_encoded(api, cli, name):
    stored, typed = f"{name} Jose\u0301", f"{name} Jos\u00e9"
    post(api, stored, [{"id": "a", "embedding": [1, 0]}])
    limited = api.client("editor", collections=[typed])
    again = limited.put(path(typed), json={})
    assert (again.status_code, again.json()["name"], again.json()["faces"]) == (200, stored, 1)
    assert limited.post("/search", params={"collection": typed}, json={"embedding": [1, 0]}).json()["collections"] == [
        stored
    ]
    assert '"a"' in cli.run("faces", "-c", typed, "--json").stdout


def test_the_metadata_filter_is_in_openapi(api):
    operation = api.anonymous.get("/openapi.json").json()["paths"]["/api/v1/collections/{collection}/faces"]["get"]
    assert [one["style"] for one in operation["parameters"] if "metadata.KEY" in one.get("description", "")] == ["form"]
