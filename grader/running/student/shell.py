"""An IPython shell that runs a cell one statement at a time, as Jupyter would run it whole."""

import ast
import asyncio
import inspect
import subprocess
import sys
from collections.abc import Callable
from typing import Any

from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import InteractiveShell
from IPython.display import display
from traitlets.config import Config

from grader.running.cells import remember_source, shows_last_value


class Publisher(DisplayPublisher):
    on_display: Callable[[dict[str, Any]], None] = staticmethod(lambda data: None)

    def publish(self, data: dict[str, Any], *_: Any, **__: Any) -> None:
        self.on_display(data)

    def clear_output(self, wait: bool = False) -> None:
        """Nothing is taken back: the limit on output holds for all that a cell shows."""


class Shell(InteractiveShell):
    def run_statements(
        self, filename: str, source: str, count: int | None, announce: Callable[[int], None]
    ) -> None:
        """Run the first `count` statements, or all, announcing each before it starts."""
        source = self.transform_cell(source)
        remember_source(filename, source)
        statements = self.compile.ast_parse(source, filename).body
        self.events.trigger("pre_execute")
        try:
            for number, statement in enumerate(statements[:count]):
                announce(number)
                if statement is statements[-1] and shows_last_value(statement, source):
                    assert isinstance(statement, ast.Expr)
                    value = self._run(ast.Expression(statement.value), filename, "eval")
                    if value is not None:
                        self.user_ns["_"] = value
                        display(value)
                else:
                    self._run(ast.Module([statement], []), filename, "exec")
            announce(len(statements[:count]))
        finally:
            self.events.trigger("post_execute")

    def _run(self, tree: Any, filename: str, mode: str) -> Any:
        with self.compile.extra_flags(ast.PyCF_ALLOW_TOP_LEVEL_AWAIT):
            code = self.compile(tree, filename, mode)
        value = eval(code, self.user_ns)
        return asyncio.run(value) if code.co_flags & inspect.CO_COROUTINE else value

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

    def ask_exit(self) -> None:
        raise SystemExit

    def enable_gui(self, gui: Any = None) -> None:
        """There is no screen."""

    def showtraceback(self, *_: Any, **__: Any) -> None:
        """For errors that IPython catches itself, such as a figure's that cannot be drawn."""
        error = sys.exception()
        print(f"{type(error).__name__}: {error}", file=sys.stderr)


def make_shell(folder: str) -> Shell:
    config = Config({"HistoryManager": {"enabled": False}})
    shell = Shell.instance(config=config, ipython_dir=folder, display_pub_class=Publisher)
    shell.builtin_trap.activate()
    for name in ("pip", "conda", "mamba", "micromamba", "uv"):
        shell.register_magic_function(_decline_to_install, magic_name=name)
    shell.register_magic_function(_keep_inline_figures, magic_name="matplotlib")
    return shell


def _decline_to_install(line: str) -> None:
    print("Packages are not installed during grading.")


def _keep_inline_figures(line: str) -> None:
    """Whichever backend a cell asks for, its figures become pictures."""
