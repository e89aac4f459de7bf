"""One end of the conversation. Either end may make a request while it is answering one.

A message is ["request", operation, arguments], ["event", details],
["return", changes, value] or ["raise", changes, [error, arguments, frames]].
"""

import builtins
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager
from copy import copy, deepcopy
from threading import RLock
from traceback import walk_tb
from typing import Any

from grader.running.boundary.channel import Channel, TooLarge
from grader.running.boundary.codec import Decoder, Encoder
from grader.running.boundary.errors import Fault, Stopped
from grader.running.boundary.handles import OPERATORS
from grader.running.boundary.references import References

MAX_FRAMES = 40
Frame = tuple[str, int, str]  # file, line, function


def frames_of(error: BaseException) -> list[Frame]:
    steps = list(walk_tb(error.__traceback__))[-MAX_FRAMES:]
    return [(frame.f_code.co_filename, line or 0, frame.f_code.co_name) for frame, line in steps]


def _operate(target: Any, name: str, args: tuple[Any, ...], keywords: tuple[Any, ...]) -> Any:
    if name not in OPERATORS:
        raise TypeError(f"{name} is not an operator")
    if name == "__call__":
        return target(*args, **dict(keywords))
    if not hasattr(type(target), name):
        raise TypeError(f"{type(target).__name__!r} object does not support {name}")
    return getattr(type(target), name)(target, *args)


def _array(target: Any, dtype: Any) -> Any:
    from numpy import asarray

    return asarray(target, dtype)


class Peer(ABC):
    def __init__(self, channel: Channel) -> None:
        self.channel = channel
        self.references = References(self)
        self.operations: dict[str, Callable[..., Any]] = {
            "operate": _operate,
            "getattr": getattr,
            "setattr": setattr,
            "delattr": delattr,
            "array": _array,
            "copy": copy,
            "deepcopy": deepcopy,
        }
        self._turn = RLock()

    def request(self, operation: str, *args: Any) -> Any:
        with self._turn:
            encoder = Encoder(self.refer)
            self.send(["request", operation, encoder.encode(args)], encoder.chunks)
            form, rest, block = self.receive()
            while form not in ("return", "raise"):
                self.attend(form, rest, block)
                form, rest, block = self.receive()
            with self.decoding():
                decoder = Decoder(self.resolve, block, encoder.mutables)
                decoder.apply(rest[0])
                outcome = decoder.decode(rest[1])
                if form == "return":
                    return outcome
                error = self.rebuild_error(*outcome)
        raise error

    def attend(self, form: str, rest: list[Any], block: memoryview) -> None:
        """Deal with a message that is not a reply."""
        request = Decoder(self.resolve, block)
        with self.decoding():
            details = request.decode(rest[-1])
            if form == "event":
                self.on_event(*details)
                return
            operation = self.operations[rest[0]]
        try:
            try:
                self._reply(request, "return", self.perform(operation, details))
            except (Stopped, Fault, TooLarge):
                raise
            except BaseException as error:
                self._reply(request, "raise", self._describe_error(error))
        except TooLarge as excess:
            self._reply(Decoder(self.resolve, block), "raise", (MemoryError, excess.args, []))

    def event(self, *details: Any) -> None:
        encoder = Encoder(self.refer)
        with self._turn:
            self.send(["event", encoder.encode(details)], encoder.chunks)

    def _reply(self, request: Decoder, form: str, value: Any) -> None:
        encoder = Encoder(self.refer, request.mutables)
        self.send([form, request.changes(encoder), encoder.encode(value)], encoder.chunks)

    def _describe_error(self, error: BaseException) -> tuple[Any, ...]:
        if vars(builtins).get(type(error).__name__) is type(error):
            # The arguments that would make it again: an OSError's include its file name.
            return type(error), error.__reduce__()[1], frames_of(error)
        return error, error.args, frames_of(error)

    def rebuild_error(self, error: Any, args: tuple[Any, ...], frames: Any) -> BaseException:
        if type(error) is type and issubclass(error, BaseException):
            try:
                return error(*args)
            except TypeError:
                error = error.__new__(error)
        BaseException.__dict__["args"].__set__(error, args)
        return error

    # What handles call.

    def operate(self, handle: Any, name: str, args: tuple[Any, ...], kwargs: Any) -> Any:
        if name == "__exit__":
            args = (*args[:2], None)  # a traceback leads to the frames of its process
        return self.fetch("operate", handle, name, args, tuple(kwargs.items()))

    def fetch(self, operation: str, *args: Any) -> Any:
        return self.request(operation, *args)

    # What the two ends do differently.

    def refer(self, value: Any) -> Any:
        return self.references.refer(value)

    def resolve(self, form: str, *details: Any) -> Any:
        return self.references.resolve(form, *details)

    def send(self, tree: Any, chunks: list[bytes]) -> None:
        self.channel.send(tree, chunks)

    def receive(self) -> tuple[str, list[Any], memoryview]:
        (form, *rest), block = self.channel.receive()
        return form, rest, block

    @abstractmethod
    def decoding(self) -> AbstractContextManager[None]:
        """Surrounds the rebuilding of whatever the other end sent."""

    def perform(self, operation: Callable[..., Any], args: tuple[Any, ...]) -> Any:
        return operation(*args)

    def on_event(self, *details: Any) -> None:
        raise ValueError("no event is expected")
