import re

import pytest
from playwright.sync_api import expect

from browser import click, listed, press
from facegraph.services.browse import get_identity
from facegraph.services.corrections import decide, edit_identity, list_decisions
from facegraph.services.review import review_queue
from platform_data import ACTOR, assert_sound, groups, load, membership, run, settled
from shared_data import labelled


def test_name_merge_and_undo(editor, deps, cypher, case):
    editor.goto(f"{case.url}/identities/{case.ids[2]}")
    editor.keyboard.press("n")
    editor.keyboard.type("Noor Müller")
    press(editor, "Enter")
    expect(editor.get_by_role("heading", level=1)).to_have_text("Noor Müller")

    editor.goto(case.url)
    for identity in case.ids[1:]:
        editor.locator(f"[data-identity='{identity}'] .pick").check()
    expect(editor.get_by_role("button", name="Merge")).to_be_disabled()
    editor.locator(f"[data-identity='{case.ids[3]}'] .pick").uncheck()
    click(editor, "Merge")
    expect(editor.get_by_role("radio")).to_have_count(1)
    click(editor, "Merge")
    expect(editor.locator(".subject")).to_contain_text("Noor Müller")
    expect(editor.locator(".tile")).to_have_count(9)
    assert membership(cypher, case.name)["f60"] == case.ids[2], "the named one is kept, though it is the smaller"

    press(editor, "u")
    expect(editor.locator(".tile")).to_have_count(4)
    assert membership(cypher, case.name) == case.homes

    edit_identity(deps, case.name, case.ids[3], {"name": "N. M."}, actor="test")
    editor.goto(f"{case.url}/identities/{case.ids[3]}")
    press(editor, "m")
    editor.get_by_label("Find by name or id").fill("noor")
    press(editor, "Enter")
    editor.get_by_role("link", name="Compare").click()
    editor.locator(".side", has_text="N. M.").get_by_label("Keep").check()
    click(editor, "Merge")
    editor.goto(f"{case.url}/identities/{case.ids[2]}/history")
    assert f"{case.ids[3]}/history" in editor.url
    expect(editor.locator(".notice")).to_contain_text("merged into this one")
    click(editor, "Undo")
    assert membership(cypher, case.name) == case.homes
    assert_sound(cypher, case.name)


def test_split_reject_and_set_aside(editor, cypher, case):
    def select(*faces):
        editor.goto(f"{case.url}/identities/{case.ids[1]}")
        for face in faces:
            editor.get_by_label(f"Select {face}").check()

    select("f60", "f61")
    click(editor, "Split off")
    assert {frozenset({"f60", "f61"}), frozenset({"f62", "f63", "f64"})} <= groups(membership(cypher, case.name))
    editor.get_by_role("link", name="Decisions").click()
    click(editor, "Undo")
    expect(editor.locator("[data-decision]")).to_contain_text(["Undone"])
    assert membership(cypher, case.name) == case.homes

    select("f63", "f64")
    click(editor, "Reject")
    expect(editor.get_by_role("status")).to_contain_text("Rejected 2 faces")
    expect(editor.locator(".tile")).to_have_count(3)
    press(editor, "u")
    assert membership(cypher, case.name) == case.homes

    select("f62")
    click(editor, "Set aside")
    assert membership(cypher, case.name) == case.homes | {"f62": None}


def test_a_stale_page_or_an_earlier_decision_asks_first(editor, deps, cypher, case):
    editor.goto(f"{case.url}/identities/{case.ids[1]}")
    edit_identity(deps, case.name, case.ids[1], {"name": "Theirs"}, actor="test")
    click(editor, "Confirm")
    expect(editor.get_by_role("heading", level=1)).to_have_text("This identity has changed")
    click(editor, "Go ahead")
    expect(editor.get_by_role("status")).to_contain_text("Confirmed")

    decide(deps, case.name, "confirm", identities=[case.ids[1]], note="Checked against the file", actor="test")
    editor.goto(f"{case.url}/face?id=f60")
    click(editor, "Reject")
    expect(editor.locator("[data-decision]").last).to_contain_text("Confirmed · Theirs")
    expect(editor.locator("main")).to_contain_text("Checked against the file")
    expect(editor.locator(".asked")).to_contain_text("Rejected from Theirs f60")
    assert membership(cypher, case.name) == case.homes
    click(editor, "Overrule")
    assert membership(cypher, case.name)["f60"] != case.ids[1]
    editor.get_by_role("link", name="Decisions").click()
    expect(editor.locator("[data-decision] .who")).to_contain_text(["Rejected from Theirs", "Confirmed · Theirs"])


@pytest.mark.usefixtures("workers")
def test_the_review_queue_is_worked_by_keyboard(editor, deps, cypher, name):
    vectors, truth = labelled("lfw-dlib")
    load(deps, name, vectors[truth.argsort(kind="stable")[:300]])
    run(deps, name, method="components", threshold=0.97)  # so strict that it leaves people in pieces

    def asked():
        return [side.get_attribute("data-face") for side in editor.locator("[data-face]").all()]

    def standing():
        return [
            (one["kind"], one["faces"]) for one in list_decisions(deps, name, actor=ACTOR).items if not one["undone"]
        ]

    editor.goto(f"/ui/collections/{name}/review?kind=merge")
    first = asked()
    assert first == review_queue(deps, name, kind="merge", limit=1, actor="test").items[0]["yes"]["faces"]
    press(editor, "y")
    homes, second = membership(cypher, name), asked()
    assert homes[first[0]] == homes[first[1]] and second != first
    press(editor, "n")
    assert standing() == [("different", second), ("same", first)]
    press(editor, "u")
    assert (asked(), standing()) == (second, [("same", first)])
    press(editor, "s")
    assert asked() != second and len(standing()) == 1
    third = asked()
    press(editor, "s")
    press(editor, "y")
    for skipped in third, second:  # an answer comes between, so the browser's own history would not do
        press(editor, "b")
        assert asked() == skipped


