"""The command that writes a collection out."""

from pathlib import Path
from typing import Any

import click

from facegraph.cli.context import actor, connect
from facegraph.cli.following import say_if_unclustered
from facegraph.cli.options import FILE, collection_option
from facegraph.cli.output import say
from facegraph.cli.progress import progress_bars
from facegraph.cli.root import main


@main.command()
@collection_option
@click.option("-o", "--output", type=FILE, help="A .csv, .tsv, .xlsx, .parquet, .jsonl or .graphml.")
@click.option("--xmp", type=FILE, metavar="FOLDER", help="Write a sidecar with face regions for each photo.")
@click.option("--embeddings", is_flag=True, help="Add each face's vector, so that the file can be imported again.")
@click.option("--crops", is_flag=True, help="Write a folder of pictures for each identity, under the output path.")
@click.option("--min-size", type=click.IntRange(0, 2**31), default=0, help="Only identities of at least this size.")
@click.option("--named", is_flag=True, help="Only identities that have a name.")
def export(
    collection: str, output: Path | None, xmp: Path | None, embeddings: bool, crops: bool, **chosen: Any
) -> None:
    """Write every face with its identity and metadata, in input order.

    GraphML, for Gephi, also has the SIMILAR_TO edges. No export mixes two runs, and a later erasure does not reach it.

    \b
    Example:
      facegraph export -c case-7 -o faces.csv
      facegraph export -c case-7 -o faces.parquet --embeddings
      facegraph export -c case-7 -o people --crops --min-size 2
      facegraph export -c case-7 --xmp holiday/ --named
    """
    from facegraph.services.export import export_collection, export_sidecars

    if output is None and (xmp is None or embeddings or crops):
        raise click.UsageError("Missing option '-o' / '--output'. Only --xmp needs none.")
    with connect() as deps:
        if output is not None:
            with progress_bars() as progress:
                count = export_collection(
                    deps,
                    collection,
                    output,
                    embeddings=embeddings,
                    crops=crops,
                    **chosen,
                    actor=actor(),
                    progress=progress,
                )
            say(f"Wrote {count:,} faces to {output}.")
        if xmp is not None:
            with progress_bars() as progress:
                done = export_sidecars(deps, collection, xmp, **chosen, actor=actor(), progress=progress)
            say(*done.notes, f"Wrote {done.faces:,} faces to {done.sidecars:,} sidecars under {xmp}.")
        say_if_unclustered(deps, collection)
