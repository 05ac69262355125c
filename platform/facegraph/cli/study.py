"""Commands for choosing a method on one's own faces: tune, compare and report."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from facegraph.cli.options import FILE, InputFlags, MethodFlags, json_option, method_options, model_option
from facegraph.cli.output import echo_aligned, echo_json, say
from facegraph.cli.progress import progress_bars
from facegraph.cli.root import main
from facegraph.cli.sources import load_source, refuse_overwriting, source_options, truth_option, unlabelled_option
from facegraph.errors import InvalidInput
from facegraph.values import Document

if TYPE_CHECKING:
    from facegraph.clustering.registry import Method
    from facegraph.metrics.scores import Unlabelled

_SCORES = {"pairwise_f": "Pairwise F", "bcubed_f": "BCubed F", "identity_f": "Identity F"}


@main.command()
@source_options
@truth_option(required=True)
@method_options
@click.option(
    "--score",
    type=click.Choice(["mean", *_SCORES, "nmi"]),
    default="mean",
    help="What to maximise. The default is the mean of pairwise F and BCubed F.",
)
@unlabelled_option("ignore")
@json_option
def tune(
    path: Path | None,
    collection: str | None,
    reading: InputFlags,
    truth: Path,
    choice: MethodFlags,
    score: str,
    unlabelled: "Unlabelled",
    as_json: bool,
) -> None:
    """Find the options with which a method scores best against full or partial labels, and print them.

    An option that you give stays as it is, and the others are searched.

    It finds neighbours once, and changes one option at a time, on a grid whose step it then halves. The options go to
    stdout, so `facegraph run -c case-7 $(facegraph tune ...)` works. Unlabelled faces are clustered but not scored. Its
    figures are for the labels that it tuned on, so keep some back for `evaluate`.

    \b
    Example:
      facegraph tune faces.npy --truth labels.txt --method rank-order
      facegraph tune -c case-7 --truth labels.csv --method infomap
    """
    from facegraph.clustering.options import as_flags, check_size
    from facegraph.ingest.labels import read_truth
    from facegraph.services.offline import tuning
    from facegraph.services.offline.study import Study

    options = choice.options()
    neighbours = tuning.neighbours_to_tune(options)
    faces = load_source(path, collection, reading, choice.model).faces
    check_size(options, len(faces.ids))
    labels = read_truth(truth, faces.ids)
    tuning.check_labels(labels)
    with progress_bars() as progress:
        study = Study(faces, neighbours, choice.model, progress, options.faiss_index)
        *trials, best = tuning.tune(study, options, labels, score=score, unlabelled=unlabelled, progress=progress)

    if as_json:
        chosen = {name: getattr(best.options, name) for name in ("method", "threshold", "k", "settings")}
        result = {"options": as_flags(best.options), **chosen, "scores": best.scores, "trials": len(trials)}
        echo_json(result)
        return
    for title, trial in (("Before tuning", trials[0]), (f"Best of {len(trials)} trials", best)):
        say(f"{title}: " + ", ".join(f"{name} {trial.scores[key]:.4f}" for key, name in _SCORES.items()) + ".")
    say("Options for `facegraph cluster` or `facegraph run`:")
    click.echo(as_flags(best.options))


@main.command()
@source_options
@truth_option(required=False)
@click.option(
    "--method",
    "entries",
    multiple=True,
    metavar="NAME[:SETTING=VALUE,...]",
    help="A method to include, with any k, threshold and settings of its own. Repeat it. The default is all that suit.",
)
@click.option("--threshold", type=float, help="Least cosine similarity for an edge, in every method.")
@click.option("-k", "k", type=int, help="Neighbours per face, in every method.")
@model_option
@click.option("--tune", "tuned", is_flag=True, help="Tune each method against the labels first.")
@click.option(
    "--repeats", type=click.IntRange(1, 1000), default=1, help="Try this many seeds, and show the scores' range."
)
@unlabelled_option()
@json_option
def compare(
    path: Path | None,
    collection: str | None,
    reading: InputFlags,
    truth: Path | None,
    entries: tuple[str, ...],
    threshold: float | None,
    k: int | None,
    model: str | None,
    tuned: bool,
    repeats: int,
    unlabelled: "Unlabelled",
    as_json: bool,
) -> None:
    """Run several methods on the same faces, and show them side by side.

    With labels it shows their scores. Without, it shows how far each agrees with the first, as BCubed F. The seconds
    leave out the neighbour search, which the methods share.

    Past 5,000 faces it leaves out the three quadratic methods, unless they are named.

    \b
    Example:
      facegraph compare faces.npy --truth labels.txt
      facegraph compare faces.npy --method auto --method rank-order:k=10,distance=0.6
    """
    from facegraph.clustering.registry import usable_methods
    from facegraph.ingest.labels import read_truth
    from facegraph.services.offline import comparing

    if tuned and truth is None:
        raise click.UsageError("--tune needs labels. Give them with --truth.")
    names = entries or [method.name for method in usable_methods(say) if _needs_no_setting(method)]
    chosen = [comparing.parse_entry(entry, threshold, k) for entry in names]
    source = load_source(path, collection, reading, model)
    usual = comparing.usual_methods(len(source.faces.ids))
    if not entries and len(usual) < len(chosen):
        slow = ", ".join(options.method for options in chosen if options.method not in usual)
        say(f"Left out, as slow on so many faces: {slow}. Name one with --method to include it.")
        chosen = [options for options in chosen if options.method in usual]
    labels = None if truth is None else read_truth(truth, source.faces.ids)
    with progress_bars() as progress:
        rows = comparing.compare(
            source, chosen, labels, tuned=tuned, unlabelled=unlabelled, model=model, repeats=repeats, progress=progress
        )

    say(*{f"Warning: {warning}" for row in rows for warning in row["warnings"]})
    if as_json:
        echo_json(rows)
    else:
        _echo_comparison(
            [row for row in rows if "error" not in row], {"agreement": "Agreement"} if truth is None else _SCORES
        )
    if errors := [row["error"] for row in rows if "error" in row]:
        raise InvalidInput("\n".join(errors))


def _needs_no_setting(method: "Method") -> bool:
    """`compare` can fill in a number of clusters, and nothing else."""
    return not any(knob.required for name, knob in method.knobs.items() if name != "clusters")


def _echo_comparison(rows: list[Document], scores: dict[str, str]) -> None:
    def score(row: Document, key: str) -> str:
        if row.get("repeats", 1) == 1:
            return f"{row[key]:.3f}"
        return "{mean:.3f} ({min:.3f} to {max:.3f})".format(**row["spread"][key])

    lines = [
        [
            row["method"],
            *(score(row, key) for key in scores),
            *(f"{row[key]:,}" for key in ("identities", "alone", "largest")),
            "" if row["seconds"] is None else f"{row['seconds']:.1f}",
            row["options"].removeprefix(f"--method {row['method']}").strip(),
        ]
        for row in rows
    ]
    header = ["Method", *scores.values(), "Identities", "Alone", "Largest", "Seconds", "Options"]
    echo_aligned([header, *lines], "<" + ">" * (len(header) - 2) + "<")


@main.command()
@source_options
@click.option("-o", "--output", type=FILE, default="report.html", show_default=True, help="The page to write.")
@truth_option(required=False)
@click.option("--identities", type=FILE, metavar="OUT.csv", help="Report on this clustering of the faces.")
@method_options
@unlabelled_option()
def report(
    path: Path | None,
    collection: str | None,
    reading: InputFlags,
    output: Path,
    truth: Path | None,
    identities: Path | None,
    choice: MethodFlags,
    unlabelled: "Unlabelled",
) -> None:
    """Write one self-contained HTML page about a clustering.

    It shows identity sizes, similarities, a map, and the best and worst identities. Labels add precision against
    recall, and the worst splits and merges. A file is clustered first. A collection is shown as it is stored, unless a
    method or its options are given.

    The page has no script and fetches nothing. It holds face ids, but no picture or vector.

    \b
    Example:
      facegraph report faces.npy --truth labels.txt -o report.html
      facegraph report -c case-7
    """
    from facegraph.clustering.options import check_options
    from facegraph.ingest.atomic import check_destination
    from facegraph.ingest.labels import read_truth
    from facegraph.services.offline.report import with_identities, write_report

    if choice.given and identities:
        raise click.UsageError("--identities gives a finished clustering. Leave out either it or the method's options.")
    options = choice.options()
    check_options(options)
    check_destination(output)
    refuse_overwriting(output, path, reading.ids, truth, identities)
    source = load_source(path, collection, reading, choice.model)
    source = with_identities(source, identities) if identities else source
    labels = None if truth is None else read_truth(truth, source.faces.ids)
    chosen = options if choice.given or source.identity_ids is None else None
    with progress_bars() as progress:
        write_report(output, source, chosen, labels, unlabelled=unlabelled, model=choice.model, progress=progress)
    click.echo(f"The report is {click.format_filename(output)}.")
