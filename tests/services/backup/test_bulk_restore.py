"""A restore through Neo4j's importer gives what one over Bolt gives, whatever the graph holds."""

import json
from contextlib import contextmanager
from dataclasses import replace

from neo4j.spatial import CartesianPoint, WGS84Point
from neo4j.time import Date, DateTime, Duration, Time
from pytz import FixedOffset, utc

from by_hand import problems
from facegraph.progress import silent
from facegraph.services import erasure
from facegraph.services.backup import restore_backup, take_backup
from facegraph.settings import Settings
from facegraph.stack.importer import bulk_importer
from platform_data import ACTOR
from servers import QUICK_JAVA, SMALL

TEXTS = [
    *(
        "",
        " ",
        " padded ",
        '"',
        '""',
        'a "quoted" word',
        "'",
        "\\",
        '\\"',
        "a,b",
        "a;b",
        "a\x1fb",
        "\t",
        "a\nb",
        "\r\n",
    ),
    *("\0", "a\0b", "null", "=1+1", "\ufeffé\u0301\u2028\x85\xa0", "🙂", "\uffff", "x" * 11_000, "é" * 50_000),
]
VALUES = [
    *TEXTS,
    *([text, "b"] for text in TEXTS),
    *([], [""], ["a"], [1, -(2**63)], [0.5, 1e-300], [float("nan")], [True, False], list(range(30_000))),
    *(True, False, 0, 2**63 - 1, -(2**63), 1.0, -0.0, 0.1 + 0.2, 5e-324, 1.7976931348623157e308),
    *(float("inf"), float("nan"), b"", b"\0\x7f\x80\xff"),
    *(DateTime(2024, 5, 1, 12, 0, 0, 123456789, zone) for zone in (utc, FixedOffset(-210), None)),
    *(DateTime(1, 1, 1, tzinfo=utc), Date(2024, 2, 29), Time(1, 2, 3), Duration(months=1, seconds=2), [Date(1, 1, 1)]),
    *(WGS84Point(place) for place in ((2.35, 48.85), (-1e-7, 0.1 + 0.2), (180.0, -90.0), (1.0, 2.0, 3.0))),
    *(CartesianPoint((1.5, 2.5)), [WGS84Point((1.0, 2.0))]),
]
KEYS = [
    " a",
    "a:int",
    ":ID",
    "a{b}",
    "a(b)",
    "a[]",
    'a"b',
    "a,b",
    "a\nb",
    "a.b",
    "`",
    "Größe der Tür",
    "rows",
    "labels",
]
ODD = {f"v{n}": value for n, value in enumerate(VALUES)} | dict.fromkeys(KEYS, 1) | {f"k{n}": n for n in range(350)}
# A column to each value, then one column with them all, and labels and types that no header could name.
SPOIL = """MATCH (f:Face {collection: 'case', id: 'p0-0'})-[link:APPEARS_IN]->(m)
    MATCH (g:Face {collection: 'case', id: 'p7-0'})
    SET f += $odd, link += $on_link, g:`Of interest`:`a:b=c`
    CREATE (f)-[:`a=b` {n: 1}]->(g), (f)-[:KNOWS]->(g), (f)-[:KNOWS]->(:Own)
    WITH f MATCH (other:Face {collection: 'case'}) SET other.mixed = $values[other._row * 7 % size($values)]"""
WHOLE = """MATCH (n) WHERE (n.collection IS NOT NULL AND NOT n:Landing) OR n:Token
    RETURN labels(n), properties(n), [(n)-[r]->(m) WHERE NOT m:Own | [type(r), properties(r), m.id]]"""


def whole(graph):
    def exact(value):
        if isinstance(value, dict):
            return sorted((key, exact(item)) for key, item in value.items())
        return value.iso_format() if isinstance(value, DateTime) else repr(value)

    with graph.session() as session:
        return sorted(
            json.dumps([sorted(labels), exact(node), sorted((kind, exact(own), to) for kind, own, to in links)])
            for labels, node, links in session.run(WHOLE).values()
        )


def test_every_value_comes_through_and_the_ledger_is_applied(store, format_1, bolt, tmp_path, monkeypatch):
    format_1["build"](store)
    bolt(SPOIL, odd=ODD, on_link={f"t{n}": text for n, text in enumerate(TEXTS)}, values=VALUES)
    take_backup(store, backup := tmp_path / "backup.zip", actor=ACTOR)
    erasure.erase_collection(store, format_1["OTHER"], actor=ACTOR)
    bolt("MATCH (j:Job {collection: $name}) DELETE j", name=format_1["OTHER"])
    wanted, seen = whole(store.graph), {}

    monkeypatch.setenv(*next(iter(QUICK_JAVA.items())))
    settings = Settings(home=tmp_path / "home", **SMALL)
    with bulk_importer(settings, silent) as (deps, importer):
        new_store = importer.new_store

        @contextmanager
        def watched():  # which spares one more start of Neo4j
            tables = b"".join(file.read_bytes() for file in importer.tables.folder.glob("*.csv"))
            assert b"p7-0" in tables and b'a ""quoted"" word' in tables, "the importer has work to do"
            assert importer.tables.folder.stat().st_mode & 0o077 == 0
            with new_store() as graph:
                yield graph
                seen["graph"] = whole(graph)
                seen["problems"] = problems(replace(deps, graph=graph, vault=importer.vault))
                with graph.session() as session:
                    seen["strays"] = session.run("MATCH (n) WHERE labels(n) IN [[], ['Own']] RETURN n").values()

        importer.new_store = watched
        done = restore_backup(deps, backup, ledger=store.ledger.path, actor=ACTOR, importer=importer)
    assert (done["collections"], done["erased_since"]) == (1, 12)
    assert seen == {"graph": wanted, "problems": [], "strays": []}
    assert len(deps.vault.uids()) == 1 and not list(settings.home.rglob("buil*[gt]"))
