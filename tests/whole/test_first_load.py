"""`import --run` into an empty home, through Neo4j's importer, on one real stack.

FAULT_ROUNDS=42 plays that many rounds of SIGKILL, which is every phase and victim with the stack up and down.

The victim is the command, its Java processes, or every process at once, while another client writes. The home must then
be empty or whole, with no acknowledged write lost and no file left over.
"""

import json
import os
import random
import re
import signal
import subprocess
import sys
import threading
from collections import Counter
from contextlib import closing, contextmanager, suppress
from itertools import cycle, islice, product

import pytest
from neo4j.exceptions import DriverError, Neo4jError
from neo4j.time import DateTime

import loading_crashes
from by_hand import problems
from facegraph.errors import Unavailable
from facegraph.home import Home
from facegraph.services import erasure
from facegraph.services.access import tokens
from facegraph.services.core import list_collections, open_deps, put_collection, read_collection
from facegraph.services.history import face_history, read_changes
from facegraph.settings import Settings
from facegraph.stack import processes, staging
from facegraph.store.vault import RUN_BUNDLES
from platform_data import ACTOR, assert_sound, groups, load, membership, run
from servers import running_stack, wait_until
from shared_data import people

VECTORS = people([9] * 12 + [30, 1, 1], 64)[0]
ERASED = 5
ODD = [
    "",
    " a ",
    'say "hi", twice',
    "a\nb",
    "a\0b",
    "a;b\x1f",
    [],
    ["a", ""],
    {"é": [None, 1.5]},
    None,
    2**70,
    0.1,
    True,
]
PHASES = ("clustering", "tables", "importer", "indexes", "closing", "copying", "recording", "switch")


def metadata(row):
    found = {"odd": ODD[row % len(ODD)], "a:int": row, "confidence": row / 7}
    if row % 3:
        found |= {"media": f"m{row % 20}\n.jpg" if row % 2 else f"m{row % 20}.jpg", "box": [row, 2, 30, 40.5]}
    if row % 7 == 6:  # so it is not always an item's first face that gives its time and place
        found |= {"taken_at": f"2024-05-01T12:00:{row % 60:02}.25+02:00", "place": f"p{row}", "time": row / 2}
        found |= {"location": [row / 3, -row / 1e9]}
    return found


class Site:
    def __init__(self, stack, deps, file):
        self.stack, self.deps, self.file, self.home = stack, deps, file, deps.home

    def bolt(self, query, /, **parameters):
        with self.deps.graph.session() as session:
            return session.run(query, parameters).values()

    def start_load(self, name, victims="command", trap=None):
        for file in ("trap", "sprung", "steps"):
            (self.home.path / file).unlink(missing_ok=True)
        if trap:
            (self.home.path / "trap").write_text(json.dumps({**trap, "pids": None, "signal": signal.SIGKILL}))
        words = [sys.executable, loading_crashes.__file__, victims, "import", self.file, "-c", name, "--run", "--json"]
        return subprocess.Popen(words, env=self.stack.env, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)

    def load(self, name):
        output, said = (process := self.start_load(name)).communicate()
        assert process.returncode == 0, said
        return json.loads(output), said

    def empty(self):
        for collection in list_collections(self.deps):
            erasure.erase_collection(self.deps, collection.name, actor=ACTOR)
        wait_until(lambda: not self.deps.vault.uids() and self.bolt("MATCH (c:Collection) RETURN c") == [])

    def leftovers(self):
        parts = set(processes.find(self.home).values()) & {staging.NEW, staging.CLOSED, staging.JANITOR}
        return [*parts, *self.home.neo4j.glob("data/buil*"), *self.home.vault.glob("buil*")]

    @contextmanager
    def others_writing(self):
        """Gives the numbers of the writes that were acknowledged, all of which must be there afterwards."""
        acknowledged, stop, tag = [], threading.Event(), random.random()

        def write():
            while not stop.wait(0.02):
                with suppress(Unavailable, DriverError, Neo4jError):
                    self.bolt("CREATE (:Own {tag: $tag, n: $n})-[:OF {n: $n}]->()", tag=tag, n=len(acknowledged))
                    acknowledged.append(len(acknowledged))

        (writer := threading.Thread(target=write)).start()
        try:
            yield acknowledged
        finally:
            stop.set()
            writer.join()
        found = self.bolt("MATCH (:Own {tag: $tag})-[link:OF]->() RETURN link.n", tag=tag)
        assert {n for [n] in found} >= set(acknowledged)


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    with running_stack(
        tmp_path_factory.mktemp("first") / "my hôme", FACEGRAPH_BULK_FACES=100, FACEGRAPH_SHARD_FACES=100
    ) as stack:
        yield stack


