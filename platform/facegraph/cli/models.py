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

    Before it is used, any file but the publishers' own is tried on six drawn faces, each in two lights. It must have
    one input and one output, and put two people further apart than one. If another range of pixels does that far
    better, the refusal names it. A file that fails is passed over with its cause, or is an error if you named or
    described it. The trial cannot show a wrong channel order or alignment.

    The full name of a model that you describe also has a digest of its size, channels, range and alignment, and the
    scale: `mine:0123456789ab-7f3a@0.050,0.150`. So a changed description is another model, unless only its licence or
    scale changed. Give `--model` that full name for a file of its embeddings.

    \b
    Example:
      facegraph models list
    """
    from facegraph.face_models import DLIB, SFACE
    from facegraph.ingest.media import models as known
    from facegraph.ingest.media import published
    from facegraph.settings import load_settings

    settings = load_settings()
    known.require_libraries()
    folder = known.models_folder(settings)
    found, unusable = known.onnx_models(folder)

    def state(name: str, otherwise: str) -> str:
        try:
            known.resolve_model(settings, name)
        except InvalidInput:
            return otherwise
        return "ready"

    rows = [("MODEL", "DIMENSION", "STATE", "FILE", "LICENCE")]
    rows.append((DLIB.name, "128", state(DLIB.name, "missing"), published.RESNET, DLIB.licence))
    if not any(one.description == SFACE for one in found):
        rows.append((SFACE.name, "128", "missing", published.SFACE, SFACE.licence))
    rows += [
        (one.name, str(one.dimension), state(one.name, "unusable"), one.recogniser.name, one.description.licence)
        for one in found
    ]
    echo_aligned(rows, "<><<<")
    say(*unusable, *(note for model in found for note in model.notes))
    try:
        default = known.resolve_model(settings)
        click.echo(f"The folder is {folder}, and the default is {default.name}. The detector is {default.detector}.")
    except InvalidInput as error:
        click.echo(f"There is no default. {error}")


@models.command()
@click.argument("model", required=False, type=click.Choice(["sface", "dlib"]))
@click.option("--from", "source", metavar="URL", help="A mirror of the .onnx files or of dlib's .dat.bz2 files.")
def download(model: str | None, source: str | None) -> None:
    """Download face models from their publishers into the models folder, and verify their checksums.

    sface is the default, with its detector YuNet, and dlib is the other. Left out, it gets what it can of both.

    It warns if one set cannot be fetched, and fails if neither can. A mirror has the files side by side, dlib's as
    NAME.bz2.

    \b
    Example:
      facegraph models download
    """

    from facegraph.ingest.media.download import NotFetched, download_pack
    from facegraph.ingest.media.models import models_folder
    from facegraph.ingest.media.published import PACKS
    from facegraph.settings import load_settings

    folder, packs = models_folder(load_settings()), [PACKS[model]] if model else list(PACKS.values())
    failures = []
    for pack in packs:
        try:
            with progress_bars() as progress:
                download_pack(folder, pack, source, progress)
            click.echo(f"{pack.title} are ready in {folder}.")
        except NotFetched as error:
            failures.append(f"{pack.title} are not there: {error}")
    if len(failures) == len(packs):
        raise NotFetched("\n".join(failures))
    say(*(f"Warning: {failure}" for failure in failures))
