"""The command that checks an installation."""

import sys
from dataclasses import asdict

import click

from facegraph.cli.options import json_option
from facegraph.cli.output import echo_either
from facegraph.cli.progress import progress_bars
from facegraph.cli.root import main


@main.command()
@click.option("--fetch", is_flag=True, help="First fetch Neo4j into the cache, so that `up` needs no network.")
@json_option
def doctor(fetch: bool, as_json: bool) -> None:
    """Check this installation, and say how to get what is missing.

    Exits with 1 if something would keep the stack from working. A note is about an optional part.

    It checks the compiled libraries, the settings, Java, Neo4j's jars, memory, folders, disk space, the broker, the
    running stack, its backups, and the photo libraries and models. Each line is `ok`, a `note` about something
    optional, or a `fault` with its remedy.

    \b
    Example:
      facegraph doctor
    """
    from facegraph.settings import load_settings
    from facegraph.stack.checkup import examine
    from facegraph.stack.jars import fetch_jars

    settings = load_settings()
    if fetch:
        with progress_bars() as progress:
            fetch_jars(settings, progress)
    findings = examine(settings)
    lines = [f"{finding.level:<6} {finding.subject:<10} {finding.text}" for finding in findings]
    echo_either([asdict(finding) for finding in findings], "\n".join(lines), as_json)
    if any(finding.level == "fault" for finding in findings):
        sys.exit(1)
