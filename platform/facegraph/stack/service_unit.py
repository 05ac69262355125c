"""The systemd unit that starts a home's stack at boot."""

import os
import sys

import psutil

from facegraph.errors import InvalidInput
from facegraph.home import Home, settings_as_text

_UNIT = """\
[Unit]
Description=facegraph
Wants=network-online.target
After=network-online.target
RequiresMountsFor={mounts}

[Service]
{user}{environment}
# For secrets, since anyone can read a unit{left_out}.
EnvironmentFile=-{secrets}
ExecStart={python} -P -m facegraph up --foreground
# Only the supervisor gets SIGTERM, so that it can stop Neo4j last.
KillMode=mixed
TimeoutStopSec=90
# The supervisor restarts a part that the kernel kills for want of memory.
OOMPolicy=continue
Restart=on-failure
RestartSec=5
NoNewPrivileges=true

[Install]
WantedBy={target}
"""
# A repository's URL may hold a password.
_SECRET = ("neo4j_password", "broker_url", "oidc_client_secret", "notify", "maven_repository")
_REMEMBERED_BY_THE_HOME = ("FACEGRAPH_NEO4J_PASSWORD", "FACEGRAPH_BROKER_URL")


def service_unit(home: Home, *, for_user: bool = False) -> tuple[str, list[str]]:
    """With the settings that are in force now. Also gives the variables that must go into the file of secrets."""
    cache = home.settings.cache.expanduser().absolute()
    given = settings_as_text(home.settings) | {"home": str(home.path), "cache": str(cache)}
    variables = {f"FACEGRAPH_{name.upper()}": text for name, text in given.items() if name not in _SECRET}
    variables["NUMBA_CACHE_DIR"] = os.environ.get("NUMBA_CACHE_DIR") or str(cache / "numba")
    secret = [f"FACEGRAPH_{name.upper()}" for name in _SECRET if name in given]
    secret = [name for name in secret if not (name in _REMEMBERED_BY_THE_HOME and home.remembered_file.exists())]
    secret += sorted(name for name in os.environ if name.startswith("AWS_"))
    owner = home.path.owner() if home.path.exists() else psutil.Process().username()
    places = dict.fromkeys(map(str, (home.path, home.vault, home.ledger.parent, home.key_file.parent)))
    unit = _UNIT.format(
        mounts=" ".join(_quoted(place) for place in places if not place.startswith(f"{home.path}/")),
        user="" if for_user else f"User={owner}\n",
        environment="\n".join(f"Environment={_quoted(f'{name}={text}')}" for name, text in sorted(variables.items())),
        left_out=f": {', '.join(secret)}" if secret else "",
        secrets=str(secrets_file(home)).replace("%", "%%"),
        python=_quoted(sys.executable),
        target="default.target" if for_user else "multi-user.target",
    )
    return unit, secret


def secrets_file(home: Home) -> os.PathLike[str]:
    return home.path / "secrets" / "environment"


def _quoted(text: str) -> str:
    if not text.isprintable():
        raise InvalidInput(f"A unit cannot hold {text!r}, which has a control character.")
    plain = text.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%")
    return plain if plain == text and not {" ", "'"} & set(text) else f'"{plain}"'
