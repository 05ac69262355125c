"""Commands for the models that find and embed faces in photos."""

import click

from facegraph.cli.output import echo_aligned, say
from facegraph.cli.progress import progress_bars
from facegraph.cli.root import main
from facegraph.errors import InvalidInput


@main.group()
def models() -> None:
    """List or download the face models that photos and video need.

    \b
    Example:
      facegraph models download
    """


@models.command("list")
def list_models() -> None:
    """List the models in the models folder (FACEGRAPH_MODELS), and say which is the default.

    \b
    Example:
      facegraph models list
    """
    from facegraph.ingest.media import models as known
    from facegraph.settings import load_settings

    settings = load_settings()
    known.require_libraries()
    folder = known.models_folder(settings)
    ready = all(known.is_intact(folder / name) for name in known.CHECKSUMS)
    rows = [("MODEL", "DIMENSION", "STATE", "FILE"), ("dlib", "128", "ready" if ready else "missing", known.RESNET)]
    state = "ready" if known.is_intact(folder / known.LANDMARKS) else "unusable"
    found, unusable = known.onnx_models(folder)
    rows += [(model.name, str(model.dimension), state, model.recogniser.name) for model in found]
    echo_aligned(rows, "<><<")
    say(*unusable, *(note for model in found for note in model.notes))
    try:
        click.echo(f"The folder is {folder}, and the default is {known.resolve_model(settings).name}.")
    except InvalidInput as error:
        click.echo(f"There is no default. {error}")


@models.command()
@click.option("--from", "source", metavar="URL", help="A mirror of dlib's .dat.bz2 files, in place of their author.")
def download(source: str | None) -> None:
    """Download dlib's models, which are in the public domain, into the models folder, and verify their checksums.

    \b
    Example:
      facegraph models download
    """

    from facegraph.ingest.media.download import PUBLISHER, download_models
    from facegraph.ingest.media.models import models_folder
    from facegraph.settings import load_settings

    folder = models_folder(load_settings())
    with progress_bars() as progress:
        download_models(folder, source or PUBLISHER, progress)
    click.echo(f"dlib's models are ready in {folder}.")
