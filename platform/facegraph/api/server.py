"""Runs the app under waitress."""

import copy
import json
from typing import Any

from flask import Flask
from waitress import create_server
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.server import BaseWSGIServer
from waitress.task import ErrorTask
from werkzeug.exceptions import HTTPException

from facegraph import ui
from facegraph.api.access import access_to
from facegraph.api.problems import MEDIA_TYPE, problem_body, too_large
from facegraph.limits import MAX_BODY_BYTES, MAX_UPLOAD_BYTES

# A request that waits for identities holds a thread and no core.
_THREADS = 32
_CONNECTIONS = 500


class _Refusal(ErrorTask):
    """What waitress refuses by itself is a problem like any other."""

    def execute(self) -> None:
        error = self.request.error
        detail = too_large(self.request.adj.max_request_body_size - 1) if error.code == 413 else str(error.body)
        body = json.dumps(problem_body(error.code, detail)).encode()
        self.status = f"{error.code} {error.reason}"
        self.response_headers.append(("Content-Type", MEDIA_TYPE))
        self.set_close_on_finish()
        self.content_length = len(body)
        self.write(body)


def make_server(app: Flask, host: str, port: int) -> Any:
    """A server that is already listening. `run` serves until the process is interrupted."""

    class Parser(HTTPRequestParser):
        """waitress reads a whole body before it calls the app, so the limit must be known from the header."""

        adj: Any

        def parse_header(self, header_plus: bytes) -> None:
            super().parse_header(header_plus)
            if self.body_rcv is not None and _takes_upload(app, self.command, self.request_uri):
                self.adj = copy.copy(self.adj)
                self.adj.max_request_body_size = MAX_UPLOAD_BYTES + 1

    class Channel(HTTPChannel):
        parser_class, error_task_class = Parser, _Refusal

    listening: dict[int, Any] = {}
    server = create_server(
        app,
        map=listening,
        host=host,
        port=port,
        threads=_THREADS,
        connection_limit=_CONNECTIONS,
        asyncore_use_poll=True,
        max_request_body_size=MAX_BODY_BYTES + 1,
        ident="facegraph",
    )
    for listener in listening.values():
        if isinstance(listener, BaseWSGIServer):
            listener.channel_class = Channel
    return server


def _takes_upload(app: Flask, method: str, target: str) -> bool:
    try:
        endpoint, _ = app.url_map.bind("").match(target.partition("?")[0], method)
    except HTTPException:
        return False
    access = access_to(app, endpoint)
    return endpoint == ui.UPLOAD or (access is not None and access.upload)
