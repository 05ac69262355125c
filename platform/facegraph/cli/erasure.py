"""`facegraph erase` and `facegraph lift`."""

from pathlib import Path

import click

from facegraph.cli.context import actor, connect, every
from facegraph.cli.options import collection_option, json_option
from facegraph.cli.output import echo_either, erased_text, say
from facegraph.cli.root import main
from facegraph.values import Document


@main.command()
@click.argument("what", type=click.Choice(["face", "identity", "media", "collection"]))
@click.argument("id_", metavar="[ID]", required=False)
@collection_option
@click.option("-y", "--yes", is_flag=True, help="Do not ask first.")
@click.option("--linked", is_flag=True, help="With an identity: erase those that it is linked to as well.")
@json_option
def erase(what: str, id_: str | None, collection: str, linked: bool, yes: bool, as_json: bool) -> None:
    """Erase a face, an identity, a media item or the whole collection. No rollback or restore brings it back.

    A media item may be given by its path.

    \b
    Example:
      facegraph erase identity p6c1e0d9b44a7f235 -c case-7
    """
    from facegraph.services import erasure, links
    from facegraph.services.core import media_meant

    if (what == "collection") != (id_ is None):
        raise click.UsageError("A collection is named by -c alone." if id_ else f"Give the id of the {what}.")
    if linked and what != "identity":
        raise click.UsageError("--linked is for an identity.")
    with connect() as deps:
        meant = media_meant(deps, collection, _whole_path(id_)) if id_ and what == "media" else id_
        if meant and what == "identity":
            fate = "It goes too." if linked else "That one stays, unless you give --linked."
            for other in links.linked_identities(deps, collection, meant, every):
                say(f"It is linked to {other['identity']} in {other['collection']!r}. {fate}")
        if not yes:
            click.confirm(f"Erase the {what} {id_ or collection!r} for good?", abort=True, err=True)
        if meant is None:
            counts: Document = erasure.erase_collection(deps, collection, actor=actor())
        elif what == "identity":
            counts = links.erase_person(deps, collection, meant, every, linked=linked, actor=actor())
        else:
            counts = getattr(erasure, f"erase_{what}")(deps, collection, meant, actor=actor())
    echo_either(counts, erased_text(counts), as_json)


def _whole_path(text: str) -> str:
    """An import records whole paths, with which one that climbs out of this folder has nothing in common."""
    return str(Path(text).resolve()) if text.startswith("../") else text


@main.command()
@click.argument("ids", nargs=-1, required=True)
@collection_option
def lift(ids: tuple[str, ...], collection: str) -> None:
    """Allow erased faces or media items, by id, to be imported again.

    \b
    Example:
      facegraph lift lfw:7 -c case-7
    """
    from facegraph.services.erasure import lift

    with connect() as deps:
        click.echo(f"Lifted {lift(deps, collection, ids, actor=actor())['lifted']:,} ledger entries.")
