"""Lets an idle worker poll the SQLite broker often, at almost no cost."""

import sqlite3
from functools import cached_property
from queue import Empty

from kombu.transport import sqlalchemy

_POLL_SECONDS = 0.02


def poll_cheaply(path: str) -> None:
    class Channel(sqlalchemy.Channel):
        """The transport's own poll takes the write lock, and two queries through the ORM."""

        empty_at: int | None = None

        @cached_property
        def watcher(self) -> sqlite3.Connection:
            return sqlite3.connect(path)

        def _get(self, queue: str, timeout: float | None = None) -> object:
            [version] = self.watcher.execute("PRAGMA data_version").fetchone()  # moves when another connection commits
            if version == self.empty_at:
                raise Empty
            try:
                return super()._get(queue)
            except Empty:
                self.empty_at = version
                raise

    sqlalchemy.Transport.Channel = Channel
    # The transport takes this from its options too, but hands them all to SQLAlchemy, which refuses it.
    sqlalchemy.Transport.polling_interval = _POLL_SECONDS
