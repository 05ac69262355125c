import re
import time
from dataclasses import replace

import pytest
from flask import Flask

from facegraph.gate import check_every_route
from facegraph.services.access import tokens
from web import path, serving

OPEN = {"/healthz", "/readyz", "/api/v1/openapi.json"}
# Anything else that reads needs a reader, and anything else that writes needs an editor.
LEAST_ROLES = [
    ("admin", r".* /api/v1/(tokens|audit|backups|webhooks).*|POST .*/(ledger/lift|bulk/erase)"),
    ("admin", r"DELETE /api/v1/collections/<collection>(/(faces|identities|media)/<\w+>)?"),
    ("admin", r".*/(close|reopen|hold|subject-access)"),
    ("analyst", r".* /api/v1/cypher|.*/(cookbook|queries)\b.*|GET .*/export"),
    ("reader", r"GET .*|POST .*/(search|search/batch|resolve)"),
    ("editor", r".*"),
]


def routes(api):
    for rule in api.app.url_map.iter_rules():
        if rule.rule != "/" and not rule.rule.startswith("/ui"):
            for method in rule.methods - {"HEAD", "OPTIONS"}:
                yield method, rule.rule


def call(api, client, method, rule):
    """With a name that no collection can have and a body that fits nothing, so a call that gets in does no harm."""
    url = api.url + re.sub("<[^>]*>", "no%2Fsuch", rule)
    return client.request(method, url, content=None if method == "GET" else "[]")


@pytest.mark.parametrize("by", ["token", "sign-on"])
def test_every_route_admits_exactly_the_roles_that_it_should(signed_on_site, provider, by):
    api = signed_on_site
    clients = {role: getattr(api, role) for role in tokens.ROLES}
    if by == "sign-on":
        clients = {role: api.with_token(provider.token(groups=[f"{role}s"])) for role in (*tokens.ROLES, "nobody")}
    walked = [route for route in routes(api) if route[1] not in OPEN]
    assert len(walked) > 35
    for method, rule in walked:
        least = next(role for role, pattern in LEAST_ROLES if re.fullmatch(pattern, f"{method} {rule}"))
        refused = call(api, api.anonymous, method, rule)
        assert (refused.status_code, refused.headers.get("WWW-Authenticate")) == (401, "Bearer"), (method, rule)
        for role, client in clients.items():
            status = call(api, client, method, rule).status_code
            too_low = role not in tokens.ROLES[tokens.ROLES.index(least) :]
            assert status == 403 if too_low else status in (200, 400, 404, 409, 422), (method, rule, role, status)


def test_a_limited_token_gets_no_other_collection_and_nothing_that_spans_them(api, case, name):
    limited = api.client("admin", collections=[name])
    for method, rule in routes(api):
        if "<collection>" in rule or re.search(
            "/(cypher|tokens|audit|metrics|health|webhooks|backups|queries)\\b", rule
        ):
            assert call(api, limited, method, rule).status_code == 403, (method, rule)
    assert limited.put(path(name)).status_code == 201
    assert [one["name"] for one in limited.get("/collections").json()["items"]] == [name]
    for response in limited.get(f"/jobs/{case.run}"), limited.post(f"/jobs/{case.run}/cancel"):
        assert response.status_code == 403
        assert case.name not in response.text


def test_every_route_refuses_a_parameter_or_a_member_that_it_does_not_take(api):
    for method, rule in (route for route in routes(api) if route[1] not in OPEN):
        url = api.url + re.sub("<[^>]*>", "no%2Fsuch", rule)
        refused = api.admin.request(method, url, params={"dry_run": "true"})
        assert (refused.status_code, refused.json()["errors"][0]["field"]) == (422, "dry_run"), (method, rule)
        assert api.admin.request(method, url, json={"rehearse": True}).status_code == 422, (method, rule)


def test_a_write_that_is_asked_for_a_dry_run_in_the_wrong_place_does_nothing(api, case):
    assert api.admin.delete(path(case.name, "faces", "f7") + "?dry_run=true").status_code == 422
    assert api.admin.request("DELETE", path(case.name, "faces", "f7"), json={"dry_run": True}).status_code == 422
    assert api.admin.post(path(case.name, "runs") + "?dry_run=true").status_code == 422
    assert api.reader.get(path(case.name, "faces", "f7")).status_code == 200
    assert len(api.reader.get(path(case.name, "runs")).json()["items"]) == 1


def test_the_open_routes_need_no_token(api):
    assert [api.anonymous.get(api.url + rule).status_code for rule in OPEN] == [200] * 3
    assert api.anonymous.get(api.url + "/docs").status_code == 404


def test_a_route_without_a_role_stops_the_app():
    app = Flask("careless", static_folder=None)
    app.get("/secrets")(lambda: "")
    with pytest.raises(RuntimeError, match="/secrets names no role"):
        check_every_route(app)


def test_the_graph_holds_no_secret_and_its_hash_opens_nothing(api, cypher):
    _, token_id, secret = api.reader.token.split("_")
    [[stored]] = cypher("MATCH (t:Token {id: $id}) RETURN properties(t)", id=token_id)
    assert secret not in str(stored) + api.admin.get("/tokens?limit=1000").text
    for wrong in (f"fg_{token_id}_{stored['hash']}", stored["hash"], "fg_", api.reader.token + "0"):
        assert api.with_token(wrong).get("/collections").status_code == 401


def test_a_token_expires(api):
    client = api.client("reader", days=0.01 / 86400)
    time.sleep(0.02)
    refused = client.get("/collections")
    assert (refused.status_code, "expired" in refused.json()["detail"]) == (401, True)
    assert api.client("reader", days=1).get("/collections").status_code == 200


def test_a_revocation_outlives_the_graphs_memory_of_it(api, deps, cypher):
    created = api.admin.post("/tokens", json={"role": "reader", "name": "tool"}).json()
    client = api.with_token(created["token"])
    assert client.get("/collections").status_code == 200
    assert api.admin.delete(f"/tokens/{created['id']}").json()["revoked_at"]
    assert "revoked" in client.get("/collections").json()["detail"]

    cypher("MATCH (t:Token {id: $id}) REMOVE t.revoked_at", id=created["id"])  # as in an older backup
    assert client.get("/collections").status_code == 401
    assert [tokens.replay_revocations(deps) for _ in range(2)] == [1, 0]
    assert next(one for one in tokens.list_tokens(deps) if one["id"] == created["id"])["revoked_at"]


@pytest.mark.parametrize("body", [{"role": "root"}, {"days": 0}, {"collections": []}, {"collections": ["a/b"]}])
def test_a_bad_token_request_is_refused(api, body):
    assert api.admin.post("/tokens", json={"role": "reader"} | body).status_code == 422


def test_the_rate_limit_is_per_token_and_covers_wrong_tokens(deps):
    with serving(replace(deps, settings=deps.settings.model_copy(update={"requests_per_minute": 3}))) as api:
        answers = [api.reader.get("/collections") for _ in range(4)]
        assert [answer.status_code for answer in answers] == [200, 200, 200, 429]
        assert 1 <= int(answers[-1].headers["Retry-After"]) <= 60
        assert [api.with_token("wrong").get("/collections").status_code for _ in range(4)] == [401, 401, 401, 429]
        assert api.editor.get("/collections").status_code == 200
