"""Do the errors move together? Beyond conjugacy, with LKJ priors."""

from lib.rubrics.kit import gather

gather(__name__)
