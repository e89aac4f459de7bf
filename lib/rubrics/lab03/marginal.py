"""The distribution of some of the coordinates."""

from functools import partial
from typing import Any

import numpy as np

import lib
from labkit.findings import Array
from lib.rubrics.kit import Exercise, Marks, Mistake

from .shared import ASCENDING, IN_ANY_ORDER, choices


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
    number=3,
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
            "You return only the variances. Indexing with two lists pairs them up, entry by "
            "entry; you need every chosen row with every chosen column.",
            {BLOCK: "cov[indices, indices]"},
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
            "extra",
            edits={FIRST_LINE: f"    indices = np.sort(indices)\n{FIRST_LINE}"},
        ),
    ),
    hints=(
        "There is nothing to compute. Keep the entries that concern the chosen coordinates.",
        "Entry i of the new mean is μ at indices[i]. Entry (i, j) of the new covariance is Σ at "
        "row indices[i] and column indices[j].",
        "An array of integers in square brackets picks entries, or rows. For a block, look up "
        "`np.ix_`, or pick the rows first and the columns second.",
    ),
)
