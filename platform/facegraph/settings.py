"""Settings, each read from the environment variable FACEGRAPH_<NAME>. docs/settings.md explains them."""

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
    model_config = SettingsConfigDict(env_prefix="FACEGRAPH_", env_ignore_empty=True, frozen=True)

    home: Path = Field(default_factory=lambda: platformdirs.user_data_path("facegraph"))
    cache: Path = Field(default_factory=lambda: platformdirs.user_cache_path("facegraph"))
    vault: Path | None = None
    ledger: Path | None = None
    key_file: Path | None = None
    models: Path | None = None

    neo4j_uri: str | None = None
    neo4j_user: str = "neo4j"
    neo4j_password: SecretStr | None = None
    neo4j_password_file: Path | None = None
    neo4j_database: str = "neo4j"
    broker_url: SecretStr | None = None

    java: Path | None = None
    maven_repository: str | None = None
    neo4j_heap_mb: int = Field(default=2048, ge=256)
    neo4j_page_cache_mb: int = Field(default=2048, ge=16)
    api_host: str = "127.0.0.1"
    api_port: int | None = Field(default=None, ge=1, le=65535)
    trusted_proxy: Annotated[str, AfterValidator(_address_or_any)] | None = None
    webhook_hosts: str = ""
    webhook_seconds: float = Field(default=15, gt=0)

    oidc_issuer: str | None = None
    oidc_client_id: str | None = None
    oidc_client_secret: SecretStr | None = None
    oidc_audience: str | None = None
    oidc_scopes: str = "openid profile email"
    oidc_roles: Path | None = None
    oidc_renew_seconds: float = Field(default=120, gt=0)
    idle_minutes: float = Field(default=60, gt=0)
    notify: SecretStr | None = None
    upgrade_backups: str | None = None

    lease_seconds: float = Field(default=20, ge=2)
    stall_seconds: float = Field(default=600, ge=5)
    shard_faces: int = Field(default=250_000, ge=100)
    bulk_faces: int = Field(default=50_000, ge=1)
    disk_reserve_mb: int = Field(default=512, ge=0)
    requests_per_minute: int = Field(default=60_000, ge=1)
    cypher_seconds: float = Field(default=30, gt=0)
    cypher_rows: int = Field(default=10_000, ge=1)
    keep_runs: int = Field(default=100, ge=1)
    keep_job_days: float = Field(default=30, gt=0)
    keep_feed_days: float = Field(default=90, gt=0)
    keep_audit_days: float | None = Field(default=None, gt=0, le=36_500)


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        fault = error.errors()[0]
        name = f"FACEGRAPH_{str(fault['loc'][0]).upper()}"
        raise InvalidInput(f"The setting {name} is {fault['input']!r}: {fault['msg']}.") from error
