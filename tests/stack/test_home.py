import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from facegraph.errors import Conflict, InvalidInput, Unavailable
from facegraph.home import Home
from facegraph.private_files import ensure_secret
from facegraph.settings import Settings
from facegraph.stack import ports
from facegraph.stack.logs import last_words, log_path, open_log, trim_logs
from servers import free_port


def home_at(path, **settings):
    home = Home(Settings(home=path, **settings))
    home.create()
    return home


def claim(home, name):
    with ExitStack() as held:
        return ports.claim_port(home, name, held)


def mode(path):
    return path.stat().st_mode & 0o777


def test_a_home_is_private_unless_the_folder_was_already_in_use(tmp_path):
    for name in ("empty", "used"):
        (tmp_path / name).mkdir()
        (tmp_path / name).chmod(0o755)
    (tmp_path / "used" / "file").touch()
    assert [mode(home_at(tmp_path / name).path) for name in ("new", "empty", "used")] == [0o700, 0o700, 0o755]


def test_racing_processes_agree_on_a_secret(tmp_path):
    path = tmp_path / "secrets" / "key"
    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(ensure_secret, [path] * 8))) == 1
    assert (mode(path), list(path.parent.iterdir())) == (0o600, [path])


def test_a_home_remembers_where_its_data_is(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    given = {"neo4j_uri": "bolt://db.invalid", "neo4j_user": "ann", "broker_url": "redis://:pw@broker.invalid"}
    home_at(tmp_path / "home", **given, neo4j_password="hunter22", vault="vault", api_host="0.0.0.0").remember()
    monkeypatch.chdir("/")
    later = home_at(tmp_path / "home")
    assert (later.neo4j_uri, later.settings.neo4j_user, later.broker_url) == tuple(given.values())
    assert (later.neo4j_password, later.vault) == ("hunter22", tmp_path / "vault")
    assert later.settings.api_host == "127.0.0.1"  # being open to the network has to be asked for each time
    assert mode(later.remembered_file) == mode(later.neo4j_password_file) == 0o600
    assert home_at(tmp_path / "home", neo4j_uri="bolt://moved.invalid").neo4j_uri == "bolt://moved.invalid"


def test_a_damaged_file_is_named(tmp_path):
    (tmp_path / "remembered.json").write_text("[1")
    with pytest.raises(InvalidInput, match=r"remembered.json does not hold a JSON object"):
        home_at(tmp_path)


def test_a_home_that_never_started_has_no_address(tmp_path):
    with pytest.raises(Unavailable, match="facegraph up"):
        _ = home_at(tmp_path).neo4j_uri


@pytest.mark.parametrize(("host", "shown"), [("0.0.0.0", "127.0.0.1"), ("::", "[::1]"), ("localhost", "localhost")])
def test_the_api_url_can_be_dialled(tmp_path, host, shown):
    assert home_at(tmp_path, api_host=host, api_port=81).api_url == f"http://{shown}:81"


def test_a_port_is_picked_when_the_usual_one_is_taken_and_then_kept(tmp_path, monkeypatch):
    usual = free_port()
    monkeypatch.setitem(ports.USUAL, "api", usual)
    monkeypatch.setattr(ports, "RELEASE_SECONDS", 0)
    home = home_at(tmp_path)
    with socket.create_server(("127.0.0.1", usual)):
        picked = claim(home, "api")
        with pytest.raises(Conflict, match=f"port {usual}.*FACEGRAPH_API_PORT"):
            claim(home_at(tmp_path, api_port=usual), "api")
    assert picked == claim(home, "api") == home.api_port != usual
    with socket.create_server(("127.0.0.1", picked)):
        assert claim(home, "api") == usual


def test_homes_that_start_together_get_different_ports(tmp_path, monkeypatch):
    monkeypatch.setitem(ports.USUAL, "neo4j", free_port())
    homes = [home_at(tmp_path / str(number)) for number in range(8)]
    with ExitStack() as held, ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(lambda home: ports.claim_port(home, "neo4j", held), homes))) == 8


@pytest.mark.parametrize("when_taken", ["pass", "time.sleep(600)"], ids=["exits", "hangs"])
def test_a_server_that_loses_its_port_to_another_program_gets_the_next(tmp_path, monkeypatch, when_taken):
    monkeypatch.setitem(ports.USUAL, "neo4j", free_port())
    monkeypatch.setattr(ports, "RELEASE_SECONDS", 0)
    serve = "server = socket.create_server(('127.0.0.1', int(sys.argv[1]))); time.sleep(600)"
    program = f"import socket, sys, time\ntry: {serve}\nexcept OSError: {when_taken}"
    home, tried = home_at(tmp_path), {}

    def start(port):
        if not tried:
            held.enter_context(socket.create_server(("127.0.0.1", port)))
        tried[port] = held.enter_context(subprocess.Popen([sys.executable, "-c", program, str(port)]))
        held.callback(tried[port].kill)
        return tried[port]

    with ExitStack() as held:
        port = ports.start_listener(home, "neo4j", start, held)
        assert [(one == port, process.poll() is None) for one, process in tried.items()] == [
            (False, False),
            (True, True),
        ]
        assert home.port("neo4j") == port
        assert ports.start_listener(home, "neo4j", lambda _: subprocess.Popen([sys.executable, "-c", ""]), held) is None


def test_a_full_log_is_trimmed_under_its_writer(tmp_path):
    home = home_at(tmp_path)
    with open_log(home, "api") as log:
        log.write(b"old\n" * 10 + b"new\n")
        log.flush()
        trim_logs(home, limit=8)
        log.write(b"next\n")
    assert log_path(home, "api").read_bytes() == b"next\n"
    assert (home.logs / "api.log.1").read_bytes() == b"old\nnew\n"


def test_last_words_are_the_cause_and_not_the_trace_or_an_earlier_life(tmp_path):
    home = home_at(tmp_path)
    with open_log(home, "neo4j") as log:
        size = log.write(b"Starting\nCaused by: no disk\n\tat a.b(C.java)\n")
    assert last_words(home, "neo4j") == "Caused by: no disk"
    assert last_words(home, "neo4j", since=size) == last_words(home, "api") == ""
