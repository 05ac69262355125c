"""Commands for links between collections."""

from functools import partial

import click

from facegraph.cli.context import actor, connect, every
from facegraph.cli.options import COLLECTION, json_option
from facegraph.cli.output import echo_either
from facegraph.cli.pages import echo_first, first_option
from facegraph.cli.root import main
from facegraph.values import Document

_id_argument = click.argument("link_id", metavar="LINK")


@main.group()
def link() -> None:
    """Record that identities of two collections are one person.

    \b
    Example:
      facegraph link list
    """


@link.command("list")
@click.option("-c", "--collection", type=COLLECTION, help="Only those with an end in it.")
@click.option("--identity", help="With -c: only those of this identity.")
@click.option("--status", type=click.Choice(["suggested", "confirmed", "rejected"]), help="Left out, all.")
@first_option(20)
@json_option
def list_(collection: str | None, identity: str | None, status: str | None, limit: int, as_json: bool) -> None:
    """List links: suggestions first, and the likeliest of them first.

    \b
    Example:
      facegraph link list -c case-7 --status suggested
    """
    from facegraph.services.core import identity_meant
    from facegraph.services.links import list_links

    with connect() as deps:
        identity = identity_meant(deps, collection, identity) if collection and identity else identity
        read = partial(list_links, deps, every, status=status, collection=collection, identity=identity, actor=actor())
        echo_first(read, limit, ["id", "status", "confidence", "first", "second", "by"], as_json, _flat)


@link.command()
@click.argument("first_collection", type=COLLECTION, metavar="COLLECTION")
@click.argument("first", metavar="IDENTITY")
@click.argument("second_collection", type=COLLECTION, metavar="COLLECTION")
@click.argument("second", metavar="IDENTITY")
@click.option("--different", is_flag=True, help="Record instead that they are two people.")
@json_option
def add(first_collection: str, first: str, second_collection: str, second: str, different: bool, as_json: bool) -> None:
    """Link two identities, whether or not that was suggested. Prints the link's id.

    \b
    Example:
      facegraph link add case-7 p6c1e0d9b44a7f235 case-9 p90b7d2c11e5a6f48
    """
    from facegraph.services.core import identity_meant
    from facegraph.services.links import make_link

    with connect() as deps:
        one, other = (
            {"collection": name, "identity": identity_meant(deps, name, text)}
            for name, text in ((first_collection, first), (second_collection, second))
        )
        made = make_link(deps, one, other, every, status="rejected" if different else "confirmed", actor=actor())
    echo_either(made, made["id"], as_json)


@link.command()
@_id_argument
def confirm(link_id: str) -> None:
    """Say that a suggested pair is one person.

    \b
    Example:
      facegraph link confirm l7d41c9a02be5f368
    """
    _judge(link_id, "confirmed")


@link.command()
@_id_argument
def reject(link_id: str) -> None:
    """Say that a suggested pair is two people, so that it is not suggested again.

    \b
    Example:
      facegraph link reject l7d41c9a02be5f368
    """
    _judge(link_id, "rejected")


@link.command()
@_id_argument
def undo(link_id: str) -> None:
    """Take back a confirmation or a rejection.

    \b
    Example:
      facegraph link undo l7d41c9a02be5f368
    """
    from facegraph.services.links import undo_link

    with connect() as deps:
        click.echo(f"{link_id} is {undo_link(deps, link_id, every, actor=actor())['status']}.")


def _judge(link_id: str, status: str) -> None:
    from facegraph.services.links import judge_link

    with connect() as deps:
        click.echo(f"{link_id} is {judge_link(deps, link_id, status, every, actor=actor())['status']}.")


def _flat(found: Document) -> Document:
    sides = {key: found[key] for key in ("first", "second")}
    return found | {key: f"{s['collection']}: {s['name'] or s['identity']} ({s['size']})" for key, s in sides.items()}
