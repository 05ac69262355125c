"""One private stack through its whole life. A start takes many seconds, so the tests share it, in order."""

import json
import os
import signal
import socket
import subprocess
from pathlib import Path

import httpx
import neo4j
import numpy as np
import psutil
import pytest

from facegraph.home import Home
from facegraph.settings import Settings
from facegraph.stack import processes
from servers import running_stack, wait_until
from shared_data import people

PARTS = ("neo4j", "worker", "quick_worker", "photo_worker", "sweeper", "api")


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    with running_stack(tmp_path_factory.mktemp("lifecycle") / "my hôme", PATH="", JAVA_HOME="") as stack:
        stack.first = stack.status()
        yield stack


@pytest.fixture(scope="module")
def saved(stack):
    """The answer of a first run, which must outlive all that follows."""
    np.save(stack.home.parent / "faces.npy", people([6, 5, 4])[0])
    stack.run("import", stack.home.parent / "faces.npy", "-c", "case")
    stack.run("run", "-c", "case", "--method", "infomap", "--threshold", "0.5")
    identities = identity_of_each_face(stack)
    assert (len(identities), len(set(identities.values()))) == (15, 3)
    return identities


def query(stack, text, /, **parameters):
    login = stack.first["neo4j_user"], Path(stack.first["neo4j_password_file"]).read_text()
    with neo4j.GraphDatabase.driver(stack.first["neo4j_uri"], auth=login) as driver, driver.session() as session:
        return session.run(text, parameters).values()


def identity_of_each_face(stack):
    return dict(query(stack, "MATCH (f:Face)-[:MEMBER_OF]->(i:Identity) RETURN f.id, i.id"))


def family(stack):
    """Found by descent and not by the mark that `down` goes by, so that a process without it would show."""
    supervisor = psutil.Process(json.loads((stack.home / "run" / "state.json").read_text())["pids"]["supervisor"])
    return [supervisor, *supervisor.children(recursive=True)]


def alive(found):
    return [one for one in found if one.is_running() and one.status() != psutil.STATUS_ZOMBIE]


def assert_as_before(stack, saved):
    now = stack.status()
    assert now["up"], now["problems"]
    assert (now["api_url"], now["neo4j_uri"]) == (stack.first["api_url"], stack.first["neo4j_uri"])
    assert identity_of_each_face(stack) == saved
    return now


def test_up_returns_when_all_is_ready_and_is_harmless_twice(stack):
    assert stack.first["up"] and all(stack.first["pids"][part] for part in PARTS)
    assert httpx.get(f"{stack.first['api_url']}/readyz", trust_env=False).status_code == 200
    said = stack.run("up").stdout
    assert stack.first["api_url"] in said
    assert all(f"{part} {pid}" in said for part, pid in stack.first["pids"].items())


def test_a_running_stack_is_not_started_again_in_another_way(stack):
    assert "already running" in stack.run("up", "--foreground", check=False).stderr
    moved = subprocess.run(
        stack.command("up"), env={**stack.env, "FACEGRAPH_VAULT": str(stack.home / "other")}, capture_output=True
    )
    assert moved.returncode and b"running with another FACEGRAPH_VAULT" in moved.stderr


def test_only_bolt_and_the_api_listen_and_only_on_loopback(stack):
    listening = {
        (one.laddr.ip.removeprefix("::ffff:"), one.laddr.port)
        for process in family(stack)
        for one in process.net_connections()
        if one.status == psutil.CONN_LISTEN
    }
    assert listening == {("127.0.0.1", httpx.URL(stack.first[name]).port) for name in ("api_url", "neo4j_uri")}


def test_secrets_are_their_owners_alone(stack, saved):
    secrets = list((stack.home / "secrets").iterdir())
    assert {path.name for path in secrets} == {"key", "neo4j-password"}
    assert [path.stat().st_mode & 0o077 for path in (stack.home, stack.home / "secrets", *secrets)] == [0] * 4
    seen = " ".join(str([process.cmdline(), process.environ()]) for process in family(stack))
    seen += " ".join(path.read_text() for path in (stack.home / "logs").iterdir())
    assert not [path.name for path in secrets if path.read_text() in seen]


def test_load_csv_reaches_no_file_and_no_address(stack, tmp_path):
    load = "LOAD CSV FROM $url AS row RETURN row"
    (tmp_path / "private.csv").write_text("a,b\n")
    with pytest.raises(neo4j.exceptions.Neo4jError, match="allow_csv_import_from_file_urls"):
        query(stack, load, url=(tmp_path / "private.csv").as_uri())
    with socket.create_server(("127.0.0.1", 0)) as server:
        with pytest.raises(neo4j.exceptions.Neo4jError, match="cypher_ip_blocklist"):
            query(stack, load, url=f"http://127.0.0.1:{server.getsockname()[1]}/a.csv")
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_a_greedy_query_fails_alone(stack):
    with pytest.raises(neo4j.exceptions.Neo4jError, match=r"db\.memory\.transaction\.max"):
        query(stack, "UNWIND range(1, 100000000) AS i RETURN size(collect($text + i))", text="x" * 10_000)
    assert query(stack, "RETURN 1") == [[1]]


def test_killed_parts_come_back_and_leave_no_orphan(stack, saved):
    killed = [psutil.Process(stack.first["pids"][part]) for part in ("worker", "api")]
    old = [*killed, *killed[0].children()]
    for process in killed:
        process.kill()
    stack.run("up")
    assert assert_as_before(stack, saved)["pids"]["supervisor"] == stack.first["pids"]["supervisor"]
    assert not alive(old)


@pytest.mark.long
def test_neo4j_comes_back_from_a_query_that_the_guard_lets_fill_its_heap(stack, saved):
    result = stack.run("cypher", "WITH 10 ^ 9 AS n RETURN size([i IN range(1, toInteger(n)) | i + 1])", check=False)
    assert "very large value" in result.stderr
    wait_until(lambda: stack.status()["up"])
    assert assert_as_before(stack, saved)["pids"]["neo4j"] != stack.first["pids"]["neo4j"]


@pytest.mark.long
def test_up_recovers_from_a_killed_supervisor_and_neo4j_and_down_leaves_nothing(stack, saved):
    old = family(stack)
    neo4j_pid = stack.status()["pids"]["neo4j"]
    old[0].kill()
    os.kill(neo4j_pid, signal.SIGKILL)
    wait_until(lambda: not alive(old[:1]))
    assert "supervisor has died" in stack.status()["problems"][0]
    stack.run("up")
    assert_as_before(stack, saved)
    assert not alive(old)

    new = family(stack)
    stack.run("down")
    assert not alive(new)
    assert not processes.find(Home(Settings(home=stack.home)))


@pytest.mark.long
def test_with_the_stack_down_a_command_says_so(stack):
    stack.run("down")
    for command in (["status"], ["cypher", "RETURN 1"]):
        result = stack.run(*command, check=False, timeout=60)
        assert result.returncode == 1 and "facegraph up" in result.stderr and "Traceback" not in result.stderr


@pytest.mark.long
def test_the_foreground_serves_the_same_data_until_sigterm(stack, saved):
    stack.run("down")
    with subprocess.Popen(stack.command("up", "--foreground"), env=stack.env, stderr=subprocess.PIPE) as service:
        try:
            assert any(b'"Started"' in line for line in service.stderr)
            assert identity_of_each_face(stack) == saved
            started = family(stack)
            assert started[0].pid == service.pid
        finally:
            service.terminate()
            service.communicate()
    assert service.returncode == 0
    assert not alive(started)
