"""Request ids, a log line for each request, Prometheus metrics, and the probes."""

import re
import secrets
import time
from collections.abc import Iterator

import structlog
from flask import Blueprint, Flask, Response, current_app, g, request
from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.exposition import choose_encoder
from prometheus_client.registry import Collector

from facegraph.api.access import requires
from facegraph.errors import Unavailable
from facegraph.services import operations
from facegraph.services.access import May
from facegraph.services.core import Deps

REQUEST_ID = "X-Request-Id"

_USABLE_ID = re.compile(r"[A-Za-z0-9._:-]{1,128}")
_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)

probes = Blueprint("probes", __name__)


class _Store(Collector):
    def __init__(self, deps: Deps) -> None:
        self.deps = deps

    def collect(self) -> Iterator[GaugeMetricFamily]:
        for gauge in operations.read_gauges(self.deps):
            family = GaugeMetricFamily(f"facegraph_{gauge.name}", gauge.meaning, labels=gauge.labels)
            for labels, value in gauge.samples:
                family.add_metric(labels, value)
            yield family


class _Metrics:
    def __init__(self, deps: Deps) -> None:
        self.registry = registry = CollectorRegistry()
        self.requests = Counter(
            "facegraph_http_requests", "Requests answered", ["method", "route", "status"], registry=registry
        )
        self.seconds = Histogram(
            "facegraph_http_request_seconds", "Time to answer", ["method", "route"], buckets=_SECONDS, registry=registry
        )
        ProcessCollector(registry=registry)
        registry.register(_Store(deps))


def install(app: Flask) -> None:
    app.extensions["metrics"] = _Metrics(app.extensions["deps"])
    app.before_request(_begin)
    app.after_request(_end)
    app.register_blueprint(probes)


@probes.get("/healthz")
@requires(None)
def alive() -> dict[str, str]:
    return {"status": "alive"}


@probes.get("/readyz")
@requires(None)
def ready() -> dict[str, str]:
    if not operations.store_answers(g.deps):
        raise Unavailable("The store does not answer. `facegraph status` says why.")
    return {"status": "ready"}


@probes.get("/metrics")
@requires(May.MONITOR)
def metrics() -> Response:
    encode, content_type = choose_encoder(request.headers.get("Accept", ""))
    return Response(encode(current_app.extensions["metrics"].registry), content_type=content_type)


def _begin() -> None:
    given = request.headers.get(REQUEST_ID, "")
    g.request_id = given if _USABLE_ID.fullmatch(given) else secrets.token_hex(8)
    g.began = time.perf_counter()
    structlog.contextvars.clear_contextvars()
    structlog.contextvars.bind_contextvars(request_id=g.request_id)


def _end(response: Response) -> Response:
    seconds = time.perf_counter() - g.began
    # The route's pattern, since a path can name a person, and labels must be few.
    method, route = (request.method, request.url_rule.rule) if request.url_rule else ("", "")
    metrics = current_app.extensions["metrics"]
    metrics.requests.labels(method, route, response.status_code).inc()
    metrics.seconds.labels(method, route).observe(seconds)
    if request.blueprint != probes.name:
        token = g.token.id if "token" in g else None
        structlog.get_logger().info(
            "request", method=method, route=route, status=response.status_code, seconds=round(seconds, 4), token=token
        )
    response.headers[REQUEST_ID] = g.request_id
    response.headers.setdefault("Cache-Control", "no-store")
    response.headers.setdefault("X-Content-Type-Options", "nosniff")
    return response
