"""Chooses a table's reader by the file's suffix."""

from collections.abc import Callable
from pathlib import Path

from facegraph.errors import InvalidInput
from facegraph.ingest.arrays import pickle_refusal
from facegraph.ingest.delimited import read_delimited
from facegraph.ingest.json_rows import read_json, read_json_lines
from facegraph.ingest.table import Table, open_text

TEXT = (".csv", ".tsv", ".tab", ".txt")
PARQUET = (".parquet", ".pq")
JSON_LINES = (".jsonl", ".ndjson")
TYPED = (*PARQUET, *JSON_LINES, ".json")


def check_source(path: Path) -> None:
    """Refuse what no reader takes."""
    suffix = path.suffix.lower()
    if not path.is_file():
        cause = "is not a regular file" if path.exists() else "does not exist"
        raise InvalidInput(f"{path} {cause}. Check the path.")
    with path.open("rb") as file:
        start = file.read(2)
    if not start:
        raise InvalidInput(f"{path} is empty. Copy or save it again.")
    if suffix in (".pkl", ".pickle", ".joblib", ".pt", ".pth") or (
        suffix != ".bin" and b"\x80\x02" <= start <= b"\x80\x05"
    ):
        raise pickle_refusal(path)
    if suffix in (".xlsx", ".xls", ".ods", ".numbers"):
        raise InvalidInput(f"{path} is a spreadsheet. Save its sheet as “CSV UTF-8”, and use that file.")
    if suffix in (".gz", ".bz2", ".xz", ".zst", ".zip", ".tar", ".tgz"):
        raise InvalidInput(f"{path} is compressed. Unpack it, and use what it holds.")


def read_table(path: Path, is_header: Callable[[list[str]], bool]) -> Table:
    suffix = path.suffix.lower()
    if suffix in PARQUET:
        from facegraph.ingest.parquet import read_parquet  # pyarrow is slow to import

        return read_parquet(path)
    if suffix in JSON_LINES:
        with open_text(path) as file:
            is_one_array = file.readline(10).strip() == "["
        return read_json(path) if is_one_array else read_json_lines(path)
    return read_json(path) if suffix == ".json" else read_delimited(path, is_header)
