"""`grader grade` beside stock nbgrader, from submitted/ to the gradebook and the feedback.

    python -m benchmarks.grading                       # the comparison, on every lab
    python -m benchmarks.grading lab01 --all-cells     # with the illustrations run too
    python -m benchmarks.grading lab01 --scale 1000    # time and peak memory as the class grows

Keep the machine otherwise idle.
"""

import argparse
import contextlib
import itertools
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import nbformat
import psutil

from benchmarks import diagnosis
from grader.course import CONFIG_FILE, Course
from grader.demo.synthetic import answered, model_answers
from lib import rubrics

CHECKOUT = Path(__file__).parent.parent
SLIPS = CHECKOUT / "tests/labkit/diagnosis/slips"
# Stock nbgrader finds `alembic` on the PATH.
ENVIRONMENT = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}


def start(course: Path, *arguments: str) -> subprocess.Popen[bytes]:
    with (course / "commands.log").open("ab") as log:
        command = [sys.executable, "-m", *arguments]
        return subprocess.Popen(command, cwd=course, env=ENVIRONMENT, stdout=log, stderr=log)


def finish(course: Path, process: subprocess.Popen[bytes]) -> None:
    if process.wait():
        sys.exit(f"{process.args!r} failed:\n{(course / 'commands.log').read_text()[-3000:]}")


def timed(course: Path, *arguments: str) -> float:
    began = time.perf_counter()
    finish(course, start(course, *arguments))
    return time.perf_counter() - began


def new_course(folder: Path, lab: str, stock: bool = False) -> Path:
    shutil.copytree(CHECKOUT / "source" / lab, folder / "source" / lab)
    if stock:
        (folder / CONFIG_FILE).touch()
        timed(folder, "nbgrader", "generate_assignment", lab)
    else:
        shutil.copy(CHECKOUT / CONFIG_FILE, folder)
        timed(folder, "grader", "release", lab)
    return folder


def unlisted_slips(lab: str) -> list[dict[str, str]]:
    """The synthetic wrong answers that match no known mistake, and so need the full search."""
    listed = {m.message for exercise in rubrics.exercises(lab) for m in exercise.mistakes}
    return [
        {slip["exercise"]: slip["source"]}
        for slip in json.loads((SLIPS / f"{lab}.json").read_bytes())
        if listed.isdisjoint(finding.message for finding in diagnosis.check(slip).findings)
    ]


def submit_class(course: Path, lab: str, size: int) -> list[str]:
    """Synthetic work with saved figures: in turn the model, another right way, and a slip."""
    (path,) = (course / "release" / lab).glob("*.ipynb")
    released = nbformat.read(path, as_version=4)
    source = nbformat.read(course / "source" / lab / path.name, as_version=4)
    for cell, executed in zip(released.cells, source.cells, strict=True):
        # The model's checks would claim that a wrong answer had passed.
        if cell.cell_type == "code" and "labkit.check" not in cell.source:
            cell.outputs = executed.outputs
    others = [a for name, a in rubrics.synthetic_answers(lab).items() if name.startswith("right")]
    groups: list[list[dict[str, str]]] = [[{}], others or [{}], unlisted_slips(lab)]
    kinds = [itertools.cycle(group) for group in groups]
    students = [f"synthetic-{number:04}" for number in range(size)]
    for student, kind in zip(students, itertools.cycle(kinds)):
        answers = model_answers(source) | next(kind)
        signed = {name: f"{text}\n# {student}" for name, text in answers.items()}
        folder = course / "submitted" / student / lab
        folder.mkdir(parents=True)
        (folder / path.name).write_text(nbformat.v4.writes(answered(released, signed)))
    return students


def marks(course: Path, lab: str) -> dict[tuple[str, str], float]:
    with Course.load(course).gradebook() as gradebook:
        return {
            (submission.student_id, grade.name): grade.auto_score
            for submission in gradebook.assignment_submissions(lab)
            for grade in submission.notebooks[0].grades
        }


def assert_same_marks(course: Path, lab: str, expected: dict[tuple[str, str], float]) -> None:
    found = marks(course, lab)
    different = {
        key: (score, expected[key]) for key, score in found.items() if score != expected[key]
    }
    if different or not found:
        sys.exit(f"The marks in {course.name} differ from the first run's: {different}")


