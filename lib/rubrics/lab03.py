"""Which penguin? Fit, marginalise and condition."""

import itertools
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import scipy
from numpy.random import Generator

import lib
from labkit.findings import Array, Finding
from lib.rubrics.kit import Call, Exercise, Marks, Mistake, covariance, numbers


def tables(rng: Generator, shapes: list[tuple[int, int]]) -> Iterator[Call]:
    for rows, size in shapes:
        yield Call({"X": (numbers(rng, rows, size) + 3 * np.arange(1, size + 1)).round(1)})


ordinary = partial(tables, shapes=[(3, 2), (5, 3), (11, 4)])


def by_product(X: Array) -> Any:
    mean = X.mean(axis=0)
    A = X - mean
    cov = A.T @ A / len(X)
    return mean, cov


def by_outer_products(X: Array) -> Any:
    mean = sum(X.astype(np.float32)) / len(X)
    return [mean, np.mean([np.outer(x - mean, x - mean) for x in X], axis=0)]


def by_numpy(X: Array) -> Any:
    return X.mean(axis=0), np.cov(X.T, bias=True)


SWAPPED = Mistake(
    "swaps-the-results",
    "swapped-results",
    "You return the covariance first. Return the mean, and then the covariance.",
    {"return mean, cov": "return cov, mean"},
)

fit_gaussian = Exercise(
    "fit_gaussian",
    reference=lib.fit_gaussian,
    returns=("mean", "covariance"),
    marks={
        "mean": Marks("the mean", ordinary, parts=("mean",)),
        "cov": Marks("the covariance", ordinary, parts=("covariance",)),
        "robust": Marks(
            "any N and D, with the input unchanged",
            partial(tables, shapes=[(4, 1), (2, 3), (3, 3), (1, 2)]),
            needs=("cov",),
            parts=("covariance",),
        ),
    },
    answers=(by_product, by_outer_products),
    mistakes=(
        Mistake(
            "divides-by-n-minus-1",
            "divisor",
            "Your covariance divides by N − 1, which gives the unbiased estimate. The "
            "maximum-likelihood one divides by N.",
            {"/ len(X)": "/ (len(X) - 1)"},
        ),
        Mistake(
            "divides-by-d",
            "divisor",
            "Your covariance divides by the number of columns, D. Divide by the number of rows, N.",
            {"/ len(X)": "/ X.shape[1]"},
        ),
        Mistake(
            "forgets-to-divide",
            "divisor",
            "You add up the outer products, but do not average them. Divide by N.",
            {" / len(X)": ""},
        ),
        Mistake(
            "forgets-to-centre",
            "not-centred",
            "Your covariance is measured about the origin. Subtract the mean from the rows first.",
            {"X - mean": "X"},
        ),
        Mistake(
            "pairs-the-rows",
            "transposed-product",
            "Your covariance is N×N: it pairs birds with birds. Move the transpose, so that it "
            "pairs measurements with measurements.",
            {"A.T @ A": "A @ A.T"},
        ),
        Mistake(
            "takes-inner-products",
            "inner-product",
            "You average inner products, which are numbers. `.T` does nothing to a 1-D array; "
            "`np.outer` gives the D×D outer product.",
            {"A.T @ A": "sum(a @ a for a in A)"},
        ),
        Mistake(
            "keeps-the-diagonal",
            "diagonal-only",
            "Your covariance has the variances, but zeros elsewhere, so it ignores correlation.",
            {"A.T @ A": "np.diag((A**2).sum(0))"},
        ),
        Mistake(
            "returns-variances",
            "diagonal-only",
            "You return only the D variances. The covariance is a D×D matrix, with an entry for "
            "every pair of measurements.",
            {"A.T @ A": "(A**2).sum(0)"},
        ),
        Mistake(
            "averages-everything",
            "wrong-axis",
            "You average all the entries of `X` together. Each column needs a mean of its own.",
            {"axis=0": ""},
        ),
        Mistake(
            "averages-each-row",
            "wrong-axis",
            "You average along each row. A measurement is a column, so average down the columns.",
            {"axis=0": "axis=1, keepdims=True"},
        ),
        SWAPPED,
        Mistake("changes-its-input", "mutates-input", edits={"A = X - mean": "X -= mean; A = X"}),
        Mistake("calls-numpy", "banned-call", base=by_numpy),
    ),
    hints=(
        "Average the rows. Then subtract that mean from every row, and average the outer products.",
        "With A = X − μ, entry (i, j) of Σ is the dot product of columns i and j of A, divided by "
        "N. All of them together are AᵀA / N.",
        "`.mean(axis=0)` averages down each column, `.T` transposes, and `len(X)` is N. Return two "
        "things with a comma between them.",
    ),
    banned=("numpy.cov", "torch.cov", "scipy.stats", "sklearn"),
)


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


