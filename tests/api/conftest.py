import secrets
from types import SimpleNamespace

import numpy as np
import pytest

from platform_data import load, membership, run, settled
from web import serving

SIZES = (12, 7, 7, 4, 3, 2, 2, 1, 1, 1)


@pytest.fixture(scope="session")
def api(deps):
    """The real server. `api.reader`, `.analyst`, `.editor`, `.admin` and `.anonymous` are httpx clients of /api/v1."""
    with serving(deps) as served:
        yield served


@pytest.fixture(scope="session")
def make_case(deps, workers, cypher):
    """Makes a clustered collection of people with SIZES faces each. Face fN is of the person `person[N]`."""

    def make():
        name, random = f"case-{secrets.token_hex(4)}", np.random.default_rng(0)
        person = np.repeat(np.arange(len(SIZES)), SIZES)
        vectors = np.eye(32)[person] + random.normal(0, 0.03, (len(person), 32))
        metadata = [{"person": int(who), "media": f"photos/{row % 5}.jpg"} for row, who in enumerate(person)]
        load(deps, name, vectors, metadata=metadata)
        done = run(deps, name, method="components", threshold=0.7)
        settled(cypher, name)
        homes = membership(cypher, name)
        ids = [homes[f"f{sum(SIZES[:who])}"] for who in range(len(SIZES))]
        return SimpleNamespace(
            name=name, vectors=vectors, person=person, sizes=SIZES, homes=homes, ids=ids, run=done["id"]
        )

    return make


@pytest.fixture(scope="session")
def case(make_case):
    """Shared, so for reading only."""
    return make_case()


@pytest.fixture
def own_case(make_case):
    return make_case()
