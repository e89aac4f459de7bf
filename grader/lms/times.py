"""Times of submission, which nbgrader keeps in UTC."""

import re
from datetime import UTC, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from dateparser.date import DateDataParser
from nbgrader.utils import parse_utc

from grader.course import Course
from grader.submissions.folder import TIMESTAMP


def course_zone(course: Course) -> ZoneInfo:
    return course.zone


class WorksheetClock:
    """Reads a Moodle worksheet's times, which are in the downloader's language and time zone."""

    def __init__(self, zone: ZoneInfo) -> None:
        self.zone = zone
        self._parser = DateDataParser(
            settings={
                "PARSERS": ["absolute-time"],
                "STRICT_PARSING": True,
                "RETURN_TIME_AS_PERIOD": True,
            }
        )

    def read(self, text: str) -> datetime | None:
        """None where the worksheet has no time; ValueError where it has one that is in doubt."""
        if not re.search(r"\d", text):
            return None
        if re.search(r"(?<![\d./-])\d\d?([./-])\d\d?\1\d", text):
            raise ValueError(f"“{text}” could have the day or the month first")
        found = self._parser.get_date_data(text)
        if found.date_obj is None or found.period != "time":
            raise ValueError(f"“{text}” is not a date and time")
        return found.date_obj.replace(tzinfo=found.date_obj.tzinfo or self.zone).astimezone(UTC)


def read_timestamp(folder: Path) -> datetime | None:
    try:
        return parse_utc((folder / TIMESTAMP).read_text().strip()).replace(tzinfo=UTC)
    except (FileNotFoundError, ValueError):
        return None


def write_timestamp(folder: Path, time: datetime) -> None:
    (folder / TIMESTAMP).write_text(f"{time.astimezone(UTC):%Y-%m-%d %H:%M:%S.%f} UTC")
