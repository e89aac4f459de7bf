"""Where will the balloon land? From noise to ellipses."""

from lib.rubrics.kit import gather

gather(__name__)
