"""Sends each trouble to each of the operator's addresses once, and once more when it has cleared.

Who has been told what lies in the vault, and not in the graph, so that an outage of Neo4j can be told too.
"""

import hashlib
import json
import socket
import time
from contextlib import suppress
from datetime import datetime

import structlog
from filelock import FileLock, Timeout

from facegraph.errors import InvalidInput, Unavailable
from facegraph.private_files import read_json, write_private
from facegraph.services.core import Deps
from facegraph.services.notices.troubles import DISK, NEO4J, Trouble, find_troubles
from facegraph.values import Document


class Address:
    def __init__(self, url: str, number: int) -> None:
        from apprise import Apprise

        self.key, self.number = hashlib.sha256(url.encode()).hexdigest()[:12], number
        self.service = Apprise()
        if not self.service.add(url):  # it may hold a password, so it is not shown
            raise InvalidInput(f"Address {number} of FACEGRAPH_NOTIFY is no Apprise URL. See docs/monitoring.md.")

    def send(self, deps: Deps, title: str, detail: str, kind: str) -> bool:
        body = f"{detail}\n\nFrom {deps.home.path} on {socket.gethostname()}."
        sent = self.service.notify(title=f"facegraph: {title}", body=body, notify_type=kind, body_format="text")
        if not sent:
            structlog.get_logger().warning("notice not sent", address=self.number)
        return bool(sent)


def addresses(deps: Deps) -> list[Address]:
    urls = deps.settings.notify.get_secret_value().split() if deps.settings.notify else []
    return [Address(url, number) for number, url in enumerate(urls, 1)]


def send_test(deps: Deps) -> int:
    """Gives the number of addresses."""
    if not (found := addresses(deps)):
        raise InvalidInput("FACEGRAPH_NOTIFY has no address. docs/monitoring.md shows some.")
    if failed := [str(one.number) for one in found if not one.send(deps, "A test", "Notices reach you.", "info")]:
        raise Unavailable(f"The notice did not reach address {' or '.join(failed)} of FACEGRAPH_NOTIFY. Check it.")
    return len(found)


class Notifier:
    """Any number may run. An address that fails is tried again at the next turn, and the others are not told twice."""

    def __init__(self, deps: Deps) -> None:
        self.deps, self.addresses = deps, addresses(deps)
        self.file = deps.vault.path / "notices.json"
        self.unsaved: Document | None = None  # while the disk is full

    def turn(self, now: datetime | None = None, found: list[Trouble] | None = None) -> None:
        if not self.addresses:
            return
        with suppress(Timeout), FileLock(f"{self.file}.lock", timeout=0, mode=0o600):
            before = self.unsaved or read_json(self.file)
            since, clock = before.get("since", {}), now.timestamp() if now else time.time()
            troubles = {one.key: one for one in (find_troubles(self.deps, since, now) if found is None else found)}
            unknown = since.keys() - {DISK} if NEO4J in troubles else set()
            since = {key: since.get(key, clock) for key in troubles.keys() | unknown}
            ripe = [one for one in troubles.values() if clock - since[one.key] >= one.patience]
            told = {
                to.key: self._tell(to, before.get("told", {}).get(to.key, {}), ripe, since) for to in self.addresses
            }
            if (after := {"since": since, "told": told}) != before or self.unsaved:
                self.unsaved = after
                with suppress(OSError):
                    write_private(self.file, json.dumps(after))
                    self.unsaved = None

    def _tell(self, to: Address, told: dict[str, str], ripe: list[Trouble], standing: Document) -> dict[str, str]:
        """Gives the titles, by key, of all that this address now believes to be wrong."""
        told = dict(told)
        for trouble in (one for one in ripe if one.key not in told):
            if not to.send(self.deps, trouble.title, trouble.detail, "failure"):
                return told
            told[trouble.key] = trouble.title
        for key in sorted(told.keys() - standing.keys()):
            if not to.send(self.deps, f"Cleared: {told[key]}", "This is no longer so.", "success"):
                return told
            del told[key]
        return told
