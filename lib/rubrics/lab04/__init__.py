"""Wishart covariance ellipses, and inference with an unknown precision."""

from lib.rubrics.kit import gather

gather(__name__)
