"""Find the wrong terms of a Gaussian log-density, however many there are.

Nearly every wrong answer is a + b·q or exp(a + b·q), for some version of q. So we fit a line to
the answer on each probe. Its slope is the weight of the quadratic term. Its intercept splits
into a part that moves with Σ, the determinant term, and a part that moves with D alone, the 2π
term.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from labkit.checking.answer import Answer, Attempt
from labkit.checking.sheet import Terms, Version
from labkit.findings import Array, Finding

TOLERANCE = 2e-5

NOT_LOG = "You return the density, not its log."
HALF_LOGGED = (
    "You take the log of the normaliser only, and multiply it by exp(−q/2). The log applies to "
    "the whole density, and turns that product into a sum."
)
MULTIPLIED = (
    "You multiply the normaliser by the quadratic term. The log of a product is a sum: add the "
    "log of the normaliser to −q/2."
)
RAISED = (
    "You raise the normaliser to the power of the quadratic term. The log-density is a sum: the "
    "log of the normaliser, plus −q/2."
)
SAME_ROWS = "Every row gets the same value. Does your code look at one row only?"
ENTANGLED = (
    "The normaliser scales your quadratic term, when it should only be added to it. Check where "
    "your brackets close."
)
UNLOGGED = "You add the normaliser itself to the quadratic term. It is its log that belongs there."
WEIGHTS_OF_Q = {
    0.5: "Your quadratic term has the wrong sign: the density must fall away from the mean.",
    -1.0: "Your quadratic term lacks its factor ½.",
    1.0: "Your quadratic term has the wrong sign, and lacks its factor ½.",
    -0.25: "Your quadratic term is halved twice.",
}
WEIGHTS_OF_LOG_DET = {
    0.0: "The determinant of Σ is missing from your normaliser.",
    0.5: "The determinant is on the wrong side: a wider Gaussian must have a lower peak.",
    -1.0: "Your determinant lacks its square root, which is a factor ½ on its log.",
    1.0: "The determinant is on the wrong side, and lacks its square root.",
    -0.25: "You take the determinant's square root twice. A Cholesky factor's is already √|Σ|.",
}


@dataclass(frozen=True)
class Slip:
    """A finding, with the probes on which it shows and the row to look at."""

    code: str
    message: str
    shows: Any
    row: int | None = 0


@dataclass(frozen=True)
class Probed:
    """The terms' numbers, on those probes where the answer gave finite numbers."""

    terms: Terms
    usable: Array

    @property
    def dimensions(self) -> Array:
        return self.terms.dimensions[self.usable]

    @property
    def everywhere(self) -> Array:
        return np.ones(len(self.usable), dtype=bool)

    def values(self, version: Version) -> Array:
        return version.values[self.usable]

    def by_dimension(self) -> Iterator[Array]:
        return (self.dimensions == size for size in np.unique(self.dimensions))


def diagnose(answer: Answer) -> list[Finding]:
    terms = answer.sheet.terms
    if terms is None:
        return []
    attempts = answer.attempt(terms.probes)
    rows = terms.quadratic[0].values.shape[1] if terms.quadratic else 1
    outputs = [_per_row(attempt, rows) for attempt in attempts]
    # At D = 1 many wrong shapes happen to be right, so go by the largest probe that ran.
    width = next((len(output) for output in reversed(outputs) if len(output)), 0)
    usable = np.flatnonzero([len(output) >= width > 0 for output in outputs])
    # No line can be fitted through a probe that is alone in its dimension.
    sizes = terms.dimensions[usable]
    usable = usable[np.bincount(sizes)[sizes] > 1]
    # An answer with two columns written into it makes sense in the plane only.
    for chosen in (usable, usable[terms.dimensions[usable] == 2]):
        if len(chosen) >= 4:
            probed, y = Probed(terms, chosen), np.array([outputs[i][:width] for i in chosen])
            slips = _whole(probed, y) if width > 1 else _peak(probed, y[:, 0], sure=True)
            if slips := [slip for slip in slips or () if slip.shows.any()]:
                return [_finding(answer, slip, attempts[chosen[slip.shows][0]]) for slip in slips]
    return []


def _per_row(attempt: Attempt, rows: int) -> Array:
    """One number for each row; or, from an odd shape, the value at the mean; or nothing."""
    output = attempt.reading["result"] if attempt.reading else np.empty(0)
    if output.shape == (rows, rows):
        output = output.diagonal()
    elif output.size != rows:
        at_mean = output[0].ravel() if output.shape[:1] == (rows,) else np.empty(0)
        output = at_mean[:1] if at_mean.size and _close(at_mean, at_mean[0]).all() else np.empty(0)
    return output.ravel() if np.isfinite(output).all() else np.empty(0)


