"""How a command asks for a run, waits for it, and says how it went."""

import shlex
from datetime import datetime
from typing import TYPE_CHECKING, Any

import click

from facegraph.cli.context import actor
from facegraph.cli.output import say
from facegraph.cli.progress import progress_bars
from facegraph.errors import FacegraphError, Unavailable
from facegraph.values import Document

if TYPE_CHECKING:
    from facegraph.services.core import Deps

_MOVES_SHOWN = 20
_READABLE = "The identities are readable. Their edges follow."


def request(deps: "Deps", collection: str, options: Document, *, wait: bool = True, **how: Any) -> Document:
    from facegraph.services.core import put_collection, read_collection
    from facegraph.services.runs import coming_options, request_run

    stored = read_collection(deps, collection)
    if wait:
        require_worker(deps)
    if model := options.get("model"):
        put_collection(deps, collection, {"model": model}, actor=actor())
    changes = {**options, "model": None, "settings": options.get("settings") or None}
    if not (how.get("rollback_to") or how.get("repeat")):
        coming = coming_options(stored, changes, automatic=how.get("automatic", False))
        if coming["kept"]:
            say(f"With an earlier choice kept, this run uses {coming['flags']}. --automatic forgets it.")
    return request_run(deps, collection, changes, actor=actor(), **how)


def require_worker(deps: "Deps") -> None:
    from facegraph.services.operations import health

    found = health(deps)
    if not found["workers"]["work"]:
        raise Unavailable("No worker is running, so nothing was queued. Run `facegraph up`.")
    if not found["broker"]:
        raise Unavailable("The broker does not answer, so nothing was queued. Start it, or check FACEGRAPH_BROKER_URL.")


def await_run(deps: "Deps", queued: Document) -> Document:
    from facegraph.services.jobs import await_job
    from facegraph.services.runs import get_run

    try:
        with progress_bars(dict.fromkeys(("write scores", "write edges"), _READABLE)) as progress:
            await_job(deps, queued["id"], progress)
    except KeyboardInterrupt:
        click.echo(f"The run goes on. To stop it: facegraph cancel {queued['id']}", err=True)
        raise
    found = get_run(deps, queued["collection"], queued["id"])
    if found["status"] in ("failed", "cancelled"):
        raise FacegraphError(f"{found['id']} {found['status']}. {found['error'] or ''}".strip())
    for warning in found["warnings"]:
        click.echo(f"Warning: {warning}", err=True)
    return found


def run_summary(found: Document) -> str:
    counts = found["counts"]
    threshold = "" if found["threshold"] is None else f" at the threshold {found['threshold']:.4g}"
    how = f"a rollback to {found['rollback_to']}" if found["rollback_to"] else f"{found['method']}{threshold}"
    if found["method"] == "labels":
        how = "the labels that were given"
    lines = [
        f"{found['id']}: {counts['faces']:,} faces in {counts['identities']:,} identities, by {how}.",
        f"Faces: {counts['placed']:,} placed, {counts['moved']:,} moved. Identities: "
        + ", ".join(f"{counts[what]:,} {what}" for what in ("created", "merged", "split", "dissolved"))
        + ".",
        found["calibration"],
    ]
    if estimate := found.get("estimate"):  # which a run of an earlier release lacks
        lines.append(estimate["summary"])
    if found["published_at"]:
        lines.append(_times(found))
    if found["dry_run"] or found["status"] == "awaiting_approval":
        moves = found["result"]["moves"][:_MOVES_SHOWN]
        lines += [f"  {move['faces']:,} from {move['from']} to {move['to'] or 'a new identity'}" for move in moves]
        if (listed := sum(move["faces"] for move in moves)) < counts["moved"]:
            lines.append(f"  These are only the largest moves, with {listed:,} of the {counts['moved']:,} faces.")
        lines += [f"  It would split the named identity {id_}." for id_ in found["result"]["named_splits"]]
        lines.append("Nothing was changed.")
    if found["status"] == "awaiting_approval":
        lines.append(f"`facegraph diff {found['id']}` shows whom it would move, with names and faces.")
    return "\n".join(lines)


def _times(found: Document) -> str:
    def after(moment: datetime) -> str:
        return f"after {(moment - found['started_at']).total_seconds():,.1f} s"

    edges = f"were written {after(found['finished_at'])}" if found["finished_at"] else "are still being written"
    reach = " Only what had changed was clustered again." if found["incremental"] else ""
    return f"The identities were readable {after(found['published_at'])}, and the edges {edges}.{reach}"


def say_if_unclustered(deps: "Deps", collection: str) -> None:
    from facegraph.services.runs import faces_await_a_run

    if faces_await_a_run(deps, collection):
        say(f"Some faces have no identity yet. To cluster them: facegraph run -c {shlex.quote(collection)}")
