"""Answer the judge's requests until the process is killed."""

import base64
import builtins
import marshal
import os
import pickle
import socket
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module, invalidate_caches
from typing import Any, NoReturn

from grader.running.boundary import generators
from grader.running.boundary.channel import Channel
from grader.running.boundary.errors import Unsupported
from grader.running.boundary.kinds import is_mutable_data, refill
from grader.running.boundary.peer import Peer
from grader.running.settings import Settings
from grader.running.student.outputs import Printer, Stream
from grader.running.student.shell import Shell

SEED = 1_234_567
CALL_CHARACTERS = 2**20  # what one call may print for a test that captures it
CALL_WARNINGS = 10


class Server(Peer):
    def __init__(self, connection: socket.socket, shell: Shell, settings: Settings) -> None:
        super().__init__(Channel(connection))
        self._shell, self._settings = shell, settings
        self._names = shell.user_ns
        self._printer = Printer(self.event)
        self._lent: dict[int, Any] = {}
        self._probes: dict[str, dict[str, Any]] = {}
        self._copies: list[tuple[Any, bytes]] = []
        self._unpatched: dict[tuple[str, str], Any] = {}
        self._seeded: dict[str, Any] = {}
        self._process = os.getpid()
        self.operations |= {
            "run": self._run,
            "names": lambda: list(self._names),
            "lookup": self._lookup,
            "assign": self._names.__setitem__,
            "forget": lambda name: self._names.pop(name, self) is not self,
            "lend": self._lend,
            "refill": lambda slot, value: refill(self._lent[slot], value),
            "import": self._import,
            "patch": self._patch,
            "seed": self._seed,
            "load probes": self._load_probes,
            "probe": lambda module, name, *args: self._probes[module][name](*args),
        }

    def serve(self) -> NoReturn:
        sys.stdout, sys.stderr = (Stream(name, self._printer) for name in ("stdout", "stderr"))
        self._shell.display_pub.on_display = self._display
        generators.seed_all(SEED)
        while True:
            self.attend(*self.receive())

    @contextmanager
    def decoding(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if not isinstance(error, MemoryError):
                self.event("puzzled", repr(error))
            raise

    def perform(self, operation: Callable[..., Any], args: tuple[Any, ...]) -> Any:
        self._printer.room = CALL_CHARACTERS
        try:
            if operation == self._run:
                return operation(*args)
            return self._with_warnings(operation, args)
        except Unsupported as reason:
            self.event("doubt", str(reason))
            raise
        finally:
            if os.getpid() != self._process:
                os._exit(0)  # the student's code forked, and this copy came back
            self._printer.flush()
            self._report_side_effects()

    def send(self, tree: Any, chunks: list[bytes]) -> None:
        if os.getpid() == self._process:
            super().send(tree, chunks)

    def resolve(self, form: str, *details: Any) -> Any:
        """The judge is trusted, so it may send more than it would accept."""
        if form == "module":
            return import_module(details[0])
        if form == "pickled":
            value = pickle.loads(base64.b64decode(details[0]))
            self._copies.append((value, pickle.dumps(value)))
            return value
        return super().resolve(form, *details)

    def _with_warnings(self, operation: Callable[..., Any], args: tuple[Any, ...]) -> Any:
        with warnings.catch_warnings(record=True, action="default") as caught:
            try:
                return operation(*args)
            finally:
                for warning in caught[:CALL_WARNINGS]:
                    self.event("warning", warning.category, str(warning.message))

    def _report_side_effects(self) -> None:
        copies, self._copies = self._copies, []
        for value, before in copies:
            if pickle.dumps(value) != before:
                self.event("doubt", f"a {type(value).__name__} was changed, but it was only a copy")
        if self._seeded:
            now = generators.states()
            for library in [k for k, state in self._seeded.items() if now[k] != state]:
                del self._seeded[library]
                self.event("drew", library)

    def _run(self, filename: str, source: str, count: int | None, draw: bool) -> None:
        self._printer.room = self._settings.output_characters + 1
        formatter: Any = self._shell.display_formatter
        formatter.active_types = formatter.format_types if draw else ["text/plain"]
        invalidate_caches()
        self._shell.run_statements(filename, source, count, self._announce)

    def _announce(self, statement: int) -> None:
        self._printer.flush()
        self.event("statement", statement)

    def _display(self, data: dict[str, Any]) -> None:
        self._printer.flush()
        if isinstance(picture := data.get("image/png"), bytes):
            data = data | {"image/png": base64.b64encode(picture).decode()}
        self.event("display", {key: text for key, text in data.items() if type(text) is str})

    def _lookup(self, name: str) -> Any:
        if name not in self._names:
            raise NameError(name)
        return self._names[name]

    def _lend(self, free: int, operation: str, *args: Any) -> tuple[Any, int | None]:
        """A value and, if the student's code holds it too, a slot for changes to its copy."""
        value = self.operations[operation](*args)
        if not is_mutable_data(value) or sys.getrefcount(value) <= _references_to_a_local():
            return value, None
        slot = next((slot for slot, lent in self._lent.items() if lent is value), free)
        self._lent[slot] = value
        return value, slot

    def _import(self, name: str, members: Any) -> Any:
        invalidate_caches()
        return builtins.__import__(name, fromlist=members)

    def _patch(self, module: str, name: str, *replacement: Any) -> None:
        """Replace a module's attribute or, with no replacement, put the original back."""
        owner = import_module(module)
        original = self._unpatched.setdefault((module, name), getattr(owner, name, None))
        setattr(owner, name, *(replacement or [original]))
        if module == "builtins" and name in ("input", "print", "open"):
            setattr(builtins, name, getattr(owner, name))  # for the student's modules too

    def _seed(self, library: str, state: Any) -> None:
        generators.restore(library, state)
        self._seeded[library] = state

    def _load_probes(self, module: str, code: bytes) -> None:
        private = type(sys)(f"probes of {module}")
        sys.modules[private.__name__] = private
        exec(marshal.loads(code), vars(private))
        self._probes[module] = vars(private)


def _references_to_a_local() -> int:
    value = object()
    return sys.getrefcount(value)
