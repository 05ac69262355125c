import re

from playwright.sync_api import expect

from browser import click, listed, press
from facegraph.services.core import put_collection
from facegraph.services.links import list_links
from platform_data import ACTOR


def test_links_are_judged_side_by_side_and_made_from_a_search(editor, deps, twins):
    ours, theirs = twins

    def pairs(status):
        found = list_links(deps, lambda _: True, status=status, collection=ours.name, actor=ACTOR).items
        return {one["id"]: (one["first"]["identity"], one["second"]["identity"]) for one in found}

    editor.goto(f"{ours.url}/overview")
    editor.get_by_role("link", name="suggested link").click()
    expect(editor.locator("[data-link]").first.locator(".side")).to_contain_text([ours.name, theirs.name])
    expect(editor.locator("[data-link] img").first).to_have_js_property("naturalWidth", 256)
    first, second, *_ = listed(editor, "link")
    press(editor, "y")
    press(editor, "n")
    assert (list(pairs("confirmed")), list(pairs("rejected"))) == ([first], [second])
    press(editor, "u")
    assert listed(editor, "link")[0] == second

    put_collection(deps, theirs.name, {"require_reason": True}, actor=ACTOR)
    own, other = pairs("suggested")[second]
    editor.goto(f"{ours.url}/identities/{own}")
    editor.get_by_role("link", name="Elsewhere").click()
    editor.get_by_role("button", name="Search").click()
    expect(editor.locator("#scope")).to_contain_text(
        f"Not {theirs.name}. A search across collections must give a reason"
    )
    editor.get_by_label("Reason").fill("Case 7")
    editor.keyboard.press("Enter")
    expect(editor.locator("#results .who").first).to_contain_text(f"in {theirs.name}")
    expect(editor.locator("#results .name").first).to_have_attribute(
        "href", re.compile(f"{theirs.url}/identities/{other}$")
    )
    click(editor, "Link")
    expect(editor.locator(".subject")).to_contain_text(f"Linked to Unnamed {other[:7]} in {theirs.name}")

    editor.get_by_role("link", name="Search all").click()
    editor.get_by_label("Reason").fill("Case 7")
    editor.get_by_label("Or an embedding").fill(str(ours.photos[9].faces[0].embedding.tolist()))
    editor.keyboard.press("Control+Enter")
    expect(editor.locator("#results .name")).to_contain_text([ours.ids[3][:7], theirs.ids[3][:7]])
