import re
from dataclasses import replace

import pytest
from PIL import Image
from playwright.sync_api import expect

import photo_models
from browser import click, listed, sign_in_again
from facegraph.ingest.media import file_sha256
from facegraph.services.core import put_collection, read_collection
from facegraph.services.erasure import erase_media
from facegraph.services.jobs import claim_job, claims, execute
from facegraph.services.media import importing, uploads
from facegraph.services.media.storing import store_media
from facegraph.ui import photos as photo_pages
from photo_files import portrait
from platform_data import load, run, settled

pytestmark = pytest.mark.usefixtures("workers")


def side_by_side(path, *portraits):
    photo = Image.new("RGB", (160 * len(portraits), 180))
    for place, one in enumerate(portraits):
        photo.paste(one, (160 * place, 0))
    photo.save(path, quality=95)
    return path


def width_of(image):
    """Of an SVG image, as the browser decodes it."""
    return image.evaluate(
        """async (shown) => {
          const image = Object.assign(new Image(), { src: shown.getAttribute("href") });
          await image.decode();
          return image.naturalWidth;
        }"""
    )


def test_photos_are_uploaded_browsed_and_searched(editor, deps, cypher, name, tmp_path, expire):
    photo_models.published_folder()
    files = [side_by_side(tmp_path / f"alone-{number}.jpg", portrait(0, number)) for number in range(2)]
    files.append(side_by_side(tmp_path / "together.jpg", portrait(0, 2), portrait(1, 0)))
    files.append(tmp_path / "letter.jpg")
    files[-1].write_text("Dear Sir")
    Image.new("RGB", (160, 180), "white").save(wall := tmp_path / "wall.jpg")
    (empty := tmp_path / "empty.jpg").touch()

    editor.goto("/")
    editor.get_by_label("Name of a new collection").fill(name)
    editor.keyboard.press("Enter")
    editor.wait_for_url("**/upload")
    put_collection(deps, name, {"model": "dlib"}, actor="test")
    editor.get_by_label("Files").set_input_files(empty)
    editor.get_by_role("button", name="Upload").click()
    expect(editor.get_by_role("alert")).to_have_text(
        "The file is empty. Copy it again from its source, and upload that."
    )
    editor.get_by_label("Files").set_input_files([*files, wall])
    expire(editor.token)
    editor.get_by_role("button", name="Upload").click()
    sign_in_again(editor)
    expect(editor.get_by_role("heading", level=1)).to_contain_text("Succeeded")
    fates = ["letter.jpg This is not a photo", "wall.jpg No face found", "alone-0", "alone-1", "together.jpg 2 faces"]
    expect(editor.locator(".files li")).to_contain_text(fates, use_inner_text=True)
    expect(editor.locator(".tile .unnamed")).to_have_count(4)
    settled(cypher, name)
    run(deps, name, method="components", threshold=0.88)

    editor.get_by_role("link", name="See the identities").click()
    expect(editor.locator(".card")).to_contain_text(["3 faces", "1 face"])
    large, small = (card.get_attribute("data-identity") for card in editor.locator(".card").all())
    editor.locator(".card").last.click()
    expect(editor.locator(".tile img")).to_have_js_property("naturalWidth", 256)
    editor.locator(".tile").click()
    assert width_of(editor.locator(".stage image")) == 320
    expect(editor.locator(".stage .box")).to_have_count(2)
    assert 160 < float(editor.locator(".box.chosen").get_attribute("x")) < 240
    editor.locator(".box:not(.chosen)").click()
    expect(editor.get_by_role("heading", level=1)).to_contain_text(large[:7])

    editor.get_by_role("link", name="Search", exact=True).click()
    editor.get_by_label("Photo", exact=True).set_input_files(files[-1])
    expect(editor.get_by_role("alert")).to_contain_text("not a photo")
    probe = side_by_side(tmp_path / "probe.heic", portrait(1, 1), portrait(0, 1))
    editor.set_viewport_size({"width": 390, "height": 700})
    editor.get_by_label("Photo", exact=True).set_input_files(probe)
    expect(editor.locator("#results .name").first).to_be_in_viewport()
    assert width_of(editor.locator("#probe image")) == 320
    for number, identity in (1, small), (2, large):
        editor.get_by_role("button", name=f"Face {number}").click()
        expect(editor.get_by_role("button", name=f"Face {number}")).to_have_class("box chosen")
        expect(editor.locator("#results .name").first).to_contain_text(identity[:7])

    editor.get_by_role("button", name="Face 1").press("Enter")
    expect(editor.locator("#results .name").first).to_contain_text(small[:7])
    editor.locator("#results .name").first.click()
    editor.wait_for_url(f"**/{small}")
    editor.go_back()
    expect(editor.locator("#results .name").first).to_contain_text(small[:7])
    editor.locator("#results").evaluate("(results) => results.replaceChildren()")
    editor.get_by_label("Photo", exact=True).set_input_files(probe)
    expect(editor.locator("#probe .box")).to_have_count(2)

    editor.goto(f"/ui/collections/{name}/uploads")
    expect(editor.locator(".files li")).to_contain_text(fates, use_inner_text=True)
    erase_media(deps, name, file_sha256(files[0]), actor="test")
    editor.reload()
    expect(editor.locator(".upload")).to_contain_text("Erased: 1")
    assert "alone-0" not in editor.content()


