"""Do the errors move together? Beyond conjugacy, with LKJ priors."""

import itertools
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
from labkit.rules import Distribution, Statistic, Values
from labkit.rules.distribution import LEVELS
from lib.rubrics.kit import Call, Exercise, Marks, Mistake, covariance, numbers

# By name and by module, so that neither an alias nor a stored instance is missed.
BANNED = ("LKJCholesky", "torch.distributions.lkj_cholesky")
DRAWS = 2000

Shapes = list[tuple[tuple[int, ...], int]]


def correlations(rng: Generator, batch: tuple[int, ...], size: int) -> Array:
    covs = np.reshape([covariance(rng, size) for _ in np.ndindex(batch)], (*batch, size, size))
    scales = np.sqrt(covs.diagonal(0, -2, -1))
    return (covs / scales[..., :, None] / scales[..., None, :]).round(2)


def separated(rng: Generator, batch: tuple[int, ...], size: int) -> dict[str, Array]:
    """Standard deviations that all differ, and correlations."""
    tenths = np.setdiff1d(np.arange(4, 30), 10)
    scales = rng.choice(tenths, (*batch, size), replace=False) / 10
    return {"scales": scales, "corr": correlations(rng, batch, size)}


def assemblies(rng: Generator, shapes: Shapes) -> Iterator[Call]:
    return (Call(separated(rng, *shape)) for shape in shapes)


def by_broadcasting(scales: Tensor, corr: Tensor) -> Any:
    rows, columns = scales[..., :, None], scales[..., None, :]
    return rows * corr * columns


def by_diagonals(scales: Tensor, corr: Tensor) -> Any:
    diagonal = torch.diag_embed(scales)
    return diagonal @ corr @ diagonal


cov_from_scales = Exercise(
    "cov_from_scales",
    reference=lib.cov_from_scales,
    marks={
        "right": Marks(
            "right for one matrix", partial(assemblies, shapes=[((), 2), ((), 3), ((), 1)])
        ),
        "batch": Marks(
            "right for a batch",
            partial(assemblies, shapes=[((2,), 2), ((3,), 2), ((4, 2), 3)]),
            needs=("right",),
        ),
    },
    answers=(by_broadcasting, by_diagonals),
    mistakes=(
        Mistake(
            "scales-columns-twice",
            "same-axis-twice",
            "You multiply each column by its scale twice, so your Σ is not symmetric. One copy of "
            "`scales` must run down the rows, and the other along the columns.",
            {"rows * corr * columns": "corr * columns**2"},
        ),
        Mistake(
            "scales-one-side",
            "one-side-only",
            "You scale the rows but not the columns. Entry (i, j) needs both sᵢ and sⱼ.",
            {"rows * corr * columns": "rows * corr"},
        ),
        Mistake(
            "scales-the-other-side",
            "one-side-only",
            "You scale the columns but not the rows. Entry (i, j) needs both sᵢ and sⱼ.",
            {"rows * corr * columns": "corr * columns"},
        ),
        Mistake(
            "takes-scales-as-variances",
            "variances",
            "Your diagonal holds the scales themselves. They are standard deviations, so the "
            "variances are their squares.",
            {"rows * corr * columns": "(rows * columns).sqrt() * corr"},
        ),
        Mistake(
            "multiplies-diagonals-by-entry",
            "elementwise",
            "Your Σ has lost its correlations. Between diagonal matrices and R you need the "
            "matrix product `@`; with `*` their zeros wipe R out.",
            {"@ corr @": "* corr *"},
            base=by_diagonals,
        ),
        Mistake(
            "takes-a-batch-diagonal",
            "batch-axis",
            "You use `torch.diag`, or do as it does: given a batch of vectors, it takes them for a "
            "matrix and extracts the diagonal. `torch.diag_embed` builds a matrix from each.",
            {"diag_embed": "diag"},
            base=by_diagonals,
        ),
    ),
    hints=(
        "A covariance is a correlation times the two standard deviations.",
        "Entry (i, j) of Σ is sᵢ Rᵢⱼ sⱼ. As matrices, Σ = diag(s) R diag(s).",
        "`torch.diag_embed` turns each vector of a batch into a diagonal matrix. Or index with "
        "`None` to make a column and a row of `scales`, and let them broadcast.",
    ),
    tensors=True,
)


