"""Finding people and collections, and lists that say the same everywhere."""

import io
import secrets

import openpyxl
import pytest
from playwright.sync_api import expect

from browser import click, listed, press
from facegraph.ingest.read import read_faces
from facegraph.services.browse import folded, list_identities, listing
from facegraph.services.corrections import edit_identity
from facegraph.services.export import export_collection
from facegraph.services.faces import import_faces
from platform_data import ACTOR, load, membership, run
from shared_data import people
from web import everything, path

NAMES = ["Adam", "Ann", "Ann Zero", "bob", "Émile", "Łukasz O'Brien", "Zack", "李雷"]


@pytest.fixture(scope="module")
def crowd(deps, cypher, workers):
    """70 people, of whom 10 are large enough to be judged."""
    name = f"crowd-{secrets.token_hex(4)}"
    load(deps, name, people([4] * 10 + [2] * 25 + [1] * 35, dimension=64)[0])
    run(deps, name, method="components", threshold=0.65)
    ids = list(dict.fromkeys(membership(cypher, name).values()))
    for id_, called in zip(ids[::-7], NAMES, strict=False):
        edit_identity(deps, name, id_, {"name": called}, actor=ACTOR)
    return name


def test_back_brings_a_long_list_with_its_ticks_and_its_place(editor, crowd):
    editor.goto(f"/ui/collections/{crowd}")
    for count in 60, 70:
        editor.get_by_role("link", name="Show more").click()
        expect(editor.locator(".card")).to_have_count(count)
    editor.locator(".pick").nth(65).check()
    editor.locator(".card").last.click()
    editor.wait_for_url("**/identities/*")
    editor.go_back()
    expect(editor.locator(".card").nth(69)).to_be_in_viewport()
    expect(editor.locator(".pick").nth(65)).to_be_checked()


def test_names_are_sorted_found_and_counted_as_people_expect(editor, deps, crowd):
    editor.goto(f"/ui/collections/{crowd}?sort=name")
    assert editor.locator(".card .name").all_inner_texts()[:8] == NAMES
    for query, count in ("name=ann", 2), ("least=2", 35):
        editor.goto(f"/ui/collections/{crowd}?{query}")
        expect(editor.locator("#count")).to_have_text(f"{count} of 70 identities")
    editor.goto(f"/ui/collections/{crowd}/search?id=Ann")
    expect(editor.locator("#results .name")).to_have_count(2)
    for typed, found in ("lukasz", [5]), ("O’Brien", [5]), ("zero, ANN", [2]), ("李", [7]), ("lei", []), ("'", [5]):
        items = list_identities(deps, crowd, name_contains=typed, actor=ACTOR).items
        assert [one["name"] for one in items] == [NAMES[at] for at in found], typed


def test_letters_with_no_accent_to_take_off_are_folded_too():
    assert folded("Søren Đặng-Æsir STRAẞE İı Иван") == "soren dang-aesir strasse ii иван"


@pytest.mark.parametrize("few", [0, 500], ids=["along the index", "sorted apart"])
def test_the_worst_quality_is_the_worst_that_is_judged(site, crowd, monkeypatch, few):
    monkeypatch.setattr(listing, "_FEW", few)
    found = everything(site.reader, path(crowd, "identities"), sort="quality", min_size=2, limit=4)
    assert [one["judged"] for one in found] == [True] * 10 + [False] * 25 == [one["size"] > 2 for one in found]
    assert len({one["id"] for one in found}) == 35 and found[0]["quality"] == min(one["quality"] for one in found[:10])


def test_the_sheet_says_what_the_pages_say(editor, site, signed_in, deps, drawn, tmp_path):
    editor.goto(f"{drawn.url}?sort=quality")
    captions = [text.split("\n")[-1] for text in editor.locator(".card .caption").all_inner_texts()]
    shown = dict(zip(listed(editor, "identity"), captions, strict=True))
    assert (list(shown)[-1], captions.count("not judged")) == (drawn.ids[4], 1)
    assert signed_in("reader").get(f"{drawn.url}/export").status_code == 403
    header, *rows = openpyxl.load_workbook(io.BytesIO(signed_in("analyst").get(f"{drawn.url}/export").content)).active
    columns = [cell.value for cell in header]
    assert " ".join(columns).startswith(
        "face_id identity_id confidence identity_quality identity_name left top right bottom"
    )
    cells = {row[0].value: dict(zip(columns, row, strict=True)) for row in rows}
    assert {face: row["identity_id"].value for face, row in cells.items()} == drawn.homes
    faces = {face["id"]: face for face in everything(site.reader, path(drawn.name, "faces"))}
    for face, row in cells.items():
        quality, judged = row["identity_quality"], row["identity_judged"].value
        assert shown[drawn.homes[face]] == (f"{int(quality.value * 100)}%" if judged else "not judged")
        assert judged == faces[face]["identity_judged"] == (quality.value >= 0.2)
        assert quality.number_format == '[<0.2]"not judged";General'
    first = [cells[drawn.faces[0][0]][f"media_{key}"].value for key in ("taken_at", "latitude", "longitude")]
    assert first == ["2023-12-31T20:00:00-05:00", 40.7, -74]
    editor.goto(f"{drawn.url}/identities/{drawn.ids[4]}/report")
    expect(editor.locator("dl")).to_contain_text("not judged")

    export_collection(deps, drawn.name, tmp_path / "all.csv", embeddings=True, actor=ACTOR)
    assert set(import_faces(deps, drawn.name, read_faces(tmp_path / "all.csv"), actor=ACTOR).states) == {"unchanged"}
    assert not {"identity_judged", "media_taken_at"} & set(read_faces(tmp_path / "all.csv").metadata[0])


def test_a_new_collections_name_is_not_taken_or_nearly_so(editor, archive):
    def create(name):
        editor.goto("/")
        editor.get_by_label("Name of a new collection").fill(name)
        press(editor, "Enter")

    create(archive.name)
    expect(editor.get_by_role("alert")).to_contain_text("already, so none was created")
    create(archive.name.upper())
    expect(editor.get_by_role("alert")).to_contain_text(f"easily taken for {archive.name}")
    click(editor, "Create it anyway")
    expect(editor.locator(".where")).to_have_text(archive.name.upper())
    editor.get_by_role("link", name="Overview").click()
    expect(editor.locator(".headline dd")).to_have_text(["0", "0", "0"])
