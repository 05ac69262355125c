"""Keeps a SQLite copy of who is who, in every collection that a token opens, from the change feed.

Usage: TOKEN=... python case_tool.py http://127.0.0.1:8750 copy.db [--once]

It can be stopped at any moment: a page of changes and its cursor are saved in one transaction.
"""

import os
import sqlite3
import sys
import time
from urllib.parse import quote

import httpx

TABLES = """
CREATE TABLE IF NOT EXISTS face (collection, id, identity_id, PRIMARY KEY (collection, id));
CREATE TABLE IF NOT EXISTS identity (collection, id, name, PRIMARY KEY (collection, id));
CREATE TABLE IF NOT EXISTS place (only PRIMARY KEY, cursor);
"""


def apply(db: sqlite3.Connection, api: httpx.Client, item: dict) -> None:
    """An item shows its face or identity as it is now, so applying one twice does no harm."""
    kind, key = item["type"], (item["collection"], item["id"])
    if kind == "face" and item["status"] != "erased":
        db.execute("REPLACE INTO face VALUES (?, ?, ?)", (*key, item["identity_id"]))
    elif kind == "identity" and item["status"] == "active":
        db.execute("REPLACE INTO identity VALUES (?, ?, ?)", (*key, item["name"]))
    elif kind in ("face", "identity"):
        db.execute(f"DELETE FROM {kind} WHERE collection = ? AND id = ?", key)
    elif kind == "collection":
        db.execute("DELETE FROM face WHERE collection = ?", key[:1])
        db.execute("DELETE FROM identity WHERE collection = ?", key[:1])
        if item["status"] == "reset":
            read_afresh(db, api, item["collection"])


def read_afresh(db: sqlite3.Connection, api: httpx.Client, collection: str) -> None:
    """Only where the feed no longer reaches back to the cursor, or a backup was restored."""
    for kind, route in ("face", "faces"), ("identity", "identities"):
        cursor = ""
        while cursor is not None:
            page = get(api, f"/collections/{quote(collection, safe='')}/{route}", cursor=cursor)
            for found in page["items"]:
                apply(db, api, {"status": "active", **found, "type": kind, "collection": collection})
            cursor = page["next_cursor"]


def get(api: httpx.Client, route: str, **parameters: object) -> dict:
    while True:
        try:
            answer = api.get(route, params={"limit": 1000, **parameters})
        except httpx.TransportError:
            time.sleep(2)
            continue
        if answer.status_code not in (429, 503):
            return answer.raise_for_status().json()
        time.sleep(int(answer.headers.get("Retry-After", 2)))


def main(url: str, file: str, *flags: str) -> None:
    headers = {"Authorization": f"Bearer {os.environ['TOKEN']}"}
    api, db = httpx.Client(base_url=f"{url}/api/v1", headers=headers, timeout=90), sqlite3.connect(file)
    db.execute("PRAGMA secure_delete = ON")  # what was erased must not linger in the file
    db.executescript(TABLES)
    while True:
        [cursor] = db.execute("SELECT cursor FROM place").fetchone() or [""]
        page = get(api, "/changes", cursor=cursor, wait=0 if "--once" in flags else 60)
        with db:
            for item in page["items"]:
                apply(db, api, item)
            db.execute("REPLACE INTO place VALUES (1, ?)", [page["next_cursor"]])
        if "--once" in flags and not page["has_more"]:
            return


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) > 2 else sys.exit(__doc__)
