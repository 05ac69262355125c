"""TLS on loopback: a real Caddy in front of the API, and a real Redis behind it."""

import re
import ssl
import subprocess
from contextlib import closing
from dataclasses import replace

import httpx
import pytest
from flask import request

from facegraph.broker import Broker, make_app
from facegraph.errors import InvalidInput, Unavailable
from facegraph.home import Home
from facegraph.settings import Settings, load_settings
from facegraph.stack.preflight import check_broker
from servers import Server, free_port, need_program, started
from web import path, serving

CADDYFILE = """{{
    admin off
    auto_https off
    ocsp_stapling off
    servers {{
        protocols h1
    }}
}}
https://127.0.0.1:{port} {{
    bind 127.0.0.1
    tls {folder}/cert.pem {folder}/key.pem
    encode {{
        gzip
        minimum_length 1
    }}
    reverse_proxy {upstream}
}}
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Holds a certificate for 127.0.0.1 alone."""
    folder = tmp_path_factory.mktemp("tls")
    options = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem -subj /CN=t"
    command = [need_program("openssl"), *options.split(), "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return folder


@pytest.fixture(scope="module")
def proxied(deps, folder):
    """The API, and a client that reaches it through Caddy from the address 127.0.0.1."""
    settings, port = deps.settings.model_copy(update={"trusted_proxy": "127.0.0.1"}), free_port()
    with serving(replace(deps, settings=settings)) as api:
        api.app.before_request_funcs[None].insert(0, lambda: setattr(api, "saw", (request.scheme, request.remote_addr)))
        (folder / "Caddyfile").write_text(CADDYFILE.format(port=port, folder=folder, upstream=api.url))
        command = [need_program("caddy"), "run", "--adapter", "caddyfile", "--config", str(folder / "Caddyfile")]
        trust = ssl.create_default_context(cafile=folder / "cert.pem")
        with (
            started(Server(command, port, folder / "caddy.log", {"HOME": str(folder)})),
            httpx.Client(base_url=f"https://127.0.0.1:{port}", verify=trust, trust_env=False, timeout=120) as client,
        ):
            yield api, client


def test_the_pages_stay_on_https(proxied):
    api, client = proxied
    for url in "/", "/ui", "/ui/collections/c":
        page = client.get(url, follow_redirects=True).raise_for_status()
        assert (page.url.scheme, page.url.path) == ("https", "/ui/sign-in")
    form = {"token": api.reader.token, "csrf_token": re.search('name="csrf_token" value="(.*?)"', page.text)[1]}
    assert "; Secure" in client.post("/ui/sign-in", data=form).headers["Set-Cookie"]
    assert "Sign out" in client.get("/ui/").text


def test_only_the_trusted_proxy_says_who_calls(proxied):
    api, client = proxied
    forged = {"X-Forwarded-For": "192.0.2.7", "X-Forwarded-Proto": "https"}
    client.get("/healthz", headers=forged)
    assert api.saw == ("https", "127.0.0.1")
    api.anonymous.get("/token", headers=forged)  # from the proxy's address
    assert api.saw == ("https", "192.0.2.7")
    with httpx.Client(transport=httpx.HTTPTransport(local_address="127.0.0.2"), trust_env=False) as stranger:
        stranger.get(f"{api.url}/healthz", headers=forged)
    assert api.saw == ("http", "127.0.0.2")


# Later versions of Caddy than Debian's add the suffix themselves.
@pytest.mark.parametrize("suffix", ["", "-gzip", "-zstd"])
def test_an_etag_works_after_a_proxy_has_compressed_its_answer(proxied, name, suffix):
    api, client = proxied
    url, headers = f"/api/v1{path(name)}", {"Authorization": f"Bearer {api.editor.token}"}
    created = client.put(url, headers=headers)
    assert created.headers["Content-Encoding"] == "gzip"
    headers["If-Match"] = f'{created.headers["ETag"][:-1]}{suffix}"'
    assert [client.put(url, json={"stored_k": k}, headers=headers).status_code for k in (5, 6)] == [200, 412]


def test_a_large_body_is_admitted_or_refused_through_the_proxy(proxied):
    api, client = proxied
    url, body = "/api/v1/collections/none/identities/resolve", '{"ids": []}' + " " * 2**22
    assert client.post(url, content=body).status_code == 401
    assert client.post(url, content=body, headers={"Authorization": f"Bearer {api.reader.token}"}).status_code == 404


def test_a_trusted_proxy_is_an_address(monkeypatch):
    monkeypatch.setenv("FACEGRAPH_TRUSTED_PROXY", "localhost")
    with pytest.raises(InvalidInput, match=r"FACEGRAPH_TRUSTED_PROXY.*IP address"):
        load_settings()


@pytest.fixture(scope="module")
def ports(folder):
    """Of one Redis: without TLS, and with it."""
    plain, secure = free_port(), free_port()
    options = f"--bind 127.0.0.1 --port {plain} --tls-port {secure} --tls-auth-clients no"
    files = ["--dir", folder, "--tls-cert-file", folder / "cert.pem", "--tls-key-file", folder / "key.pem"]
    command = [need_program("redis-server"), *options.split(), *map(str, files), "--save", ""]
    with started(Server(command, secure, folder / "redis.log")):
        yield {"plain": plain, "secure": secure, "ca": f"ssl_ca_certs={folder}/cert.pem"}


@pytest.mark.parametrize(
    "url",
    [
        "valkey://127.0.0.1:{plain}/1",
        "rediss://127.0.0.1:{secure}/2?{ca}",
        "valkeys://127.0.0.1:{secure}/3?{ca}",
        "rediss://localhost:{secure}/4?ssl_cert_reqs=none",
    ],
)
def test_a_message_goes_through(ports, tmp_path, url):
    url = url.format(**ports)
    check_broker(Home(Settings(home=tmp_path, broker_url=url)))
    with closing(Broker(url)) as broker:
        assert broker.answers()
        broker.send("task", "job-7", "work")
        with make_app(broker.url, sender=False).connection_for_read() as reader, reader.SimpleQueue("work") as queue:
            assert queue.get(timeout=60).payload[0] == ["job-7"]


@pytest.mark.parametrize(
    "url",
    [
        "rediss://127.0.0.1:{secure}/0",
        "valkeys://127.0.0.1:{secure}/0",
        "rediss://127.0.0.1:{secure}/0?ssl_cert_reqs=requierd",
        "rediss://localhost:{secure}/0?{ca}",
    ],
)
def test_a_certificate_that_is_unknown_or_for_another_host_is_refused(ports, tmp_path, url):
    url = url.format(**ports)
    with pytest.raises(Unavailable, match=r"certificate verify failed.*ssl_ca_certs"):
        check_broker(Home(Settings(home=tmp_path, broker_url=url)))
    with closing(Broker(url)) as broker:
        assert not broker.answers()
