"""The reference: Gaussian mathematics in numpy and scipy.

Arguments come in one order: the data (or how many draws), then the parameters, then `rng`.
"""

from importlib import import_module
from typing import Any

from lib.classify import assign, class_probabilities
from lib.density import compute_log_p, compute_log_p_diag, log_normalizer, standard_normal_log_p
from lib.ellipses import cov_from_eigen, coverage, coverage_radius, ellipse_points
from lib.gaussian import condition, fit_gaussian, marginal, sample_mvn, scatter_matrix
from lib.gaussian_process import fit_kernel, gp_posterior, log_marginal_likelihood, rbf_kernel
from lib.inverse_wishart import (
    covariance_posterior,
    inverse_log_jacobian,
    inverse_wishart_log_p,
    sample_inverse_wishart,
)
from lib.kalman import filter_log_likelihood, kalman_filter, predict, update
from lib.lkj import cov_from_scales, lkj_cholesky_log_p, lkj_log_p, sample_lkj_cholesky
from lib.mixture import Mixture, fit_mixture, m_step, mixture_log_p, responsibilities
from lib.normal_wishart import (
    NormalWishart,
    log_evidence,
    normal_wishart_posterior,
    predictive_log_p,
    sample_normal_wishart,
)
from lib.wishart import precision_posterior, sample_wishart, wishart_log_p

__all__ = [
    "Mixture",
    "NormalWishart",
    "assign",
    "class_probabilities",
    "compute_log_p",
    "compute_log_p_diag",
    "condition",
    "cov_from_eigen",
    "cov_from_scales",
    "covariance_posterior",
    "coverage",
    "coverage_radius",
    "ellipse_points",
    "filter_log_likelihood",
    "fit_gaussian",
    "fit_kernel",
    "fit_mixture",
    "gp_posterior",
    "inverse_log_jacobian",
    "inverse_wishart_log_p",
    "kalman_filter",
    "lkj_cholesky_log_p",
    "lkj_log_p",
    "log_evidence",
    "log_marginal_likelihood",
    "log_normalizer",
    "m_step",
    "marginal",
    "mixture_log_p",
    "normal_wishart_posterior",
    "precision_posterior",
    "predict",
    "predictive_log_p",
    "rbf_kernel",
    "responsibilities",
    "sample_inverse_wishart",
    "sample_lkj_cholesky",
    "sample_mvn",
    "sample_normal_wishart",
    "sample_wishart",
    "scatter_matrix",
    "standard_normal_log_p",
    "update",
    "wishart_log_p",
]


def __getattr__(name: str) -> Any:
    """Load the torch classes on first use, since importing torch takes seconds."""
    if name in ("InverseWishart", "MatrixInverseTransform"):
        return getattr(import_module("lib.torch_distributions"), name)
    raise AttributeError(f"module 'lib' has no attribute {name!r}")
