"""How long an identity of 5,000 faces takes to open in Chromium, against one of 50 in the same collection.

Usage: python benchmarks/pages.py [--rounds 15]

It starts a stack of its own in a temporary home. The faces are synthetic. Each has a crop of a real one's size, and a
dated source that it shares with no other.
"""

import argparse
import io
import os
import shutil
from contextlib import closing
from unittest.mock import patch

import numpy as np
from PIL import Image
from playwright.sync_api import Page, sync_playwright

from facegraph.ingest.faces import Faces
from facegraph.services.access import create_token
from facegraph.services.browse import list_identities
from facegraph.services.core import Deps, open_deps, read_collection
from facegraph.services.faces import add_faces
from facegraph.services.jobs import await_job
from facegraph.services.runs import request_run
from facegraph.settings import Settings
from live_stack import live_stack

NAME = "pages"
SIZES = (50, 5000)
WARM_UP = 3
VIEWS = {
    "Opening it": "",
    "Doubtful first": "?order=doubtful",
    "Appears with": "/company",
    "Timeline": "/timeline",
    "History": "/history",
    "Graph": "/graph",
}


def fill(deps: Deps) -> list[str]:
    """The two identities' ids, the smaller first."""
    rng = np.random.default_rng(0)
    vectors = np.repeat(rng.standard_normal((2, 128)), SIZES, axis=0) + 0.3 * rng.standard_normal((sum(SIZES), 128))
    rows = range(len(vectors))
    seen = [{"media": f"{row}.jpg", "taken_at": f"2024-{row % 12 + 1:02}-{row % 28 + 1:02}"} for row in rows]
    add_faces(deps, NAME, Faces([f"f{row}" for row in rows], vectors, seen), actor=NAME, live=False)
    await_job(deps, request_run(deps, NAME, {"method": "components", "threshold": 0.7}, actor=NAME)["id"])

    crop, folder = io.BytesIO(), deps.folder(read_collection(deps, NAME))
    Image.fromarray(rng.integers(0, 256, (20, 20, 3), np.uint8)).resize((256, 256)).save(crop, "JPEG", quality=80)
    for row in rows:
        folder.crop(row).parent.mkdir(parents=True, exist_ok=True)
        folder.crop(row).write_bytes(crop.getvalue() + row.to_bytes(4))  # alike, the browser would decode just one
    found = list_identities(deps, NAME, sort="size", actor=NAME).items
    assert tuple(identity["size"] for identity in found) == SIZES
    return [identity["id"] for identity in found]


def load(page: Page, url: str) -> tuple[float, float]:
    """Milliseconds until the server's first byte, and until the page has loaded."""
    assert page.goto(url).status == 200
    timing = page.evaluate("performance.getEntriesByType('navigation')[0].toJSON()")
    return timing["responseStart"] - timing["requestStart"], timing["loadEventStart"]


def compare(page: Page, urls: list[str], rounds: int) -> str:
    """The two take turns, so that both meet the same machine."""
    times = [[load(page, url) for url in urls] for _ in range(WARM_UP + rounds)][WARM_UP:]
    (small_server, small), (large_server, large) = np.median(times, axis=0)
    return f"{small:.0f} ms | {large:.0f} ms | {large / small:.2f} | {small_server:.0f} and {large_server:.0f} ms"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=15, help="loads of each identity; the other views get a third")
    rounds = parser.parse_args().rounds
    with live_stack() as stack:
        site = stack.status["api_url"]
        with patch.dict(os.environ, stack.env, clear=True), closing(open_deps(Settings())) as deps:
            ids, token = fill(deps), create_token(deps, "editor", actor=NAME)["token"]
        with sync_playwright() as playwright:
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            page.goto(site)
            page.get_by_label("Token").fill(token)
            page.get_by_role("button", name="Sign in").click()
            page.wait_for_url("**/ui/")
            print("| View | 50 faces | 5,000 faces | Ratio | Of which the server |\n" + "| --- " * 5 + "|")
            for title, view in VIEWS.items():
                urls = [f"{site}/ui/collections/{NAME}/identities/{id_}{view}" for id_ in ids]
                print(f"| {title} | {compare(page, urls, -(-rounds // 3) if view else rounds)} |", flush=True)


if __name__ == "__main__":
    main()
