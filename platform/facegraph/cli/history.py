"""Commands for history and the change feed."""

from typing import Any

import click

from facegraph.cli.context import actor, connect, every
from facegraph.cli.options import COLLECTION, collection_option, json_option
from facegraph.cli.output import echo_json, echo_table
from facegraph.cli.pages import cursor_option, echo_more, echo_page, limit_option
from facegraph.cli.root import main
from facegraph.values import Document

_EVENT = ["at", "kind", "decision", "cause", "by"]


@main.command()
@collection_option
@click.option("--face", help="List this face's identities over time.")
@click.option("--identity", help="List what has happened to this identity.")
@click.option("--as-of", "run", metavar="RUN", help="With --identity: list the faces that it had after this run.")
@limit_option
@cursor_option
@json_option
def history(
    collection: str, face: str | None, identity: str | None, run: str | None, as_json: bool, **page: Any
) -> None:
    """Show the past of a face or an identity, newest first.

    \b
    Example:
      facegraph history -c case-7 --face lfw:7
    """
    from facegraph.services import history as past
    from facegraph.services.core import identity_meant

    if (face is None) == (identity is None) or (run and face):
        raise click.UsageError("Give --face, or --identity with or without --as-of.")
    with connect() as deps:
        identity = identity and identity_meant(deps, collection, identity)
        if identity is None:
            found = past.face_history(deps, collection, face or "", **page, actor=actor())
            columns = ["identity_id", "previous_identity_id", *_EVENT]
        elif run is None:
            found = past.identity_history(deps, collection, identity, **page, actor=actor())
            columns = [*_EVENT, "size", "gained", "lost"]
        else:
            found = past.faces_as_of(deps, collection, identity, run, **page, actor=actor())
            columns = ["id", "identity_id"]
    echo_page(found, columns, as_json, _with_plain_shares)


@main.command()
@click.argument("run", required=False)
@collection_option
@click.option("--since", metavar="RUN|TIME", help="The run, date or time to compare with. Left out, the run before.")
@click.option("--faces", "by_face", is_flag=True, help="List the faces that moved, instead of the identities.")
@limit_option
@cursor_option
@json_option
def diff(run: str | None, collection: str, since: str | None, by_face: bool, as_json: bool, **page: Any) -> None:
    """Show what changed between two runs. RUN is the last one, unless given, and may be one that is held.

    From a date or a time, and with no RUN, it shows what has changed until now.

    A diff compares the collection as it was just after each run had published, so it includes the decisions and live
    faces in between. --since may also be a later run. For a time before the feed's start, the last run before it stands
    in.

    Faces are added, moved or removed (ignored). An identity's change is one of these.

    `created`: it had no faces, and at least half of those it has were in no identity.

    `split_off`: it had no faces, and most came from other identities.

    `changed`: it had faces, and still has some.

    `merged`: it has none left, and most went to one identity.

    `dissolved`: it has none left, and they scattered.

    \b
    Example:
      facegraph diff -c case-7
      facegraph diff -c case-7 --since 2024-03-04
    """
    from facegraph.services import history

    with connect() as deps:
        if by_face:
            faces = history.diff_faces(deps, collection, run, since, **page, actor=actor())
            echo_page(faces, ["id", "before", "after"], as_json)
            return
        found = history.diff_identities(deps, collection, run, since, **page, actor=actor())
    if as_json:
        echo_json(found)
        return
    totals = "{added:,} faces added, {moved:,} moved and {removed:,} removed, in {identities:,} identities."
    ends = f"From {found['since'] or 'the start'} to {found['run'] or 'now'}"
    span = f"If {run} is approved" if "held" in found else ends
    click.echo(f"{span}: {totals.format(**found['counts'])}")
    columns = ["id", "name", "change", "size_before", "size_after", "gained", "lost"]
    if "held" in found:
        columns += ["confirmed", "samples"]
    echo_table([_with_plain_shares(item) for item in found["items"]], columns)
    echo_more(found["next_cursor"])


@main.command()
@click.option("-c", "--collection", type=COLLECTION, help="Left out, all collections, with their jobs too.")
@limit_option
@click.option("--cursor", help="The cursor that the last call gave, or `now` to skip the past.")
@click.option("--since", metavar="TIME", help="With no cursor, start at this date or time.")
@click.option("--wait", type=click.FloatRange(0), default=0, metavar="SECONDS", help="Wait so long for a change.")
@json_option
def changes(
    collection: str | None, limit: int, cursor: str | None, since: str | None, wait: float, as_json: bool
) -> None:
    """List the faces and identities that changed since a cursor.

    \b
    Example:
      facegraph changes -c case-7 --json
    """
    from facegraph.services.history import await_changes, read_all_changes, read_changes

    def read(cursor: str | None) -> Document:
        if collection is None:
            return read_all_changes(deps, every, limit=limit, cursor=cursor, since=since, actor=actor())
        return read_changes(deps, collection, limit=limit, cursor=cursor, since=since, actor=actor())

    with connect() as deps:
        found = await_changes(read, cursor, wait)
    if as_json:
        echo_json(found)
        return
    columns = ["seq", "at", "kind", "type", "id", "status", "identity_id", "name", "size"]
    echo_table(found["items"], columns if collection else ["collection", *columns])
    state = "There is more" if found["has_more"] else "That is all for now"
    click.echo(f"{state}. Go on with --cursor {found['next_cursor']}", err=True)


def _with_plain_shares(item: Document) -> Document:
    def plain(shares: list[Document], word: str) -> str:
        shown = [f"{share['faces']:,} {word} {share['identity_id'] or 'none'}" for share in shares[:3]]
        return ", ".join(shown) + (f" and {len(shares) - 3:,} more" if len(shares) > 3 else "")

    return item | {key: plain(item[key], word) for key, word in (("gained", "from"), ("lost", "to")) if key in item}
