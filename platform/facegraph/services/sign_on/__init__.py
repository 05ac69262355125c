"""Single sign-on with OpenID Connect: who the provider says someone is, and what the operator's rules give them."""

from facegraph.services.sign_on.provider import Attempt, Login, Provider, provider_of
from facegraph.services.sign_on.roles import Grant, grants_of, read_rules
