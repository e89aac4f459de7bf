import pytest

from grader.late import DailyPenalty

MINUTE, DAY = 60, 24 * 60 * 60


@pytest.mark.parametrize(
    ("seconds_late", "penalty"),
    [
        (15 * MINUTE, None),
        (15 * MINUTE + 1, 2),
        (DAY + 15 * MINUTE, 2),
        (DAY + 15 * MINUTE + 1, 4),
        (30 * DAY, 20),
    ],
)
def test_each_day_begun_after_the_grace_period_costs_a_share(seconds_late, penalty):
    plugin = DailyPenalty(percent_per_day=10, grace_minutes=15)
    assert plugin.late_submission_penalty("late-upload", 20, seconds_late) == penalty


def test_nbgraders_own_all_or_nothing_method_still_works():
    plugin = DailyPenalty(penalty_method="zero", grace_minutes=15)
    assert plugin.late_submission_penalty("late-upload", 20, 16 * MINUTE) == 20
