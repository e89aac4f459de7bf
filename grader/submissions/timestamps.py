"""The time of a submission, which nbgrader keeps in a file and an instructor may type there."""

import re
from datetime import UTC, datetime, tzinfo
from pathlib import Path

from bs4 import UnicodeDammit
from dateutil import parser, tz

from grader.course import Course
from grader.submissions.saved import NotGradable

TIMESTAMP = "timestamp.txt"
# Formgrader fails on a timestamp that it cannot read, so such a file may be given this name.
UNREADABLE_TIMESTAMP = "timestamp-unreadable.txt"
DAY_OR_MONTH_FIRST = re.compile(r"(?<![\d./-])\d\d?([./-])\d\d?\1\d")

_ZONE_NAME = re.compile(r"\s+(?![AP]M$)([A-Z]{2,5}|[A-Za-z_]+/[\w/+-]+)$")


class BadTimestamp(NotGradable):
    """The instructor's to mend: students do not write their own times."""


def parse_timestamp(content: bytes, course: Course) -> datetime | None:
    """In UTC, as is a time that names no zone."""
    text = (UnicodeDammit(content, ["utf-8"]).unicode_markup or "").strip() if content else ""
    try:
        return read_time(text, UTC, course) if text else None
    except ValueError as error:
        raise BadTimestamp(
            f"`{TIMESTAMP}` holds {text[:60]!r}, which {error}. "
            "Write it like 2027-01-31 17:00 Europe/London."
        ) from None


def read_time(text: str, zone: tzinfo, course: Course) -> datetime:
    """In UTC, a typed time that is in `zone` unless it names another. A ValueError has the cause.

    nbgrader's own parser takes an unknown zone for UTC, and `+0100` for a hundred seconds.
    """
    name = _ZONE_NAME.search(text)
    # dateutil would read GMT+1 as POSIX does, an hour west of Greenwich.
    plain = re.sub(r"(UTC|GMT)(?=[+-])", "", text[: name.start()] if name else text)
    try:
        # The parser takes a missing year, month or day from its default.
        defaults = datetime(1, 1, 1), datetime(3, 3, 3)
        time, other = (parser.parse(plain, default=day, tzinfos=_offset) for day in defaults)
        time = time.replace(tzinfo=time.tzinfo or (_zone(name[1], time, course) if name else zone))
        utc = time.astimezone(UTC)
    except (ValueError, OverflowError):
        raise ValueError("is not a time, or is in an unknown zone") from None
    if time.date() != other.date() or DAY_OR_MONTH_FIRST.search(text):
        raise ValueError("is not clear about the date")
    if not tz.datetime_exists(time):
        raise ValueError("does not come, as the clocks change that night")
    if tz.datetime_ambiguous(time):
        raise ValueError("comes twice, as the clocks change that night")
    return utc


def _offset(name: str | None, seconds: int | None) -> tzinfo | None:
    """The parser would pass over the name of a zone that it does not know."""
    if name and seconds is None:
        raise ValueError(name)
    return None if seconds is None else tz.tzoffset(name, seconds)


def _zone(name: str, time: datetime, course: Course) -> tzinfo:
    """An abbreviation such as BST is known only if it is the course's own."""
    if zone := tz.gettz(name):
        return zone
    if course.zone.tzname(time) != name:
        raise ValueError(name)
    return course.zone


def write_timestamp(folder: Path, time: datetime) -> None:
    (folder / TIMESTAMP).write_text(f"{time.astimezone(UTC):%Y-%m-%d %H:%M:%S.%f} UTC")
