from datetime import UTC, datetime
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import pytest

from grader.submissions.saved import NotGradable
from grader.submissions.timestamps import parse_timestamp

COURSE = SimpleNamespace(zone=ZoneInfo("Europe/London"))


@pytest.mark.parametrize(
    "saved",
    [
        b"2027-04-30 16:00:00.000000 UTC",
        b"2027-04-30 16:00",
        b"2027-04-30T16:00:00Z\r\n",
        b"2027-04-30 17:00 Europe/London",
        b"2027-04-30  17:00 +0100",
        b"2027-04-30 17:00 GMT+1",
        b"2027-04-30 17:00 BST",
        b"2027-04-30 4:00 PM",
        b"30 April 2027, 5:00 pm Europe/London",
        "2027-04-30 16:00 UTC\r\n".encode("utf-16"),
    ],
)
def test_one_moment_reads_the_same_however_it_is_written(saved):
    assert parse_timestamp(saved, COURSE) == datetime(2027, 4, 30, 16, tzinfo=UTC)


@pytest.mark.parametrize(
    "saved",
    [
        *("17:00", "30 April 17:00", "April 2027 17:00", "01/02/2027 17:00"),
        *("2027-04-30 17:00 PDT", "2027-04-30 17:00 pdt", "2027-04-30 Mars/Gale"),
        *("Fri Apr 30 17:00:00 PDT 2027", "2027-10-31 01:30 Europe/London"),
    ],
)
def test_a_time_in_doubt_is_refused(saved):
    with pytest.raises(NotGradable, match="Write it like"):
        parse_timestamp(saved.encode(), COURSE)
