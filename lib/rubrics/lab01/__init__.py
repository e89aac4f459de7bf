"""Which star? The log-density, from loops to linear algebra."""

from lib.rubrics.kit import gather

gather(__name__)
