"""Draws of a correlation matrix's Cholesky factor."""

import itertools
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from scipy import stats

from labkit.findings import Finding
from labkit.rules import Distribution, Statistic
from labkit.rules.distribution import LEVELS
from lib.rubrics.kit import Call, Exercise, Marks, Mistake

from .shared import BANNED

DRAWS = 2000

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
    number=3,
    marks={
        "pair": Marks("the right distribution at D = 2", partial(draws, dims=(2, 2))),
        "right": Marks("the right distribution at any D", partial(draws, dims=(3, 4))),
    },
    answers=(by_rows, by_onion, by_wishart),
    mistakes=(
        Mistake(
            "biases-the-lower-rows",
            "biased-rows",
            "From the third row on, your correlations are too strong and your diagonal too small, "
            "just as in torch 2.13.0's `LKJCholesky.sample`. With k entries before the diagonal, "
            "their squares should add up to a Beta variable whose first parameter is k/2.",
            edits={"[i / 2,": "[i - 0.5,"},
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
