"""One signed request to a receiver that the operator allows, in bounded time and memory."""

import asyncio
import json
import ssl
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache

import httpx
from standardwebhooks import Webhook

from facegraph.errors import InvalidInput
from facegraph.limits import MAX_URL_LENGTH
from facegraph.settings import Settings
from facegraph.values import Document

_PORTS = {"http": 80, "https": 443}


@dataclass(frozen=True)
class Outcome:
    status: int | None = None
    error: str | None = None
    retry_after: int = 0


def allowed_url(settings: Settings, text: str) -> httpx.URL:
    """It is parsed by the library that will send to it, so the two cannot disagree on the host."""
    try:
        url = httpx.URL(text) if len(text) <= MAX_URL_LENGTH else None
        if not (url and url.scheme in _PORTS and url.host and 0 < (port := url.port or _PORTS[url.scheme]) < 2**16):
            raise ValueError
    except (httpx.InvalidURL, ValueError) as error:
        raise InvalidInput(
            f"A webhook's url starts with https:// or http:// and a host, and has up to {MAX_URL_LENGTH:,} characters."
        ) from error
    host = f"[{url.host}]" if ":" in url.host else url.host
    if {host.lower(), f"{host.lower()}:{port}"}.isdisjoint(settings.webhook_hosts.lower().replace(",", " ").split()):
        raise InvalidInput(
            f"The host {host}:{port} is not on the list in FACEGRAPH_WEBHOOK_HOSTS. The operator can add it, and "
            "start the stack again."
        )
    return url


def send(settings: Settings, url: str, secret: str, message_id: str, message: Document) -> Outcome:
    body, now = json.dumps(message), datetime.now(UTC)
    headers = {
        "content-type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(secret).sign(message_id, now, body),
    }
    try:
        answer = asyncio.run(_post(allowed_url(settings, url), headers, body, settings.webhook_seconds))
    except TimeoutError:
        return Outcome(error=f"It gave no answer in {settings.webhook_seconds:g} s.")
    except InvalidInput as error:
        return Outcome(error=str(error))
    except (httpx.HTTPError, httpx.InvalidURL, OSError) as error:
        return Outcome(error=f"{type(error).__name__}: {error!s:.200}")
    if answer.is_success:
        return Outcome(answer.status_code)
    advice = " Redirects are not followed, so give the final address." if answer.is_redirect else ""
    wait = answer.headers.get("retry-after", "")
    seconds = int(wait) if wait.isdecimal() and len(wait) < 10 else 0
    return Outcome(answer.status_code, f"It answered {answer.status_code}.{advice}", seconds)


async def _post(url: httpx.URL, headers: dict[str, str], body: str, seconds: float) -> httpx.Response:
    """httpx times each read alone, so a receiver that trickles needs a limit on the whole. No body is read."""
    async with (
        asyncio.timeout(seconds),
        httpx.AsyncClient(verify=_trusted(), trust_env=False, timeout=None) as client,
        client.stream("POST", url, headers=headers, content=body) as answer,
    ):
        return answer


@cache
def _trusted() -> ssl.SSLContext:
    return httpx.create_ssl_context()
