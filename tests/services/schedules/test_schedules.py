from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from facegraph.services import schedules
from facegraph.services.core import next_time
from facegraph.services.corrections import decide, edit_identity
from facegraph.services.erasure import erase_face
from facegraph.services.history import News
from facegraph.services.jobs import await_job
from facegraph.services.runs import get_run, list_runs
from facegraph.services.schedules import firing
from facegraph.services.webhooks.messages import message_for
from platform_data import ACTOR, membership, run
from servers import wait_until
from web import everything, path


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


class Nightly:
    """A daily schedule that the real sweeper will not reach, with a clock of its own."""

    def __init__(self, deps, name):
        self.deps, self.name, self.now = deps, name, datetime.now(UTC)
        fields = {"cron": f"0 {(self.now.hour + 12) % 24} * * *"}
        self.id = schedules.create_schedule(deps, name, fields, actor=ACTOR)["id"]

    def read(self):
        return schedules.get_schedule(self.deps, self.name, self.id)

    def fire(self, days=1, sweepers=1):
        self.now += timedelta(days=days)
        with ThreadPoolExecutor(sweepers) as pool:
            list(pool.map(lambda _: firing.fire_due(self.deps, self.now), range(sweepers)))
        return self.read()

    def run(self):
        """The run that the next night asks for, once it has ended or waits."""
        run_id = self.fire()["last_run"]
        await_job(self.deps, run_id)
        return get_run(self.deps, self.name, run_id)


@pytest.fixture
def nightly(deps, case):
    schedule = Nightly(deps, case.name)
    yield schedule
    schedules.remove_schedule(deps, case.name, schedule.id, actor=ACTOR)


@pytest.mark.parametrize(
    ("cron", "zone", "after", "expected"),
    [
        ("0 3 * * *", "Europe/Paris", "2025-01-10T12:00", "2025-01-11T02:00"),
        ("0 3 * * *", "Europe/Paris", "2025-07-10T12:00", "2025-07-11T01:00"),
        ("30 2 * * *", "Europe/Paris", "2025-03-29T12:00", "2025-03-30T01:00"),  # 02:30 is skipped that night
        ("30 2 * * *", "Europe/Paris", "2025-10-26T00:30", "2025-10-27T01:30"),  # and comes twice in this one
        ("30 2 * * *", "Europe/Paris", "2025-10-26T01:10", "2025-10-27T01:30"),
        ("*/15 * * * * *", "UTC", "2025-01-01T00:00", "2025-01-01T00:00:15"),
        ("@weekly", "Asia/Kolkata", "2025-01-01T00:00", "2025-01-04T18:30"),
    ],
)
def test_a_cron_line_follows_its_time_zone(cron, zone, after, expected):
    assert next_time(cron, zone, utc(after)) == utc(expected)


def test_it_fires_once_for_many_sweepers_and_many_missed_nights_then_skips(deps, case, nightly):
    case.add("c9")
    fired = nightly.fire(days=5, sweepers=4)
    assert (fired["last_outcome"], fired["last_reason"]) == ("queued", None), "a second firing would have skipped"
    assert timedelta(0) < fired["due_at"] - nightly.now < timedelta(days=1)
    assert await_job(deps, fired["last_run"])["status"] == "succeeded"
    assert nightly.fire(days=0) == fired

    skipped = nightly.fire()
    assert skipped["last_outcome"] == "skipped" and fired["last_run"] in skipped["last_reason"]
    assert [one["schedule"] for one in list_runs(deps, case.name).items] == [nightly.id, None]
    decide(deps, case.name, "reject", faces=["a0"], actor=ACTOR)
    assert nightly.run()["id"] != fired["last_run"]


def test_the_sweeper_runs_after_enough_new_faces(api, deps, cypher, case):
    url = api.url + api.editor.post(path(case.name, "schedules"), json={"after_faces": 3}).headers["Location"]
    case.add("c8", "c9")
    firing.fire_due(deps)
    assert api.reader.get(url).json()["last_at"] is None
    case.add("z0")
    await_job(deps, wait_until(lambda: api.reader.get(url).json()["last_run"], what="the sweeper"))
    assert membership(cypher, case.name)["c9"] == case.c
    firing.fire_due(deps)
    assert len(list_runs(deps, case.name).items) == 2


def test_a_run_that_would_move_much_waits_for_approval(api, cypher, case, nightly):
    before = membership(cypher, case.name)
    api.editor.put(path(case.name), json={"threshold": 0.4})
    held = nightly.run()
    assert (held["status"], "3 of 15 faces" in held["reason"]) == ("awaiting_approval", True)
    assert membership(cypher, case.name) == before

    again = nightly.fire()
    assert (again["last_outcome"], again["last_run"]) == ("skipped", held["id"])
    assert f"{held['id']} waits for approval" in again["last_reason"]

    case.add("c9")
    newer = nightly.run()
    statuses = [one["status"] for one in everything(api.reader, path(case.name, "runs"))]
    assert statuses == ["awaiting_approval", "cancelled", "succeeded"]
    assert api.editor.post(path(case.name, "runs", newer["id"], "approve")).status_code == 202
    assert await_job(nightly.deps, newer["id"])["status"] == "succeeded"
    assert membership(cypher, case.name)["b0"] == case.a


def test_a_run_that_would_split_a_named_identity_waits_and_can_be_cancelled(api, deps, cypher, case, nightly):
    run(deps, case.name, threshold=0.4)
    edit_identity(deps, case.name, case.a, {"name": "Ada"}, actor=ACTOR)
    api.editor.put(path(case.name), json={"threshold": 0.8, "approval_share": 1})
    held = nightly.run()
    assert (held["status"], case.a in held["reason"]) == ("awaiting_approval", True)
    assert api.editor.post(path(case.name, "runs", held["id"], "cancel")).json()["status"] == "cancelled"
    assert membership(cypher, case.name)["b0"] == case.a


