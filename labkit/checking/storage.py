"""The file beside a lab's notebook that holds its sheets."""

import base64
import json
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from labkit.checking.sheet import Case, Requirement, Sheet, Signature, Terms, Version
from labkit.findings import Finding
from labkit.rules import Distribution, Ellipse, Satisfies, Statistic, Values

FILE_NAME = "checks.json"
FORMAT = 1

_SHEET_RECORDS = (Case, Requirement, Sheet, Signature, Terms, Version, Finding)
_RULE_RECORDS = (Distribution, Ellipse, Satisfies, Statistic, Values)
_RECORDS = {record.__name__: record for record in _SHEET_RECORDS + _RULE_RECORDS}


def save(sheets: dict[str, Sheet], folder: Path) -> None:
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
        if stored["format"] == FORMAT:
            return dict(_decode(stored["sheets"]))
    except (ValueError, KeyError, TypeError, zlib.error) as error:
        raise ValueError(f"{path} is damaged. Copy it from the handout again.") from error
    raise ValueError(f"{path} needs a newer labkit. Install the one from the latest handout.")


def _encode(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        data = base64.b64encode(zlib.compress(value.tobytes())).decode()
        return {"$": "array", "type": value.dtype.str, "shape": value.shape, "data": data}
    if isinstance(value, np.generic):
        return value.item()
    if type(value) in _RECORDS.values():
        return {"$": type(value).__name__, **_encode(vars(value))}
    if isinstance(value, dict):
        return {key: _encode(item) for key, item in value.items()}
    if isinstance(value, tuple):
        return {"$": "tuple", "items": _encode(list(value))}
    if isinstance(value, list):
        return [_encode(item) for item in value]
    if value is None or isinstance(value, str | int | float):
        return value
    kind = type(value).__name__
    if hasattr(value, "wrong_parts"):
        raise ValueError(
            f"The rule `{kind}` cannot reach the self-check, because {FILE_NAME} carries no code "
            "of the rubric's. State what the result must meet with `Satisfies`."
        )
    raise ValueError(
        f"A `{kind}` cannot go into {FILE_NAME}. Use numbers, strings and numpy arrays, or lists, "
        "tuples and dicts of them. With `tensors=True`, students get the arrays as tensors."
    )


def _decode(value: Any) -> Any:
    if isinstance(value, list):
        return [_decode(item) for item in value]
    if not isinstance(value, dict):
        return value
    fields = {key: _decode(item) for key, item in value.items()}
    match fields.pop("$", None):
        case None:
            return fields
        case "tuple":
            return tuple(fields["items"])
        case "array":
            data = zlib.decompress(base64.b64decode(fields["data"]))
            return np.frombuffer(data, fields["type"]).reshape(fields["shape"])
        case record:
            # Format 1 had tables of the results of earlier exercises.
            fields.pop("given", None)
            return _RECORDS[record](**fields)
