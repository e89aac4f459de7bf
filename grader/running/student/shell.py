"""An IPython shell that runs a cell one statement at a time, as Jupyter would run it whole."""

import ast
import asyncio
import inspect
import linecache
import re
import subprocess
import sys
from collections.abc import Callable
from types import CodeType
from typing import Any

from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from grader.running.cells import as_python
from grader.running.student.originals import Originals

_EVENTS = asyncio.Runner()
_CELL_MAGIC = re.compile(r"\s*(%%(\w+)(.*))")


class Publisher(DisplayPublisher):
    on_display: Callable[[dict[str, Any]], None] = staticmethod(lambda data: None)

    def publish(self, data: dict[str, Any], *_: Any, **__: Any) -> None:
        self.on_display(data)

    def clear_output(self, wait: bool = False) -> None:
        """Nothing is taken back: the limit on output holds for all that a cell shows."""


class Shell(InteractiveShell):
    originals: Originals
    on_error: Callable[[Any], None] = staticmethod(lambda error: None)

    def as_python(self, source: str) -> str:
        """A cell magic that only watches its cell, or is unknown here, leaves plain statements."""
        if magic := _CELL_MAGIC.match(source):
            only_flags = all(word.startswith("--") for word in magic[3].split())
            watches = magic[2] in ("time", "capture") and only_flags
            if watches or not self.find_cell_magic(magic[2]):
                source = source.replace(magic[1], "", 1)
        return as_python(source, self.transform_cell)

    def remember(self, filename: str, python: str, source: str) -> None:
        """Let `In`, `inspect` and tracebacks find a cell's text."""
        linecache.cache[filename] = (len(python), None, python.splitlines(keepends=True), filename)
        assert self.history_manager
        self.history_manager.store_inputs(self.execution_count, python, source)
        self.execution_count += 1

    def compile_statement(self, tree: Any, mode: str, filename: str) -> CodeType:
        with self.compile.extra_flags(ast.PyCF_ALLOW_TOP_LEVEL_AWAIT):
            return self.compile(tree, filename, mode)

    def evaluate(self, code: CodeType, run: Callable[..., Any] = eval) -> Any:
        """`run` is bound early, since a test may have replaced the builtin."""
        if "asyncio" in code.co_names:
            _EVENTS.get_loop()  # Jupyter always has a loop, and the same one
        value = run(code, self.user_ns)
        return _EVENTS.run(value) if code.co_flags & inspect.CO_COROUTINE else value

    def system(self, command: str) -> None:
        """`!command`, through a pipe: there is no terminal here."""
        with subprocess.Popen(
            self.var_expand(command, depth=1),
            shell=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
        ) as process:
            while process.stdout and (text := process.stdout.read(4096)):
                sys.stdout.write(text)
        self.user_ns["_exit_code"] = process.returncode

    def ask_exit(self) -> None:
        raise SystemExit

    def enable_gui(self, gui: Any = None) -> None:
        """There is no screen."""

    def showtraceback(self, *_: Any, **__: Any) -> None:
        """For errors that IPython catches itself, such as a figure's that cannot be drawn."""
        self.on_error(sys.exception())


def make_shell(folder: str) -> Shell:
    config = Config({"HistoryManager": {"enabled": False}})
    shell = Shell.instance(config=config, ipython_dir=folder, display_pub_class=Publisher)
    shell.builtin_trap.activate()
    shell.originals = Originals(shell.user_ns)
    for name in ("pip", "conda", "mamba", "micromamba", "uv"):
        shell.register_magic_function(_decline_to_install, magic_name=name)
    shell.register_magic_function(_keep_inline_figures, magic_name="matplotlib")
    return shell


def _decline_to_install(line: str) -> None:
    print("Packages are not installed during grading.")


def _keep_inline_figures(line: str) -> None:
    """Whichever backend a cell asks for, its figures become pictures."""
