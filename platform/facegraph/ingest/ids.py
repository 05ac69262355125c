"""Reads the ids for an array's rows."""

import re
from pathlib import Path

from facegraph.errors import InvalidInput
from facegraph.ingest.columns import read_columns, read_list, wrong_count
from facegraph.ingest.layout import ID_NAMES
from facegraph.ingest.table import shown


def read_ids(path: Path, count: int) -> list[str]:
    """One id a line, or the id column of a table."""
    columns = read_columns(path, ID_NAMES)
    if columns and columns.has_header:
        name = columns.find(ID_NAMES)
        if name is None:
            raise InvalidInput(f"{path} has no column `id`, only {shown(list(columns.values))}. Rename one.")
        ids = columns.text(name)
    else:
        ids = [line for line in read_list(path, ID_NAMES) if line]
        if columns and all(re.search("[\t,;]", line) for line in ids):
            raise InvalidInput(
                f"{path} seems to have several columns, as in {shown(ids[0])}. Add a header that calls one `id`."
            )
    if len(ids) != count:
        raise wrong_count(path, ids, count, "id")
    return ids
