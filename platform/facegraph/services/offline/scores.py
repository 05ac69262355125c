"""Scores a clustering, from a file or a stored collection, against true labels."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from facegraph.errors import InvalidInput
from facegraph.ingest.labels import read_clustering, read_truth
from facegraph.metrics.scores import Names, Unlabelled, evaluate
from facegraph.services.offline.source import Source, stored_identities
from facegraph.values import Json

Columns = Mapping[str, Sequence[Json]]


def evaluate_file(path: Path, truth: Path, unlabelled: Unlabelled, videos: str | None) -> dict[str, float]:
    ids, identities, columns = read_clustering(path)
    return evaluate(identities, read_truth(truth, ids), unlabelled=unlabelled, videos=_videos(ids, columns, videos))


def evaluate_stored(source: Source, truth: Path, unlabelled: Unlabelled, videos: str | None) -> dict[str, float]:
    ids, details = source.faces.ids, source.faces.metadata or []
    wanted = {"video", "media", "time", videos} & {key for face in details for key in face}
    columns = {str(key): [face.get(str(key)) for face in details] for key in wanted}
    return evaluate(
        stored_identities(source), read_truth(truth, ids), unlabelled=unlabelled, videos=_videos(ids, columns, videos)
    )


def _videos(ids: Sequence[str], columns: Columns, named: str | None) -> Names | None:
    """Each face's video, from the column or file that the user named, or else from what the faces say themselves."""
    if named is not None:
        if named in columns:
            return columns[named]
        if not Path(named).exists():
            raise InvalidInput(f"--videos is a column of the faces or a file, but {named!r} is neither.")
        return read_truth(named, ids)
    if "video" in columns:
        return columns["video"]
    if "media" in columns and "time" in columns:
        return [
            None if time in (None, "") else media for media, time in zip(columns["media"], columns["time"], strict=True)
        ]
    return None
