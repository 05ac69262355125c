"""Runs the services of docker-compose.yml as plain processes: its commands and settings, with no container.

Only addresses and paths are changed, to ports on loopback and to folders that stand for the volumes.
"""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import yaml

from facegraph.settings import Settings
from facegraph.stack.jars import fetch_jars
from facegraph.stack.java import find_java
from facegraph.stack.neo4j_server import Neo4jServer
from servers import SMALL, Server, Stack, free_port, need_program

ROOT = Path(__file__).resolve().parents[2]
PASSWORDS = {"FACEGRAPH_NEO4J_PASSWORD": "graph-password", "REDIS_PASSWORD": "broker-password"}


def compose_config(folder, **variables):
    """What `docker compose config` says of the file, with `variables` in its .env."""
    has_plugin = shutil.which("docker") and not subprocess.run(["docker", "compose"], capture_output=True).returncode
    program = ["docker", "compose"] if has_plugin else [need_program("docker-compose")]
    shutil.copy(ROOT / "docker-compose.yml", folder)
    (folder / ".env").write_text("".join(f"{name}={value}\n" for name, value in variables.items()))
    env = {name: value for name, value in Stack(folder).env.items() if not re.match("FACEGRAPH_|REDIS_|COMPOSE_", name)}
    return subprocess.run([*program, "config"], cwd=folder, env=env, capture_output=True, text=True)


def services(folder):
    sizes = {f"FACEGRAPH_{name.upper()}": value for name, value in SMALL.items()}
    result = compose_config(folder, **PASSWORDS, **sizes)
    assert result.returncode == 0, result.stderr
    return yaml.safe_load(result.stdout.replace("$$", "$"))["services"]


def neo4j_configuration(service):
    """The image turns NEO4J_a_b__c into the setting a.b_c."""
    return {
        name.removeprefix("NEO4J_").replace("_", ".").replace("..", "_"): value
        for name, value in service["environment"].items()
        if name != "NEO4J_AUTH"
    }


class Deployment:
    def __init__(self, folder):
        self.folder, self.services = folder, services(folder)
        self.ports = {name: free_port() for name in ("neo4j", "broker", "api")}
        image = re.search(r"^ENV (.*?[^\\])$", (ROOT / "Dockerfile").read_text(), re.M | re.S)[1]
        self.image_environment = dict(re.findall(r"(FACEGRAPH_\w+)=(\S+)", image))
        for volume in ("data", "keys", "cache"):
            (folder / volume).mkdir()

    def local(self, text):
        text = re.sub(r"\b(neo4j|broker):\d+", lambda found: f"127.0.0.1:{self.ports[found[1]]}", text)
        text = re.sub(r"^/(data|keys|cache)\b", lambda found: str(self.folder / found[1]), text)
        text = "127.0.0.1" if text == "0.0.0.0" else text
        text = re.sub(r"(^|:)8750\b", lambda found: f"{found[1]}{self.ports['api']}", text)
        text = text.replace("redis-server -", f"redis-server --port {self.ports['broker']} --bind 127.0.0.1 -")
        return text.replace("redis-cli", f"redis-cli -p {self.ports['broker']}")

    def command_line(self, name):
        """`facegraph` as it runs inside that service."""
        given = {**self.image_environment, **self.services[name]["environment"]}
        stack = Stack(self.folder / "data", **{variable: self.local(value) for variable, value in given.items()})
        stack.env["PATH"] = f"{Path(sys.executable).parent}:{stack.env['PATH']}"
        return stack

    def start(self, name):
        command = [self.local(word) for word in self.services[name]["command"]]
        with (self.folder / f"{name}.log").open("ab") as log:
            return subprocess.Popen(
                command, env=self.command_line(name).env, cwd=self.folder / "data", stdout=log, stderr=log
            )

    def is_healthy(self, name):
        kind, *words = map(self.local, self.services[name]["healthcheck"]["test"])
        command = ["sh", "-c", *words] if kind == "CMD-SHELL" else words
        return not subprocess.run(command, env=self.command_line(name).env, capture_output=True).returncode

    def broker(self):
        need_program("redis-server")
        command = [self.local(word) for word in self.services["broker"]["command"]]
        return Server(command, self.ports["broker"], self.folder / "broker.log", self.command_line("broker").env)

    def neo4j(self):
        settings, port, service = Settings(**SMALL), self.ports["neo4j"], self.services["neo4j"]
        server = Neo4jServer(self.folder / "neo4j", find_java(settings), fetch_jars(settings), settings)
        server.set_first_password(service["environment"]["NEO4J_AUTH"].removeprefix("neo4j/"))
        command = server.command(port)
        # Neo4j refuses to start with a setting that it does not know.
        values = {**neo4j_configuration(service), "server.bolt.listen_address": f"127.0.0.1:{port}"}
        (server.folder / "conf" / "neo4j.conf").write_text("".join(f"{key}={text}\n" for key, text in values.items()))
        return Server(command, port, self.folder / "neo4j.log")
