"""Safe, fast grading for nbgrader courses written in Python."""
