"""What runs on Gradescope: the upload is graded as the one student of a copy of the course."""

import json
import shutil
import tempfile
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from grader import grading
from grader.course import Course
from grader.errors import UserError
from grader.feedback import MarkedRequirement, NotebookFeedback, outlines
from grader.files import write_whole
from grader.labs import Lab
from grader.labs.model import check_model
from grader.records.cells import save_cells
from grader.records.ledger import Ledger
from grader.records.status import look_up
from grader.running import Pool
from grader.running.pools.local import prepare_image
from grader.submissions.folder import RECEIPTS, TIMESTAMP

STUDENT = "student"
Results = dict[str, Any]

# With no score, Gradescope shows a failure of the autograder, and not a mark of 0.
_FAILED = {"output": "The grader could not finish, which is not your fault. Tell your instructor."}


def prepare(folder: str, name: str) -> None:
    """While the image is built: do the slow work once, and fail if the lab does not work here."""
    lab = Lab(Course.load(folder, isolated=True), name)
    prepare_image(lab.options.running)
    with lab.course.lock(), lab.course.gradebook() as gradebook, Pool(lab.options.running) as pool:
        save_cells(gradebook, lab)
        model = check_model(lab, pool)
    if model.fault or model.set_aside:
        raise UserError(f"The model answer does not pass here: {model.fault or model.set_aside}")


def run(name: str) -> int:
    """Grade the upload in the working folder. What is printed is for the instructor alone."""
    if not Path("source/course").is_dir():
        raise UserError("--run is for Gradescope, where the zip is unpacked in source/.")
    results_file = Path("results/results.json")
    write_whole(results_file, json.dumps(_FAILED).encode())
    with tempfile.TemporaryDirectory() as scratch:
        course = Course.load(shutil.copytree("source/course", f"{scratch}/course"), isolated=True)
        _hand_in(course, name)
        print(grading.grade(course, name, [STUDENT], feedback=False))
        with course.gradebook() as gradebook:
            lab = Lab(course, name)
            standing = look_up(Ledger(gradebook, lab), STUDENT)
        if standing.record is None or standing.record.fault:
            return 1
        results = _results(outlines(lab, STUDENT, standing))
    write_whole(results_file, json.dumps(results, indent=1).encode())
    return 0


def _hand_in(course: Course, name: str) -> None:
    folder = course.folder("submitted", name, STUDENT)
    shutil.copytree("submission", folder, symlinks=True, ignore=shutil.ignore_patterns(*RECEIPTS))
    path = Path("submission_metadata.json")
    facts = json.loads(path.read_bytes()) if path.exists() else {}
    # A student who has an extension has a due date of their own.
    assignments = [each.get("assignment") or {} for each in (facts, *facts.get("users", []))]
    due = [_utc(each["due_date"]) for each in assignments if each.get("due_date")]
    if due and facts.get("created_at"):
        (folder / TIMESTAMP).write_text(f"{_utc(facts['created_at'])} UTC")
        with course.gradebook() as gradebook:
            gradebook.update_or_create_assignment(name, duedate=max(due))


def _utc(time: str) -> datetime:
    return datetime.fromisoformat(time).astimezone(UTC).replace(tzinfo=None)


def _results(notebooks: list[NotebookFeedback]) -> Results:
    if refusals := dict.fromkeys(each.refusal for each in notebooks if each.refusal):
        return {"score": 0, "output": "\n".join(["Your upload was not graded.", *refusals])}
    tests, by_hand = [], 0.0
    for exercise in (exercise for notebook in notebooks for exercise in notebook.exercises):
        tests += [_test(exercise.name, each) for each in exercise.requirements if each.test]
        by_hand += sum(each.points for each in exercise.requirements if not each.test)
    lines = list(notebooks[0].notes)
    if by_hand:
        lines.append(f"Your instructor marks the written answers, worth {by_hand:g}, by hand.")
    if penalty := sum(notebook.penalty for notebook in notebooks):
        lines.append(f"Your work was late, so its mark is lowered by {penalty:g}.")
    score = sum(notebook.score for notebook in notebooks)
    return {"score": score, "output": "\n".join(lines), "visibility": "visible", "tests": tests}


def _test(exercise: str, requirement: MarkedRequirement) -> Results:
    test = {
        "name": exercise if requirement.name == exercise else f"{exercise}: {requirement.name}",
        "max_score": requirement.points,
        "output": requirement.text,
        "output_format": "text",
        "visibility": "visible",
    }
    if requirement.state == "awaiting":
        return test
    passed = requirement.state == "full"
    return test | {"score": requirement.score, "status": "passed" if passed else "failed"}
