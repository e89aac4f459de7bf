"""Printed text, cut as it is produced and sent on in batches."""

import io
import os
import sys
import traceback
from collections.abc import Callable
from threading import get_ident
from time import monotonic
from typing import Any

FLUSH_SECONDS = 0.05


class Printer:
    def __init__(self, send: Callable[..., None]) -> None:
        self.room = 0
        self.testing = False  # if so, only what the test itself writes is kept
        self.given_files: set[str] = set()
        self._send = send
        self._pending: list[tuple[str, list[str]]] = []
        self._flushed = 0.0
        self._thread, self._folder = get_ident(), os.getcwd()

    def write(self, stream: str, text: str) -> None:
        if not text or (self.testing and not self._comes_from_the_test()):
            return
        if self.testing and stream == "stderr":
            self._send("complaint")
        elif self.room > 0:
            if not self._pending or self._pending[-1][0] != stream:
                self._pending.append((stream, []))
            self._pending[-1][1].append(text[: self.room])
            self.room -= len(text)
            # What a cell printed should arrive even if the cell never ends.
            due = self.room <= 0 or monotonic() - self._flushed > FLUSH_SECONDS
            if due and get_ident() == self._thread:
                self.flush()

    def flush(self) -> None:
        pending, self._pending = self._pending, []
        for stream, pieces in pending:
            self._send("print", stream, "".join(pieces))
            self._flushed = monotonic()

    def _comes_from_the_test(self) -> bool:
        """Whether the test is writing, with no warning and none of the student's code between."""
        for frame, _ in traceback.walk_stack(sys._getframe()):
            file = frame.f_code.co_filename
            if file.startswith("<test"):
                return True
            library = os.path.isabs(file) and not file.startswith(self._folder)
            given = file.startswith(("<given", "<frozen")) or file in self.given_files
            if not (library or given) or frame.f_code.co_name.startswith("_showwarnmsg"):
                break
        return False


class Stream(io.TextIOBase):
    encoding = "utf-8"

    def __init__(self, name: str, printer: Printer) -> None:
        self.name = name
        self._printer = printer

    def write(self, text: Any) -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text).__name__}")
        self._printer.write(self.name, text)
        return len(text)

    def writable(self) -> bool:
        return True

    def close(self) -> None:
        """Later cells still have to print."""
