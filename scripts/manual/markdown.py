"""Markdown that reads the same as plain text, on a code host and on the site."""

import ast
import inspect
import itertools
import re
import textwrap
from collections.abc import Iterable, Iterator


def table(header: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    header, body = list(header), [[" ".join(str(cell).split()).replace("|", "\\|") for cell in row] for row in rows]
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *body)) if body else ""


def code(text: str, language: str = "text") -> str:
    return f"```{language}\n{textwrap.dedent(text).strip()}\n```"


def names(items: Iterable[object]) -> str:
    return ", ".join(f"`{item}`" for item in items)


def sentences(*parts: object) -> str:
    return " ".join(text if text.endswith(".") else f"{text}." for text in (str(part) for part in parts if part))


def paragraphs(docstring: str | None) -> Iterator[str]:
    """One that click is told not to wrap, that shows a command, or that is laid out in columns, stays as it is."""
    for part in inspect.cleandoc(docstring or "").split("\n\n"):
        if part.startswith("\b\nExample"):
            yield code(part.split("\n", 2)[2], "sh")
        elif re.match(r"\x08|Usage:|python | ", part) or re.search(r"\S  +\S", part):
            yield code(part.removeprefix("\b\n"))
        else:
            yield part


def documented(owner: object) -> Iterator[tuple[str, str]]:
    """The names that a module or a class assigns, each with the docstring that follows it."""
    body = ast.parse(inspect.getsource(owner)).body
    for node, after in itertools.pairwise(body[0].body if inspect.isclass(owner) else body):
        if isinstance(node, ast.Assign | ast.AnnAssign) and isinstance(after, ast.Expr):
            yield (node.targets[0] if isinstance(node, ast.Assign) else node.target).id, after.value.value
