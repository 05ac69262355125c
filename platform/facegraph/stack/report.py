"""Says how a home's stack is doing."""

import socket
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import asdict, dataclass, field

import httpx

from facegraph.errors import FacegraphError
from facegraph.home import Home
from facegraph.services.core import open_deps
from facegraph.services.operations import health
from facegraph.settings import Settings
from facegraph.stack.state import BEATING, State, local_parts, state_file
from facegraph.values import Document


@dataclass(frozen=True)
class Health:
    """What the services say of themselves. The defaults stand for no answer."""

    neo4j: bool = False
    broker: bool = False
    workers: dict[str, int] = field(default_factory=lambda: {"work": 0, "quick": 0})
    sweeper: bool = False
    hung_workers: Sequence[str] = ()
    jobs_set_aside: Sequence[Document] = ()
    overdue_schedules: Sequence[Document] = ()
    backup_error: str | None = None
    heartbeats: Sequence[str] = ()


@dataclass(frozen=True)
class Status:
    problems: list[str]  # none if the stack is up
    home: str
    logs: str
    api_url: str | None
    neo4j_uri: str | None
    neo4j_user: str
    neo4j_password_file: str | None
    pids: dict[str, int | None]
    api: bool | None  # None if another manager runs it
    health: Health

    def describe(self) -> Document:
        """What `facegraph status --json` prints."""
        members = asdict(self)
        seen = members.pop("health")
        return {"up": not self.problems, **members, **seen}


def status(settings: Settings) -> Status:
    home = Home(settings)
    state = State.read(home)
    pids = state.live_pids(home)
    outside = bool(home.settings.neo4j_uri)
    # With our Neo4j stopped, whatever listens on its port is someone else's.
    seen = _health(home) if outside or "neo4j" in pids else Health()
    api = "api" in pids and _api_is_ready(state.api_url)
    # Under docker compose, or any other manager, the parts are not this home's to see.
    supervised = not outside or state_file(home).exists()
    if supervised and not pids:
        problems = ["The stack is not running. Run `facegraph up`."]
    elif supervised:
        problems = list(_process_problems(home, state, pids)) or list(_service_problems(seen))
        problems = problems or list(_readiness_problems(pids, seen, api))
    else:
        problems = list(_service_problems(seen))
    neo4j_uri = None
    with suppress(FacegraphError):
        neo4j_uri = home.neo4j_uri
    return Status(
        problems=problems,
        home=str(home.path),
        logs=str(home.logs),
        api_url=state.api_url,
        neo4j_uri=neo4j_uri,
        neo4j_user=home.settings.neo4j_user,
        neo4j_password_file=str(home.neo4j_password_file) if home.neo4j_password_file.exists() else None,
        pids={part: pids.get(part) for part in dict.fromkeys(["supervisor", "neo4j", *local_parts(home)])},
        api=api if supervised else None,
        health=seen,
    )


def _health(home: Home) -> Health:
    with closing(open_deps(home.settings)) as deps:
        seen = health(deps)
    return Health(heartbeats=seen.pop("pids"), **seen)


def _api_is_ready(url: str | None) -> bool:
    try:
        # A proxy named in the environment cannot reach this machine's loopback.
        return bool(url) and httpx.get(f"{url}/readyz", timeout=5, trust_env=False, verify=False).is_success
    except httpx.HTTPError:
        return False


def _process_problems(home: Home, state: State, pids: dict[str, int]) -> Iterator[str]:
    if "supervisor" not in pids:
        yield "The supervisor has died, so nothing would restart a part. Run `facegraph up`."
    elif state.stage:
        yield f"The supervisor is busy: {state.stage}."
    else:
        for part in local_parts(home):
            if part not in pids:
                yield f"The {part} process has ended and will be restarted. See {home.logs / part}.log."


def _service_problems(seen: Health) -> Iterator[str]:
    if not seen.broker:
        yield "The broker does not answer."
    if not seen.neo4j:
        yield "Neo4j does not answer, or refuses the password."
        return
    for queue, count in seen.workers.items():
        if not count:
            yield f"No worker serves the {queue} queue."
    if not seen.sweeper:
        yield "No sweeper is running."


def _readiness_problems(pids: dict[str, int], seen: Health, api: bool) -> Iterator[str]:
    # The counts may still include a process that died a moment ago.
    for part in BEATING:
        if f"{socket.gethostname()}:{pids[part]}" not in seen.heartbeats:
            yield f"The {part} process has not reported in."
    if not api:
        yield "The API is not ready."
