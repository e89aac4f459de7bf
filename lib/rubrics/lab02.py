"""Where will the balloon land? From noise to ellipses."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from scipy import stats
from torch import Tensor

import lib
from labkit.findings import Array, Finding
from labkit.rules import Distribution, Ellipse, Statistic
from labkit.rules.distribution import LEVELS
from lib.rubrics.kit import Call, Exercise, Marks, Mistake, covariance, numbers

DRAWS = 3000

UNDERFLOWED = Finding(
    "unstable",
    "Far out, or in many dimensions, your result is lost: a factor of the density leaves the "
    "range of a float before you take its log. Add the logs of the factors.",
)


def noise(rng: Generator) -> Iterator[Call]:
    return (Call({"Z": numbers(rng, *shape)}) for shape in [(3, 2), (2, 3), (4, 1), (1, 5), (7, 4)])


def extreme_noise(rng: Generator) -> Iterator[Call]:
    yield Call({"Z": numbers(rng, 3, 2) + 50}, blame=UNDERFLOWED)
    yield Call({"Z": numbers(rng, 2, 1000)}, blame=UNDERFLOWED)


def by_squared_length(Z: Tensor) -> Any:
    q = (Z**2).sum(dim=1)
    c = -0.5 * Z.shape[1] * math.log(2 * math.pi)
    return c - 0.5 * q


def by_coordinates(Z: Tensor) -> Any:
    return [float(sum(-(z**2 + math.log(math.tau)) / 2 for z in row)) for row in Z.float()]


def by_torch(Z: Tensor) -> Any:
    return torch.distributions.Normal(0, 1).log_prob(Z).sum(dim=1)


standard_normal_log_p = Exercise(
    "standard_normal_log_p",
    reference=lib.standard_normal_log_p,
    marks={
        "right": Marks("right values", noise),
        "robust": Marks("finite far out and in 1,000 dimensions", extreme_noise, needs=("right",)),
    },
    answers=(by_squared_length, by_coordinates),
    mistakes=(
        Mistake(
            "forgets-the-log",
            "not-log",
            "You return the density, not its log.",
            {"return ": "return torch.exp(", "q\n": "q)\n"},
        ),
        Mistake(
            "fixes-d-at-2",
            "two-pi-term",
            "Your 2π term is right only when D = 2. Take D from the shape of `Z`.",
            {"Z.shape[1]": "2"},
        ),
        Mistake(
            "counts-2-pi-once",
            "two-pi-term",
            "Your 2π term is right only when D = 1. Each coordinate brings one of its own.",
            {"Z.shape[1]": "1"},
        ),
        Mistake(
            "counts-rows-for-d",
            "two-pi-term",
            "Your 2π term counts the points, N. It should count the coordinates, D.",
            {"Z.shape[1]": "len(Z)"},
        ),
        Mistake(
            "doubles-the-constant",
            "two-pi-term",
            "Your 2π term lacks its factor ½: the power of 2π is D/2, not D.",
            {"Z.shape[1]": "2 * Z.shape[1]"},
        ),
        Mistake(
            "drops-the-constant",
            "two-pi-term",
            "The 2π term is missing, so your density does not integrate to 1.",
            {"Z.shape[1]": "0"},
        ),
        Mistake(
            "drops-the-half",
            "quadratic-term",
            "Your squared length lacks its factor ½.",
            {"- 0.5 *": "-"},
        ),
        Mistake(
            "adds-the-squares",
            "quadratic-term",
            "Your squared length has the wrong sign: the density must fall away from the origin.",
            {"- 0.5 *": "+ 0.5 *"},
        ),
        Mistake(
            "forgets-to-square",
            "quadratic-term",
            "You use the length of each row, where the density needs its square.",
            {"(Z**2).sum": "Z.norm"},
        ),
        Mistake(
            "squares-the-sum",
            "quadratic-term",
            "You add up each row and then square. Square the entries first.",
            {"(Z**2).sum(dim=1)": "Z.sum(dim=1) ** 2"},
        ),
        Mistake(
            "sums-the-columns",
            "wrong-axis",
            "You add up each column. A point is a row, so add along the other axis.",
            {"dim=1": "dim=0"},
        ),
        Mistake("forgets-the-sum", "shape", edits={".sum(dim=1)": ""}),
        Mistake("logs-the-density", "unstable", edits={"c - 0.5 * q": "(c - 0.5 * q).exp().log()"}),
        Mistake("calls-torch", "banned-call", base=by_torch),
    ),
    hints=(
        "The coordinates are independent, so their log-densities add up along each row.",
        "For a row z with D entries, log p = −(D log 2π + z₁² + … + z_D²)/2.",
        "`Z.shape[1]` is D, and `.sum(dim=1)` adds along each row. For the log of a plain number "
        "use `math.log`, since `torch.log` takes only tensors.",
    ),
    tensors=True,
    banned=("torch.distributions", "scipy.stats"),
)


def eigenvalues_at(rng: Generator, angles: Array) -> Iterator[Call]:
    """Each angle with two unlike eigenvalues, the larger first and second by turns."""
    for turn, angle in enumerate(angles):
        pair = np.append(numbers(rng, low=2.5, high=6), numbers(rng, low=0.2, high=0.8))
        yield Call({"angle": np.array(angle), "eigenvalues": np.roll(pair, turn)})


def tilted(rng: Generator) -> Iterator[Call]:
    return eigenvalues_at(rng, numbers(rng, 4, low=0.3, high=0.7) + np.array([0, 0.6, 1.8, -1.5]))


def by_rotation(angle: Tensor, eigenvalues: Tensor) -> Any:
    cos, sin = torch.cos(angle), torch.sin(angle)
    U = torch.tensor([[cos, -sin], [sin, cos]])
    return U @ torch.diag(eigenvalues) @ U.T


def by_outer_products(angle: Tensor, eigenvalues: Tensor) -> Any:
    along = torch.tensor([math.cos(angle), math.sin(angle)])
    across = torch.tensor([math.sin(angle), -math.cos(angle)])
    return eigenvalues[0] * along.outer(along) + eigenvalues[1] * across.outer(across)


cov_from_eigen = Exercise(
    "cov_from_eigen",
    # Rounded, so that an example shows 0 and not the cosine of π/2 in floating point.
    reference=lambda angle, eigenvalues: lib.cov_from_eigen(angle, eigenvalues).round(12) + 0.0,
    marks={
        "upright": Marks(
            "right at angles 0 and π/2", partial(eigenvalues_at, angles=np.radians([0, 90, 90]))
        ),
        "tilted": Marks("right at any angle", tilted, needs=("upright",)),
    },
    answers=(by_rotation, by_outer_products),
    mistakes=(
        Mistake(
            "turns-clockwise",
            "mirrored",
            "Your matrix is tilted clockwise, not anticlockwise. The directions belong in the "
            "columns of U, and the transpose belongs on the right.",
            {"[[cos, -sin], [sin, cos]]": "[[cos, sin], [-sin, cos]]"},
        ),
        Mistake(
            "drops-the-minus",
            "not-perpendicular",
            "Your two directions are not at right angles: one sine in U needs a minus sign.",
            {"-sin": "sin"},
        ),
        Mistake(
            "takes-the-roots",
            "axis-lengths",
            "Your matrix has √λ for its eigenvalues. The roots stretch the noise; the covariance "
            "holds the variances λ themselves.",
            {"(eigenvalues)": "(eigenvalues.sqrt())"},
        ),
        Mistake(
            "squares-the-eigenvalues",
            "axis-lengths",
            "Your matrix has λ² for its eigenvalues. The λ are variances already.",
            {"(eigenvalues)": "(eigenvalues**2)"},
        ),
        Mistake(
            "swaps-the-eigenvalues",
            "axis-order",
            "Your two variances have changed places. At angle 0, the first eigenvalue lies along "
            "the first axis.",
            {"(eigenvalues)": "(eigenvalues.flip(0))"},
        ),
        Mistake(
            "rotates-first",
            "no-rotation",
            "The angle has no effect on your matrix. Keep diag(λ) between U and its transpose; "
            "side by side, those two cancel.",
            {"U @ torch.diag(eigenvalues) @ U.T": "torch.diag(eigenvalues) @ U @ U.T"},
        ),
        Mistake(
            "sorts-the-eigenvalues",
            "axis-order",
            "You give the angle to the larger eigenvalue. It belongs to the first, large or small.",
            {"(eigenvalues)": "(eigenvalues.sort(descending=True).values)"},
        ),
        Mistake(
            "forgets-the-transpose",
            "transpose-missing",
            "Your product turns twice the same way. One U in it must be transposed.",
            {"U.T": "U"},
        ),
        Mistake(
            "rotates-on-one-side",
            "transpose-missing",
            "Your product has U on the left only. A covariance also needs Uᵀ on the right.",
            {" @ U.T": ""},
        ),
        Mistake(
            "multiplies-entrywise",
            "entrywise-product",
            "You multiply the matrices entry by entry, with `*`. The matrix product is `@`.",
            {"U @ torch": "U * torch", "@ U.T": "* U.T"},
        ),
        Mistake(
            "converts-from-degrees",
            "degrees",
            "You treat the angle as degrees. It is in radians already.",
            {"    cos, sin =": "    angle = angle.deg2rad()\n    cos, sin ="},
        ),
    ),
    hints=(
        "Build the rotation U first. Its columns are where the two coordinate axes end up.",
        "The columns of U are (cos θ, sin θ) and (−sin θ, cos θ), and Σ = U diag(λ) Uᵀ.",
        "`torch.tensor` takes a list of rows. `torch.diag` puts a vector on a diagonal, `@` is the "
        "matrix product, and `.T` transposes.",
    ),
    tensors=True,
)


TWO_DIMENSIONS_ONLY = Finding(
    "two-dimensions-only",
    "Your draws are right in two dimensions, but not in three. Take D from the arguments, and "
    "check that you use the columns of U as eigenvectors: a 2×2 U can equal its own transpose, "
    "and hide that slip.",
)
ONE_DRAW = Finding("same-draws", "All your rows are the same. Each draw needs noise of its own.")
REPEATED = Finding(
    "same-draws", "Two calls give the same draws. Do not set a seed inside your function."
)


def normal_law(mean: Array, cov: Array) -> Distribution:
    """Independent rows from N(mean, cov), as seen along axes and diagonals, and by distance."""
    size = len(mean)
    # Each statistic's mean and variance, by its label and expression.
    normal = {(f"column {i}", f"result[:, {i}]"): (mean[i], cov[i, i]) for i in range(size)}
    for i, j in zip(*np.triu_indices(size, 1), strict=True):
        for word, sign in [("plus", 1), ("minus", -1)]:
            key = f"column {i} {word} column {j}", f"result[:, {i}] + {sign} * result[:, {j}]"
            normal[key] = mean[i] + sign * mean[j], cov[i, i] + cov[j, j] + 2 * sign * cov[i, j]
    key = "the step in column 0 from one draw to the next", "result[1::2, 0] - result[::2, 0]"
    normal[key] = 0, 2 * cov[0, 0]
    distance = Statistic(
        "the Mahalanobis distance",
        "np.linalg.norm((result - mean) @ whiten, axis=1)",
        stats.chi.ppf(LEVELS, size),
    )
    standard = stats.norm.ppf(LEVELS)
    statistics = [Statistic(*key, m + math.sqrt(v) * standard) for key, (m, v) in normal.items()]
    return Distribution(
        {"result": (DRAWS, size)},
        (*statistics, distance),
        conditions={"(result != result[0]).any()": ONE_DRAW},
        constants={"mean": mean, "whiten": np.linalg.cholesky(np.linalg.inv(cov))},
    )


def draws(rng: Generator, cov: Array, blame: Finding | None = None) -> Call:
    # Far from the origin, every misplaced cloud would look like one that forgets the mean.
    mean = numbers(rng, len(cov), low=1.1, high=1.9) * (-1) ** np.arange(len(cov))
    return Call({"n": DRAWS, "mean": mean, "cov": cov}, normal_law(mean, cov), blame=blame)


def uncorrelated(rng: Generator) -> Iterator[Call]:
    # The variances ascend, as eigenvalues do, so that a transposed factor costs no marks here.
    variances = np.append(numbers(rng, low=0.3, high=0.4), numbers(rng, low=3.5, high=5))
    yield draws(rng, np.diag(variances))


def correlated(rng: Generator) -> Iterator[Call]:
    first, second = numbers(rng, low=3.5, high=5), numbers(rng, low=1.5, high=2)
    shared = round(0.75 * math.sqrt(first * second), 1)
    yield draws(rng, np.array([[first, shared], [shared, second]]))


def any_size(rng: Generator) -> Iterator[Call]:
    cov = np.array([[2.0, -1.1, 1.6], [-1.1, 4.0, 0.7], [1.6, 0.7, 3.0]])
    yield draws(rng, cov + np.diag(numbers(rng, 3, low=0.1, high=0.5)), TWO_DIMENSIONS_ONLY)
    inputs = {"mean": numbers(rng, 2), "cov": covariance(rng, 2)}
    yield Call({"n": 1} | inputs, Distribution({"result": (1, 2)}))
    twice = Distribution(
        {"first": (3, 2), "second": (3, 2)},
        conditions={"(first != second).all()": REPEATED},
    )
    yield Call({"n": 3} | inputs, twice, "sample_mvn(n, mean, cov), sample_mvn(n, mean, cov)")


def by_cholesky(n: int, mean: Tensor, cov: Tensor) -> Any:
    Z = torch.randn(n, len(mean))
    factor = torch.linalg.cholesky(cov)
    return mean + Z @ factor.T


def by_eigenvectors(n: int, mean: Tensor, cov: Tensor) -> Any:
    eigenvalues, U = torch.linalg.eigh(cov)
    Z = torch.randn(len(mean), n)
    return (U @ torch.diag(eigenvalues.sqrt()) @ Z).T + mean


def by_built_in(n: int, mean: Tensor, cov: Tensor) -> Any:
    return torch.distributions.MultivariateNormal(mean, cov).sample((n,))


FACTOR = "torch.linalg.cholesky(cov)"

sample_mvn = Exercise(
    "sample_mvn",
    marks={
        "upright": Marks("the right distribution for a diagonal covariance", uncorrelated),
        "tilted": Marks("the right distribution for a full one", correlated, needs=("upright",)),
        "general": Marks("any D and n, and fresh draws each time", any_size, needs=("tilted",)),
    },
    answers=(by_cholesky, by_eigenvectors),
    mistakes=(
        Mistake(
            "transposes-the-factor",
            "transposed-factor",
            "Your draws have covariance LᵀL, not LLᵀ. A column z becomes Lz, so a row of noise "
            "needs the transpose of L.",
            {"factor.T": "factor"},
        ),
        Mistake(
            "rotates-first",
            "no-rotation",
            "Your cloud is stretched by √λ but never turned. Stretch first and rotate second; for "
            "points in rows, that puts the transpose of U last.",
            {"U @ torch.diag(eigenvalues.sqrt())": "torch.diag(eigenvalues.sqrt()) @ U"},
            base=by_eigenvectors,
        ),
        Mistake(
            "forgets-the-roots",
            "axis-lengths",
            "You stretch by the variances, so your draws have covariance Σ². Stretch by their "
            "square roots.",
            {FACTOR: "cov"},
        ),
        Mistake(
            "ignores-correlation",
            "diagonal-only",
            "Each coordinate has the right variance, but they are uncorrelated. You need the whole "
            "of Σ, not only its diagonal.",
            {FACTOR: "cov.diag().sqrt().diag()"},
        ),
        Mistake(
            "never-stretches",
            "no-stretch",
            "Your draws have variance 1 in every direction. Stretch the noise by the roots of the "
            "eigenvalues.",
            {"Z @ factor.T": "Z"},
        ),
        Mistake(
            "roots-each-entry",
            "entrywise-root",
            "You take the square root of Σ entry by entry. That is no factor of Σ unless Σ is "
            "diagonal.",
            {FACTOR: "cov.sqrt()"},
        ),
        Mistake(
            "forgets-the-mean",
            "centre",
            "Your draws are centred on the origin. Shift them by the mean.",
            {"mean + ": ""},
        ),
        Mistake(
            "shifts-first",
            "centre",
            "You add the mean to the noise, so it gets stretched too. Shift last.",
            {"mean + Z": "(mean + Z)"},
        ),
        Mistake(
            "draws-uniform-noise",
            "uniform-noise",
            "Your noise is uniform on [0, 1), as from `torch.rand`. Normal noise is `torch.randn`.",
            {"randn": "rand"},
        ),
        Mistake(
            "shares-the-noise",
            "shared-noise",
            "Your draws lie on a line: the coordinates share their noise. Each needs its own.",
            {"len(mean))": "1).expand(n, len(mean))"},
        ),
        Mistake("fixes-d-at-2", "two-dimensions-only", edits={"len(mean)": "2"}),
        Mistake(
            "reads-rows", "two-dimensions-only", edits={"(U @": "(U.T @"}, base=by_eigenvectors
        ),
        Mistake("repeats-one-draw", "same-draws", edits={"Z @": "Z[[0] * n] @"}),
        Mistake("seeds-each-call", "same-draws", edits={"Z = ": "torch.manual_seed(1); Z = "}),
        Mistake("calls-torch", "banned-call", base=by_built_in),
    ),
    hints=(
        "Draw all the noise at once, one point in each row. Then stretch, rotate and shift it.",
        "A column z becomes μ + Mz, where M is U diag(√λ) or a Cholesky factor. Transposed, that "
        "says that a row zᵀ becomes μᵀ + zᵀMᵀ.",
        "`torch.randn(n, D)` is the noise. `torch.linalg.eigh` returns λ and then U; you also need "
        "`.sqrt()`, `torch.diag` and `.T`.",
    ),
    tensors=True,
    banned=("MultivariateNormal", "multivariate_normal", "torch.distributions.multivariate_normal"),
)


def outlines(rng: Generator, judged: tuple[str, ...], scaled: bool = True) -> Iterator[Call]:
    """Ellipses that lean either way, and whose radius is 1 unless they are `scaled`."""
    for n, sign in [(24, 1), (45, -1), (80, 1)]:
        mean, cov = numbers(rng, 2), np.abs(covariance(rng, 2)) * [[1, sign], [sign, 1]]
        radius = float(numbers(rng, low=1.5, high=3)) if scaled else 1.0
        inputs = {"n": n, "mean": mean, "cov": cov, "radius": radius}
        yield Call(inputs, Ellipse(mean, radius**2 * cov, n, judged))


def by_mapping_a_circle(n: int, mean: Tensor, cov: Tensor, radius: float = 1.0) -> Any:
    angles = torch.linspace(0, 2 * math.pi, n)
    circle = radius * torch.stack([angles.cos(), angles.sin()], dim=1)
    eigenvalues, U = torch.linalg.eigh(cov)
    return mean + (circle * eigenvalues.sqrt()) @ U.T


def by_cholesky_clockwise(n: int, mean: Tensor, cov: Tensor, radius: float = 1.0) -> Any:
    angles = torch.arange(n, dtype=torch.float32) * math.tau / n
    factor = torch.linalg.cholesky(radius**2 * cov.float())
    return (factor @ torch.stack([angles.sin(), angles.cos()])).T + mean.float()


def by_tilt(n: int, mean: Tensor, cov: Tensor, radius: float = 1.0) -> Any:
    eigenvalues, U = torch.linalg.eigh(cov)
    tilt = torch.atan2(U[1, 1], U[0, 1])
    angles = torch.linspace(-math.pi, math.pi, n)
    minor, major = radius * eigenvalues.sqrt()
    points = torch.complex(major * angles.cos(), minor * angles.sin()) * torch.exp(1j * tilt)
    return mean + torch.view_as_real(points)


ellipse_points = Exercise(
    "ellipse_points",
    marks={
        "outline": Marks("once round the mean", partial(outlines, judged=("centre", "outline"))),
        "shape": Marks(
            "the right axes and tilt", partial(outlines, judged=("shape",), scaled=False)
        ),
        "radius": Marks("any radius", partial(outlines, judged=("shape",)), needs=("shape",)),
    },
    answers=(by_mapping_a_circle, by_cholesky_clockwise, by_tilt),
    mistakes=(
        Mistake(
            "forgets-the-roots",
            "axis-lengths",
            "Your half-axes are the eigenvalues, which are variances. They should be the square "
            "roots.",
            {".sqrt()": ""},
        ),
        Mistake(
            "ignores-correlation",
            "diagonal-only",
            "Your ellipse has the right width and height, but no tilt. You need the whole of Σ, "
            "not only its diagonal.",
            {"torch.linalg.eigh(cov)": "cov.diag(), torch.eye(2)"},
        ),
        Mistake(
            "doubles-the-axes",
            "axis-lengths",
            "Your ellipse is twice as large as it should be. √λ runs from the centre to the edge.",
            {"eigenvalues.sqrt()": "2 * eigenvalues.sqrt()"},
        ),
        Mistake(
            "swaps-the-axes",
            "axis-order",
            "Your long and short axes have changed places. Eigenvalue i goes with column i of U.",
            {"U.T": "U.flip(1).T"},
        ),
        Mistake(
            "rotates-first",
            "no-rotation",
            "Your ellipse has the right size, but is never turned. Stretch first, then rotate.",
            {" @ U.T": ""},
        ),
        Mistake(
            "turns-clockwise",
            "mirrored",
            "Your ellipse leans the wrong way, as in a mirror. Eigenvectors are the columns of U, "
            "not its rows; and points in rows need the transpose of a rotation.",
            {"1j * tilt": "-1j * tilt"},
            base=by_tilt,
        ),
        Mistake(
            "transposes-the-factor",
            "transposed-factor",
            "You draw the ellipse of LᵀL, not of LLᵀ. A column z becomes Lz, so points in rows "
            "need the transpose of L.",
            {"eigenvalues.sqrt()": "1", "U.T": FACTOR},
        ),
        Mistake(
            "forgets-the-mean",
            "centre",
            "Your ellipse is centred on the origin. Shift it by the mean.",
            {"mean + ": ""},
        ),
        Mistake(
            "scales-the-mean",
            "centre",
            "The radius scales your mean too, and moves the centre. Shift last.",
            {"mean + ": "radius * mean + "},
        ),
        Mistake(
            "ignores-the-radius",
            "radius",
            "Your ellipse stays at distance 1, whatever the radius.",
            {"radius * torch": "torch"},
        ),
        Mistake(
            "squares-the-radius",
            "radius",
            "Your ellipse grows as the square of the radius. Doubling the radius must double its "
            "axes.",
            {"radius * torch": "radius**2 * torch"},
        ),
        Mistake(
            "roots-the-radius",
            "radius",
            "Your ellipse grows as the root of the radius. Doubling the radius must double its "
            "axes, and so multiply Σ by 4.",
            {"radius * torch": "radius**0.5 * torch"},
        ),
        Mistake("draws-half", "outline", edits={"2 * math.pi": "math.pi"}),
        Mistake("stacks-in-rows", "shape", edits={"return ": "return (", "U.T": "U.T).T"}),
    ),
    hints=(
        "Start with points on a circle, and treat them just as you treated the noise.",
        "For angles t from 0 to 2π, take z = r (cos t, sin t) and x = μ + U diag(√λ) z.",
        "`torch.linspace` makes the angles. `torch.stack`, with `dim=1`, sets their cosines and "
        "sines side by side as two columns.",
    ),
    tensors=True,
)


ONE_AT_A_TIME = Finding(
    "one-at-a-time",
    "Your function is right for one probability, but not for a tensor of them. Use torch's "
    "functions, which act on every entry, and not those of `math`.",
)


def probabilities(rng: Generator) -> Array:
    return rng.integers([85, 55, 10], [99, 75, 35]) / 100


def by_log(probability: Tensor) -> Any:
    return torch.sqrt(-2 * torch.log(1 - probability))


def by_bisection(probability: Tensor) -> Any:
    low, high = torch.zeros_like(probability), torch.full_like(probability, 10)
    for _ in range(24):
        middle = (low + high) / 2
        inside = 1 - torch.exp(-(middle**2) / 2) < probability
        low, high = middle.where(inside, low), high.where(inside, middle)
    return low


def by_one_dimensional_rule(probability: Tensor) -> Any:
    return torch.special.ndtri((1 + probability) / 2)


coverage_radius = Exercise(
    "coverage_radius",
    reference=np.vectorize(lib.coverage_radius),
    marks={
        "right": Marks(
            "right for one probability",
            lambda rng: [Call({"probability": np.array(p)}) for p in probabilities(rng)],
        ),
        "batch": Marks(
            "right for a tensor of them",
            lambda rng: [Call({"probability": probabilities(rng)}, blame=ONE_AT_A_TIME)],
            needs=("right",),
        ),
    },
    answers=(by_log, by_bisection),
    mistakes=(
        Mistake(
            "uses-the-1-d-rule",
            "one-dimensional-rule",
            "You use the rule for one dimension, where 95% lies within 1.96. In the plane a point "
            "can stray in two directions, so the radius must be larger.",
            base=by_one_dimensional_rule,
        ),
        Mistake(
            "returns-the-square",
            "squared-radius",
            "You return the square of the radius. Take its root.",
            {"torch.sqrt": ""},
        ),
        Mistake(
            "covers-the-tail",
            "tail-probability",
            "Your radius leaves the given probability outside the ellipse. It should lie inside.",
            {"1 - probability": "probability"},
        ),
        Mistake(
            "drops-the-2",
            "factor-missing",
            "You lose a factor 2: the exponent is −r²/2, not −r².",
            {"-2 *": "-"},
        ),
        Mistake(
            "logs-to-base-10",
            "wrong-base",
            "You take logs to base 10. The natural log, `torch.log`, is what undoes exp.",
            {"torch.log": "torch.log10"},
        ),
        Mistake(
            "returns-the-coverage",
            "not-inverted",
            "You treat the argument as a radius and return its probability. Go the other way.",
            {"torch.sqrt(-2 * torch.log(1 - probability))": "1 - (-probability**2 / 2).exp()"},
        ),
        Mistake("uses-math", "one-at-a-time", edits={"torch.sqrt": "math.sqrt"}),
    ),
    hints=(
        "You know the probability inside a given radius. Solve that equation for the radius.",
        "The probability outside is 1 − P = exp(−r²/2). Take the log of both sides.",
        "`torch.log` and `torch.sqrt` act on every entry of a tensor. The log of a probability is "
        "negative, so mind the sign under the root.",
    ),
    tensors=True,
    banned=("scipy.stats",),
)