ROW_SUMS = "weights.sum(axis=1, keepdims=True)"
ROW_MAXIMA = " - scores.max(axis=1, keepdims=True)"

class_probabilities = Exercise(
    "class_probabilities",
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
            "forgets-to-normalise",
            "not-normalised",
            "Your rows do not add up to 1. Divide each by its sum.",
            {f" / {ROW_SUMS}": ""},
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
            "You apply the priors after dividing, so your rows do not add up to 1. The priors "
            "belong in the sum below the line too.",
            {"joint.sum": "np.exp(log_p).sum"},
            base=by_bayes_rule,
        ),
        Mistake(
            "normalises-columns",
            "wrong-axis",
            "Your columns add up to 1. It is each row, one bird's probabilities, that must.",
            {"axis=1": "axis=0"},
            base=by_bayes_rule,
        ),
        Mistake(
            "normalises-everything",
            "wrong-axis",
            "Your whole table adds up to 1. Each row must do so by itself.",
            {"axis=1, keepdims=True": ""},
            base=by_bayes_rule,
        ),
        Mistake(
            "shifts-by-column",
            "wrong-axis",
            "You subtract each column's largest score, which changes the odds between species. "
            "Subtract each row's.",
            {"max(axis=1": "max(axis=0"},
        ),
        Mistake(
            "divides-by-the-total",
            "wrong-axis",
            "You divide by the sum of the whole table. Divide each row by its own sum.",
            {"weights.sum(axis=1, keepdims=True)": "weights.sum()"},
        ),
        Mistake(
            "divides-the-logs",
            "not-exponentiated",
            "You divide logs by their sum. Bayes' rule needs densities, so exponentiate first.",
            {"np.exp(log_p)": "log_p"},
            base=by_bayes_rule,
        ),
        Mistake(
            "divides-the-scores",
            "not-exponentiated",
            "You divide the scores by their sum, but they are logs. Exponentiate first.",
            {f"np.exp(scores{ROW_MAXIMA})": "scores"},
        ),
        Mistake(
            "stays-in-logs",
            "not-exponentiated",
            "You return the logs of the probabilities. Return the probabilities themselves.",
            {"return ": "return np.log(", ROW_SUMS: f"{ROW_SUMS})"},
        ),
        Mistake("leaves-log-space", "unstable", base=by_bayes_rule),
        Mistake("shifts-all-rows-alike", "unstable", edits={ROW_MAXIMA: " - scores.max()"}),
    ),
    hints=(
        "Work in logs until the largest entry of each row is 0. Only then is it safe to leave.",
        "With sₖ = log pₖ + log πₖ and m the largest sₖ of the row, the probability of k is "
        "exp(sₖ − m), divided by the row's sum of those.",
        "`.max` and `.sum` take `axis=1`. With `keepdims=True` they return a column of shape "
        "(N, 1), which broadcasts across each row.",
    ),
)


# Choices of coordinates, with the dimension. None is a leading block or every other coordinate.
ASCENDING = [([0, 2], 3), ([1, 4], 5), ([0, 1, 3], 5)]
IN_ANY_ORDER = [([2, 0], 3), ([3, 0, 1], 5), ([1], 3)]


def choices(rng: Generator, picks: list[tuple[list[int], int]]) -> Iterator[Call]:
    for indices, size in picks:
        mean = rng.choice(np.arange(11, 40), size, replace=False) / 10
        cov = covariance(rng, size)
        while not cov.all():
            cov = covariance(rng, size)
        yield Call({"indices": np.array(indices), "mean": mean, "cov": cov})


def by_block(indices: Array, mean: Array, cov: Array) -> Any:
    mean, cov = mean[indices], cov[np.ix_(indices, indices)]
    return mean, cov


