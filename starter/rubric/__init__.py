"""The lab's rubric. Each file in this folder describes one exercise."""

from lib.rubrics.kit import gather

gather(__name__)
