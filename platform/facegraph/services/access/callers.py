"""Who is calling, and what they may do: the holder of a token, or a person whom the provider vouches for."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from facegraph.errors import Forbidden
from facegraph.limits import MAX_NAME_LENGTH
from facegraph.services.access.permissions import May
from facegraph.services.core import Deps, collection_meant
from facegraph.store.access import Role
from facegraph.values import Document

if TYPE_CHECKING:
    from facegraph.services.sign_on import Grant, Provider


@dataclass(frozen=True)
class Token:
    id: str
    role: Role
    name: str | None = None
    collections: Sequence[str] | None = None  # None opens them all
    subject: str | None = None  # the provider's id for a person
    grants: Sequence["Grant"] = field(default=(), repr=False)  # a person's. `for_request` chooses among them
    barred: Sequence[May] = ()  # not to be offered just here, whatever the role

    @property
    def actor(self) -> str:
        who = f"user:{self.subject}" if self.subject else f"token:{self.id}"
        return f"{who} ({self.name})" if self.name else who

    def can(self, may: May) -> bool:
        return may not in self.barred and self.role.reaches(may.role) and (self.sees(None) or not may.everything)

    def sees(self, collection: str | None) -> bool:
        """None stands for what spans every collection, such as Cypher and the audit log."""
        return self.collections is None or collection in self.collections

    def require(self, may: May) -> None:
        if not self.role.reaches(may.role):
            has = "you have" if self.subject else "the token has"
            raise Forbidden(f"This needs the role {may.role}, and {has} {self.role}. Ask an admin for another.")
        if may.everything:
            self.require_collection(None)

    def require_collection(self, collection: str | None) -> None:
        if not self.sees(collection):
            wanted = "every collection" if collection is None else f"the collection {collection!r:.140}"
            if self.subject:
                raise Forbidden(f"This needs a role for {wanted}, which you lack. Ask an admin for one.")
            raise Forbidden(f"This needs a token for {wanted}, and this one is limited. Ask an admin for another.")

    def for_request(self, may: May, collection: str | None) -> "Token":
        """A person may have one role here and another there. The answer has its role in each of its collections."""
        reach = {role: _reach(self.grants, role) for role in Role}
        held = [role for role in Role if reach[role] != []]
        if collection is not None:
            fitting = [role for role in held if collection in (reach[role] or [collection])]
        else:
            fitting = [role for role in held if reach[role] == reach[may.role]]
        return replace(self, role=(role := (fitting or held)[-1]), collections=reach[role]) if held else self


def provider(deps: Deps) -> "Provider | None":
    if not deps.settings.oidc_issuer:
        return None
    from facegraph.services import sign_on  # its libraries would slow the start of every process

    return sign_on.provider_of(deps.settings)


def person_of(deps: Deps, claims: Document) -> Token:
    from facegraph.services import sign_on

    names = (claims.get(claim) for claim in ("preferred_username", "email", "name"))
    name = next((_printable(name) for name in names if isinstance(name, str) and name), None)
    subject = _printable(str(claims["sub"])).replace(" ", "_")
    grants = [
        grant._replace(collections=grant.collections and tuple(collection_meant(deps, c) for c in grant.collections))
        for grant in sign_on.grants_of(deps.settings, claims)
    ]
    if not grants:
        raise Forbidden(f"The provider knows {name or subject}, but no rule gives them a role here. Ask an admin.")
    id_ = hashlib.sha256(ascii((claims["iss"], claims["sub"])).encode()).hexdigest()[:20]
    return Token(id_, Role.READER, name, [], subject, grants).for_request(May.READ, None)


def _reach(grants: Sequence["Grant"], role: Role) -> list[str] | None:
    """The collections in which those give that role or a higher one."""
    opened = [grant.collections for grant in grants if grant.role.reaches(role)]
    return None if None in opened else sorted({name for names in opened for name in names or ()})


def _printable(text: str) -> str:
    return "".join(filter(str.isprintable, text[:MAX_NAME_LENGTH]))
