"""The `grader` command.

Each subcommand is a module of `grader.commands`, imported only when it is chosen, because
importing nbgrader takes seconds. Its `run` takes the arguments by name and returns the exit status.
"""

import argparse
import gc
import importlib
import io
import logging
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType

from grader.errors import UserError


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="grader",
        description="Release and grade the labs of the nbgrader course in the current folder.",
        epilog="Exit status: 0 done; 1 something needs the instructor; 2 could not run.",
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    release = commands.add_parser("release", help="make the students' version of the labs")
    release.add_argument("labs", nargs="*", metavar="LAB", help="default: every lab")
    release.add_argument(
        "--check", action="store_true", help="change nothing; fail if a file is out of date"
    )

    grade = commands.add_parser("grade", help="grade what has changed and write the feedback")
    grade.add_argument("lab", metavar="LAB")
    grade.add_argument("--student", metavar="ID", help="only this student")
    grade.add_argument("--force", action="store_true", help="also regrade what has not changed")
    grade.add_argument("--all-cells", action="store_true", help="also run the illustrations")
    grade.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")

    import_ = commands.add_parser("import", help="put an LMS's download into submitted/")
    import_.add_argument("lab", metavar="LAB")
    import_.add_argument("download", type=Path, metavar="ZIP")
    import_.add_argument(
        "--roster", type=Path, metavar="CSV", help="a roster, Canvas gradebook or Moodle worksheet"
    )

    export = commands.add_parser("export", help="write the marks and pack the feedback")
    export.add_argument("lab", nargs="?", metavar="LAB", help="default: a column for every lab")
    export.add_argument("-o", "--output", type=Path, metavar="CSV", required=True)
    export.add_argument(
        "--into", type=Path, metavar="CSV", help="a Canvas gradebook or Moodle worksheet to fill in"
    )
    export.add_argument("--column", metavar="HEADING", help="the lab's column in that sheet")
    export.add_argument("--student", metavar="ID", help="only this student")

    due = commands.add_parser("due", help="show or set a lab's due date")
    due.add_argument("lab", metavar="LAB")
    due.add_argument("when", nargs="?", metavar="WHEN", help='such as "2027-04-30 17:00"')

    extend = commands.add_parser("extend", help="give a student more time")
    extend.add_argument("lab", metavar="LAB")
    extend.add_argument("student", metavar="ID")
    extend.add_argument("days", type=float, metavar="DAYS", help="after the due date; 0 withdraws")

    report = commands.add_parser("report", help="write a page on how the class did")
    report.add_argument("lab", metavar="LAB")

    gradescope = commands.add_parser("gradescope", help="build a lab's autograder for Gradescope")
    gradescope.add_argument("lab", metavar="LAB")
    job = gradescope.add_mutually_exclusive_group(required=True)
    job.add_argument("-o", "--output", type=Path, metavar="ZIP")
    job.add_argument("--run", action="store_true", help="on Gradescope: grade the submission")

    new = commands.add_parser("new", help="add a small working lab to edit")
    new.add_argument("lab", metavar="LAB")

    init = commands.add_parser("init", help="make a new course with all the labs")
    init.add_argument("folder", type=Path, metavar="DIR")

    demo = commands.add_parser("demo", help="grade a synthetic class in a scratch course")
    demo.add_argument("folder", type=Path, nargs="?", default="demo", metavar="DIR")
    demo.add_argument("--lab", metavar="LAB", help="default: the first")

    return parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = vars(build_parser().parse_args(argv))
    logging.basicConfig(format="%(message)s")
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A name that the terminal cannot show must not cut the summary short.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        command = _load(arguments.pop("command"))
        return command.run(**arguments)
    except (UserError, OSError) as error:
        print(f"grader: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("\ngrader: interrupted. Run the same command again to finish.", file=sys.stderr)
        return 128 + signal.SIGINT


def _load(command: str) -> ModuleType:
    """Import a subcommand, which is most of the time that a small job takes."""
    # jsonschema can do without this parser of IRIs, and building it is half of the wait.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    gc.disable()
    try:
        return importlib.import_module(f"grader.commands.{command}")
    finally:
        gc.freeze()
        gc.enable()
