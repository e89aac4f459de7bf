"""Draws from a Wishart."""

from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from labkit.findings import Finding
from labkit.rules import Distribution
from lib.rubrics.kit import Call, Exercise, Marks, Mistake
from lib.rubrics.kit.wishart_law import tilted, wishart_law

from .shared import BANNED

WHOLE_ONLY = Finding(
    "whole-df-only",
    "Your sampler works when ν is a whole number, but not in between. A chi-squared can have any "
    "positive degrees of freedom.",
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
    number=2,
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
        Mistake("transposes-the-factor", "transpose", edits={FACTOR: f"{FACTOR}.T"}),
        Mistake(
            "inverts-the-scale",
            "inverse-scale",
            "Your draws average νS⁻¹, not νS. The density has S⁻¹ in it, but the sampler "
            "needs the factor of S itself.",
            {FACTOR: "torch.linalg.cholesky(scale.inverse())"},
        ),
        Mistake("starts-one-df-low", "extra", edits={"df - torch": "df - 1 - torch"}),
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
