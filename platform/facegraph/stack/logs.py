"""Each part's log file. Parts write to it directly, so they outlive a killed supervisor unharmed."""

import os
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from facegraph.home import Home

LOG_BYTES = 10 * 2**20
NOTE = "Note: "  # starts a last line of `migrate` that `up` passes on


def log_path(home: Home, part: str) -> Path:
    return home.logs / f"{part}.log"


def open_log(home: Home, part: str) -> BinaryIO:
    home.logs.mkdir(mode=0o700, exist_ok=True)
    return log_path(home, part).open("ab")


def log_size(home: Home, part: str) -> int:
    path = log_path(home, part)
    return path.stat().st_size if path.exists() else 0


def last_words(home: Home, part: str, since: int = 0) -> str:
    """What a part last logged after the byte offset `since`, for a message about its failure."""
    with suppress(FileNotFoundError), log_path(home, part).open("rb") as log:
        log.seek(max(since, log_size(home, part) - 2**18))
        lines = log.read().decode(errors="replace").splitlines()
        # Indented lines are the frames of a stack trace; the cause is on the others.
        said = [line for line in lines if line[:1].strip() and not line.startswith(("Traceback", "Picked up"))]
        return said[-1].removeprefix("Error: ")[:1000] if said else ""
    return ""


def trim_logs(home: Home, limit: int = LOG_BYTES) -> None:
    """Move the newest `limit` bytes of each full log to NAME.log.1, and empty it in place under its writer."""
    for path in home.logs.glob("*.log"):
        with suppress(OSError):  # a full disk must not stop the supervisor
            if path.stat().st_size > limit:
                with path.open("r+b") as log:
                    log.seek(-limit, os.SEEK_END)
                    newest = log.read()
                    log.truncate(0)
                path.with_suffix(".log.1").write_bytes(newest)
