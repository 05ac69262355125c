"""Erases a person, and with them perhaps the identities that they are linked to."""

from collections import Counter
from contextlib import suppress

from facegraph.errors import Gone
from facegraph.services.core import Deps, Visible, get_collection, heir_of, read_collection, refuse_if_held
from facegraph.services.erasure import erase_identity, require_erasable
from facegraph.services.links.reading import linked_to
from facegraph.values import Document


def linked_identities(
    deps: Deps, name: str, identity: str, visible: Visible, version: int | None = None
) -> list[Document]:
    """Refuses an identity that an erasure would refuse."""
    with deps.graph.read() as tx:
        require_erasable(tx, get_collection(tx, name), identity, version)
        return linked_to(tx, name, identity, visible)


def erase_person(
    deps: Deps,
    name: str,
    identity: str,
    visible: Visible,
    *,
    linked: bool = False,
    version: int | None = None,
    actor: str,
) -> Document:
    """The counts of all that went, and as `linked` the identities that confirmed links led to."""
    others, counts = linked_identities(deps, name, identity, visible, version), Counter[str]()
    for home in (name, *(other["collection"] for other in others)) if linked else ():
        refuse_if_held(read_collection(deps, home))  # now, or some would go and the rest be refused
    # The farthest go first, so that after a failure the same call still reaches the rest.
    for other in reversed(others) if linked else ():
        with deps.graph.read() as tx:
            heir = heir_of(tx, get_collection(tx, other["collection"]), other["identity"])
        with suppress(Gone):
            counts.update(erase_identity(deps, other["collection"], heir, actor=actor))
    counts.update(erase_identity(deps, name, identity, actor=actor, version=version))
    return {**counts, "linked": [other | {"erased": linked} for other in others]}
