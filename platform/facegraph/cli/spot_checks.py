"""Commands for spot checks."""

import shlex
from typing import TYPE_CHECKING

import click

from facegraph.cli.context import actor, connect
from facegraph.cli.options import collection_option, json_option
from facegraph.cli.output import echo_items, echo_json, echo_table, say
from facegraph.cli.root import main
from facegraph.limits import MAX_SPOT_CHECK_PAIRS, MAX_SPOT_CHECKS
from facegraph.values import Document

if TYPE_CHECKING:
    from facegraph.services.core import Deps

_KEYS = {"y": "same", "n": "different", "u": "unsure", "q": None}

_check_argument = click.argument("check", metavar="ID")


@main.group("spot-check")
def spot_check() -> None:
    """Measure precision and recall, by answering about 100 sampled pairs of faces.

    \b
    Example:
      facegraph spot-check start -c case-7
    """


@spot_check.command()
@collection_option
@click.option("--pairs", type=int, help="How many to draw in all. The default is 100, or 40 for each value.")
@click.option("--by", "key", metavar="KEY", help="Give the figures for each value of this metadata key.")
@click.option("--value", "values", multiple=True, help="Only this value of the key. Repeat it.")
@json_option
def start(collection: str, pairs: int | None, key: str | None, values: tuple[str, ...], as_json: bool) -> None:
    """Draw the pairs, and print the spot check's id.

    With --by, each value gets its own share of the pairs. Its figures cover the pairs in which at least one face has
    that value, so they include a camera's misses against other cameras. Values are compared as text.

    \b
    Example:
      facegraph spot-check start -c case-7 --by camera
    """
    from facegraph.services.spot_checks import start_spot_check

    with connect() as deps:
        found = start_spot_check(deps, collection, pairs=pairs, key=key, values=values, actor=actor())
    if as_json:
        echo_json(found)
        return
    click.echo(found["id"])
    line = f"facegraph spot-check answer {found['id']} -c {shlex.quote(collection)}"
    say(f"Answer its {found['pairs']:,} pairs on the review pages, which show the pictures, or with: {line}")


@spot_check.command("pairs")
@_check_argument
@collection_option
@click.option("--unanswered", is_flag=True, help="Leave out those that have an answer.")
@json_option
def list_pairs(check: str, collection: str, unanswered: bool, as_json: bool) -> None:
    """List a spot check's pairs.

    \b
    Example:
      facegraph spot-check pairs s1f0c2a9b77d3 -c case-7 --unanswered --json
    """

    def flat(pair: Document) -> Document:
        return pair | {"first": pair["faces"][0]["id"], "second": pair["faces"][1]["id"]}

    with connect() as deps:
        echo_items(_pairs(deps, collection, check, unanswered), ["number", "first", "second", "answer"], as_json, flat)


@spot_check.command()
@_check_argument
@click.argument("given", metavar="[NUMBER=ANSWER]...", nargs=-1)
@collection_option
@json_option
def answer(check: str, given: tuple[str, ...], collection: str, as_json: bool) -> None:
    """Answer pairs with same, different or unsure. With none given, it asks about each unanswered pair in turn.

    A later answer replaces an earlier one. You can stop early, as the pairs come in a random order. A pair that is
    drawn twice is asked once, and counts twice.

    \b
    Example:
      facegraph spot-check answer s1f0c2a9b77d3 -c case-7
      facegraph spot-check answer s1f0c2a9b77d3 1=same 2=different 3=unsure -c case-7
    """
    from facegraph.services.spot_checks import answer_pairs, get_spot_check

    answers: dict[int, str] = {}
    for word in given:
        number, equals, said = word.partition("=")
        if not (equals and number.isdecimal() and len(number) < 10):
            raise click.UsageError(f"An answer is written NUMBER=ANSWER, such as 1=same, but this is {word!r:.80}.")
        if answers.setdefault(int(number), said) != said:
            raise click.UsageError(f"The pair {number} has two different answers. Give one.")
    with connect() as deps:
        if answers:
            answer_pairs(deps, collection, check, answers, actor=actor())
        for pair in () if answers else _pairs(deps, collection, check, unanswered=True):
            if (reply := _ask(pair)) is None:
                break
            answer_pairs(deps, collection, check, {pair["number"]: reply}, actor=actor())
        _echo(get_spot_check(deps, collection, check), as_json)


@spot_check.command()
@_check_argument
@collection_option
@json_option
def show(check: str, collection: str, as_json: bool) -> None:
    """Print precision and recall, each with its 90% interval, from the answers so far.

    \b
    Example:
      facegraph spot-check show s1f0c2a9b77d3 -c case-7
    """
    from facegraph.services.spot_checks import get_spot_check

    with connect() as deps:
        _echo(get_spot_check(deps, collection, check), as_json)


@spot_check.command("list")
@collection_option
@json_option
def list_checks(collection: str, as_json: bool) -> None:
    """List a collection's spot checks, newest first.

    \b
    Example:
      facegraph spot-check list -c case-7
    """
    from facegraph.services.spot_checks import list_spot_checks

    with connect() as deps:
        found = list_spot_checks(deps, collection, limit=MAX_SPOT_CHECKS).items
    echo_items(found, ["id", "created_at", "key", "pairs", "answered", "outdated"], as_json)


@spot_check.command()
@_check_argument
@collection_option
def remove(check: str, collection: str) -> None:
    """Remove a spot check, with its answers.

    \b
    Example:
      facegraph spot-check remove s1f0c2a9b77d3 -c case-7
    """
    from facegraph.services.spot_checks import remove_spot_check

    with connect() as deps:
        remove_spot_check(deps, collection, check, actor=actor())


def _pairs(deps: "Deps", collection: str, check: str, unanswered: bool) -> list[Document]:
    from facegraph.services import spot_checks

    most = MAX_SPOT_CHECK_PAIRS
    return spot_checks.list_pairs(deps, collection, check, unanswered=unanswered, limit=most, actor=actor()).items


def _ask(pair: Document) -> str | None:
    say(f"Pair {pair['number']}:", *(f"  {face['id']!r} {face['metadata'] or ''}" for face in pair["faces"]))
    keys = click.Choice(list(_KEYS), case_sensitive=False)
    return _KEYS[click.prompt("One person? Yes, no, unsure or quit", type=keys, err=True)]


def _echo(check: Document, as_json: bool) -> None:
    if as_json:
        echo_json(check)
        return

    def shown(figure: Document | None) -> str:
        return "{value:.3f} ({low:.3f} to {high:.3f})".format(**figure) if figure else "not yet known"

    rows = [one | {name: shown(one[name]) for name in ("precision", "recall")} for one in check["results"]]
    echo_table(rows, ["value"] * bool(check["key"]) + ["pairs", "answered", "unsure", "precision", "recall"])
    say("In brackets are 90% intervals.")
    if check["outdated"]:
        say("The identities have changed since these pairs were drawn. The figures are for how they were then.")
