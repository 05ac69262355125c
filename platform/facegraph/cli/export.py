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

    `.csv`, `.tsv`, for scripts. A column for each metadata key, in UTF-8.

    `.xlsx`, for spreadsheets. The same columns, with accents and ids such as `007` intact, for up to 1,048,575 faces
    and with no embeddings.

    `.parquet`, for pandas, Polars and DuckDB. A key whose values differ in type is a column of JSON text.

    `.jsonl`, for programs. Metadata is one object.

    `.graphml`, for Gephi, yEd and Cytoscape: faces as nodes, with their `SIMILAR_TO` edges.

    With --crops, a folder of face pictures for each identity, called by its name and id, with `faces.csv` as an index.

    `--named` and `--min-size` leave out the other identities, in every format but GraphML.

    A metadata key that clashes with one of facegraph's columns is written with the prefix `meta_`.

    In CSV, text that a spreadsheet would run as a formula gets a leading apostrophe, and text that would read back as a
    number is written in quotes. Importing undoes both.

    --xmp writes a.jpg.xmp for each photo that has a face, with regions in the schemas of both MWG and Microsoft. Faces
    with no name get a region with none. `--named` and `--min-size` leave faces out, and so does `decide ignore`. Video
    gets no sidecar.

    A photo within `FOLDER` has its sidecar beside it. The others keep their folders under `FOLDER`, from the one that
    they all share. Originals are only read, for their orientation, and one that is missing is named. No link is
    followed out of `FOLDER`.

    A sidecar that is there already is updated, and so is an `a.xmp` that can be no other file's. A region that marks
    one of the faces keeps its box and takes the face's name, and each name that this replaces is listed. All else
    stays, so an export never removes a name, and a later erasure does not reach it. A damaged sidecar is named and left
    as it is.

    A table ends with identity_judged, which is false under three distinct faces, and for faces with sources
    media_taken_at, media_place, media_latitude and media_longitude. In a workbook, such a quality shows "not judged"
    and still holds the number.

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