@pytest.fixture(scope="module")
def site(stack):
    """A home with no collection, but with a token, an index of someone's own, and a face in its ledger."""
    rows = [{"id": f"f{row}", "embedding": one.tolist(), **metadata(row)} for row, one in enumerate(VECTORS)]
    (file := stack.home.parent / "faces.jsonl").write_text("\n".join(map(json.dumps, rows)))
    with closing(open_deps(Settings(home=stack.home))) as deps:
        site = Site(stack, deps, file)
        for name in ("bulk", "usual"):
            load(deps, name, VECTORS[: ERASED + 1])
            erasure.erase_face(deps, name, f"f{ERASED}", actor=ACTOR)
        site.empty()
        site.token = tokens.create_token(deps, "reader", actor=ACTOR)["token"]
        site.bolt("CREATE INDEX own FOR (n:Face) ON (n.place)")
        yield site


def described(site, name, since):
    """All that the store has on a collection, with names for its random ids, and no times or counts of writes."""
    collection, homes = read_collection(site.deps, name), membership(site.bolt, name)
    names = {home: f"of {face}" for face, home in reversed(homes.items())}
    names |= {collection.last_run: "the run", name: "the name"}
    [[job]] = site.bolt("MATCH (j:Job {collection: $name, kind: 'import'}) RETURN j.id", name=name)
    names[job] = "the import"
    ids = re.compile("|".join(map(re.escape, names)))
    varying = {"uid", "generation", "timings", "snapshot", "journal", "step", "attempt", "tries", *RUN_BUNDLES}
    varying |= {"seq", "number", "born", "_since", "changed", "clustered"}

    def plain(node):
        return sorted(
            (key, type(value).__name__ if key in varying or (is_time and key != "taken_at") else repr(value))
            for key, value in node.items()
            if key not in ("basis", "shard_seconds")  # a worker's notes, for going on with the run
            for is_time in [isinstance(value, DateTime)]
        )

    nodes = site.bolt(
        """MATCH (n) WHERE (n.collection = $name OR n:Collection AND n.name = $name) AND NOT n:Change AND NOT n:Landing
            AND NOT coalesce(n.kind IN ['erase', 'shard'], false)
        RETURN labels(n), properties(n), [(n)-[r]->(m) | [type(r), properties(r), m.id]]""",
        name=name,
    )
    graph = [
        (sorted(labels), plain(node), sorted(str((kind, plain(own), names.get(to, to))) for kind, own, to in links))
        for labels, node, links in nodes
    ]
    events = site.bolt("MATCH (a:Audit) WHERE a.id > $since RETURN a.body ORDER BY a.id", since=since)
    events = [site.deps.keys.unseal("audit", body) | {"at": None} for [body] in events]
    feed = read_changes(site.deps, name, limit=1000, actor=ACTOR)["items"]
    past = face_history(site.deps, name, "f0", actor=ACTOR).items
    folder = site.deps.folder(collection)
    bundles = {what: folder.load(getattr(collection, what)) or {} for what in RUN_BUNDLES}
    found = {
        "graph": graph,
        "audit": [list(enumerate(event for event in events if event["collection"] == name))],
        "feed": [item | {"seq": None, "at": None} for item in feed],
        "history": [
            {key: value for key, value in item.items() if not re.search("seq|at$|since", key)} for item in past
        ],
        "vault": [(what, key, array.tolist()) for what, arrays in bundles.items() for key, array in arrays.items()],
        "vectors": folder.vectors(collection.rows).tolist(),
    }
    return {what: sorted(ids.sub(lambda id_: names[id_[0]], str(one)) for one in all_) for what, all_ in found.items()}


@pytest.mark.long
def test_the_store_is_the_one_that_the_usual_path_makes(site):
    events = site.bolt("MATCH (a:Audit) RETURN a.id, a.body ORDER BY a.id")
    pids, ledger = site.stack.status()["pids"], site.deps.ledger.path.read_bytes()
    with site.others_writing() as acknowledged:
        done, said = site.load("bulk")
    site.lengths = Counter((site.home.path / "steps").read_text().split())
    assert done["bulk"] and "bulk importer" in said and len(acknowledged) > 10 and set(PHASES) <= site.lengths.keys()
    assert (done["added"], done["erased"], done["run"]["status"]) == (len(VECTORS) - 1, 1, "succeeded")
    status = site.stack.status()
    assert not status["problems"] and status["pids"]["supervisor"] == pids["supervisor"] and not site.leftovers()
    assert tokens.authenticate(site.deps, site.token) and site.deps.ledger.path.read_bytes() == ledger
    assert site.bolt("MATCH (a:Audit) RETURN a.id, a.body ORDER BY a.id")[: len(events)] == events
    assert site.bolt("SHOW INDEXES YIELD name, state WHERE name = 'own' RETURN state") == [["ONLINE"]]

    usual, said = site.load("usual")
    assert not usual["bulk"] and "the home has a collection" in said
    bulk, wanted = (described(site, name, events[-1][0]) for name in ("bulk", "usual"))
    differences = {what: sorted(set(bulk[what]) ^ set(wanted[what]))[:4] for what in wanted}
    assert bulk == wanted and all(wanted.values()), json.dumps(differences)
    assert problems(site.deps) == []
    assert_sound(site.bolt, "bulk")

    everything = """MATCH (n:Face|Identity|Change {collection: 'bulk'}) WHERE NOT (n:Change AND n.kind = 'job')
        RETURN elementId(n), properties(n), [(n)-[r]->() | [elementId(r), properties(r)]]"""
    before = site.bolt(everything)
    assert run(site.deps, "bulk")["counts"]["moved"] == 0 and site.bolt(everything) == before


