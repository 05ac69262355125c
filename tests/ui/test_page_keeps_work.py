"""What one person typed or decided is never lost without a word."""

from unittest.mock import Mock

import pytest
from playwright.sync_api import expect

from browser import click, press, sign_in_again
from facegraph.errors import OutOfSpace
from facegraph.services.browse import get_identity
from facegraph.services.core import Deps
from facegraph.services.corrections import decide, edit_identity, list_decisions, undo
from platform_data import ACTOR, groups, load, membership, run
from shared_data import people


@pytest.fixture
def describe(deps, case):
    return lambda identity, **changes: edit_identity(deps, case.name, identity, changes, actor="someone else")


@pytest.fixture
def words(deps, case):
    return lambda identity: [get_identity(deps, case.name, identity, actor=ACTOR)[key] for key in ("name", "notes")]


def start_typing(page, case, identity, **texts):
    page.goto(f"{case.url}/identities/{identity}")
    page.keyboard.press("n")
    for field, text in texts.items():
        page.locator(f"dialog [name={field}]").fill(text)


def heading(page):
    return expect(page.get_by_role("heading", level=1))


def test_a_name_and_someone_elses_notes_are_both_kept(editor, case, describe, words):
    describe(case.ids[1], notes="First\nlines")
    start_typing(editor, case, case.ids[1], name="Mine")
    describe(case.ids[1], notes="Theirs")
    click(editor, "Save")
    assert words(case.ids[1]) == ["Mine", "Theirs"]


def test_a_true_clash_shows_both_versions(editor, case, describe, words):
    start_typing(editor, case, case.ids[1], name="Subject B", notes="Seen on Monday")
    describe(case.ids[1], notes="Has a scar\nand a limp")
    click(editor, "Save")
    expect(editor.locator("main .notes")).to_have_text("Has a scar and a limp")
    expect(editor.get_by_label("Your notes")).to_have_value("Seen on Monday")
    assert words(case.ids[1]) == [None, "Has a scar\nand a limp"]
    editor.get_by_label("Your notes").fill("Both")
    click(editor, "Save")
    assert words(case.ids[1]) == ["Subject B", "Both"]


def test_text_that_meets_a_merge_can_be_saved_on_the_heir(editor, deps, case, words):
    start_typing(editor, case, case.ids[2], notes="Seen on Monday")
    decide(deps, case.name, "merge", identities=case.ids[1:3], actor=ACTOR)
    click(editor, "Save")
    heading(editor).to_have_text("This identity was merged")
    click(editor, "Save")
    assert words(case.ids[1]) == [None, "Seen on Monday"]


def test_text_that_meets_a_failure_is_back_afterwards(editor, case, words, monkeypatch):
    start_typing(editor, case, case.ids[1], name="Subject B", notes="Seen on Monday")
    with monkeypatch.context() as patch:
        patch.setattr(Deps, "require_space", Mock(side_effect=OutOfSpace("The disk is full.")))
        click(editor, "Save")
    expect(editor.get_by_role("main")).to_contain_text("What you typed is kept")
    click(editor, "Go back")
    expect(editor.locator("dialog [name=notes]")).to_have_value("Seen on Monday")
    click(editor, "Save")
    assert words(case.ids[1]) == ["Subject B", "Seen on Monday"]
    expect(editor.locator("#naming")).to_be_hidden()


def test_a_form_waits_for_a_new_sign_in_with_its_text_and_its_ticks(editor, cypher, case, expire):
    start_typing(editor, case, case.ids[1], name="Subject B")
    expire(editor.token)
    editor.get_by_role("button", name="Save").click()
    editor.get_by_role("button", name="Not now").click()
    expect(editor.get_by_role("alert")).to_contain_text("nothing was sent")
    editor.get_by_role("button", name="Save").click()
    sign_in_again(editor)
    heading(editor).to_have_text("Subject B")

    editor.get_by_label("Select f60").check()
    expire(editor.token)
    editor.get_by_role("button", name="Set aside").click()
    sign_in_again(editor)
    expect(editor.get_by_role("status")).to_contain_text("Set aside 1 face")
    assert membership(cypher, case.name)["f60"] is None


