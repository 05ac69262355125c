"""Gives stored faces the names that their files or their table have for them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Literal

from facegraph import store
from facegraph.identities.known_names import person_key
from facegraph.progress import Progress, silent
from facegraph.services.core import Deps, read_collection, storable
from facegraph.services.names.claims import Claim, agreed_names
from facegraph.services.names.folders import folder_claims
from facegraph.services.names.giving import give_names
from facegraph.services.names.lookalikes import list_lookalikes
from facegraph.services.names.report import Findings, NamesReport, listed
from facegraph.store import Collection
from facegraph.store.names import Seen
from facegraph.values import chunks


def name_from_photos(
    deps: Deps,
    collection: str,
    source: Literal["folders", "xmp"],
    root: Path,
    files: Mapping[Path, str],
    *,
    actor: str,
    progress: Progress = silent,
) -> NamesReport:
    """`files` has the id of the Media node for each file under `root` that the collection holds."""
    began, findings = read_collection(deps, collection), Findings()
    around, of_media = _seen(deps, collection, media=sorted(set(files.values()))), defaultdict(list)
    for face in around:
        of_media[face.media].append(face)
    faces = {_full(path): of_media[media] for path, media in files.items()}
    if source == "folders":
        claims, note = folder_claims(deps, collection, root.resolve(), faces, findings, progress), "Named by a folder."
    else:
        from facegraph.services.names.regions import region_claims

        claims, note = region_claims(faces, findings, progress), "Named by face regions."
    return _name(deps, began, claims, around, note, findings, actor, progress)


def name_faces(
    deps: Deps, collection: str, names: Mapping[str, str], *, actor: str, progress: Progress = silent
) -> NamesReport:
    """`names` are by face id."""
    began, findings = read_collection(deps, collection), Findings()
    faces = _seen(deps, collection, ids=list(filter(storable, names)))
    if absent := sorted(names.keys() - {face.id for face in faces}):
        findings.notes.append(f"These faces are not in the collection, and were not named: {listed(absent)}.")
    around = _seen(deps, collection, media=sorted({face.media for face in faces if face.media}))
    claims = [(face, names[face.id]) for face in faces]
    return _name(deps, began, claims, around, "Named by a table.", findings, actor, progress)


def _name(
    deps: Deps,
    began: Collection,
    claims: Iterable[Claim],
    around: Sequence[Seen],
    note: str,
    findings: Findings,
    actor: str,
    progress: Progress,
) -> NamesReport:
    agreed = agreed_names(claims, around, findings)
    given = give_names(deps, began, agreed, note, findings, actor, progress)
    if had := sum(
        bool(face.given) and person_key(face.name or "") == person_key(name) for face, name in agreed.values()
    ):
        findings.notes.append(f"Faces that had their names already: {had:,}.")
    if agreed:
        list_lookalikes(deps, began.name, agreed, findings, progress)
    return findings.report(len(given), given.total())


def _seen(deps: Deps, name: str, ids: Sequence[str] = (), media: Sequence[str] = ()) -> list[Seen]:
    with deps.graph.read() as tx:
        found = [face for some in chunks(ids) for face in store.names.seen_faces(tx, name, some, [])]
        found += [face for some in chunks(media) for face in store.names.seen_faces(tx, name, [], some)]
    return sorted(found, key=lambda face: face.row)


def _full(path: Path) -> Path:
    """A file that is a link stays where it is: its folder and its sidecar are those beside the link."""
    return path.parent.resolve() / path.name
