"""The instructor's side: a lab's source, what is built from it, and its model answer."""

from grader.labs.lab import Lab
from grader.labs.notebook import LabCell, LabNotebook

__all__ = ["Lab", "LabCell", "LabNotebook"]
