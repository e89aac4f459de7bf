"""Answers that make some of a rubric's known mistakes."""

from lib.rubrics.kit.specimens import Mistake, define


def mistaken(exercise, *names):
    """The function that makes all the named mistakes at once, and those mistakes."""
    mistakes = [mistake for mistake in exercise.mistakes if mistake.name in names]
    assert len(mistakes) == len(names)
    return define(exercise.source(*mistakes), exercise.name), mistakes


def edited(exercise, edits, notebook=""):
    """The exercise's first right answer with some text replaced, after the notebook's code."""
    source = exercise.source(Mistake("edited", "", edits=edits))
    return define(f"{notebook}\n{source}", exercise.name)
