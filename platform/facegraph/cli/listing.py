"""Commands that list identities, faces and media."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from facegraph.cli.context import actor, connect
from facegraph.cli.following import say_if_unclustered
from facegraph.cli.options import collection_option, json_option, where_option
from facegraph.cli.pages import echo_first, first_option
from facegraph.cli.root import main
from facegraph.metrics import is_judged
from facegraph.values import Document

if TYPE_CHECKING:
    from facegraph.services.core import Page


@main.command()
@collection_option
@click.option(
    "--sort", default="-quality", show_default=True, help="size, name or a quality measure; - for descending."
)
@click.option("--min-size", type=click.IntRange(1, 2**31), default=1, help="Only those with at least so many faces.")
@click.option("--name", help="Only those whose name contains this, in any letter case.")
@where_option
@first_option(20)
@json_option
def identities(
    collection: str, sort: str, min_size: int, name: str | None, where: dict[str, list[str]], limit: int, as_json: bool
) -> None:
    """List a collection's identities, the most trustworthy first.

    The quality measures are read from the members' 50 nearest neighbours, and distances are Euclidean between unit
    vectors.

    quality: the one to rank by, from 0 to 1.

    distinct_size: faces, counting near-copies of a picture once.

    compactness, compactness_max, compactness_sum: mean, largest and total distance along edges that stay inside. With
    no such edge, 0.

    isolation, isolation_min, isolation_sum: mean, least and total distance along edges that leave. With no such edge,
    the longest inner edge, and the sum is 0.

    separation: isolation minus compactness. With no inner edge, 0.

    coverage: the share of the members' edges that stay inside. With no such edge, 0.

    intra_connectivity: the share of possible inner edges that exist. With no such edge, 0.

    inter_connectivity: the mean share of possible edges to each other identity. With no such edge, 0.

    modularisation_quality: intra_connectivity minus inter_connectivity.

    \b
    Example:
      facegraph identities -c case-7 --sort -size --limit 10
    """
    from facegraph.services.browse import list_identities

    columns = list(
        dict.fromkeys(["id", "name", "size", "quality", sort.removeprefix("-"), *["metadata"] * bool(where)])
    )
    with connect() as deps:
        read = partial(
            list_identities,
            deps,
            collection,
            sort=sort,
            min_size=min_size,
            name_contains=name,
            metadata=where,
            actor=actor(),
        )
        echo_first(read, limit, columns, as_json, _as_judged)
        say_if_unclustered(deps, collection)


def _as_judged(identity: Document) -> Document:
    return identity if is_judged(identity["quality"]) else identity | {"quality": "not judged"}


@main.command()
@collection_option
@click.option("--identity", help="The faces of this identity, or of the one that it was merged into.")
@click.option("--near", metavar="FACE", help="The nearest faces to this one.")
@click.option("--media", help="The faces in this photo or video.")
@where_option
@first_option(1000)
@json_option
def faces(
    collection: str,
    identity: str | None,
    near: str | None,
    media: str | None,
    where: dict[str, list[str]],
    limit: int,
    as_json: bool,
) -> None:
    """List faces: all of them, an identity's, a face's neighbours, or those with some metadata.

    \b
    Example:
      facegraph faces -c case-7 --identity p6c1e0d9b44a7f235
      facegraph faces -c case-7 --where camera=north
    """
    from facegraph.services.browse import Merged, get_identity, identity_faces
    from facegraph.services.core import identity_meant, media_meant
    from facegraph.services.faces import face_neighbours, find_faces

    if sum(map(bool, (identity, near, media or where))) > 1:
        raise click.UsageError("--identity and --near each stand alone. Only --media and --where go together.")
    with connect() as deps:
        media = media and media_meant(deps, collection, media)
        read: Callable[..., Page] = partial(find_faces, deps, collection, media=media, metadata=where, must_exist=True)
        if near:
            read = partial(face_neighbours, deps, collection, near)
        if identity:
            identity = identity_meant(deps, collection, identity)
            try:
                if successors := get_identity(deps, collection, identity, actor=actor())["successors"]:
                    click.echo(f"{identity} has dissolved into {', '.join(successors)}.", err=True)
            except Merged as merged:
                click.echo(f"{identity} was merged into {merged.details['heir']}, whose faces these are.", err=True)
                identity = str(merged.details["heir"])
            read = partial(identity_faces, deps, collection, identity)
        columns = ["id", "identity_id", "confidence", *["similarity", "used"] * bool(near), "metadata"]
        echo_first(partial(read, actor=actor()), limit, columns, as_json)


@main.command()
@collection_option
@click.option("--from", "taken_from", type=click.DateTime(), help="Taken then or later, in UTC.")
@click.option("--before", "taken_before", type=click.DateTime(), help="Taken before then.")
@click.option("--min-faces", type=click.IntRange(0, 2**31), default=0, help="Only those with at least so many faces.")
@click.option("--max-faces", type=click.IntRange(0, 2**31), help="At most so many. 0 lists those that gave none.")
@click.option("--name", "name_contains", help="Only those whose path contains this, in any letter case.")
@click.option("--kind", type=click.Choice(["photo", "video"]), help="Only photos, or only videos.")
@first_option(100)
@json_option
def media(collection: str, limit: int, as_json: bool, **filters: Any) -> None:
    """List a collection's photos and videos.

    \b
    Example:
      facegraph media -c case-7 --max-faces 0
    """
    from facegraph.services.media import list_media

    with connect() as deps:
        read = partial(list_media, deps, collection, **filters, actor=actor())
        echo_first(read, limit, ["id", "kind", "faces", "taken_at", "uris"], as_json)
