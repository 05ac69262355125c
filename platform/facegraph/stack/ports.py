"""Picks a home's ports, and keeps them."""

import errno
import json
import socket
import time
from collections.abc import Callable
from contextlib import ExitStack
from subprocess import Popen

from facegraph.errors import Conflict, InvalidInput
from facegraph.home import Home
from facegraph.private_files import read_json, write_private
from facegraph.stack.processes import listens

USUAL = {"neo4j": 7687, "api": 8750}
CANDIDATES = 1000
# A process that was killed a moment ago may still hold the port.
RELEASE_SECONDS = 2
# Below the ten minutes that `up` waits, so that the message names the part. Neo4j may be replaying its log.
LISTEN_SECONDS = 540


def is_free(host: str, port: int) -> bool:
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        with socket.socket(family) as probe:
            # As the servers do, or connections that linger after a stop would make the port look taken.
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            probe.bind(address)
    except (OSError, UnicodeError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            return False
        raise InvalidInput(
            f"Cannot listen on {host}, port {port} ({error}). Check FACEGRAPH_API_HOST and FACEGRAPH_API_PORT."
        ) from error
    return True


def claim_port(home: Home, name: str, held: ExitStack) -> int:
    """The port in the settings, else the one that the home had, else the first free one from the usual one up.

    No other home takes it until `held` closes.
    """
    host, ports = _host_of(home, name), read_json(home.ports_file)
    chosen = home.settings.api_port if name == "api" else None
    port = chosen or ports.get(name)
    if not (port and _comes_free(host, port) and (_reserve(port, held) or chosen)):
        if chosen:
            raise Conflict(f"Another program listens on port {chosen}. Stop it, or change FACEGRAPH_API_PORT.")
        candidates = range(USUAL[name], USUAL[name] + CANDIDATES)
        port = next((port for port in candidates if is_free(host, port) and _reserve(port, held)), None)
        if port is None:
            raise Conflict(f"Ports {candidates[0]} to {candidates[-1]} are all taken. Free one for {name}.")
    write_private(home.ports_file, json.dumps({**ports, name: port}))
    return port


def private_port(held: ExitStack) -> int:
    """One that no file names, so that no other command finds the server."""
    while True:
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            if _reserve(port := int(probe.getsockname()[1]), held):
                return port


def start_listener(
    home: Home, name: str, start: Callable[[int], Popen[bytes]], held: ExitStack, *, private: bool = False
) -> int | None:
    """The port that the part listens on, or None if it failed. If a program takes its port first, it gets another."""
    while True:
        process = start(port := private_port(held) if private else claim_port(home, name, held))
        deadline, free = time.monotonic() + LISTEN_SECONDS, True
        while free:
            ended = process.poll() is not None or time.monotonic() > deadline
            free = is_free(_host_of(home, name), port)
            if listens(process.pid, port):
                return port
            if ended and free:
                return None
            time.sleep(0.1)
        process.kill()  # it cannot bind now, and may take long to find that out
        process.wait()


def _host_of(home: Home, name: str) -> str:
    return home.settings.api_host if name == "api" else "127.0.0.1"


def _reserve(port: int, held: ExitStack) -> bool:
    """A server binds seconds after its port is picked. The UDP port of that number is a lock that every user sees."""
    lock = socket.socket(type=socket.SOCK_DGRAM)
    try:
        lock.bind(("127.0.0.1", port))
    except OSError:
        lock.close()
        return False
    held.enter_context(lock)
    return True


def _comes_free(host: str, port: int) -> bool:
    deadline = time.monotonic() + RELEASE_SECONDS
    while not (free := is_free(host, port)) and time.monotonic() < deadline:
        time.sleep(0.1)
    return free
