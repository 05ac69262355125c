from playwright.sync_api import expect

from platform_data import membership


def test_a_spot_check_from_a_runs_estimate_to_its_figures(editor, signed_in, cypher, clustered, name):
    case = clustered(name, metadata=[{"camera": "<b>gate</b>"}] * 72)
    editor.goto(f"{case.url}/jobs/{case.run}")
    expect(editor.locator("#estimate")).to_contain_text("Judged with no labels")
    editor.get_by_role("link", name="spot check").click()
    editor.get_by_label("Pairs").fill("10")
    editor.get_by_label("By metadata key").fill("lens")
    editor.get_by_role("button", name="Start a spot check").click()
    expect(editor.get_by_role("alert")).to_contain_text("has the metadata key 'lens'")
    editor.get_by_label("By metadata key").fill("camera")
    editor.get_by_role("button", name="Start a spot check").click()

    def press(key):
        with editor.expect_navigation():
            editor.keyboard.press(key)

    expect(editor.get_by_text("Pair 1 ·")).to_be_visible()
    editor.wait_for_load_state()
    press("s")
    press("b")
    expect(editor.get_by_text("replaces “unsure”")).to_be_visible()
    while faces := [side.get_attribute("data-face") for side in editor.locator("[data-face]").all()]:
        assert not any(id_ in editor.content() for id_ in case.ids)
        press("y" if case.homes[faces[0]] == case.homes[faces[1]] else "n")
    cells = editor.locator("tbody td")
    expect(cells.nth(0)).to_have_text("<b>gate</b>")
    expect(cells.nth(2)).to_have_text("0")
    expect(cells.nth(3)).to_have_text("100% (47% to 100%)")
    assert membership(cypher, name) == case.homes
    assert "(47% to 100%)" in signed_in("reader").get(editor.url).text
    editor.get_by_role("button", name="Remove").click()
    expect(editor.get_by_text("No spot checks yet")).to_be_visible()
