"""Commands that help a person check the identities."""

import click

from facegraph.cli.context import actor, connect
from facegraph.cli.options import collection_option, json_option
from facegraph.cli.output import echo_json, echo_table
from facegraph.cli.pages import cursor_option, echo_page, limit_option
from facegraph.cli.root import main
from facegraph.values import Document


@main.command()
@click.argument("first")
@click.argument("second")
@collection_option
@json_option
def explain(first: str, second: str, collection: str, as_json: bool) -> None:
    """Say why two faces are in one identity, or what keeps them apart.

    \b
    Example:
      facegraph explain lfw:7 lfw:912 -c case-7
    """
    from facegraph.services import review

    with connect() as deps:
        found = review.explain(deps, collection, first, second, actor=actor())
    if as_json:
        echo_json(found)
        return
    a, b = (face["identity_id"] or "no identity" for face in found["faces"])
    verdict = f"Both are in {a}" if found["together"] else f"They are apart, in {a} and {b}"
    click.echo(f"{verdict}. Their own similarity is {found['similarity']:.3f}.")
    if found["path"]:
        echo_table(found["path"], ["source", "target", "similarity", "via", "decision"])
    if found["decisions"]:
        click.echo()
        echo_table(found["decisions"], ["id", "kind", "by", "at", "note"])


@main.command()
@collection_option
@click.option(
    "--kind",
    type=click.Choice(["merge", "member", "travel"]),
    help="Only likely merges, doubtful members, or faces too far apart for their times.",
)
@limit_option
@cursor_option
@json_option
def review(collection: str, kind: str | None, limit: int, cursor: str | None, as_json: bool) -> None:
    """List the pairs of faces most worth checking.

    Answer with `facegraph decide`: same or different for a merge or travel, and same or reject FIRST for a member.

    \b
    Example:
      facegraph review -c case-7 --limit 20
    """
    from facegraph.services.review import review_queue

    with connect() as deps:
        page = review_queue(deps, collection, kind=kind, limit=limit, cursor=cursor, actor=actor())
    echo_page(page, ["rank", "kind", "first", "second", "similarity", "identities"], as_json, _flat)


def _flat(item: Document) -> Document:
    identities = ", ".join(f"{one['name'] or one['id']} ({one['size']:,})" for one in item["identities"])
    return item | {"first": item["faces"][0]["id"], "second": item["faces"][1]["id"], "identities": identities}