def by_selection_matrix(indices: Array, mean: Array, cov: Array) -> Any:
    selection = np.eye(len(mean), dtype=np.float32)[indices]
    return selection @ mean, selection @ cov @ selection.T


BLOCK = "cov[np.ix_(indices, indices)]"
FIRST_LINE = "    mean, cov = "

marginal = Exercise(
    "marginal",
    reference=lib.marginal,
    returns=("mean", "covariance"),
    marks={
        "mean": Marks("the mean", partial(choices, picks=ASCENDING), parts=("mean",)),
        "cov": Marks("the covariance", partial(choices, picks=ASCENDING), parts=("covariance",)),
        "order": Marks(
            "indices in any order, or only one",
            partial(choices, picks=IN_ANY_ORDER),
            needs=("mean", "cov"),
        ),
    },
    answers=(by_block, by_selection_matrix),
    mistakes=(
        Mistake(
            "pairs-the-indices",
            "diagonal-only",
            "You return only the variances. `cov[indices, indices]` pairs the two lists up, entry "
            "by entry; you need every chosen row with every chosen column.",
            {BLOCK: "cov[indices, indices]"},
        ),
        Mistake(
            "picks-rows-only",
            "rows-only",
            "You pick the rows of the covariance, but keep all its columns. Pick both.",
            {BLOCK: "cov[indices]"},
        ),
        Mistake(
            "slices-the-corner",
            "leading-block",
            "You take the top left corner of the covariance, whichever coordinates are chosen.",
            {BLOCK: "cov[: len(indices), : len(indices)]"},
        ),
        Mistake(
            "cuts-the-precision",
            "conditional-for-marginal",
            "Your covariance is the one that holds when the other coordinates are known. Here they "
            "are unknown, so take the block of Σ as it is, with no inverse.",
            {BLOCK: f"np.linalg.inv(np.linalg.inv(cov){BLOCK[3:]})"},
        ),
        Mistake(
            "drops-the-chosen",
            "complement",
            "You drop the coordinates in `indices`. They are the ones to keep.",
            {FIRST_LINE: f"    indices = np.delete(np.arange(len(mean)), indices)\n{FIRST_LINE}"},
        ),
        Mistake(
            "sorts-the-indices",
            "order",
            "You return the coordinates in ascending order. Keep the order of `indices`.",
            {FIRST_LINE: f"    indices = np.sort(indices)\n{FIRST_LINE}"},
        ),
        SWAPPED,
    ),
    hints=(
        "There is nothing to compute. Keep the entries that concern the chosen coordinates.",
        "Entry i of the new mean is μ at indices[i]. Entry (i, j) of the new covariance is Σ at "
        "row indices[i] and column indices[j].",
        "An array of integers in square brackets picks entries, or rows. For a block, look up "
        "`np.ix_`, or pick the rows first and the columns second.",
    ),
)


def observations(rng: Generator, picks: list[tuple[list[int], int]]) -> Iterator[Call]:
    for call in choices(rng, picks):
        indices, mean = call.inputs["indices"], call.inputs["mean"]
        offsets = rng.choice([-1.7, -0.8, 0.6, 1.3, 1.9], len(indices), replace=False)
        yield Call({"values": (mean[indices] + offsets).round(1)} | call.inputs)


def blocks(values: Array, indices: Array, mean: Array, cov: Array) -> list[tuple[Array, ...]]:
    """The calls of `marginal` by which an answer might cut the Gaussian up."""
    parts = indices, np.delete(np.arange(len(mean)), indices)
    joined = map(np.concatenate, itertools.permutations(parts))
    return [(chosen, mean, cov) for chosen in (*parts, *joined)]


def by_regression(values: Array, indices: Array, mean: Array, cov: Array) -> Any:
    rest = np.delete(np.arange(len(mean)), indices)
    cross, seen = cov[np.ix_(rest, indices)], cov[np.ix_(indices, indices)]
    weights = cross @ np.linalg.inv(seen)
    mean = mean[rest] + weights @ (values - mean[indices])
    cov = cov[np.ix_(rest, rest)] - weights @ cross.T
    return mean, cov


def by_precision(values: Array, indices: Array, mean: Array, cov: Array) -> Any:
    rest = [i for i in range(len(mean)) if i not in indices]
    rows = np.linalg.inv(cov.astype(np.float32))[rest]
    pull = rows[:, indices] @ (values - mean[indices])
    return mean[rest] - np.linalg.solve(rows[:, rest], pull), np.linalg.inv(rows[:, rest])


