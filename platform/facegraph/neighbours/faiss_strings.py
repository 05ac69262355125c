"""Checks a user's faiss index string.

Merely making an index can divide by zero or ask for all memory, as with PQ0 or IVF4000000000. So it is tried in a
process of its own.
"""

import re
import subprocess
import sys
from functools import lru_cache

from facegraph.errors import InvalidInput, Unavailable

OWN_SEARCH = "none"
"""In place of a string: go back to facegraph's own search."""

_TEXT = re.compile(r"[\w,()+-]{1,200}", re.ASCII)
_USUAL_DIMENSION = 512
_SECONDS = 30
_REFUSED = 3
_TRIAL = f"""
import contextlib, resource, sys
import faiss, psutil
with contextlib.suppress(ValueError, OSError):  # macOS has no such limit
    resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 2**31,) * 2)
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
try:
    faiss.index_factory(int(sys.argv[1]), sys.argv[2])
except RuntimeError as error:
    print(error)
    sys.exit({_REFUSED})
"""


def chosen_factory(text: str | None) -> str | None:
    return None if text == OWN_SEARCH else text


def check_factory(factory: object, dimension: int | None) -> None:
    """With no dimension, only what is wrong in any is refused."""
    if not (isinstance(factory, str) and _TEXT.fullmatch(factory)):
        fault: str | None = "it has up to 200 letters, digits, commas and brackets, and no space"
    elif (fault := _fault(factory, dimension or _USUAL_DIMENSION)) and not dimension and _of_the_dimension(fault):
        return
    if fault:
        raise InvalidInput(
            f"{factory!r:.220} is no faiss index{f' for {dimension} values a face' if dimension else ''}: {fault}. "
            f"Give one such as HNSW32, IVF4096,Flat or OPQ32,IVF4096,PQ32, or {OWN_SEARCH} for facegraph's own search."
        )


def faiss_said(error: object) -> str:
    """Without the C++ function and line that faiss begins with."""
    return re.sub(r"^Error in .*? at \S+:\d+: (Error: '.*?' failed: )?", "", " ".join(str(error).split())).rstrip(".")


def _of_the_dimension(fault: str) -> bool:
    return bool(re.search(r"dimension|\bd\b", fault))


@lru_cache(maxsize=256)
def _fault(factory: str, dimension: int) -> str | None:
    command = [sys.executable, "-P", "-c", _TRIAL, str(dimension), factory]
    try:
        trial = subprocess.run(command, capture_output=True, text=True, timeout=_SECONDS, stdin=subprocess.DEVNULL)
    except subprocess.TimeoutExpired as error:
        raise Unavailable(
            f"faiss had not made the index {factory!r} after {_SECONDS} s. Try again, or choose another."
        ) from error
    if trial.returncode == _REFUSED:
        return faiss_said(trial.stdout)
    return "its numbers are too large or too small for faiss" if trial.returncode else None
