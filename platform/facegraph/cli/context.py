"""How a command reaches the store, and shows what it found."""

import json
import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from datetime import datetime
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from facegraph.services.deps import Deps

collection_option = click.option("-c", "--collection", required=True, help="The collection's name.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


@contextmanager
def connect(*, verified: bool = True, log_level: int = logging.ERROR) -> Iterator["Deps"]:
    from facegraph.logs import configure_logs
    from facegraph.services.deps import open_deps
    from facegraph.settings import load_settings
    from facegraph.store.migrations import verify

    configure_logs(log_level)
    with closing(open_deps(load_settings())) as deps:
        if verified:
            verify(deps.graph, deps.vault, deps.keys)
        yield deps


def actor() -> str:
    """Who the audit log says ran the command."""
    import psutil

    return f"cli:{psutil.Process().username()}"


def echo_json(value: Any) -> None:
    click.echo(json.dumps(value, indent=2, default=_text))


def echo_table(items: Sequence[Mapping[str, Any]], columns: Sequence[str]) -> None:
    from tabulate import tabulate

    rows = [[_cell(item.get(column)) for column in columns] for item in items]
    click.echo(tabulate(rows, columns, disable_numparse=True))


def _text(value: Any) -> str:
    return value.isoformat() if isinstance(value, datetime) else str(value)


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.3f}"
    if isinstance(value, datetime):
        return value.isoformat(timespec="seconds")
    if isinstance(value, dict | list):
        value = json.dumps(value, ensure_ascii=False, default=_text)
    text = "" if value is None else str(value)
    # A terminal would obey the control characters in a name.
    return text if text.isprintable() else repr(text)
