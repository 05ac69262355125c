"""Talks to the OpenID provider, and checks what it signs."""

import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from ipaddress import ip_address
from typing import NamedTuple
from urllib.parse import urlsplit

import requests
from authlib.integrations.base_client import OAuthError
from authlib.integrations.requests_client import OAuth2Session
from joserfc import jwt
from joserfc.errors import BadSignatureError, InvalidKeyIdError, JoseError
from joserfc.jwk import KeySet
from joserfc.jws import JWSRegistry

from facegraph.errors import InvalidInput, Unauthorized, Unavailable
from facegraph.settings import Settings
from facegraph.values import Document

# With a shared secret or no signature, anyone who knows the public key could sign.
_ALGORITHMS = ("RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "Ed25519")
_SECONDS_TO_ANSWER = 10
_CLOCK_SKEW_SECONDS = 30
KEYS_FRESH_SECONDS = 300
SECONDS_BETWEEN_FETCHES = 2  # or made-up tokens could keep the provider busy


class Attempt(NamedTuple):
    """What the browser keeps while it is at the provider."""

    state: str
    nonce: str
    verifier: str
    redirect_uri: str


class Login(NamedTuple):
    claims: Document
    refresh_token: str | None


class Provider:
    def __init__(self, settings: Settings) -> None:
        self.settings, self.issuer = settings, str(settings.oidc_issuer)
        if not settings.oidc_client_id:
            raise InvalidInput("Single sign-on needs FACEGRAPH_OIDC_CLIENT_ID as well as FACEGRAPH_OIDC_ISSUER.")
        if not _is_safe(self.issuer):
            raise InvalidInput(f"FACEGRAPH_OIDC_ISSUER is {self.issuer!r}. Beyond loopback, it must be an https URL.")
        self._lock = threading.Lock()
        self._known: tuple[Document, KeySet] | None = None
        self._failure = ""
        self._fetched = self._tried = -float("inf")

    def begin(self, redirect_uri: str, *, ask_again: bool = False) -> tuple[str, Attempt]:
        """The address to send the browser to. With `ask_again`, the provider's own session does not count."""
        attempt = Attempt(secrets.token_urlsafe(), secrets.token_urlsafe(), secrets.token_urlsafe(48), redirect_uri)
        with self._client("authorization_endpoint") as (client, endpoint):
            more = {"nonce": attempt.nonce, "redirect_uri": redirect_uri} | ({"prompt": "login"} if ask_again else {})
            return client.create_authorization_url(endpoint, attempt.state, attempt.verifier, **more)[0], attempt

    def finish(self, attempt: Attempt, state: str, code: str) -> Login:
        if not secrets.compare_digest(attempt.state.encode(), state.encode(errors="replace")):
            raise Unauthorized("That answer belongs to another attempt to sign in. Try again.")
        with self._client("token_endpoint") as (client, endpoint):
            proof: Document = {"code": code, "code_verifier": attempt.verifier, "redirect_uri": attempt.redirect_uri}
            answer = client.fetch_token(endpoint, grant_type="authorization_code", **proof)
        return Login(self._id_claims(answer.get("id_token", ""), nonce=attempt.nonce), answer.get("refresh_token"))

    def renew(self, login: Login) -> Login:
        """Raises Unauthorized if the provider refuses, and Unavailable if it cannot say."""
        with self._client("token_endpoint") as (client, endpoint):
            answer = client.refresh_token(endpoint, login.refresh_token, scope=None)
        fresh = "id_token" in answer and self._id_claims(answer["id_token"], sub=login.claims["sub"])
        return Login(fresh or login.claims, answer["refresh_token"])

    def bearer_claims(self, token: str) -> Document:
        return self._verified(token, aud=self.settings.oidc_audience or str(self.settings.oidc_client_id))

    def _id_claims(self, token: str, **wanted: str) -> Document:
        client = str(self.settings.oidc_client_id)
        claims = self._verified(token, aud=client, **wanted)
        if claims.get("azp", client) != client:
            raise Unauthorized("The provider's token was refused: it was issued to another client.")
        return claims

    def _verified(self, token: str, **wanted: str) -> Document:
        registry = JWSRegistry(algorithms=_ALGORITHMS, strict_check_header=False)
        exact = {name: {"essential": True, "value": value} for name, value in (wanted | {"iss": self.issuer}).items()}
        rules: Document = {"sub": {"essential": True}, "exp": {"essential": True}} | exact
        try:
            try:
                claims = jwt.decode(token, self._state()[1], registry=registry).claims
            except (InvalidKeyIdError, BadSignatureError):  # the provider may have a new key
                claims = jwt.decode(token, self._state(again=True)[1], registry=registry).claims
            jwt.JWTClaimsRegistry(leeway=_CLOCK_SKEW_SECONDS, **rules).validate(claims)
        except (JoseError, ValueError, TypeError, AttributeError) as error:
            raise Unauthorized(f"The provider's token was refused: {str(error)[:200].rstrip(': ')}.") from error
        return dict(claims)

    def _state(self, again: bool = False) -> tuple[Document, KeySet]:
        """Its description and keys. While it does not answer, the last ones serve."""
        with self._lock:
            now = time.monotonic()
            stale = again or now - self._fetched > KEYS_FRESH_SECONDS
            if stale and now - self._tried >= SECONDS_BETWEEN_FETCHES:
                try:
                    self._known, self._fetched = self._fetch(), now
                except (requests.RequestException, JoseError, KeyError, ValueError, TypeError) as error:
                    self._failure, self._fetched = str(error), now if self._known else self._fetched
                self._tried = time.monotonic()
            if not self._known:
                raise Unavailable(f"The provider {self.issuer} cannot be used: {self._failure}")
            return self._known

    def _fetch(self) -> tuple[Document, KeySet]:
        described = _get(f"{self.issuer.rstrip('/')}/.well-known/openid-configuration")
        if described["issuer"] != self.issuer:
            raise ValueError(f"it calls itself {described['issuer']!r:.200}. Set FACEGRAPH_OIDC_ISSUER to that.")
        if not all(_is_safe(described[name]) for name in ("authorization_endpoint", "token_endpoint", "jwks_uri")):
            raise ValueError("it names an address without TLS.")
        signing = [key for key in _get(described["jwks_uri"])["keys"] if key.get("use", "sig") == "sig"]
        return described, KeySet.import_key_set({"keys": signing})

    @contextmanager
    def _client(self, endpoint: str) -> Iterator[tuple[OAuth2Session, str]]:
        secret, address = self.settings.oidc_client_secret, self._state()[0][endpoint]
        options: Document = {"code_challenge_method": "S256", "default_timeout": _SECONDS_TO_ANSWER}
        login = self.settings.oidc_client_id, secret and secret.get_secret_value()
        try:
            with OAuth2Session(*login, scope=self.settings.oidc_scopes, **options) as client:
                yield client, address
        except OAuthError as error:
            raise Unauthorized(f"The provider refused: {error.description or error.error}. Sign in again.") from error
        except (requests.RequestException, ValueError) as error:
            raise Unavailable(f"The provider {self.issuer} does not answer. Try again shortly.") from error


@lru_cache(maxsize=4)
def provider_of(settings: Settings) -> Provider:
    return Provider(settings)


def _get(url: str) -> Document:
    answer = requests.get(url, timeout=_SECONDS_TO_ANSWER)
    answer.raise_for_status()
    return dict(answer.json())


def _is_safe(url: str) -> bool:
    parts = urlsplit(url)
    with suppress(ValueError):
        return parts.scheme == "https" or parts.hostname == "localhost" or ip_address(parts.hostname or "").is_loopback
    return False
