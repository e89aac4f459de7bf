"""A late penalty by the day, as an nbgrader plugin."""

import math

from nbgrader.plugins import LateSubmissionPlugin
from traitlets import Float

_DAY = 24 * 60 * 60


class DailyPenalty(LateSubmissionPlugin):
    """Takes a share of the marks earned for each day, or part of one, after the grace period."""

    percent_per_day = Float(0, min=0, max=100, help="Of the marks earned.").tag(config=True)
    grace_minutes = Float(0, min=0, help="Added to every due date.").tag(config=True)

    def late_submission_penalty(
        self, student_id: str, score: float, total_seconds_late: float
    ) -> float | None:
        days = math.ceil((total_seconds_late - 60 * self.grace_minutes) / _DAY)
        if days <= 0:
            return None
        if self.penalty_method == "zero":
            return score
        return score * min(days * self.percent_per_day, 100) / 100
