import json
import threading
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from standardwebhooks import WebhookVerificationError

from facegraph.errors import InvalidInput
from facegraph.services.corrections import decide, edit_identity
from facegraph.services.erasure import erase_collection, erase_identity
from facegraph.services.webhooks.sending import allowed_url, send
from platform_data import ACTOR, run
from receivers import HOST, Handler, receiving
from servers import wait_until
from web import everything

SECRET = "whsec_" + "a" * 32


@pytest.fixture
def hooks(api):
    """Adds a webhook for a collection, with a receiver that answers as it is told and keeps what it was sent."""
    with ExitStack() as stack:

        def add(name, answer=Handler.reply, **options):
            requests = []
            server = stack.enter_context(receiving(lambda request: (requests.append(request), answer(request))))
            made = api.admin.post("/webhooks", json={"url": server.url, "collections": [name], **options})
            assert made.status_code == 201, made.text
            hook = SimpleNamespace(**made.json(), requests=requests, path=f"/webhooks/{made.json()['id']}")
            hook.messages = lambda: [request.verified(hook.secret) for request in list(requests)]
            hook.state = lambda: api.admin.get(hook.path).json()
            stack.callback(api.admin.delete, hook.path)
            return hook

        yield add


def test_each_event_arrives_signed_in_order_and_with_ids_only(api, deps, case, hooks):
    hook, held = hooks(case.name), hooks(case.name, events=["job.finished"])
    edit_identity(deps, case.name, case.a, {"name": "Secret Name", "metadata": {"no": "Secret 7"}}, actor=ACTOR)
    decide(deps, case.name, "merge", identities=[case.a, case.b], actor=ACTOR)
    done = run(deps, case.name)
    erase_identity(deps, case.name, case.c, actor=ACTOR)
    wait_until(lambda: len(held.messages()) == 2 and "erase" in hook.messages()[-1]["data"].get("job", ""))
    messages = hook.messages()
    assert [one["type"] for one in messages] == [
        *["identities.changed"] * 2,
        "job.finished",
        "faces.erased",
        "job.finished",
    ]
    assert [one["data"]["seq"] for one in messages] == sorted(one["data"]["seq"] for one in messages)
    assert {one["id"]: one["merged_into"] for one in messages[1]["data"]["identities"]} == {
        case.a: None,
        case.b: case.a,
    }
    assert (messages[2]["data"]["job"], messages[2]["data"]["status"]) == (done["id"], "succeeded")
    assert sorted(face["id"] for face in messages[3]["data"]["faces"]) == ["c0", "c1", "c2", "c3"]
    assert "Secret" not in json.dumps(messages)
    with pytest.raises(WebhookVerificationError):
        hook.requests[0].verified(held.secret)

    erase_collection(deps, case.name, actor=ACTOR)
    wait_until(lambda: hook.messages()[-1]["type"] == "collection.erased")
    assert hook.secret not in api.admin.get("/webhooks").text + api.admin.get("/audit").text


def test_a_failure_is_logged_and_tried_again_and_a_replay_starts_from_a_cursor(api, deps, case, hooks):
    statuses = [500]
    hook = hooks(case.name, lambda request: request.reply(statuses.pop() if statuses else 200))
    for identity in case.a, case.b:
        edit_identity(deps, case.name, identity, {"name": "Someone"}, actor=ACTOR)
    log = wait_until(lambda: len(found := everything(api.admin, f"{hook.path}/deliveries", limit=2)) == 3 and found)
    assert [(one["status"], one["delivered"]) for one in log] == [(200, True), (200, True), (500, False)]
    ids = [request.headers["webhook-id"] for request in hook.requests]
    assert ids[0] == ids[1] != ids[2] and hook.state()["failures"] == 0

    api.admin.post(f"{hook.path}/replay", json={"cursor": log[0]["cursor"]}).raise_for_status()
    wait_until(lambda: len(hook.requests) == 4)
    assert hook.messages()[3] == hook.messages()[2] and hook.requests[3].headers["webhook-id"] not in ids


def test_a_receiver_that_hangs_redirects_or_is_gone_delays_no_other_and_no_run(api, deps, case, hooks):
    released = threading.Event()
    hanging, sound = hooks(case.name, lambda request: (released.wait(60), request.reply())), hooks(case.name)
    moved = hooks(case.name, lambda request: request.reply(307, Location=f"{sound.url}/elsewhere"))
    retired = hooks(case.name, lambda request: request.reply(410))
    run(deps, case.name, threshold=0.4)
    wait_until(lambda: hanging.requests and sound.messages() and sound.messages()[-1]["type"] == "job.finished")
    assert len(hanging.requests) == 1
    released.set()
    assert "Redirects are not followed" in wait_until(lambda: moved.state()["last_error"])
    assert {request.path for request in sound.requests} == {"/hook"}
    wait_until(lambda: not retired.state()["enabled"])


def test_a_flood_is_not_read_and_a_trickle_is_cut_short(settings):
    def flood(request):
        request.reply(200)
        while True:
            request.wfile.write(bytes(2**16))

    def trickle(request):
        request.wfile.write(b"HTTP/1.1 200 OK\r\n")
        while not threading.Event().wait(0.02):
            request.wfile.write(b"x")

    with receiving(flood) as server:
        assert send(settings, server.url, SECRET, "msg_1", {}).error is None
    assert "ConnectError" in send(settings, server.url, SECRET, "msg_1", {}).error
    with receiving(trickle) as server:
        impatient = settings.model_copy(update={"webhook_seconds": 0.2})
        assert send(impatient, server.url, SECRET, "msg_1", {}).error == "It gave no answer in 0.2 s."


@pytest.mark.parametrize(
    "url",
    [
        "https://other.test/",
        "https://cases.test:444/",
        "https://cases.test@other.test/",
        "ftp://cases.test",
        "cases.test",
    ],
)
def test_only_a_host_on_the_list_is_allowed(url):
    settings = SimpleNamespace(webhook_hosts="Cases.test:443, tool.test")
    assert allowed_url(settings, "https://cases.TEST/a").host and allowed_url(settings, "http://tool.test:81").port
    with pytest.raises(InvalidInput, match=r"FACEGRAPH_WEBHOOK_HOSTS|starts with"):
        allowed_url(settings, url)


def test_the_commands_add_pause_replay_and_remove_one(command, case):
    assert "FACEGRAPH_WEBHOOK_HOSTS" in command("webhook", "add", "https://other.test/", fails=True)
    assert "run.held" in command("webhook", "add", f"http://{HOST}/", "--event", "held", fails=True)
    with receiving(Handler.reply) as server:
        added = command("webhook", "add", server.url, "-c", case.name, "--json")
        assert "paused" in command("webhook", "change", added["id"], "--pause")
        command("webhook", "replay", added["id"])
        assert command("webhook", "deliveries", added["id"], "--json") == []
        command("webhook", "change", added["id"], "--resume")
        wait_until(lambda: "job.finished" in command("webhook", "deliveries", added["id"]))
        command("webhook", "remove", added["id"])
    assert added["id"] not in command("webhook", "list")
