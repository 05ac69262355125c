#!/usr/bin/env python3
"""Makes the manual's pictures of the pages, in docs/pictures. Every face in them is drawn.

    .venv/bin/python scripts/screenshots.py

It needs the test libraries and Chromium, and starts a stack of its own in a temporary home.
"""

import io
import os
import shutil
import sys
from contextlib import closing
from pathlib import Path
from unittest.mock import patch

import numpy as np
from PIL import Image
from playwright.sync_api import sync_playwright

ROOT = Path(__file__).resolve().parents[1]
sys.path += [str(ROOT / "tests"), str(ROOT / "benchmarks")]

from drawn_photos import store_album  # noqa: E402
from facegraph.services.access import create_token  # noqa: E402
from facegraph.services.core import Deps, open_deps, put_collection  # noqa: E402
from facegraph.services.corrections import edit_identity  # noqa: E402
from facegraph.services.faces import get_face  # noqa: E402
from facegraph.services.links import list_links  # noqa: E402
from facegraph.services.schedules import create_schedule  # noqa: E402
from facegraph.settings import Settings  # noqa: E402
from live_stack import live_stack  # noqa: E402
from platform_data import run  # noqa: E402
from servers import wait_until  # noqa: E402

CASE, OTHER, ACTOR = "Harbour", "Station", "desk 4"
NAMES = {person: f"Subject {letter}" for person, letter in zip((0, 2, 3, 5, 6), "ABCDE", strict=True)}
WINDOW = {"width": 1180, "height": 720}


def scenes(count: int, seed: int) -> list[list[int]]:
    """A few people are seen often, and most seldom."""
    rng, odds = np.random.default_rng(seed), 1 / np.arange(2, 32) ** 1.2
    sizes = rng.choice(4, count, p=[0.04, 0.36, 0.4, 0.2])
    return [rng.choice(len(odds), size, replace=False, p=odds / odds.sum()).tolist() for size in sizes]


def fill(deps: Deps) -> dict[str, str]:
    """Gives each picture's page."""
    photos = store_album(deps, CASE, scenes(120, 0))
    store_album(deps, OTHER, scenes(30, 1), seed=1)
    faces = {int(face.id.rpartition("-")[2]): face.id for photo in photos for face in photo.faces}
    run(deps, CASE, method="components", threshold=0.86)  # so strict that it leaves people in pieces
    joining = run(deps, CASE, threshold=0.75)["id"]
    homes = {person: get_face(deps, CASE, faces[person], actor=ACTOR)["identity_id"] for person in NAMES}
    for person, name in NAMES.items():
        edit_identity(deps, CASE, homes[person], {"name": name}, actor=ACTOR)
    edit_identity(deps, CASE, homes[2], {"metadata": {"case": "2024-117"}}, actor=ACTOR)
    create_schedule(deps, CASE, {"cron": "0 3 * * *"}, actor=ACTOR)
    run(deps, OTHER, method="components", threshold=0.75)
    for name in CASE, OTHER:
        put_collection(deps, name, {"suggest_links": True}, actor=ACTOR)
    wait_until(lambda: list_links(deps, lambda _: True, actor=ACTOR).items, what="suggested links")
    ends = {"identities": "", "person": f"/identities/{homes[2]}", "run": f"/jobs/{joining}/changes"}
    ends |= {page: f"/{page}" for page in ("overview", "photos", "review")}
    return {name: f"/collections/{CASE}{end}" for name, end in ends.items()} | {"links": "/links"}


def main() -> None:
    (folder := ROOT / "docs" / "pictures").mkdir(exist_ok=True)
    with live_stack() as stack, sync_playwright() as playwright:
        with patch.dict(os.environ, stack.env, clear=True), closing(open_deps(Settings())) as deps:
            pages, token = fill(deps), create_token(deps, "editor", name=ACTOR, actor=ACTOR)["token"]
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(viewport=WINDOW)
        page.goto(site := f"{stack.status['api_url']}/ui")
        page.get_by_label("Token").fill(token)
        page.keyboard.press("Enter")
        page.get_by_role("heading", name="Collections").wait_for()
        for name, path in pages.items():
            assert page.goto(site + path).status == 200, path
            for pick in page.locator(".tile .pick").all()[1:3]:
                pick.check()
            picture = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
            picture.quantize(256, dither=Image.Dither.NONE).save(folder / f"{name}.png", optimize=True)
            print(folder / f"{name}.png")


if __name__ == "__main__":
    main()
