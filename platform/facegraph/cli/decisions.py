"""Corrections and names."""

import click

from facegraph.cli.context import actor, connect
from facegraph.cli.options import collection_option, json_option, metadata_option
from facegraph.cli.output import echo_json, echo_table, say
from facegraph.cli.root import main
from facegraph.identities.kinds import RULES, Kind
from facegraph.values import Document


@main.command()
@click.argument("kind", type=click.Choice([kind.value for kind in Kind]), metavar="KIND")
@click.argument("ids", nargs=-1, required=True)
@collection_option
@click.option("--note", help="Why, for whoever reads the decision later.")
@click.option("--overrule", is_flag=True, help="Free these faces from earlier decisions that are in the way.")
@json_option
def decide(kind: str, ids: tuple[str, ...], collection: str, note: str | None, overrule: bool, as_json: bool) -> None:
    """Correct the identities, now and in every later run. Prints the decision's id.

    \b
      same FACE FACE           always together
      different FACE FACE      never together
      merge KEEP OTHER         two identities are one person
      split FACE...            these faces are not the rest of their identity
      reject FACE [IDENTITY]   the face is not this identity, or not its present one
      move FACE IDENTITY       the face is this identity
      confirm IDENTITY         its present faces stay together
      ignore FACE              not a usable face

    \b
    Example:
      facegraph decide same lfw:7 lfw:12 -c case-7 --note "Same scar"
    """
    from facegraph.services.core import identity_meant
    from facegraph.services.corrections import decide, outcome

    rule = RULES[Kind(kind)]
    cut = rule.faces if rule.faces is not None and any(rule.identities) else len(ids)  # the faces come first
    with connect() as deps:
        meant = [identity_meant(deps, collection, text) for text in ids[cut:]]
        made = decide(
            deps, collection, kind, faces=ids[:cut], identities=meant, note=note, overrule=overrule, actor=actor()
        )
    if as_json:
        echo_json(made)
    else:
        click.echo(made["id"])
        say(outcome(made), *made.get("warnings", []))


@main.command()
@click.argument("decision")
@collection_option
def undo(decision: str, collection: str) -> None:
    """Take a decision back.

    The faces go back to where the last run and the other decisions have them. The decision stays on record as `undone`.
    Names are not undone: two parts that have since been named differently stay apart, and if only one has a name, both
    come together under that id.

    \b
    Example:
      facegraph undo d3b1f0a7c29e4856a -c case-7
    """
    from facegraph.services.corrections import outcome, undo

    with connect() as deps:
        undone = undo(deps, collection, decision, actor=actor())
    click.echo(f"{decision} is undone.")
    say(outcome(undone), *undone.get("warnings", []))


@main.command()
@collection_option
@click.option("--face", help="Only those that bind this face.")
@click.option("--identity", help="Only those that bind a face of this identity.")
@click.option("--limit", type=click.IntRange(1), default=100, show_default=True, help="How many to list.")
@json_option
def decisions(collection: str, face: str | None, identity: str | None, limit: int, as_json: bool) -> None:
    """List the decisions, newest first.

    \b
    Example:
      facegraph decisions -c case-7 --face lfw:7
    """
    from facegraph.services.core import identity_meant
    from facegraph.services.corrections import list_decisions

    with connect() as deps:
        identity = identity and identity_meant(deps, collection, identity)
        found = list_decisions(deps, collection, face=face, identity=identity, limit=limit, actor=actor()).items
    if as_json:
        echo_json(found)
    else:
        rows = [{**one, "faces": one["faces"] if sum(one["sizes"]) <= 4 else sum(one["sizes"])} for one in found]
        echo_table(rows, ["id", "at", "by", "kind", "faces", "identities", "undone", "note"])


@main.command()
@click.argument("identity")
@click.argument("name", required=False)
@collection_option
@click.option("--notes", help="Free text about the identity.")
@metadata_option
def name(identity: str, name: str | None, collection: str, notes: str | None, metadata: Document) -> None:
    """Give an identity a name, notes or metadata. Empty text removes them.

    \b
    Example:
      facegraph name p6c1e0d9b44a7f235 "Subject A" -c case-7
    """
    from facegraph.services.core import identity_meant, namesakes
    from facegraph.services.corrections import edit_identity

    given = {"name": name, "notes": notes, "metadata": metadata or None}
    changes = {key: value for key, value in given.items() if value is not None}
    if not changes:
        raise click.UsageError("Give a NAME, --notes or --meta.")
    with connect() as deps:
        identity = identity_meant(deps, collection, identity)
        edited = edit_identity(deps, collection, identity, changes, actor=actor())
        echo_table([edited], ["id", "name", "notes", *(key for key in ("metadata", "metadata_clashes") if edited[key])])
        if name and (others := namesakes(deps, collection, identity, name)):
            say(f"That is also the name of {', '.join(others)}. If they are one person: `facegraph decide merge`.")
