"""TEST_BROWSER=firefox runs these tests in Firefox, and TEST_BROWSER=proxy behind a TLS proxy, under a path."""

import os
import re
import secrets
import shutil
import subprocess
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cache
from types import SimpleNamespace
from urllib.parse import quote

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from browser import press
from drawn_photos import store_album
from facegraph.services.access import create_token
from facegraph.services.core import put_collection, read_collection
from facegraph.services.jobs import await_job, list_jobs
from facegraph.services.schedules import create_schedule, remove_schedule
from platform_data import ACTOR, load, membership, run
from servers import Server, free_port, need_program, started, wait_until
from shared_data import people
from web import serving

PATIENCE_MS = 120_000
SIZES = [60, 5, 4, 3]
SCENES = [[0, 2], [0, 2], [0, 2], [0, 2], [0, 1, 2], [0], [1, 3], [1], [1, 4], [3], [3, 4], []]
PREFIX = "/tools/faces"
CADDYFILE = """{{
    admin off
    auto_https off
    ocsp_stapling off
    servers {{
        protocols h1 h2
    }}
}}
https://127.0.0.1:{port} {{
    bind 127.0.0.1
    tls {folder}/cert.pem {folder}/key.pem
    handle {prefix}/* {{
        reverse_proxy {upstream} {{
            header_up X-Forwarded-Prefix {prefix}
        }}
    }}
    respond 500
}}
"""


@pytest.fixture(scope="session")
def site(deps):
    with serving(deps) as served:
        yield served


@pytest.fixture(scope="session")
def proxy(deps, tmp_path_factory):
    """The address of the pages behind Caddy. Any request outside the prefix gets a 500."""
    folder, port = tmp_path_factory.mktemp("proxy"), free_port()
    options = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem -subj /CN=t"
    command = [need_program("openssl"), *options.split(), "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    with serving(replace(deps, settings=deps.settings.model_copy(update={"trusted_proxy": "127.0.0.1"}))) as served:
        (folder / "Caddyfile").write_text(
            CADDYFILE.format(port=port, folder=folder, prefix=PREFIX, upstream=served.url)
        )
        command = [need_program("caddy"), "run", "--adapter", "caddyfile", "--config", str(folder / "Caddyfile")]
        with started(Server(command, port, folder / "caddy.log", {"HOME": str(folder)})):
            yield f"https://127.0.0.1:{port}{PREFIX}"


@pytest.fixture(scope="module")
def launch():
    """Gives a browser by its name, and starts each only once."""
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:

        @cache
        def browser(name):
            if name == "firefox":  # the system's own, over WebDriver BiDi
                program = shutil.which("firefox") or need_program("firefox-esr")
                return playwright.firefox.launch(channel="moz-firefox", executable_path=program)
            program = shutil.which("chromium-headless-shell") or need_program("chromium")  # the same engine, for less
            return playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])

        yield browser


@pytest.fixture(scope="module")
def chromium(launch):
    return launch("chromium")


@pytest.fixture
def browse(launch, site, request):
    """Opens a page in chromium, in firefox or behind the proxy. `goto` takes a path below its `root`."""

    @contextmanager
    def opened(way, **options):
        root = request.getfixturevalue("proxy") if way == "proxy" else site.url
        browser = launch("firefox" if way == "firefox" else "chromium")
        with browser.new_context(ignore_https_errors=way == "proxy", **options) as context:
            context.set_default_timeout(PATIENCE_MS)
            page, faults = context.new_page(), []
            ours, goto = (root, "data:"), page.goto
            page.root, page.way = root, way
            page.goto = lambda url, **how: goto(root + url if url.startswith("/") else url, **how)
            page.on("pageerror", lambda error: faults.append(error))
            page.on(
                "console", lambda line: re.search("Content.Security.Policy", line.text) and faults.append(line.text)
            )
            page.on("request", lambda request: request.url.startswith(ours) or faults.append(request.url))
            page.on("response", lambda response: response.status == 500 and faults.append(response.url))
            yield page
        assert faults == []

    return opened


@pytest.fixture
def visitor(browse):
    """A browser that is not signed in. A script error, a breach of the content policy or an outside request fails."""
    with browse(os.environ.get("TEST_BROWSER", "chromium")) as page:
        yield page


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
    client = signed_in("editor", name="desk 4")
    visitor.token = client.token
    if visitor.way == "proxy":
        visitor.goto("/ui/sign-in")
        visitor.get_by_label("Token").fill(client.token["token"])
        press(visitor, "Enter")
    else:
        cookies = [{"name": name, "value": value, "url": site.url} for name, value in client.cookies.items()]
        visitor.context.add_cookies(cookies)
    return visitor


@pytest.fixture
def expire(cypher):
    """Ends a token's sessions, as time does."""
    query = "MATCH (s:Session)-->(:Token {id: $id}) SET s.expires_at = datetime()"
    return lambda token: cypher(query, id=token["id"])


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


@pytest.fixture(scope="session")
def make_album(deps, cypher, workers):
    """Makes a collection of the SCENES. `ids[n]` is person n's identity, and `faces[n]` their faces."""

    def make(**options):
        name = f"album-{secrets.token_hex(4)}"
        photos = store_album(deps, name, SCENES, **options)
        done, homes = run(deps, name, method="components", threshold=0.75), membership(cypher, name)
        faces = [[face for face in homes if face.endswith(f"-{person}")] for person in range(5)]
        ids = [homes[own[0]] for own in faces]
        assert len(set(homes.values())) == len(set(ids)) == 5
        url = f"/ui/collections/{name}"
        return SimpleNamespace(name=name, url=url, photos=photos, run=done["id"], homes=homes, faces=faces, ids=ids)

    return make


@pytest.fixture
def drawn(make_album):
    return make_album()


@pytest.fixture
def twins(deps, make_album, name):
    """Two collections of the same five people, with a suggested link for each."""
    pair = sorted((make_album(model=name, seed=seed) for seed in range(2)), key=lambda one: one.name)
    for one in pair:
        put_collection(deps, one.name, {"suggest_links": True}, actor=ACTOR)

    def compared(one):
        now, jobs = read_collection(deps, one.name), list_jobs(deps, [one.name], kind="links").items
        return now.linked_epoch == now.epoch and {job["status"] for job in jobs} == {"succeeded"}

    wait_until(lambda: all(map(compared, pair)), what="suggestions")
    return pair


@pytest.fixture
def hold_a_run(deps, cypher):
    """Has a schedule ask for a run that would merge an album's two lookalikes. Gives its id."""
    made = []

    def hold(album):
        put_collection(deps, album.name, {"threshold": 0.45}, actor=ACTOR)
        made.append((album.name, create_schedule(deps, album.name, {"cron": "0 3 1 1 *"}, actor=ACTOR)["id"]))
        cypher("MATCH (s:Schedule {collection: $name}) SET s.due_at = datetime()", name=album.name)
        runs = wait_until(lambda: list_jobs(deps, [album.name], kind="run").items[:-1], what="the schedule")
        assert await_job(deps, runs[0]["id"])["status"] == "awaiting_approval"
        return runs[0]["id"]

    yield hold
    for schedule in made:
        remove_schedule(deps, *schedule, actor=ACTOR)
