import json
import secrets
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import pytest
from click.testing import CliRunner

from facegraph.cli import main
from platform_data import load, membership, run, settled
from web import serving

SIZES = {"a": 5, "b": 3, "c": 4, "d": 2, "e": 1}


@pytest.fixture(scope="session")
def api(deps):
    with serving(deps) as served:
        yield served


@pytest.fixture(scope="session")
def command(cli):
    """Runs a command in this process, which spares a second of imports each time. With --json it gives the value."""
    env = {name: value for name, value in cli.env.items() if name.startswith("FACEGRAPH_")}

    def invoke(*words, fails=False):
        with patch("facegraph.logs.configure_logs"):  # it would aim this process's log at a stream that soon closes
            result = CliRunner().invoke(main, list(map(str, words)), env=env, catch_exceptions=False)
        assert bool(result.exit_code) == fails, result.output
        return result.stderr if fails else json.loads(result.stdout) if "--json" in words else result.stdout

    return invoke


@pytest.fixture(scope="session")
def make_case(deps, workers, cypher):
    """Makes a clustered collection of the people in SIZES, whose faces are a0, a1 and so on.

    a and b have a cosine of 0.6, so a run at the threshold 0.4 joins them. All others are strangers.
    """
    centres = dict(zip("abcdez", np.eye(32), strict=False))
    centres["b"] = 0.6 * centres["a"] + 0.8 * centres["b"]

    def vectors(ids):
        noise = [np.random.default_rng(list(id_.encode())).normal(0, 0.03, 32) for id_ in ids]
        return np.array([centres[id_[0]] for id_ in ids]) + noise

    def make(metadata=None):
        name = f"case-{secrets.token_hex(4)}"
        faces = [f"{person}{number}" for person, size in SIZES.items() for number in range(size)]
        load(deps, name, vectors(faces), faces, [(metadata or {}).get(face, {}) for face in faces])
        first = run(deps, name, method="components", threshold=0.8)
        settled(cypher, name)
        homes = membership(cypher, name)
        return SimpleNamespace(
            name=name,
            run=first["id"],
            vectors=vectors,
            add=lambda *ids, **how: load(deps, name, vectors(ids), list(ids), **how),
            **{person: homes[f"{person}0"] for person in SIZES},
        )

    return make


@pytest.fixture
def case(make_case):
    return make_case()