def stock_rate(ours: Path, lab: str, sample: list[str]) -> float:
    """Stock nbgrader's seconds a submission, without start-up."""
    course = new_course(ours.with_name("stock"), lab, stock=True)
    for student in sample:
        shutil.copytree(ours / "submitted" / student, course / "submitted" / student)

    def both_commands() -> float:
        return sum(timed(course, "nbgrader", s, lab) for s in ("autograde", "generate_feedback"))

    # The second time, nbgrader skips every submission, which leaves its start-up.
    seconds = both_commands() - both_commands()
    assert_same_marks(course, lab, marks(ours, lab))
    return seconds / len(sample)


def rerun_seconds(course: Path, lab: str) -> float:
    seconds = timed(course, "grader", "grade", lab)
    if "(0 now" not in (course / "commands.log").read_text():
        sys.exit("The rerun graded again. Did the code change during the benchmark?")
    return seconds


def every_cell_seconds(ours: Path, lab: str, sample: list[str], size: int) -> float:
    """Our time for the class with the illustrations run too, from a sample, with start-up."""
    course = ours.with_name("every-cell")
    shutil.copytree(ours, course, ignore=shutil.ignore_patterns("synthetic-*", "gradebook.db"))
    for student in sample:
        shutil.copytree(ours / "submitted" / student, course / "submitted" / student)
    seconds = timed(course, "grader", "grade", lab, "--all-cells")
    assert_same_marks(course, lab, marks(ours, lab))
    start_up = timed(course, "grader", "grade", lab, "--force", "--student", sample[0])
    return start_up + (seconds - start_up) * size / len(sample)


def compare(folder: Path, lab: str, size: int, sample: int, all_cells: bool) -> None:
    ours = new_course(folder / "ours", lab)
    students = submit_class(ours, lab, size)
    times = {lab: timed(ours, "grader", "grade", lab)}
    if all_cells:
        times[f"{lab}, `--all-cells`"] = every_cell_seconds(ours, lab, students[: 3 * sample], size)
    stock = size * stock_rate(ours, lab, students[:sample])
    for label, seconds in times.items():
        print(f"| {label} | {stock:,.0f} | {seconds:.1f} | {stock / seconds:.1f}× |", flush=True)


def scale(folder: Path, lab: str, sizes: Sequence[int]) -> None:
    print(f"\n### {lab}: `grader grade` as the class grows\n")
    print("| submissions | seconds | each | peak MB, main process | peak MB, all | rerun, s |")
    print("|---:|---:|---:|---:|---:|---:|")
    for size in sizes:
        course = new_course(folder / str(size), lab)
        submit_class(course, lab, size)
        began, process = time.perf_counter(), start(course, "grader", "grade", lab)
        main, whole = peak_megabytes(process)
        finish(course, process)
        seconds, rerun = time.perf_counter() - began, rerun_seconds(course, lab)
        memory = f"{main:.0f} | {whole:.0f}"
        print(
            f"| {size} | {seconds:.1f} | {seconds / size:.3f} | {memory} | {rerun:.1f} |",
            flush=True,
        )
        shutil.rmtree(course)


def peak_megabytes(process: subprocess.Popen[bytes]) -> tuple[float, float]:
    """Of the process, and of it with its descendants, counting shared pages once."""
    main, peaks = psutil.Process(process.pid), (0.0, 0.0)
    while process.poll() is None:
        # A process may end while it is being measured.
        with contextlib.suppress(psutil.Error):
            sizes = [
                p.memory_full_info().pss / 2**20 for p in (main, *main.children(recursive=True))
            ]
            peaks = max(peaks[0], sizes[0]), max(peaks[1], sum(sizes))
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(1)
    return peaks


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("labs", nargs="*", default=rubrics.labs(), metavar="LAB")
    parser.add_argument("--size", type=int, default=100, help="submissions in the class")
    parser.add_argument("--sample", type=int, default=3, help="submissions in the run of stock")
    parser.add_argument("--all-cells", action="store_true", help="also time the illustrations")
    parser.add_argument("--scale", type=int, metavar="N", help="grow the class from SIZE to N")
    arguments = parser.parse_args()
    if not arguments.scale:
        print("| lab | stock, seconds | `grader grade`, seconds | ratio |\n|---|--:|--:|--:|")
    for lab in arguments.labs:
        with tempfile.TemporaryDirectory() as folder:
            if arguments.scale:
                scale(Path(folder), lab, [arguments.size, arguments.scale])
            else:
                compare(Path(folder), lab, arguments.size, arguments.sample, arguments.all_cells)


if __name__ == "__main__":
    main()
