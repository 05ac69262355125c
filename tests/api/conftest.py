import pytest

from web import serving


@pytest.fixture(scope="session")
def api(deps):
    """The real server. `api.reader`, `.analyst`, `.editor`, `.admin` and `.anonymous` are httpx clients of /api/v1."""
    with serving(deps) as served:
        yield served
