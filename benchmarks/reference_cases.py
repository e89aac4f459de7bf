"""What the reference benchmark times: each function of `lib`, and its peers' best calls.

Every call starts from the same float64 arrays, so it includes factorising the matrix. scipy gets
a `Covariance`, and torch runs without validation on tensors that share the arrays' memory.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import torch
from scipy import stats
from torch import distributions as td

import lib

Call = Callable[[], Any]
HEADLINE_SHAPES = [(100, 2), (1_000_000, 2), (200_000, 10), (50_000, 64), (10_000, 512)]
OTHER_SHAPES = [(1, 3), (1_000_000, 1), (3_000, 5), (100_000, 13), (50_000, 32), (10, 400)]
COMPANY_SHAPES = [(200_000, 10), (100_000, 13), (50_000, 21), (50_000, 64), (10_000, 512)]
# Batch size, D and the speed-up to reach.
BATCHES = [(10_000, 2, 2.0), (5_000, 10, 2.0), (100, 100, 1.0)]
ETA = 2.5

rng = np.random.default_rng(0)
tensor = torch.from_numpy


@dataclass(frozen=True)
class Case:
    """One row of the table. A sampler has a `statistic`, which turns each draw into a number."""

    name: str
    shape: tuple[int, int]
    calls: dict[str, Call]
    target: float | None = None
    statistic: Callable[[np.ndarray], np.ndarray] | None = None
    tolerance: float = 1e-10
    # What runs before each call, untimed.
    company: Call | None = None


def gaussian(n: int, dim: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return n points, and the mean and well-conditioned covariance that they were drawn from."""
    mean, cov = rng.normal(size=dim), lib.sample_wishart(1, 3 * dim, np.eye(dim) / dim, rng)[0]
    return lib.sample_mvn(n, mean, cov, rng), mean, cov


def factored(cov: np.ndarray) -> stats.Covariance:
    return stats.Covariance.from_cholesky(np.linalg.cholesky(cov))


def torch_normal(mean: np.ndarray, cov: np.ndarray) -> td.Distribution:
    return td.MultivariateNormal(tensor(mean), tensor(cov), validate_args=False)


def full(n: int, dim: int, fortran: bool = False, target: float | None = None) -> Case:
    X, mean, cov = gaussian(n, dim)
    X = np.asfortranarray(X) if fortran else X
    calls: dict[str, Call] = {
        "lib": lambda: lib.compute_log_p(X, mean, cov),
        "scipy": lambda: stats.multivariate_normal.logpdf(X, mean, factored(cov)),
        "torch": lambda: torch_normal(mean, cov).log_prob(tensor(X)),
    }
    return Case("`compute_log_p`" + ", Fortran order" * fortran, (n, dim), calls, target)


def in_company(n: int, dim: int) -> Case:
    """Alternate with a product of numpy's, as EM does, so that its BLAS threads are awake."""
    case, A = full(n, dim, target=2.0), rng.normal(size=(300, 300))
    return replace(case, name="`compute_log_p`, after a numpy product", company=lambda: A @ A)


def diagonal(n: int, dim: int) -> Iterator[Case]:
    X, mean, cov = gaussian(n, dim)
    variances = cov.diagonal().copy()

    def peers(mean: np.ndarray, variances: np.ndarray) -> dict[str, Call]:
        scipy_cov = partial(stats.Covariance.from_diagonal, variances)
        normal = partial(td.Normal, tensor(mean), validate_args=False)
        return {
            "scipy": lambda: stats.multivariate_normal.logpdf(X, mean, scipy_cov()),
            "torch": lambda: normal(tensor(variances).sqrt()).log_prob(tensor(X)).sum(-1),
        }

    ours = partial(lib.compute_log_p, X, mean, np.diag(variances))
    yield Case("`compute_log_p`, diagonal Σ", (n, dim), {"lib": ours, **peers(mean, variances)})
    if dim == 10:
        ours = partial(lib.compute_log_p_diag, X, mean, variances)
        yield Case("`compute_log_p_diag`", (n, dim), {"lib": ours, **peers(mean, variances)})
        calls = peers(np.zeros(dim), np.ones(dim))
        calls = {"lib": partial(lib.standard_normal_log_p, X), **calls}
        yield Case("`standard_normal_log_p`", (n, dim), calls)


def wisharts(n: int, dim: int, target: float) -> Iterator[Case]:
    df, scale = 2.0 * dim + 8, gaussian(1, dim)[2]
    batch = lib.sample_wishart(n, df, scale, rng)
    batch_last = np.moveaxis(batch, 0, -1)

    def wishart() -> td.Distribution:
        return td.Wishart(torch.tensor(df).double(), tensor(scale), validate_args=False)

    calls: dict[str, Call] = {
        "lib": lambda: lib.wishart_log_p(batch, df, scale),
        "scipy": lambda: stats.wishart.logpdf(batch_last, df, scale),
        "torch": lambda: wishart().log_prob(tensor(batch)),
    }
    yield Case("`wishart_log_p`", (n, dim), calls, target)
    calls = {
        "lib": lambda: lib.sample_wishart(n, df, scale, rng),
        "scipy": lambda: stats.wishart.rvs(df, scale, n, rng),
        # By default torch draws every healthy sample a second time.
        "torch": lambda: wishart().rsample((n,), max_try_correction=0),  # type: ignore[call-arg]
    }
    yield Case("`sample_wishart`", (n, dim), calls, target, total)
    calls = {
        "lib": lambda: lib.inverse_wishart_log_p(batch, df, scale),
        "scipy": lambda: stats.invwishart.logpdf(batch_last, df, scale),
    }
    yield Case("`inverse_wishart_log_p`", (n, dim), calls, target)
    calls = {
        "lib": lambda: lib.sample_inverse_wishart(n, df, scale, rng),
        "scipy": lambda: stats.invwishart.rvs(df, scale, n, rng),
    }
    yield Case("`sample_inverse_wishart`", (n, dim), calls, target, total)


