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

    The keys of --json follow. Each F is the harmonic mean of its precision and recall. A share of nothing, such as the
    precision of no pairs, is 1. A face in no identity is scored as being alone.

    pairwise_precision, _recall, _f: of the pairs put together, the share that are one person; of the pairs that are one
    person, the share put together. Large identities weigh most.

    bcubed_precision, _recall, _f: the share of a face's cluster that is the same person, and the share of that person
    in its cluster, averaged over faces.

    identity_precision, _recall, _f: matches over clusters, and over people. A match is a cluster that is over half one
    person, and holds over half of them.

    identity_precision_90, _recall_90, _f_90: the same, at over 90%.

    nmi: mutual information, over the geometric mean of the two entropies.

    identity_ratio: clusters over people. 1 is best.

    singleton_ratio: one-face clusters whose person has other faces, over people. 0 is best.

    recall_within_videos, recall_across_videos: pairwise recall, by whether two faces share a video. Given for faces
    from video, a column video, or --videos.

    faces, labelled_faces, clusters, people: counts.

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
