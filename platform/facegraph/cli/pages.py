"""How a command shows one page of a long list."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import click

from facegraph.cli.context import echo_json, echo_table

if TYPE_CHECKING:
    from facegraph.services.paging import Page

limit_option = click.option(
    "--limit", type=click.IntRange(1, 10**7), default=100, show_default=True, help="The most items to show."
)
cursor_option = click.option("--cursor", help="Go on from where an earlier call stopped.")


def echo_page(
    page: "Page", columns: Sequence[str], as_json: bool, row: Callable[[dict[str, Any]], dict[str, Any]] = dict
) -> None:
    """`row` flattens an item for the table."""
    if as_json:
        echo_json({"items": page.items, "next_cursor": page.next_cursor})
    else:
        echo_table([row(item) for item in page.items], columns)
        echo_more(page.next_cursor)


def echo_more(cursor: str | None) -> None:
    if cursor:
        click.echo(f"There is more. Raise --limit, or go on with --cursor {cursor}", err=True)
