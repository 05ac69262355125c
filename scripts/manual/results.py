"""benchmarks/results/NAME.md has the tables of benchmarks/NAME.py, whose docstring is their method."""

import ast
import re
from collections.abc import Iterator

from . import ROOT
from .markdown import paragraphs

RESULTS = ROOT / "benchmarks" / "results"


def figures() -> Iterator[str]:
    yield "# Measured figures"
    yield "Each benchmark's method and results. [Performance](../performance.md) says which `auto` was timed."
    for file in sorted(RESULTS.glob("*.md")):
        heading, _, tables = file.read_text("utf-8").partition("\n")
        script = (RESULTS.parent / f"{file.stem}.py").read_text("utf-8")
        yield heading
        yield f"`python benchmarks/{file.stem}.py`"
        yield from paragraphs(ast.get_docstring(ast.parse(script)))
        yield re.sub(r"<!--.*-->\n?", "", tables).strip()


def rows(benchmark: str, column: str) -> list[dict[str, str]]:
    """Of that benchmark's first table to have this column."""
    for found in re.findall(r"(?:^\|.*\n)+", (RESULTS / f"{benchmark}.md").read_text("utf-8"), re.M):
        header, _, *body = (
            [cell.strip(" *").replace("`", "") for cell in line.split("|")[1:-1]] for line in found.splitlines()
        )
        if column in header:
            return [dict(zip(header, row, strict=True)) for row in body]
    raise LookupError(f"benchmarks/results/{benchmark}.md has no table with the column {column!r}.")


def number(cell: str) -> float:
    return float(cell.split()[0].replace(",", ""))
