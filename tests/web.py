"""The app under waitress on a loopback port, with clients by role."""

import threading
from contextlib import ExitStack, contextmanager
from urllib.parse import quote

import httpx
from waitress import wasyncore

from facegraph.api import create_app
from facegraph.api.server import make_server
from facegraph.services.access import create_token
from facegraph.services.access.tokens import ROLES


def path(*segments):
    """A path below /collections, with each segment escaped."""
    return "/collections/" + "/".join(quote(segment, safe="") for segment in segments)


def everything(client, url, **parameters):
    """The items of every page of a list."""
    items = []
    while True:
        response = client.get(url, params=parameters)
        assert response.status_code == 200, response.text
        items += response.json()["items"]
        parameters["cursor"] = response.json()["next_cursor"]
        if not parameters["cursor"]:
            return items


class Api:
    def __init__(self, deps, app, url, closing):
        self.deps, self.app, self.url, self._closing = deps, app, url, closing
        self.anonymous = self.with_token(None)
        for role in ROLES:
            setattr(self, role, self.client(role))

    def client(self, role, **options):
        """A client with a new token. The options are create_token's."""
        return self.with_token(create_token(self.deps, role, **options, actor="test")["token"])

    def with_token(self, token):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        client = httpx.Client(
            base_url=f"{self.url}/api/v1", headers=headers, timeout=120, trust_env=False, verify=False
        )
        client.token = token
        return self._closing.enter_context(client)


@contextmanager
def serving(deps):
    app = create_app(deps)
    server = make_server(app, "127.0.0.1", 0, deps.settings.trusted_proxy)
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    try:
        with ExitStack() as closing:
            yield Api(deps, app, f"http://127.0.0.1:{server.effective_port}", closing)
    finally:
        with server.trigger.lock:  # or the loop could close the trigger before it is pulled
            server.trigger.thunks.append(lambda: wasyncore.close_all(server._map))
            server.trigger.pull_trigger()
        thread.join(10)
        server.task_dispatcher.shutdown()
