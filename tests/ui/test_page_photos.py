import pytest
from PIL import Image
from playwright.sync_api import expect

import photo_models
from facegraph.services.core import put_collection
from photo_files import portrait
from platform_data import run, settled

pytestmark = pytest.mark.usefixtures("workers")


def side_by_side(path, *portraits):
    photo = Image.new("RGB", (160 * len(portraits), 180))
    for place, one in enumerate(portraits):
        photo.paste(one, (160 * place, 0))
    photo.save(path, quality=95)
    return path


def test_photos_are_uploaded_browsed_and_searched(editor, deps, cypher, name, tmp_path):
    photo_models.published_folder()
    files = [side_by_side(tmp_path / f"alone-{number}.jpg", portrait(0, number)) for number in range(2)]
    files.append(side_by_side(tmp_path / "together.jpg", portrait(0, 2), portrait(1, 0)))
    files.append(tmp_path / "letter.jpg")
    files[-1].write_text("Dear Sir")

    editor.goto("/")
    editor.get_by_label("Name of a new collection").fill(name)
    editor.keyboard.press("Enter")
    editor.wait_for_url("**/upload")
    put_collection(deps, name, {"model": "dlib"}, actor="test")
    editor.get_by_label("Files").set_input_files(files)
    editor.get_by_role("button", name="Upload").click()
    expect(editor.get_by_role("heading", level=1)).to_contain_text("Succeeded")
    expect(editor.locator(".events")).to_contain_text("letter.jpg: This is not a photo")
    expect(editor.locator(".tile .unnamed")).to_have_count(4)
    settled(cypher, name)
    run(deps, name, method="components", threshold=0.88)

    editor.get_by_role("link", name="See the identities").click()
    expect(editor.locator(".card")).to_contain_text(["3 faces", "1 face"])
    large, small = (card.get_attribute("data-identity") for card in editor.locator(".card").all())
    editor.locator(".card").last.click()
    expect(editor.locator(".tile img")).to_have_js_property("naturalWidth", 256)
    with editor.expect_response("**/preview?*") as preview:
        editor.locator(".tile").click()
    assert preview.value.body().startswith(b"\xff\xd8")
    expect(editor.locator(".stage .box")).to_have_count(2)
    assert 160 < float(editor.locator(".box.chosen").get_attribute("x")) < 240
    editor.locator(".box:not(.chosen)").click()
    expect(editor.get_by_role("heading", level=1)).to_contain_text(large[:7])

    editor.get_by_role("link", name="Search", exact=True).click()
    editor.get_by_label("Photo", exact=True).set_input_files(files[-1])
    expect(editor.get_by_role("alert")).to_contain_text("not a photo")
    probe = side_by_side(tmp_path / "probe.jpg", portrait(1, 1), portrait(0, 1))
    editor.get_by_label("Photo", exact=True).set_input_files(probe)
    for number, identity in (1, small), (2, large):
        editor.get_by_role("button", name=f"Face {number}").click()
        expect(editor.get_by_role("button", name=f"Face {number}")).to_have_class("box chosen")
        expect(editor.locator("#results .name").first).to_contain_text(identity[:7])


def test_the_upload_page_says_why_a_collection_takes_no_photos(signed_in, archive):
    page = signed_in("editor").get(f"{archive.url}/upload").text
    assert "a model that it does not name" in page and 'type="file"' not in page
