"""`grader grade` beside stock nbgrader, from submitted/ to the gradebook and the feedback.

    python -m benchmarks.grading                 # the comparison, on lab01 and lab04
    python -m benchmarks.grading --scale 1000    # time and peak memory as the class grows

Keep the machine otherwise idle.
"""

import argparse
import contextlib
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import nbformat
import psutil

from grader.course import CONFIG_FILE, Course
from grader.demo.synthetic import answered, model_answers
from lib.rubrics import synthetic_answers

CHECKOUT = Path(__file__).parent.parent
CORES = psutil.cpu_count() or 1
# Stock nbgrader finds `alembic` on the PATH.
ENVIRONMENT = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}


def start(course: Path, *arguments: str) -> subprocess.Popen[bytes]:
    with (course / "commands.log").open("ab") as log:
        command = [sys.executable, "-m", *arguments]
        return subprocess.Popen(command, cwd=course, env=ENVIRONMENT, stdout=log, stderr=log)


def finish(course: Path, process: subprocess.Popen[bytes]) -> None:
    if process.wait():
        sys.exit(f"{process.args!r} failed:\n{(course / 'commands.log').read_text()[-3000:]}")


def timed(courses: Sequence[Path], *arguments: str) -> float:
    """Seconds until a command, started in all of `courses` at once, has finished in all."""
    began = time.perf_counter()
    for course, process in [(course, start(course, *arguments)) for course in courses]:
        finish(course, process)
    return time.perf_counter() - began


def new_course(folder: Path, lab: str, stock: bool = False) -> Path:
    shutil.copytree(CHECKOUT / "source" / lab, folder / "source" / lab)
    if stock:
        (folder / CONFIG_FILE).touch()
        timed([folder], "nbgrader", "generate_assignment", lab)
    else:
        shutil.copy(CHECKOUT / CONFIG_FILE, folder)
        timed([folder], "grader", "release", lab)
    return folder


def submit_class(course: Path, lab: str, size: int) -> list[str]:
    """Distinct synthetic submissions, each with up to two known mistakes and with saved figures."""
    (path,) = (course / "release" / lab).glob("*.ipynb")
    released = nbformat.read(path, as_version=4)
    source = nbformat.read(course / "source" / lab / path.name, as_version=4)
    for cell, executed in zip(released.cells, source.cells, strict=True):
        if cell.cell_type == "code":
            cell.outputs = executed.outputs
    mistakes, rng = list(synthetic_answers(lab).values()), random.Random(0)
    students = [f"synthetic-{number:04}" for number in range(size)]
    for student in students:
        answers = model_answers(source)
        for mistake in rng.sample(mistakes, rng.choice([0, 1, 1, 2])):
            answers |= mistake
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


def stock_rate(ours: Path, lab: str, sample: list[str], processes: int) -> float:
    """Stock nbgrader's seconds a submission, without start-up. Each process has its own course."""
    courses = [ours.with_name(f"stock-{processes}-{n}") for n in range(processes)]
    template = ours.with_name("stock")
    if not template.exists():
        new_course(template, lab, stock=True)
    for n, course in enumerate(courses):
        shutil.copytree(template, course)
        for student in sample[n::processes]:
            shutil.copytree(ours / "submitted" / student, course / "submitted" / student)

    def both_commands() -> float:
        return sum(
            timed(courses, "nbgrader", step, lab) for step in ("autograde", "generate_feedback")
        )

    # The second time, nbgrader skips every submission, which leaves its start-up.
    seconds = both_commands() - both_commands()
    for course in courses:
        assert_same_marks(course, lab, marks(ours, lab))
    return seconds / len(sample)


def rerun_seconds(course: Path, lab: str) -> float:
    seconds = timed([course], "grader", "grade", lab)
    if "(0 now" not in (course / "commands.log").read_text():
        sys.exit("The rerun graded again. Did the code change during the benchmark?")
    return seconds


def every_cell_seconds(ours: Path, lab: str, sample: list[str], size: int) -> float:
    """Our time for the class with the illustrations run too, from a sample, with start-up."""
    course = ours.with_name("every-cell")
    shutil.copytree(ours, course, ignore=shutil.ignore_patterns("synthetic-*", "gradebook.db"))
    for student in sample:
        shutil.copytree(ours / "submitted" / student, course / "submitted" / student)
    seconds = timed([course], "grader", "grade", lab, "--all-cells")
    assert_same_marks(course, lab, marks(ours, lab))
    start_up = timed([course], "grader", "grade", lab, "--force", "--student", sample[0])
    return start_up + (seconds - start_up) * size / len(sample)


def compare(folder: Path, lab: str, size: int, sample: int) -> None:
    ours = new_course(folder / "ours", lab)
    students = submit_class(ours, lab, size)
    first = timed([ours], "grader", "grade", lab)
    rerun = rerun_seconds(ours, lab)
    every_cell = every_cell_seconds(ours, lab, students[: 2 * sample], size)
    stock = size * stock_rate(ours, lab, students[:sample], 1)
    split = size * stock_rate(ours, lab, students[sample : 2 * sample], CORES)

    print(f"\n### {lab}: {size} synthetic submissions, {CORES} cores, identical marks\n")
    print("| command | cells run | timed on | seconds for the class | to stock | to split stock |")
    print("|---|---|---:|---:|---:|---:|")
    for command, cells, timed_on, seconds in [
        ("stock `autograde` and `generate_feedback`, without start-up", "all", sample, stock),
        (f"the same, split over {CORES} processes", "all", sample, split),
        ("`grader grade`, with start-up", "all but illustrations", size, first),
        ("`grader grade --all-cells`, with start-up", "all", 2 * sample, every_cell),
    ]:
        ratios = f"{stock / seconds:.1f}× | {split / seconds:.1f}×"
        print(f"| {command} | {cells} | {timed_on} | {seconds:.1f} | {ratios} |")
    print(
        f"| `grader grade` again, nothing changed | none | {size} | {rerun:.1f} | | |", flush=True
    )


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
    parser.add_argument("labs", nargs="*", default=["lab01", "lab04"], metavar="LAB")
    parser.add_argument("--size", type=int, default=100, help="submissions in the class")
    parser.add_argument(
        "--sample", type=int, default=2 * CORES, help="submissions in a run of stock"
    )
    parser.add_argument("--scale", type=int, metavar="N", help="grow the class from SIZE to N")
    arguments = parser.parse_args()
    if 2 * arguments.sample > arguments.size or arguments.sample % CORES:
        parser.error(f"--sample must be a multiple of {CORES}, and at most half of --size")
    for lab in arguments.labs:
        with tempfile.TemporaryDirectory() as folder:
            if arguments.scale:
                scale(Path(folder), lab, [arguments.size, arguments.scale])
            else:
                compare(Path(folder), lab, arguments.size, arguments.sample)


if __name__ == "__main__":
    main()
