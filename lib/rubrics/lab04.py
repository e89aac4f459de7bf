"""Wishart covariance ellipses, and inference with an unknown precision."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

import lib
from labkit.findings import Array, Finding
from labkit.rules import Distribution, Values
from lib.rubrics.kit import Call, Exercise, Marks, Mistake, covariance, numbers
from lib.rubrics.kit.wishart_law import tilted, wishart_law

BANNED = ("torch.distributions.wishart", "scipy.stats")
SHAPES = [(3, 2), (2, 3), (11, 4)]
TOLERANCE = 2e-5


def points(rng: Generator, rows: int, size: int) -> dict[str, Array]:
    return {"X": numbers(rng, rows, size), "mean": numbers(rng, size)}


def by_one_product(X: Tensor, mean: Tensor) -> Any:
    A = X - mean
    return A.T @ A


def by_outer_products(X: Tensor, mean: Tensor) -> Any:
    return sum(torch.outer(x - mean, x - mean) for x in X)


OWN_MEAN = "You measure from the average of the points. The mean is known: use the one given."

scatter_matrix = Exercise(
    "scatter_matrix",
    reference=lib.scatter_matrix,
    marks={
        "right": Marks("right values", lambda rng: [Call(points(rng, *s)) for s in SHAPES]),
        "robust": Marks(
            "one point or one dimension, and arguments unchanged",
            lambda rng: [Call(points(rng, *shape)) for shape in [(1, 3), (4, 1), (3, 3)]],
            needs=("right",),
        ),
    },
    answers=(by_one_product, by_outer_products),
    mistakes=(
        Mistake("centres-on-the-average", "wrong-centre", OWN_MEAN, {"- mean": "- X.mean(0)"}),
        Mistake(
            "forgets-the-mean",
            "wrong-centre",
            "You measure the points from the origin. Subtract the mean first.",
            {"X - mean": "X"},
        ),
        Mistake(
            "expands-the-square",
            "wrong-centre",
            "You compute XᵀX − Nμμᵀ, which is the scatter only if μ is the average of the points. "
            "Subtract the mean from each point before you multiply.",
            {"A.T @ A": "X.T @ X - len(X) * torch.outer(mean, mean)"},
        ),
        Mistake(
            "divides-by-n",
            "averaged",
            "You divide by N. The scatter is a sum, and grows with the number of points.",
            {"return ": "return 1 / len(X) * "},
        ),
        Mistake(
            "divides-by-n-less-1",
            "averaged",
            "You divide by N − 1, as a sample covariance does. The scatter is a plain sum.",
            {"return ": "return 1 / torch.tensor(len(X) - 1) * "},
        ),
        Mistake(
            "pairs-the-points",
            "shape",
            "Your matrix is N×N: it pairs points with points. The scatter is D×D, and pairs "
            "coordinates with coordinates. Move the transpose.",
            {"A.T @ A": "A @ A.T"},
        ),
        Mistake(
            "takes-inner-products",
            "shape",
            "You add up inner products, which are numbers. `.T` does nothing to a 1-D tensor; "
            "`torch.outer` gives the D×D outer product.",
            {"A.T @ A": "sum(a @ a for a in A)"},
        ),
        Mistake("changes-its-input", "mutates-input", edits={"A = X - mean": "X -= mean; A = X"}),
    ),
    hints=(
        "Measure every point from the given mean, and add up the outer products of the offsets.",
        "With A = X − μ, entry (i, j) of the scatter is the dot product of columns i and j of A.",
        "`X - mean` subtracts from every row. One matrix product, with `.T` on one side, gives "
        "all those dot products; or add up `torch.outer` in a loop.",
    ),
    tensors=True,
)


WHOLE_ONLY = Finding(
    "whole-df-only",
    "Your sampler works when ν is a whole number, but not in between. Bartlett's construction "
    "needs no rounding: a chi-squared can have any positive degrees of freedom.",
)


def draws(rng: Generator, n: int, df: float, size: int, blame: Finding | None = None) -> Call:
    scale = tilted(rng, size)
    rule = wishart_law(n, df, scale) if n > 1 else Distribution({"result": (n, size, size)})
    return Call({"n": n, "df": df, "scale": scale}, rule, blame=blame)


def by_bartlett(n: int, df: float, scale: Tensor) -> Any:
    D = len(scale)
    squares = torch.distributions.Chi2(df - torch.arange(D)).sample((n,))
    B = torch.randn(n, D, D).tril(-1) + torch.diag_embed(squares.sqrt())
    root = torch.linalg.cholesky(scale) @ B
    return root @ root.mT


def by_numpy_and_a_symmetric_root(n: int, df: float, scale: Tensor) -> Any:
    rng = np.random.default_rng(int(torch.randint(2**31, ())))
    values, vectors = np.linalg.eigh(scale.numpy())
    upper = np.triu(rng.normal(size=(n, *scale.shape)))
    for i in range(len(scale)):
        upper[:, i, i] = np.sqrt(rng.gamma((df - i) / 2, 2, n))
    root = upper @ (vectors * np.sqrt(values)) @ vectors.T
    return np.einsum("nki,nkj->nij", root, root).astype(np.float32)


def by_sums_of_outer_products(n: int, df: float, scale: Tensor) -> Any:
    Y = torch.randn(n, int(df), len(scale)) @ torch.linalg.cholesky(scale).T
    return Y.mT @ Y


def by_torch(n: int, df: float, scale: Tensor) -> Any:
    return torch.distributions.Wishart(torch.tensor(float(df)), scale).rsample((n,), 0)


FACTOR = "torch.linalg.cholesky(scale)"

sample_wishart = Exercise(
    "sample_wishart",
    marks={
        "whole": Marks(
            "the right distribution when ν is a whole number",
            lambda rng: [draws(rng, 1500, 3, 2), draws(rng, 1500, 4, 3)],
        ),
        "real": Marks(
            "right for any ν, and for a single draw",
            lambda rng: [draws(rng, 1, 5, 3), draws(rng, 2000, 2.4, 2, WHOLE_ONLY)],
            needs=("whole",),
        ),
    },
    answers=(by_bartlett, by_numpy_and_a_symmetric_root),
    mistakes=(
        Mistake(
            "transposes-the-factor",
            "transposed-factor",
            "Your draws average νLᵀL, not νLLᵀ = νS. The Cholesky factor of the scale is "
            "transposed, or stands on the wrong side.",
            {FACTOR: f"{FACTOR}.T"},
        ),
        Mistake(
            "inverts-the-scale",
            "inverse-scale",
            "Your draws average νS⁻¹, not νS. The density has S⁻¹ in it, but the sampler "
            "needs the factor of S itself.",
            {FACTOR: "torch.linalg.cholesky(scale.inverse())"},
        ),
        Mistake(
            "skips-the-cholesky",
            "scale-for-factor",
            "Your draws average νS², not νS. You multiply by the scale where its Cholesky factor "
            "belongs.",
            {FACTOR: "scale"},
        ),
        Mistake(
            "ignores-the-scale",
            "scale-missing",
            "Your draws average νI, whatever the scale. Multiply by its Cholesky factor.",
            {f"{FACTOR} @ ": ""},
        ),
        Mistake(
            "starts-one-df-low",
            "degrees-of-freedom",
            "Your draws have ν − 1 degrees of freedom. The first chi-squared has all ν; only "
            "the later ones have fewer.",
            {"df - torch": "df - 1 - torch"},
        ),
        Mistake(
            "starts-one-df-high",
            "degrees-of-freedom",
            "Your draws have ν + 1 degrees of freedom. Python counts from 0, so row i takes a "
            "chi-squared with ν − i.",
            {"df - torch": "df + 1 - torch"},
        ),
        Mistake(
            "keeps-df-constant",
            "degrees-of-freedom",
            "Every chi-squared on your diagonal has ν degrees of freedom. They must fall by one "
            "from each row to the next.",
            {"torch.arange(D)": "torch.zeros(D)"},
        ),
        Mistake(
            "forgets-the-root",
            "root-missing",
            "You put the chi-squared draws themselves on the diagonal of B. It takes their "
            "square roots.",
            {"squares.sqrt()": "squares"},
        ),
        Mistake(
            "fills-the-upper-triangle",
            "wrong-triangle",
            "Your draws match BᵀB in place of BBᵀ. Put the normal draws below the diagonal, and "
            "the transpose on the right.",
            {"tril(-1)": "triu(1)"},
        ),
        Mistake(
            "keeps-noise-on-the-diagonal",
            "wrong-triangle",
            "The diagonal of your B has normal noise added to it. `tril` keeps the diagonal "
            "unless you give it the offset -1.",
            {"tril(-1)": "tril()"},
        ),
        Mistake(
            "draws-uniform-noise",
            "uniform-noise",
            "The noise below your diagonal is uniform. `torch.randn`, with an n, draws normals.",
            {"torch.randn": "torch.rand"},
        ),
        Mistake(
            "keeps-both-triangles",
            "wrong-triangle",
            "Your B has noise in every entry. Keep only the noise below the diagonal.",
            {".tril(-1)": ""},
        ),
        Mistake(
            "transposes-the-product",
            "product-order",
            "You return (LB)ᵀ(LB). The transpose belongs on the right.",
            {"root @ root.mT": "root.mT @ root"},
        ),
        Mistake(
            "multiplies-entrywise",
            "entrywise-product",
            "You multiply LB by its transpose entry by entry, with `*`. The matrix product is `@`.",
            {"root @ root.mT": "root * root.mT"},
        ),
        Mistake(
            "scales-on-the-right",
            "product-order",
            "You multiply B by L on the right. The scale comes in on the left: LB.",
            {f"{FACTOR} @ B": f"B @ {FACTOR}"},
        ),
        Mistake(
            "divides-by-df",
            "averaged",
            "Your draws average S, not νS. A Wishart draw is a sum, so do not divide by ν.",
            {"root.mT": "root.mT / df"},
        ),
        Mistake("returns-the-factor", "not-symmetric", edits={"root @ root.mT": "root"}),
        Mistake("rounds-df-down", "whole-df-only", base=by_sums_of_outer_products),
        Mistake("calls-torch", "banned-call", base=by_torch),
    ),
    hints=(
        "Build a stack of n triangles B from two pieces, the diagonal and the part below it. "
        "Then bring in the scale.",
        "Row i of B, counting from 0, has standard normals left of the diagonal, and the root of "
        "a χ² with ν − i degrees of freedom on it. With S = LLᵀ, a draw is (LB)(LB)ᵀ.",
        "`torch.arange(D)` counts the rows, so one `Chi2` can draw all the diagonals, with shape "
        "(n, D). Add their `torch.diag_embed` to the `.tril(-1)` of some noise. Transpose a stack "
        "with `.mT`, not `.T`.",
    ),
    tensors=True,
    banned=BANNED,
)


MANY_DIMENSIONS = Finding(
    "unstable",
    "In 100 dimensions your result is lost: a determinant, a power of 2 or the gamma function "
    "leaves the range of a float before you take its log. Work with logs from the start.",
)


def stacks(rng: Generator) -> Iterator[Call]:
    for count, df, size in [(3, 4.5, 2), (5, 7, 3), (6, 6.3, 4)]:
        precisions = np.array([covariance(rng, size) for _ in range(count)])
        yield Call({"precisions": precisions, "df": df, "scale": covariance(rng, size)})


def unnormalised(rng: Generator) -> Iterator[Call]:
    for call in stacks(rng):
        expected = {"result": lib.wishart_log_p(*call.inputs.values())}
        yield Call(call.inputs, Values(expected, TOLERANCE, any_constant=True))


def wide_stack(rng: Generator) -> Iterator[Call]:
    """Both determinants underflow, and the gamma function overflows."""
    scale = round(rng.uniform(1, 2), 2) * 1e-6 * (np.eye(100) + 0.25)
    inputs = {"precisions": np.array([100 * scale, 130 * scale]), "df": 120, "scale": scale}
    yield Call(inputs, blame=MANY_DIMENSIONS)


def by_terms(precisions: Tensor, df: float, scale: Tensor) -> Any:
    D = len(scale)
    trace = (torch.linalg.inv(scale) @ precisions).diagonal(dim1=1, dim2=2).sum(1)
    log_gamma = torch.mvlgamma(torch.tensor(df / 2), D)
    log_z = df * D / 2 * math.log(2) + df / 2 * torch.logdet(scale) + log_gamma
    return (df - D - 1) / 2 * torch.logdet(precisions) - trace / 2 - log_z


def one_matrix_at_a_time(precisions: Tensor, df: float, scale: Tensor) -> Any:
    size, log_p = len(scale), []
    gammas = sum(math.lgamma((df - i) / 2) + i / 2 * math.log(math.pi) for i in range(size))
    for precision in precisions:
        values = torch.linalg.eigvals(torch.linalg.solve(2 * scale, precision)).real
        log_det = torch.linalg.slogdet(precision)[1]
        log_p.append((df / 2 * values.log() - values).sum() - (size + 1) / 2 * log_det - gammas)
    return log_p


def by_log_prob(precisions: Tensor, df: float, scale: Tensor) -> Any:
    return torch.distributions.Wishart(torch.tensor(float(df)), scale).log_prob(precisions)


wishart_log_p = Exercise(
    "wishart_log_p",
    reference=lib.wishart_log_p,
    marks={
        "terms": Marks("the two terms that involve Λ", unnormalised),
        "right": Marks("the normaliser", stacks, needs=("terms",)),
        "robust": Marks("finite in 100 dimensions", wide_stack, needs=("right",)),
    },
    answers=(by_terms, one_matrix_at_a_time),
    mistakes=(
        Mistake(
            "inverts-the-scale",
            "trace-term",
            "Your trace is of SΛ. It should be of S⁻¹Λ.",
            {"torch.linalg.inv(scale)": "scale"},
        ),
        Mistake(
            "multiplies-entrywise",
            "trace-term",
            "Your trace uses only the diagonals of S⁻¹ and Λ. `*` multiplies entry by entry: take "
            "the trace of the matrix product, or add up all the entries of the `*` product.",
            {"@ precisions": "* precisions"},
        ),
        Mistake(
            "forgets-the-half",
            "trace-term",
            "Your trace term lacks its factor ½.",
            {"trace / 2": "trace"},
        ),
        Mistake(
            "sums-the-product",
            "trace-term",
            "You add up all the entries of the matrix product S⁻¹Λ. Add up only its diagonal, or "
            "all the entries of the `*` product.",
            {"diagonal(dim1=1, dim2=2)": "sum(2)"},
        ),
        Mistake(
            "sums-the-stack",
            "trace-term",
            "You add up the traces of the whole stack. Each matrix needs its own: give `sum` its "
            "`dim`.",
            {".sum(1)": ".sum()"},
        ),
        Mistake(
            "counts-the-stack",
            "dimension",
            "You take D to be the number of matrices in the stack. It is the size of each one.",
            {"len(scale)": "len(precisions)", "df / 2), D)": "df / 2), len(scale))"},
        ),
        Mistake(
            "forgets-the-log",
            "not-log",
            "You return the density, not its log.",
            {"return ": "return math.e ** (", "- log_z": "- log_z)"},
        ),
        Mistake(
            "misplaces-the-1",
            "determinant-term",
            "You multiply log|Λ| by (ν − D + 1)/2. The power is (ν − D − 1)/2.",
            {"df - D - 1": "df - D + 1"},
        ),
        Mistake(
            "drops-the-normaliser",
            "normaliser",
            "You leave out the normaliser. Subtract log Z.",
            {" - log_z": ""},
        ),
        Mistake(
            "adds-the-normaliser",
            "normaliser",
            "You add log Z. The density is divided by Z, so subtract it.",
            {"- log_z": "+ log_z"},
        ),
        Mistake(
            "flips-the-determinant",
            "normaliser",
            "The term in log|S| has the wrong sign. Check the brackets round log Z.",
            {"+ df / 2 * torch": "- df / 2 * torch"},
        ),
        Mistake(
            "uses-the-plain-gamma",
            "normaliser",
            "You use the ordinary gamma function. The normaliser has the multivariate one, "
            "whose log is `torch.mvlgamma`.",
            {"torch.mvlgamma(torch.tensor(df / 2), D)": "math.lgamma(df / 2)"},
        ),
        Mistake(
            "forgets-the-brackets",
            "normaliser",
            "You subtract the first term of log Z, but add the other two. Put brackets round all "
            "three.",
            {"+ df / 2 * torch": "- df / 2 * torch", "+ log_gamma": "- log_gamma"},
        ),
        Mistake(
            "logs-the-gamma-twice",
            "normaliser",
            "You take the log of `torch.mvlgamma`, which is a log already.",
            {"df / 2), D)": "df / 2), D).log()"},
        ),
        Mistake(
            "forgets-to-halve-df",
            "normaliser",
            "You take the multivariate gamma function at ν. It belongs at ν/2.",
            {"tensor(df / 2)": "tensor(df / 1)"},
        ),
        Mistake(
            "drops-d-from-the-power",
            "normaliser",
            "Your normaliser has 2 to the power ν/2. The power is νD/2.",
            {"df * D / 2": "df / 2"},
        ),
        Mistake(
            "logs-the-determinant",
            "unstable",
            edits={"torch.logdet(scale)": "torch.det(scale).log()"},
        ),
        Mistake("calls-torch", "banned-call", base=by_log_prob),
    ),
    hints=(
        "There are three terms. Two differ from matrix to matrix; log Z is the same for all.",
        "log p = (ν − D − 1)/2 · log|Λ| − tr(S⁻¹Λ)/2 − log Z. As Λ is symmetric, that trace is the "
        "sum of all the entries of S⁻¹ ⊙ Λ.",
        "`torch.logdet` takes a whole stack, and `.sum(dim=(1, 2))` adds up each matrix of one. "
        "`torch.mvlgamma` wants a tensor, so wrap its first argument in `torch.tensor`.",
    ),
    tolerance=TOLERANCE,
    tensors=True,
    banned=BANNED,
)


def updates(rng: Generator) -> Iterator[Call]:
    for rows, size, df in [(3, 2, 4), (5, 3, 6.5), (11, 4, 6)]:
        yield Call(points(rng, rows, size) | {"df": df, "scale": tilted(rng, size)})


def by_inverting_twice(X: Tensor, mean: Tensor, df: float, scale: Tensor) -> Any:
    A = X - mean
    scatter = A.T @ A
    new_df = df + len(X)
    new_scale = torch.linalg.inv(torch.linalg.inv(scale) + scatter)
    return new_df, new_scale


def by_rank_one_updates(X: Tensor, mean: Tensor, df: float, scale: Tensor) -> Any:
    for a in X - mean:
        b = scale @ a
        df, scale = df + 1, scale - torch.outer(b, b) / (1 + a @ b)
    return [torch.tensor(df), scale]


UPDATE = "torch.linalg.inv(torch.linalg.inv(scale) + scatter)"

precision_posterior = Exercise(
    "precision_posterior",
    reference=lib.precision_posterior,
    returns=("df", "scale"),
    marks={
        "scale": Marks("the scale", updates, parts=("scale",)),
        "df": Marks("the degrees of freedom, and arguments unchanged", updates, parts=("df",)),
    },
    answers=(by_inverting_twice, by_rank_one_updates),
    mistakes=(
        Mistake(
            "adds-to-the-scale",
            "added-to-scale",
            "You add the scatter to the scale. It adds to the inverse of the scale: widely "
            "scattered points must lower the precision.",
            {UPDATE: "scale + scatter"},
        ),
        Mistake(
            "forgets-to-invert-back",
            "inverse-scale",
            "You return the inverse of the new scale. Invert the sum once more.",
            {UPDATE: "torch.linalg.inv(scale) + scatter"},
        ),
        Mistake(
            "inverts-the-scale",
            "prior-not-inverted",
            "You invert S₀ plus the scatter. It is S₀⁻¹ that the scatter adds to.",
            {"torch.linalg.inv(scale)": "scale"},
        ),
        Mistake(
            "inverts-term-by-term",
            "inverse-of-a-sum",
            "You invert the two terms separately. The inverse of a sum is not the sum of the "
            "inverses: add first.",
            {UPDATE: "scale + torch.linalg.inv(scatter)"},
        ),
        Mistake(
            "takes-reciprocals",
            "entrywise-inverse",
            "You take the reciprocal of each entry, as `1 / M` and `M ** -1` do. The inverse of a "
            "matrix is `torch.linalg.inv`.",
            {UPDATE: "1 / (1 / scale + scatter)"},
        ),
        Mistake("centres-on-the-average", "wrong-centre", OWN_MEAN, {"- mean": "- X.mean(0)"}),
        Mistake(
            "divides-by-n",
            "averaged",
            "You add the scatter divided by N. Add the whole sum, so that more data count for "
            "more.",
            {"A.T @ A": "A.T @ A / len(X)"},
        ),
        Mistake(
            "keeps-the-old-df",
            "degrees-of-freedom",
            "You return the prior's ν unchanged. It grows with the data.",
            {"df + len(X)": "df"},
        ),
        Mistake(
            "counts-half",
            "degrees-of-freedom",
            "You add N/2 to ν. The power of |Λ| grows by N/2, but ν is halved there too.",
            {"df + len(X)": "df + len(X) / 2"},
        ),
        Mistake(
            "counts-one-less",
            "degrees-of-freedom",
            "You add N − 1 to ν. The mean is known, so every point counts.",
            {"df + len(X)": "df + len(X) - 1"},
        ),
        Mistake(
            "counts-the-columns",
            "degrees-of-freedom",
            "You add the number of columns to ν. Add the number of points, which are the rows.",
            {"df + len(X)": "df + X.shape[1]"},
        ),
        Mistake(
            "swaps-the-results",
            "order",
            "You return the scale first. Return the degrees of freedom, then the scale.",
            {"new_df, new_scale": "new_scale, new_df"},
        ),
    ),
    hints=(
        "The data bring a count and a scatter. Each adds to something that the prior has.",
        "ν_N = ν₀ + N, and the inverse of S_N is the inverse of S₀ plus the scatter.",
        "`len(X)` is N. You need your `scatter_matrix` once and `torch.linalg.inv` twice. "
        "`return a, b` returns a pair.",
    ),
    tensors=True,
    builds_on={scatter_matrix: lambda X, mean, df, scale: (X, mean)},
)
