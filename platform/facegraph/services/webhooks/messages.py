"""What a receiver is told: ids, and where each stands. No name, note or metadata leaves this way."""

from facegraph.services.history import News
from facegraph.store.jobs import JobStatus
from facegraph.values import Document

EVENTS = (
    "identities.changed",
    "faces.changed",
    "faces.erased",
    "job.finished",
    "run.held",
    "collection.erased",
    "collection.reset",
)

_BY_KIND = {"added": "faces.changed", "metadata": "faces.changed", "erased": "faces.erased"}
_MEMBERS = {"face": ("id", "status", "identity_id"), "identity": ("id", "status", "merged_into", "successors")}


def message_for(news: News) -> Document:
    """`news` is of one event."""
    first, data = news.items[0], dict[str, object](collection=news.collection)
    if first["type"] == "collection":
        event = f"collection.{first['status']}"
    elif first["type"] == "job":
        event = "run.held" if first["status"] == JobStatus.AWAITING_APPROVAL else "job.finished"
        data |= {"seq": first["seq"], "job": first["id"], "status": first["status"]}
    else:
        event = _BY_KIND.get(first["kind"], "identities.changed")
        data |= {key: first[key] for key in ("seq", "kind", "cause")}
        for plural, kind in ("faces", "face"), ("identities", "identity"):
            own = (item for item in news.items if item["type"] == kind)
            data[plural] = [{key: item.get(key) for key in _MEMBERS[kind]} for item in own]
    return {"type": event, "timestamp": first["at"].isoformat(), "data": data}
