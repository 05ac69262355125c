import re

import httpx
import pytest
from playwright.sync_api import expect

from facegraph.services.access import create_token, revoke_token
from facegraph.services.access.tokens import ROLES
from platform_data import membership
from providers import PLAIN
from web import everything

OPEN = {"/ui/sign-in", "/ui/sign-on", "/ui/sign-on/callback", "/ui/static/<path:filename>"}
LEAST_ROLES = [
    ("admin", r".*/admin(/.*)?"),
    ("analyst", r".*/(cypher|export|queries(/\w+)?)"),
    ("editor", r".*/(upload|merge)"),
    ("reader", r"GET .*|POST .*/(search|sign-out)"),
    ("editor", r".*"),
]


def routes(site, case):
    """Each page's method, rule and address, with signing out last."""
    for rule in sorted(site.app.url_map.iter_rules(), key=lambda rule: rule.rule.endswith("sign-out")):
        if rule.rule.startswith("/ui/") and rule.rule not in OPEN:
            url = re.sub("<[^>]*>", "unknown", rule.rule.replace("/ui/collections/<collection>", case.url))
            for method in sorted(rule.methods - {"HEAD", "OPTIONS"}):
                yield method, rule.rule, url


def call(client, method, url):
    """With a form that fits nothing, so that a call that gets in does no harm."""
    form = {"csrf_token": client.csrf, "k": "none", "start": "none"}
    return client.request(method, url, data=form if method == "POST" else None)


def test_sign_in_leads_to_the_page_asked_for_and_sign_out_ends_it(visitor, deps, archive):
    visitor.goto(f"{archive.url}?sort=size")
    visitor.get_by_label("Token").fill("fg_wrong")
    visitor.keyboard.press("Enter")
    expect(visitor.get_by_role("alert")).to_contain_text("not known")

    secret = create_token(deps, "reader", actor="test")["token"]
    visitor.get_by_label("Token").fill(secret)
    visitor.keyboard.press("Enter")
    expect(visitor.locator(".card").first).to_contain_text("3 faces")
    (cookie,) = visitor.context.cookies()
    assert (cookie["httpOnly"], cookie["sameSite"]) == (True, "Lax")
    expect(visitor.get_by_role("navigation").get_by_text(re.compile("Upload|Cypher"))).to_have_count(0)
    visitor.locator(".card").first.click()
    expect(visitor.locator(".tile")).to_have_count(3)
    expect(visitor.locator("main").locator("button, .pick")).to_have_count(0)

    visitor.get_by_role("button", name="Sign out").click()
    expect(visitor.get_by_label("Token")).to_be_visible()
    visitor.goto("/")
    expect(visitor.get_by_label("Token")).to_be_visible()


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("by", ["token", "sign-on"])
def test_every_page_admits_exactly_the_roles_that_it_should(site, signed_in, signed_on_site, provider, archive, by):
    walked = list(routes(site, archive))
    assert len(walked) > 30
    for method, _, url in walked:
        refused = httpx.request(method, site.url + url, trust_env=False, verify=False)
        assert refused.headers["Location"].startswith("/ui/sign-in"), url
    for role in ROLES:
        client = signed_in(role) if by == "token" else httpx.Client(base_url=signed_on_site.url, **PLAIN)
        if by == "sign-on":
            provider.sign_on(client, provider.person(groups=[f"{role}s"]))
        for method, rule, url in walked:
            least = next(role for role, pattern in LEAST_ROLES if re.fullmatch(pattern, f"{method} {rule}"))
            status = call(client, method, url).status_code
            too_low = ROLES.index(role) < ROLES.index(least)
            assert status == 403 if too_low else status in (200, 303, 404, 409, 422), (method, rule, role, status)


def test_a_limited_token_sees_no_other_collection_and_no_cypher(site, signed_in, archive, name):
    limited = signed_in("admin", collections=[name])
    for method, rule, url in routes(site, archive):
        if "<collection>" in rule or re.match("/ui/admin(?!/erasure|/receipts)", rule):
            assert call(limited, method, url).status_code == 403, (method, rule)
    for wanted, status in (f"{name}-2", 403), (name, 303):
        assert "Create</button>" in limited.get("/ui/").text
        assert limited.post("/ui/collections", data={"csrf_token": limited.csrf, "name": wanted}).status_code == status
    assert "Create</button>" not in limited.get("/ui/").text, "it has nothing left that it may create"
    theirs = {"home": archive.name, "identity": archive.ids[0]}
    assert [limited.get(f"/ui/{page}", params=theirs).status_code for page in ("search", "links")] == [403, 403]
    assert archive.name not in limited.get("/ui/search").text
    assert archive.name not in limited.get("/ui/").text
    assert limited.get(f"/ui/collections/{name}/cypher").status_code == 403
    for method, end in ("GET", ""), ("POST", "/cancel"):
        assert call(limited, method, f"/ui/collections/{name}/jobs/{archive.run}{end}").status_code == 404


