"""Refuses a query that would build one huge value.

Neo4j counts what its operators hold against a transaction's memory, but not what one expression builds, and it exits
when its heap is full. So sizes are estimated from the text. Stored values count as tiny: this finds what multiplies.
"""

import json
from collections import ChainMap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby

from facegraph.errors import InvalidInput
from facegraph.limits import MAX_CYPHER_VALUE_BYTES
from facegraph.store.user_cypher.text import tokens

_CLOSERS = {"(": ")", "[": "]", "{": "}", "case": "end"}
_GIVE_LITTLE = {"size", "length", "count", "sum", "avg", "abs", "round", "tointeger", "range", "head", "last"}
_GIVE_LITTLE |= {"substring", "left", "right", "any", "all", "none", "single"}
_ITEM_BYTES = 64
_UNKNOWN_STEPS = 100
_TOO_MANY = MAX_CYPHER_VALUE_BYTES + 1
_ACCUMULATOR = 10**40  # its size within a step, so that division tells how many copies of it the step makes


@dataclass(frozen=True)
class _Group:
    opener: str  # a bracket, CASE, or a function's name, in lower case
    items: list["_Group | str"]

    def split(self, *marks: str) -> list[list["_Group | str"]]:
        return [list(run) for is_mark, run in groupby(self.items, lambda item: item in marks) if not is_mark]


_Items = list[_Group | str]


def check_growth(query: str, parameters: Mapping[str, object]) -> None:
    sizes = {
        f"${name}": len(json.dumps(value, default=str))
        for name, value in parameters.items()
        if not isinstance(value, float | int)
    }
    numbers = {f"${name}": str(value) for name, value in parameters.items() if isinstance(value, int)}
    _size(_nest(iter(tokens(query)), "", numbers), ChainMap(sizes))


def _nest(rest: Iterator[str], closer: str, numbers: Mapping[str, str]) -> _Items:
    """Brackets become groups. Keys and properties are left out, and a whole-number parameter becomes its value."""
    items: _Items = []
    for token in rest:
        word, last = token.lower(), items[-1] if items else ""
        if last == ".":
            items.pop()
        elif last == "$":
            items[-1] = numbers.get(f"${token}", f"${token}")
        elif word == closer:
            break
        elif word in _CLOSERS:
            called = word == "(" and isinstance(last, str) and last.isidentifier()
            items.append(_Group(str(items.pop()).lower() if called else word, _nest(rest, _CLOSERS[word], numbers)))
        elif word == ":" and items:
            items[-1] = ","
        else:
            items.append(word if word in ("as", "in", "where", "when", "then") else token)
    return items


def _size(items: _Items, sizes: ChainMap[str, int]) -> int:
    """The largest of the sums in them, in bytes. `sizes` gains the variables that they name."""
    largest = total = 0
    for last, item, following in zip(["", *items], items, [*items[1:], ""], strict=False):
        if last == "as" and isinstance(item, str):
            sizes[item] = total
        elif item not in ("+", "||", "as"):
            size = _group_size(item, sizes) if isinstance(item, _Group) else sizes.get(item, _literal_size(item))
            if isinstance(item, _Group) and item.opener == "[" and isinstance(last, _Group):
                continue  # an index into what was just counted
            if isinstance(following, _Group) and following.opener == "[" and isinstance(item, str):
                size = min(size, 1)  # one item of a variable
            total = size + total * (last in ("+", "||"))
            largest = max(largest, total)
    if largest % _ACCUMULATOR > MAX_CYPHER_VALUE_BYTES:
        raise InvalidInput(
            f"The query could build a value of over {MAX_CYPHER_VALUE_BYTES // 2**20} MiB, and Neo4j has no way to "
            "limit the memory for that. Do not add text or a list to itself step by step, and UNWIND a long range."
        )
    return largest


def _literal_size(token: str) -> int:
    return max(len(token) - 2, 1) if token.startswith(("'", '"')) else int(token.isidentifier())


def _group_size(group: _Group, sizes: ChainMap[str, int]) -> int:
    inner = sizes.new_child()
    match group.opener, group.split(",", "|"):
        case "reduce" | "allreduce", [[str(name), "=", *first], [str(), "in", *source], step, *_]:
            start, steps = _size(first, sizes), _length(source) or _UNKNOWN_STEPS
            inner[name] = marker = _ACCUMULATOR ** len(inner.maps)  # an outer one's copies add up to less
            copies, added = divmod(_size(step, inner), marker)
            _size(source, sizes)
            grown = (start + added * steps) * min(copies ** min(steps, 100), _TOO_MANY) if copies else added
            return grown if start else 0  # one that starts as a number stays one
        case "case", _:
            results = (part[part.index("then") :] for part in group.split("when") if "then" in part)
            return max((_size(part, sizes) for part in results), default=0)
        case "[", [[str(name), "in", *source], *step]:
            inner[name] = _size(source[: source.index("where")] if "where" in source else source, sizes)
            each = max([inner[name], *(_size(part, inner) for part in step)])
            return (each + _ITEM_BYTES) * (_length(source) or 1)
        case "replace", [text, old, new]:
            old_size = max(_size(old, sizes), 1)
            return _size(text, sizes) * max(min(-(-_size(new, sizes) // old_size), _TOO_MANY), 1)
    size = _size(group.items, sizes)
    return 0 if group.opener in _GIVE_LITTLE else size + _ITEM_BYTES * (group.opener == "[")


def _length(source: _Items) -> int | None:
    """Of a range whose bounds are written out."""
    match source:
        case [_Group("range") as call, *_]:
            try:
                first, last, step, *_ = (*(int("".join(map(str, one))) for one in call.split(",")), 1)
                return max((last - first) // step + 1, 1)
            except (ValueError, ZeroDivisionError):
                pass
    return None