def test_a_held_run_shows_whom_it_would_move_with_named_and_confirmed_people_first(api, deps, command, case, nightly):
    def diff(*below, **query):
        return everything(api.reader, path(case.name, "runs", held["id"], "diff", *below), **query)

    edit_identity(deps, case.name, case.d, {"name": "Dee"}, actor=ACTOR)
    decide(deps, case.name, "confirm", identities=[case.e], actor=ACTOR)
    case.add("d9", "e9", "z0", "z1")
    api.editor.put(path(case.name), json={"threshold": 0.4})
    cursor = api.reader.get("/changes?cursor=now").json()["next_cursor"]
    held = nightly.run()
    told = [
        item
        for item in api.reader.get("/changes", params={"cursor": cursor}).json()["items"]
        if item["id"] == held["id"]
    ]
    assert [message_for(News(case.name, [item | {"at": datetime.now(UTC)}], {}))["type"] for item in told] == [
        "run.held"
    ]

    found = {item["id"]: item for item in diff(limit=2)}
    assert set(list(found)[:2]) == {case.d, case.e} and set(list(found)[2:]) == {case.a, case.b, "new-1"}
    assert (found[case.d]["name"], found[case.e]["confirmed"], found[case.a]["confirmed"]) == ("Dee", True, False)
    assert [found[case.b][key] for key in ("change", "size_before", "size_after")] == ["merged", 3, 0]
    assert found[case.a]["samples"] == {"kept": ["a0", "a1", "a2"], "gained": ["b0", "b1", "b2"], "lost": []}
    assert [face["id"] for face in diff("faces", limit=3)] == ["b0", "b1", "b2", "d9", "e9", "z0", "z1"]

    erase_face(deps, case.name, "b0", actor=ACTOR)
    after = {item["id"]: item for item in diff()}[case.a]
    assert (after["size_after"], after["samples"]["gained"]) == (7, ["b1", "b2"])
    assert "Dee" in command("diff", held["id"], "-c", case.name)


def test_asking_three_times_at_once_starts_one_run(api, case):
    case.add("c9")
    with ThreadPoolExecutor(3) as pool:
        asked = list(pool.map(lambda _: api.editor.post(path(case.name, "runs")).json()["id"], range(3)))
    assert len(set(asked)) == 1


def test_an_overdue_schedule_is_reported(api, deps, name):
    api.editor.put(path(name))
    schedule = Nightly(deps, name)

    def overdue(seconds):
        found = firing.overdue(deps, schedule.read()["due_at"] + timedelta(seconds=seconds))
        return [one["id"] for one in found if one["collection"] == name]

    assert (overdue(30), overdue(90)) == ([], [schedule.id])
    assert schedule.fire()["last_reason"] == "The collection has no faces."
    paused = schedules.change_schedule(deps, name, schedule.id, {"enabled": False}, actor=ACTOR)
    assert schedule.fire(days=3) == paused


def test_schedules_are_managed_over_rest(api, name):
    api.editor.put(path(name))
    created = api.editor.post(path(name, "schedules"), json={"cron": " 0  3 29 2 * ", "timezone": "europe/paris"})
    schedule, url = created.json(), api.url + created.headers["Location"]
    assert (created.status_code, schedule["cron"], schedule["timezone"]) == (201, "0 3 29 2 *", "Europe/Paris")
    assert schedule["due_at"][4:] == "-02-29T02:00:00+00:00"

    first = {"If-Match": created.headers["ETag"]}
    changed = api.editor.patch(url, json={"cron": None, "after_faces": 9}, headers=first).json()
    assert (changed["cron"], changed["due_at"], changed["after_faces"]) == (None, None, 9)
    assert api.editor.delete(url, headers=first).status_code == 412
    assert api.editor.patch(url, json={"after_faces": None}).status_code == 422
    assert everything(api.reader, path(name, "schedules")) == [changed]
    assert [api.editor.delete(url).status_code for _ in range(2)] == [204, 404]


def test_a_bad_rule_is_named_and_stores_nothing(api, name):
    api.editor.put(path(name))
    for body, word in [
        ({"cron": "61 * * * *"}, "61 * * * *"),
        ({"cron": "0 3 * *"}, "0 3 * *"),
        ({"cron": "0 0 30 2 *"}, "0 0 30 2 *"),
        ({"cron": "*/0 * * * *"}, "*/0"),
        ({"cron": "² * * * *"}, "²"),
        ({"cron": "@reboot"}, "@reboot"),
        ({"cron": "@daily", "timezone": "Mars/Olympus"}, "Mars/Olympus"),
        ({"after_faces": 0}, "after_faces"),
        ({}, "cron"),
    ]:
        response = api.editor.post(path(name, "schedules"), json=body)
        assert (response.status_code, word in response.json()["detail"]) == (422, True), response.text
    assert everything(api.reader, path(name, "schedules")) == []


def test_schedules_are_managed_by_command(api, command, name):
    api.editor.put(path(name))
    id_ = command("schedule", "add", "-c", name, "--cron", "@yearly", "--after-faces", 50).strip()
    (changed,) = command("schedule", "change", id_, "-c", name, "--pause", "--clear", "after-faces", "--json")
    assert (changed["enabled"], changed["due_at"], changed["after_faces"]) == (False, None, None)
    assert "@yearly" in command("schedule", "list", "-c", name)
    assert "'nightly'" in command("schedule", "add", "-c", name, "--cron", "nightly", fails=True)
    command("schedule", "remove", id_, "-c", name)
    assert command("schedule", "list", "-c", name, "--json") == []