def concentration(rng: Generator) -> float:
    return float(numbers(rng, low=2.1, high=4.9))


def falls(rng: Generator) -> Iterator[Call]:
    """One matrix at a time, judged apart from the normaliser."""
    for size, eta in [(2, concentration(rng)), (3, 0.6), (5, concentration(rng))]:
        corr = correlations(rng, (3,), size)
        rule = Values({"result": lib.lkj_log_p(corr, eta)}, any_constant=True)
        # As elsewhere, a tensor that holds one number counts as that number.
        yield Call(
            {"corr": corr, "eta": eta}, rule, "np.squeeze([lkj_log_p(R, eta) for R in corr])"
        )


def peaks(rng: Generator) -> Iterator[Call]:
    """At R = I, only the normaliser is left."""
    return (Call({"corr": np.eye(size), "eta": concentration(rng)}) for size in (2, 3, 5))


def batches(rng: Generator) -> Iterator[Call]:
    for shape in [((3,), 2), ((4, 2), 3)]:
        yield Call({"corr": correlations(rng, *shape), "eta": concentration(rng)})


def by_mvlgamma(corr: Tensor, eta: float) -> Any:
    dim = corr.shape[-1]
    half = corr.new_tensor((2 * eta + dim - 1) / 2)
    constant = dim * torch.lgamma(half) - torch.mvlgamma(half, dim)
    return (eta - 1) * torch.logdet(corr) + constant


def by_beta_functions(corr: Tensor, eta: float) -> Any:
    dim = corr.size(-1)
    log_p = (eta - 1) * torch.linalg.eigvalsh(corr.float()).log().sum(-1)
    for k in range(1, dim):
        a = eta + (dim - 1 - k) / 2
        log_area = (2 * a - 1) * math.log(2) + 2 * math.lgamma(a) - math.lgamma(2 * a)
        log_p = log_p - (dim - k) * log_area
    return log_p


FACTOR_JACOBIAN = (
    "(torch.linalg.cholesky(corr).diagonal(dim1=-2, dim2=-1).log()"
    " * torch.arange(dim - 1, -1, -1)).sum(-1)"
)
OVER_THE_FACTOR = (
    "Your LKJ density is the one over the factor L, as in `LKJCholesky.log_prob`: it includes "
    "the Jacobian Σᵢ(D − i) log Lᵢᵢ. The density over R lacks it. They agree only at D = 2."
)

