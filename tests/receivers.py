"""Receivers of webhooks. As a script, one that keeps a copy of who is who: receivers.py PORT SECRET FILE"""

import sqlite3
import sys
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from standardwebhooks import Webhook

HOST = "127.0.0.7"  # the only one that tests may send to, and where nothing else of theirs listens


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.body = self.rfile.read(int(self.headers["Content-Length"]))
        with suppress(OSError):
            self.server.answer(self)

    def verified(self, secret):
        return Webhook(secret).verify(self.body, dict(self.headers))

    def reply(self, status=204, **headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_):
        pass


def server_for(answer, port=0):
    server = ThreadingHTTPServer((HOST, port), Handler)
    server.answer, server.url = answer, f"http://{HOST}:{server.server_port}/hook"
    return server


@contextmanager
def receiving(answer):
    """`answer` is given each request."""
    with server_for(answer) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def keep_a_copy(port, secret, file):
    def answer(request):
        message = request.verified(secret)
        with sqlite3.connect(file) as db:
            db.execute("INSERT INTO seen VALUES (?, ?)", (request.headers["webhook-id"], message["data"].get("seq")))
            for face in message["data"].get("faces", ()):
                db.execute("REPLACE INTO face VALUES (?, ?)", (face["id"], face["identity_id"]))
                db.execute("DELETE FROM face WHERE id = ? AND ? = 'erased'", (face["id"], face["status"]))
            for identity in message["data"].get("identities", ()):
                db.execute("REPLACE INTO identity VALUES (?, ?)", (identity["id"], identity["status"]))
        request.reply()

    tables = "face (id PRIMARY KEY, identity_id)", "identity (id PRIMARY KEY, status)", "seen (message, seq)"
    sqlite3.connect(file).executescript("".join(f"CREATE TABLE IF NOT EXISTS {table};" for table in tables))
    server_for(answer, int(port)).serve_forever()


if __name__ == "__main__":
    keep_a_copy(*sys.argv[1:])
