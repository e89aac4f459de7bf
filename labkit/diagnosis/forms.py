"""The forms in which a result may be a sum: a posterior scale, for one, is a sum once inverted."""

import numpy as np

from labkit.findings import Array

FORMS = ("plain", "inverse", "log")


def in_form(form: str, value: Array, axes: int | None = None) -> Array:
    """A value in a form, with nan where it has none. In a stack, each value has `axes` axes."""
    if form == "plain":
        return value
    if form == "log":
        return np.log(np.abs(value))
    result = np.full_like(value, np.nan)
    if (value.ndim if axes is None else axes) >= 2 and value.shape[-1] == value.shape[-2]:
        regular = np.abs(np.linalg.det(np.nan_to_num(value, posinf=0, neginf=0))) > 1e-200
        regular &= np.isfinite(value).all(axis=(-2, -1))
        result[regular] = np.linalg.inv(value[regular])
    return result
