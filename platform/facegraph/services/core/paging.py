"""Pages, and the signed cursors that lead from one to the next."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import cast

from itsdangerous import BadData, URLSafeSerializer

from facegraph.errors import InvalidInput
from facegraph.services.core.deps import Deps
from facegraph.store import Collection
from facegraph.values import Document, Item

DEFAULT_LIMIT = 100
NEWEST = 2**62
"""Where a list starts that runs back in the order of seq."""


@dataclass(frozen=True)
class Page:
    items: list[Document]
    next_cursor: str | None = None


@dataclass(frozen=True)
class _Unfinished(Page):
    publishing: str | None = None


def as_published(page: Page, collection: Collection) -> Page:
    """A list of faces or identities says so while it can have some of one run and some of the run before."""
    return _Unfinished(page.items, page.next_cursor, collection.moving) if collection.moving else page


class Cursors:
    """`scope` names one list with its order and filters, so that a cursor works in no other."""

    def __init__(self, deps: Deps, *scope: object) -> None:
        self.signer = URLSafeSerializer(deps.keys.lasting("cursor"), salt=ascii(scope))

    def write(self, position: object) -> str:
        return self.signer.dumps(position)

    def read(self, cursor: str | None, start: Item) -> Item:
        """A position is signed, so it has the shape that `write` was given: that of `start`."""
        try:
            return cast(Item, self.signer.loads(cursor)) if cursor else start
        except (BadData, UnicodeError) as error:
            raise InvalidInput(
                f"The cursor {cursor!r:.80} does not belong to this list. Send a next_cursor as it came, or none."
            ) from error

    def page(self, found: list[Document], limit: int, position: Callable[[Document], object]) -> Page:
        """`found` has up to `limit` + 1 items. The extra one shows that there is more."""
        return Page(found[:limit], self.write(position(found[limit - 1])) if len(found) > limit else None)
