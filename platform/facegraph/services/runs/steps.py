"""Joins, weighs and divides the steps that change membership."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import Any, TypeVar, cast

from facegraph.store.membership import Step
from facegraph.values import chunks

Key = TypeVar("Key", bound=Hashable)

AT_ONCE = 25_000
"""The weight that one transaction takes. A run that changes no more appears in one commit."""


def joined(steps: Iterable[Step]) -> Step:
    whole: dict[str, list[object]] = defaultdict(list)
    for step in steps:
        for kind, items in _items(step):
            whole[kind] += items
    return cast(Step, dict(whole))


def identities_of(step: Step) -> list[str]:
    """Those whose faces it changes."""
    items = *step.get("create_identities", ()), *step.get("revise_identities", ()), *step.get("retire_identities", ())
    return [str(item["id"]) for item in items]


def joining_rows(step: Step) -> list[int]:
    return [row for _, rows, _ in step.get("join_identities", ()) for row in rows]


def moving_rows(step: Step) -> list[int]:
    return sorted({*step.get("leave_identities", ()), *joining_rows(step)})


def weight(step: Step) -> int:
    """About how many nodes it writes."""
    return len(moving_rows(step)) + len(identities_of(step)) + len(step.get("set_clusters", ()))


def divided(step: Step, of_id: Callable[[str], Key], of_row: Callable[[int], Key]) -> dict[Key, Step]:
    """By the key of the identity or the face that each item is about."""
    parts: dict[Key, dict[str, list[object]]] = defaultdict(lambda: defaultdict(list))
    for kind, items in _items(step):
        for item in items:
            subject = item["id"] if isinstance(item, dict) else item if isinstance(item, int | str) else item[0]
            parts[of_row(subject) if isinstance(subject, int) else of_id(subject)][kind].append(item)
    return {key: cast(Step, dict(part)) for key, part in parts.items()}


def pieces(step: Step, size: int, *kinds: str) -> list[Step]:
    """The items of these kinds, in that order, as small steps."""
    items = dict(_items(step))
    return [cast(Step, {kind: chunk}) for kind in kinds for chunk in chunks(items.get(kind, []), size)]


def _items(step: Step) -> Iterable[tuple[str, list[Any]]]:
    return cast(dict[str, list[Any]], step).items()
