"""One real Neo4j and one pair of real Celery workers serve the whole test run. Each test has its own collection."""

import os
import secrets
from contextlib import closing

import pytest

from facegraph.services.core import open_deps
from facegraph.settings import Settings
from photo_models import PUBLISHED
from receivers import HOST
from servers import Stack, local_neo4j, processes, wait_until
from web import serving

pytest_plugins = [
    "fixtures.cases",
    "fixtures.commands",
    "fixtures.outside_services",
    "fixtures.own_store",
    "fixtures.photos",
]


@pytest.fixture(scope="session")
def neo4j_server(tmp_path_factory):
    with local_neo4j(tmp_path_factory.mktemp("neo4j")) as server:
        yield server


@pytest.fixture(scope="session")
def settings(neo4j_server, tmp_path_factory):
    return Settings(
        **{name: field.default for name, field in Settings.model_fields.items() if field.default is None}
        | {"neo4j_uri": neo4j_server.uri, "neo4j_password": neo4j_server.password, "models": PUBLISHED},
        home=tmp_path_factory.mktemp("home"),
        lease_seconds=10,
        webhook_hosts=HOST,
    )


@pytest.fixture(scope="session")
def deps(settings):
    from facegraph.services.startup import prepare_store

    with closing(open_deps(settings)) as opened:
        prepare_store(opened)
        yield opened


@pytest.fixture(scope="session")
def cli(deps, neo4j_server):
    """The command line in processes of its own, aimed at the same store as `deps`."""
    return Stack(
        deps.home.path,
        FACEGRAPH_NEO4J_URI=neo4j_server.uri,
        FACEGRAPH_NEO4J_PASSWORD=neo4j_server.password,
        FACEGRAPH_LEASE_SECONDS=deps.settings.lease_seconds,
        FACEGRAPH_WEBHOOK_HOSTS=HOST,
        FACEGRAPH_MODELS=deps.settings.models,
    )


@pytest.fixture(scope="session")
def workers(deps, cli):
    """Both workers and the sweeper. Once started they stay, so no test may count on their absence."""
    from facegraph.services.operations import health

    commands = ("worker", "--queue", "work"), ("worker", "--queue", "quick"), ("sweeper",)
    with processes(cli, *commands) as started:
        wait_until(lambda: all(health(deps)["workers"].values()), what=f"the workers; see {cli.home}/processes.log")
        yield started


@pytest.fixture(scope="session")
def api(deps):
    """The real server. `api.reader`, `.analyst`, `.editor`, `.admin` and `.anonymous` are httpx clients of /api/v1."""
    with serving(deps) as served:
        yield served


@pytest.fixture(scope="session")
def compiled_methods():
    """Keeps the tests that compile the clustering methods in one process, so that numba does it once."""


@pytest.fixture
def name():
    """A collection name that no other test uses."""
    return f"case-{secrets.token_hex(4)}"


@pytest.fixture(scope="session")
def cypher(deps):
    """Runs any Cypher on the plain driver, and gives the rows as lists."""

    def run(query, **parameters):
        return [list(record) for record in deps.graph.driver.execute_query(query, parameters).records]

    return run


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="Leave out slow tests, and any with a server or a download.")
    parser.addoption("--long", action="store_true", help="Also run the tests that CI has no time for.")


def _is_quick(item):
    # The fixtures that start a server or a browser, or fetch a model. Those that build on them need no mention.
    servers = {"neo4j_server", "own_neo4j", "redis", "stack", "servers", "ports", "chromium", "minio"}
    downloads = {"sface_model", "dlib_model", "onnx_model", "model", "_models"}
    return (servers | downloads).isdisjoint(item.fixturenames) and not item.get_closest_marker("slow")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """A file's tests stay in one process, and so do all that share a costly second Neo4j or compile the methods."""
    if config.getoption("quick"):
        config.hook.pytest_deselected(items=[item for item in items if not _is_quick(item)])
        items[:] = filter(_is_quick, items)
    costly = ("compiled_methods", "own_neo4j")
    shares = {item.path: fixture for fixture in costly for item in items if fixture in item.fixturenames}
    for item in items:
        if item.get_closest_marker("long") and not (config.getoption("long") or "FAULT_ROUNDS" in os.environ):
            item.add_marker(pytest.mark.skip(reason="It runs with --long."))
        item.add_marker(pytest.mark.xdist_group(shares.get(item.path, item.path.stem)))


def pytest_configure():
    for variable in [name for name in os.environ if name.startswith(("FACEGRAPH_NEO4J_", "FACEGRAPH_BROKER_"))]:
        del os.environ[variable]  # it could aim a test at someone's real data
