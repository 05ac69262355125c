"""Takes uploaded photos and video, which wait in the vault until a worker has analysed them."""

import hashlib
import io
import json
import shutil
import unicodedata
from collections.abc import Sequence
from typing import IO, cast

from facegraph import store
from facegraph.errors import InvalidInput, TooLarge
from facegraph.ingest.media.files import none_readable
from facegraph.ingest.sightings import plain_key
from facegraph.limits import MAX_ID_LENGTH
from facegraph.private_files import read_json
from facegraph.services.core import Deps, audit, locked, read_collection
from facegraph.services.faces import appearance
from facegraph.services.jobs import (
    Cancelled,
    Reporter,
    create_job,
    describe_job,
    find_job,
    new_job_id,
    queue_for_photos,
)
from facegraph.services.media.importing import Intake
from facegraph.services.media.models import model_of, prepare_collection
from facegraph.services.media.paths import File
from facegraph.services.media.report import MediaReport
from facegraph.store.durable import synced
from facegraph.store.jobs import Upload, UploadParams
from facegraph.store.metadata import check_metadata
from facegraph.values import Document

MAX_FILES = 500

_METADATA = "metadata.json"
FOUND_IN_A_FILE = {
    "media",
    "media_id",
    "box",
    "left",
    "top",
    "right",
    "bottom",
    "time",
    "start_time",
    "end_time",
    "weak",
}


def upload_media(
    deps: Deps,
    name: str,
    files: Sequence[tuple[str, IO[bytes]]],
    *,
    model: str | None = None,
    metadata: Document | None = None,
    actor: str,
) -> Document:
    """Queue files, each with its name, which is only recorded. Gives the job, with the id of each file as `media`.

    Every new face gets the `metadata`.
    """
    if metadata is not None:
        _check_metadata(metadata)
    size = sum(file.seek(0, io.SEEK_END) for _, file in files)
    if not size:
        raise InvalidInput("The file is empty. Copy it again from its source, and upload that.")
    if len(files) > MAX_FILES:
        raise TooLarge(f"An upload has up to {MAX_FILES} files, but this has {len(files):,}. Send it in parts.")
    deps.require_space(size)
    collection, _ = prepare_collection(deps, name, model, actor=actor)
    folder, job_id = deps.folder(collection), new_job_id(Upload)
    paths = [folder.bundle_path(f"{job_id}.upload") / str(number) for number in range(len(files))]
    ids = [_sha256(file) for _, file in files]
    uris = [f"upload:{_printable(filename)}" for filename, _ in files]
    # The sweeper would take the files for leftovers until their job is committed.
    with folder.lock():
        for path, (_, file) in zip(paths, files, strict=True):
            file.seek(0)
            with synced(path) as copy:
                shutil.copyfileobj(file, copy)
        if metadata:  # not on the job, which outlives an erasure
            with synced(paths[0].with_name(_METADATA)) as copy:
                copy.write(json.dumps(metadata).encode())
        with locked(deps, name) as (tx, now):
            create_job(
                deps, tx, now, Upload, UploadParams(uris, ids), actor=actor, queue=queue_for_photos(tx), job_id=job_id
            )
            audit(deps, tx, actor, "media.upload", name, job=job_id, files=len(files))
            return describe_job(find_job(tx, job_id)) | {"media": ids}


def _check_metadata(metadata: Document) -> None:
    check_metadata(metadata)
    for key in metadata:
        if plain_key(key) in FOUND_IN_A_FILE:
            raise InvalidInput(f"Each face gets its {key!r} from the file. Give that metadata another key.")
    appearance({**metadata, "media": "upload"})


def _sha256(file: IO[bytes]) -> str:
    file.seek(0)
    return hashlib.file_digest(cast(io.BufferedIOBase, file), "sha256").hexdigest()


def _printable(filename: str) -> str:
    """The name goes into messages and a terminal."""
    return "".join(
        "\ufffd" if unicodedata.category(letter) in ("Cc", "Cs") else letter for letter in filename[:MAX_ID_LENGTH]
    )


def analyse_upload(deps: Deps, claim: Upload) -> Document:
    """The job's handler. Once the job has ended, the sweeper removes the files."""
    collection = read_collection(deps, claim.collection)
    bundle = deps.folder(collection).bundle_path(f"{claim.id}.upload")
    files = [File(bundle / str(number), uri) for number, uri in enumerate(claim.params.uris)]
    model, metadata = model_of(deps, collection), read_json(bundle / _METADATA)
    intake = Intake(deps, collection, model, claim.by, metadata, live=True)
    try:
        report = intake.take(files, Reporter(deps, claim))
        if not (report.media or report.erased):
            raise none_readable(report.skipped)
    except (Cancelled, InvalidInput):
        with deps.graph.write() as tx:  # the files that were stored stay, so the job must say which
            store.jobs.update(tx, claim.id, result=_result(intake.report))
        raise
    report.notes = [*model.notes, *report.notes, *report.totals()]
    if metadata and (report.faces["unchanged"] or not all(report.media.values())):
        report.notes.append("Only new faces got the metadata. To change that of a known face, PATCH the face.")
    return _result(report)


def _result(report: MediaReport) -> Document:
    media = [{"id": sha256, "faces": faces} for sha256, faces in report.media.items()]
    return report.counts | {
        "media": media,
        "faceless": report.faceless,
        "skipped": report.skipped,
        "notes": report.notes,
    }
