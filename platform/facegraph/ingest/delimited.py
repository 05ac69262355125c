"""Reads CSV and its relatives, as spreadsheets and scripts save them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice, takewhile
from pathlib import Path

from facegraph.errors import InvalidInput
from facegraph.ingest.cells import is_number
from facegraph.ingest.table import Row, Table, open_text, shown

# On a tie the earlier one wins: a file of semicolons may hold as many decimal commas.
SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
SAMPLE_ROWS = 100

_LONGEST_CELL = 1024**2
_LIST = r"(?:\[?[\w.]++\()?\[[-+.,\deE\s\[]*+\]++(?:(?:,\s+\w+=[^()]*+)?\)\]?)?"

csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))


def read_delimited(path: Path, is_header: Callable[[list[str]], bool]) -> Table:
    """The header is the first row that `is_header` accepts. Without one, the columns are named by their number."""
    samples = {separator: _sample(path, separator) for separator in SEPARATORS}
    if not any(samples.values()):
        raise InvalidInput(f"{path} is empty. Give a file with one row for each face.")
    separator = max(samples, key=lambda separator: _regularity(samples[separator], separator))
    if not _regularity(samples[separator], separator):
        separator = ","
    sample = samples[separator]
    notes = [f"Columns are separated by {SEPARATORS[separator]}."]

    usual = Counter(len(cells) for _, cells in sample).most_common(1)[0][0] if sample else 0
    headers = [(line, cells) for line, cells in sample if is_header([cell.strip() for cell in cells])]
    # A title such as "Embeddings" can pass for a header, but it is narrower than the real one.
    last_skipped, header = max(headers, key=lambda found: _width(found[1]), default=(0, None))
    if header is None:
        names = tuple(str(place + 1) for place in range(usual))
        titles = list(takewhile(lambda found: _is_title(found[1], sample[-1][1]), sample))
        last_skipped = titles[-1][0] if titles else 0
        notes.append("There is no header.")
    else:
        names = tuple(header)
        titles = [(line, cells) for line, cells in sample if line < last_skipped]
        for line, cells in titles:
            if len(cells) == len(names) > 1 and all(cells) and is_number(cells[-1]):
                raise InvalidInput(f"{path} has data in line {line}, above its header. Move the header to the top.")
    notes += [f"Line {line} is passed over: {shown(cells[0])}." for line, cells in titles]
    rows = (_row(line, names, cells) for line, cells in _lines(path, separator) if line > last_skipped)
    return Table(rows, "line", notes, is_text=True, has_header=header is not None, separator=separator)


def _width(cells: list[str]) -> int:
    """The first column counts even without a name, as pandas and R give their index none."""
    return 1 + sum(map(bool, cells[1:]))


def _is_title(cells: list[str], data: list[str]) -> bool:
    """Words above a table without a header. An id whose numbers are missing is not such a line."""
    words = not any(map(is_number, cells)) and _width(cells) < _width(data)
    return words and len(data) > 1 and all(is_number(cell) for cell in data if cell)


def _row(line: int, names: tuple[str, ...], cells: list[str]) -> Row:
    while len(cells) > len(names) and not cells[-1].strip():
        cells.pop()
    missing = names[len(cells) :]
    if len(cells) > len(names) or any(name.strip() for name in missing):
        return Row(line, names, cells, f"the table has {len(names):,} columns, but this line has {len(cells):,}")
    return Row(line, names, cells + [""] * len(missing))


def _lines(path: Path, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not blank, with the number of its first line."""
    line = 1
    with open_text(path) as file:
        reader = csv.reader(_lists_quoted(file, separator), delimiter=separator, skipinitialspace=True, strict=True)
        try:
            for cells in reader:
                if any(cell.strip() for cell in cells):
                    yield line, cells
                line = reader.line_num + 1
        except csv.Error as error:
            raise BadQuotes(
                f"{path}, line {line}: a quotation mark is out of place or never closed, or a value is over a "
                f"megabyte long ({error}). Correct that line."
            ) from error


def _lists_quoted(lines: Iterable[str], separator: str) -> Iterator[str]:
    """print() leaves a vector unquoted, and NumPy goes on with it in indented lines. This makes it one cell."""
    bare_list = re.compile(rf"(?:^|(?<=[{separator}])) *+{_LIST}(?=[{separator}\r\n]|\Z)")
    held, in_quotes = "", False
    for line in chain(lines, [""]):
        is_indented = line.startswith((" ", "]")) and len(held) < _LONGEST_CELL
        if not (is_indented and (held.rfind("[") > held.rfind("]") or held.rfind("([") > held.rfind(")"))):
            in_quotes ^= held.count('"') % 2 == 1
            is_bare = "[" in held and '"' not in held and not in_quotes
            yield from io.StringIO(bare_list.sub(r'"\g<0>"', held) if is_bare else held, newline="")
            held = ""
        held += line


class BadQuotes(InvalidInput):
    """While the separator is being sought, this only shows that one does not fit."""


def _sample(path: Path, separator: str) -> list[tuple[int, list[str]]]:
    sample: list[tuple[int, list[str]]] = []
    with suppress(BadQuotes):
        sample.extend(islice(_lines(path, separator), SAMPLE_ROWS))
    return sample


def _regularity(sample: list[tuple[int, list[str]]], separator: str) -> int:
    """How many lines the separator cuts into the same number of columns. Rows would favour one that tears cells."""
    rows = [cells for _, cells in sample if len(cells) > 1]
    if separator == " ":  # as numpy.savetxt writes. Anywhere else, a space is part of a value.
        rows = [cells for cells in rows if all(is_number(cell) for cell in cells[1:] if cell)]
    return max(Counter(len(cells) for cells in rows for _ in "".join(cells).split("\n")).values(), default=0)
