"""A body is received only from a caller who may send it, and takes bounded memory."""

import json
import re
import socket
import tracemalloc
import urllib.request
from dataclasses import replace

import numpy as np
import pytest

from facegraph.services.core import read_collection
from facegraph.vectors import unit_rows
from web import path, serving

MIB = 2**20


def answer_to_headers(api, url, token, size, *headers):
    """The first line of the answer, with none of the body sent."""
    lines = [f"POST {url} HTTP/1.1", "Host: x", f"Authorization: Bearer {token}", f"Content-Length: {size}", *headers]
    with socket.create_connection(api.url.removeprefix("http://").split(":"), timeout=60) as connection:
        connection.sendall("\r\n".join([*lines, "", ""]).encode())
        return int(connection.makefile().readline().split()[1])


@pytest.mark.parametrize(
    ("role", "url", "size", "status"),
    [
        ("anonymous", "/api/v1/collections/c/media", 2**30, 401),
        ("reader", "/api/v1/collections/c/faces", 32 * MIB, 403),
        ("reader", "/api/v1/collections/c/identities/resolve", 8 * MIB + 1, 413),
        ("editor", "/api/v1/collections/c/runs", MIB + 1, 413),
        ("editor", "/api/v1/collections/c/media", 2**31 + 1, 413),
        ("editor", "/api/v1/nothing", MIB, 404),
        ("anonymous", "/ui/collections/c/upload", 2**30, 303),
        ("anonymous", "/ui/sign-in", MIB, 413),
    ],
)
def test_a_request_is_refused_from_its_headers(api, role, url, size, status):
    for headers in (), ("Expect: 100-continue",):
        assert answer_to_headers(api, url, getattr(api, role).token, size, *headers) == status


def test_only_an_admitted_caller_is_asked_to_continue(api):
    url, expect = "/api/v1/collections/c/search", "Expect: 100-continue"
    assert answer_to_headers(api, url, api.reader.token, 32 * MIB, expect) == 100
    assert answer_to_headers(api, url, api.reader.token, 32 * MIB, expect, "Content-Type: application/json") == 413


def test_a_client_that_sends_everything_first_still_hears_why(api, name):
    request = urllib.request.Request(f"{api.url}/api/v1{path(name, 'faces')}", b" " * 32 * MIB)
    with pytest.raises(urllib.error.HTTPError, match="401"):
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request)


def test_a_chunked_body_is_judged_like_any_other(api, case):
    url, body = path(case.name, "identities", "resolve"), [b'{"ids": ["a"]', b" " * MIB, b"}"]
    assert api.reader.post(url, content=iter(body)).json()["items"][0]["status"] == "unknown"
    assert api.anonymous.post(url, content=iter(body)).status_code == 401
    assert api.editor.post(path(case.name, "runs"), content=iter(body)).status_code == 413


def test_a_large_request_counts_once_against_the_rate(deps, case):
    with serving(replace(deps, settings=deps.settings.model_copy(update={"requests_per_minute": 2}))) as api:
        url, body = path(case.name, "identities", "resolve"), '{"ids": []}' + " " * MIB
        assert [api.reader.post(url, content=body).status_code for _ in range(3)] == [200, 200, 429]


def test_the_longest_list_of_ids_fits_whatever_they_hold(api, case):
    ids = [f"{n:,>512}" for n in range(10_000)]
    assert len(api.reader.post(path(case.name, "identities", "resolve"), json={"ids": ids}).json()["items"]) == 10_000


def faces(count, embedding, metadata="{}"):
    items = (f'{{"id":"{n}","embedding":[{embedding}],"metadata":{metadata}}}' for n in range(count))
    return f'{{"faces":[{",".join(items)}]}}'


@pytest.mark.parametrize(
    ("route", "body", "status"),
    [
        ("identities/resolve", lambda: '{"ids":[' + "{}," * 2 * MIB + "{}]}", 422),
        ("search", lambda: '{"embedding":[' + "[]," * 2 * MIB + "[]]}", 413),
        ("faces", lambda: '{"faces":[' + "{}," * 2 * MIB + "{}]}", 422),
        ("faces", lambda: '{"faces":[' + "[]," * 2 * MIB + "[]]}", 422),
        ("faces", lambda: faces(1, "0.5," * MIB + "1"), 422),
        ("faces", lambda: faces(500, "0.1," * 511 + "1"), 200),
        ("faces", lambda: faces(200, "1," * 4095 + "1"), 200),
        ("faces", lambda: faces(25, "1,1", '{"a":[' + "{}," * 7000 + "{}]}"), 200),
    ],
)
def test_a_body_takes_under_five_times_its_size(api, name, route, body, status):
    sent = body().encode()
    tracemalloc.start()
    try:
        assert api.editor.post(f"{path(name)}/{route}", content=sent).status_code == status
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
        api.admin.delete(path(name))
    assert peak < 5 * len(sent) + 2 * MIB


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_faces_that_are_read_in_pieces_lose_nothing(api, deps, name, encoding):
    vectors = np.array([[1, 2, 3], [1, 2, 3 + 2**-20], [0.1, 0.2, 1e300]])
    metadata = {'}"{\\': ["]", {"": 0}, "人🙂"], "": 1}
    sent = [{"id": str(row), "embedding": one, "metadata": metadata} for row, one in enumerate(vectors.tolist())]
    text = json.dumps({"model": '{"', "faces": sent}, indent=1, ensure_ascii=False)
    api.editor.post(path(name, "faces"), content=text.encode(encoding)).raise_for_status()
    assert np.array_equal(deps.folder(read_collection(deps, name)).vectors(3), unit_rows(vectors))
    assert api.reader.get(path(name, "faces", "2")).json()["metadata"] == metadata


def test_metadata_is_refused_at_any_depth_past_the_limit(api, name):
    for depth in range(17, 26):
        refused = api.editor.post(path(name, "faces"), content=faces(1, "1,1", '{"a":' * depth + "1" + "}" * depth))
        assert re.search("16 levels", refused.json()["detail"]), depth
