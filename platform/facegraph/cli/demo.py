"""`facegraph demo`: the main job from start to end."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

import click

from facegraph.cli.context import actor, connect
from facegraph.cli.following import await_run, request, run_summary
from facegraph.cli.importing import import_input, summary
from facegraph.cli.options import COLLECTION, InputFlags, MethodFlags, input_options, method_options
from facegraph.cli.output import echo_table
from facegraph.cli.progress import progress_bars
from facegraph.cli.root import main
from facegraph.cli.stack import start_stack
from facegraph.errors import InvalidInput

if TYPE_CHECKING:
    from facegraph.services.core import Deps

_SHOWN = 10
_TOKEN_DAYS = 7
_QUERY = (
    "MATCH (f:Face)-[:MEMBER_OF]->(:Identity {collection: $collection, id: $id}) "
    "RETURN f.id, f.confidence ORDER BY f.confidence DESC LIMIT 5"
)


@main.command()
@click.argument("source", metavar="[INPUT]", required=False, type=click.Path(exists=True, path_type=Path))
@click.option("-c", "--collection", type=COLLECTION, help="The collection's name. Left out, it is named after INPUT.")
@input_options
@method_options
def demo(source: Path | None, collection: str | None, reading: InputFlags, choice: MethodFlags) -> None:
    """Start the stack, import INPUT, cluster it, and show how to read the result.

    INPUT is a file of embeddings, a photo, a video or a folder. With none, the faces are synthetic.
    For photos and video it first downloads the face models, unless it has some or FACEGRAPH_MODELS is set.

    \b
    Example:
      facegraph demo faces.npy
    """
    collection = collection or (source.resolve().stem.strip() if source else "synthetic")
    if source:
        _fetch_models(source, choice.model)
    stack = start_stack()
    with connect() as deps:
        if source:
            counts = import_input(deps, source, collection, reading, choice.model)
        else:
            counts = _import_synthetic(deps, collection)
        click.echo(summary(counts, collection))
        click.echo(run_summary(await_run(deps, request(deps, collection, choice._asdict()))))
        _show_the_way(deps, collection, str(stack.api_url))


def _fetch_models(source: Path, model: str | None) -> None:
    """A folder that the user chose is left as it is, and so is one whose models will do."""
    from facegraph.ingest.media import is_media, resolve_model
    from facegraph.ingest.media.download import download_pack
    from facegraph.ingest.media.models import models_folder, require_libraries
    from facegraph.ingest.media.published import PACKS
    from facegraph.settings import load_settings

    if is_media(source) and not (settings := load_settings()).models:
        require_libraries()
        try:
            resolve_model(settings, model)
        except InvalidInput:
            with progress_bars() as progress:
                download_pack(models_folder(settings), PACKS["dlib" if model == "dlib" else "sface"], None, progress)


def _import_synthetic(deps: "Deps", collection: str) -> dict[str, int]:
    from facegraph.ingest.synthetic import synthetic_faces
    from facegraph.services.faces import import_faces

    click.echo("No INPUT was given, so this collection is synthetic: random vectors, and no real person.")
    return import_faces(deps, collection, synthetic_faces(), actor=actor()).counts


def _show_the_way(deps: "Deps", collection: str, api_url: str) -> None:
    from facegraph.services.access import create_token
    from facegraph.services.browse import list_identities

    top = list_identities(deps, collection, sort="-size", limit=_SHOWN, actor=actor()).items
    click.echo("\nThe largest identities:")
    echo_table(top, ["id", "size", "quality", "name"])

    made = create_token(deps, "editor", name="demo", collections=[collection], days=_TOKEN_DAYS, actor=actor())
    token = made["token"]
    url = f"{api_url}/api/v1/collections/{quote(collection, safe='')}/identities/{top[0]['id']}/faces?limit=5"
    curl = ["curl", "-s", "-H", f"Authorization: Bearer {token}", url]
    cypher = ["facegraph", "cypher", _QUERY, "-p", f"collection={collection}", "-p", f"id={top[0]['id']}"]
    click.echo(f"\nThe first one's faces, over REST:\n  {shlex.join(curl)}")
    click.echo(f"\nThe same in Cypher:\n  {shlex.join(cypher)}")
    click.echo(f"\nTo review them, open {api_url} and sign in with this token, good for {_TOKEN_DAYS} days:\n  {token}")
    click.echo("\nThe stack keeps running. `facegraph down` stops it, and keeps the data.")
