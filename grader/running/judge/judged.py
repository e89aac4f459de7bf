"""Tests that use a hidden package. They run here, and only call the student's functions."""

import ast
import builtins
import io
import sys
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout, suppress
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from types import CodeType
from typing import Any

from grader.running.boundary.errors import Fault, Unsupported
from grader.running.boundary.values import as_number
from grader.running.cells import as_code, parse, seed_generators
from grader.running.jobs import Job
from grader.running.judge.connection import Connection, Error, Remote, is_students
from grader.running.judge.missing import is_local
from grader.running.judge.outline import TestCell
from grader.running.judge.run import CellTrace, Context
from grader.running.judge.watchdog import OverBudget

SEED = 7_654_321


class JudgedTests:
    """A name is the test's own, else the instructor's, else a builtin, and last the student's."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._fallback = _Fallback(context)
        self._globals: dict[str, Any] = {}
        seed_generators(SEED)

    def run(
        self, test: TestCell, marking: Connection, public: Callable[[], Connection]
    ) -> CellTrace:
        trace, complaints = CellTrace(), io.StringIO()
        self._fallback.marking, self._fallback.public = marking, public
        marking.start_cell()
        try:
            with redirect_stdout(trace.printed), redirect_stderr(complaints):
                trace.number = self._execute(test)
        except Unsupported as reason:
            trace.result.unsupported = str(reason)
        except (Fault, OverBudget):
            raise
        except BaseException as error:
            if not (marking.stopped or is_students(error)):
                self._check_for_fault(error)
            trace.errors.append(Error(type(error).__name__, "", []))
        marking.end_cell()
        trace.stop, trace.complained = marking.stopped, bool(complaints.getvalue())
        return trace

    def _execute(self, test: TestCell) -> bool | float | None:
        # Functions of earlier tests keep this dictionary, so it is refilled and not replaced.
        inherited = {name: self._globals[name] for name in test.inherits & self._globals.keys()}
        self._globals.clear()
        self._globals |= {"__name__": "__main__", "__builtins__": self._fallback}
        with warnings.catch_warnings(action="ignore"):
            for statement in self._context.outline.made_by_judge:
                with suppress(ImportError):
                    exec(compile(ast.Module([statement], []), "<given>", "exec"), self._globals)
            self._globals |= inherited
            values = [eval(code, self._globals) for code in _compiled(test.python)]
        return None if type(values[-1]) is Remote else as_number(values[-1])

    def _check_for_fault(self, error: BaseException) -> None:
        frames = (frame for frame, _ in traceback.walk_tb(error.__traceback__))
        packages = {frame.f_globals.get("__name__", "").partition(".")[0] for frame in frames}
        hidden = packages.intersection(self._context.settings.hidden_packages)
        verdict = isinstance(error, AssertionError) or type(error).__name__ == "Failed"  # pytest's
        if isinstance(error, ImportError | MemoryError) or (hidden and not verdict):
            raise Fault(f"A test failed by itself: {describe(error)}")


class _Fallback(dict[str, Any]):
    """The builtins of a judged test. What they lack is looked up in the student's notebook."""

    marking: Connection
    public: Callable[[], Connection]

    def __init__(self, context: Context) -> None:
        super().__init__(
            {k: v for k, v in vars(builtins).items() if k not in context.outline.bound}
        )
        self["__import__"] = self._import
        self._job = context.job

    def __missing__(self, name: str) -> Any:
        value = self.marking.request("lookup", name)
        if type(value) is Remote:
            value.find_unexposed = lambda: self.public().request("lookup", name)
        return value

    def _import(
        self, name: str, scope: Any = None, _: Any = None, members: Any = (), level: int = 0
    ) -> Any:
        """A module of the student's stays in their process."""
        try:
            return builtins.__import__(name, scope, None, members, level)
        except ModuleNotFoundError:
            if not is_local(name, self._job):
                raise
        return self.marking.request("call", __import__, name, fromlist=members)


@contextmanager
def given_folder(job: Job) -> Iterator[None]:
    """Work among the lab's own files. The copies in the student's folder are theirs to change."""
    with TemporaryDirectory() as folder, chdir(folder):
        for name in job.given_files & job.files.keys():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(job.files[name])
        sys.path.append(folder)
        try:
            yield
        finally:
            sys.path.remove(folder)
            if sys.path_importer_cache.pop(folder, None):
                for name, module in list(sys.modules.items()):
                    if str(getattr(module, "__dict__", {}).get("__file__")).startswith(folder):
                        del sys.modules[name]


def describe(error: BaseException) -> str:
    places = traceback.extract_tb(error.__traceback__)[-1:]
    where = "".join(f" ({place.filename}, line {place.lineno})" for place in places)
    return f"{type(error).__name__}: {error}{where}"


@lru_cache(maxsize=512)
def _compiled(python: str) -> list[CodeType]:
    statements = parse(python)
    trees = (as_code(each, each is statements[-1], python) for each in statements)
    return [compile(tree, "<test>", mode) for tree, mode in trees]
