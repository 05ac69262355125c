import http.client
import json
import re
import socket
import subprocess
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from facegraph import limits
from facegraph.store.graph import Graph
from servers import free_port, wait_until
from web import path

DOCS = Path(__file__).parents[2] / "docs"


def samples(client, url):
    families = text_string_to_metric_families(client.get(f"{url}/metrics").text)
    return {(one.name, *one.labels.values()): one.value for family in families for one in family.samples}


def test_metrics_count_requests_by_route_and_describe_the_store(api, case):
    api.reader.get(path(case.name, "faces", "f0"))
    before = samples(api.reader, api.url)
    api.reader.get(path(case.name, "faces", "f1"))
    after = samples(api.reader, api.url)
    counter = "facegraph_http_requests_total", "GET", "/api/v1/collections/<collection>/faces/<id>", "200"
    assert after[counter] == before[counter] + 1
    assert [after[f"facegraph_{name}", case.name] for name in ("faces", "identities", "waiting_faces")] == [40, 10, 0]
    assert after["facegraph_up", "neo4j"] == after["facegraph_workers", "quick"] == 1
    manual = (DOCS / "reference" / "metrics.md").read_text()
    names = {re.sub("_(bucket|sum|count|created)$", "", key[0]) for key in after if key[0].startswith("facegraph")}
    assert [name for name in names if name not in manual] == []


def test_without_neo4j_the_server_is_alive_but_not_ready(api, deps, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        absent = Graph(f"bolt://127.0.0.1:{deaf.getsockname()[1]}", "neo4j", "none", "neo4j")
        monkeypatch.setitem(api.app.extensions, "deps", replace(deps, graph=absent))
        assert [api.anonymous.get(api.url + probe).status_code for probe in ("/healthz", "/readyz")] == [200, 503]
        down = api.reader.get("/collections")
        assert (down.status_code, down.headers["Retry-After"]) == (503, "2")
        absent.close()


def test_a_body_over_the_limit_is_refused_before_it_is_sent(api, name):
    with closing(http.client.HTTPConnection(api.url.removeprefix("http://"), timeout=30)) as connection:
        headers = {"Content-Length": limits.MAX_BODY_BYTES + 1, "Authorization": f"Bearer {api.editor.token}"}
        connection.request("POST", f"/api/v1{path(name, 'faces')}", headers=headers)
        answer = connection.getresponse()
        assert (answer.status, answer.headers["Content-Type"]) == (413, "application/problem+json")
        assert "128 MiB" in json.load(answer)["detail"]


def test_batches_pages_and_waits_have_limits(api, name):
    too_many = api.editor.post(path(name, "faces"), json={"faces": [{}] * (limits.MAX_BATCH + 1)})
    assert (too_many.status_code, "the limit is 10,000" in too_many.json()["detail"]) == (422, True)
    for query in ("limit=0", "limit=1001", "limit=x", "limit=1&limit=2"):
        assert api.reader.get(f"/collections?{query}").json()["errors"][0]["field"] == "limit"
    for wait in ("61", "-1", "nan"):
        assert api.editor.post(path(name, "faces"), params={"wait": wait}).json()["errors"][0]["field"] == "wait"
    assert api.reader.get(path(name)).status_code == 404


def test_an_empty_parameter_takes_its_default_but_an_empty_filter_is_refused(api, case):
    url = path(case.name, "identities")
    assert api.reader.get(f"{url}?sort=&min_size=&limit=&cursor=").json() == api.reader.get(url).json()
    assert api.reader.get(path(case.name, "faces") + "?media=").json()["errors"][0]["field"] == "media"


def test_a_full_disk_stops_writes_and_not_reads(api, deps, case, monkeypatch):
    full = replace(deps, settings=deps.settings.model_copy(update={"disk_reserve_mb": 2**40}))
    monkeypatch.setitem(api.app.extensions, "deps", full)
    refused = api.editor.patch(path(case.name, "faces", "f0"), json={"metadata": {"person": 1}})
    assert (refused.status_code, "Too little disk space" in refused.json()["detail"]) == (507, True)
    assert api.reader.get(path(case.name, "faces", "f0")).json()["metadata"]["person"] == 0


@pytest.fixture
def served(cli, tmp_path):
    """`facegraph serve` in a process of its own."""
    port, log = free_port(), tmp_path / "serve.log"
    with log.open("wb") as file:
        process = subprocess.Popen(cli.command("serve"), env=cli.env | {"FACEGRAPH_API_PORT": str(port)}, stderr=file)
    try:
        wait_until(lambda: "serving" in log.read_text() or process.poll() is not None)
        yield process, f"http://127.0.0.1:{port}/api/v1", log
    finally:
        process.kill()
        process.wait()


def test_serve_logs_each_request_under_its_id_and_stops_cleanly(served, cli, name):
    process, url, log = served
    token = cli.run("token", "create", "--role", "editor").stdout.removesuffix("\n")
    with httpx.Client(
        base_url=url, headers={"Authorization": f"Bearer {token}"}, trust_env=False, timeout=60
    ) as client:
        faces = {"faces": [{"id": "Annabel", "embedding": [0.123456789, 1]}]}
        added = client.post(path(name, "faces"), json=faces, headers={"X-Request-Id": "trace-7"})
        missing = client.get(path(name, "faces", "Annabelle"), headers={"X-Request-Id": "no spaces allowed"})
    process.terminate()
    assert process.wait(30) == 0
    lines = [json.loads(line) for line in log.read_text().splitlines()]
    assert added.headers["X-Request-Id"] == "trace-7"
    assert [(line["request_id"], line["status"]) for line in lines if line["event"] == "request"] == [
        ("trace-7", 200),
        (missing.json()["request_id"], 404),
    ]
    assert not re.search(f"Annabel|1234567|{token}|no spaces", log.read_text())
