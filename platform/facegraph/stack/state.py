"""What the supervisor tells other processes, through a file in the home."""

import json
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path

from facegraph.home import Home
from facegraph.private_files import read_json, write_private
from facegraph.stack.processes import part_of

# The arguments of `facegraph` for each part that runs beside Neo4j.
COMMANDS = {
    "worker": ("worker", "--queue", "work"),
    "quick_worker": ("worker", "--queue", "quick"),
    "photo_worker": ("worker", "--queue", "photos"),
    "sweeper": ("sweeper",),
    "api": ("serve",),
}
MIGRATING = "Applying migrations"
BEATING = [part for part in COMMANDS if part != "api"]  # each keeps a Worker node fresh


@dataclass
class State:
    pids: dict[str, int] = field(default_factory=dict)  # as last started: see `live_pids`
    crashes: dict[str, int] = field(default_factory=dict)
    stage: str = ""  # what the start is waiting for; empty once every part has been started
    api_url: str | None = None
    notes: list[str] = field(default_factory=list)
    failure: str | None = None

    @classmethod
    def read(cls, home: Home) -> "State":
        # A stack started before an upgrade may have written other fields.
        saved = read_json(state_file(home))
        return cls(**{one.name: saved[one.name] for one in fields(cls) if one.name in saved})

    def write(self, home: Home) -> None:
        write_private(state_file(home), json.dumps(asdict(self)))

    def live_pids(self, home: Home) -> dict[str, int]:
        return {part: pid for part, pid in self.pids.items() if part_of(home, pid) == part}


def state_file(home: Home) -> Path:
    return home.path / "run" / "state.json"


def local_parts(home: Home) -> list[str]:
    return [*([] if home.settings.neo4j_uri else ["neo4j"]), *COMMANDS]
