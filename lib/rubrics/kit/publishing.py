"""Write the self-check's numbers beside a lab's notebook."""

import dataclasses
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from labkit.checking import storage
from labkit.checking.sheet import Sheet


def write_if_changed(sheets: dict[str, Sheet], folder: Path) -> None:
    with suppress(FileNotFoundError, ValueError):
        if _same(storage.load(folder), sheets):
            return
    storage.save(sheets, folder)


def _same(old: Any, new: Any) -> bool:
    """Equal, but for the last digits, which differ from one processor to the next."""
    if dataclasses.is_dataclass(new):
        return type(old) is type(new) and _same(vars(old), vars(new))
    if isinstance(new, dict):
        return _same(list(old.items()), list(new.items())) if isinstance(old, dict) else False
    if isinstance(new, list | tuple):
        return type(old) is type(new) and len(old) == len(new) and all(map(_same, old, new))
    if isinstance(new, np.ndarray | float) and isinstance(old, np.ndarray | float):
        alike = np.shape(old) == np.shape(new)
        return alike and np.allclose(old, new, rtol=1e-7, atol=1e-9, equal_nan=True)
    return not isinstance(old, np.ndarray) and not isinstance(new, np.ndarray) and old == new
