"""What several of this lab's exercises use."""

import numpy as np
from numpy.random import Generator

from labkit.findings import Array
from lib.rubrics.kit import covariance, numbers

# By name and by module, so that neither an alias nor a stored instance is missed.
BANNED = ("LKJCholesky", "torch.distributions.lkj_cholesky")


def correlations(rng: Generator, batch: tuple[int, ...], size: int) -> Array:
    covs = np.reshape([covariance(rng, size) for _ in np.ndindex(batch)], (*batch, size, size))
    scales = np.sqrt(covs.diagonal(0, -2, -1))
    return (covs / scales[..., :, None] / scales[..., None, :]).round(2)


def separated(rng: Generator, batch: tuple[int, ...], size: int) -> dict[str, Array]:
    """Standard deviations that all differ, and correlations."""
    tenths = np.setdiff1d(np.arange(4, 30), 10)
    scales = rng.choice(tenths, (*batch, size), replace=False) / 10
    return {"scales": scales, "corr": correlations(rng, batch, size)}


def concentration(rng: Generator) -> float:
    return float(numbers(rng, low=2.1, high=4.9))


FACTOR_JACOBIAN = (
    "(torch.linalg.cholesky(corr).diagonal(dim1=-2, dim2=-1).log()"
    " * torch.arange(dim - 1, -1, -1)).sum(-1)"
)
OVER_THE_FACTOR = (
    "Your LKJ density is the one over the factor L, as in `LKJCholesky.log_prob`: it includes "
    "the Jacobian Σᵢ(D − i) log Lᵢᵢ. The density over R lacks it. They agree only at D = 2."
)
