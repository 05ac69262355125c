"""Clusters a file with no server, and lists the methods."""

import json
from pathlib import Path

import click

from facegraph.cli.options import FILE, InputFlags, MethodFlags, input_options, json_option, method_options
from facegraph.cli.output import echo_json, say
from facegraph.cli.progress import progress_bars
from facegraph.cli.root import main
from facegraph.cli.sources import read_input, refuse_overwriting


@main.command()
@click.argument("path", metavar="INPUT", type=FILE)
@click.option("-o", "--output", type=FILE, required=True, help="Where to write: .csv, .tsv, .xlsx, .parquet or .jsonl.")
@method_options
@click.option(
    "--scores/--no-scores",
    default=None,
    help="Add the columns confidence and identity_quality. They come with auto, and cost other methods extra time.",
)
@click.option(
    "--neighbours", type=FILE, help="Ready neighbour lists: learn-to-cluster's .npz, or a SciPy sparse matrix's."
)
@click.option(
    "--record", "record_to", type=FILE, help="Write every setting and version, and a hash of the input, as JSON."
)
@click.option("--repeat", type=FILE, help="Take the options from such a record, or from an earlier .parquet output.")
@input_options
def cluster(
    path: Path,
    output: Path,
    choice: MethodFlags,
    scores: bool | None,
    neighbours: Path | None,
    record_to: Path | None,
    repeat: Path | None,
    reading: InputFlags,
) -> None:
    """Group the faces in INPUT by person, with no server.

    INPUT is a file of embeddings, a photo, a video or a folder of photos and videos. The output has a row for each
    face, in input order, with its face_id and identity_id.

    \b
    Example:
      facegraph cluster faces.npy -o identities.csv
      facegraph cluster faces.npy -o identities.csv --method rank-order -k 10 --set distance=0.6
    """
    import numpy as np

    from facegraph.clustering.options import check_options
    from facegraph.clustering.records import options_in
    from facegraph.ingest.atomic import check_destination, replacing
    from facegraph.ingest.provenance import read_record
    from facegraph.ingest.write import check_output
    from facegraph.neighbours.faiss_strings import check_factory
    from facegraph.services.offline.study import cluster_again, cluster_faces, write_clustering

    if repeat and (choice.given or choice.model):
        raise click.UsageError("--repeat takes every option from the record. Leave out either it or the others.")
    record = read_record(repeat) if repeat else {}
    options = options_in(record) if repeat else choice.options()
    check_options(options)
    if options.faiss_index is not None:
        check_factory(options.faiss_index, reading.dimension)
    check_output(output)
    refuse_overwriting(output, path, reading.ids, neighbours)
    if record_to:
        check_destination(record_to)
        refuse_overwriting(record_to, path, reading.ids, neighbours)
        if record_to.resolve() == output.resolve():
            raise click.UsageError("--record and --output name one file. Give each its own.")
    faces = read_input(path, reading, options.model)
    say(*faces.notes)
    with progress_bars() as progress:
        if repeat:
            clustered = cluster_again(faces, record, progress, lists=neighbours)
        else:
            clustered = cluster_faces(faces, options, progress, lists=neighbours)
        write_clustering(output, clustered, scores=options.method == "auto" if scores is None else scores)
    if record_to:
        with replacing(record_to) as draft:
            draft.write_text(json.dumps(clustered.record, indent=2), "utf-8")
    say(*clustered.explain())
    sizes = np.bincount(clustered.labels)
    click.echo(
        f"Faces: {sizes.sum():,}. Identities: {len(sizes):,}, of which {(sizes > 1).sum():,} with several faces. "
        f"Written to {click.format_filename(output)}."
    )


@main.command()
@json_option
def methods(as_json: bool) -> None:
    """List the clustering methods, with the settings that --set can change.

    \b
    Example:
      facegraph methods
    """
    from facegraph.clustering.registry import usable_methods

    described = [method.describe() for method in usable_methods(say)]
    if as_json:
        echo_json(described)
        return
    for method in described:
        click.echo(f"{click.style(method['name'], bold=True)}\n  {method['summary']}")
        click.echo(f"  -k is {method['k']} unless given. --threshold is {method['threshold']}.")
        if method["max_faces"]:
            click.echo(f"  For comparing on a file of at most {method['max_faces']:,} faces, and not for runs.")
        for knob in method["settings"]:
            default = "" if knob["default"] is None else f"={json.dumps(knob['default'])}"
            click.echo(
                f"    {knob['name'] + default:<16} {knob['help']} ({'required: ' * knob['required']}{knob['allowed']})"
            )
        click.echo()
