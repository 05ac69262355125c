"""The command that asks who a face is."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from facegraph.cli.context import actor, connect
from facegraph.cli.options import COLLECTION, FILE, json_option
from facegraph.cli.output import echo_json, echo_table
from facegraph.cli.root import main
from facegraph.errors import InvalidInput
from facegraph.values import Document

if TYPE_CHECKING:
    from numpy import ndarray

    from facegraph.services.core import Deps


@main.command()
@click.argument("probe", type=FILE, required=False)
@click.option("--face", help="Search with this stored face instead of a file.")
@click.option("--from", "home", metavar="COLLECTION", help="The collection that holds --face. Left out, the first -c.")
@click.option(
    "-c",
    "--collection",
    "names",
    type=COLLECTION,
    multiple=True,
    help="Where to search. Left out, all those of one model.",
)
@click.option("--model", help="With no -c: search the collections of this model.")
@click.option("--number", type=click.IntRange(0), help="Which row of the file, or face from the photo's left, from 0.")
@click.option("--limit", type=click.IntRange(1, 1000), default=10, show_default=True, help="The most identities.")
@click.option(
    "--min-confidence", type=click.FloatRange(0, 1), default=0.001, show_default=True, help="0.5 lists only matches."
)
@json_option
def search(
    probe: Path | None,
    face: str | None,
    home: str | None,
    names: tuple[str, ...],
    model: str | None,
    number: int | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Find the likely identities of a face. PROBE is a photo or a file with an embedding, and is not stored.

    \b
    Example:
      facegraph search visitor.jpg -c case-7
      facegraph search --face lfw:7 --from case-7
    """
    from facegraph.services.search import comparable, search_face

    if (probe is None) == (face is None) or (probe and home) or (face and number is not None):
        raise click.UsageError("Give either PROBE, perhaps with --number, or --face, perhaps with --from.")
    if face is not None and not (home or names):
        raise click.UsageError("Say which collection holds the face, with -c or --from.")
    with connect() as deps:
        if probe is None:
            home = home or names[0]
            chosen = comparable(deps, _every, names=names, model=model, home=home)
            found = search_face(deps, chosen, home, face or "", **options, actor=actor())
        else:
            found = _search_file(deps, probe, number, {"names": names, "model": model}, options)
    if as_json:
        echo_json(found)
    else:
        _show(found)


def _search_file(deps: "Deps", probe: Path, number: int | None, where: Document, options: Document) -> Document:
    from facegraph.ingest.media import is_media
    from facegraph.services.search import comparable, search_embedding, search_photo

    if is_media(probe):
        with probe.open("rb") as photo:
            return search_photo(deps, comparable(deps, _every, **where), photo, face=number, **options, actor=actor())
    rows = _embeddings(probe)
    if len(rows) > 1 if number is None else number >= len(rows):
        raise InvalidInput(f"{probe} has the rows 0 to {len(rows) - 1:,}. Choose one of them with --number.")
    chosen = comparable(deps, _every, **where, dimension=rows.shape[1])
    return search_embedding(deps, chosen, rows[number or 0], **options, actor=actor())


def _embeddings(probe: Path) -> "ndarray":
    import numpy as np

    from facegraph.ingest.read import read_faces

    # One face is often saved as a flat array, which an import refuses. Any other fault is the reader's to name.
    with suppress(OSError, ValueError, EOFError):
        if probe.suffix.lower() == ".npy" and (flat := np.lib.format.open_memmap(probe, "r")).ndim == 1:
            return flat[None]
    return read_faces(probe).embeddings


def _every(_collection: str) -> bool:
    return True


def _show(found: Document) -> None:
    if len(found.get("detected", ())) > 1:
        last = len(found["detected"]) - 1
        click.echo(f"This is face {found['searched']} of 0 to {last}, from the left. --number picks another.", err=True)
    if not found["match"]:
        leads = " These are the nearest, and are probably other people." if found["items"] else ""
        click.echo(f"No match in {', '.join(found['collections'])}.{leads}")
    if found["items"]:
        rows = [item | {"faces": " ".join(face["id"] for face in item["faces"])} for item in found["items"]]
        echo_table(rows, ["id", "name", "collection", "match", "confidence", "similarity", "size", "faces"])
    if found["unassigned"]:
        click.echo("Faces that have no identity yet:")
        echo_table(found["unassigned"], ["id", "collection", "confidence", "similarity"])
