"""Unknown mean and precision: the normal-Wishart."""

from lib.rubrics.kit import gather

gather(__name__)
