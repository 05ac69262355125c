"""Settings, each read from the environment variable FACEGRAPH_<NAME>. The docstrings are the manual's."""

from ipaddress import ip_address
from pathlib import Path
from typing import Annotated

import platformdirs
from pydantic import AfterValidator, Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from facegraph.errors import InvalidInput


def _address_or_any(text: str) -> str:
    try:
        return text if text == "*" else str(ip_address(text))
    except ValueError:
        raise ValueError("give the IP address that the proxy connects from, or *") from None


class Settings(BaseSettings):
    """Each is an environment variable, and none is required.

    The stack reads them when it starts, so run `facegraph down` and `up` after a change. A collection's own settings,
    such as its method, are set by `facegraph configure`.
    """

    model_config = SettingsConfigDict(env_prefix="FACEGRAPH_", env_ignore_empty=True, frozen=True)

    home: Path = Field(default_factory=lambda: platformdirs.user_data_path("facegraph"))
    """Where one installation keeps its data. Unset, the user's data folder: see docs/install.md."""
    cache: Path = Field(default_factory=lambda: platformdirs.user_cache_path("facegraph"))
    """Where downloads go. Unset, the user's cache folder."""
    vault: Path | None = None
    """Vectors, neighbour lists and pictures. Unset, `vault` in the home."""
    ledger: Path | None = None
    """The record of erasures and revoked tokens. Unset, `ledger` in the home."""
    key_file: Path | None = None
    """The key for tokens, the audit log and the ledger. Unset, `secrets/key` in the home."""
    models: Path | None = None
    """A folder of model files: see docs/models.md. Unset, one in the cache."""

    neo4j_uri: str | None = None
    """An outside Neo4j: see docs/deploying.md. Unset, the home runs a private one."""
    neo4j_user: str = "neo4j"
    """Its user."""
    neo4j_password: SecretStr | None = None
    """Its password. That of a private one is generated."""
    neo4j_password_file: Path | None = None
    """A file with that password. Unset, `secrets/neo4j-password` in the home."""
    neo4j_database: str = "neo4j"
    """Its database."""
    broker_url: SecretStr | None = None
    """A Redis or Valkey URL. Unset, SQLite in the home."""

    java: Path | None = None
    """A Java 17 or 21 for the private Neo4j. Unset, the first that fits of the bundled one, JAVA_HOME and the PATH."""
    maven_repository: str | None = None
    """Where its jars come from: see docs/install.md. Unset, your Maven mirror, or else Maven Central."""
    neo4j_heap_mb: int = Field(default=2048, ge=256)
    """Its heap. Unset, it is at most a quarter of the machine's memory, whatever a container allows."""
    neo4j_page_cache_mb: int = Field(default=2048, ge=16)
    """Its page cache, likewise. Both are taken only as they are needed."""
    api_host: str = "127.0.0.1"
    """The address that the API listens on. It speaks plain HTTP."""
    api_port: int | None = Field(default=None, ge=1, le=65535)
    """Its port. Unset, the first free one from 8750, which the home then keeps."""
    trusted_proxy: Annotated[str, AfterValidator(_address_or_any)] | None = None
    """The IP address of a proxy in front of it, or `*`: see docs/deploying.md."""
    webhook_hosts: str = ""
    """The hosts that may receive webhooks, as `host` or `host:port` with commas between. Unset, none."""
    webhook_seconds: float = Field(default=15, gt=0)
    """The time allowed to a webhook's receiver."""

    oidc_issuer: str | None = None
    """The provider for single sign-on: see docs/security.md."""
    oidc_client_id: str | None = None
    """facegraph's id there."""
    oidc_client_secret: SecretStr | None = None
    """Its secret, unless it is a public client."""
    oidc_audience: str | None = None
    """The `aud` that a bearer token must have. Unset, the client's id."""
    oidc_scopes: str = "openid profile email"
    """What is asked for. Some providers need `groups` or `offline_access` too."""
    oidc_roles: Path | None = None
    """The file that says who gets which role."""
    oidc_renew_seconds: float = Field(default=120, gt=0)
    """How often a session in use is renewed at the provider."""
    idle_minutes: float = Field(default=60, gt=0)
    """How long any session of the pages may be idle."""
    notify: SecretStr | None = None
    """Apprise URLs to send notices to, with spaces between: see docs/monitoring.md."""
    upgrade_backups: str | None = None
    """Where the backup before an upgrade goes, or `off`. Unset, it is chosen as docs/backup.md says."""

    lease_seconds: float = Field(default=20, ge=2)
    """How long a silent worker keeps its job before another gets it."""
    stall_seconds: float = Field(default=600, ge=5)
    """How long a busy worker may use no processor time before it counts as hung."""
    shard_faces: int = Field(default=250_000, ge=100)
    """The most faces in one part of a run, or of `facegraph cluster`. It bounds a worker's memory."""
    bulk_faces: int = Field(default=50_000, ge=1)
    """The fewest faces for which a restore or a first load uses Neo4j's bulk importer."""
    disk_reserve_mb: int = Field(default=512, ge=0)
    """The free disk space at which writes stop, with 507."""
    requests_per_minute: int = Field(default=60_000, ge=1)
    """For one token, and for wrong tokens from one address, in each server process. Past it, 429 with Retry-After."""
    cypher_seconds: float = Field(default=30, gt=0)
    """The time allowed to an analyst's query. Past it, 422."""
    cypher_rows: int = Field(default=10_000, ge=1)
    """The rows after which its result is cut, which the answer says."""
    keep_runs: int = Field(default=100, ge=1)
    """Published runs that a collection keeps. An older one gets 404, and a diff that reaches behind them 410."""
    keep_job_days: float = Field(default=30, gt=0)
    """How long other finished jobs are kept: imports, and dry, failed and cancelled runs. Then they get 404."""
    keep_feed_days: float = Field(default=90, gt=0)
    """How long the change feed is kept. Then a cursor gets 410, and events in a history lose their time and cause."""
    keep_audit_days: float | None = Field(default=None, gt=0, le=36_500)
    """How long the audit log is kept. Unset, for good. The events of a collection under legal hold always stay."""


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        fault = error.errors()[0]
        name = f"FACEGRAPH_{str(fault['loc'][0]).upper()}"
        raise InvalidInput(f"The setting {name} is {fault['input']!r}: {fault['msg']}.") from error
