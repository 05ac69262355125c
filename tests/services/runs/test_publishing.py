"""What readers and writers meet between any two transactions of a run. The test does the worker's part itself."""

import os
import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import pytest

from by_hand import ALL_ONE, APART, PAIRS, TOGETHER, cluster, problems, work
from facegraph import store as queries
from facegraph.errors import Conflict, InvalidInput, Unavailable
from facegraph.services import browse, erasure, faces, history
from facegraph.services.core import consistency, locked, read_collection, stable_read
from facegraph.services.corrections import decide, edit_identity, undo
from facegraph.services.jobs import Reporter
from facegraph.services.links import make_link
from facegraph.services.live import settle
from facegraph.services.network import request_network
from facegraph.services.runs import get_run, planning, request_run, steps, switching
from platform_data import ACTOR, assert_sound, groups, load, membership

BY = {"actor": ACTOR}


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(planning, "_A_BATCH", 10)
    monkeypatch.setattr(steps, "AT_ONCE", 24)
    monkeypatch.setattr(switching, "_A_BATCH", 30)


@pytest.fixture
def recluster(store, name, monkeypatch):
    """Runs `components`, or a rollback, and calls `between` before each transaction of the given stages."""

    def run(threshold=None, between=lambda: None, stages=("publish",), **how):
        report = Reporter.__call__

        def reporting(self, stage, *progress):
            report(self, stage, *progress)
            if stage in stages:
                between()

        options = {} if threshold is None else {"method": "components", "threshold": threshold}
        asked = request_run(store, name, options, **how, **BY)
        with monkeypatch.context() as patch:
            patch.setattr(Reporter, "__call__", reporting)
            work(store)
        done = get_run(store, name, asked["id"])
        assert done["status"] == "succeeded", done
        return done

    return run


def as_read(deps, name):
    """Each identity's faces, after checking that every way to read them agrees."""
    listed = browse.list_identities(deps, name, limit=1000, **BY).items
    found = {}
    for identity in listed:
        members = browse.identity_faces(deps, name, identity["id"], limit=1000, **BY).items
        assert len(members) == identity["size"] and {face["identity_id"] for face in members} == {identity["id"]}
        if len(members) > 50:  # a short page of a large identity is found another way during a switch
            assert browse.identity_faces(deps, name, identity["id"], limit=5, **BY).items == members[:5]
        found[identity["id"]] = frozenset(face["id"] for face in members)
    homes = {face: id_ for id_, members in found.items() for face in members}
    assert len(homes) == sum(map(len, found.values())), "no face is in two identities"
    every = faces.find_faces(deps, name, limit=1000, **BY).items
    assert {face["id"]: face["identity_id"] for face in every if face["identity_id"]} == homes
    assert faces.get_face(deps, name, every[-1]["id"], **BY)["identity_id"] == homes.get(every[-1]["id"])
    assert read_collection(deps, name).identities == len(found)
    return found


@pytest.mark.parametrize(
    ("start", "end", "at_once", "states"),
    [
        (None, APART, 24, 10),
        (APART, TOGETHER, 24, 6),
        (TOGETHER, APART, 24, 6),
        (APART, TOGETHER, 1000, 1),
        (APART, ALL_ONE, 24, 1),
        (ALL_ONE, APART, 24, 1),
        (None, ALL_ONE, 24, 1),
    ],
    ids=["first", "merges", "splits", "few moves", "one large merge", "one large split", "one large first"],
)
def test_each_identity_is_wholly_old_or_wholly_new(
    store, bolt, name, recluster, small_batches, monkeypatch, start, end, at_once, states
):
    load(store, name, PAIRS)
    if start:
        recluster(start)
    monkeypatch.setattr(steps, "AT_ONCE", at_once)
    before, seen, flagged = as_read(store, name), [], []

    def look():
        seen.append(as_read(store, name))
        flagged.append(getattr(browse.list_identities(store, name, **BY), "publishing", None))

    run = recluster(end, look)
    after = as_read(store, name)
    for state in seen:
        assert all(members in (before.get(id_), after.get(id_)) for id_, members in state.items())
        assert set().union(*state.values()) >= set().union(*before.values()), "no face lost its identity"
    assert len({frozenset(state.items()) for state in seen}) == states + 1
    assert set(flagged) == {run["id"]} and not hasattr(browse.list_identities(store, name, **BY), "publishing")
    assert run["started_at"] < run["published_at"] < run["finished_at"]
    assert bolt("MATCH (n:Unseen) RETURN count(n)") == [[0]] and problems(store, name) == []
    assert_sound(bolt, name)