def test_a_merge_asks_about_a_name_that_its_page_did_not_show(editor, cypher, case, describe):
    describe(case.ids[1], name="Subject B")
    editor.goto(f"{case.url}/merge?identity={case.ids[1]}&identity={case.ids[2]}")
    describe(case.ids[2], name="Subject C", notes="Has a scar")
    click(editor, "Merge")
    expect(editor.get_by_role("alert")).to_contain_text("“Subject C” becomes part of “Subject B”")
    assert membership(cypher, case.name) == case.homes
    click(editor, "Go ahead")
    heading(editor).to_have_text("Subject B")
    expect(editor.locator(".subject")).to_contain_text("Subject C · Has a scar")


def test_a_review_answer_asks_about_a_name_given_meanwhile(editor, deps, cypher, name):
    load(deps, name, people([8], spread=0.05)[0])
    run(deps, name, method="components", threshold=0.999)
    editor.goto(f"/ui/collections/{name}/review?kind=merge")
    homes = membership(cypher, name)
    for side in editor.locator("[data-face]").all():
        face = side.get_attribute("data-face")
        edit_identity(deps, name, homes[face], {"name": f"Owner of {face}"}, actor=ACTOR)
    press(editor, "y")
    heading(editor).to_have_text("This changes a name")
    assert membership(cypher, name) == homes


@pytest.mark.parametrize(("host", "warning"), [(None, "passes to all 3 faces"), ("Subject D", "part of “Subject D”")])
def test_moving_the_only_face_says_what_becomes_of_its_name(editor, deps, cypher, case, describe, host, warning):
    describe(case.ids[3], name=host)
    decide(deps, case.name, "reject", faces=["f71"], actor=ACTOR)
    describe(membership(cypher, case.name)["f71"], name="Subject E")
    editor.goto(f"{case.url}/search?id=f71")
    click(editor, "Move here")
    click(editor, "Overrule")
    expect(editor.get_by_role("alert")).to_contain_text(warning)
    click(editor, "Go ahead")
    editor.goto(f"{case.url}/identities/{case.ids[3]}")
    expect(editor.locator(".subject")).to_contain_text("Subject E")


def test_undoing_a_split_asks_before_the_small_parts_name_takes_over(editor, deps, cypher, case, describe):
    decide(deps, case.name, "split", faces=["f0", "f1"], actor=ACTOR)
    before = membership(cypher, case.name)
    describe(before["f0"], name="Subject E")
    editor.goto(f"{case.url}/decisions")
    click(editor, "Undo")
    expect(editor.get_by_role("alert")).to_contain_text("passes to all 60 faces")
    assert membership(cypher, case.name) == before
    click(editor, "Go ahead")
    assert groups(membership(cypher, case.name)) == groups(case.homes)


@pytest.mark.usefixtures("workers")
def test_no_to_a_doubtful_face_takes_it_out_whatever_another_editor_undoes(editor, deps, cypher, name):
    load(deps, name, people([30], spread=0.2)[0])
    run(deps, name, method="components", threshold=0.2)
    identity, refused = membership(cypher, name)["f0"], []
    edit_identity(deps, name, identity, {"name": "Subject A"}, actor=ACTOR)
    editor.goto(f"/ui/collections/{name}/review?kind=member")
    for moved in ("1 face", "1 face", "0 faces"):
        refused.append(editor.locator("[data-face]").first.get_attribute("data-face"))
        if len(refused) == 3:
            theirs = decide(deps, name, "reject", faces=refused[2:], actor="someone else")
        press(editor, "n")
        expect(editor.get_by_role("status")).to_contain_text(f"That moved {moved}")
    undo(deps, name, theirs["id"], actor="someone else")
    run(deps, name)
    assert {face for face, home in membership(cypher, name).items() if home != identity} == set(refused)
    assert {one["kind"] for one in list_decisions(deps, name, actor=ACTOR).items} == {"reject"}
