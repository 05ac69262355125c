"""How long the pages take to open in Chromium: large against small, for a person and for a collection.

Usage: python benchmarks/pages.py [--faces 1000000] [--rounds 11] [--home FOLDER]

It starts a stack of its own, in a temporary home or in one that it keeps for the next call. The faces are synthetic.
Those of the two people that are opened, and a tenth of the others, have a dated source. Those shown have a crop of a
real one's size. The small collection has 1,000 faces, in the same store.

A time is from the request to the load event, on two cores that also run the stack, and is a median of 11 loads. Small
is a person of 50 faces. Large is one of 10,000 among a million, in 249,072 identities.
"""

import argparse
import io
import os
import shutil
import tempfile
from contextlib import closing
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image
from playwright.sync_api import Page, sync_playwright

from facegraph.services.access import create_token
from facegraph.services.core import Deps, list_collections, open_deps, read_collection
from facegraph.settings import Settings
from live_stack import LiveStack

SMALL, LARGE = 50, 10_000
DIMENSION = 64
WARM_UP = 3
OF_A_PERSON = {
    "A person": "",
    "Doubtful first": "?order=doubtful",
    "Appears with": "/company",
    "Timeline": "/timeline",
    "History": "/history",
    "Graph": "/graph",
}
OF_A_COLLECTION = {
    "A collection's overview": "/overview",
    "Its identities": "",
    "Worst quality first": "?sort=quality",
    "By name": "?sort=name",
    "Photos": "/photos",
    "Review": "/review",
}


def fill(stack: LiveStack, name: str, faces: int, first: list[int]) -> None:
    """The first people have these sizes, and the rest a long tail of them."""
    rng = np.random.default_rng(0)
    sizes = np.r_[first, rng.zipf(1.9, faces).clip(max=SMALL - 1)]
    person = np.repeat(np.arange(len(sizes)), sizes)[:faces]
    vectors = rng.standard_normal((person[-1] + 1, DIMENSION), np.float32)[person]
    vectors += 0.3 * rng.standard_normal(vectors.shape, np.float32)
    seen = [row < sum(first) or row % 10 == 0 for row in range(faces)]
    table = {
        "id": [f"f{row}" for row in range(faces)],
        "embedding": pa.FixedSizeListArray.from_arrays(vectors.ravel(), DIMENSION),
        "media": [f"{row}.jpg" if seen[row] else None for row in range(faces)],
        "taken_at": [f"2024-{row % 12 + 1:02}-{row % 28 + 1:02}" if seen[row] else None for row in range(faces)],
    }
    with tempfile.TemporaryDirectory() as folder:
        pq.write_table(pa.table(table), file := Path(folder, "faces.parquet"))
        stack.command("import", file, "-c", name, "--run", "--method", "components", "--threshold", 0.75)


def give_crops(stack: LiveStack, deps: Deps, name: str) -> None:
    """To the faces of the identities that the first page of each list has."""
    rng, crop, folder = np.random.default_rng(0), io.BytesIO(), deps.folder(read_collection(deps, name))
    Image.fromarray(rng.integers(0, 256, (20, 20, 3), np.uint8)).resize((256, 256)).save(crop, "JPEG", quality=80)
    for order in "i.size DESC, i.id DESC", "i.quality < 0.2, i.quality, i.id", "i.id":
        query = f"""MATCH (i:Identity {{collection: $name}}) WHERE i.size > 0 WITH i ORDER BY {order} LIMIT 30
            MATCH (i)<-[:MEMBER_OF]-(f) RETURN f._row"""
        for [row] in stack.cypher(query, name=name):
            folder.crop(row).parent.mkdir(parents=True, exist_ok=True)
            folder.crop(row).write_bytes(crop.getvalue() + row.to_bytes(4))  # alike, the browser would decode just one


def load(page: Page, url: str) -> tuple[float, float]:
    """Milliseconds until the server's first byte, and until the page has loaded."""
    assert (page.goto(url).status, page.url) == (200, url)
    timing = page.evaluate("performance.getEntriesByType('navigation')[0].toJSON()")
    return timing["responseStart"] - timing["requestStart"], timing["loadEventStart"]


def compare(page: Page, urls: list[str], rounds: int) -> str:
    """The two take turns, so that both meet the same machine."""
    times = [[load(page, url) for url in urls] for _ in range(WARM_UP + rounds)][WARM_UP:]
    (small_server, small), (large_server, large) = np.median(times, axis=0)
    return f"{small:.0f} ms | {large:.0f} ms | {large / small:.2f} | {small_server:.0f} and {large_server:.0f} ms"


def prepare(stack: LiveStack, faces: int) -> str:
    """Gives a token."""
    with patch.dict(os.environ, stack.env, clear=True), closing(open_deps(Settings())) as deps:
        present = {one.name for one in list_collections(deps)}
    # The large one first, since an empty home is filled by the bulk importer.
    wanted = {"large": (faces, [SMALL, LARGE]), "small": (1000, [SMALL])}
    for name in (name for name in wanted if name not in present):
        fill(stack, name, *wanted[name])
    with patch.dict(os.environ, stack.env, clear=True), closing(open_deps(Settings())) as deps:
        for name in wanted.keys() - present:
            give_crops(stack, deps, name)
        return create_token(deps, "editor", actor="benchmark")["token"]


def measure(stack: LiveStack, token: str, rounds: int) -> None:
    site = stack.status["api_url"]
    query = "MATCH (f:Face {collection: $name, id: $id})-[:MEMBER_OF]->(i) RETURN i.id, i.size"
    [[few, small]], [[many, large]] = (
        stack.cypher(query, name="small", id="f0"),
        stack.cypher(query, name="large", id=f"f{SMALL}"),
    )
    [[faces, identities]] = stack.cypher("MATCH (c:Collection {name: 'large'}) RETURN c.faces, c.identities")
    print(f"{small} faces among 1,000, against {large:,} among {faces:,} in {identities:,} identities\n")
    homes = [f"{site}/ui/collections/{name}" for name in ("small", "large")]
    people = [f"{home}/identities/{id_}" for home, id_ in zip(homes, (few, many), strict=True)]
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(site)
        page.get_by_label("Token").fill(token)
        page.keyboard.press("Enter")
        page.get_by_role("heading", name="Collections").wait_for()
        print("| View | Small | Large | Ratio | Of which the server |\n" + "| --- " * 5 + "|")
        for urls, views in (people, OF_A_PERSON), (homes, OF_A_COLLECTION):
            for title, view in views.items():
                print(f"| {title} | {compare(page, [url + view for url in urls], rounds)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faces", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=11, help="loads of each page; 0 only fills the home")
    parser.add_argument("--home", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        stack = LiveStack((arguments.home or Path(folder, "home")).resolve())
        try:
            stack.start()
            token = prepare(stack, arguments.faces)
            if arguments.rounds:
                measure(stack, token, arguments.rounds)
        finally:
            stack.command("down")


if __name__ == "__main__":
    main()
