"""The group that every command joins. It turns a failure into a line on stderr."""

import click

from facegraph.errors import FacegraphError


class Commands(click.Group):
    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except FacegraphError as error:
            raise click.ClickException(str(error)) from error
        except BrokenPipeError:
            raise  # click ends quietly when a reader such as `head` has had enough
        except OSError as error:
            where = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(f"{where}{error.strerror or error}") from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="facegraph")
def main() -> None:
    """Work out which faces are the same person, and keep the answer in Neo4j.

    \b
    Example:
      facegraph demo faces.npy
    """
