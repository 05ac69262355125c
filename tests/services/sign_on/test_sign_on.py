"""Single sign-on, over plain HTTP against a provider that can misbehave. tests/ui has it in a browser."""

import base64
import json
import time
from contextlib import ExitStack
from dataclasses import replace
from itertools import product

import httpx
import pytest
from joserfc.jwk import OctKey, RSAKey

from facegraph.api import create_app
from facegraph.errors import InvalidInput, Unavailable
from facegraph.services.access import May, Token
from facegraph.services.sign_on import Grant, grants_of
from facegraph.settings import Settings
from facegraph.store.access import Role
from providers import PLAIN, RULES
from web import everything, path

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::joserfc.errors.SecurityWarning")


@pytest.fixture
def site(signed_on_site, monkeypatch):
    monkeypatch.setattr("facegraph.services.sign_on.provider.SECONDS_BETWEEN_FETCHES", 0)
    return signed_on_site


@pytest.fixture
def browser(site):
    with ExitStack() as clients:
        yield lambda: clients.enter_context(httpx.Client(base_url=site.url, **PLAIN))


def forgeries(provider, claims):
    """By what is wrong with each."""

    def part(value):
        return base64.urlsafe_b64encode(json.dumps(value).encode()).decode().rstrip("=")

    public = provider.storage.jwk.as_dict()["n"]
    return {
        "issuer": provider.token(**claims, iss="https://elsewhere.invalid"),
        "audience": provider.token(**claims, aud="another-program"),
        "no audience": provider.token(**claims, aud=None),
        "expired": provider.token(**claims, exp=int(time.time()) - 100),
        "no end": provider.token(**claims, exp=None),
        "no subject": provider.token(**claims, sub=None),
        "key": provider.token(RSAKey.generate_key(), **claims),
        "public key as a shared secret": provider.token(OctKey.import_key(public), "HS256", **claims),
        "no signature": f"{part({'alg': 'none'})}.{provider.token(**claims).split('.')[1]}.",
        "no object": f"{part([])}.{part([])}.AA",
        "no token": "a.b.c",
    }


def age(cypher, **seconds):
    """Makes every session of single sign-on that much older."""
    changes = ", ".join(f"s.{name} = s.{name} - {amount}" for name, amount in seconds.items())
    cypher(f"MATCH (s:Session) WHERE s.login IS NOT NULL SET {changes}")


def test_a_bearer_token_acts_as_its_person_and_tokens_still_work(site, provider, name):
    person = site.with_token(provider.token(sub=name, preferred_username="ada\n", groups=["staff", "editors"]))
    assert person.put(path(name)).status_code == 201
    assert (person.get("/token").json()["role"], person.get("/tokens").status_code) == ("editor", 403)
    assert [event["actor"] for event in everything(site.admin, "/audit", collection=name)] == [f"user:{name} (ada)"]
    nobody = site.with_token(provider.token(groups=["staff"], email="admins")).get("/collections")
    assert (nobody.status_code, "no rule gives them a role" in nobody.text) == (403, True)


def test_a_wrong_bearer_token_is_refused(site, provider, api):
    for fault, token in forgeries(provider, {"groups": ["admins"]}).items():
        assert site.with_token(token).get("/collections").status_code == 401, fault
    assert api.with_token(provider.token(groups=["admins"])).get("/collections").status_code == 401, "no set-up"


def test_a_wrong_id_token_signs_nobody_in(site, provider, browser):
    subject = provider.person(groups=["admins"])
    faults = ["issuer", "audience", "expired", "key", "public key as a shared secret", "no signature"]
    tampers = [lambda claims, fault=fault: forgeries(provider, claims)[fault] for fault in faults]
    tampers += [
        lambda claims, change=change: provider.token(**claims | change)
        for change in ({"nonce": "another"}, {"nonce": None}, {"azp": "another-program"})
    ]
    for provider.tamper in tampers:
        answer = provider.sign_on(client := browser(), subject)
        assert (answer.status_code, "token was refused" in answer.text) == (401, True)
        assert client.get("/ui/").is_redirect
    provider.tamper = lambda claims: provider.token(**claims)
    assert provider.sign_on(browser(), subject).is_redirect, "the same, with nothing wrong"


def test_an_answer_counts_only_in_the_browser_that_asked(site, provider, browser):
    first, second, third = browser(), browser(), browser()
    second.get("/ui/sign-on")
    there = first.get("/ui/sign-on").headers["Location"]
    back = provider.http.post(there, data={"sub": provider.person(groups=["admins"])}).headers["Location"]
    assert [client.get(back).status_code for client in (second, third, first, first)] == [401, 401, 303, 401]
    assert provider.asked["code_challenge_method"] == "S256"


def test_a_new_key_is_taken_up_and_the_old_one_dropped(site, provider, browser):
    old = site.with_token(provider.token(groups=["readers"]))
    assert old.get("/collections").status_code == 200
    provider.rotate()
    assert provider.sign_on(browser(), provider.person(groups=["readers"])).is_redirect
    assert site.with_token(provider.token(groups=["readers"])).get("/collections").status_code == 200
    assert old.get("/collections").status_code == 401


