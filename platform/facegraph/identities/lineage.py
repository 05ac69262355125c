"""What becomes of an identity's id."""

from collections.abc import Callable
from enum import StrEnum, auto


class Status(StrEnum):
    ACTIVE = auto()
    MERGED = auto()  # most of its faces went to one heir
    DISSOLVED = auto()
    ERASED = auto()


def is_most(part: int, whole: int) -> bool:
    return 2 * part > whole


def final_heir(id_: str, merged_into: Callable[[str], str | None]) -> str:
    """The id at the end of a chain of merges. A circle, which only damage makes, ends before it closes."""
    seen = {id_}
    while (heir := merged_into(id_)) and heir not in seen:
        seen.add(id_ := heir)
    return id_
