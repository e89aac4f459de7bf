"""Answers that make some of a rubric's known mistakes."""

from lib.rubrics.kit.specimens import Mistake, define


def mistaken(exercise, name):
    """The function that makes the named mistake."""
    [mistake] = [mistake for mistake in exercise.mistakes if mistake.name == name]
    return exercise.function(mistake)


def edited(exercise, edits, notebook=""):
    """The exercise's first right answer with some text replaced, after the notebook's code."""
    source = exercise.source(Mistake("edited", "", edits=edits))
    return define(f"{notebook}\n{source}", exercise.name)
