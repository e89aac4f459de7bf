"""The reference: Gaussian mathematics in numpy and scipy."""

from lib.density import assign, compute_log_p, compute_log_p_diag, log_normalizer

__all__ = ["assign", "compute_log_p", "compute_log_p_diag", "log_normalizer"]
