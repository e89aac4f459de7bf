"""Late penalties: what the course's policy takes off, and how nbgrader is made to show it.

Formgrader's totals ignore nbgrader's column for a penalty, so it is a negative mark for a task.
That task is in a notebook of no lab, or nbgrader would take it for a cell that the lab has lost.
"""

from functools import cached_property
from typing import Any

from nbgrader import api
from nbgrader.preprocessors import AssignLatePenalties
from sqlalchemy import select, update

from grader.course import Course
from grader.errors import UserError

_TASK = "late penalty"  # the name and the id of both the task and its notebook


class LatePolicy:
    def __init__(self, course: Course) -> None:
        self.course = course

    def penalty(self, student: str, score: float, seconds_late: float) -> float | None:
        """None if the work is on time, or if the policy lets it pass."""
        if not seconds_late:
            return None
        try:
            penalty = self._plugin.late_submission_penalty(student, score, seconds_late)
            return None if penalty is None else float(max(min(penalty, score), 0))
        except Exception as error:
            raise UserError(f"The late policy failed: {type(error).__name__}: {error}") from error

    @cached_property
    def _plugin(self) -> Any:
        preprocessor = AssignLatePenalties(config=self.course.config)
        preprocessor.init_plugin()
        return preprocessor.plugin_inst


def deduct(db: Any, submitted: Any, penalty: float | None) -> None:
    """Take a penalty off a submitted notebook, and leave none for an exporter to take again."""
    if submitted.late_submission_penalty is not None:
        change = update(api.SubmittedNotebook).filter_by(id=submitted.id)
        db.execute(change.values(late_submission_penalty=None))
    place = {"cell_id": _TASK, "notebook_id": submitted.id}
    grade = db.scalar(select(api.Grade).filter_by(**place))
    if penalty:
        if not (grade or db.get(api.TaskCell, _TASK)):
            names = {"id": _TASK, "name": _TASK}
            notebook = api.Notebook(**names)
            db.add(api.TaskCell(**names, notebook=notebook, max_score=0, cell_type="markdown"))
        grade = grade or api.Grade(**place)
        grade.auto_score, grade.needs_manual_grade = -penalty, False
        db.add(grade)
    elif grade:
        db.delete(grade)
