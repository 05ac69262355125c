"""The long-lived processes, as a service manager or a container starts them."""

import logging
import signal
import sys
import threading
from pkgutil import resolve_name

import click

from facegraph.cli.context import connect
from facegraph.cli.output import say
from facegraph.cli.root import main


@main.command()
def migrate() -> None:
    """Set up or upgrade the graph and the vault, and replay the ledger. `up` does this for you.

    An upgrade to a new format takes a backup first.

    \b
    Example:
      facegraph migrate
    """
    from facegraph.services.backup import back_up_before_upgrade
    from facegraph.services.startup import prepare_store
    from facegraph.stack.logs import NOTE
    from facegraph.store.migrations import FORMAT

    notes: list[str | None] = []
    with connect(verified=False) as deps:
        prepare_store(deps, lambda stamp: notes.append(back_up_before_upgrade(deps, stamp)))
    click.echo(f"The store has format {FORMAT}.")
    say(*(NOTE + note for note in notes if note))


@main.command()
@click.option(
    "--queue",
    type=click.Choice(["work", "quick", "photos"]),
    default="work",
    show_default=True,
    help="work takes runs; quick takes live faces and erasures; photos takes uploads and folders, or else work does.",
)
def worker(queue: str) -> None:
    """Run one Celery worker until it is stopped. `up` starts one for each queue.

    \b
    Example:
      facegraph worker --queue quick
    """
    from facegraph.services.startup import await_store

    with connect(verified=False, log_level=logging.INFO) as deps:
        await_store(deps, replay=False)
        sys.exit(resolve_name("facegraph_workers.app:run_worker")(deps, queue))


@main.command()
def sweeper() -> None:
    """Resend lost work, fire schedules and prune, until stopped. `up` starts one.

    \b
    Example:
      facegraph sweeper
    """
    from facegraph.services.operations import sweep
    from facegraph.services.startup import await_store

    with connect(verified=False, log_level=logging.INFO) as deps:
        await_store(deps, replay=False)
        stop = threading.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: stop.set())
        sweep(deps, stop)
