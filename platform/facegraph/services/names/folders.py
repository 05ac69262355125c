"""Names from folders: which face in each of a person's photos is that person, and which are bystanders."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from facegraph.clustering.calibration import Calibration
from facegraph.identities.known_names import person_key
from facegraph.identities.lineage import is_most
from facegraph.ingest.media.files import path_text
from facegraph.progress import Progress
from facegraph.services.core import Deps
from facegraph.services.names.claims import Claim, is_somebody
from facegraph.services.names.lookalikes import named_rows
from facegraph.services.names.report import Findings, listed
from facegraph.services.scores import calibration_of
from facegraph.store.names import Seen
from facegraph.values import Item
from facegraph.vectors import Vectors

_MOST_EXAMPLES = 200

Files = Mapping[Path, Sequence[Seen]]


def folder_claims(
    deps: Deps, name: str, root: Path, files: Files, findings: Findings, progress: Progress
) -> Iterator[Claim]:
    folders = _by_person(root, files, findings)
    collection, people = named_rows(deps, name)
    known = {person_key(person): rows for person, rows in people.items()}
    calibration = None
    vectors = deps.folder(collection).vectors(collection.rows)
    for done, (key, paths) in enumerate(folders.items()):
        progress("read names", done, len(folders))
        person, media = _person(paths[0]), list({files[path][0].media: files[path] for path in paths}.values())
        chosen = [faces[0] for faces in media if len(faces) == 1]
        if is_somebody(person) and (groups := [faces for faces in media if len(faces) > 1]):
            calibration = calibration or calibration_of(deps, collection)
            # What an earlier import chose in these photos is no evidence, or each import would name a few more.
            here = {face.row for faces in media for face in faces}
            examples = [face.row for face in chosen] + [row for row in known.get(key, ()) if row not in here]
            examples = _some(examples) or _regular(_some(groups), vectors, calibration)
            for faces in groups:
                chosen += _the_person(key, faces, examples, vectors, calibration)
            told = {face.media for face in chosen}
            findings.notes += [
                f"It cannot be told which of the {len(files[path])} faces in {path_text(path)} is “{person}”."
                for path in paths
                if files[path][0].media not in told
            ]
        yield from ((face, person) for face in chosen)


def _by_person(root: Path, files: Files, findings: Findings) -> dict[str, list[Path]]:
    """A folder that holds the people's folders is no person itself."""
    nested = any(path.parent != root for path in files) and root.is_dir()
    folders: dict[str, list[Path]] = defaultdict(list)
    loose: list[Path] = []
    for path in sorted(path for path, faces in files.items() if faces):
        (loose if nested and path.parent == root else folders[person_key(_person(path))]).append(path)
    if loose:
        findings.notes.append(f"These are in no person's folder: {listed([path_text(path) for path in loose])}.")
    return folders


def _person(path: Path) -> str:
    return path_text(Path(path.parent.name))


def _some(items: list[Item]) -> list[Item]:
    return items[:: len(items) // _MOST_EXAMPLES + 1]


def _the_person(
    key: str, faces: Sequence[Seen], examples: list[int], vectors: Vectors, calibration: Calibration
) -> Iterator[Seen]:
    """At most one of those who are in view together. A video may show the person many times."""
    moments = defaultdict(list)
    for face in faces:
        moments[face.moment].append(face)
    for together in moments.values():
        if named := [face for face in together if face.anchored and person_key(face.name or "") == key]:
            yield from named
        elif examples:
            likeness = vectors[[face.row for face in together]] @ vectors[examples].T
            # The mean ranks them, since one example may be of somebody else.
            usual = np.where(likeness.max(axis=1) >= calibration.match, likeness.mean(axis=1), -np.inf)
            second, best = np.sort(np.append(usual, -np.inf))[-2:]
            if best > second + calibration.width and likeness.mean(axis=1).argmax() == usual.argmax():
                yield together[usual.argmax()]


def _regular(media: Sequence[Sequence[Seen]], vectors: Vectors, calibration: Calibration) -> list[int]:
    """Where no photo shows one face alone: the rows of whoever is in most photos, and in more than anyone else."""
    rows = np.array([face.row for faces in media for face in faces])
    starts, own = np.cumsum([0, *map(len, media)]), vectors[rows]
    appears = np.array([(own @ own[start:end].T).max(axis=1) for start, end in pairwise(starts)]) >= calibration.match
    counts = appears.sum(axis=0)
    likeness = own @ own[counts.argmax()]
    rival = counts[likeness < calibration.match].max(initial=0)
    if counts.max() <= max(rival, 1) or not is_most(counts.max(), len(media)):
        return []
    nearest = [start + likeness[start:end].argmax() for start, end in pairwise(starts)]
    return [int(rows[face]) for face in nearest if likeness[face] >= calibration.match]
