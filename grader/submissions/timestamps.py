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


def parse_timestamp(content: bytes, course: Course) -> datetime | None:
    """In UTC, as is a time that names no zone.

    nbgrader's own parser takes an unknown zone for UTC, and `+0100` for a hundred seconds.
    """
    text = (UnicodeDammit(content, ["utf-8"]).unicode_markup or "").strip() if content else ""
    if not text:
        return None
    try:
        name = _ZONE_NAME.search(text)
        # dateutil would read GMT+1 as POSIX does, an hour west of Greenwich.
        plain = re.sub(r"(UTC|GMT)(?=[+-])", "", text[: name.start()] if name else text)
        time = parser.parse(plain, default=datetime.min)
        if time.year == datetime.min.year or DAY_OR_MONTH_FIRST.search(text):
            raise ValueError(text)
        zone = time.tzinfo or (_zone(name[1], time, course) if name else UTC)
        return time.replace(tzinfo=zone).astimezone(UTC)
    except (ValueError, OverflowError):
        raise NotGradable(
            f"`{TIMESTAMP}` holds {text[:60]!r}, which is not a time or can be read in two ways. "
            "Write it like 2027-01-31 17:00 Europe/London."
        ) from None


def _zone(name: str, time: datetime, course: Course) -> tzinfo:
    """An abbreviation such as BST is known only if it is the course's own."""
    if zone := tz.gettz(name):
        return zone
    if course.zone.tzname(time) != name:
        raise ValueError(name)
    return course.zone


def write_timestamp(folder: Path, time: datetime) -> None:
    (folder / TIMESTAMP).write_text(f"{time.astimezone(UTC):%Y-%m-%d %H:%M:%S.%f} UTC")
