"""Where is it now? The Kalman filter."""

from lib.rubrics.kit import gather

gather(__name__)
