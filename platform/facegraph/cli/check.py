"""The command that verifies the store."""

import sys
from dataclasses import asdict

import click

from facegraph.cli.context import actor, connect_up_or_down
from facegraph.cli.options import COLLECTION, json_option
from facegraph.cli.output import echo_json
from facegraph.cli.progress import progress_bars
from facegraph.cli.root import main


@main.command()
@click.option("-c", "--collection", type=COLLECTION, help="Check only this collection.")
@click.option("--repair", is_flag=True, help="Mend what can be mended. A vector whose Face node is gone is erased.")
@json_option
def check(collection: str | None, repair: bool, as_json: bool) -> None:
    """Verify the graph against the vault and the ledger. Exits 1 if a problem is left.

    Each collection's writes wait while it is checked. The stack may be up or down.

    --repair works in passes of 10,000 faults, and records each in the audit log. It deletes, so take a backup first.
    What it finds, and then does:

    `identity_id` and `MEMBER_OF` disagree: returns the face to the identity that misses a member. With neither left, it
    is assigned as a live face.

    An Identity node was deleted: makes it again under the same id. Its name is lost.

    A wrong size, status, heir, count or flag: corrects it.

    A score out of range, or used edges that do not connect an identity: has the quick worker redo them.

    `SIMILAR_TO` was added, changed or deleted, or does not match the vectors: links the face to its nearest again.

    A Face node with no row in the vault: deletes the node.

    A vector whose Face node is gone: erases the vector and its crop. The face can be imported again.

    A face that the ledger has erased: erases it.

    A missing index or constraint: makes it again.

    Missing neighbour lists, search index or review queue: leaves them to the next run.

    A damaged vector, a missing vector file, a missing Collection node: cannot mend it, so restore a backup.

    It cannot tell that a name or metadata was changed, or that a decision was deleted. A deleted edge shows only on a
    face whose edges are still as a run wrote them.

    \b
    Example:
      facegraph check
      facegraph check -c case-7 --repair
    """
    from facegraph.services.checking import check_store

    with progress_bars() as progress, connect_up_or_down(progress) as deps:
        problems = check_store(deps, collection, repair=repair, actor=actor(), progress=progress)
    sound = all(problem.repaired for problem in problems)
    if as_json:
        echo_json({"ok": sound, "problems": [asdict(problem) for problem in problems]})
    else:
        for problem in problems:
            where = "store" if problem.collection is None else problem.collection
            outcome = "Repaired." if problem.repaired else problem.remedy or "`facegraph check --repair` mends this."
            examples = ", ".join(map(repr, problem.examples))
            click.echo(f"{where}: {problem.what} ({problem.count:,}: {examples}). {outcome}")
        if sound:
            click.echo("The store is sound.")
    sys.exit(not sound)
