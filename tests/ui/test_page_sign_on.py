"""Single sign-on in a browser."""

import time
from dataclasses import replace

import httpx
import pytest
from playwright.sync_api import expect

from providers import PLAIN, RULES, keycloak
from servers import wait_until
from web import everything, serving


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_signing_on_leads_to_the_page_asked_for(chromium, signed_on_site, provider, archive):
    subject = provider.person(groups=["editors"], preferred_username="ada")
    with chromium.new_context(base_url=signed_on_site.url) as context:
        context.route(lambda url: "127.0.0.1" not in url, lambda route: route.abort())  # the mock's own style sheet
        (page := context.new_page()).goto(f"{archive.url}?sort=size")
        page.get_by_role("link", name="Use single sign-on").click()
        page.get_by_placeholder("sub").fill(subject)
        page.get_by_role("button", name="Authorize").click()
        expect(page).to_have_url(f"{signed_on_site.url}{archive.url}?sort=size")
        expect(page.locator(".account")).to_contain_text("ada")
        page.get_by_role("button", name="Sign out").click()
        expect(page.get_by_role("link", name="Use single sign-on")).to_be_visible()
    assert {event["actor"] for event in everything(signed_on_site.admin, "/audit", actor=subject)} == {
        f"user:{subject} (ada)"
    }


@pytest.mark.long
def test_keycloak_signs_a_person_on_rotates_its_key_and_ends_the_session(chromium, deps, archive, tmp_path):
    (rules := tmp_path / "roles.toml").write_text(RULES)
    chosen = {
        "oidc_client_id": "facegraph",
        "oidc_client_secret": "secret",
        "oidc_roles": rules,
        "oidc_renew_seconds": 1,
    }
    with keycloak(tmp_path, "*") as (issuer, admin):
        settings = type(deps.settings)(**deps.settings.model_dump() | chosen | {"oidc_issuer": issuer})
        with serving(replace(deps, settings=settings)) as site, chromium.new_context(base_url=site.url) as context:

            def bearer():
                login = {"grant_type": "password", "username": "ada", "password": "ada"}
                address = f"{issuer}/protocol/openid-connect/token"
                return site.with_token(
                    httpx.post(address, data=login, auth=("facegraph", "secret"), **PLAIN).json()["access_token"]
                )

            def later(url="/ui/admin"):
                time.sleep(2.1)
                return page.goto(url).status

            (page := context.new_page()).goto("/ui/admin")
            page.get_by_role("link", name="Use single sign-on").click()
            page.locator("#username").fill("ada")
            page.locator("#password").fill("ada")
            page.keyboard.press("Enter")
            expect(page.get_by_role("heading", name="Health")).to_be_visible()
            assert bearer().get("/token").json()["role"] == "admin"

            key = {"name": "next", "providerId": "rsa-generated", "providerType": "org.keycloak.keys.KeyProvider"}
            before = bearer().token.split(".")[0]
            admin("POST", "/components", json=key | {"config": {"priority": ["999"]}})
            wait_until(lambda: bearer().token.split(".")[0] != before, what="the new key")
            assert [later(), later()] == [200, 200] and page.url.endswith("/admin")
            assert bearer().get("/tokens").status_code == 200

            [group] = admin("GET", "/groups").json()
            readers = admin("POST", "/groups", json={"name": "readers"}).headers["Location"].rpartition("/")[2]
            admin("PUT", f"/users/ada-1/groups/{readers}")
            admin("DELETE", f"/users/ada-1/groups/{group['id']}")
            assert [later(), later(archive.url)] == [403, 200]
            admin("PUT", "/users/ada-1", json={"enabled": False})
            later(archive.url)
            expect(page.get_by_role("alert")).to_contain_text("The provider refused")
