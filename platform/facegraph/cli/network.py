"""The command for the network of people."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from facegraph.cli.context import actor, connect
from facegraph.cli.following import require_worker, say_if_unclustered
from facegraph.cli.options import FILE, collection_option, json_option
from facegraph.cli.output import echo_either, echo_json, echo_table, say
from facegraph.cli.progress import progress_bars
from facegraph.cli.root import main
from facegraph.errors import FacegraphError
from facegraph.values import Document

if TYPE_CHECKING:
    from facegraph.services.core import Deps


@main.command()
@collection_option
@click.option("--start", metavar="TIME", help="Count only pictures taken from this date or time.")
@click.option("--end", metavar="TIME", help="Count only pictures taken before this.")
@click.option("--no-build", is_flag=True, help="Show or export the network as it was last built.")
@click.option("--no-wait", is_flag=True, help="Print the job's id and return.")
@click.option("-o", "--output", type=FILE, help="For Gephi: a .graphml, or a .csv of the links.")
@click.option("--people", type=FILE, help="A .csv of the people, to go with one of the links.")
@click.option("--limit", type=click.IntRange(1, 1000), default=10, show_default=True, help="How many people to list.")
@json_option
def network(
    collection: str,
    start: str | None,
    end: str | None,
    no_build: bool,
    no_wait: bool,
    output: Path | None,
    people: Path | None,
    limit: int,
    as_json: bool,
) -> None:
    """Link the people who are in the same pictures, and list those who bridge communities most.

    Appearing together is not evidence of knowing each other.

    \b
    Example:
      facegraph network -c case-7 --start 2024-01-01 -o people.graphml
    """
    from facegraph.services import network as service

    if no_build and (start or end or no_wait):
        raise click.UsageError("--start, --end and --no-wait are for a build. Leave out either them or --no-build.")
    if no_wait and (output or people):
        raise click.UsageError("A file needs the finished network. Leave out --no-wait.")
    files = [(path, of_people) for path, of_people in ((output, False), (people, True)) if path]
    for path, _ in files:
        service.check_network_file(path)
    with connect() as deps:
        if no_wait:
            job = service.request_network(deps, collection, start, end, actor=actor())
            echo_either(job, job["id"], as_json)
            return
        if not no_build:
            require_worker(deps)
            _await(deps, service.request_network(deps, collection, start, end, actor=actor()))
            say_if_unclustered(deps, collection)
        bridges = service.list_people(deps, collection, limit=limit, actor=actor()).items
        found = service.describe_network(deps, collection)
        for path, of_people in files:
            service.export_network(deps, collection, path, people=of_people, actor=actor())
            say(f"Wrote {click.format_filename(path)}.")
    if as_json:
        echo_json(found | {"bridges": bridges})
        return
    click.echo(_summary(found))
    if bridges:
        echo_table(bridges, ["id", "name", "size", "community", "links", "bridging"])


def _await(deps: "Deps", queued: Document) -> None:
    from facegraph.services.jobs import await_job

    with progress_bars() as progress:
        job = await_job(deps, queued["id"], progress)
    if job["status"] != "succeeded":
        raise FacegraphError(f"{job['id']} {job['status']}. {job['error'] or ''}".strip())


def _summary(found: Document) -> str:
    window = "".join(f", {word} {found[key]}" for word, key in (("from", "start"), ("before", "end")) if found[key])
    counts = "People: {people:,}. Links: {links:,}. Communities: {communities:,}.".format(**found)
    remarks = {
        "No picture has two people. A face from an embedding needs `media` in its metadata.": not found["links"],
        f"{found['crowds_left_out']:,} pictures of large crowds were left out.": found["crowds_left_out"],
        "Bridging is estimated from a sample of people.": not found["exact"],
        "The collection has changed since. Build it again.": not found["current"],
    }
    said = [text for text, applies in remarks.items() if applies]
    return "\n".join([f"{counts} Built from {found['run'] or 'faces that no run has seen'}{window}.", *said])
