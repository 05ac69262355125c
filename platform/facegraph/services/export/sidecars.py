"""Writes the faces and their names as XMP sidecars, for photo programs to read."""

from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from facegraph import store
from facegraph.errors import InvalidInput
from facegraph.ingest.media.files import path_text
from facegraph.ingest.media.tags_text import printable
from facegraph.progress import Progress, silent
from facegraph.services.core import Deps, audit_read, read_collection, read_one_run
from facegraph.services.export.snapshots import PATIENCE_SECONDS, chosen_identities, scan
from facegraph.store import Collection, Tx
from facegraph.store.export import Boxed


@dataclass(frozen=True)
class Written:
    sidecars: int
    faces: int
    notes: list[str]


def export_sidecars(
    deps: Deps,
    name: str,
    folder: Path,
    *,
    min_size: int = 0,
    named: bool = False,
    actor: str,
    progress: Progress = silent,
) -> Written:
    """A photo whose sidecar cannot be written is named in the notes, and the rest go on."""
    try:
        from facegraph.ingest.media.xmp_export import place_sidecars, write_sidecar
    except ImportError as error:
        raise InvalidInput(f"Sidecars need the photo libraries ({error}). Install facegraph[photos].") from error
    if not folder.parent.is_dir() or (folder.exists() and not folder.is_dir()):
        raise InvalidInput(f"{path_text(folder)} is not a folder, and cannot be made one. Write somewhere else.")
    folder = folder.resolve()
    read_collection(deps, name)
    # First, so that no data leaves without a trace.
    audit_read(deps, actor, "collection.export", name, format="xmp", embeddings=False, path=path_text(folder))

    def read(tx: Tx, collection: Collection) -> tuple[dict[str, list[Boxed]], dict[str, str], set[str] | None]:
        photos = defaultdict(list)
        for face in scan(tx, collection, partial(store.export.boxes_in_rows, tx, name)):
            photos[face.media].append(face)
        return photos, *chosen_identities(tx, collection, min_size, named)

    photos, names, wanted = read_one_run(deps, name, read, PATIENCE_SECONDS)
    if not photos:
        raise InvalidInput(f"No face in {name!r} has a box in a photo, so there is no sidecar to write. Use -o.")
    # All photos are placed, so that a sidecar's place does not depend on who is exported.
    places = place_sidecars(folder, {media: faces[0].uris for media, faces in photos.items()})
    notes, failures, written, exported = [], [], 0, {}
    for done, place in enumerate(places):
        progress("export", done, len(places))
        faces = [face for face in photos[place.media] if wanted is None or face.identity in wanted]
        if not faces:
            continue
        size = (faces[0].width, faces[0].height) if faces[0].width and faces[0].height else None
        try:
            notes += write_sidecar(
                folder, place, [(names.get(face.identity or "", ""), face.box) for face in faces], size
            )
        except InvalidInput as error:
            failures.append(printable(f"{path_text(place.sidecar)} was not written, as {error}."))
        else:
            written, exported[place.media] = written + 1, len(faces)
    if failures and not written:
        raise InvalidInput("\n".join([*failures[:20], "Mend that, or write to another folder."]))
    return Written(written, sum(exported.values()), [*map(printable, notes), *failures])
