import json

import pytest
from click.testing import CliRunner

from facegraph.cli import main

TABLE = """Faces of case 7
ID;Media;Taken at;e0;e1
007;a.jpg;2024-03-04;0,5;0,25
b;a.jpg;03/04/2024;0,5;0,75
c;a.jpg;45365;0,5;0,75
d;b.jpg;;0;0
e;b.jpg;;0,75;0,25
"""


@pytest.fixture
def imported(cli, name, tmp_path):
    (tmp_path / "faces.csv").write_text(TABLE)
    return lambda *flags: CliRunner().invoke(
        main, ["import", str(tmp_path / "faces.csv"), "-c", name, *flags], env=cli.env
    )


def test_a_bad_row_stops_the_import_unless_it_is_skipped(imported, cypher, name):
    stored = "MATCH (f:Face {collection: $name}) RETURN f.id ORDER BY f.id"
    stopped = imported()
    assert stopped.exit_code == 1 and "line 6 (face 'd')" in stopped.stderr
    assert cypher(stored, name=name) == []

    done = imported("--skip-invalid")
    assert done.stdout == f"Added 2 faces to {name}; 3 rows were invalid.\n"
    assert "line 4 (face 'b'): The time '03/04/2024' is not one certain date" in done.stderr
    assert cypher(stored, name=name) == [["007"], ["e"]]


def test_a_dry_run_says_how_the_file_was_understood(imported, cypher, name):
    told = imported("--dry-run", "--skip-invalid").stdout
    for words in ("2 faces with 2 values", "semicolons", "decimal commas", "Line 1 is passed over", "column 'ID'"):
        assert words in told
    assert len(json.loads(imported("--dry-run", "--skip-invalid", "--json").stdout)["skipped"]) == 3
    assert cypher("MATCH (c:Collection {name: $name}) RETURN c", name=name) == []
