"""Scores a clustering against true labels."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from facegraph.cli.options import FILE, InputFlags, json_option
from facegraph.cli.output import echo_aligned, echo_json
from facegraph.cli.root import main
from facegraph.cli.sources import load_source, require_one_source, stored_option, truth_option, unlabelled_option

if TYPE_CHECKING:
    from facegraph.metrics.scores import Unlabelled

_TRIPLES = {
    "Pairwise": "pairwise_{}",
    "BCubed": "bcubed_{}",
    "Identity, over 50%": "identity_{}",
    "Identity, over 90%": "identity_{}_90",
}
_SINGLES = {
    "nmi": "NMI",
    "identity_ratio": "Identity ratio (1 is best)",
    "singleton_ratio": "Singleton ratio (0 is best)",
    "recall_within_videos": "Recall within videos",
    "recall_across_videos": "Recall across videos",
}
_COUNTS = {"faces": "Faces", "labelled_faces": "Labelled faces", "clusters": "Clusters", "people": "People"}


@main.command()
@click.argument("path", metavar="[OUT.csv]", type=FILE, required=False)
@stored_option
@truth_option(required=True)
@unlabelled_option()
@click.option("--videos", metavar="COLUMN|FILE", help="Each face's video, for recall within and across videos.")
@json_option
def evaluate(
    path: Path | None, collection: str | None, truth: Path, unlabelled: "Unlabelled", videos: str | None, as_json: bool
) -> None:
    """Score what `cluster` or `export` wrote, or a stored collection, against true labels.

    \b
    Example:
      facegraph evaluate identities.csv --truth labels.txt
      facegraph evaluate -c case-7 --truth labels.csv --json
    """
    from facegraph.services.offline.scores import evaluate_file, evaluate_stored

    require_one_source(path, collection)
    if path is not None:
        scores = evaluate_file(path, truth, unlabelled, videos)
    else:
        scores = evaluate_stored(load_source(None, collection, InputFlags()), truth, unlabelled, videos)
    if as_json:
        echo_json(scores)
        return
    rows = [
        [title, *(f"{scores[key.format(part)]:.4f}" for part in ("precision", "recall", "f"))]
        for title, key in _TRIPLES.items()
    ]
    echo_aligned([["", "Precision", "Recall", "F"], *rows], "<>>>")
    click.echo()
    singles = [[title, f"{scores[key]:.4f}"] for key, title in _SINGLES.items() if key in scores]
    echo_aligned(singles + [[title, f"{scores[key]:,}"] for key, title in _COUNTS.items()], "<>")
