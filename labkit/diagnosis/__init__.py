"""Say what is wrong with an answer that failed, and where. docs/diagnosis.md has the methods.

A false finding is worse than none, so each says only what a trial has shown.
"""

from labkit.diagnosis.failure import diagnose

__all__ = ["diagnose"]
