"""The surroundings in which a function is tried. Each is undone afterwards."""

import contextlib
import io
import random
import sys
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

from labkit.probes.notebook import Namespace

MOST_PRINTED = 2000


class Printed(io.StringIO):
    """The first characters that a function prints."""

    def __init__(self, limit: int) -> None:
        super().__init__()
        self.limit = limit

    def write(self, text: str) -> int:
        super().write(text[: max(self.limit - self.tell(), 0)])
        return len(text)

    def print(self, *values: Any, **options: Any) -> None:
        # Formatting an array can take longer than computing it.
        if self.tell() < self.limit:
            print(*values, **options)


@contextlib.contextmanager
def quiet(namespace: Namespace | None = None, keep: int = 0) -> Iterator[Printed]:
    """Silence warnings and printing, but keep the first `keep` characters."""
    printed, namespace = Printed(keep), namespace or {}
    names: dict[str, Any] = {} if "print" in namespace else {"print": printed.print}
    # IPython's own would shut the kernel down.
    for name in ("exit", "quit"):
        if type(namespace.get(name)).__name__.endswith("ExitAutocall"):
            names[name] = sys.exit
    with (
        rebound(namespace, names),
        contextlib.redirect_stdout(printed),
        contextlib.redirect_stderr(printed),
        warnings.catch_warnings(action="ignore"),
        np.errstate(all="ignore"),
    ):
        yield printed


@contextlib.contextmanager
def rebound(namespace: Namespace, names: dict[str, Any]) -> Iterator[None]:
    """Give some of a namespace's names other values."""
    saved = {name: namespace[name] for name in names if name in namespace}
    try:
        namespace.update(names)
        yield
    finally:
        for name in names.keys() - saved.keys():
            namespace.pop(name, None)
        namespace.update(saved)


@contextlib.contextmanager
def replaced(owner: Any, name: str, value: Any) -> Iterator[None]:
    """Give a class or a module another attribute."""
    saved = dict(vars(owner))
    try:
        setattr(owner, name, value)
        yield
    finally:
        if name in saved:
            setattr(owner, name, saved[name])
        elif name in vars(owner):
            delattr(owner, name)


@contextlib.contextmanager
def seeded(tensors: bool, seed: int = 0) -> Iterator[None]:
    """Make the global generators repeatable, and give the notebook its own states back."""
    legacy = np.random.mtrand._rand
    with contextlib.ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        stack.callback(legacy.set_state, legacy.get_state())
        random.seed(seed)
        legacy.seed(seed)
        if tensors:
            import torch

            stack.callback(torch.set_rng_state, torch.get_rng_state())
            torch.default_generator.manual_seed(seed)
            # On a busy machine, threads that wait for each other slow small calls fiftyfold.
            if (threads := torch.get_num_threads()) > 1:
                stack.callback(torch.set_num_threads, threads)
                torch.set_num_threads(1)
        yield


@contextlib.contextmanager
def default_dtype(dtype: type, tensors: bool) -> Iterator[None]:
    """Have torch make new tensors like the arguments, whatever this process is set to."""
    with contextlib.ExitStack() as stack:
        if tensors:
            import torch

            stack.callback(torch.set_default_dtype, torch.get_default_dtype())
            torch.set_default_dtype(getattr(torch, dtype.__name__))
        yield
