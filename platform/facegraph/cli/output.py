"""How a command prints: results on stdout, and remarks on stderr."""

import json
from collections.abc import Callable, Sequence
from datetime import datetime

import click

from facegraph.values import Document

Row = Callable[[Document], Document]
"""Flattens an item for a table."""


def say(*lines: str) -> None:
    for line in lines:
        click.echo(line, err=True)


def echo_json(value: object) -> None:
    click.echo(json.dumps(value, indent=2, default=_text))


def echo_table(items: Sequence[Document], columns: Sequence[str]) -> None:
    from tabulate import tabulate

    rows = [[_cell(item.get(column)) for column in columns] for item in items]
    click.echo(tabulate(rows, columns, disable_numparse=True))


def echo_either(value: object, text: str, as_json: bool) -> None:
    if as_json:
        echo_json(value)
    else:
        click.echo(text)


def echo_items(items: Sequence[Document], columns: Sequence[str], as_json: bool, row: Row = dict) -> None:
    if as_json:
        echo_json(items)
    else:
        echo_table([row(item) for item in items], columns)


def echo_aligned(rows: Sequence[Sequence[str]], align: str) -> None:
    """Text as it is, with no rule. `align` has < or > for each column."""
    from tabulate import tabulate

    sides = ["left" if side == "<" else "right" for side in align]
    click.echo(tabulate(rows, tablefmt="plain", colalign=sides, disable_numparse=True))


def erased_text(counts: Document) -> str:
    return "Erased: " + ", ".join(f"{what} {count:,}" for what, count in counts.items() if isinstance(count, int)) + "."


def _text(value: object) -> str:
    return value.isoformat() if isinstance(value, datetime) else str(value)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.3f}"
    if isinstance(value, datetime):
        return value.isoformat(timespec="seconds")
    if isinstance(value, dict | list):
        value = json.dumps(value, ensure_ascii=False, default=_text)
    text = "" if value is None else str(value)
    # A terminal would obey the control characters in a name.
    return text if text.isprintable() else repr(text)
