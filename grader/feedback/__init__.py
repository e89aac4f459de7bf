"""The page that a student gets back."""

from grader.feedback.pages import write_pages

__all__ = ["write_pages"]