lkj_log_p = Exercise(
    "lkj_log_p",
    reference=lambda corr, eta: np.asarray(lib.lkj_log_p(corr, eta)),
    marks={
        "right": Marks("the dependence on R", falls),
        "normaliser": Marks("the normaliser", peaks),
        "batch": Marks("right for a batch", batches, needs=("right", "normaliser")),
    },
    answers=(by_mvlgamma, by_beta_functions),
    mistakes=(
        Mistake(
            "takes-the-factors-density",
            "density-over-factor",
            OVER_THE_FACTOR,
            {"return ": f"return {FACTOR_JACOBIAN} + "},
        ),
        Mistake(
            "raises-to-eta",
            "exponent",
            "You raise |R| to the power η. The power is η − 1, so that η = 1 is flat.",
            {"(eta - 1) *": "eta *"},
        ),
        Mistake(
            "halves-the-determinant",
            "exponent",
            "You halve log|R|. A Cholesky factor's determinant is only the square root of |R|.",
            {"torch.logdet(corr)": "corr.logdet() / 2"},
        ),
        Mistake(
            "doubles-the-determinant",
            "exponent",
            "You double log|R|. That 2 belongs only with the determinant of R's Cholesky factor.",
            {"torch.logdet(corr)": "corr.logdet() * 2"},
        ),
        Mistake(
            "forgets-the-log",
            "not-log",
            "You return |R| to the power η − 1. We want the log of that, with the normaliser.",
            {"(eta - 1) * torch.logdet(corr) + constant": "corr.det() ** (eta - 1)"},
        ),
        Mistake(
            "drops-the-normaliser",
            "normaliser",
            "Your normaliser is missing: at R = I you return 0.",
            {" + constant": ""},
        ),
        Mistake(
            "flips-the-normaliser",
            "normaliser",
            "Your normaliser has the wrong sign. Γ_D is the one in the denominator.",
            {"+ constant": "- constant"},
        ),
        Mistake(
            "forgets-to-halve-df",
            "normaliser",
            "You take the gamma functions at ν. They are taken at ν/2.",
            {"dim - 1) / 2)": "dim - 1))"},
        ),
        Mistake(
            "takes-one-gamma",
            "normaliser",
            "You count log Γ(ν/2) once. It is raised to the power D, so its log counts D times.",
            {"dim * torch.lgamma": "torch.lgamma"},
        ),
        Mistake(
            "reads-d-from-the-batch",
            "batch-axis",
            "You read D from the first axis, which in a batch counts the matrices. Use the last.",
            {"corr.shape[-1]": "len(corr)"},
        ),
    ),
    hints=(
        "There are two terms: one that depends on R through its determinant, and a constant.",
        "With ν = 2η + D − 1, log p(R) = (η − 1) log|R| + D log Γ(ν/2) − log Γ_D(ν/2).",
        "`torch.logdet` handles a batch. `torch.lgamma` and `torch.mvlgamma` return logs, and "
        "need a tensor, which `torch.tensor` makes from a number. The second also takes D.",
    ),
    tensors=True,
    banned=BANNED,
)

VALID_FACTOR = {
    "np.abs(np.triu(factor, 1)).max() < 1e-6": Finding(
        "not-triangular",
        "Your matrices have entries above the diagonal. Return the lower-triangular factor L, "
        "not its transpose and not R.",
    ),
    "np.abs((factor**2).sum(-1) - 1).max() < 1e-4": Finding(
        "row-length",
        "The rows of your factors do not have length 1, so LLᵀ lacks its diagonal of ones. A row "
        "runs along the last axis.",
    ),
    "factor.diagonal(0, 1, 2).min() >= 0": Finding(
        "negative-diagonal", "Some diagonal entries are negative. A Cholesky factor's never are."
    ),
}


