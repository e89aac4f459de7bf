"""How many species? Mixtures and the EM algorithm."""

from lib.rubrics.kit import gather

gather(__name__)