def _whole(probed: Probed, y: Array) -> list[Slip]:
    """The slips in an answer that gives one number for each row."""
    for version in probed.terms.quadratic:
        q = probed.values(version)
        if line := _line(q, y):
            return _sum_form(probed, version, *line)
        if line := _line(q, np.log(np.abs(y))):
            if _close(line[0], 0).all() and _moves_with_sigma(probed, line[1]):
                return [Slip("terms-combined", RAISED, probed.everywhere, row=1)]
            height = np.sign(y[:, 0]) * np.exp(line[0])
            slips = _peak(probed, height, sure=True, exponential=True) or []
            return slips + _quadratic(probed, version, line[1])
    peak = _peak(probed, y[:, 0], sure=False, exponential=bool((y >= 0).all()) or None)
    # A value at the mean that never moves could be any normaliser, multiplied by zero.
    if peak is None or _close(y[:, 0], y[0, 0]).all():
        return []
    if (y == y[:, :1]).all():
        return [*peak, Slip("mismatch", SAME_ROWS, probed.everywhere, row=None)]
    message = (
        "Your quadratic term is not q = (x − μ)ᵀΣ⁻¹(x − μ): the value falls away from the mean "
        "in the wrong way. Check the order and the axes of your products."
    )
    fall = y - y[:, :1] if not peak or peak[0].code != "not-log" else np.log(y / y[:, :1])
    wrong = ~_close(fall, -probed.values(probed.terms.quadratic[0]) / 2).all(axis=1)
    return [*peak, Slip("quadratic-term", message, wrong, row=1)]


def _sum_form(probed: Probed, version: Version, intercept: Array, slope: Array) -> list[Slip]:
    """The slips in an answer of the form intercept + slope·q."""
    if _close(intercept, 0).all() and _moves_with_sigma(probed, slope):
        inside = _peak(probed, -2 * slope, sure=False) or []
        slips = [slip for slip in inside if slip.code != "not-log"]
        weight = np.full_like(slope, -0.5)
        multiplied = Slip("terms-combined", MULTIPLIED, probed.everywhere, row=1)
        return [multiplied, *slips, *_quadratic(probed, version, weight)]
    slips = _peak(probed, intercept, sure=True, exponential=False) or []
    return slips + _quadratic(probed, version, slope)


def _quadratic(probed: Probed, version: Version, slope: Array) -> list[Slip]:
    slips = []
    if version.message:
        right = probed.values(probed.terms.quadratic[0])
        differs = ~_close(probed.values(version), right).all(axis=1)
        slips.append(Slip("quadratic-term", version.message, differs, row=1))
    wrong = ~_close(slope, -0.5)
    named = _named(WEIGHTS_OF_Q, slope)
    if named:
        slips.append(Slip("quadratic-term", named, wrong, row=1))
    elif wrong.any() and not version.message:
        if _moves_with_sigma(probed, slope):
            return [Slip("terms-combined", ENTANGLED, wrong, row=1)]
        size, weight = probed.dimensions[wrong][0], slope[wrong][0]
        message = f"At D = {size}, you multiply the quadratic term by {weight:.4g}, not by −½."
        slips.append(Slip("quadratic-term", message, wrong, row=1))
    return slips


def _peak(
    probed: Probed, peak: Array, sure: bool, exponential: bool | None = None
) -> list[Slip] | None:
    """The slips in the value at the mean, or None if it has no form that we know.

    `exponential` says whether the quadratic term is inside an exp, if that is known. Unless we
    are `sure` that nothing else leaks into this value, only slips with a name are reported.
    """
    as_log = _normaliser(probed, peak, sure)
    as_density = _normaliser(probed, np.log(np.abs(peak)), sure)
    everywhere = probed.everywhere
    # A power of |Σ| reads both as a density and as a log with one log missing; take the first.
    if as_density is not None and (
        exponential or as_log is None or _moves_with_sigma(probed, peak)
    ):
        if exponential is False:
            return [Slip("terms-combined", UNLOGGED, everywhere), *as_density]
        return [Slip("not-log", NOT_LOG, everywhere), *as_density]
    if as_log is not None:
        return (
            [Slip("not-log", HALF_LOGGED, everywhere), *as_log] if exponential and sure else as_log
        )
    if not sure or (exponential is None and probed.terms.quadratic):
        return None
    message = "Your normaliser depends on Σ in the wrong way. It needs the log of the determinant."
    slip = Slip("determinant-term", message, ~_close(peak, _right_peak(probed)))
    return [Slip("not-log", NOT_LOG, everywhere), slip] if exponential else [slip]


