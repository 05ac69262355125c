"""Writes a table as an Excel workbook, in which accents survive and no text is taken for a number or a formula."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path

from facegraph.errors import TooLarge
from facegraph.metrics import LEAST_JUDGED

_MOST_ROWS, _MOST_COLUMNS = 2**20 - 1, 2**14
_LARGEST_WHOLE = 10**15  # a spreadsheet keeps fifteen digits
_COLUMN_WIDTH = 20
# A person reads what the pages say, and a program still finds the number in the cell.
_FORMATS = {"identity_quality": f'[<{LEAST_JUDGED}]"not judged";General'}


def check_sheet(rows: int, columns: int) -> None:
    if rows > _MOST_ROWS or columns > _MOST_COLUMNS:
        raise TooLarge(f"A sheet holds {_MOST_ROWS:,} faces and {_MOST_COLUMNS:,} columns. Write .csv or .parquet.")


def write_sheet(path: Path, names: Sequence[str], rows: Iterable[dict[str, object]]) -> None:
    from xlsxwriter import Workbook

    with Workbook(path, {"constant_memory": True, "tmpdir": path.parent, "use_zip64": True}) as book:
        sheet, bold, count = book.add_worksheet("Faces"), book.add_format({"bold": True}), 0
        formats = [book.add_format({"num_format": _FORMATS[name]}) if name in _FORMATS else None for name in names]
        for column, name in enumerate(names):
            sheet.write_string(0, column, name, bold)
        for count, row in enumerate(rows, 1):
            check_sheet(count, len(names))
            for column, value in enumerate(map(row.get, names)):
                if isinstance(value, float) or (isinstance(value, int) and abs(value) < _LARGEST_WHOLE):
                    sheet.write(count, column, value, formats[column])
                elif value is not None:
                    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
                    sheet.write_string(count, column, text)
        sheet.set_column(0, len(names) - 1, _COLUMN_WIDTH)
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, count, len(names) - 1)
