"""The ways to compare an answer with what was asked for.

The self-check and the hidden tests both judge with these rules.
"""

from labkit.rules.base import Reading, Rule, Unreadable
from labkit.rules.distribution import Distribution, Statistic
from labkit.rules.ellipse import Ellipse
from labkit.rules.satisfies import Satisfies
from labkit.rules.values import Values

__all__ = [
    "Distribution",
    "Ellipse",
    "Reading",
    "Rule",
    "Satisfies",
    "Statistic",
    "Unreadable",
    "Values",
]
