"""What can be checked before anything starts, so that a mistake is reported at once."""

import os

from facegraph.broker import for_kombu
from facegraph.errors import Conflict, InvalidInput, Unavailable
from facegraph.home import Home


def check_platform() -> None:
    if os.name != "posix":
        raise Unavailable(
            "The local stack needs Linux or macOS. On Windows, use WSL or docker compose; "
            "`facegraph cluster` and `facegraph evaluate` need no stack."
        )


def check_one_store(home: Home) -> None:
    """A vault's files mean something only beside the graph that names them."""
    settings = home.settings
    if settings.neo4j_uri and home.has_own_database:
        raise Conflict(
            f"FACEGRAPH_NEO4J_URI is set, but {home.path} has a Neo4j of its own. Unset it, or give the outside "
            "Neo4j a new FACEGRAPH_HOME and move the data there by backup and restore."
        )
    if not settings.neo4j_uri and (settings.neo4j_user, settings.neo4j_database) != ("neo4j", "neo4j"):
        raise InvalidInput(
            "FACEGRAPH_NEO4J_USER and FACEGRAPH_NEO4J_DATABASE are for an outside Neo4j. "
            "Unset them, or set FACEGRAPH_NEO4J_URI too."
        )


def check_broker(home: Home) -> None:
    if not home.settings.broker_url:
        return
    from kombu import Connection

    if "://" not in home.broker_url:
        raise InvalidInput("FACEGRAPH_BROKER_URL is not a URL. Write it like redis://:PASSWORD@HOST:6379/0.")
    try:
        timeouts = {"socket_timeout": 5, "socket_connect_timeout": 5}
        with Connection(for_kombu(home.broker_url), connect_timeout=5, transport_options=timeouts) as connection:
            connection.ensure_connection(max_retries=0)
    except Exception as error:  # each transport has errors of its own
        remedy = "Start it, or correct FACEGRAPH_BROKER_URL."
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            remedy = "Give FACEGRAPH_BROKER_URL the host that its certificate names, and ?ssl_ca_certs=FILE if need be."
        raise Unavailable(f"The broker does not answer ({str(error).rstrip('.')}). {remedy}") from error
