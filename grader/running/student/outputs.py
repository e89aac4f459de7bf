"""Printed text, cut as it is produced."""

import io
import os
import sys
import traceback
from collections.abc import Callable
from typing import Any


class Printer:
    def __init__(self, send: Callable[..., None]) -> None:
        self.room = 0
        self.testing = False  # if so, only what the test itself writes is kept
        self.given_files: set[str] = set()
        self._send, self._folder = send, os.getcwd()

    def write(self, stream: str, text: str) -> None:
        if text and self.room > 0 and (not self.testing or self._comes_from_the_test()):
            self._send("print", stream, text[: self.room])
            self.room -= len(text)

    def _comes_from_the_test(self) -> bool:
        """Whether the test is writing, with no warning and none of the student's code between."""
        codes = [frame.f_code for frame, _ in traceback.walk_stack(sys._getframe())]
        while codes and not codes[-1].co_filename.startswith("<test"):
            codes.pop()
        return bool(codes) and not any(
            code.co_name == "_showwarnmsg" or self._is_students(code.co_filename) for code in codes
        )

    def _is_students(self, file: str) -> bool:
        if file.startswith(("<test", "<given", "<frozen")) or file in self.given_files:
            return False
        return file.startswith(self._folder) or not os.path.isabs(file)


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
