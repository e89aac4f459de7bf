"""What a student gets back: one outline of the feedback, shown as a page or as a notebook."""

from grader.feedback.outline import MarkedRequirement, NotebookFeedback, outlines
from grader.feedback.pages import feedback_notebook, write_pages

__all__ = ["MarkedRequirement", "NotebookFeedback", "feedback_notebook", "outlines", "write_pages"]
