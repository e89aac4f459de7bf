"""Storing the outcome: marks in nbgrader's gradebook, and the notebook under autograded/."""
