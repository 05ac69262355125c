"""The command that writes a collection out."""

from pathlib import Path

import click

from facegraph.cli.context import actor, connect
from facegraph.cli.options import FILE, collection_option
from facegraph.cli.progress import progress_bars


@click.command()
@collection_option
@click.option("-o", "--output", required=True, type=FILE, help="A .csv, .tsv, .parquet, .jsonl or .graphml file.")
@click.option("--embeddings", is_flag=True, help="Add each face's vector, so that the file can be imported again.")
@click.option("--crops", is_flag=True, help="Write a folder of pictures for each identity, under the output path.")
def export(collection: str, output: Path, embeddings: bool, crops: bool) -> None:
    """Write every face with its identity and metadata, in input order.

    GraphML, for Gephi, also has the SIMILAR_TO edges. No export mixes two runs, and a later erasure does not reach it.

    \b
    Example:
      facegraph export -c case-7 -o faces.csv
      facegraph export -c case-7 -o faces.parquet --embeddings
      facegraph export -c case-7 -o people --crops
    """
    from facegraph.services.exports import export_collection

    with connect() as deps, progress_bars() as progress:
        count = export_collection(
            deps, collection, output, embeddings=embeddings, crops=crops, actor=actor(), progress=progress
        )
    click.echo(f"Wrote {count:,} faces to {output}.", err=True)


COMMANDS = [export]
