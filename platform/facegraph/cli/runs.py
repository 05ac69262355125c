"""Starts, follows and takes back runs, and lists other queued work."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from facegraph.cli.context import actor, connect
from facegraph.cli.following import await_run, request, require_worker, run_summary
from facegraph.cli.options import (
    COLLECTION,
    FILE,
    MethodFlags,
    collection_option,
    json_option,
    method_options,
    together,
)
from facegraph.cli.output import echo_json, echo_table
from facegraph.cli.pages import echo_first, first_option
from facegraph.cli.root import main
from facegraph.values import Document

if TYPE_CHECKING:
    from facegraph.services.core import Deps

_waiting = together(click.option("--no-wait", is_flag=True, help="Print the run's id and return."), json_option)
_dry_run = click.option("--dry-run", is_flag=True, help="Show what would change, and change nothing.")


def _follow(deps: "Deps", queued: Document, no_wait: bool, as_json: bool) -> None:
    found = queued if no_wait else await_run(deps, queued)
    if as_json:
        echo_json(found)
    else:
        click.echo(found["id"] if no_wait else run_summary(found))


def _request_labels(deps: "Deps", collection: str, path: Path, *, wait: bool, dry_run: bool) -> Document:
    from facegraph.ingest.labels import read_given_labels
    from facegraph.services.runs import request_labelled_run

    if wait:
        require_worker(deps)
    return request_labelled_run(deps, collection, partial(read_given_labels, path), actor=actor(), dry_run=dry_run)


@main.command()
@collection_option
@method_options
@click.option("--full", is_flag=True, help="Search, cluster and score every face, and not only what changed.")
@click.option("--automatic", is_flag=True, help="Forget every earlier choice of method, threshold and settings.")
@click.option("--repeat", metavar="RUN", help="Take every option from this run's record.")
@click.option(
    "--labels", type=FILE, help="Publish these labels: a table of id and label, or one a line in input order."
)
@_dry_run
@_waiting
def run(
    collection: str, choice: MethodFlags, labels: Path | None, dry_run: bool, no_wait: bool, as_json: bool, **how: Any
) -> None:
    """Cluster a collection on a worker, keeping its ids, names and decisions.

    With no option it repeats the last choice, which at first is auto. --method starts from that method's defaults.
    It says when the identities are readable, and ends once their edges are written too.

    \b
    Example:
      facegraph run -c case-7
      facegraph run -c case-7 --method infomap --threshold 0.52 --dry-run
      facegraph run -c case-7 --labels my-method.csv
    """
    if labels and (choice.given or choice.model or any(how.values())):
        raise click.UsageError("--labels gives a finished clustering. Leave out either it or the method's options.")
    with connect() as deps:
        if labels:
            queued = _request_labels(deps, collection, labels, wait=not no_wait, dry_run=dry_run)
        else:
            queued = request(deps, collection, choice._asdict(), wait=not no_wait, dry_run=dry_run, **how)
        _follow(deps, queued, no_wait, as_json)


@main.command()
@click.argument("run_id", metavar="RUN")
@collection_option
@_dry_run
@_waiting
def rollback(run_id: str, collection: str, dry_run: bool, no_wait: bool, as_json: bool) -> None:
    """Go back to the identities and options of an earlier run, with today's decisions and erasures.

    \b
    Example:
      facegraph rollback run-5f2c9a10b7e4d683 -c case-7
    """
    with connect() as deps:
        queued = request(deps, collection, {}, wait=not no_wait, dry_run=dry_run, rollback_to=run_id)
        _follow(deps, queued, no_wait, as_json)


@main.command()
@click.argument("run_id", metavar="RUN")
@collection_option
@_waiting
def approve(run_id: str, collection: str, no_wait: bool, as_json: bool) -> None:
    """Let a scheduled run publish that was held because it would change much.

    \b
    Example:
      facegraph approve run-5f2c9a10b7e4d683 -c case-7
    """
    from facegraph.services.runs import approve_run

    with connect() as deps:
        _follow(deps, approve_run(deps, collection, run_id, actor=actor()), no_wait, as_json)


@main.command()
@click.argument("job_id", metavar="JOB")
def cancel(job_id: str) -> None:
    """Stop a run or another job that has not begun to publish.

    \b
    Example:
      facegraph cancel run-5f2c9a10b7e4d683
    """
    from facegraph.services.jobs import cancel_job

    with connect() as deps:
        job = cancel_job(deps, job_id, actor=actor())
    click.echo(f"{job_id} is cancelled." if job["status"] == "cancelled" else f"{job_id} will stop shortly.")


@main.command()
@click.argument("run_id", metavar="[RUN]", required=False)
@collection_option
@click.option("--limit", type=click.IntRange(1), default=20, show_default=True, help="How many to list.")
@json_option
def runs(run_id: str | None, collection: str, limit: int, as_json: bool) -> None:
    """List a collection's runs, newest first, or show one.

    \b
    Example:
      facegraph runs -c case-7
    """
    from facegraph.services.runs import get_run, list_runs

    with connect() as deps:
        found = [get_run(deps, collection, run_id)] if run_id else list_runs(deps, collection, limit=limit).items
    if as_json:
        echo_json(found[0] if run_id else found)
    elif run_id and found[0]["counts"]:
        click.echo(f"{found[0]['status']}. {found[0]['reason'] or ''}\n{run_summary(found[0])}")
    else:
        rows = [{**one, **one["counts"], "note": one["error"] or one["reason"] or one["stage"]} for one in found]
        echo_table(rows, ["id", "created_at", "status", "method", "faces", "identities", "moved", "by", "note"])


@main.command()
@click.option("-c", "--collection", type=COLLECTION, help="Left out, those of all collections.")
@click.option("--status", help="Such as running, failed or awaiting_approval.")
@click.option("--kind", help="Such as run, media or erase.")
@first_option(20)
@json_option
def jobs(collection: str | None, status: str | None, kind: str | None, limit: int, as_json: bool) -> None:
    """List queued work of every kind, newest first.

    \b
    Example:
      facegraph jobs --status failed
    """
    from facegraph.services.jobs import list_jobs

    with connect() as deps:
        read = partial(list_jobs, deps, [collection] if collection else None, status=status, kind=kind)
        echo_first(read, limit, ["id", "collection", "created_at", "status", "by", "error"], as_json)