def test_a_cancelled_upload_says_what_was_kept(editor, deps, name, album, monkeypatch):
    """The test is the worker, so that the cancel comes between two commits."""
    monkeypatch.setattr(uploads, "queue_for_photos", lambda _: "nobody")
    monkeypatch.setattr(importing, "_FILES_A_COMMIT", 2)
    monkeypatch.setattr(claims, "_REPORT_SECONDS", 0)
    put_collection(deps, name, {"model": "dlib"}, actor="test")
    editor.goto(f"/ui/collections/{name}/upload")
    editor.get_by_label("Files").set_input_files(sorted(album.iterdir()))
    click(editor, "Upload")
    expect(editor.locator("#job")).to_contain_text("Waiting for a worker")
    claim = claim_job(
        replace(deps, settings=deps.settings.model_copy(update={"lease_seconds": 600})), editor.url.split("/")[-1]
    )
    expect(editor.get_by_role("heading", level=1)).to_contain_text("Running")
    expect(editor.locator("#job")).not_to_contain_text("Waiting")

    def store_and_cancel(*given, **named):
        added = store_media(*given, **named)
        click(editor, "Cancel")
        return added

    monkeypatch.setattr(importing, "store_media", store_and_cancel)
    execute(deps, claim)
    faces = read_collection(deps, name).faces
    assert faces in (1, 2), "a slow machine commits sooner"
    expect(editor.locator("#kept")).to_contain_text(re.compile(f"{faces} of its 6 files .* kept, with {faces} face"))
    expect(editor.locator(".files .tag")).to_have_text(["Not read"] * (6 - faces) + ["1 face"] * faces)


def test_photos_are_listed_by_their_own_clocks_and_filtered(editor, deps, drawn, monkeypatch):
    monkeypatch.setattr(photo_pages, "_PHOTOS", 5)
    load(deps, drawn.name, [[1.0] * 64] * 2, metadata=[{"media": "undated.jpg"}, {"taken_at": "2024-05-05"}])
    newest_first = [photo.sha256 for photo in drawn.photos[::-1]]
    editor.goto(f"{drawn.url}/photos")
    for count in 10, 13:
        editor.get_by_role("link", name="Show more").click()
        expect(editor.locator(".card")).to_have_count(count)
    assert listed(editor, "photo") == [*newest_first, "undated.jpg"]
    expect(editor.locator(".card img").first).to_have_js_property("naturalWidth", 320)
    editor.get_by_label("Faces").select_option("No face found")
    click(editor, "Filter")
    assert listed(editor, "photo") == newest_first[:1]

    editor.goto(f"{drawn.url}/photos?last=2023-12-31")
    editor.locator(".card").click()
    expect(editor.locator(".details")).to_contain_text("31 Dec 2023, 20:00 UTC−05:00")
    editor.goto(f"{drawn.url}/identities/{drawn.ids[0]}/timeline")
    expect(editor.locator(".chart")).to_contain_text("First seen 31 Dec 2023")
    editor.get_by_role("link", name="Appears with").click()
    editor.get_by_role("link", name="Seen together 5 times").click()
    expect(editor.locator(".card")).to_have_count(5)
    assert listed(editor, "photo") == newest_first[-5:]


def test_the_upload_page_says_why_a_collection_takes_no_photos(signed_in, archive):
    page = signed_in("editor").get(f"{archive.url}/upload").text
    assert "a model that it does not name" in page and 'type="file"' not in page
