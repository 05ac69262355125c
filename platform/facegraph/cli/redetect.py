"""`facegraph redetect`."""

from facegraph.cli.context import actor, connect
from facegraph.cli.options import collection_option, json_option, min_face_option
from facegraph.cli.output import echo_either, say
from facegraph.cli.progress import progress_bars
from facegraph.cli.root import main
from facegraph.cli.sources import say_skipped


@main.command()
@collection_option
@min_face_option
@json_option
def redetect(collection: str, min_face: int | None, as_json: bool) -> None:
    """Add the faces that a collection's detector missed, from the original files. Ids, names and decisions stay.

    The collection has the detector YuNet from then on, and keeps its recogniser.

    The new faces get identities as uploaded faces do. If it is stopped, the same command goes on.

    It lists the files that it leaves out: uploads, whose originals are not kept; files that have moved or changed since
    the last import; and any file that lost a face to an erasure, since another detector would bring that face back
    under a new id.

    \b
    Example:
      facegraph redetect -c case-7
      facegraph redetect -c case-7 --min-face 20
    """
    from facegraph.services import media

    with connect() as deps, progress_bars() as progress:
        report = media.redetect(deps, collection, min_face=min_face, actor=actor(), progress=progress)
    say_skipped(report.skipped)
    say(*report.notes)
    found = {"added": report.faces["added"], "analysed": report.analysed, "skipped": report.skipped}
    echo_either(
        found, f"Files searched again: {report.analysed:,}. Faces added to {collection}: {found['added']:,}.", as_json
    )
