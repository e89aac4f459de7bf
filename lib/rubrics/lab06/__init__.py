"""A second receiver: building the inverse Wishart that torch lacks."""

from lib.rubrics.kit import gather

gather(__name__)
