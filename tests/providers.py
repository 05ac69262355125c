"""OpenID providers on loopback: oidc-provider-mock, which can be made to misbehave, and Keycloak."""

import json
import os
import re
import secrets
import tarfile
import threading
import time
import warnings
from contextlib import contextmanager

import flask
import httpx
from joserfc import jwt
from joserfc.jwk import RSAKey
from werkzeug.serving import make_server

from facegraph.settings import Settings
from facegraph.stack.jars import Jar, fetch_jars
from facegraph.stack.java import find_java
from servers import QUICK_JAVA, Server, free_port, started, wait_until

RULES = (
    "".join(f'[[rule]]\nvalue = "{role}s"\nrole = "{role}"\n' for role in ("reader", "analyst", "editor", "admin"))
    + '[[rule]]\nclaim = "teams.cases"\nvalue = "seven"\nrole = "admin"\ncollections = ["case 7"]\n'
)
PLAIN = {"trust_env": False, "verify": False, "timeout": 120}


class MockProvider:
    """`tamper` changes the next ID token. It holds the client to PKCE, which the mock alone would not."""

    client = "facegraph"

    def __init__(self):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            import oidc_provider_mock

        os.environ["AUTHLIB_INSECURE_TRANSPORT"] = "1"
        app = oidc_provider_mock.app(require_nonce=True)
        self.tamper, self.down, self.asked, self.renewals = None, False, {}, 0
        app.before_request(self._before)
        app.after_request(self._after)
        self.server = make_server("127.0.0.1", 0, app, threaded=True)
        self.issuer = f"http://127.0.0.1:{self.server.port}"
        threading.Thread(target=self.server.serve_forever, daemon=True).start()
        self.http = httpx.Client(base_url=self.issuer, **PLAIN)
        self.http.get("/jwks")

    def close(self):
        self.server.shutdown()

    def person(self, **claims):
        """A new one's subject."""
        self.http.put(f"/users/{(subject := secrets.token_hex(6))}", json=claims).raise_for_status()
        return subject

    def token(self, key=None, alg="RS256", **claims):
        """Signed with the provider's key, unless another is given. A claim that is None is left out."""
        key = key or RSAKey.import_key(self.storage.jwk.as_dict(is_private=True))
        usual = {"iss": self.issuer, "aud": self.client, "sub": "someone", "exp": int(time.time()) + 600}
        claims = {name: value for name, value in (usual | claims).items() if value is not None}
        return jwt.encode({"alg": alg, "kid": self.storage.jwk.as_dict()["kid"]}, claims, key, algorithms=[alg])

    def rotate(self):
        self.storage.jwk = type(self.storage.jwk).generate_key(is_private=True)

    def sign_on(self, client, subject):
        """Takes a plain HTTP client there and back. Gives the callback's answer."""
        there = client.get("/ui/sign-on").headers["Location"]
        answer = client.get(self.http.post(there, data={"sub": subject}).headers["Location"])
        if answer.is_redirect:
            client.csrf = re.search('name="csrf_token" value="(.*?)"', client.get("/ui/").text)[1]
        return answer

    def _before(self):
        from authlib.oauth2.rfc7636 import create_s256_code_challenge

        self.storage, form = flask.g.oidc_provider_mock_storage, flask.request.form
        if self.down:
            return "Down", 503
        if flask.request.path == "/oauth2/authorize":
            self.asked = flask.request.args.to_dict()
        self.renewals += form.get("grant_type") == "refresh_token"
        if "code" in form and create_s256_code_challenge(form["code_verifier"]) != self.asked["code_challenge"]:
            return {"error": "invalid_grant"}, 400
        return None

    def _after(self, response):
        if self.tamper and flask.request.path == "/oauth2/token":
            nonce, tamper, self.tamper = self.asked["nonce"], self.tamper, None
            response.data = json.dumps(response.json | {"id_token": tamper({"nonce": nonce, "groups": ["admins"]})})
        return response


class _Archive(Jar):
    @property
    def name(self):
        return super().name.removesuffix(".jar") + ".tar.gz"


KEYCLOAK = _Archive(
    "org.keycloak:keycloak-quarkus-dist:26.7.3", "77657f30b7e90d70f727712ce1c967f430fd6a5e9f458d32d8c6df0635345f47"
)


@contextmanager
def keycloak(folder, callback):
    """With the realm `site`, whose admin `ada` has the password `ada`. Gives its issuer, and a way to manage it."""
    settings, port, password = Settings(), free_port(), secrets.token_hex(12)
    with tarfile.open(fetch_jars(Settings(cache=settings.cache / "keycloak"), jars=(KEYCLOAK,)) / KEYCLOAK.name) as tar:
        tar.extractall(folder, filter="data")
    [root] = folder.glob("keycloak-*")
    both = {"id.token.claim": "true", "access.token.claim": "true"}
    mappers = {
        "oidc-group-membership-mapper": both | {"claim.name": "groups", "full.path": "false"},
        "oidc-audience-mapper": both | {"included.client.audience": "facegraph"},
    }
    client = {
        "clientId": "facegraph",
        "secret": "secret",
        "redirectUris": [callback],
        "directAccessGrantsEnabled": True,
    }
    client["attributes"] = {"pkce.code.challenge.method": "S256"}
    client["protocolMappers"] = [
        {"name": kind, "protocol": "openid-connect", "protocolMapper": kind, "config": config}
        for kind, config in mappers.items()
    ]
    ada = {"id": "ada-1", "username": "ada", "email": "ada@example.org", "firstName": "A", "lastName": "B"}
    ada |= {"enabled": True, "groups": ["admins"], "credentials": [{"type": "password", "value": "ada"}]}
    realm = {"realm": "site", "enabled": True, "revokeRefreshToken": True, "groups": [{"name": "admins"}]}
    (root / "data" / "import").mkdir(parents=True)
    (root / "data" / "import" / "site-realm.json").write_text(json.dumps(realm | {"clients": [client], "users": [ada]}))
    env = {**os.environ, **QUICK_JAVA, "KC_BOOTSTRAP_ADMIN_USERNAME": "admin", "KC_BOOTSTRAP_ADMIN_PASSWORD": password}
    env |= {"JAVA_OPTS": "-Xmx1g"} | ({} if "JAVA_HOME" in env else {"JAVA": str(find_java(settings))})
    options = ["--import-realm", "--http-host=127.0.0.1", f"--http-port={port}"]
    url, log = f"http://127.0.0.1:{port}", folder / "log"
    with started(Server([str(root / "bin" / "kc.sh"), "start-dev", *options], port, log, env), 600):
        wait_until(lambda: "Listening on" in log.read_text(), 600, "Keycloak")

        def admin(method, route, **options):
            login = {"grant_type": "password", "client_id": "admin-cli", "username": "admin", "password": password}
            token = httpx.post(f"{url}/realms/master/protocol/openid-connect/token", data=login, **PLAIN).json()
            headers = {"Authorization": f"Bearer {token['access_token']}"}
            answer = httpx.request(method, f"{url}/admin/realms/site{route}", headers=headers, **options, **PLAIN)
            return answer.raise_for_status()

        yield f"{url}/realms/site", admin
