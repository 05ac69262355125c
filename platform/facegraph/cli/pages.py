"""How a command shows a long list: a page with its cursor, or the first so many items."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import click

from facegraph.cli.options import Decorator
from facegraph.cli.output import Row, echo_items, echo_json, echo_table
from facegraph.limits import MAX_PAGE
from facegraph.values import Document

if TYPE_CHECKING:
    from facegraph.services.core import Page

limit_option = click.option(
    "--limit", type=click.IntRange(1, 10**7), default=100, show_default=True, help="The most items to show."
)
cursor_option = click.option("--cursor", help="Go on from where an earlier call stopped.")


def echo_page(page: "Page", columns: Sequence[str], as_json: bool, row: Row = dict) -> None:
    if as_json:
        echo_json({"items": page.items, "next_cursor": page.next_cursor})
    else:
        echo_table([row(item) for item in page.items], columns)
        echo_more(page.next_cursor)


def echo_more(cursor: str | None) -> None:
    if cursor:
        click.echo(f"There is more. Raise --limit, or go on with --cursor {cursor}", err=True)


def first_option(default: int) -> Decorator:
    return click.option(
        "--limit", type=click.IntRange(0), default=default, show_default=True, help="How many to show; 0 for all."
    )


def echo_first(read: Callable[..., "Page"], limit: int, columns: list[str], as_json: bool, row: Row = dict) -> None:
    """Reads as many pages as `limit` needs. `read` takes `limit` and `cursor`."""
    items: list[Document] = []
    cursor = None
    while not limit or len(items) < limit:
        page = read(limit=min(limit - len(items), MAX_PAGE) if limit else MAX_PAGE, cursor=cursor)
        items += page.items
        if not (cursor := page.next_cursor):
            break
    echo_items(items, columns, as_json, row)
    if cursor:
        click.echo(f"These are the first {limit:,}. --limit 0 shows all.", err=True)
