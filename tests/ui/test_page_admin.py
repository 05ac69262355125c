"""The admin's pages."""

import json
import zipfile

import pytest
from playwright.sync_api import expect

from browser import click
from facegraph.services import backup
from facegraph.services.core import read_collection
from facegraph.services.corrections import edit_identity
from facegraph.services.schedules import list_schedules
from platform_data import ACTOR, load, membership, settled
from receivers import HOST
from shared_data import people
from web import serving


@pytest.fixture
def admin(visitor, signed_in, site):
    cookies = signed_in("admin", name="chief").cookies
    visitor.context.add_cookies([{"name": name, "value": value, "url": site.url} for name, value in cookies.items()])
    return visitor


def tab(page, name):
    page.get_by_role("navigation", name="Administration").get_by_role("link", name=name).click()


def test_tokens_schedules_webhooks_backups_and_the_log(admin, site, deps, case):
    admin.goto("/ui/admin")
    expect(admin.get_by_role("row", name="Sweeper")).to_contain_text("Up")

    tab(admin, "Tokens")
    admin.get_by_label("Holder").fill(holder := f"<b>{case.name}")
    admin.get_by_label("Collections, one").fill("a/b")
    click(admin, "Create a token")
    expect(admin.get_by_role("alert")).to_contain_text("cannot name a collection")
    admin.get_by_label("Collections, one").fill(case.name)
    click(admin, "Create a token")
    client = site.with_token(admin.get_by_label("The new token").input_value())
    assert client.get("/token").json()["name"] == holder
    admin.get_by_role("row", name=holder).get_by_text("Revoke…").click()
    click(admin, "Revoke for good")
    assert client.get("/token").status_code == 401

    tab(admin, "Schedules")
    admin.get_by_role("combobox").select_option(case.name)
    admin.get_by_label("Cron line").fill("0 3 1 1 *")
    click(admin, "Add a schedule")
    for step, left in ("Pause", [False]), ("Remove", []):
        with admin.expect_navigation():
            admin.get_by_role("row", name=case.name).get_by_role("button", name=step).click()
        assert [one["enabled"] for one in list_schedules(deps, case.name).items] == left

    tab(admin, "Webhooks")
    admin.get_by_label("Address").fill(url := f"http://{HOST}:9/{case.name}")
    admin.get_by_label("Collections, one").fill(f"{case.name} that is quiet")
    click(admin, "Add a webhook")
    assert admin.get_by_label("signing secret").input_value().startswith("whsec_")
    admin.get_by_role("link", name=url).click()
    click(admin, "Pause")
    expect(admin.get_by_text("which is paused")).to_be_visible()
    click(admin, "Remove")
    expect(admin.get_by_role("link", name=url)).to_have_count(0)

    tab(admin, "Audit log")
    admin.get_by_label("Collection", exact=True).fill(case.name)
    admin.get_by_label("Action").fill("schedule")
    click(admin, "Filter")
    expect(admin.locator("tbody tr")).to_have_count(3)
    with admin.expect_download() as download:
        admin.get_by_role("button", name="Download").click()
    assert download.value.path().read_text().count("(chief)") == 3


def test_the_backups_page_changes_the_time_and_never_the_place(store, chromium, age_key, tmp_path):
    load(store, "case", people([4])[0])
    backup.set_schedule(store, tmp_path, "0 2 1 1 *", "UTC", 2, recipients=[age_key.public], actor=ACTOR)
    with serving(store) as site, chromium.new_context(base_url=site.url) as context:
        (page := context.new_page()).goto("/ui/admin/backups")
        page.get_by_label("Token").fill(site.admin.token)
        click(page, "Sign in")
        page.get_by_label("Keep").fill("5")
        click(page, "Save")
        click(page, "Back up now")
        backup.back_up_if_due(store)
        page.reload()
        expect(page.get_by_role("row", name=".zip.age")).to_contain_text("Encrypted")
        schedule = site.admin.get("/backups").json()["schedule"]
    assert (schedule["keep"], schedule["recipients"], schedule["folder"]) == (5, [age_key.public], str(tmp_path))


def test_a_person_is_exported_held_and_erased_with_a_receipt(admin, deps, cypher, case):
    def preview():
        admin.goto(f"{case.url}/admin")
        admin.get_by_label("Id or name").fill("ann")
        click(admin, "Show what would go")

    edit_identity(deps, case.name, case.ids[1], {"name": "Ann"}, actor=ACTOR)
    admin.goto("/ui/admin/erasure")
    admin.get_by_role("link", name=case.name).click()
    admin.get_by_label("Person to export").fill("Ann")
    with admin.expect_download() as download:
        admin.get_by_role("button", name="Download their file").click()
    assert len(json.loads(zipfile.ZipFile(download.value.path()).read("person.json"))["records"][0]["faces"]) == 5

    admin.get_by_label("Reason").fill("Appeal 114")
    click(admin, "Place a hold")
    preview()
    expect(admin.get_by_text("so nothing can be erased: Appeal 114")).to_be_visible()
    expect(admin.get_by_role("button", name="Erase for good")).to_have_count(0)
    admin.get_by_role("link", name="Cancel").click()
    click(admin, "Release the hold")

    preview()
    expect(admin.get_by_role("heading", name="Erase 5 faces")).to_be_visible()
    load(deps, case.name, case.vectors[60:61] + 0.001, ["late"], live=True)
    settled(cypher, case.name)
    click(admin, "Erase for good")
    expect(admin.get_by_role("alert")).to_contain_text("has changed since the preview")
    expect(admin.get_by_role("heading", name="Erase 6 faces")).to_be_visible()
    click(admin, "Erase for good")
    expect(admin.get_by_role("row", name="Faces erased")).to_contain_text("6")
    expect(admin.get_by_role("row", name="By")).to_contain_text("chief")
    assert case.ids[1] not in membership(cypher, case.name).values()

    admin.goto(f"{case.url}/admin")
    click(admin, "Close the collection")
    assert read_collection(deps, case.name).closed_at
    expect(admin.get_by_text("so it is read-only")).to_be_visible()
    expect(admin.get_by_role("link", name="Upload")).to_have_count(0)
    admin.get_by_role("combobox").select_option("collection")
    click(admin, "Show what would go")
    for typed, heading in ("another", "Erase 67 faces"), (case.name, "Receipt of erasure"):
        admin.get_by_label("Type the collection").fill(typed)
        click(admin, "Erase for good")
        expect(admin.get_by_role("heading", name=heading)).to_be_visible()
