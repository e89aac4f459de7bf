"""Turn arguments into float64 arrays, or raise an error that names the argument."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.linalg import lapack

Array = NDArray[np.float64]

# Loose enough for a matrix that was inverted or built in float32, and far below any typing slip.
TOLERANCE = 1e-5


def shaped(name: str, value: ArrayLike, *shape: int | str) -> Array:
    """Return `value` as an array of this shape, in which a letter stands for any size."""
    try:
        array = np.asarray(value).astype(np.float64, casting="same_kind", copy=False)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be an array of real numbers") from error
    if shape and array.shape != shape:
        pairs = zip(shape, array.shape, strict=False)
        if array.ndim != len(shape) or any(
            want != got and type(want) is int for want, got in pairs
        ):
            wanted = str(shape).replace("'", "")
            raise ValueError(f"{name} must have shape {wanted}, not {array.shape}")
    return array


def finite(name: str, value: ArrayLike, *shape: int | str) -> Array:
    """Like `shaped`, and refuse NaN and infinity."""
    array = shaped(name, value, *shape)
    if not np.isfinite(array).all():
        raise ValueError(f"{name} must be finite, but holds NaN or infinity")
    return array


def positive(name: str, value: ArrayLike, *shape: int | str) -> Array:
    """Like `finite`, and refuse zero and negative entries."""
    array = finite(name, value, *shape)
    if not (array > 0).all():
        raise ValueError(f"{name} must be positive")
    return array


def cholesky(name: str, value: ArrayLike) -> Array:
    """Return the lower Cholesky factor of a symmetric positive definite matrix, (D, D)."""
    matrix = finite(name, value, "D", "D")
    if not 0 < len(matrix) == matrix.shape[1]:
        raise ValueError(f"{name} must have shape (D, D), not {matrix.shape}")
    if not np.allclose(matrix, matrix.T):
        raise ValueError(f"{name} must be symmetric")
    factor, failed = lapack.dpotrf(matrix, lower=True)
    if failed:
        raise ValueError(f"{name} must be positive definite")
    return factor