def test_a_kill_at_any_step_of_the_switch_leaves_one_store_or_the_other(tmp_path):
    """On folders that stand for the two stores, so that every step can be tried."""
    kinds, seen = ("databases", "transactions"), set()
    for step in range(100):
        home = Home(Settings(home=tmp_path / str(step)))
        new = [staging.staged_neo4j(home) / "data" / kind / "neo4j" for kind in kinds]
        old = [home.neo4j / "data" / kind / "neo4j" for kind in kinds]
        for folders, text in (old, "old"), ([*new, staging.staged_vault(home).folder("uid").path], "new"):
            for folder in folders:
                (folder / text).mkdir(parents=True)
        if not (child := os.fork()):
            _switch_and_die(home, step)
        status = os.waitpid(child, 0)[1]
        staging.tidy(home)
        state = [[path.name for path in folder.glob("*")] for folder in (*old, home.vault / "collections/uid")]
        assert state in ([["old"], ["old"], []], [["new"]] * 3) and not list(home.path.rglob("buil*[gt]"))
        seen.add(state[0][0])
        if not status:
            break
        assert os.WTERMSIG(status) == signal.SIGKILL
    assert seen == {"old", "new"} and 10 < step < 99


def _switch_and_die(home, step):
    def count(event, _):
        nonlocal step
        if event in ("os.rename", "os.rmdir", "os.mkdir") and (step := step - 1) < 0:
            os.kill(os.getpid(), signal.SIGKILL)

    try:
        sys.addaudithook(count)
        staging.commit(home)
        staging.tidy(home)
        os._exit(0)
    finally:
        os._exit(1)


def rounds():
    every = [(phase, victims) for victims, phase in product(loading_crashes.VICTIMS, PHASES)]
    every = [one for one in every if one[1] != "java" or one[0] not in ("clustering", "tables", "switch")]
    chosen = islice(cycle(every), int(os.environ["FAULT_ROUNDS"])) if "FAULT_ROUNDS" in os.environ else [every[2]]
    for seed, (phase, victims) in enumerate(chosen):
        # There is an odd number of them, so a second pass has each with the stack the other way.
        yield pytest.param(phase, victims, not seed % 2, seed, id=f"{seed}-{victims}-in-{phase}")


@pytest.mark.parametrize(("phase", "victims", "is_up", "seed"), list(rounds()))
@pytest.mark.long
def test_a_kill_leaves_the_empty_home_or_the_whole_collection(site, phase, victims, is_up, seed):
    site.empty()
    if not hasattr(site, "lengths"):
        site.load("bulk")
        site.lengths = Counter((site.home.path / "steps").read_text().split())
        site.empty()
    step = random.Random(seed).randrange(site.lengths[phase])
    with site.others_writing():
        if not is_up:
            site.stack.run("down")
        _, said = (process := site.start_load("bulk", victims, {"phase": phase, "step": step})).communicate()
        assert (site.home.path / "sprung").exists(), f"the kill took place: {said}"
        print(f"step {step} of {site.lengths[phase]}, {(site.home.path / 'sprung').read_text()}")
        assert process.returncode in ((0, 1) if victims == "java" else (-signal.SIGKILL,)) and "Traceback" not in said
        if victims != "all":
            wait_until(lambda: not site.leftovers(), what="the tidying")
        if victims == "all" or not is_up:
            site.stack.run("up")
        wait_until(lambda: not site.stack.status()["problems"], what="the stack")
    assert not site.leftovers() and tokens.authenticate(site.deps, site.token)
    if list_collections(site.deps):
        assert len(homes := membership(site.bolt, "bulk")) == len(VECTORS) - 1 and len(groups(homes)) > 10
        assert_sound(site.bolt, "bulk")
    else:
        assert process.returncode and not site.deps.vault.uids() and site.bolt("MATCH (f:Face) RETURN f") == []
    assert problems(site.deps) == []


@pytest.mark.long
def test_a_home_that_comes_into_use_meanwhile_is_loaded_the_usual_way(site):
    site.empty()
    process = site.start_load("bulk")
    wait_until(lambda: staging.NEW in processes.find(site.home).values(), what="the importer")
    put_collection(site.deps, "bulk", {"stored_k": 3}, actor=ACTOR)
    output, said = process.communicate()
    assert not json.loads(output)["bulk"] and "as the home has a collection" in said and not site.leftovers()
    assert read_collection(site.deps, "bulk").stored_k == 3 and problems(site.deps) == []