def test_a_switch_keeps_names_lineage_history_and_the_feed(store, bolt, name, recluster, small_batches):
    load(store, name, PAIRS)
    first = recluster(APART)
    homes = membership(bolt, name)
    edit_identity(store, name, homes["f0"], {"name": "Ada", "notes": "Seen twice"}, **BY)
    edit_identity(store, name, homes["f95"], {"notes": "Soon merged"}, **BY)
    recluster(TOGETHER)
    cursor = history.read_changes(store, name, cursor="now", **BY)["next_cursor"]
    before, copy, pasts = membership(bolt, name), membership(bolt, name), []

    def follow():
        nonlocal cursor
        changes = history.read_changes(store, name, cursor=cursor, limit=1000, **BY)
        copy.update({item["id"]: item["identity_id"] for item in changes["items"] if item["type"] == "face"})
        cursor = changes["next_cursor"]
        past = history.face_history(store, name, "f95", **BY).items
        assert all(move["identity_id"] != move["previous_identity_id"] and move["cause"] for move in past)
        pasts.append(len(past))

    recluster(ALL_ONE, follow)
    assert set(membership(bolt, name).values()) == {homes["f0"]} and copy == membership(bolt, name) != before
    assert pasts[-1] == pasts[0] + 1
    whole = browse.get_identity(store, name, homes["f0"], **BY)
    assert (whole["name"], whole["notes"], whole["size"]) == ("Ada", "Seen twice", 96)
    assert [one["notes"] for one in whole["absorbed"]] == ["Soon merged"]
    standing = browse.resolve_identities(store, name, sorted(set(homes.values())), **BY)
    assert {one["current_id"] for one in standing} == {homes["f0"]}

    recluster(rollback_to=first["id"], between=follow)
    assert membership(bolt, name) == homes == copy
    assert browse.get_identity(store, name, homes["f95"], **BY)["notes"] == "Soon merged"
    assert problems(store, name) == []


def test_a_link_follows_its_faces_through_a_switch(store, bolt, name, recluster, small_batches):
    for collection in name, "other":
        load(store, collection, PAIRS)
    cluster(store, "other")
    recluster(APART)
    ends = [{"collection": one, "identity": membership(bolt, one)["f7"]} for one in (name, "other")]
    make_link(store, *ends, bool, **BY)
    for threshold in ALL_ONE, APART:
        recluster(threshold)
        drawn = bolt("MATCH (i {collection: $name})-[:SAME_PERSON]-(j) RETURN i:Identity, i.id, j.id", name=name)
        assert drawn == [[True, membership(bolt, name)["f7"], ends[1]["identity"]]]


def test_reads_wait_for_a_switch_of_more_identities_than_one_commit_takes(
    store, bolt, name, recluster, small_batches, monkeypatch
):
    load(store, name, PAIRS)
    recluster(ALL_ONE)
    monkeypatch.setattr(steps, "AT_ONCE", 5)
    monkeypatch.setattr(switching, "_A_BATCH", 5)
    with ThreadPoolExecutor() as pool:
        held = []

        def read_if_torn():
            if read_collection(store, name).publishing:
                held.append(pool.submit(browse.list_identities, store, name, **BY))

        recluster(APART, read_if_torn)
        assert len(held) > 3 and {tuple(one["size"] for one in read.result().items) for read in held} == {(8,) * 12}
    assert problems(store, name) == []


class Meddler:
    """Does what people and cameras do, at random."""

    def __init__(self, deps, bolt, name, seed):
        self.deps, self.bolt, self.name, self.chance = deps, bolt, name, random.Random(seed)
        self.decisions, self.done, self.added = [], Counter(), 0

    def __call__(self):
        if self.chance.random() < 0.5:
            return
        action = self.chance.choice([self.decide, self.decide, self.undo, self.name_one, self.post, self.erase])
        try:
            with suppress(Conflict, InvalidInput):
                action(membership(self.bolt, self.name))
                self.done[action.__name__] += 1
        except Unavailable:
            assert read_collection(self.deps, self.name).switching, "only a switch holds a writer up"
        as_read(self.deps, self.name)

    def decide(self, homes):
        a, b = self.chance.sample(sorted(homes), 2)
        kind, given = self.chance.choice(
            [
                ("same", {"faces": [a, b]}),
                ("different", {"faces": [a, f"f{int(a[1:]) ^ 8}" if f"f{int(a[1:]) ^ 8}" in homes else b]}),
                ("reject", {"faces": [a], "identities": [homes[a] or ""]}),
                ("confirm", {"identities": [homes[a] or ""]}),
                ("ignore", {"faces": [a]}),
            ]
        )
        if all(given.get("identities", [True])):
            self.decisions.append(decide(self.deps, self.name, kind, **given, **BY)["id"])

    def undo(self, _):
        if self.decisions:
            undo(self.deps, self.name, self.chance.choice(self.decisions), **BY)

    def name_one(self, homes):
        if identity := self.chance.choice(list(homes.values())):
            edit_identity(self.deps, self.name, identity, {"name": f"Name {self.chance.randrange(99)}"}, **BY)

    def post(self, _):
        near = PAIRS[self.chance.randrange(96)] + np.random.default_rng(self.added).normal(0, 0.01, 64)
        load(self.deps, self.name, [near], first=1000 + self.added, live=True)
        self.added += 1
        settle(self.deps, self.name)

    def erase(self, homes):
        if read_collection(self.deps, self.name).moving:  # any sooner, and the run would begin again
            erasure.erase_face(self.deps, self.name, self.chance.choice(sorted(homes)), **BY)


