"""The command that answers a person's request for their data."""

from pathlib import Path

import click

from facegraph.cli.context import actor, connect, every
from facegraph.cli.options import FILE, collection_option
from facegraph.cli.root import main


@main.command("subject-access")
@click.argument("identity")
@collection_option
@click.option("-o", "--output", type=FILE, required=True, help="The ZIP file to write.")
def subject_access(identity: str, collection: str, output: Path) -> None:
    """Write all that is held about one person to one file, with the identities that confirmed links lead to.

    It has names, notes, metadata, faces with their pictures, embeddings, times and places, the decisions on them, and
    who accessed them, for which it reads the whole audit log. It leaves out whole photos and other people's names. Read
    the notes before you hand it over.

    \b
    Example:
      facegraph subject-access p6c1e0d9b44a7f235 -c case-7 -o person.zip
    """
    from facegraph.ingest.atomic import replacing
    from facegraph.services.core import identity_meant
    from facegraph.services.subject_access import export_person

    with connect() as deps, replacing(output) as draft, draft.open("wb") as file:
        draft.chmod(0o600)
        done = export_person(deps, collection, identity_meant(deps, collection, identity), every, file, actor=actor())
    click.echo(f"Wrote {output}. Identities: {done['identities']:,}. Faces: {done['faces']:,}.")
