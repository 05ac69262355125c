"""Where one installation keeps its files, and how its processes find each other."""

import json
from contextlib import suppress
from pathlib import Path

from facegraph.errors import InvalidInput, Unavailable
from facegraph.private_files import read_json, write_private
from facegraph.settings import Settings

# The settings that say where the data is. A home keeps them from its last start, so that a command
# in a shell that lacks the variables still reaches the same data.
REMEMBERED = (
    "neo4j_uri",
    "neo4j_user",
    "neo4j_password_file",
    "neo4j_database",
    "broker_url",
    "vault",
    "ledger",
    "key_file",
)


class Home:
    """`settings` holds the given settings, with what the home remembers in place of those left out."""

    def __init__(self, settings: Settings) -> None:
        self.path = settings.home.expanduser().resolve()
        self.remembered_file = self.path / "remembered.json"
        self.ports_file = self.path / "ports.json"
        self.logs = self.path / "logs"
        self.neo4j = self.path / "neo4j"
        self.settings = settings = self._with_remembered(settings)
        self.vault = self._place(settings.vault, "vault")
        self.ledger = self._place(settings.ledger, "ledger")
        self.key_file = self._place(settings.key_file, "secrets/key")
        self.neo4j_password_file = self._place(settings.neo4j_password_file, "secrets/neo4j-password")

    def create(self) -> None:
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        # A folder that already holds files may serve others too, so its mode is left alone.
        if self.path.stat().st_mode & 0o077 and not any(self.path.iterdir()):
            with suppress(PermissionError):
                self.path.chmod(0o700)

    def remember(self) -> None:
        """Keep the settings that say where the data is. Call it only once they have been seen to work."""
        values = {name: text for name, text in settings_as_text(self.settings).items() if name in REMEMBERED}
        if self.settings.neo4j_password and not self.settings.neo4j_password_file:
            write_private(self.neo4j_password_file, self.neo4j_password)
        write_private(self.remembered_file, json.dumps(values, indent=2))

    def port(self, name: str) -> int:
        ports = read_json(self.ports_file)
        if name not in ports:
            raise Unavailable(f"No stack has been started in {self.path}. Run `facegraph up`.")
        return int(ports[name])

    @property
    def has_own_database(self) -> bool:
        return (self.neo4j / "data" / "databases").exists()

    @property
    def neo4j_uri(self) -> str:
        return self.settings.neo4j_uri or f"bolt://127.0.0.1:{self.port('neo4j')}"

    @property
    def neo4j_password(self) -> str:
        if self.settings.neo4j_password:
            return self.settings.neo4j_password.get_secret_value()
        if not self.neo4j_password_file.exists():
            raise InvalidInput(
                f"Neo4j's password is not known, as {self.neo4j_password_file} does not exist. "
                "Set FACEGRAPH_NEO4J_PASSWORD or FACEGRAPH_NEO4J_PASSWORD_FILE."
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
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        return f"http://[{host}]:{self.api_port}" if ":" in host else f"http://{host}:{self.api_port}"

    def _place(self, chosen: Path | None, usual: str) -> Path:
        return chosen.expanduser().absolute() if chosen else self.path / usual

    def _with_remembered(self, settings: Settings) -> Settings:
        remembered = {name: value for name, value in read_json(self.remembered_file).items() if name in REMEMBERED}
        if not remembered:
            return settings
        return Settings(**{**remembered, **settings.model_dump(exclude_unset=True, exclude_none=True)})


def settings_as_text(settings: Settings) -> dict[str, str]:
    """The settings that were given, secrets included, in a form that means the same in any working directory."""
    values = {}
    for name, value in settings.model_dump(exclude_unset=True, exclude_none=True).items():
        if isinstance(value, Path):
            value = value.expanduser().absolute()
        values[name] = value.get_secret_value() if hasattr(value, "get_secret_value") else str(value)
    return values
