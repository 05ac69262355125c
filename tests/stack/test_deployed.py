"""An outside Neo4j and Redis: as docker-compose.yml sets them up, and under `facegraph up`."""

import json
from contextlib import ExitStack

import httpx
import numpy as np
import psutil
import pytest

from facegraph.stack import processes
from facegraph.stack.jars import NEO4J_VERSION
from facegraph.stack.neo4j_server import SHARED_CONFIGURATION
from servers import Stack, free_port, running_stack, started, wait_until
from shared_data import people
from stack.compose import PASSWORDS, Deployment, compose_config, neo4j_configuration

CLUSTER = ("--method", "infomap", "--threshold", "0.5")


@pytest.fixture(scope="module")
def deployment(tmp_path_factory):
    return Deployment(tmp_path_factory.mktemp("compose"))


@pytest.fixture(scope="module")
def servers(deployment):
    with started(deployment.broker()) as broker, started(deployment.neo4j()) as neo4j:
        yield broker, neo4j


@pytest.fixture
def faces(tmp_path):
    np.save(tmp_path / "faces.npy", people([6, 5, 4])[0])
    return tmp_path / "faces.npy"


def identity_sizes(stack, api_url, collection):
    token = stack.run("token", "create", "--role", "reader").stdout.strip()
    answer = httpx.get(
        f"{api_url}/api/v1/collections/{collection}/identities",
        headers={"Authorization": f"Bearer {token}"},
        trust_env=False,
    )
    return sorted(identity["size"] for identity in answer.raise_for_status().json()["items"])


def end(process):
    """As a container ends: nothing in it is left."""
    if process.poll() is None:
        parent = psutil.Process(process.pid)
        processes.stop([parent, *parent.children(recursive=True)], 0)


@pytest.mark.parametrize("missing", PASSWORDS)
def test_there_is_no_default_password(tmp_path, missing):
    result = compose_config(tmp_path, **{name: value for name, value in PASSWORDS.items() if name != missing})
    assert result.returncode and "docs/deploying.md" in result.stderr


def test_no_service_is_root_unwatched_or_open_to_the_network(deployment):
    for name, service in deployment.services.items():
        assert service["user"].partition(":")[0] not in ("", "0", "root")
        assert "healthcheck" in service or name == "migrate"
        assert all("127.0.0.1" in str(port) for port in service.get("ports", []))
    for scalable in ("worker", "quick-worker", "photo-worker"):
        assert not {"ports", "container_name"} & set(deployment.services[scalable])


def test_its_neo4j_is_guarded_as_the_private_one_is(deployment):
    service = deployment.services["neo4j"]
    assert SHARED_CONFIGURATION.items() <= neo4j_configuration(service).items()
    assert NEO4J_VERSION.startswith(service["image"].removeprefix("neo4j:").removesuffix("-community"))


@pytest.mark.long
def test_its_commands_and_settings_do_the_main_job(deployment, servers, faces):
    assert deployment.is_healthy("broker")
    assert deployment.start("migrate").wait() == 0, (deployment.folder / "migrate.log").read_text()
    assert not deployment.is_healthy("api") and not deployment.is_healthy("worker")
    stack = deployment.command_line("api")
    stack.run("import", faces, "-c", "compose")
    no_worker = stack.run("run", "-c", "compose", *CLUSTER, check=False, timeout=60)
    assert no_worker.returncode == 1 and "worker" in no_worker.stderr
    with ExitStack() as running:
        for name in set(deployment.services) - {"neo4j", "broker", "migrate"}:
            running.callback(end, deployment.start(name))
        wait_until(lambda: stack.status()["up"] and deployment.is_healthy("api"), what="the services")
        assert deployment.is_healthy("worker")
        stack.run("run", "-c", "compose", *CLUSTER)
        assert identity_sizes(stack, f"http://127.0.0.1:{deployment.ports['api']}", "compose") == [4, 5, 6]
    assert (deployment.folder / "keys" / "key").stat().st_mode & 0o077 == 0


@pytest.mark.long
def test_up_uses_an_outside_neo4j_and_redis_and_leaves_them_running(deployment, servers, faces):
    given = deployment.command_line("api").env
    names = ("NEO4J_URI", "NEO4J_PASSWORD", "BROKER_URL", "KEY_FILE", "LEDGER")
    outside = {f"FACEGRAPH_{name}": given[f"FACEGRAPH_{name}"] for name in names}
    home = deployment.folder / "data"
    with running_stack(home, **outside):
        stack = Stack(home)  # a shell that lacks the variables
        report = stack.status()
        assert report["up"] and report["pids"]["neo4j"] is None
        assert report["neo4j_uri"] == outside["FACEGRAPH_NEO4J_URI"]
        assert not [password for password in PASSWORDS.values() if password in json.dumps(report)]
        stack.run("import", faces, "-c", "outside")
        stack.run("run", "-c", "outside", *CLUSTER)
        assert identity_sizes(stack, report["api_url"], "outside") == [4, 5, 6]
    assert [server.process.poll() for server in servers] == [None, None]
    assert not (home / "neo4j").exists() and not (home / "broker.sqlite").exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("variable", "url", "named"),
    [("BROKER_URL", "redis://127.0.0.1:{}/0", "broker"), ("NEO4J_URI", "bolt://127.0.0.1:{}", "Neo4j")],
)
@pytest.mark.long
def test_up_names_an_outside_service_that_is_down(tmp_path, variable, url, named):
    settings = {f"FACEGRAPH_{variable}": url.format(free_port()), "FACEGRAPH_NEO4J_PASSWORD": "any-password"}
    stack = Stack(tmp_path, **settings)
    try:
        result = stack.run("up", check=False, timeout=60)
    finally:
        left = stack.run("down").stdout
    assert result.returncode == 1 and named in result.stderr and "Traceback" not in result.stderr
    assert "was not running" in left
    assert not (tmp_path / "remembered.json").exists()
