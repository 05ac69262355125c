"""Real, throwaway servers for the tests: Neo4j, Redis, and the whole stack."""

import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
import zlib
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from facegraph.home import Home
from facegraph.private_files import write_private
from facegraph.settings import Settings
from facegraph.stack.jars import JARS, Jar, fetch_jars
from facegraph.stack.java import find_java
from facegraph.stack.neo4j_server import Neo4jServer

# `scripts/list-neo4j-jars` rewrites it.
NEWEST_JARS = Path(__file__).with_name("newest-neo4j-jars.txt")
SMALL = {"neo4j_heap_mb": 1024, "neo4j_page_cache_mb": 256}
# The optimising compiler costs more than it saves in a server that lives for minutes, and verifying
# the bytecode of jars whose sums were checked takes a fifth of each start. Several servers share the cores, so each
# collects on one thread. This variable, unlike JAVA_TOOL_OPTIONS, overrides the command line.
QUICK_JAVA = {
    "_JAVA_OPTIONS": "-XX:TieredStopAtLevel=1 -XX:-UseParallelGC -XX:+UseSerialGC "
    "-XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote -XX:-PrintWarnings"
}
# These say where downloads come from and go. Any other setting could aim a test at someone's real data.
INHERITED = ("FACEGRAPH_CACHE", "FACEGRAPH_JAVA", "FACEGRAPH_MAVEN_REPOSITORY", "FACEGRAPH_MODELS")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, seconds=120, what="the condition"):
    """The first true value that `condition` gives."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Waited {seconds} s for {what}."
        time.sleep(0.05)
    return value


def need_program(name):
    """The program's path. Without it the test is skipped, or fails in CI."""
    path = shutil.which(name)
    if not path:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed.")
    return path


class Server:
    """A process on a loopback port. After `kill`, `start` brings it back with the same port and data."""

    def __init__(self, command, port, log, env=None):
        self.command, self.port, self.log = command, port, log
        self.env = env or {**QUICK_JAVA, **os.environ}
        self.process = None

    @property
    def pid(self):
        return self.process.pid

    def start(self, seconds=120):
        if self.process and self.process.poll() is None:
            return
        with self.log.open("ab") as log:
            self.process = psutil.Popen(self.command, stdout=log, stderr=log, env=self.env)
        wait_until(self._listens, seconds, what=f"{self.command[0]} to listen")

    def kill(self):
        if self.process and self.process.poll() is None:
            self.process.kill()
            self.process.wait()

    def _listens(self):
        assert self.process.poll() is None, f"{self.command[0]} stopped:\n{self.log.read_text()[-3000:]}"
        return any(one.status == "LISTEN" and one.laddr.port == self.port for one in self.process.net_connections())


@contextmanager
def started(server, seconds=120):
    try:
        server.start(seconds)
        yield server
    finally:
        server.kill()


def local_neo4j(directory, newest=False):
    """A context manager for a Neo4j set up as `facegraph up` does it: .uri, .password, .pid, .kill(), .start()."""
    settings, port, password = Settings(**SMALL), free_port(), secrets.token_hex(16)
    jars = tuple(Jar(*line.split()) for line in NEWEST_JARS.read_text().splitlines()) if newest else JARS
    if newest:  # a whole folder is the class path, so each list needs its own
        settings = Settings(**SMALL, cache=settings.cache / f"newest-{zlib.crc32(NEWEST_JARS.read_bytes()):x}")
    neo4j = Neo4jServer(Path(directory), find_java(settings), fetch_jars(settings, jars=jars), settings)
    neo4j.set_first_password(password)
    server = Server(neo4j.command(port), port, Path(directory, "neo4j.log"))
    configuration = Path(directory, "conf", "neo4j.conf")
    # A small graph's statistics swing so much that planning every query anew would be most of the server's work.
    lines = configuration.read_text() + "dbms.cypher.min_replan_interval=1h\n"
    if newest:
        server.command = [word.replace("CommunityEntryPoint", "Neo4jCommunity") for word in server.command]
        # The query language is the one that its own distribution starts with.
        lines = lines.replace("=conf/", "=") + "db.query.default_language=CYPHER_25\n"
    configuration.write_text(lines)
    server.uri, server.password = f"bolt://127.0.0.1:{port}", password
    return started(server)


def local_redis(directory):
    """A context manager for a Redis that keeps nothing on disk: .url, .pid, .kill(), .start()."""
    port = free_port()
    Path(directory).mkdir(parents=True, exist_ok=True)
    options = ["--bind", "127.0.0.1", "--port", str(port), "--save", "", "--dir", str(directory)]
    server = Server([need_program("redis-server"), *options], port, Path(directory, "redis.log"))
    server.url = f"redis://127.0.0.1:{port}/0"
    return started(server)


class Stack:
    """The command line, aimed at one home. `env` holds whole variable names, such as FACEGRAPH_BROKER_URL."""

    def __init__(self, home, **env):
        self.home = Path(home)
        self.env = {
            **QUICK_JAVA,
            **{name: value for name, value in os.environ.items() if name in INHERITED or "FACEGRAPH_" not in name},
            **{f"FACEGRAPH_{name.upper()}": str(value) for name, value in SMALL.items()},
            "FACEGRAPH_HOME": str(home),
            **{name: str(value) for name, value in env.items()},
        }

    def command(self, *args):
        return [sys.executable, "-m", "facegraph", *map(str, args)]

    def run(self, *args, check=True, timeout=600, **options):
        """The finished process, with its output as text."""
        result = subprocess.run(
            self.command(*args), env=self.env, capture_output=True, text=True, timeout=timeout, **options
        )
        assert not (check and result.returncode), f"facegraph {args} exited {result.returncode}:\n{result.stderr}"
        return result

    def status(self):
        return json.loads(self.run("status", "--json", check=False).stdout)


@contextmanager
def running_stack(home, **env):
    """Runs the real `facegraph up` in that home, yields its Stack, and always runs `down`."""
    stack = Stack(home, **env)
    place = Home(Settings(home=home))
    if not place.ports_file.exists():
        # The usual ports may belong to a developer's own stack, which is stopped just now.
        place.create()
        write_private(place.ports_file, json.dumps({"neo4j": free_port(), "api": free_port()}))
    try:
        stack.run("up")
        yield stack
    finally:
        stack.run("down")


@contextmanager
def processes(cli, *commands):
    with (cli.home / "processes.log").open("ab") as log:
        started = [subprocess.Popen(cli.command(*words), env=cli.env, stdout=log, stderr=log) for words in commands]
    try:
        yield started
    finally:
        for process in started:
            process.kill()
            process.wait()
