"""The report, in a real browser."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

from servers import need_program
from shared_data import people

MARKUP = "<img src=x onerror=alert(1)>{{7*7}}"


@pytest.fixture
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=need_program("chromium"))


def test_the_page_names_the_mistakes_fits_a_phone_and_fetches_nothing(offline, face_files, chromium):
    ids = [f"{MARKUP}{row}" for row in range(100)]
    identities = np.array([f"p{person}" for person in face_files.truth], object)
    identities[:16], identities[16:19], identities[99] = MARKUP, "splinter", ""
    pd.DataFrame({"id": ids}).to_csv("ids.csv", index=False)
    pd.DataFrame({"face_id": ids, "identity_id": identities}).to_csv("out.csv", index=False)
    offline("report faces.npy --ids ids.csv --identities out.csv --truth labels.txt")

    page = chromium.new_page()
    fetched, address = [], Path("report.html").resolve().as_uri()
    page.on("request", lambda request: fetched.append(request.url))
    page.goto(address)

    def rows(title):
        found = page.locator(".card", has=page.get_by_role("heading", name=title)).locator("tbody tr").all()
        return [row.locator("td").all_text_contents()[:4] for row in found]

    assert [row[:2] for row in rows("Identity sizes")] == [
        ["1", "3"],
        ["2", "0"],
        ["3–4", "1"],
        ["5–9", "10"],
        ["10–16", "1"],
    ]
    assert rows("Worst merges") == [[MARKUP, "16", "2", "64"]]
    assert rows("Worst splits") == [[ids[16], "8", "2", "15"]]
    assert {row[0] for row in rows("Worst identities")[:3]} == {MARKUP, "splinter", "p2"}
    assert page.locator(".map circle").count() == 100
    assert page.locator(".chart svg").count() == 3
    assert page.locator("img").count() == 0 and fetched == [address]
    for width in (360, 1280):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") == width


@pytest.mark.parametrize("vectors", [people([1, 1])[0], np.ones((60, 8))], ids=["two faces", "copies"])
def test_odd_faces_get_a_report(offline, vectors):
    np.save("faces.npy", vectors)
    offline("report faces.npy --method components --threshold 0.8")
    page = Path("report.html").read_text("utf-8")
    assert page.count("<circle") == len(vectors) and "Threshold, 0.800" in page
    assert '"nan"' not in page and "Against the labels" not in page


def test_a_clustering_of_other_faces_is_refused(offline, face_files):
    Path("out.csv").write_text("face_id,identity_id\nfaces:0,0\n")
    offline("report faces.npy --identities out.csv", refused="lacks 99 of the faces")
