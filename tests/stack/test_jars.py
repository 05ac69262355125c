import base64
import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from facegraph.errors import InvalidInput, Unavailable
from facegraph.settings import Settings
from facegraph.stack import jars as jars_module
from facegraph.stack.jars import JARS, NEO4J_VERSION, Jar, fetch_jars
from facegraph.stack.maven import CENTRAL, Repository, choose_repository
from servers import free_port

FILES = {"org/a/one/1.0/one-1.0.jar": b"first", "io/two/2.0/two-2.0-linux.jar": b"second"}
TWO = (
    Jar("org.a:one:1.0", hashlib.sha256(b"first").hexdigest()),
    Jar("io:two:2.0:linux", hashlib.sha256(b"second").hexdigest()),
)


class Mirror(BaseHTTPRequestHandler):
    def do_GET(self):
        path = self.path.removeprefix("/m2/")
        self.server.logins.append(self.headers["Authorization"])
        busy = self.server.busy.pop(path, None)
        self.send_response(busy or (200 if path in self.server.files else 404))
        self.end_headers()
        self.wfile.write(b"" if busy else self.server.files.get(path, b""))

    def log_message(self, *args):
        pass


@pytest.fixture
def mirror():
    with ThreadingHTTPServer(("127.0.0.1", 0), Mirror) as server:
        server.files, server.busy, server.logins = dict(FILES), {}, []
        server.url = f"http://127.0.0.1:{server.server_port}/m2/"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def fetch(cache, repository):
    folder = fetch_jars(Settings(cache=cache, maven_repository=repository), jars=TWO)
    return {path.name: path.read_bytes() for path in folder.glob("*.jar*")}


FETCHED = {"one-1.0.jar": b"first", "two-2.0-linux.jar": b"second"}


def test_the_list_is_of_neo4j_5_26_and_no_two_jars_share_a_file_name():
    assert NEO4J_VERSION.startswith("5.26.")
    assert len({jar.name for jar in JARS}) == len(JARS) > 200
    assert all(len(bytes.fromhex(jar.sha256)) == 32 for jar in JARS)


def test_jars_are_fetched_once_and_a_damaged_one_again(tmp_path, mirror):
    assert fetch(tmp_path, mirror.url) == fetch(tmp_path, mirror.url) == FETCHED
    assert len(mirror.logins) == 2
    next(tmp_path.rglob("one-1.0.jar")).write_bytes(b"fir")
    assert fetch(tmp_path, mirror.url) == FETCHED
    assert len(mirror.logins) == 3


def test_a_jar_with_another_sum_is_not_kept(tmp_path, mirror):
    mirror.files["org/a/one/1.0/one-1.0.jar"] = b"altered"
    with pytest.raises(Unavailable, match=r"one-1.0.jar does not have the expected SHA-256"):
        fetch(tmp_path, mirror.url)
    assert not list(tmp_path.rglob("one-1.0*"))


def test_a_busy_mirror_is_asked_again(tmp_path, mirror, monkeypatch):
    monkeypatch.setattr(jars_module, "RETRY_PAUSES", (0,))
    mirror.busy = dict.fromkeys(FILES, 503)
    assert fetch(tmp_path, mirror.url) == FETCHED


def test_a_login_is_sent_and_never_shown(tmp_path, mirror):
    mirror.files.clear()
    with pytest.raises(Unavailable, match=r"HTTP 404.*FACEGRAPH_MAVEN_REPOSITORY") as failure:
        fetch(tmp_path, mirror.url.replace("//", "//ann:hunter%402@"))
    assert "hunter" not in str(failure.value)
    assert mirror.logins[0] == "Basic " + base64.b64encode(b"ann:hunter@2").decode()


def test_no_network_names_the_remedy(tmp_path):
    with pytest.raises(Unavailable, match=r"Could not fetch.*no network"):
        fetch(tmp_path, f"http://127.0.0.1:{free_port()}")


@pytest.mark.parametrize("spell", [str, lambda folder: folder.as_uri()], ids=["path", "url"])
def test_a_folder_serves_as_a_repository(tmp_path, spell):
    for name, content in FILES.items():
        (tmp_path / "my jars" / name).parent.mkdir(parents=True)
        (tmp_path / "my jars" / name).write_bytes(content)
    assert fetch(tmp_path / "cache", spell(tmp_path / "my jars")) == FETCHED


@pytest.fixture
def maven_settings(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("FACEGRAPH_MAVEN_REPOSITORY", raising=False)
    (tmp_path / ".m2").mkdir()
    return tmp_path / ".m2" / "settings.xml"


@pytest.mark.parametrize(
    ("mirrors_of", "chosen"),
    [(["*"], 0), (["snapshots", "external:*"], 1), (["*", "central"], 1), (["a, central"], 0), (["*,!central"], None)],
)
def test_the_mirror_in_mavens_settings_is_used(maven_settings, monkeypatch, mirrors_of, chosen):
    monkeypatch.setenv("MIRROR_PASSWORD", "secret")
    mirrors = "".join(
        f"<mirror><id>ours</id><mirrorOf>{of}</mirrorOf><url>https://m{i}.invalid/</url></mirror>"
        for i, of in enumerate(mirrors_of)
    )
    maven_settings.write_text(
        f'<settings xmlns="http://maven.apache.org/SETTINGS/1.2.0"><mirrors>{mirrors}</mirrors><servers><server>'
        "<id>ours</id><username>ann</username><password>${env.MIRROR_PASSWORD}</password></server></servers></settings>"
    )
    expected = Repository(CENTRAL) if chosen is None else Repository(f"https://m{chosen}.invalid", ("ann", "secret"))
    assert choose_repository(Settings()) == expected
    assert choose_repository(Settings(maven_repository="/jars")) == Repository("/jars")


def test_broken_maven_settings_are_named(maven_settings):
    assert choose_repository(Settings()) == Repository(CENTRAL)
    maven_settings.write_text("<settings>")
    with pytest.raises(InvalidInput, match=r"settings.xml is not valid XML"):
        choose_repository(Settings())
