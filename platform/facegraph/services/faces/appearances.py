"""Reads from a face's metadata which photo or video it comes from, and when and where that was taken."""

from contextlib import suppress
from datetime import datetime
from hashlib import blake2b
from numbers import Real

from dateutil import parser

from facegraph.errors import InvalidInput
from facegraph.ingest.sightings import media_of, plain
from facegraph.limits import MAX_ID_LENGTH
from facegraph.store.faces import Appearance
from facegraph.values import Document, in_utc, utc_offset

_EDGES = ("left", "top", "right", "bottom")
_DEFAULTS = datetime(2000, 1, 1), datetime(2004, 3, 3)


def appearance(metadata: Document, face_id: str | None = None) -> Appearance | None:
    """The item is `media`, whose id that is unless `media_id` is. Keys may be in any case.

    With no `media`, a face whose id is given has a sighting of its own, if it has a time or a place.
    """
    given = plain(metadata)
    if (media_id := media_of(given)) is None:
        return None if face_id is None else _sighting(given, face_id)
    if len(media_id) > MAX_ID_LENGTH:
        raise InvalidInput(f"media is a name of up to {MAX_ID_LENGTH} characters.")
    seen, time = _seen(media_id, given, _taken(given), _location(given)), given.get("time")
    seen["uri"], seen["time"] = str(given["media"]), float(time) if isinstance(time, Real) else None
    seen["box"] = _numbers(given.get("box") or [given.get(edge) for edge in _EDGES], 4)
    return seen


def _sighting(given: Document, face_id: str) -> Appearance | None:
    """With no `media` these keys may mean anything, so a value that is no time or place is passed over."""
    taken, location = None, None
    with suppress(InvalidInput):
        taken = _taken(given)
    with suppress(InvalidInput, OverflowError):
        location = _location(given)
    if not (taken or location or _place(given)):
        return None
    return _seen(f"sighting:{blake2b(ascii(face_id).encode(), digest_size=12).hexdigest()}", given, taken, location)


def _seen(media_id: str, given: Document, taken: datetime | None, location: list[float] | None) -> Appearance:
    return {
        "media": media_id,
        "uri": None,
        "taken_at": in_utc(taken).isoformat() if taken else None,
        "utc_offset": utc_offset(taken) if taken else None,
        "place": _place(given),
        "location": location,
        "time": None,
        "box": None,
    }


def _taken(given: Document) -> datetime | None:
    time = given.get("time")
    value = given.get("taken_at", time if isinstance(time, str) and _could_be_a_date(time) else None)
    return None if value is None else _own_time(value)


def _place(given: Document) -> str | None:
    return place if isinstance(place := given.get("place", given.get("location")), str) else None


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


def moment(value: object) -> datetime:
    """In UTC, which is also the zone of a time that names none."""
    return in_utc(_own_time(value))


def _own_time(value: object) -> datetime:
    try:
        (found,) = _readings(str(value).strip())
        in_utc(found)  # which may lie outside the calendar
        return found
    except (ValueError, OverflowError, ArithmeticError) as error:
        raise InvalidInput(
            f"The time {value!r:.60} is not one certain date. Write it as 2024-03-04 or 2024-03-04T15:30:00+01:00."
        ) from error


def _readings(text: str) -> set[datetime]:
    """Several, if the day and the month could be swapped or a part is left out."""
    if text[:4].isdigit():
        with suppress(ValueError):
            return {datetime.fromisoformat(text)}  # hundreds of times quicker
        text = text.replace(":", "-", 2) if text[4:5] == ":" else text  # as EXIF spells it
        return {parser.parse(text, default=default, yearfirst=True) for default in _DEFAULTS}
    return {parser.parse(text, default=default, dayfirst=first) for default in _DEFAULTS for first in (False, True)}
