"""Cron lines and their time zones."""

from datetime import UTC, datetime
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError

from facegraph.errors import InvalidInput
from facegraph.limits import MAX_NAME_LENGTH

_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}


def next_time(cron: str, timezone: str, after: datetime) -> datetime:
    """The first time past `after` that the line names, in UTC."""
    line = _NICKNAMES.get(cron.strip().lower(), cron)
    try:
        if len(line) > MAX_NAME_LENGTH or len(line.split()) not in (5, 6):
            raise CronSimError("Wrong number of fields")
        times = (time.astimezone(UTC) for time in CronSim(line, after.astimezone(ZoneInfo(timezone))))
        # In the hour that repeats when clocks go back, cronsim can answer with a time that has passed.
        return next(time for time in times if time > after)
    except (CronSimError, ValueError, StopIteration) as error:
        raise InvalidInput(
            f"The cron line {cron!r:.80} is not valid: {str(error).lower() or 'no such date ever comes'}. "
            "Give minute, hour, day of month, month and day of week, such as '0 3 * * *' for 03:00 each day."
        ) from error


def zone_name(text: str) -> str:
    """As IANA spells it."""
    if text.casefold() not in _zones():
        raise InvalidInput(f"No time zone is called {text!r:.80}. Give an IANA name, such as Europe/Paris.")
    return _zones()[text.casefold()]


@cache
def _zones() -> dict[str, str]:
    # "localtime" would mean another zone on each host.
    return {zone.casefold(): zone for zone in available_timezones() - {"localtime"}}
