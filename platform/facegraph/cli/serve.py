"""The command that runs the web server."""

import logging
import signal
import sys

from facegraph.cli.context import connect
from facegraph.cli.root import main
from facegraph.errors import Unavailable


@main.command()
def serve() -> None:
    """Run the REST API and the web pages in the foreground. `facegraph up` does this for you.

    It listens where FACEGRAPH_API_HOST and FACEGRAPH_API_PORT say.

    \b
    Example:
      FACEGRAPH_API_PORT=8750 facegraph serve
    """
    import structlog

    from facegraph.api import create_app
    from facegraph.api.server import make_server
    from facegraph.services.startup import await_store

    # waitress ends its loop on SystemExit, and gives the requests under way a moment to finish.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with connect(verified=False, log_level=logging.INFO) as deps:
        app = create_app(deps)
        await_store(deps)
        try:
            server = make_server(app, deps.settings.api_host, deps.home.api_port, deps.settings.trusted_proxy)
        except (OSError, ValueError) as error:
            raise Unavailable(
                f"Cannot listen at {deps.home.api_url}: {error}. Change FACEGRAPH_API_HOST or FACEGRAPH_API_PORT."
            ) from error
        structlog.get_logger().info("serving", url=deps.home.api_url)
        server.run()
