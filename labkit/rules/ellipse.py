"""The rule for points on an ellipse, which may start anywhere and run either way."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from labkit.findings import Array, Finding, show
from labkit.rules.base import Reading, Unreadable, shape_message, unpack
from labkit.rules.values import Values

LARGEST_STEP = np.radians(60)


@dataclass(frozen=True)
class Ellipse:
    """`count` points go once round {x : (x − centre)ᵀ matrix⁻¹ (x − centre) = 1}.

    The parts are "centre", "shape" and "outline". If `judged` names some, the rest are ignored.
    """

    centre: Array
    matrix: Array
    count: int
    judged: tuple[str, ...] = ()

    @property
    def _values(self) -> Values:
        expected = {"centre": self.centre, "shape": self.matrix, "outline": np.array(1.0)}
        return Values(expected, tolerance=1e-3, floor=0.1, judged=self.judged)

    def read(self, output: Any) -> Reading:
        points = unpack(output, ["result"])["result"]
        if points.shape != (self.count, 2):
            raise Unreadable("shape", shape_message("result", points.shape, (self.count, 2)))
        if not np.isfinite(points).all():
            message = "There is nan or inf in your points. Look for the root of a negative number."
            raise Unreadable("mismatch", message)
        centre, matrix = _fit(points)
        x, y = np.linalg.solve(np.linalg.cholesky(matrix), (points - centre).T)
        angles = np.unwrap(np.arctan2(y, x))
        steps = np.abs(np.diff(angles))
        # An open outline stops about one step short of its start, and an arc stops sooner.
        closes = 2 * np.pi - abs(angles[-1] - angles[0]) < 2 * steps.max()
        once_round = closes and steps.max() < LARGEST_STEP and steps.sum() < 2.1 * np.pi
        return {"centre": centre, "shape": matrix, "outline": np.array(float(once_round))}

    def wrong_parts(self, reading: Reading) -> list[str]:
        return self._values.wrong_parts(reading)

    def alike(self, first: Array, second: Array) -> bool:
        return self._values.alike(first, second)

    def explain(self, part: str, reading: Reading) -> Finding:
        if part == "outline":
            message = "Your points do not go once round, in order. A full turn is 2π radians."
            return Finding("outline", message)
        if part == "centre":
            return Finding("centre", "Your ellipse is not centred on the mean.")
        if self.alike(_half_axes(reading[part]), _half_axes(self.matrix)):
            return Finding("tilt", "Your ellipse has the right size, but points the wrong way.")
        return Finding("axes", "The axes of your ellipse have the wrong lengths.")

    def contrast(self, part: str, reading: Reading) -> str:
        if part == "outline":
            return "your points leave a gap, double back or go round again"
        if part == "centre":
            return self._values.contrast(part, {part: reading[part].round(6)})
        return f"your ellipse has {_described(reading[part])}, not {_described(self.matrix)}"


def _fit(points: Array) -> tuple[Array, Array]:
    """The centre and matrix of the ellipse through the points."""
    if 1e-100 < np.ptp(points, axis=0).max() < 1e100:
        origin, unit = points.mean(axis=0), np.ptp(points, axis=0).max()
        x, y = ((points - origin) / unit).T
        design = np.column_stack([x * x, 2 * x * y, y * y, x, y])
        (a, b, c, d, e), _, rank, _ = np.linalg.lstsq(design, np.ones(len(points)), rcond=1e-7)
        on_conic = np.abs(design @ (a, b, c, d, e) - 1).max() < 1e-3
        if rank == 5 and on_conic and a > 0 and a * c - b * b > 1e-9:
            inverse = np.linalg.inv([[a, b], [b, c]])
            shift = -inverse @ (d, e) / 2
            return origin + unit * shift, unit**2 * (1 - shift @ (d, e) / 2) * inverse
    raise Unreadable("mismatch", "Your points do not lie on an ellipse. Plot them to see.")


def _half_axes(matrix: Array) -> Array:
    return np.sqrt(np.linalg.eigvalsh(matrix))[::-1]


def _described(matrix: Array) -> str:
    tilt = np.degrees(np.arctan2(2 * matrix[0, 1], matrix[0, 0] - matrix[1, 1]) / 2)
    axes = _half_axes(matrix).round(3)
    return f"half-axes {show(axes)}" + (f" at {round(tilt) % 180}°" if axes[0] > axes[1] else "")
