"""Tell an answer that builds on an earlier exercise from one that only passes the job on.

It passes the job on if every number that it returns came from that exercise, and it computed
nothing that the exercise needed. Reshaping, looping over rows and filling a diagonal compute
nothing. Whitening the points does, so an answer that whitens them has done its own part.
"""

import inspect
from typing import TYPE_CHECKING, Any

import numpy as np

from labkit.checking.answer import Attempt, attempt_from
from labkit.findings import Array
from labkit.probes.setting import default_dtype, quiet
from labkit.probes.values import as_arguments, plain
from lib.rubrics.kit.right_versions import Answered, RightVersions, versions

if TYPE_CHECKING:
    from lib.rubrics.kit.exercise import Exercise


def handed_to(
    exercise: "Exercise", requirement: str, attempts: list[Attempt], right: RightVersions
) -> "Exercise | None":
    # One method of a class may well be a single call, so a class is judged by its first job.
    is_method = any(a.case.call != _plain_call(exercise, a) for a in attempts)
    if not right.answered or (is_method and requirement != next(iter(exercise.marks))):
        return None
    outputs = _numbers([attempt.output for attempt in attempts])
    given = _numbers([0.0, 1.0, *(attempt.case.inputs for attempt in attempts)])
    for earlier in dict.fromkeys(call.exercise for call in right.answered):
        calls = [call for call in right.answered if call.exercise is earlier]
        if _among(outputs, _numbers([call.result for call in calls])):
            passed = _numbers([(call.arguments, call.keywords) for call in calls], counts=False)
            if _among(passed, given) or all(
                any(_works_on_the_inputs(call, attempt) for call in calls) for attempt in attempts
            ):
                return earlier
    return None


def _plain_call(exercise: "Exercise", attempt: Attempt) -> str:
    return f"{exercise.name}({', '.join(attempt.case.inputs)})"


def _works_on_the_inputs(call: Answered, attempt: Attempt) -> bool:
    """Whether the call gives the right result with the case's inputs in their namesakes' places."""
    earlier, case = call.exercise, attempt.case
    version = next(versions(earlier))
    if inspect.isclass(version):
        return False
    names = next(iter(earlier.hidden.requirements.values())).cases[0].inputs
    passed = dict(zip(names, call.arguments, strict=False)) | call.keywords
    others = [value for name, value in passed.items() if name not in case.inputs]
    if not _among(_numbers(others, counts=False), _numbers([0.0, 1.0, case.inputs])):
        return False
    arguments = [case.inputs.get(name, value) for name, value in passed.items()]
    try:
        with quiet(), default_dtype(np.float64, earlier.tensors):
            output = plain(version(*as_arguments(arguments, earlier.tensors)))
    except Exception:
        return False
    return attempt_from(case, {"output": output}).right


def _numbers(value: Any, counts: bool = True) -> Array:
    """All the numbers in a nest of containers. Without `counts`, sizes and indices are left out."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return np.concatenate([np.empty(0), *(_numbers(item, counts) for item in value)])
    array = np.asarray(value)
    return array.ravel() if array.dtype.kind in ("biuf" if counts else "f") else np.empty(0)


def _among(numbers: Array, pool: Array) -> bool:
    """Whether each number is in the pool, to within the rounding of a float32."""
    numbers = numbers[np.isfinite(numbers)]
    pool = np.unique(np.append(pool[np.isfinite(pool)], np.inf))
    slack = 1e-6 * np.abs(numbers) + 1e-12
    return bool((pool[np.searchsorted(pool, numbers - slack)] <= numbers + slack).all())
