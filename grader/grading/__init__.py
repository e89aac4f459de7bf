"""Bringing a lab's marks and feedback up to date."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from tqdm import tqdm

from grader.course import Course
from grader.feedback import write_pages
from grader.grading.batch import Batch
from grader.grading.summary import GradingSummary
from grader.labs import Lab
from grader.labs.model import check_model
from grader.records.cells import save_cells
from grader.records.ledger import Ledger
from grader.records.marks import Mark, lab_marks
from grader.records.status import Standing, look_up
from grader.report import write_report
from grader.running import Pool

_IMPORTS_TORCH = re.compile(rb'(import|from)\s[^\n"]{0,200}\btorch\b')


def grade(
    course: Course,
    name: str,
    students: Sequence[str],
    *,
    force: bool = False,
    all_cells: bool = False,
    feedback: bool = True,
    scheduler: str | None = None,
    unconfined: bool = False,
) -> GradingSummary:
    """Grade those of `students` whose record does not hold, and leave the others as they are.

    `unconfined` is for the course's own code, which gets the same marks either way.
    """
    with course.lock(), course.gradebook() as gradebook:
        lab, summary, known = Lab(course, name), GradingSummary(name), {}
        all_cells = all_cells or lab.options.all_cells

        def finish(student: str, standing: Standing, fresh: bool) -> None:
            summary.add(student, standing, fresh)
            known[student] = Mark.of(standing)
            if feedback:
                write_pages(lab, student, standing)

        ledger = Ledger(gradebook, lab)
        due, set_aside, needs_torch = [], {}, False
        for student in students:
            standing = look_up(ledger, student)
            if _is_due(standing, force, all_cells):
                due.append(student)
            else:
                finish(student, standing, fresh=False)
                if not (standing.record and standing.record.set_aside):
                    continue
                set_aside[student] = standing.record.set_aside
            needs_torch = needs_torch or _imports_torch(standing.folder.files.values())

        if due or set_aside:
            settings = lab.options.running
            settings = replace(settings, confine=False) if unconfined else settings
            sources = [cell.source.encode() for nb in lab.sources.values() for cell in nb.cells]
            if not (needs_torch or _imports_torch([*sources, *lab.files.values()])):
                # Once loaded, it makes the start and every fork dearer.
                preload = tuple(module for module in settings.preload if module != "torch")
                settings = replace(settings, preload=preload)
            with Pool(settings, scheduler=scheduler) as pool:
                save_cells(gradebook, lab)
                model = check_model(lab, pool)
                due += [s for s, tests in set_aside.items() if tests != sorted(model.set_aside)]
                graded = Batch(Ledger(gradebook, lab), model, all_cells).grade(due, pool)
                bar = tqdm(graded, desc=name, total=len(due), unit=" submissions", disable=None)
                for student, standing in bar:
                    finish(student, standing, fresh=True)

        # Even with nothing graded now, a manual mark or an interrupted run may have left it stale.
        marks = lab_marks(course, gradebook, name, known=known)
        write_report(course, name, marks=marks)
    summary.unsettled = marks.unsettled
    return summary


def write_feedback(course: Course, name: str, students: Sequence[str], force: bool) -> list[str]:
    """Bring the feedback and the report up to date without grading. Returns who is pending."""
    wanted, pending = set(students), []

    def visit(lab: Lab, student: str, standing: Standing) -> None:
        if student in wanted:
            write_pages(lab, student, standing, force)
            if standing.pending:
                pending.append(student)

    with course.lock(), course.gradebook() as gradebook:
        marks = lab_marks(course, gradebook, name, visit)
        if marks.is_begun:
            write_report(course, name, marks=marks)
    return pending


def _imports_torch(contents: Iterable[bytes]) -> bool:
    return any(b"torch" in content and _IMPORTS_TORCH.search(content) for content in contents)


def _is_due(standing: Standing, force: bool, all_cells: bool) -> bool:
    record = standing.record
    if record is None or standing.pending or record.fault:
        return True
    # Reading the same files again would give the same refusal.
    return not record.reason and (force or (all_cells and not record.all_cells))
