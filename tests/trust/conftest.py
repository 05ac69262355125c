"""These tests kill, empty and damage their store, so they have a Neo4j of their own."""

import runpy
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from facegraph.errors import Unavailable
from facegraph.services.core import open_deps
from facegraph.services.startup import prepare_store
from facegraph.settings import Settings
from servers import Stack, local_neo4j, local_redis, wait_until


@pytest.fixture(scope="session")
def own_neo4j(tmp_path_factory):
    with local_neo4j(tmp_path_factory.mktemp("trust")) as server:
        yield server


@pytest.fixture(scope="session")
def redis(tmp_path_factory):
    with local_redis(tmp_path_factory.mktemp("redis")) as server:
        yield server


@pytest.fixture(scope="session")
def empty_store(own_neo4j, tmp_path_factory):
    """Empties Neo4j, and gives the deps of a new home that uses it. `prepared` sets the store up, as `up` does."""
    unset = {name: None for name, field in Settings.model_fields.items() if field.default is None}

    def wiped(deps):
        try:
            with deps.graph.session() as session:
                return session.run("MATCH (n) DETACH DELETE n").consume()
        except Unavailable:
            return False

    def make(prepared=True, **settings):
        own_neo4j.start()
        address = {"neo4j_uri": own_neo4j.uri, "neo4j_password": own_neo4j.password}
        settings = Settings(**unset | address | settings, home=tmp_path_factory.mktemp("home"))
        deps = opened.enter_context(closing(open_deps(settings)))
        wait_until(lambda: wiped(deps), what="Neo4j")
        if prepared:
            prepare_store(deps)
        return deps

    with ExitStack() as opened:
        yield make


@pytest.fixture
def store(empty_store):
    return empty_store()


@pytest.fixture(scope="session")
def bolt(empty_store):
    """Runs any Cypher on the plain driver, and gives the rows as lists."""
    driver = empty_store(prepared=False).graph.driver

    def run(query, **parameters):
        with driver.session(database="neo4j") as session:
            return session.run(query, parameters).values()

    return run


@pytest.fixture(scope="session")
def command_line(own_neo4j):
    """Gives the command line for a store's home."""
    address = {"FACEGRAPH_NEO4J_URI": own_neo4j.uri, "FACEGRAPH_NEO4J_PASSWORD": own_neo4j.password}
    return lambda deps: Stack(deps.home.path, **address)


@pytest.fixture(scope="session")
def format_1():
    """The names in the script that builds the sample store."""
    return runpy.run_path(str(Path(__file__).parents[2] / "scripts" / "build_sample_store.py"))
