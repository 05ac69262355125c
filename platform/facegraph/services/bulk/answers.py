"""What bulk calls share: their limit, and an answer for each item."""

from collections.abc import Sequence

from facegraph.errors import Conflict, FacegraphError, InvalidInput, Unavailable
from facegraph.limits import MAX_BULK
from facegraph.values import Document


def check_count(items: Sequence[object]) -> None:
    if not 0 < len(items) <= MAX_BULK:
        raise InvalidInput(f"A bulk call takes 1 to {MAX_BULK:,} items, and this has {len(items):,}. Nothing was done.")


def refusal(error: FacegraphError) -> Document:
    """As the item would have been refused alone. An outage is no fault of an item, and ends the whole call."""
    if isinstance(error, Unavailable):
        raise error
    return {"status": error.status, "error": {**error.details, "detail": str(error)}}


def tally(answers: list[Document], all_or_none: bool) -> Document:
    """Raises if one was refused that must not be."""
    refused = [{"index": index, **answer} for index, answer in enumerate(answers) if "error" in answer]
    if refused and all_or_none:
        first = refused[0]
        raise Conflict(f"Nothing was done. Item {first['index']}: {first['error']['detail']}", refused=refused)
    return {"done": len(answers) - len(refused), "refused": len(refused), "items": answers}
