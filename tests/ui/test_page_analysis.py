"""The pages for Cypher, saved queries and the network of people."""

import re
import secrets

import pytest
from playwright.sync_api import expect

from browser import click
from facegraph.services.corrections import edit_identity
from platform_data import ACTOR


@pytest.fixture(scope="module")
def outing(clustered, deps):
    """Ada and Bo share five photos with a position, whose ids are hashes. Bo and Cy share one."""
    seen = [
        {
            "media": f"trip/{day}.jpg",
            "media_id": f"{day}" * 64,
            "taken_at": f"2024-03-0{day}",
            "lat": 53.55,
            "lon": 9.99,
        }
        for day in range(1, 6)
    ]
    case = clustered(f"outing {secrets.token_hex(4)}", metadata=seen + [{}] * 55 + seen + seen[:1] + [{}] * 6)
    for id_, name in zip(case.ids, ("Ada", "Bo", "Cy"), strict=False):
        edit_identity(deps, case.name, id_, {"name": name}, actor=ACTOR)
    return case


@pytest.mark.long
def test_a_cookbook_result_is_readable_survives_back_and_opens_in_the_editor(editor, outing):
    results = editor.locator("#results")
    editor.goto(f"{outing.url}/cypher?recipe=seen-together")
    editor.get_by_label("First").fill("Ada")
    editor.get_by_label("Second").fill("Bo")
    editor.get_by_label("Start").fill("2024-03-03")
    editor.get_by_role("button", name="Run").click()
    expect(results.locator("tbody tr").first).to_contain_text(
        re.compile(r"3\.jpg\s*3 Mar 2024, 00:00:00 UTC.*53\.55", re.S)
    )
    expect(results.locator(".notice")).to_have_count(0)
    assert "333333" not in results.inner_text()

    results.get_by_role("link", name="3.jpg").click()
    editor.wait_for_url("**/media?*")
    editor.go_back()
    expect(results).to_contain_text("3 rows")
    with editor.expect_download() as saved:
        editor.get_by_role("button", name="Download CSV").click()
    assert len(saved.value.path().read_text().splitlines()) == 4

    editor.reload()
    expect(results).to_contain_text("3 rows")
    click(editor, "Open in the editor")
    expect(editor.get_by_label("Parameters")).to_have_value(re.compile('"first": "Ada"'))
    editor.get_by_role("button", name="Run").click()
    expect(results).to_contain_text("3 rows")
    expect(results.locator(".notice")).to_have_count(0)

    editor.get_by_label("Query").fill(
        "MATCH p = (:Face {collection: $collection, id: 'f0'})-[:APPEARS_IN]->() RETURN p, [p], {p: p}"
    )
    editor.get_by_role("button", name="Run").click()
    expect(results.locator(".parts .tag")).to_have_text(["Face", "APPEARS_IN", "Media"])
    assert "_row" not in results.text_content() and "000000000" not in results.text_content()

    editor.goto(f"{outing.url}/cypher?recipe=appears-with")
    editor.get_by_label("Identity").fill("Ada")
    editor.get_by_role("button", name="Run").click()
    expect(results.locator(".node text")).to_have_text(["Ada", "Bo", "Cy"])
    expect(results.locator(".edge")).to_have_count(2)


@pytest.mark.long
def test_a_query_is_saved_from_the_editor_run_changed_and_removed(editor, outing, name):
    editor.goto(f"{outing.url}/cypher")
    editor.get_by_label("Query").fill(
        "MATCH (i:Identity {collection: $collection}) WHERE i.size >= $least RETURN i.name"
    )
    editor.get_by_label("Parameters").fill('{"least": 4}')
    click(editor, "Save for the team")
    expect(editor.get_by_label("Query")).to_have_value(re.compile(r"^// \$least \(integer\)"))
    editor.get_by_label("Name", exact=True).fill("a/b")
    click(editor, "Save")
    expect(editor.get_by_role("alert")).to_contain_text("cannot name a query")
    editor.get_by_label("Name", exact=True).fill(name)
    click(editor, "Save")
    editor.get_by_label("Least").fill("5")
    editor.get_by_role("button", name="Run").click()
    expect(editor.locator("#results")).to_contain_text("2 rows")

    editor.get_by_role("link", name="The team's queries").click()
    editor.get_by_role("link", name=f"Change {name}").click()
    editor.get_by_label("What it gives").fill("<b>Large</b> people")
    click(editor, "Save")
    expect(editor.get_by_role("heading", name=name)).to_contain_text("<b>Large</b> people")
    editor.get_by_role("link", name="Change").click()
    editor.get_by_role("button", name="Remove").click()
    click(editor, "Remove it")
    expect(editor.get_by_role("heading", level=1)).to_have_text("Saved queries")
    expect(editor.get_by_role("link", name=name)).to_have_count(0)


def test_the_network_is_built_and_a_link_leads_to_its_photos(editor, signed_in, outing):
    assert "needs an editor" in signed_in("reader").get(f"{outing.url}/network").text
    editor.goto(f"{outing.url}/network")
    expect(editor.locator("main")).to_contain_text("not evidence of knowing each other")
    editor.get_by_label("Before").fill("2024-03-05")
    click(editor, "Build")
    expect(editor.locator(".node")).to_have_count(3)
    expect(editor.locator("main")).to_contain_text(f"from {outing.run}, for photos before 2024-03-05")
    with editor.expect_download() as saved:
        editor.get_by_role("link", name="GraphML").click()
    assert saved.value.path().read_text().count("<edge ") == 3

    editor.get_by_role("table").get_by_role("link", name="Ada").click()
    expect(editor.locator("#items tr").first).to_contain_text(re.compile(r"Bo\s*4 photos"))
    editor.locator("#items").get_by_role("link", name="photo").first.click()
    expect(editor.locator(".tile .caption a")).to_have_text(["1.jpg", "2.jpg", "3.jpg", "4.jpg"])
