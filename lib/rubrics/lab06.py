"""A second receiver: building the inverse Wishart that torch lacks."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from scipy.special import digamma
from torch import Tensor

import lib
from labkit.findings import Array, Finding
from labkit.rules import Values
from lib.rubrics.kit import Call, Exercise, Marks, Mistake, covariance, numbers

# Each is a batch shape and D.
SINGLE = [((), 2), ((), 1), ((), 3), ((), 5)]
BATCHES = [((3,), 2), ((2, 4), 3)]

NO_GRADIENT = Finding(
    "gradient",
    "The gradient is missing or wrong. If the values are right, look for `float`, `.item()`, "
    "`.detach()`, `torch.tensor` or numpy: autograd cannot follow a value through them.",
)
MANY_DIMENSIONS = Finding(
    "unstable",
    "In 400 dimensions your result is lost: the determinant leaves the range of a float before "
    "you take its log. Get the log directly.",
)


def covariances(rng: Generator, batch: tuple[int, ...], size: int) -> Array:
    return np.reshape([covariance(rng, size) for _ in np.ndindex(batch)], (*batch, size, size))


def equals(result: Any) -> Values:
    return Values({"result": np.asarray(result, dtype=float)})


def gradient_call(scalar: str, at: str, inputs: dict[str, Any], slope: Any, **more: Any) -> Call:
    """The gradient of an expression in `m`, as m moves among symmetric matrices."""
    expression = f"gradient(lambda m: {scalar.format('(m + m.mT) / 2')}, {at})"
    return Call(inputs, equals(slope), expression, NO_GRADIENT, **more)


def precisions(rng: Generator, shapes: Sequence[tuple[tuple[int, ...], int]]) -> Iterator[Call]:
    return (Call({"precision": covariances(rng, *shape)}) for shape in shapes)


def wide_precisions(rng: Generator) -> Iterator[Call]:
    for scale in (rng.uniform(0.005, 0.01), rng.uniform(100, 200)):
        yield Call({"precision": round(scale, 4) * (np.eye(400) + 0.25)}, blame=MANY_DIMENSIONS)


def jacobian_gradient(rng: Generator) -> Iterator[Call]:
    precision = covariance(rng, 3)
    slope = -(len(precision) + 1) * np.linalg.inv(precision)
    yield gradient_call("inverse_log_jacobian({})", "precision", {"precision": precision}, slope)


def by_logdet(precision: Tensor) -> Any:
    dim = precision.shape[-1]
    return -(dim + 1) * torch.logdet(precision)


def by_cholesky(precision: Tensor) -> Any:
    diagonal = torch.linalg.cholesky(precision.float()).diagonal(dim1=-2, dim2=-1)
    return -2 * (diagonal.size(-1) + 1) * diagonal.log().sum(-1)


inverse_log_jacobian = Exercise(
    "inverse_log_jacobian",
    reference=lib.inverse_log_jacobian,
    marks={
        "right": Marks("right for one matrix", partial(precisions, shapes=SINGLE)),
        "batch": Marks("right for a batch", partial(precisions, shapes=BATCHES), needs=("right",)),
        "gradients": Marks("gradients flow", jacobian_gradient, needs=("right",)),
        "robust": Marks("finite in 400 dimensions", wide_precisions, needs=("right",)),
    },
    answers=(by_logdet, by_cholesky),
    mistakes=(
        Mistake(
            "counts-every-entry",
            "free-entries",
            "Your factor is 2D, which counts all D² entries as free. In a symmetric matrix only "
            "those on and below the diagonal are. The two counts agree only at D = 1.",
            {"(dim + 1)": "(2 * dim)"},
        ),
        Mistake(
            "counts-d-times",
            "free-entries",
            "Your factor is D. Each eigenvalue appears twice for its own diagonal entry, and once "
            "with each of the other D − 1.",
            {"(dim + 1)": "dim"},
        ),
        Mistake(
            "fixes-d-at-2",
            "dimension-fixed",
            "Your factor is 3, which is D + 1 only at D = 2. Take D from the argument.",
            {"(dim + 1)": "3"},
        ),
        Mistake(
            "halves-the-jacobian",
            "halved",
            "You have a factor ½ too many. Densities have a ½ on log|Λ|, but this Jacobian "
            "has none; and a Cholesky factor's determinant is only the square root of |Λ|.",
            {"torch.logdet(precision)": "torch.logdet(precision) / 2"},
        ),
        Mistake(
            "flips-the-jacobian",
            "direction",
            "Your sign is wrong: this is the Jacobian of the way back, from Σ to Λ. Inversion "
            "squeezes large precisions together, so their log-Jacobian is negative.",
            {"return -": "return "},
        ),
        Mistake(
            "forgets-the-log",
            "not-log",
            "You return the Jacobian determinant itself, not its log.",
            {"-(dim + 1) * torch.logdet(precision)": "torch.det(precision) ** -(dim + 1)"},
        ),
        Mistake(
            "weighs-the-determinant",
            "not-log",
            "You use the determinant of Λ where the formula has its log.",
            {"torch.logdet(precision)": "precision.det()"},
        ),
        Mistake(
            "reads-d-from-the-batch",
            "batch-axis",
            "You read D from the first axis, which in a batch counts the matrices. Use the last.",
            {"precision.shape[-1]": "len(precision)"},
        ),
        Mistake(
            "reads-d-from-axis-1",
            "batch-axis",
            "You read D from axis 1, but a batch can have any number of axes. Use the last.",
            {"precision.shape[-1]": "precision.shape[1]"},
        ),
        Mistake(
            "logs-the-determinant", "unstable", edits={"logdet(precision)": "det(precision).log()"}
        ),
        Mistake("cuts-the-gradient", "gradient", edits={"(precision)\n": "(precision.detach())\n"}),
    ),
    hints=(
        "Multiply the stretches of the free entries only, and count how often each eigenvalue "
        "appears. The product of the eigenvalues is the determinant.",
        "log|J| = −(D + 1) log|Λ|, with one value for each matrix of the batch.",
        "`torch.logdet` works on the last two axes, and never forms the determinant. D is the "
        "last entry of the tensor's `shape`.",
    ),
    tensors=True,
    banned=("jacobian", "jacrev", "jacfwd"),
)


def inversions(rng: Generator) -> Iterator[Call]:
    for shape in SINGLE[:3] + BATCHES:
        for name, way in [("x", ""), ("y", ".inv")]:
            matrix = covariances(rng, *shape)
            expression = f"MatrixInverseTransform(){way}({name})"
            yield Call({name: matrix}, equals(np.linalg.inv(matrix)), expression)


def stretches(rng: Generator) -> Iterator[Call]:
    for shape in SINGLE[:3] + BATCHES:
        # One determinant is below 1, so that the log-Jacobians have both signs.
        x = covariances(rng, *shape) / (10 if shape == SINGLE[2] else 1)
        y = np.linalg.inv(x)
        right = [((m,), np.asarray(lib.inverse_log_jacobian(m))) for m in (x, y)]
        yield Call(
            {"x": x, "y": y},
            equals(lib.inverse_log_jacobian(x)),
            "MatrixInverseTransform().log_abs_det_jacobian(x, y)",
            given={"inverse_log_jacobian": right},
        )


def inversion_gradients(rng: Generator) -> Iterator[Call]:
    for name, way in [("x", ""), ("y", ".inv")]:
        matrix = covariance(rng, 3)
        sums = np.linalg.inv(matrix).sum(axis=1)
        scalar = f"MatrixInverseTransform(){way}({{}}).sum()"
        yield gradient_call(scalar, name, {name: matrix}, -np.outer(sums, sums))


class Inversion(torch.distributions.Transform):
    domain = codomain = torch.distributions.constraints.positive_definite
    bijective = True

    def _call(self, x: Tensor) -> Any:
        return torch.linalg.inv(x)

    def _inverse(self, y: Tensor) -> Any:
        return self._call(y)

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Any:
        return -(x.shape[-1] + 1) * torch.logdet(x)


class CholeskyInversion(torch.distributions.Transform):
    domain = codomain = torch.distributions.constraints.positive_definite
    bijective = True

    def _call(self, x: Tensor) -> Any:
        return torch.cholesky_inverse(torch.linalg.cholesky(x))

    def _inverse(self, y: Tensor) -> Any:
        root = torch.linalg.cholesky(y).inverse()
        return root.mT @ root

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Any:
        return (y.shape[-1] + 1) * torch.linalg.eigvalsh(y).log().sum(-1)


MatrixInverseTransform = Exercise(
    "MatrixInverseTransform",
    marks={
        "right": Marks("right both ways, for one matrix or a batch", inversions),
        "jacobian": Marks("the Jacobian of the way forward", stretches),
        "gradients": Marks("gradients flow both ways", inversion_gradients, needs=("right",)),
    },
    answers=(Inversion, CholeskyInversion),
    mistakes=(
        Mistake(
            "inverts-each-entry",
            "elementwise",
            "You take the reciprocal of each entry, as `1 / x` and `x ** -1` do. That is the "
            "inverse only of a 1×1 matrix.",
            {"torch.linalg.inv(x)": "1 / x"},
        ),
        Mistake(
            "never-goes-back",
            "way-back",
            "Your `_inverse` hands back what it was given. It must undo `_call`: from Σ to Λ.",
            {"self._call(y)": "y"},
        ),
        Mistake(
            "skips-the-factor",
            "needs-factor",
            "You treat the matrix as if it were its own Cholesky factor. `cholesky_inverse` and "
            "`cholesky_solve` expect the factor.",
            {"torch.linalg.inv(x)": "torch.cholesky_inverse(x)"},
        ),
        Mistake(
            "swaps-the-factors",
            "factor-order",
            "You multiply the inverted factors in the wrong order. The inverse of LLᵀ is L⁻ᵀL⁻¹.",
            {"torch.linalg.inv(x)": "(root := torch.linalg.cholesky(x).inverse()) @ root.mT"},
        ),
        Mistake(
            "takes-abs-of-the-log",
            "absolute-log",
            "You take the absolute value of the log. It is the determinant whose sign is dropped; "
            "its log can be negative.",
            {"-(x.shape[-1] + 1) * torch.logdet(x)": "abs((x.shape[-1] + 1) * torch.logdet(x))"},
        ),
        Mistake(
            "measures-the-way-back",
            "direction",
            "Your Jacobian has the wrong sign: it belongs to the way back. `x` is the precision "
            "that goes in, and `y` the covariance that comes out.",
            {"logdet(x)": "logdet(y)"},
        ),
        Mistake("cuts-the-gradient", "gradient", edits={"inv(x)": "inv(x.detach())"}),
    ),
    hints=(
        "What undoes an inversion? For the third method, ask which of its arguments is Λ.",
        "`_call` takes x = Λ to Λ⁻¹, and `_inverse` takes y = Σ to Σ⁻¹. The Jacobian is that of "
        "`_call`, at x.",
        "`torch.linalg.inv` inverts every matrix of a batch, and autograd follows it. You wrote "
        "the Jacobian in Exercise 1.",
    ),
    tensors=True,
)

LOG_PROB = "InverseWishart(df, scale).log_prob(cov)"


def parameters(
    rng: Generator, size: int, dfs: tuple[int, ...] = (), scales: tuple[int, ...] = ()
) -> dict[str, Any]:
    df = numbers(rng, *dfs, low=size + 2.1, high=size + 6.9)
    return {"df": df if dfs else float(df), "scale": covariances(rng, scales, size)}


def right_inversion(scale: Array, slopes: bool = False) -> dict[str, Any]:
    """An answer may invert `scale` with its own transform, in either direction."""
    inverse = np.linalg.inv(scale)
    call: tuple[Any, ...] = ((scale,), inverse)
    if slopes:
        call += (-np.einsum("ik,lj->ijkl", inverse, inverse),)
    return {f"MatrixInverseTransform.{way}": [call] for way in ("_call", "_inverse")}


def right_transform(scale: Array, cov: Array, slopes: bool = False) -> dict[str, Any]:
    """All that `log_prob(cov)` asks of the transform, as numbers, so that it is no solution."""
    precision = np.linalg.inv(cov)
    log_jacobian = np.asarray(lib.inverse_log_jacobian(precision))
    given = right_inversion(scale, slopes)
    given["MatrixInverseTransform._inverse"].append(((cov,), precision))
    return given | {
        "inverse_log_jacobian": [((precision,), log_jacobian)],
        "MatrixInverseTransform.log_abs_det_jacobian": [((precision, cov), log_jacobian)],
    }


def density(df: Any, scale: Array, cov: Array) -> Call:
    each = np.vectorize(lib.inverse_wishart_log_p, signature="(d,d),(),(d,d)->()")
    inputs = {"df": df, "scale": scale, "cov": cov}
    return Call(inputs, equals(each(cov, df, scale)), LOG_PROB, given=right_transform(scale, cov))


def densities(rng: Generator) -> Iterator[Call]:
    yield density(int(rng.integers(5, 9)), covariance(rng, 2), covariance(rng, 2))
    for size in (1, 3):
        yield density(**parameters(rng, size), cov=covariance(rng, size))
    # Draws pass through the student's transform, so it is their source that is checked.
    inputs, precision = parameters(rng, 3), covariance(rng, 3)
    log_p = lib.wishart_log_p(precision, inputs["df"], np.linalg.inv(inputs["scale"]))
    expression = "InverseWishart(df, scale).base_dist.log_prob(precision)"
    given = right_inversion(inputs["scale"])
    yield Call(inputs | {"precision": precision}, equals(log_p), expression, given=given)


# The batch shapes of `df` and of `scale`, at D = 2. In the first, a wrong axis raises no error.
BROADCASTS = [((2,), ()), ((), (3,)), ((4, 1), (3,))]


def batched_densities(rng: Generator) -> Iterator[Call]:
    for dfs, scales in BROADCASTS:
        yield density(**parameters(rng, 2, dfs, scales), cov=covariance(rng, 2))
    yield density(**parameters(rng, 2, (3,), (3,)), cov=covariances(rng, (5, 1), 2))


def density_gradients(rng: Generator) -> Iterator[Call]:
    df, scale = parameters(rng, 3).values()
    cov = covariance(rng, 3)
    inputs = {"df": np.array(df), "scale": scale, "cov": cov}
    given = right_transform(scale, cov, slopes=True)
    slope = (df * np.linalg.inv(scale) - np.linalg.inv(cov)) / 2
    yield gradient_call(LOG_PROB.replace("scale", "{}"), "scale", inputs, slope, given=given)
    log_ratio = np.log(np.linalg.det(scale / 2) / np.linalg.det(cov))
    slope = (log_ratio - digamma((df - np.arange(len(cov))) / 2).sum()) / 2
    yield Call(inputs, equals(slope), f"gradient(lambda df: {LOG_PROB}, df)", NO_GRADIENT, given)


def summary(names: list[str], df: Any, scale: Array) -> Call:
    nu, size = np.expand_dims(df, (-2, -1)), scale.shape[-1]
    right = {"mean": scale / (nu - size - 1), "mode": scale / (nu + size + 1)}
    expression = ", ".join(f"InverseWishart(df, scale).{name}" for name in names)
    rule = Values({name: right[name] for name in names})
    return Call({"df": df, "scale": scale}, rule, expression, given=right_inversion(scale))


def summaries(rng: Generator, name: str) -> Iterator[Call]:
    return (summary([name], **parameters(rng, size)) for size in (2, 1, 3))


def batched_summaries(rng: Generator) -> Iterator[Call]:
    return (summary(["mean", "mode"], **parameters(rng, 2, *shapes)) for shapes in BROADCASTS)


class FromPrecisionMatrix(torch.distributions.TransformedDistribution):
    def __init__(self, df: Any, scale: Tensor) -> None:
        self.df, self.scale = torch.as_tensor(df, dtype=scale.dtype), scale
        wishart = torch.distributions.Wishart(self.df, precision_matrix=scale)
        super().__init__(wishart, Inversion())

    def _over(self, sign: int) -> Any:
        dim = self.scale.shape[-1]
        return self.scale / (self.df + sign * (dim + 1))[..., None, None]

    @property
    def mean(self) -> Any:
        return self._over(-1)

    @property
    def mode(self) -> Any:
        return self._over(+1)


class FromFactor(torch.distributions.TransformedDistribution):
    def __init__(self, df: Any, scale: Tensor) -> None:
        factor = torch.linalg.cholesky(scale.inverse())
        self.wishart: Any = torch.distributions.Wishart(df, scale_tril=factor)
        self.nu = self.wishart.df.unsqueeze(-1).unsqueeze(-1)
        super().__init__(self.wishart, [CholeskyInversion()], validate_args=False)

    @property
    def mean(self) -> Any:
        return self.wishart.precision_matrix / (self.nu - self.event_shape[0] - 1)

    @property
    def mode(self) -> Any:
        return self.wishart.precision_matrix / (self.nu + self.event_shape[0] + 1)


InverseWishart = Exercise(
    "InverseWishart",
    marks={
        "right": Marks("the density, from the right Wishart", densities),
        "batch": Marks("the density of a batch", batched_densities, needs=("right",)),
        "gradients": Marks("gradients reach df and scale", density_gradients, needs=("right",)),
        "mean": Marks("the mean", partial(summaries, name="mean")),
        "mode": Marks("the mode", partial(summaries, name="mode")),
        "broadcast": Marks("the means and modes of a batch", batched_summaries, ("mean", "mode")),
    },
    answers=(FromPrecisionMatrix, FromFactor),
    mistakes=(
        Mistake(
            "leaves-the-scale-uninverted",
            "inverse-scale",
            "Your Wishart has the scale Ψ, where it needs Ψ⁻¹. torch calls a Wishart's scale "
            "`covariance_matrix`, and takes that by default; its inverse is `precision_matrix`.",
            {"precision_matrix=": ""},
        ),
        Mistake(
            "inverts-the-factor",
            "inverse-factor",
            "You use the inverse of Ψ's Cholesky factor as the factor of Ψ⁻¹. It is not: "
            "Ψ⁻¹ = L⁻ᵀL⁻¹, not L⁻¹L⁻ᵀ. Invert first, or let torch do it.",
            {"precision_matrix=scale": "scale_tril=torch.linalg.cholesky(scale).inverse().tril()"},
        ),
        Mistake(
            "divides-by-df",
            "mean-divisor",
            "Your mean is Ψ/ν, the inverse of the Wishart's mean. The mean of an inverse is larger "
            "than the inverse of the mean.",
            {"self._over(-1)": "self._over(0)"},
        ),
        Mistake(
            "drops-the-brackets",
            "mean-divisor",
            "Your mean divides by ν − D + 1. Mind the sign: both D and 1 are taken from ν.",
            {"self._over(-1)": "self.scale / (self.df - self.scale.size(-1) + 1)[..., None, None]"},
        ),
        Mistake(
            "gives-the-mean-as-mode",
            "mode-divisor",
            "Your mode is Ψ/(ν − D − 1). That is the mean, and the inverse of the Wishart's mode. "
            "The Jacobian moves the peak.",
            {"self._over(+1)": "self._over(-1)"},
        ),
        Mistake(
            "fixes-d-at-2",
            "dimension-fixed",
            "Your divisor is right only at D = 2. Take D from the shape of `scale`.",
            {"dim = self.scale.shape[-1]": "dim = 2"},
        ),
        Mistake(
            "lines-df-up-with-columns",
            "batch-axis",
            "You line a batch of `df` up with the columns of `scale`. Give it two more axes of "
            "length 1, so that each ν divides a whole matrix.",
            {"[..., None, None]": ""},
        ),
        Mistake(
            "reads-d-from-the-batch",
            "batch-axis",
            "You read D from the first axis of `scale`, which in a batch counts the matrices.",
            {"dim = self.scale.shape[-1]": "dim = len(self.scale)"},
        ),
        Mistake("cuts-the-gradient", "gradient", edits={"torch.as_tensor": "torch.tensor"}),
    ),
    hints=(
        "You write no density. Say what is drawn first, a precision, and what is then done to it; "
        "the parent class does the rest. Keep ν and Ψ on `self` for the two properties.",
        "The base is W(ν, Ψ⁻¹). The mean is Ψ/(ν − D − 1), and the mode is Ψ/(ν + D + 1).",
        "`Wishart` takes the inverse of its scale as `precision_matrix`. The parent's `__init__` "
        "takes a distribution and an instance of a transform. `torch.as_tensor` keeps gradients, "
        "and indexing with `[..., None, None]` adds two axes.",
    ),
    tensors=True,
    banned=("scipy.stats",),
)


def updates(rng: Generator, shapes: list[tuple[int, int]]) -> Iterator[Call]:
    for rows, size in shapes:
        data = {"X": numbers(rng, rows, size), "mean": numbers(rng, size)}
        yield Call(data | parameters(rng, size))


def by_product(X: Tensor, mean: Tensor, df: float, scale: Tensor) -> Any:
    A = X - mean
    scatter = A.T @ A
    return df + len(X), scale + scatter


def point_by_point(X: Tensor, mean: Tensor, df: float, scale: Tensor) -> Any:
    for x in X:
        df, scale = df + 1, scale + torch.outer(x - mean, x - mean)
    return [torch.tensor(df), scale]


ordinary_updates = partial(updates, shapes=[(3, 2), (5, 3), (11, 4)])

covariance_posterior = Exercise(
    "covariance_posterior",
    reference=lib.covariance_posterior,
    returns=("df", "scale"),
    marks={
        "df": Marks("the degrees of freedom", ordinary_updates, parts=("df",)),
        "scale": Marks("the scale", ordinary_updates, parts=("scale",)),
        "robust": Marks(
            "any N and D, and the prior left unchanged",
            partial(updates, shapes=[(1, 2), (3, 1), (2, 3), (3, 3)]),
            needs=("scale",),
            parts=("scale",),
        ),
    },
    answers=(by_product, point_by_point),
    mistakes=(
        Mistake(
            "updates-a-wishart",
            "precision-form",
            "You invert, add the scatter and invert again, as for a Wishart's scale S. Ψ is "
            "already S⁻¹, so the scatter is added to it directly.",
            {"scale + scatter": "(scale.inverse() + scatter).inverse()"},
        ),
        Mistake(
            "averages-the-scatter",
            "scatter-averaged",
            "You divide the scatter by N. It is a sum, so that more data weigh more.",
            {"A.T @ A": "A.T @ A / len(X)"},
        ),
        Mistake(
            "centres-on-the-average",
            "wrong-centre",
            "You measure the scatter about the average of the rows. The mean is known: use `mean`.",
            {"X - mean": "X - X.mean(0)"},
        ),
        Mistake(
            "forgets-the-mean",
            "wrong-centre",
            "You measure the scatter about the origin. Subtract `mean` from each row first.",
            {"X - mean": "X"},
        ),
        Mistake(
            "forgets-the-prior",
            "prior-missing",
            "Your scale is the scatter alone. The prior's Ψ₀ belongs in it too.",
            {"scale + scatter": "scatter"},
        ),
        Mistake(
            "inverts-the-prior",
            "precision-form",
            "You add the scatter to Ψ₀⁻¹. `scale` is Ψ₀, which is already on the scatter's side.",
            {"scale + scatter": "torch.linalg.inv(scale).add(scatter)"},
        ),
        Mistake(
            "loses-one-df",
            "df-count",
            "You add N − 1 to the degrees of freedom. The mean is known, so none is spent on it.",
            {"df + len(X)": "df - 1 + len(X)"},
        ),
        Mistake(
            "counts-the-columns",
            "df-count",
            "You add D to the degrees of freedom. Each point adds one, and the points are rows.",
            {"df + len(X)": "df + X.shape[1]"},
        ),
        Mistake(
            "swaps-the-results",
            "order",
            "You return the scale before the degrees of freedom. The order is df, scale.",
            {"df + len(X), scale + scatter": "scale + scatter, df + len(X)"},
        ),
        Mistake(
            "adds-half-of-n",
            "df-count",
            "You add N/2 to the degrees of freedom. In the exponent ν is halved as well as N.",
            {"df + len(X)": "df + len(X) / 2"},
        ),
        Mistake(
            "changes-its-input", "mutates-input", edits={"scale + scatter": "scale.add_(scatter)"}
        ),
    ),
    hints=(
        "The prior acts like ν₀ earlier points whose scatter was Ψ₀. Pool them with the new ones.",
        "ν_N = ν₀ + N, and Ψ_N = Ψ₀ + Σₙ(xₙ − μ)(xₙ − μ)ᵀ. Nothing is inverted.",
        "If the rows of A are the points less the mean, one product of A and its transpose, `A.T`, "
        "is the whole sum. Choose the order that gives a D×D result.",
    ),
    tensors=True,
)
