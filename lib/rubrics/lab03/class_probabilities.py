"""Bayes' rule, from log-densities and priors."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import scipy
from numpy.random import Generator

import lib
from labkit.findings import Array, Finding
from lib.rubrics.kit import Call, Exercise, Marks, Mistake, numbers


def log_densities(rng: Generator, equal: bool) -> Iterator[Call]:
    for rows, classes in [(3, 2), (2, 3), (7, 4), (1, 3)]:
        tenths = rng.permutation({2: [2, 8], 3: [1, 3, 6], 4: [1, 2, 3, 4]}[classes])
        priors = np.full(classes, 1 / classes) if equal else tenths / 10
        yield Call({"log_p": numbers(rng, rows, classes, low=-4, high=-0.5), "priors": priors})


OUT_OF_RANGE = Finding(
    "unstable",
    "When a row's log-densities are all far from 0, your result is lost: their exponentials leave "
    "the range of a float. Subtract each row's own largest entry before you exponentiate.",
)


def far_out(rng: Generator) -> Iterator[Call]:
    # The rows lie far apart, so that no single shift can serve them all.
    log_p = numbers(rng, 4, 3) + np.array([[-2000], [-3], [900], [-5000]])
    yield Call({"log_p": log_p, "priors": np.full(3, 1 / 3)}, blame=OUT_OF_RANGE)


def by_shifting(log_p: Array, priors: Array) -> Any:
    scores = log_p + np.log(priors)
    weights = np.exp(scores - scores.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)


def by_logsumexp(log_p: Array, priors: Array) -> Any:
    return [priors * np.exp(row - scipy.special.logsumexp(row, b=priors)) for row in log_p]


def by_bayes_rule(log_p: Array, priors: Array) -> Any:
    joint = np.exp(log_p) * priors
    return joint / joint.sum(axis=1, keepdims=True)


ROW_MAXIMA = " - scores.max(axis=1, keepdims=True)"

class_probabilities = Exercise(
    "class_probabilities",
    number=2,
    reference=lib.class_probabilities,
    marks={
        "equal": Marks("right with equal priors", partial(log_densities, equal=True)),
        "priors": Marks(
            "right with any priors", partial(log_densities, equal=False), needs=("equal",)
        ),
        "robust": Marks("right far from every species", far_out, needs=("equal",)),
    },
    answers=(by_shifting, by_logsumexp),
    mistakes=(
        Mistake(
            "ignores-the-priors",
            "priors",
            "The priors have no effect on your result. Weigh each column by its prior.",
            {" + np.log(priors)": ""},
        ),
        Mistake(
            "adds-raw-priors",
            "priors",
            "You add the priors themselves to the log-densities. It is their logs that add.",
            {"np.log(priors)": "priors"},
        ),
        Mistake(
            "scales-the-logs",
            "priors",
            "You multiply the log-densities by the priors. Priors multiply densities; in logs, "
            "add the log of the prior.",
            {"+ np.log(priors)": "* priors"},
        ),
        Mistake(
            "returns-the-numerator",
            "not-normalised",
            "You return the prior times the density, which is only the top of Bayes' rule. Divide "
            "each row by its sum.",
            {" / joint.sum(axis=1, keepdims=True)": ""},
            base=by_bayes_rule,
        ),
        Mistake(
            "weighs-too-late",
            "not-normalised",
            "Your result is each prior times a probability that was normalised without the "
            "priors, so your rows do not add up to 1. The priors belong in the sum below the line"
            " too.",
            {"joint.sum": "np.exp(log_p).sum"},
            base=by_bayes_rule,
        ),
        Mistake(
            "divides-the-scores",
            "not-exponentiated",
            "You divide the scores by their sum, but they are logs. Exponentiate first.",
            {f"np.exp(scores{ROW_MAXIMA})": "scores"},
        ),
        Mistake("leaves-log-space", "unstable", base=by_bayes_rule),
        Mistake("shifts-all-rows-alike", "unstable", edits={ROW_MAXIMA: " - scores.max()"}),
    ),
    steps={
        "the log of the priors": "np.log(priors)",
    },
    hints=(
        "Work in logs until the largest entry of each row is 0. Only then is it safe to leave.",
        "With sₖ = log pₖ + log πₖ and m the largest sₖ of the row, the probability of k is "
        "exp(sₖ − m), divided by the row's sum of those.",
        "`.max` and `.sum` take `axis=1`. With `keepdims=True` they return a column of shape "
        "(N, 1), which broadcasts across each row.",
    ),
)
