"""Names from a column of a table of faces."""

from facegraph.errors import InvalidInput
from facegraph.identities.known_names import person_key
from facegraph.ingest.faces import Faces
from facegraph.ingest.table import find_column, shown
from facegraph.values import Json


def column_names(faces: Faces, column: str) -> dict[str, str]:
    """The name in each face's cell, by face id. An empty cell names nobody."""
    rows = faces.metadata or ()
    columns = list(dict.fromkeys(key for row in rows for key in row))
    place = columns.index(column) if column in columns else find_column(columns, [column])
    if place is None:
        others = f"Choose one of: {', '.join(map(shown, columns))}." if columns else "Give a table that has one."
        raise InvalidInput(f"The faces have no column {shown(column)} with names in it. {others}")
    names: dict[str, str] = {}
    for id_, row in zip(faces.ids, rows, strict=True):
        name = _name(row.get(columns[place]), id_, columns[place])
        if name and person_key(names.setdefault(id_, name)) != person_key(name):
            raise InvalidInput(f"The face {shown(id_)} has the names {shown(names[id_])} and {shown(name)}. Keep one.")
    return names


def _name(cell: Json, face: str, column: str) -> str:
    """People may go by numbers, which pandas turns into floats once a cell is empty."""
    if cell is None or cell != cell:
        return ""
    if isinstance(cell, bool) or not isinstance(cell, str | int | float):
        raise InvalidInput(f"The face {shown(face)} has {shown(cell)} in the column {shown(column)}. Give it one name.")
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell).strip()
