"""The commands that start, stop and inspect the local stack."""

import sys
from typing import TYPE_CHECKING

import click

from facegraph.cli.options import json_option
from facegraph.cli.output import echo_json, say
from facegraph.cli.progress import progress_bars
from facegraph.cli.root import main

if TYPE_CHECKING:
    from facegraph.stack.report import Status


def start_stack() -> "Status":
    from facegraph.settings import load_settings
    from facegraph.stack import control

    with progress_bars() as progress:
        report, notes = control.up(load_settings(), progress)
    say(*notes)
    return report


@main.command()
@click.option("--foreground", is_flag=True, help="Stay running until SIGTERM, for a service manager.")
def up(foreground: bool) -> None:
    """Start Neo4j, the workers and the API.

    Returns when all are ready, and leaves them running. The first start fetches Neo4j, about 125 MB.
    It is safe to repeat, and is also how to recover from a crash.

    A new home takes the first free ports from 8750 (API) and 7687 (Bolt) up, and keeps them. So a saved URL survives a
    restart, and two values of `FACEGRAPH_HOME` give two stacks side by side. If another program has taken a kept port,
    `up` moves to a free one and says so. Set `FACEGRAPH_API_PORT` to make that an error instead. Homes may start at the
    same moment: each reserves a port by holding the UDP port of that number on loopback, which it never reads.

    \b
    Example:
      facegraph up
    """
    from facegraph.settings import load_settings
    from facegraph.stack import control

    if foreground:
        with progress_bars() as progress:
            control.up_in_foreground(load_settings(), progress)
    _show(start_stack())


@main.command()
def down() -> None:
    """Stop everything that `up` started. The data is kept.

    \b
    Example:
      facegraph down
    """
    from facegraph.settings import load_settings
    from facegraph.stack import control

    click.echo("The stack has stopped." if control.down(load_settings()) else "The stack was not running.")


@main.command()
@json_option
def status(as_json: bool) -> None:
    """Show where the stack is and whether each part works.

    Exits with 1 unless all of it does, or if a job is set aside.

    --json prints one object, with these keys.

    `up`, `problems`: whether all is well, and a sentence for each thing that is not.

    `api_url`, `neo4j_uri`, `neo4j_user`, `neo4j_password_file`: how to connect.

    `pids`: `supervisor`, `neo4j`, `worker`, `quick_worker`, `photo_worker`, `sweeper` and `api`; `null` for one that is
    not running here.

    `api`, `neo4j`, `broker`, `sweeper`: whether each answers.

    `workers`, `heartbeats`: the number of workers on each queue (`photos` only if it has one), and `host:pid` of each
    worker and sweeper.

    `overdue_schedules`: schedules that should have fired.

    `backup_error`: why the scheduled backups are failing, or `null`.

    `home`, `logs`: folders.

    \b
    Example:
      facegraph status --json
    """
    from facegraph.settings import load_settings
    from facegraph.stack import control

    report = control.status(load_settings())
    if as_json:
        echo_json(report.describe())
    else:
        _show(report)
    if problems := report.problems + [f"{job['id']} is set aside." for job in report.health.jobs_set_aside]:
        click.echo("\n".join(problems), err=True)
        sys.exit(1)


@main.command()
@click.option("--user", "for_user", is_flag=True, help="For `systemctl --user`.")
def service(for_user: bool) -> None:
    """Print the systemd unit that starts this home at boot, with the settings that are in force now.

    The unit has this home's paths, its owner, this Python, and the settings that are in your shell. Anyone can read a
    unit, so secrets and `AWS_*` variables go into `secrets/environment` in the home, and the command names those.

    \b
    Example:
      facegraph service | sudo tee /etc/systemd/system/facegraph.service
    """
    from facegraph.home import Home
    from facegraph.settings import load_settings
    from facegraph.stack.service_unit import secrets_file, service_unit

    unit, secret = service_unit(home := Home(load_settings()), for_user=for_user)
    click.echo(unit, nl=False)
    if secret:
        say(f"Put {', '.join(secret)} into {secrets_file(home)}, as lines of NAME=VALUE.")


def _show(report: "Status") -> None:
    def state(works: bool | None) -> str:
        return "up  " if works else "down"

    workers, jobs = report.health.workers, {"work": "runs", "quick": "quick work", "photos": "photos"}
    rows = [
        ("Neo4j", f"{state(report.health.neo4j)}  {report.neo4j_uri or ''}"),
        ("Broker", state(report.health.broker)),
        ("Workers", f"{state(all(workers.values()))}  {', '.join(f'{n} for {jobs[q]}' for q, n in workers.items())}"),
        ("Sweeper", state(report.health.sweeper)),
    ]
    if report.api is not None:
        rows.insert(0, ("API", f"{state(report.api)}  {report.api_url or ''}"))
    for worker in report.health.hung_workers:
        rows.append(("Hung", f"the worker {worker} made no progress, so its work goes to another"))
    for job in report.health.jobs_set_aside:
        rows.append(("Failing", f"{job['id']} of {job['collection']} is set aside: {job['error']}"))
    for schedule in report.health.overdue_schedules:
        rows.append(("Overdue", f"schedule {schedule['id']} of {schedule['collection']}, due {schedule['due_at']}"))
    if report.health.backup_error:
        rows.append(("Backups", f"FAILING: {report.health.backup_error}"))
    if report.health.neo4j and report.neo4j_password_file:
        rows.append(("Login", f"{report.neo4j_user}, with the password in {report.neo4j_password_file}"))
    if pids := ", ".join(f"{part} {pid}" for part, pid in report.pids.items() if pid):
        rows += [("Pids", pids), ("Logs", report.logs)]
    for name, text in [*rows, ("Home", report.home)]:
        click.echo(f"{name:<8} {text}".rstrip())
