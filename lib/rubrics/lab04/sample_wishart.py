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
