"""The `grader` command.

Each subcommand is a module of `grader.commands`, imported only when it is chosen, because
importing nbgrader takes seconds. Its `run` takes the arguments by name and returns the exit status.
"""

import argparse
import importlib
import logging
import signal
import sys
from collections.abc import Sequence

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

    return parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = vars(build_parser().parse_args(argv))
    logging.basicConfig(format="%(message)s")
    try:
        command = importlib.import_module(f"grader.commands.{arguments.pop('command')}")
        return command.run(**arguments)
    except (UserError, OSError) as error:
        print(f"grader: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("\ngrader: interrupted. Run the same command again to finish.", file=sys.stderr)
        return 128 + signal.SIGINT
