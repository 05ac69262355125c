"""The commands take what a person has at hand, and say what to do next."""

import csv

import openpyxl
import pytest

from facegraph.services.core import identity_meant


def test_a_name_a_short_id_or_a_file_name_will_do(make_case, command):
    case = make_case({"a0": {"media": "/photos/été/one.jpg"}, "c0": {"media": "/photos/hiver/one.jpg"}})
    where = "-c", case.name
    command("name", case.a[:7], "Zoë Müller", *where)
    assert len(command("faces", "--identity", "zoe muller", *where, "--json")) == 5
    assert command("decide", "merge", "Zoë Müller", case.b[:9], *where, "--json")["identities"] == [case.a, case.b]
    assert command("history", "--identity", "ZOË MÜLLER", *where, "--json")["items"][0]["size"] == 8
    [row] = command("cookbook", "who-is-in", "-p", "media=e\u0301te\u0301/one.jpg", *where, "--json")["rows"]
    assert row[:3] == ["a0", case.a, "Zoë Müller"]

    assert "could mean several files" in command("faces", "--media", "one.jpg", *where, fails=True)
    assert "has no identity 'Zoë'" in command("faces", "--identity", "Zoë", *where, fails=True)
    command("name", case.c, "zoe muller", *where)
    assert case.c in command("faces", "--identity", "Zoë Müller", *where, fails=True)


def test_an_id_comes_before_a_name(deps, case, command):
    command("name", case.a, case.b, "-c", case.name)
    assert identity_meant(deps, case.name, case.b) == case.b


def test_faces_that_await_a_run_are_pointed_out(cli, case, tmp_path):
    export = "export", "-c", case.name, "-o", tmp_path / "faces.csv"
    assert "facegraph run" not in cli.run(*export).stderr
    case.add("a9")
    assert f"facegraph run -c {case.name}" in cli.run(*export).stderr


@pytest.mark.parametrize(
    ("flags", "people"), [(["--min-size", 4], "ac"), (["--named"], "bc"), (["--named", "--min-size", 4], "c")]
)
def test_an_export_can_leave_out_small_and_unnamed_identities(case, command, tmp_path, flags, people):
    for person in "bc":
        command("name", getattr(case, person), f"Subject {person}", "-c", case.name)
    command("export", "-c", case.name, "-o", tmp_path / "faces.csv", *flags)
    assert {row["face_id"][0] for row in csv.DictReader((tmp_path / "faces.csv").open())} == set(people)


def test_a_workbook_keeps_text_as_text(make_case, command, tmp_path):
    values = {"code": "007", "sum": "=1+1", "link": "http://x.example", "n": 7, "card": 2**60 + 1, "seen": True}
    case = make_case({"a0": values | {"tags": ["é"]}})
    command("export", "-c", case.name, "-o", tmp_path / "faces.XLSX")
    header, first, *rest = openpyxl.load_workbook((tmp_path / "faces.XLSX").open("rb")).active.rows
    row = {title.value: cell.value for title, cell in zip(header, first, strict=True)}
    assert row.items() >= (values | {"face_id": "a0", "card": str(2**60 + 1), "tags": '["é"]'}).items()
    assert len(rest) == 14 and not any(cell.data_type == "f" or cell.hyperlink for cell in first)
    assert [path.name for path in tmp_path.iterdir()] == ["faces.XLSX"]
    assert "--crops" in command("export", "-c", case.name, "-o", tmp_path / "people", fails=True)


def test_a_slip_in_cypher_is_pointed_out(cli, case, command):
    counting = "MATCH (f:Face {collection: $collection}) RETURN count(f)"
    assert command("cypher", counting, "-c", case.name, "--json")["rows"] == [[15]]
    assert cli.run("cypher", counting, "-c", case.name).stderr == ""
    assert "Persona" in cli.run("cypher", "MATCH (p:Persona) RETURN p").stderr
    assert "(line 1, column 11)" in command("cypher", "MATCH (f) RETRUN f", fails=True)


def test_a_decision_says_what_it_does_to_a_name(cli, command, case):
    for identity, name in ((case.a, "Ann"), (case.b, "Bo")):
        command("name", identity, name, "-c", case.name)
    assert "warnings" not in command("decide", "confirm", case.c, "-c", case.name, "--json")
    assert "“Bo” becomes part of “Ann”" in cli.run("decide", "merge", "Ann", "Bo", "-c", case.name).stderr
