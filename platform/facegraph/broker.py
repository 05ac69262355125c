"""The Celery app that senders and workers share. A message carries one id, and losing it only delays the work."""

import re
import sqlite3
from contextlib import closing, suppress
from functools import cached_property
from typing import TYPE_CHECKING
from urllib.parse import parse_qsl, urlencode

import structlog

if TYPE_CHECKING:
    from celery import Celery

WORK, QUICK, PHOTOS = QUEUES = "work", "quick", "photos"
EXECUTE_JOB, SETTLE = "facegraph.execute_job", "facegraph.settle"

_SQLITE = "sqla+sqlite:///"
_TIMEOUT_SECONDS = 2


def for_kombu(url: str) -> str:
    """kombu knows Valkey only as Redis, and checks no certificate unless it is told to."""
    url = re.sub("^valkey(?=s?://)", "redis", url)
    if not url.startswith("rediss://"):
        return url
    address, _, query = url.partition("?")
    options = dict(parse_qsl(query))
    if options.get("ssl_cert_reqs") not in ("none", "CERT_NONE"):
        options = {"ssl_check_hostname": "true", **options, "ssl_cert_reqs": "required"}
    return f"{address}?{urlencode(options)}"


def make_app(url: str, *, sender: bool) -> "Celery":
    from celery import Celery  # slow to import, and most commands send nothing

    # The SQLite transport hands its options to SQLAlchemy, which refuses any that it does not know.
    options: dict[str, int] = {}
    if not url.startswith(_SQLITE):
        options = {"socket_connect_timeout": _TIMEOUT_SECONDS}
        if sender:
            options |= {"socket_timeout": _TIMEOUT_SECONDS, "max_retries": 0}
    app = Celery("facegraph", set_as_current=not sender)
    app.conf.update(
        broker_read_url=url,
        broker_write_url=url,
        broker_transport_options=options,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        task_ignore_result=True,
        task_publish_retry=False,
        worker_enable_remote_control=False,
        worker_hijack_root_logger=False,
        # A worker fetches nothing while it runs a task, so it needs no limit. With one, an acknowledgement that
        # fails because Redis is down would keep its place for ever, and the worker would take no more messages.
        worker_prefetch_multiplier=0,
    )
    return app


class Broker:
    def __init__(self, url: str) -> None:
        self.url = for_kombu(url)
        self.is_sqlite = url.startswith(_SQLITE)
        self.sqlite_path = url.removeprefix(_SQLITE)

    @cached_property
    def app(self) -> "Celery":
        return make_app(self.url, sender=True)

    def send(self, task: str, argument: str, queue: str) -> None:
        try:
            self.app.send_task(task, [argument], queue=queue)
        except Exception as error:  # each transport has errors of its own, and the sweeper will send it again
            structlog.get_logger().warning("message not sent", task=task, error=type(error).__name__)

    def answers(self) -> bool:
        try:
            if self.is_sqlite:
                with closing(sqlite3.connect(self.sqlite_path, timeout=_TIMEOUT_SECONDS)) as database:
                    database.execute("SELECT count(*) FROM sqlite_master")
            else:
                with self.app.connection_for_write() as connection:
                    connection.connect()
        except Exception:
            return False
        return True

    def prepare(self) -> None:
        """Make SQLite's tables and queues, which several processes starting at once would race for."""
        if self.is_sqlite:
            with self.app.connection_for_write() as connection:
                for queue in QUEUES:
                    connection.default_channel.queue_declare(queue)

    def prune(self) -> None:
        """The SQLite transport never deletes a message that it has delivered."""
        if self.is_sqlite:
            with suppress(sqlite3.OperationalError), closing(sqlite3.connect(self.sqlite_path)) as database, database:
                database.execute("DELETE FROM kombu_message WHERE NOT visible")

    def close(self) -> None:
        if "app" in self.__dict__:
            self.app.close()
