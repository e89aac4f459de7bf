"""Keeping the student's process away from everything else. See docs/confinement.md."""