def torch_inverse_wishart(n: int, dim: int) -> Iterator[Case]:
    df, scale = 2.0 * dim + 8, gaussian(1, dim)[2]
    batch = lib.sample_inverse_wishart(n, df, scale, rng)
    ours = partial(lib.InverseWishart, df, tensor(scale))
    calls: dict[str, Call] = {
        "lib": lambda: ours().log_prob(tensor(batch)),
        "scipy": lambda: stats.invwishart.logpdf(np.moveaxis(batch, 0, -1), df, scale),
    }
    yield Case("`InverseWishart.log_prob`", (n, dim), calls)
    calls = {
        "lib": lambda: ours().sample((n,)),
        "scipy": lambda: stats.invwishart.rvs(df, scale, n, rng),
    }
    yield Case("`InverseWishart.sample`", (n, dim), calls, statistic=total)


def lkjs(n: int, dim: int, target: float) -> Iterator[Case]:
    factors = lib.sample_lkj_cholesky(n, dim, ETA, rng)
    corr = factors @ factors.mT

    def lkj() -> td.Distribution:
        return td.LKJCholesky(dim, torch.tensor(ETA).double(), validate_args=False)

    def torch_over_corr() -> torch.Tensor:
        L = torch.linalg.cholesky(tensor(corr))
        powers = torch.arange(dim - 1, -1, -1).double()
        return lkj().log_prob(L) - L.diagonal(0, -2, -1).log() @ powers

    calls: dict[str, Call] = {"lib": lambda: lib.lkj_log_p(corr, ETA), "torch": torch_over_corr}
    yield Case("`lkj_log_p`", (n, dim), calls, target)
    calls = {
        "lib": lambda: lib.lkj_cholesky_log_p(factors, ETA),
        "torch": lambda: lkj().log_prob(tensor(factors)),
    }
    yield Case("`lkj_cholesky_log_p`", (n, dim), calls, target)
    calls = {**calls, "lib": lambda: lib.lkj_cholesky_log_p(factors, ETA, validate=False)}
    yield Case("`lkj_cholesky_log_p`, unchecked like torch", (n, dim), calls, target)
    calls = {
        "lib": lambda: lib.sample_lkj_cholesky(n, dim, ETA, rng),
        "torch": lambda: lkj().sample((n,)),
    }
    # torch 2.13.0 is biased from the third row on, so only the second can be compared.
    yield Case("`sample_lkj_cholesky`", (n, dim), calls, target, lambda L: L[:, 1, 1])


def others(n: int, dim: int) -> Iterator[Case]:
    X, mean, cov = gaussian(n, dim)
    df = dim + 3.0
    prior = lib.NormalWishart(mean, 1.0, df, cov)
    t_df = df - dim + 1
    t_shape = 2 * np.linalg.inv(cov) / t_df
    calls: dict[str, Call] = {
        "lib": lambda: lib.sample_mvn(n, mean, cov, rng),
        "scipy": lambda: stats.multivariate_normal.rvs(mean, factored(cov), n, rng),
        "torch": lambda: torch_normal(mean, cov).sample((n,)),
    }
    yield Case("`sample_mvn`", (n, dim), calls, statistic=total)
    calls = {
        "lib": lambda: lib.fit_gaussian(X)[1],
        "scipy": lambda: stats.multivariate_normal.fit(X)[1],
    }
    yield Case("`fit_gaussian`", (n, dim), calls)
    calls = {
        "lib": lambda: lib.predictive_log_p(X, prior),
        "scipy": lambda: stats.multivariate_t.logpdf(X, mean, t_shape, t_df),
    }
    yield Case("`predictive_log_p`", (n, dim), calls)
    peerless: list[partial] = [
        partial(lib.precision_posterior, X, mean, df, cov),
        partial(lib.covariance_posterior, X, mean, df, cov),
        partial(lib.normal_wishart_posterior, X, prior),
        partial(lib.log_evidence, X, prior),
        partial(lib.sample_normal_wishart, n, prior, rng),
    ]
    for call in peerless:
        yield Case(f"`{call.func.__name__}`", (n, dim), {"lib": call})


def total(draws: np.ndarray) -> np.ndarray:
    return draws.reshape(len(draws), -1).sum(axis=1)


def headline() -> Iterator[Case]:
    yield from (full(*shape, target=2.0) for shape in HEADLINE_SHAPES)


def company() -> Iterator[Case]:
    yield from (in_company(*shape) for shape in COMPANY_SHAPES)


def layouts() -> Iterator[Case]:
    yield from (full(*shape) for shape in OTHER_SHAPES)
    yield from (full(*shape, fortran=True) for shape in HEADLINE_SHAPES[1:])
    for shape in HEADLINE_SHAPES[1:]:
        yield from diagonal(*shape)


def batches() -> Iterator[Case]:
    for batch in BATCHES:
        yield from wisharts(*batch)
        yield from lkjs(*batch)


def rest() -> Iterator[Case]:
    yield from torch_inverse_wishart(5_000, 10)
    yield from others(20_000, 10)