def lkj_law(n: int, dim: int, eta: float) -> Distribution:
    """Each correlation and each diagonal entry, and the independence of rows and of draws."""
    a = eta - 1 + dim / 2
    r = stats.beta.ppf(LEVELS, a, a, loc=-1, scale=2)
    r[np.abs(r) < 1e-12] = 0  # The median is quoted in messages.
    statistics = [
        Statistic(f"`R[{i}, {j}]`", f"np.vecdot(factor[:, {i}], factor[:, {j}])", r)
        for j, i in itertools.combinations(range(dim), 2)
    ]
    for i in range(1, dim):
        diagonal = np.sqrt(stats.beta.ppf(LEVELS, eta + (dim - 1 - i) / 2, i / 2))
        statistics.append(Statistic(f"`L[{i}, {i}]`", f"factor[:, {i}, {i}]", diagonal))

    # A value keeps its law when it is picked by another value of which it is independent.
    first, last = "factor[:, 1, 0]", "factor[:, -1, 0]"
    picks = [("after a draw in which it is low", f"{last}[1::2]", f"{last}[::2]", n // 4)]
    if dim > 2:
        picks.append(("where `R[1, 0]` is low", last, first, n // 2))
        picks.append(("where `R[1, 0]` is near 0", last, f"np.abs({first})", n // 2))
    statistics += [
        Statistic(f"`R[{dim - 1}, 0]` {where}", f"{value}[np.argsort({key})[:{count}]]", r)
        for where, value, key, count in picks
    ]
    return Distribution({"factor": (n, dim, dim)}, tuple(statistics), VALID_FACTOR)


def draws(rng: Generator, dims: tuple[int, int]) -> Iterator[Call]:
    """A small η shows a wrong count of degrees of freedom best."""
    for dim, (low, high) in zip(dims, [(0.6, 0.95), (1.55, 1.95)], strict=True):
        inputs = {"n": DRAWS, "dim": dim, "eta": round(rng.uniform(low, high), 2)}
        yield Call(inputs, lkj_law(DRAWS, dim, inputs["eta"]))


def by_rows(n: int, dim: int, eta: float) -> Any:
    dfs = 2 * eta + dim - torch.arange(1, dim + 1)
    diagonal = torch.distributions.Chi2(dfs).sample((n,)).sqrt()
    rows = torch.randn(n, dim, dim).tril(-1) + diagonal.diag_embed()
    return rows / rows.norm(dim=-1, keepdim=True)


def by_onion(n: int, dim: int, eta: float) -> Any:
    factor = torch.eye(dim).repeat(n, 1, 1)
    for i in range(1, dim):
        shapes = factor.new_tensor([i / 2, eta + (dim - 1 - i) / 2])
        share = torch.distributions.Beta(shapes[0], shapes[1]).sample((n,))
        direction = torch.nn.functional.normalize(torch.randn_like(factor[:, i, :i]), dim=-1)
        factor[:, i, :i] = share.sqrt()[:, None] * direction
        factor[:, i, i] = (1 - share).sqrt()
    return factor


def by_wishart(n: int, dim: int, eta: float) -> Any:
    identity = torch.eye(dim)
    matrices = torch.distributions.Wishart(2 * eta + dim - 1, identity).sample((n,))
    scales = matrices.diagonal(dim1=-2, dim2=-1).sqrt()
    return torch.linalg.cholesky(matrices / scales[:, None, :] / scales[:, :, None]).float()


def by_torch(n: int, dim: int, eta: float) -> Any:
    return torch.distributions.LKJCholesky(dim, eta).sample((n,))


sample_lkj_cholesky = Exercise(
    "sample_lkj_cholesky",
    marks={
        "pair": Marks("the right distribution at D = 2", partial(draws, dims=(2, 2))),
        "right": Marks("the right distribution at any D", partial(draws, dims=(3, 4))),
    },
    answers=(by_rows, by_onion, by_wishart),
    mistakes=(
        Mistake(
            "counts-rows-from-0",
            "degrees-of-freedom",
            "Your correlations are too weak, as if each χ² had one degree of freedom too many. "
            "Do you count the rows from 1, as the formula does?",
            {"arange(1, dim + 1)": "arange(dim)"},
        ),
        Mistake(
            "draws-uniform-numbers",
            "never-negative",
            "Your correlations are never negative, as if the entries below the diagonal were "
            "uniform. `torch.rand` draws from 0 to 1; `torch.randn` draws standard normals.",
            {"randn": "rand"},
        ),
        Mistake(
            "forgets-the-root",
            "root-missing",
            "Your draws look as if the diagonal held χ² values. It needs their square roots.",
            {".sqrt()": ""},
        ),
        Mistake(
            "gives-every-row-one-df",
            "degrees-of-freedom",
            "Your draws look as if every row had 2η degrees of freedom, which is right only for "
            "the last. Each row above it has one more.",
            {"dim - torch.arange(1, dim + 1)": "torch.zeros(dim)"},
        ),
        Mistake(
            "counts-eta-once",
            "degrees-of-freedom",
            "Your correlations are too strong, as if the degrees of freedom had η where they need "
            "2η.",
            {"2 * eta": "eta"},
        ),
        Mistake(
            "biases-the-lower-rows",
            "biased-rows",
            "From the third row on, your correlations are too strong and your diagonal too small, "
            "just as in torch 2.13.0's `LKJCholesky.sample`. With k entries before the diagonal, "
            "their squares should add up to a Beta variable whose first parameter is k/2.",
            {"[i / 2,": "[i - 0.5,"},
            base=by_onion,
        ),
        Mistake("normalises-columns", "row-length", edits={"dim=-1": "dim=-2"}),
        Mistake(
            "returns-the-transpose",
            "not-triangular",
            edits={"return rows": "return (rows", "keepdim=True)": "keepdim=True)).mT"},
        ),
        Mistake("calls-torch", "banned-call", base=by_torch),
    ),
    hints=(
        "Each row of L is a random direction. Fill a lower triangle with independent numbers, for "
        "all n draws at once, and then shrink each row to length 1.",
        "Row i, counted from 1, has standard normals before the diagonal, and on it the square "
        "root of a χ² with 2η + D − i degrees of freedom.",
        "`Chi2` takes a tensor of D degrees of freedom, and its `sample` a shape. `.tril(-1)` "
        "keeps what is below the diagonal, `torch.diag_embed` makes diagonal matrices, and "
        "`.norm` with `keepdim=True` gives lengths that you can divide by.",
    ),
    tensors=True,
    banned=BANNED,
)


def log_joint(X: Array, scales: Array, corr: Array, eta: float, spread: float) -> Array:
    covs, origin = lib.cov_from_scales(scales, corr), np.zeros(X.shape[1])
    likelihood = [lib.compute_log_p(X, origin, cov).sum() for cov in covs]
    prior = lib.lkj_log_p(corr, eta) + stats.halfnorm.logpdf(scales, scale=spread).sum(axis=1)
    return np.add(likelihood, prior)


def equally_long(rng: Generator, count: int, size: int) -> Array:
    """Scales with one sum of squares, so that a slip in their prior spares the likelihood."""
    tenths = np.array(list(itertools.combinations(range(4, 26), size)))
    chosen = rng.choice(tenths[(tenths**2).sum(axis=1) == 650], count, replace=False)
    return rng.permuted(chosen, axis=1) / 10


def candidates(rng: Generator, flat: bool) -> Iterator[Call]:
    for rows, count, size in [(4, 3, 2), (5, 4, 3), (2, 5, 4)]:
        eta, spread = (1.0, 1e4) if flat else (concentration(rng), rng.integers(13, 19) / 10)
        inputs: dict[str, Any] = {"X": numbers(rng, rows, size)} | separated(rng, (count,), size)
        inputs |= {"eta": eta, "spread": float(spread)}
        if flat:
            inputs["scales"] = equally_long(rng, count, size)
        yield Call(inputs, Values({"result": log_joint(**inputs)}, any_constant=True))


def covariances_needed(X: Array, scales: Array, corr: Array, *_: float) -> list[Any]:
    """An answer may ask for the whole batch, or for one candidate at a time."""
    return [(scales, corr), *zip(scales, corr, strict=True)]


def densities_needed(X: Array, scales: Array, corr: Array, eta: float, _: float) -> list[Any]:
    return [(R, eta) for R in (corr, *corr)]


def by_distributions(X: Tensor, scales: Tensor, corr: Tensor, eta: float, spread: float) -> Any:
    dim = X.shape[1]
    cov = scales[:, :, None] * corr * scales[:, None, :]
    normal = torch.distributions.MultivariateNormal(X.new_zeros(dim), cov)
    likelihood = normal.log_prob(X[:, None]).sum(0)
    on_scales = torch.distributions.HalfNormal(X.new_tensor(spread)).log_prob(scales).sum(-1)
    on_corr = (eta - 1) * torch.logdet(corr)
    return likelihood + on_scales + on_corr


def one_by_one(X: Tensor, scales: Tensor, corr: Tensor, eta: float, spread: float) -> Any:
    values = []
    for s, R in zip(scales, corr, strict=True):
        Z = X / s
        fit = -torch.trace(torch.linalg.solve(R, Z.T @ Z)) / 2 - len(X) * s.log().sum()
        values.append(fit + (eta - 1 - len(X) / 2) * R.det().log() - s @ s / spread**2 / 2)
    return values


log_posterior = Exercise(
    "log_posterior",
    marks={
        "likelihood": Marks("right when the priors are flat", partial(candidates, flat=True)),
        "priors": Marks("right with both priors", partial(candidates, flat=False), ("likelihood",)),
    },
    answers=(by_distributions, one_by_one),
    mistakes=(
        Mistake(
            "adds-the-samplers-jacobian",
            "extra-jacobian",
            "You add Σ log s, which makes this a density over log s. Return the density over s; "
            "the sampler adds the Jacobian for its own coordinates.",
            {"return ": "return scales.log().sum(-1) + "},
        ),
        Mistake(
            "takes-the-factors-density",
            "density-over-factor",
            OVER_THE_FACTOR,
            {"on_corr = ": f"on_corr = {FACTOR_JACOBIAN} + "},
        ),
        Mistake(
            "averages-the-likelihood",
            "likelihood-averaged",
            "You average the log-likelihood over the points. Independent points multiply their "
            "densities, so their logs are summed.",
            {".sum(0)": ".mean(0)"},
        ),
        Mistake(
            "sums-over-candidates",
            "likelihood-missing",
            "The likelihood has no effect. It is missing, or it is summed over the candidates too. "
            "Sum over the points only, which leaves K numbers.",
            {".sum(0)": ".sum()"},
        ),
        Mistake(
            "returns-a-loss",
            "sign",
            "Your sign is wrong: the more probable a candidate, the lower your value.",
            {"likelihood + on_scales + on_corr": "-likelihood - on_scales - on_corr"},
        ),
        Mistake(
            "drops-the-half",
            "spread",
            "Your prior on the scales lacks its factor ½: it is −s²/(2τ²) for each scale.",
            {"new_tensor(spread)": "new_tensor(spread / 2**0.5)"},
        ),
        Mistake(
            "centres-on-the-average",
            "wrong-centre",
            "You centre the normal on the average of the rows. The errors have a known mean, 0.",
            {"X.new_zeros(dim)": "X.mean(0)"},
        ),
        Mistake(
            "forgets-the-scale-prior",
            "prior-missing",
            "The half-normal prior on the scales has no effect. It is missing, or it is summed "
            "over the candidates too, which makes it the same for all of them.",
            {" + on_scales": ""},
        ),
        Mistake(
            "forgets-the-lkj-prior",
            "prior-missing",
            "The LKJ prior on the correlations is missing.",
            {" + on_corr": ""},
        ),
        Mistake(
            "counts-the-prior-n-times",
            "prior-repeated",
            "You add the priors once for each point. They count once, however many points come.",
            {"on_scales + on_corr": "len(X) * (on_scales + on_corr)"},
        ),
        Mistake(
            "misses-a-bracket",
            "spread",
            "In the prior on the scales you multiply by τ², where you should divide. `a / b * c` "
            "is not `a / (b * c)`.",
            {"new_tensor(spread)": "new_tensor(1 / spread)"},
        ),
        Mistake(
            "flips-the-scale-prior",
            "prior-sign",
            "Your prior on the scales has the wrong sign, so it favours large ones.",
            {" + on_scales": " - on_scales"},
        ),
        Mistake(
            "gives-lkj-the-covariance",
            "lkj-of-covariance",
            "You take the LKJ density of the covariance. It is a density of the correlation "
            "matrix.",
            {"logdet(corr)": "logdet(cov)"},
        ),
        Mistake(
            "takes-spread-as-variance",
            "spread",
            "You treat `spread` as a variance. It is the standard deviation of the normal that "
            "is folded in half.",
            {"new_tensor(spread)": "new_tensor(spread**0.5)"},
        ),
    ),
    hints=(
        "Add three logs for each candidate: the likelihood of all the points, the prior of all "
        "its scales, and the prior of its correlation matrix.",
        "Σₙ log N(xₙ | 0, Σ) − Σ_d s_d²/(2τ²) + log LKJ(R | η), where τ is `spread`.",
        "`MultivariateNormal` takes a batch of K covariances. Given points of shape (N, 1, D), its "
        "`log_prob` has shape (N, K). `HalfNormal` has a `log_prob` too.",
    ),
    tensors=True,
    builds_on={cov_from_scales: covariances_needed, lkj_log_p: densities_needed},
)
