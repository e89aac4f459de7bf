"""Which penguin? Fit, marginalise and condition."""

from lib.rubrics.kit import gather

gather(__name__)
