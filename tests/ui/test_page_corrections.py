import pytest
from playwright.sync_api import expect

from browser import click, press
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
    expect(editor.locator("main")).to_contain_text("Checked against the file")
    assert membership(cypher, case.name) == case.homes
    click(editor, "Overrule")
    assert membership(cypher, case.name)["f60"] != case.ids[1]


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
    press(editor, "b")
    assert asked() == second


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
