"""Time everything that a student or an instructor waits for. Keep the machine otherwise idle."""

import contextlib
import json
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable
from pathlib import Path

import nbclient
import nbformat

from benchmarks.grading import CHECKOUT, submit_class, timed
from lib import rubrics

CLASS_SIZES = (5, 300)

# Run in the finished notebook's kernel: each check again, then each slider moved by one step.
INTERACTIONS = """
import gc, json, timeit, ipywidgets, labkit

def moved(control):
    control.value += control.step if control.value < control.max else -control.step

checks = [timeit.timeit(lambda: labkit.check(f), number=1) for f in [{functions}]]
kinds = (ipywidgets.IntSlider, ipywidgets.FloatSlider)
controls = [thing for thing in gc.get_objects() if type(thing) in kinds]
moves = [timeit.timeit(lambda: moved(control), number=1) for control in controls]
print(json.dumps([max(checks), max(moves, default=None)]))
"""


def seconds(action: Callable[[], object]) -> float:
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def lab_waits(lab: str) -> list[float | None]:
    """The whole notebook with its kernel's start, its slowest check and its slowest slider."""
    [path] = (CHECKOUT / "source" / lab).glob("*.ipynb")
    notebook = nbformat.read(path, as_version=4)
    client = nbclient.NotebookClient(notebook, resources={"metadata": {"path": str(path.parent)}})
    whole = seconds(client.execute)
    functions = ", ".join(exercise.name for exercise in rubrics.exercises(lab))
    notebook.cells.append(nbformat.v4.new_code_cell(INTERACTIONS.format(functions=functions)))
    client.execute()
    return [whole, *json.loads(notebook.cells[-1].outputs[-1].text)]


def command_waits(folder: Path, size: int) -> dict[str, float]:
    """One lab's commands in a new course, from a zip with a folder for each student."""
    course = folder / "course"
    waits = {"init": timed(folder, "grader", "init", "course")}
    waits["release"] = timed(course, "grader", "release")
    waits["release again"] = timed(course, "grader", "release")
    submit_class(course, "lab01", size)
    uploads = (course / "submitted").rename(folder / "uploads")
    with zipfile.ZipFile(folder / "class.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for path in uploads.glob("*/lab01/*.ipynb"):
            archive.write(path, f"{path.parts[-3]}/{path.name}")
    for name, *arguments in [
        ("import", "import", "lab01", "../class.zip"),
        ("grade", "grade", "lab01"),
        ("grade again", "grade", "lab01"),
        ("export", "export", "lab01", "-o", "marks.csv"),
        ("report", "report", "lab01"),
    ]:
        waits[name] = timed(course, "grader", *arguments)
    return waits


def edited_release(course: Path, lab: str) -> float:
    with (course / "lib/rubrics" / lab / "__init__.py").open("a") as rubric:
        rubric.write("# edited\n")
    return timed(course, "grader", "release", lab)


def row(label: str, values: list[float | None]) -> None:
    cells = " | ".join("none" if value is None else f"{value:.2f}" for value in values)
    print(f"| {label} | {cells} |", flush=True)


def main() -> None:
    print("| seconds | whole notebook | slowest check | slowest slider |\n|---|---:|---:|---:|")
    for lab in rubrics.labs():
        row(lab, lab_waits(lab))

    with contextlib.ExitStack() as stack:
        *folders, scratch = (
            Path(stack.enter_context(tempfile.TemporaryDirectory())) for _ in range(3)
        )
        waits = [command_waits(*pair) for pair in zip(folders, CLASS_SIZES, strict=True)]
        print("\n| seconds | {} students | {} students |\n|---|---:|---:|".format(*CLASS_SIZES))
        for name in waits[0]:
            row(f"`grader {name}`".replace(" again`", "` again"), [wait[name] for wait in waits])

        print("\n| seconds | |\n|---|---:|")
        importing = [sys.executable, "-c", "import labkit"]
        row(
            "`import labkit`, with Python's start",
            [seconds(lambda: subprocess.check_call(importing))],
        )
        for lab in rubrics.labs():
            row(
                f"`grader release {lab}` after an edit",
                [edited_release(folders[0] / "course", lab)],
            )
        row("`grader demo`", [timed(scratch, "grader", "demo")])


if __name__ == "__main__":
    main()