def _right_peak(probed: Probed) -> Array:
    return probed.values(probed.terms.two_pi[0]) - probed.values(probed.terms.determinant[0]) / 2


def _normaliser(probed: Probed, constant: Array, sure: bool) -> list[Slip] | None:
    """The slips in a log-normaliser, or None if it is linear in no version of log|Σ|."""
    for version in probed.terms.determinant:
        size = probed.values(version)
        lines = [
            _line(size[None, same], constant[None, same], flat=True)
            for same in probed.by_dimension()
        ]
        if all(lines):
            rest, weight = np.empty_like(constant), np.empty_like(constant)
            for same, line in zip(probed.by_dimension(), lines, strict=True):
                assert line is not None
                rest[same], weight[same] = line
            return _two_pi(probed, rest, sure) + _determinant(probed, version, weight, sure)
    return None


def _two_pi(probed: Probed, term: Array, sure: bool) -> list[Slip]:
    right, *versions = probed.terms.two_pi
    wrong = ~_close(term, probed.values(right))
    if not wrong.any():
        return []
    # In a single dimension, different slips give the same number.
    for version in versions if np.ptp(probed.dimensions) else ():
        if _close(term, probed.values(version)).all():
            return [Slip("two-pi-term", version.message, wrong)]
    message = (
        f"Your 2π term is wrong: at D = {probed.dimensions[wrong][0]} it adds {term[wrong][0]:.4f} "
        f"to the log, not {probed.values(right)[wrong][0]:.4f}. Check its power and its brackets."
    )
    excess = term - probed.values(right)
    if np.ptp(probed.dimensions) and _close(excess, excess[0]).all():
        message = (
            f"Your normaliser has a stray constant, which adds {excess[0]:.4f} to the log. Check "
            "the brackets round the power of 2π, and where each ½ applies."
        )
    return [Slip("two-pi-term", message, wrong)] if sure else []


def _determinant(probed: Probed, version: Version, weight: Array, sure: bool) -> list[Slip]:
    log_det = probed.values(probed.terms.determinant[0])
    wrong = ~_close(weight * probed.values(version), -log_det / 2)
    if not wrong.any():
        return []
    if message := version.message or _named(WEIGHTS_OF_LOG_DET, weight):
        return [Slip("determinant-term", message, wrong)]
    size = probed.dimensions[wrong][0]
    message = f"At D = {size}, you multiply log|Σ| by {weight[wrong][0]:.4g}, not by −½."
    return [Slip("determinant-term", message, wrong)] if sure else []


def _line(x: Array, y: Array, flat: bool = False) -> tuple[Array, Array] | None:
    """The intercept and slope of each row of y against x, if every row is a straight line."""
    dx, dy = x - x.mean(axis=1, keepdims=True), y - y.mean(axis=1, keepdims=True)
    slope = (dx * dy).sum(axis=1) / (dx * dx).sum(axis=1)
    error = np.abs(dy - slope[:, None] * dx).max(axis=1)
    spread, size = np.ptp(y, axis=1), np.abs(y).max(axis=1)
    straight = (error <= 10 * TOLERANCE * spread + 1e-6 * size + 1e-12).all()
    if not straight or not (flat or (spread > 1e-4 * size).any()):
        return None
    return y.mean(axis=1) - slope * x.mean(axis=1), slope


def _moves_with_sigma(probed: Probed, values: Array) -> bool:
    ratios = (values[same] / values[same][0] for same in probed.by_dimension())
    return not all(_close(ratio, 1).all() for ratio in ratios)


def _named(messages: dict[float, str], weights: Array) -> str:
    return next((text for weight, text in messages.items() if _close(weights, weight).all()), "")


def _close(values: Array, target: Array | float) -> Array:
    return np.isclose(values, target, rtol=TOLERANCE, atol=TOLERANCE)


def _finding(answer: Answer, slip: Slip, attempt: Attempt) -> Finding:
    """The example is the probe cut down to one row, if that row still shows a wrong value."""
    if answer.sheet.rows and slip.row is not None:
        [single] = answer.attempt([answer.with_rows(attempt.case, [slip.row])])
        attempt = single if single.wrong_parts else attempt
    return Finding(slip.code, slip.message, attempt.example())
