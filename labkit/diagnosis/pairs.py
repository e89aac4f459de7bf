"""Two slips at once: find two edits whose effects on the result add up to its error."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from labkit.diagnosis.edit import Edit
from labkit.diagnosis.forms import FORMS, in_form
from labkit.diagnosis.sandbox import Run
from labkit.findings import Array
from labkit.rules import Values

MOST_PAIRS = 25


def can_combine(edits: Sequence[Edit]) -> bool:
    """Whether no node is rewritten twice."""
    nodes = [node for edit in edits for node in edit.rewritten]
    return len(nodes) == len(set(nodes))


def has_right_shape(run: Run) -> bool:
    rule = run.scene.case.rule
    if run.reading is None or not isinstance(rule, Values):
        return run.reading is not None
    return all(run.reading[part].shape == rule.expected[part].shape for part in run.wrong)


def cancelling(before: Run, tried: dict[Edit, Run]) -> list[tuple[Edit, Edit]]:
    """The likeliest pairs, going by what each edit did alone. None has been tried as a pair."""
    rule = before.scene.case.rule
    if not (isinstance(rule, Values) and before.reading and has_right_shape(before)):
        return []
    part = min(before.wrong)
    results = {
        edit: run.reading[part]
        for edit, run in tried.items()
        if run.reading and run.reading[part].shape == rule.expected[part].shape
    }
    stack = np.array([rule.expected[part], before.reading[part], *results.values()])
    edits = list(results)
    found: dict[tuple[Edit, Edit], float] = {}
    for form in FORMS:
        rows = in_form(form, stack, stack.ndim - 1).reshape(len(stack), -1)
        rows = rows - rows[:, :1] if rule.any_constant else rows
        for first, second in _adding_up(rows[0] - rows[1], rows[2:] - rows[1]):
            found[edits[first], edits[second]] = edits[first].cost + edits[second].cost
    likeliest = (pair for pair in sorted(found, key=found.__getitem__) if can_combine(pair))
    return list(itertools.islice(likeliest, MOST_PAIRS))


def _adding_up(target: Array, effects: Array) -> Iterator[tuple[int, int]]:
    """The pairs of rows whose sum is the target, judged by one projection."""
    weights = np.cos(np.arange(len(target)))
    wanted, each = target @ weights, effects @ weights
    tolerance = 1e-5 * np.abs(target).max()
    order = np.flatnonzero(np.isfinite(each) & (np.abs(each) > tolerance))
    order = order[np.argsort(each[order], kind="stable")]
    sizes = each[order]
    starts = np.searchsorted(sizes, wanted - sizes - tolerance)
    ends = np.searchsorted(sizes, wanted - sizes + tolerance)
    for first in np.flatnonzero(ends > starts):
        for second in range(max(starts[first], first + 1), ends[first]):
            low, high = sorted((int(order[first]), int(order[second])))
            yield low, high