def test_a_form_needs_its_own_sessions_csrf_token(site, signed_in, cypher, archive):
    client, other = signed_in("admin"), signed_in("editor")
    form = {"kind": "merge", "identity": archive.ids[:2], "name": "Mallory", "token": other.token["token"]}
    for url in ["/ui/sign-in", *(url for method, _, url in routes(site, archive) if method == "POST")]:
        for token in {}, {"csrf_token": other.csrf}:
            refused = client.post(url, data=form | token)
            assert (refused.status_code, "another site" in refused.text) == (403, True), url
    assert membership(cypher, archive.name) == archive.homes
    assert client.get("/api/v1/collections").status_code == 401, "REST takes no cookie, as it checks no CSRF token"


@pytest.mark.parametrize("place", ["//elsewhere.invalid/ui/", "https://elsewhere.invalid", "/ui/\r\nX: y"])
def test_sign_in_leads_only_to_our_pages(signed_in, place):
    client = signed_in("reader")
    form = {"token": client.token["token"], "csrf_token": client.csrf, "next": place}
    response = client.post("/ui/sign-in", data=form, headers={"Origin": "https://faces.invalid"})
    assert response.headers["Location"] == "/ui/"
    assert "; Secure" in response.headers["Set-Cookie"], "the browser said that it used TLS"


def test_a_limited_analyst_has_the_cookbook_as_over_rest_and_no_query_of_their_own(signed_in, archive):
    client = signed_in("analyst", collections=[archive.name])
    [url] = re.findall('href="([^"]*/cypher[^"]*)"', client.get(archive.url).text)
    form = {"csrf_token": client.csrf, "query": "RETURN 'mine'"}
    assert archive.ids[0] in client.post(url, data=form).text
    for own in f"{url}&edit=1", f"{archive.url}/cypher":
        assert client.post(own, data=form).status_code == 403


@pytest.mark.parametrize("ending", ["sign-out", "sign-in", "time"])
def test_a_copy_of_the_cookie_is_useless_once_its_session_has_ended(site, signed_in, cypher, archive, ending):
    client, other = signed_in("editor"), signed_in("editor")
    copy, form = dict(client.cookies), {"csrf_token": client.csrf, "token": client.token["token"]}
    sessions = "MATCH (s:Session)-->(:Token {id: $id})"
    if ending == "time":
        cypher(f"{sessions} SET s.expires_at = datetime()", id=client.token["id"])
    else:
        assert client.post(f"/ui/{ending}", data=form).status_code == 303
    with httpx.Client(base_url=site.url, cookies=copy, trust_env=False, verify=False) as thief:
        refused = thief.post(f"{archive.url}/identities/{archive.ids[0]}/edit", data=form | {"name": "Mallory"})
        assert refused.headers["Location"] == "/ui/sign-in"
    assert "Mallory" not in other.get(archive.url).raise_for_status().text
    signed_in("reader")
    assert cypher(f"{sessions} RETURN count(s)", id=client.token["id"]) == [[int(ending == "sign-in")]]


def test_revoking_a_token_ends_its_session(deps, signed_in):
    client = signed_in("reader")
    revoke_token(deps, client.token["id"], actor="test")
    assert "has been revoked" in client.get("/ui/", follow_redirects=True).text


def test_what_a_person_looks_at_is_audited(site, signed_in, archive):
    client = signed_in("reader")
    for page in "", "/report":
        response = client.get(f"{archive.url}/identities/{archive.ids[3]}{page}")
        assert (response.status_code, response.headers["Cache-Control"]) == (200, "no-store")
    events = {event["action"]: event for event in everything(site.admin, "/audit", actor=client.token["id"])}
    assert events.keys() >= {"session.start", "identity.view", "identity.report"}
    assert sorted(events["faces.show"]["details"]["faces"]) == ["f69", "f70", "f71"]


@pytest.mark.parametrize(
    ("page", "status", "words"),
    [
        ("?least=1.5", 422, "whole number"),
        ("?least=1e99", 422, "whole number"),
        ("?sort=height", 422, "cannot be sorted"),
        ("?cursor=x", 422, "does not belong"),
        ("?_anchor=x&endpoint=y&collection=z&least=2", 200, "60 faces"),
        ("/face", 404, "has no face"),
        ("/merge", 422, "Select two"),
        ("/search?id=nobody", 404, "No face, identity or photo"),
        ("/cypher?recipe=soup", 404, "no query called"),
        ("?having=case", 422, "KEY=VALUE"),
        ("/photos?first=soon", 422, "must be a date"),
        ("/photos?of=nobody", 404, "has no identity"),
        ("/why?first=nobody", 404, "has no face"),
        ("/nothing", 404, "no such page"),
    ],
)
def test_a_bad_address_gets_a_page_that_names_the_cause(signed_in, archive, page, status, words):
    response = signed_in("editor").get(archive.url + page)
    assert (response.status_code, words in response.text) == (status, True)
    assert response.headers["Content-Type"].startswith("text/html")


def test_only_the_trusted_proxy_names_a_path_for_the_pages(site, proxy):
    def sent_to(url):
        headers = {"X-Forwarded-Prefix": "/mine"}
        return httpx.get(f"{url}/ui/", headers=headers, trust_env=False, verify=False).headers["Location"]

    assert sent_to(site.url) == "/ui/sign-in?next=/ui/"
    assert sent_to(proxy) == "/tools/faces/ui/sign-in?next=/tools/faces/ui/"
