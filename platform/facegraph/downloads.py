"""Answers with a file that a service has written, for REST and the pages alike."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from flask import Response, g, send_file

TYPES = {
    "csv": "text/csv",
    "tsv": "text/tab-separated-values",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "parquet": "application/vnd.apache.parquet",
    "jsonl": "application/jsonl",
    "graphml": "application/graphml+xml",
}


def download(stem: str, form: str, write: Callable[[Path], object]) -> Response:
    """The file has no name by the time that it is sent, so nothing is left if the caller goes away."""
    g.deps.require_space()
    with TemporaryDirectory() as folder:
        write(path := Path(folder, f"export.{form}"))
        file, size = path.open("rb"), path.stat().st_size
    response = send_file(file, TYPES[form], as_attachment=True, download_name=f"{stem}.{form}")
    response.content_length = size
    return response
