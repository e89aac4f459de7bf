"""What comes next? Gaussian processes."""

from lib.rubrics.kit import gather

gather(__name__)