def test_someone_with_no_rule_gets_no_session(site, provider, browser):
    answer = provider.sign_on(client := browser(), subject := provider.person(groups=["staff"]))
    assert (answer.status_code, client.get("/ui/").is_redirect) == (403, True)
    assert [event["action"] for event in everything(site.admin, "/audit", actor=subject)] == ["session.refuse"]


def test_a_session_lasts_while_the_provider_renews_it(site, provider, browser, cypher):
    provider.sign_on(client := browser(), subject := provider.person(groups=["readers"]))
    before = provider.renewals
    age(cypher, renew_at=121)
    assert [client.get("/ui/").status_code for _ in range(2)] == [200, 200] and provider.renewals == before + 1

    provider.down = True
    age(cypher, renew_at=121)
    borne_with = client.get("/ui/").status_code
    age(cypher, renew_at=700, vouched_until=800)
    too_long, provider.down = client.get("/ui/").status_code, False
    age(cypher, renew_at=31)
    assert (borne_with, too_long, client.get("/ui/").status_code) == (200, 503, 200)

    copy = dict(client.cookies)
    provider.http.post(f"/users/{subject}/revoke-tokens")
    age(cypher, renew_at=121)
    assert "The provider refused" in client.get("/ui/", follow_redirects=True).text
    assert httpx.get(f"{site.url}/ui/", cookies=copy, **PLAIN).is_redirect
    assert [event["action"] for event in everything(site.admin, "/audit", actor=subject)][-2:] == [
        "session.end",
        "session.start",
    ]


def test_a_session_ends_when_idle_at_sign_out_and_with_its_rule(site, provider, browser, cypher):
    subject = provider.person(groups=["readers"])
    provider.sign_on(client := browser(), subject)
    assert "prompt" not in provider.asked
    for _ in range(2):
        age(cypher, seen_at=3500)
        assert client.get("/ui/").status_code == 200
    age(cypher, seen_at=3601)
    assert "60 idle minutes" in client.get("/ui/", follow_redirects=True).text

    provider.sign_on(client, subject)
    copy = dict(client.cookies)
    client.post("/ui/sign-out", data={"csrf_token": client.csrf})
    assert httpx.get(f"{site.url}/ui/", cookies=copy, **PLAIN).is_redirect
    provider.sign_on(client, subject)
    assert provider.asked["prompt"] == "login", "or the next person at the desk would be let in"

    site.deps.settings.oidc_roles.write_text(RULES.replace('"readers"', '"others"'))
    try:
        assert "no rule gives them" in client.get("/ui/", follow_redirects=True).text
    finally:
        site.deps.settings.oidc_roles.write_text(RULES)


def test_a_role_in_one_collection_does_not_spread_to_the_others(site, provider, gallery):
    person = site.with_token(provider.token(groups=["readers"], teams={"cases": ["seven"]}))
    assert person.put(path("case 7")).is_success and person.get(path(gallery.name)).is_success
    assert person.put(path(gallery.name)).status_code == person.post(f"/jobs/{gallery.run}/cancel").status_code == 403
    assert person.post("/cypher", json={"query": "RETURN 1"}).status_code == person.get("/tokens").status_code == 403
    assert person.delete(path("case 7")).is_success


def test_a_request_gets_exactly_what_some_rule_grants():
    choices = [Grant(role, names) for role in Role for names in (None, ("a",), ("a", "b"))]
    for grants, may, wanted in product(product(choices, repeat=2), May, ("a", "b", "c", None)):
        token = Token("id", Role.READER, grants=grants).for_request(may, wanted)

        def granted(role, name, grants=grants):
            return any(one.role.reaches(role) and (not one.collections or name in one.collections) for one in grants)

        assert all(granted(token.role, name) for name in ("a", "b", "c", None) if token.sees(name))
        if wanted and not may.everything:
            assert (token.can(may) and token.sees(wanted)) == granted(may.role, wanted)
        elif not wanted and may.everything:
            assert token.can(may) == granted(may.role, None)


@pytest.mark.parametrize(
    ("text", "words"),
    [("[[rule]]\nvalue = 'a'\nrole = 'root'", "rule 1 role"), ("[[rules]]", "rules"), ("role: admin", "line 1")],
)
def test_a_wrong_file_of_rules_is_named(tmp_path, text, words):
    (tmp_path / "roles").write_text(text)
    with pytest.raises(Unavailable, match=words):
        grants_of(Settings(oidc_roles=tmp_path / "roles"), {})


def test_an_address_counts_only_once_the_provider_has_verified_it(tmp_path):
    (tmp_path / "roles").write_text("[[rule]]\nclaim = 'email'\nvalue = 'a@example.org'\nrole = 'admin'")
    claims = [{"email": "a@example.org", "email_verified": verified} for verified in (True, False, "false")]
    assert [len(grants_of(Settings(oidc_roles=tmp_path / "roles"), one)) for one in claims] == [1, 0, 0]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"oidc_issuer": "http://id.invalid"}, "https"),
        ({"oidc_client_id": None}, "CLIENT_ID"),
        ({"oidc_roles": None}, "ROLES"),
    ],
)
def test_half_a_set_up_stops_the_server(site, change, words):
    with pytest.raises((InvalidInput, Unavailable), match=words):
        create_app(replace(site.deps, settings=site.deps.settings.model_copy(update=change)))
