"""Reads from a face's metadata which photo or video it comes from, and when and where that was taken."""

from datetime import datetime
from numbers import Real

from dateutil import parser

from facegraph.errors import InvalidInput
from facegraph.ingest.sightings import media_of, plain
from facegraph.limits import MAX_ID_LENGTH
from facegraph.store.faces import Appearance
from facegraph.values import Document, in_utc

_EDGES = ("left", "top", "right", "bottom")
_DEFAULTS = datetime(2000, 1, 1), datetime(2004, 3, 3)


def appearance(metadata: Document) -> Appearance | None:
    """None unless the metadata has `media`, which is the item's id unless `media_id` is. Keys may be in any case."""
    given = plain(metadata)
    if (media_id := media_of(given)) is None:
        return None
    if len(media_id) > MAX_ID_LENGTH:
        raise InvalidInput(f"media is a name of up to {MAX_ID_LENGTH} characters.")
    time = given.get("time")
    place = given.get("place", given.get("location"))
    return {
        "media": media_id,
        "uri": str(given["media"]),
        "taken_at": moment(given.get("taken_at", time if isinstance(time, str) and _could_be_a_date(time) else None)),
        "place": place if isinstance(place, str) else None,
        "location": _location(given),
        "time": float(time) if isinstance(time, Real) else None,
        "box": _numbers(given.get("box") or [given.get(edge) for edge in _EDGES], 4),
    }


def _could_be_a_date(text: str) -> bool:
    """Neither a word such as "morning", nor a place in a video such as 1:05."""
    return any(map(str.isdigit, text)) and bool(text.strip("0123456789:."))


def _numbers(values: object, count: int) -> list[float] | None:
    if not (isinstance(values, list) and len(values) == count and all(isinstance(value, Real) for value in values)):
        return None
    return [float(value) for value in values]


def _location(given: Document) -> list[float] | None:
    holder = given["location"] if isinstance(given.get("location"), dict) else given
    pair = [holder.get("latitude", holder.get("lat")), holder.get("longitude", holder.get("lon"))]
    found = _numbers(given.get("location"), 2) or _numbers(pair, 2)
    if found and not (abs(found[0]) <= 90 and abs(found[1]) <= 180):
        raise InvalidInput(f"{found} is not a latitude and a longitude, in degrees.")
    return found


def moment(value: object) -> str | None:
    """As ISO 8601 in UTC, which is also the zone of a time that names none."""
    if value is None:
        return None
    try:
        (moment,) = _readings(str(value).strip())
        return in_utc(moment).isoformat()
    except (ValueError, OverflowError, ArithmeticError) as error:
        raise InvalidInput(
            f"The time {value!r:.60} is not one certain date. Write it as 2024-03-04 or 2024-03-04T15:30:00+01:00."
        ) from error


def _readings(text: str) -> set[datetime]:
    """Several, if the day and the month could be swapped or a part is left out."""
    if text[:4].isdigit():
        text = text.replace(":", "-", 2) if text[4:5] == ":" else text  # as EXIF spells it
        return {parser.parse(text, default=default, yearfirst=True) for default in _DEFAULTS}
    return {parser.parse(text, default=default, dayfirst=first) for default in _DEFAULTS for first in (False, True)}