observed = partial(observations, picks=[([1], 2), *ASCENDING, ([2], 4)])

condition = Exercise(
    "condition",
    reference=lib.condition,
    returns=("mean", "covariance"),
    marks={
        "mean": Marks("the mean", observed, parts=("mean",)),
        "cov": Marks("the covariance", observed, parts=("covariance",)),
        "order": Marks(
            "indices in any order",
            partial(observations, picks=IN_ANY_ORDER[:2]),
            needs=("mean",),
            parts=("mean",),
        ),
    },
    answers=(by_regression, by_precision),
    mistakes=(
        Mistake(
            "forgets-to-centre",
            "not-centred",
            "You weigh the observed values themselves. What counts is how far they are from their "
            "own mean.",
            {"(values - mean[indices])": "values"},
        ),
        Mistake(
            "shifts-backwards",
            "shift-sign",
            "Your mean moves the wrong way. With a positive correlation, a large observed value "
            "must raise it.",
            {"+ weights": "- weights"},
        ),
        Mistake(
            "keeps-the-mean",
            "not-shifted",
            "Your mean is the marginal one. It must move with the observed values.",
            {" + weights @ (values - mean[indices])": ""},
        ),
        Mistake(
            "returns-the-shift",
            "mean-missing",
            "You return only the change in the mean. Add it to the mean that you had before.",
            {"mean[rest] + ": ""},
        ),
        Mistake(
            "forgets-the-inverse",
            "inverse",
            "You multiply by the covariance of the observed coordinates. You need its inverse.",
            {"np.linalg.inv(seen)": "seen"},
        ),
        Mistake(
            "leaves-the-inverse-out",
            "inverse",
            "Your weights are the cross-covariance alone. Multiply it by the inverse of the "
            "observed block.",
            {" @ np.linalg.inv(seen)": ""},
        ),
        Mistake(
            "divides-by-variances",
            "diagonal-only",
            "You divide by the observed variances alone, which is right only if the observed "
            "coordinates are uncorrelated. Invert their whole block.",
            {"@ np.linalg.inv(seen)": "/ seen.diagonal()"},
        ),
        Mistake(
            "inverts-each-entry",
            "inverse",
            "You invert the observed block entry by entry, which is right only when it is 1×1. "
            "Use the matrix inverse.",
            {"np.linalg.inv(seen)": "(1 / seen)"},
        ),
        Mistake(
            "inverts-before-cutting",
            "inverse",
            "You use a block of the inverse of Σ, where you need the inverse of a block. Cut "
            "first, then invert.",
            {"np.linalg.inv(seen)": "np.linalg.inv(cov)[np.ix_(indices, indices)]"},
        ),
        Mistake(
            "keeps-the-covariance",
            "not-shrunk",
            "Your covariance is the marginal one. Subtract the part that the observation explains.",
            {" - weights @ cross.T": ""},
        ),
        Mistake(
            "returns-the-explained",
            "not-shrunk",
            "You return the part of the covariance that the observation explains. Return what is "
            "left when it is subtracted.",
            {"cov[np.ix_(rest, rest)] - ": ""},
        ),
        Mistake(
            "grows-the-covariance",
            "not-shrunk",
            "You add the explained part to the covariance. Learning something must shrink it.",
            {")] - ": ")] + "},
        ),
        Mistake(
            "sorts-the-indices",
            "order",
            "You read `values` as if `indices` were sorted. `values[i]` belongs to `indices[i]`.",
            {"    rest = ": "    indices = np.sort(indices)\n    rest = "},
        ),
        SWAPPED,
    ),
    hints=(
        "Find the coordinates that were not observed. Then cut out the blocks, and name each one.",
        "With a the rest and b the observed, W = Σ_ab Σ_bb⁻¹. The mean is μ_a + W(x_b − μ_b), and "
        "the covariance is Σ_aa − W Σ_ba.",
        "`np.setdiff1d` removes `indices` from `np.arange(D)`. `np.ix_` takes different rows and "
        "columns for Σ_ab, whose transpose is Σ_ba. `np.linalg.inv` inverts.",
    ),
    builds_on={marginal: blocks},
)
