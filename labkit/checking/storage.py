"""The file beside a lab's notebook that holds its sheets.

It is JSON, in which `{"$": kind, ...}` stands for a tuple, an array or one of the records below.
"""

import base64
import json
import zlib
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np

from labkit.checking.sheet import Case, Requirement, Sheet, Signature
from labkit.findings import Array, Finding
from labkit.rules import Distribution, Ellipse, Satisfies, Statistic, Values

FILE_NAME = "checks.json"
FORMAT = 2

# A larger array is stored as compressed bytes, which are quicker to read than text.
LARGEST_AS_TEXT = 1000
# Enough for every tolerance. Inputs and constants keep all their digits.
DIGITS = 9

_SHEET_RECORDS = (Case, Requirement, Sheet, Signature, Finding)
_RULE_RECORDS = (Distribution, Ellipse, Satisfies, Statistic, Values)
_RECORDS: dict[str, Any] = {record.__name__: record for record in _SHEET_RECORDS + _RULE_RECORDS}
_ROUNDED_FIELDS = ("readings", "quantiles")
# Format 1 had these records, and some fields, that nothing reads any more.
_RETIRED = ("Terms", "Version")


def save(sheets: dict[str, Sheet], folder: Path) -> None:
    """Raises ValueError, with the reason, for a sheet that holds more than data."""
    text = json.dumps({"format": FORMAT, "sheets": _encode(sheets)}, separators=(",", ":"))
    (folder / FILE_NAME).write_text(text + "\n", encoding="utf-8")


def load(folder: Path) -> dict[str, Sheet]:
    path = folder / FILE_NAME
    if not path.is_file():
        raise FileNotFoundError(
            f"There is no {FILE_NAME} in {folder}. Keep the notebook in the lab's folder, "
            "beside the files that came with it."
        )
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] <= FORMAT:
            return dict(_decode(stored["sheets"]))
    except (ValueError, KeyError, TypeError, zlib.error) as error:
        raise ValueError(f"{path} is damaged. Copy it from the handout again.") from error
    raise ValueError(f"{path} needs a newer labkit. Install the one from the latest handout.")


def _encode(value: Any, rounded: bool = False) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, np.ndarray) and value.dtype.kind in "biufcU":
        return _encode_array(value, rounded)
    if type(value) in _RECORDS.values():
        items = vars(value).items()
        encoded = {name: _encode(item, name in _ROUNDED_FIELDS) for name, item in items}
        return {"$": type(value).__name__, **encoded}
    if isinstance(value, list):
        return [_encode(item, rounded) for item in value]
    if isinstance(value, tuple):
        return {"$": "tuple", "items": _encode(list(value), rounded)}
    if isinstance(value, dict):
        if all(isinstance(key, str) and key != "$" for key in value):
            return {key: _encode(item, rounded) for key, item in value.items()}
        return {"$": "dict", "items": _encode([list(pair) for pair in value.items()], rounded)}
    raise ValueError(_why_not(value))


def _encode_array(array: Array, rounded: bool) -> dict[str, Any]:
    head = {"$": "array", "type": array.dtype.str, "shape": array.shape}
    if array.size > LARGEST_AS_TEXT or array.dtype.kind == "c":
        return head | {"data": base64.b64encode(zlib.compress(array.tobytes())).decode()}
    entries = array.ravel().tolist()
    if rounded and array.dtype.kind == "f":
        entries = [float(f"{entry:.{DIGITS}g}") for entry in entries]
    return head | {"entries": entries}


def _why_not(value: Any) -> str:
    kind = type(value).__name__
    if hasattr(value, "wrong_parts"):
        return (
            f"The rule `{kind}` cannot reach the self-check, because {FILE_NAME} carries no code "
            "of the rubric's. State what the result must meet with `Satisfies`."
        )
    return (
        f"A `{kind}` cannot go into {FILE_NAME}. Use numbers, strings and numpy arrays, or lists, "
        "tuples and dicts of them. With `tensors=True`, students get the arrays as tensors."
    )


def _decode(value: Any) -> Any:
    if isinstance(value, list):
        return [_decode(item) for item in value]
    if not isinstance(value, dict):
        return value
    kind = value.get("$")
    if kind == "array":
        return _decode_array(value)
    if kind in _RETIRED:
        return None
    items = {key: _decode(item) for key, item in value.items()}
    if kind is None:
        return items
    if kind in ("tuple", "dict"):
        return tuple(items["items"]) if kind == "tuple" else dict(items["items"])
    record = _RECORDS[kind]
    return record(**{f.name: items[f.name] for f in fields(record) if f.name in items})


def _decode_array(stored: dict[str, Any]) -> Array:
    if "entries" in stored:
        return np.array(stored["entries"], stored["type"]).reshape(stored["shape"])
    data = zlib.decompress(base64.b64decode(stored["data"]))
    return np.frombuffer(data, stored["type"]).reshape(stored["shape"])
