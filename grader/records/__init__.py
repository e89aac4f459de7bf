"""Storing the outcome in nbgrader's gradebook and autograded/, and telling whether it holds."""