@pytest.mark.parametrize("seed", range(1, 1 + int(os.environ.get("TEST_HISTORIES", 1))))
def test_what_is_done_during_a_run_lasts_and_the_run_still_has_its_way(
    store, bolt, name, recluster, small_batches, monkeypatch, seed
):
    monkeypatch.setattr(consistency, "PATIENCE_SECONDS", 0.2)
    load(store, name, PAIRS)
    meddler = Meddler(store, bolt, name, seed)
    for threshold in (APART, TOGETHER, APART, ALL_ONE)[seed % 2 :]:
        posted = meddler.added
        recluster(threshold, meddler, stages=("survey", "match ids", "score", "publish", "write scores", "write edges"))
        assert problems(store, name) == []
        assert_sound(bolt, name)
        early = {face for face in membership(bolt, name) if int(face[1:]) < 1000 + posted}
        result = {group & early for group in groups(membership(bolt, name))} - {frozenset()}
        recluster(threshold)
        assert {group & early for group in groups(membership(bolt, name))} - {frozenset()} == result
    assert meddler.done.total() > 10


def test_a_decision_across_two_unwritten_groups_holds_in_the_new_identities(
    store, bolt, name, recluster, small_batches
):
    load(store, name, PAIRS)
    recluster(APART)
    made = []
    recluster(TOGETHER, lambda: made or made.append(decide(store, name, "same", faces=["f0", "f95"], **BY)))
    sizes = Counter(membership(bolt, name).values())
    assert sorted(sizes.values()) == [16, 16, 16, 16, 32] and sizes[membership(bolt, name)["f0"]] == 32
    undo(store, name, made[0]["id"], **BY)
    assert sorted(Counter(membership(bolt, name).values()).values()) == [16] * 6


def test_a_read_that_never_finds_a_quiet_moment_makes_the_writers_wait(store, name):
    load(store, name, PAIRS[:2])
    tries = []

    def land():
        with locked(store, name) as (tx, collection):
            consistency.land_whole(store, tx, collection)

    def read(tx, _):
        tries.append(pool.submit(land))
        with suppress(TimeoutError):
            tries[-1].result(0.5)
        return tries[-1].done()

    with ThreadPoolExecutor() as pool:
        assert stable_read(store, name, read) is False
    assert 3 <= len(tries) <= 4


def test_a_commit_whose_writer_died_does_not_hold_reads_for_good(store, name, monkeypatch):
    monkeypatch.setattr(consistency, "_LANDING_SECONDS", 0.05)
    load(store, name, PAIRS[:2])
    with store.graph.write() as tx:
        queries.core.begin_landing(tx, name)
    assert len(faces.find_faces(store, name, **BY).items) == 2
    with store.graph.read() as tx:
        assert queries.core.reading_point(tx, name)[:2] == (1, 1)


@pytest.mark.long
def test_the_network_outlasts_a_switch_and_an_erasure_finds_it_wherever_faces_have_gone(
    store, bolt, name, recluster, small_batches
):
    def links():
        return len(bolt("MATCH (:Identity)-[link:APPEARS_WITH]->(:Identity) RETURN link"))

    # Videos, since a run would keep apart those who share a photo.
    load(store, name, PAIRS, metadata=[{"media": f"{row % 8}.mp4"} for row in range(len(PAIRS))])
    recluster(APART)
    request_network(store, name, **BY)
    work(store)
    assert links() == 12 * 11 / 2
    for threshold in ALL_ONE, APART, TOGETHER:
        recluster(threshold)
        assert links() == 66
    # No worker is there to build it again. The identity's faces were two people's when it was built.
    erasure.erase_identity(store, name, membership(bolt, name)["f0"], **BY)
    assert links() == 10 * 9 / 2
    work(store)
    assert (links(), problems(store, name)) == (5 * 4 / 2, [])
