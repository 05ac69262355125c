"""Runs the app under waitress.

waitress receives a whole body before it calls the app. So the app is first shown a large request's headers alone,
and the body is kept only if it admits them. A request that waits for changes is shown again when there are some.
"""

import copy
import json
import re
import sys
from typing import Any

from flask import Flask
from waitress import create_server
from waitress.adjustments import Adjustments
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.server import BaseWSGIServer
from waitress.task import ErrorTask, WSGITask

from facegraph.api.parking import VISIT, Lot, Parked, Visit
from facegraph.api.problems import MEDIA_TYPE, problem_body, too_large
from facegraph.gate import BODY_AWAITED, COUNTED, Admitted
from facegraph.limits import MAX_UNCHECKED_BYTES, MAX_UPLOAD_BYTES

# A request that waits for identities holds a thread and no core.
_THREADS = 32
_CONNECTIONS = 500
_FORWARDED = "x-forwarded-for x-forwarded-host x-forwarded-proto"
_PREFIX = re.compile(r"(/[\w~-][\w.~-]*)+", re.ASCII)


class _Request(HTTPRequestParser):
    whole: "_Request | None" = None  # set on a copy that has only the headers
    admitted: bool | None = None  # None unless such a copy was judged

    def __init__(self, adj: Adjustments, channel: HTTPChannel) -> None:
        super().__init__(copy.copy(adj))
        self.channel = channel
        self.visit: Visit | None = None

    def received(self, data: bytes) -> int:
        in_body, consumed = self.headers_finished, super().received(data)
        if not (in_body or self.completed) and (self.chunked or self.content_length > MAX_UNCHECKED_BYTES):
            head = copy.copy(self)
            head.whole, head.body_rcv, head.headers = self, None, self.headers | {"CONNECTION": "close"}
            # A channel reads nothing, and sends no 100 Continue, while it has a request to answer.
            self.channel.requests.append(head)
            if len(self.channel.requests) == 1:
                self.channel.server.add_task(self.channel)
        return int(consumed)


class _Task(WSGITask):
    request: _Request

    def service(self) -> None:
        if self.request.admitted is False:
            self.close_on_finish = True
            return
        whole, again = self.request.whole, self.request.visit is not None
        visit = self.request.visit = self.request.visit or Visit(self.channel.server.lot)
        self.get_environment().update(
            {BODY_AWAITED: bool(whole), COUNTED: again or self.request.admitted, VISIT: visit}
        )
        self._mount()
        if whole is None:
            super().service()
            return
        try:
            super().service()
        except Admitted as admitted:
            whole.admitted, whole.adj.max_request_body_size = True, admitted.limit + 1
        else:
            # Most clients read no answer until they have sent all, so the body is let through and dropped.
            whole.admitted, whole.adj.max_request_body_size = False, MAX_UPLOAD_BYTES + 1
            whole.body_rcv.buf.append = lambda _: None
            self.close_on_finish = whole.expect_continue

    def _mount(self) -> None:
        """The trusted proxy may serve us under a path. waitress knows its other headers, but not this one."""
        environ = self.get_environment()
        prefix = environ.get("HTTP_X_FORWARDED_PREFIX", "").rstrip("/")
        if self.channel.adj.trusted_proxy in ("*", self.channel.addr[0]) and _PREFIX.fullmatch(prefix):
            environ["SCRIPT_NAME"] = prefix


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


class _Channel(HTTPChannel):
    task_class, error_task_class = _Task, _Refusal

    def parser_class(self, adj: Adjustments) -> _Request:
        return _Request(adj, self)

    def service(self) -> None:
        try:
            super().service()
        except Parked as parked:
            self.server.lot.keep(parked, lambda: self.server.add_task(self))


def make_server(app: Flask, host: str, port: int, trusted_proxy: str | None = None) -> Any:
    """A server that is already listening. `run` serves until the process is interrupted."""
    listening: dict[int, object] = {}
    proxy = {"trusted_proxy": trusted_proxy, "trusted_proxy_headers": _FORWARDED} if trusted_proxy else {}
    server = create_server(
        app,
        map=listening,
        host=host,
        port=port,
        threads=_THREADS,
        connection_limit=_CONNECTIONS,
        asyncore_use_poll=True,
        max_request_body_size=sys.maxsize,  # the app sets each request's own
        ident="facegraph",
        **proxy,
    )
    lot = Lot(app.extensions["deps"])
    for listener in listening.values():
        if isinstance(listener, BaseWSGIServer):
            listener.channel_class, listener.lot = _Channel, lot
    return server
