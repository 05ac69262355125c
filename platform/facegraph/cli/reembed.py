"""`facegraph reembed`."""

import click

from facegraph.cli.context import actor, connect
from facegraph.cli.options import collection_option
from facegraph.cli.progress import progress_bars
from facegraph.cli.root import main


@main.command()
@collection_option
@click.option("--model", required=True, help="The new model, from `facegraph models list`.")
@click.option("--no-wait", is_flag=True, help="Return once the run that follows is queued.")
def reembed(collection: str, model: str, no_wait: bool) -> None:
    """Embed a collection's faces with another model, and cluster them again. Ids, names and decisions stay.

    The detector stays, and identity ids follow their faces as in any run. The collection's threshold is cleared, since
    it was the old model's, and the old vectors are overwritten.

    A face is read from its crop, or else from the original at one of its recorded paths. A track is embedded from its
    clearest frame alone. If any face has neither, as with imported embeddings, nothing changes. The new vectors are
    held in memory until all are made: 2 GB for a million faces of 512 values.

    \b
    Example:
      facegraph reembed -c case-7 --model sface
    """
    from facegraph.services import media
    from facegraph.services.jobs import await_job

    with connect() as deps, progress_bars() as progress:
        run = media.reembed(deps, collection, model, actor=actor(), progress=progress)
        run = run if no_wait else await_job(deps, run["id"], progress)
    click.echo(f"{collection} has the new model. The run {run['id']} is now {run['status']}.")
    if run["status"] in ("failed", "cancelled"):
        raise click.ClickException(f"{run['error'] or 'The run was cancelled.'} Start another with `facegraph run`.")
