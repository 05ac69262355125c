"""Maps a person's claims to roles, by the rules in the operator's file. Whoever fits no rule gets nothing."""

import tomllib
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, Field, ValidationError

from facegraph.errors import Unavailable
from facegraph.settings import Settings
from facegraph.store.access import Role
from facegraph.values import Document


class Grant(NamedTuple):
    role: Role
    collections: tuple[str, ...] | None  # None opens them all


class _Rule(BaseModel, extra="forbid"):
    claim: str = "groups"
    value: str
    role: Role
    collections: tuple[str, ...] | None = Field(default=None, min_length=1)

    def fits(self, claims: Document) -> bool:
        if self.claim == "email" and claims.get("email_verified") is not True:
            return False  # many providers let people type any address
        found: object = claims
        for step in [self.claim] if self.claim in claims else self.claim.split("."):
            found = found.get(step) if isinstance(found, dict) else None
        return self.value in (found if isinstance(found, list) else [found])


class _Rules(BaseModel, extra="forbid"):
    rule: list[_Rule] = []


def grants_of(settings: Settings, claims: Document) -> list[Grant]:
    return [Grant(rule.role, rule.collections) for rule in read_rules(settings) if rule.fits(claims)]


def read_rules(settings: Settings) -> list[_Rule]:
    """A change to the file holds from the next request."""
    if not settings.oidc_roles:
        raise Unavailable("Single sign-on needs FACEGRAPH_OIDC_ROLES, a file that says who gets which role.")
    path = settings.oidc_roles.expanduser()
    try:
        return _parsed(path, path.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise Unavailable(f"The roles in {path} cannot be read: {error}.") from error


@lru_cache(maxsize=1)
def _parsed(path: Path, text: str) -> list[_Rule]:
    try:
        return _Rules.model_validate(tomllib.loads(text)).rule
    except ValidationError as error:
        fault = error.errors()[0]
        where = " ".join(str(step + 1 if isinstance(step, int) else step) for step in fault["loc"])
        raise Unavailable(f"The roles in {path} cannot be read. At {where}: {fault['msg']}.") from error
