"""The command that asks who a face is."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from facegraph.cli.context import actor, connect, every
from facegraph.cli.options import COLLECTION, FILE, json_option
from facegraph.cli.output import echo_json, echo_table, say
from facegraph.cli.root import main
from facegraph.errors import InvalidInput
from facegraph.limits import MAX_PROBES
from facegraph.values import Document

if TYPE_CHECKING:
    from numpy import ndarray

_BARRED = ("kept_out", "reason_required")


@main.command()
@click.argument("probe", type=FILE, required=False)
@click.option("--face", help="Search with this stored face instead of a file.")
@click.option("--identity", help="Search with this whole identity instead of a file.")
@click.option("--from", "home", type=COLLECTION, help="Where --face or --identity is stored. Left out, the first -c.")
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
@click.option("--all-rows", is_flag=True, help="Search with each row of the file, as one batch.")
@click.option("--reason", help="Why, for the audit log. A collection may require one.")
@click.option("--limit", type=click.IntRange(1, 1000), default=10, show_default=True, help="The most identities.")
@click.option(
    "--min-confidence", type=click.FloatRange(0, 1), default=0.001, show_default=True, help="0.5 lists only matches."
)
@json_option
def search(
    probe: Path | None,
    face: str | None,
    identity: str | None,
    home: str | None,
    names: tuple[str, ...],
    model: str | None,
    number: int | None,
    all_rows: bool,
    reason: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Find the likely identities of a face. PROBE is a photo or a file with an embedding, and is not stored.

    \b
    Example:
      facegraph search visitor.jpg -c case-7
      facegraph search --identity p6c1e0d9b44a7f235 --from case-7 --reason "Seen before?"
    """
    from facegraph.ingest.media import is_media
    from facegraph.services import search as finder
    from facegraph.services.core import identity_meant

    ways = [way for way in (probe, face, identity) if way is not None]
    if len(ways) != 1 or (probe and home) or (number is not None) + all_rows > bool(probe):
        raise click.UsageError("Give PROBE, perhaps with --number or --all-rows, or else --face or --identity.")
    if not (probe or home or names):
        raise click.UsageError("Say which collection holds it, with -c or --from.")
    homes = [] if probe else [home or names[0]]

    def scope(dimension: int | None = None) -> finder.Scope:
        if len({*names, *homes}) == 1 and names and not model:
            return finder.within(deps, names[0], reason)
        return finder.scope_of(deps, every, names=names, model=model, dimension=dimension, homes=homes, reason=reason)

    with connect() as deps:
        if probe and is_media(probe):
            with probe.open("rb") as photo:
                found = finder.search_photo(deps, scope(), photo, face=number, **options, actor=actor())
        else:
            if probe:
                probes = list(map(finder.embedding_probe, _chosen_rows(probe, number, all_rows)))
            elif identity is not None:
                probes = [finder.identity_probe(deps, homes[0], identity_meant(deps, homes[0], identity))]
            else:
                probes = [finder.face_probe(deps, homes[0], face or "")]
            where = scope(len(probes[0].vector))
            if all_rows:
                found = finder.search(deps, where, probes, **options, actor=actor())
            else:
                found = finder.search_one(deps, where, probes[0], **options, actor=actor())
    if as_json:
        echo_json(found)
        return
    for row, result in enumerate(found.get("results", [found])):
        if "results" in found:
            click.echo(f"Row {row}:")
        _show(found | result)
    say(
        *(
            f"Not searched: {one['collection']}. {one['detail']}"
            for one in found["not_searched"]
            if one["why"] in _BARRED
        )
    )


def _chosen_rows(probe: Path, number: int | None, all_rows: bool) -> "ndarray":
    rows = _embeddings(probe)
    if all_rows:
        if len(rows) > MAX_PROBES:
            raise InvalidInput(f"{probe} has {len(rows):,} rows, and a batch takes {MAX_PROBES}. Split the file.")
        return rows
    if len(rows) > 1 if number is None else number >= len(rows):
        raise InvalidInput(f"{probe} has the rows 0 to {len(rows) - 1:,}. Choose one with --number, or --all-rows.")
    return rows[number or 0 :][:1]


def _embeddings(probe: Path) -> "ndarray":
    import numpy as np

    from facegraph.ingest.read import read_faces

    # One face is often saved as a flat array, which an import refuses. Any other fault is the reader's to name.
    with suppress(OSError, ValueError, EOFError):
        if probe.suffix.lower() == ".npy" and (flat := np.lib.format.open_memmap(probe, "r")).ndim == 1:
            return flat[None]
    return read_faces(probe).embeddings


def _show(found: Document) -> None:
    if len(found.get("detected", ())) > 1:
        last = len(found["detected"]) - 1
        click.echo(f"This is face {found['searched']} of 0 to {last}, from the left. --number picks another.", err=True)
    if not found["match"]:
        leads = " These are the nearest, and are probably other people." if found["items"] else ""
        click.echo(f"No match in {', '.join(found['collections']) or 'no collection'}.{leads}")
    if found["items"]:
        rows = [item | {"faces": " ".join(face["id"] for face in item["faces"])} for item in found["items"]]
        echo_table(rows, ["id", "name", "collection", "match", "confidence", "similarity", "size", "faces"])
    if found["unassigned"]:
        click.echo("Faces that have no identity yet:")
        echo_table(found["unassigned"], ["id", "collection", "confidence", "similarity"])
