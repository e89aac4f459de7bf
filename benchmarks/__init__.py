"""Timings of the reference library and of grading. Run each with `python -m`."""
