import re
import secrets
from contextlib import ExitStack
from types import SimpleNamespace
from urllib.parse import quote

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from facegraph.services.access import create_token
from platform_data import load, membership, run
from servers import need_program
from shared_data import people
from web import serving

PATIENCE_MS = 120_000
SIZES = [60, 5, 4, 3]


@pytest.fixture(scope="session")
def site(deps):
    with serving(deps) as served:
        yield served


@pytest.fixture(scope="module")
def chromium():
    program = need_program("chromium")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visitor(chromium, site):
    """A browser that is not signed in. A script error, a breach of the content policy or an outside request fails."""
    with chromium.new_context(base_url=site.url) as context:
        context.set_default_timeout(PATIENCE_MS)
        page, faults = context.new_page(), []
        ours = (site.url, f"blob:{site.url}", "data:")
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda request: request.url.startswith(ours) or faults.append(request.url))
        page.on("response", lambda response: response.status == 500 and faults.append(response.url))
        yield page
    assert faults == []


@pytest.fixture
def signed_in(deps, site):
    """Makes a plain HTTP client with a session. Its `csrf` goes into forms. The options are create_token's."""
    with ExitStack() as closing:

        def sign_in(role, **options):
            client = closing.enter_context(httpx.Client(base_url=site.url, timeout=120, trust_env=False, verify=False))

            def csrf(url):
                return re.search('name="csrf_token" value="(.*?)"', client.get(url).text)[1]

            client.token = create_token(deps, role, **options, actor="test")
            form = {"token": client.token["token"], "csrf_token": csrf("/ui/sign-in")}
            assert client.post("/ui/sign-in", data=form).status_code == 303
            client.csrf = csrf("/ui/")
            return client

        yield sign_in


@pytest.fixture
def editor(visitor, signed_in, site):
    cookies = signed_in("editor", name="desk 4").cookies
    visitor.context.add_cookies([{"name": name, "value": value, "url": site.url} for name, value in cookies.items()])
    return visitor


@pytest.fixture(scope="session")
def clustered(deps, cypher, workers):
    """Makes a collection of four made-up people. Their `ids` go from the largest down."""

    def make(name, ids=None, metadata=None):
        vectors, _ = people(SIZES, spread=0.03)
        load(deps, name, vectors, ids, metadata)
        done = run(deps, name, method="components", threshold=0.8)
        homes = membership(cypher, name)
        return SimpleNamespace(
            name=name,
            url=f"/ui/collections/{quote(name, safe='')}",
            ids=list(dict.fromkeys(homes.values())),
            homes=homes,
            vectors=vectors,
            run=done["id"],
        )

    return make


@pytest.fixture
def case(clustered, name):
    return clustered(name)


@pytest.fixture(scope="session")
def archive(clustered):
    """For tests that change nothing. The first five faces share a photo each with the second person's."""
    seen = [{"media": f"gate/{day}.jpg", "taken_at": f"2024-03-{9 - day:02}", "place": "Quay"} for day in range(5)]
    return clustered(f"archive {secrets.token_hex(4)}", metadata=seen + [{}] * 55 + seen + [{}] * 7)
