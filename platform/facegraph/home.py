"""Where one installation keeps its files, and how its processes find each other."""

import json
import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from facegraph.errors import InvalidInput, Unavailable
from facegraph.settings import Settings


class Home:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.path = settings.home.expanduser().resolve()
        self.vault = settings.vault or self.path / "vault"
        self.ledger = settings.ledger or self.path / "ledger"
        self.key_file = settings.key_file or self.path / "secrets" / "key"
        self.neo4j_password_file = settings.neo4j_password_file or self.path / "secrets" / "neo4j-password"
        self.ports_file = self.path / "ports.json"

    def create(self) -> None:
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)

    def port(self, name: str) -> int:
        if not self.ports_file.exists():
            raise Unavailable(f"No stack has been started in {self.path}. Run `facegraph up`.")
        return int(json.loads(self.ports_file.read_text("utf-8"))[name])

    @property
    def neo4j_uri(self) -> str:
        return self.settings.neo4j_uri or f"bolt://127.0.0.1:{self.port('neo4j')}"

    @property
    def neo4j_password(self) -> str:
        if self.settings.neo4j_password:
            return self.settings.neo4j_password.get_secret_value()
        if not self.neo4j_password_file.exists():
            raise InvalidInput(
                "Neo4j's password is not known. Set FACEGRAPH_NEO4J_PASSWORD or FACEGRAPH_NEO4J_PASSWORD_FILE."
            )
        return self.neo4j_password_file.read_text("utf-8").strip()

    @property
    def broker_url(self) -> str:
        if self.settings.broker_url:
            return self.settings.broker_url.get_secret_value()
        return f"sqla+sqlite:///{self.path / 'broker.sqlite'}"

    @property
    def api_port(self) -> int:
        return self.settings.api_port or self.port("api")

    @property
    def api_url(self) -> str:
        host = self.settings.api_host
        return f"http://{'127.0.0.1' if host == '0.0.0.0' else host}:{self.api_port}"


def ensure_secret(path: Path) -> str:
    """The secret kept at `path`, made on first use and readable only by its owner."""
    if not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
            draft.write(secrets.token_hex(32))
            draft.flush()
            os.fsync(draft.fileno())
            # Linking fails if another process was first, so all of them end up with the same secret.
            with suppress(FileExistsError):
                path.hardlink_to(draft.name)
    return path.read_text("utf-8").strip()