def test_a_run_is_started_and_watched(editor, cypher, case):
    editor.goto(f"{case.url}/runs")
    editor.get_by_label("Settings").fill("colour=red")
    editor.get_by_label("Threshold").fill("0.9999")
    click(editor, "Start a run")
    expect(editor.get_by_role("alert")).to_contain_text("no setting called 'colour'")
    editor.get_by_label("Settings").fill("")
    click(editor, "Start a run")
    expect(editor.get_by_role("heading", level=1)).to_contain_text("Succeeded")
    expect(editor.locator(".figures div", has_text="Identities").first).to_contain_text("72")
    assert len(groups(membership(cypher, case.name))) == 72

    editor.get_by_role("link", name="Runs").click()
    expect(editor.locator("#coming")).to_contain_text("threshold 0.9999")
    expect(editor.locator("tbody tr")).to_contain_text(["0.9999", "0.8"])
    click(editor, "Run automatically instead")
    expect(editor.get_by_role("heading", level=1)).to_contain_text("Succeeded")
    expect(editor.locator(".heading")).to_contain_text("· auto")
    assert len(groups(membership(cypher, case.name))) <= 4
    editor.get_by_role("link", name="Runs").click()
    expect(editor.locator("#coming")).to_contain_text("a run is automatic")


def test_a_face_that_joins_a_named_identity_is_marked_until_it_is_confirmed(editor, deps, cypher, case):
    edit_identity(deps, case.name, case.ids[1], {"name": "Subject B"}, actor=ACTOR)
    load(deps, case.name, case.vectors[60:61] + 0.01, ["late"], live=True)
    settled(cypher, case.name)
    editor.goto(f"{case.url}/search?id=subject b")
    marked = editor.locator(".tile", has_text="Unchecked")
    expect(marked).to_have_attribute("data-face", "late")
    editor.get_by_role("button", name="Confirm").click()
    expect(editor.get_by_role("status")).to_contain_text("Confirmed")
    expect(marked).to_have_count(0)


def test_many_faces_move_to_anyone_as_one_step(editor, deps, cypher, case):
    edit_identity(deps, case.name, case.ids[3], {"name": "Łukasz O'Brien"}, actor=ACTOR)
    decide(deps, case.name, "same", faces=["f60", "f64"], actor=ACTOR)
    editor.goto(f"{case.url}/identities/{case.ids[1]}")
    editor.get_by_label("Select f60").check()
    editor.keyboard.press("Control+Enter")
    editor.get_by_label("Select f61").check()
    editor.keyboard.press("Enter")
    expect(editor.get_by_role("button", name="Move to")).to_be_focused()
    assert len(list_decisions(deps, case.name, actor=ACTOR).items) == 1, "neither key decides anything"

    editor.keyboard.press("Enter")
    expect(editor.locator("#destinations .score").first).to_be_visible()
    editor.keyboard.type("o’brien lukasz\n")
    expect(editor.locator("#destinations .score")).to_have_count(0)
    expect(editor.locator("#destinations .name")).to_have_text(["Łukasz O'Brien"])
    click(editor, "Move here")
    expect(editor.locator(".asked")).to_contain_text("Moved to Łukasz O'Brien")
    assert membership(cypher, case.name) == case.homes, "the face that was free to go has waited too"
    click(editor, "Overrule")
    expect(editor.get_by_role("status")).to_contain_text("Moved 2 faces")
    assert membership(cypher, case.name) == case.homes | dict.fromkeys(("f60", "f61"), case.ids[3])
    press(editor, "u")
    assert membership(cypher, case.name) == case.homes

    editor.goto(f"{case.url}/merge?identity={case.ids[1]}&name=Unnamed {case.ids[2][:7]}")
    expect(editor.get_by_role("link", name="Compare")).to_have_attribute("href", re.compile(case.ids[2]))


def test_metadata_is_edited_and_found_and_cancel_discards(editor, deps, case):
    edit_identity(deps, case.name, case.ids[1], {"metadata": {"age": 40, "old": "x"}}, actor=ACTOR)
    editor.goto(f"{case.url}/identities/{case.ids[1]}")
    for leave in editor.get_by_role("button", name="Cancel").click, lambda: editor.keyboard.press("Escape"):
        editor.get_by_role("button", name="Name").click()
        editor.get_by_role("textbox", name="Name").fill("Discarded")
        leave()
        expect(editor.locator("[name=name]")).to_have_value("")

    editor.get_by_role("button", name="Metadata").click()
    for label, text in ("age", "41"), ("old", ""), ("New key", "case"), ("Its value", "007"):
        editor.get_by_role("textbox", name=label).first.fill(text)
    click(editor, "Save")
    expect(editor.locator(".metadata dd")).to_have_text(["41", "007"])
    assert get_identity(deps, case.name, case.ids[1], actor=ACTOR)["metadata"] == {"age": 41, "case": "007"}
    editor.goto(f"{case.url}?having=case=007")
    assert listed(editor, "identity") == [case.ids[1]]
