"""pandas objects as copied values."""

from typing import Any

import numpy as np
import pandas as pd

from grader.running.boundary.arrays import build_array, split_array
from grader.running.boundary.kinds import Kind


def _split_values(values: Any) -> tuple[Any, ...]:
    dtype = values.dtype
    if isinstance(dtype, np.dtype):
        return "numpy", split_array(values)
    if isinstance(dtype, pd.CategoricalDtype):
        return "category", split_array(values.array.codes), dtype.categories, dtype.ordered
    return "extension", str(dtype), tuple(values)


def _build_values(form: str, *parts: Any) -> pd.Series:
    if form == "numpy":
        array = build_array(parts[0])
        return pd.Series(array, dtype=array.dtype, copy=True)
    if form == "category":
        return pd.Series(pd.Categorical.from_codes(build_array(parts[0]), parts[1], parts[2]))
    return pd.Series(list(parts[1]), dtype=parts[0])


def _split_index(index: Any) -> tuple[Any, ...]:
    if isinstance(index, pd.RangeIndex):
        return "range", index.name, index.start, index.stop, index.step
    if isinstance(index, pd.MultiIndex):
        return "multi", *(_split_index(index.get_level_values(i)) for i in range(index.nlevels))
    frequency = index.freqstr if isinstance(index, pd.DatetimeIndex | pd.TimedeltaIndex) else None
    return "plain", index.name, _split_values(index), frequency


def _build_index(parts: Any) -> Any:
    form, *rest = parts
    if form == "range":
        return pd.RangeIndex(*rest[1:4], name=rest[0])
    if form == "multi":
        return pd.MultiIndex.from_arrays([_build_index(level) for level in rest])
    values = _build_values(*rest[1])
    index = pd.Index(values, dtype=values.dtype, name=rest[0], tupleize_cols=False)
    return type(index)(index, freq=rest[2]) if rest[2] else index


def _split_series(series: pd.Series) -> list[Any]:
    return [_split_values(series), _split_index(series.index), series.name]


def _build_series(parts: list[Any]) -> pd.Series:
    series = _build_values(*parts[0]).set_axis(_build_index(parts[1]))
    series.name = parts[2]
    return series


def _split_frame(frame: pd.DataFrame) -> list[Any]:
    columns = (_split_values(column) for _, column in frame.items())
    return [_split_index(frame.index), _split_index(frame.columns), *columns]


def _build_frame(parts: list[Any]) -> pd.DataFrame:
    index, labels = map(_build_index, parts[:2])
    columns = {i: _build_values(*column) for i, column in enumerate(parts[2:])}
    frame = pd.DataFrame(columns).set_axis(index) if columns else pd.DataFrame(index=index)
    return frame.set_axis(labels, axis="columns")


def _split_timestamp(value: pd.Timestamp) -> list[Any]:
    return [value.to_datetime64(), value.tz and str(value.tz)]


def _build_timestamp(parts: list[Any]) -> pd.Timestamp:
    moment, zone = parts
    return pd.Timestamp(moment, tz="UTC").tz_convert(zone) if zone else pd.Timestamp(moment)


def _refill(target: Any, source: Any) -> None:
    target.__init__(source)


KINDS = [
    Kind("pandas.DataFrame", pd.DataFrame, _split_frame, _build_frame, _refill),
    Kind("pandas.Series", pd.Series, _split_series, _build_series, _refill),
    Kind("pandas.Index", pd.Index, _split_index, _build_index, subclasses=True),
    Kind("pandas.Timestamp", pd.Timestamp, _split_timestamp, _build_timestamp),
    Kind("pandas.Timedelta", pd.Timedelta, lambda v: [v.asm8], lambda p: pd.Timedelta(p[0])),
    Kind("pandas.Period", pd.Period, lambda v: [str(v), v.freqstr], lambda p: pd.Period(*p)),
    Kind(
        "pandas.Interval",
        pd.Interval,
        lambda value: [value.left, value.right, value.closed],
        lambda parts: pd.Interval(*parts),
    ),
    Kind("pandas.NA", type(pd.NA), lambda _: [], lambda _: pd.NA),
    Kind("pandas.NaT", type(pd.NaT), lambda _: [], lambda _: pd.NaT),
]
