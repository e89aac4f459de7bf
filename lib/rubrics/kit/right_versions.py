"""Answer in place of a student's earlier exercises, so that a slip there costs marks only there.

This is the hidden test's half of `labkit.probes.stand_ins`. Only numbers leave it, never code.
"""

import contextlib
import inspect
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from labkit.probes.effort import Tally, counting
from labkit.probes.notebook import namespace_of
from labkit.probes.packing import Unpackable, as_arrays, as_tensors, pack, packable, unpack
from labkit.probes.setting import default_dtype, quiet, seeded
from labkit.probes.stand_ins import MADE_WITH
from labkit.probes.values import as_arguments

if TYPE_CHECKING:
    from lib.rubrics.kit.exercise import Exercise


@dataclass(frozen=True)
class Answered:
    """A call that a right version answered, with arrays for its tensors."""

    exercise: "Exercise"
    arguments: tuple[Any, ...]
    keywords: dict[str, Any]
    result: Any


class RightVersions:
    def __init__(self, exercises: Iterable["Exercise"]) -> None:
        able = (exercise for exercise in exercises if exercise.answers or exercise.reference)
        self.exercises = {exercise.name: exercise for exercise in able}
        self.descriptions = {name: _description(e) for name, e in self.exercises.items()}
        self.asked: set[str] = set()
        self.answered: list[Answered] = []
        self.differentiated = False

    def ask(self, request: dict[str, Any]) -> dict[str, Any] | None:
        """The reply of the first right version that takes the arguments; None if none does."""
        exercise = self.exercises[request["name"]]
        self.asked.add(exercise.name)
        self.differentiated |= bool(request["derivatives"])
        member = request["member"]
        description = self.descriptions[exercise.name]
        if description and member not in description["methods"] + description["properties"]:
            return None
        arguments, keywords, *_ = unpack(request["arguments"], request["tensors"])
        for version in versions(exercise):
            with contextlib.suppress(Exception):
                if not description:
                    # Refusing at once is quick, and this call may be part of a race.
                    inspect.signature(version).bind(*arguments, **keywords)
                reply = _reply(version, request)
                if not request["derivatives"]:
                    result = unpack(reply["result"], reply["tensors"])
                    result = result[0] if description else result
                    # No right version has to handle a gap in the data, but the student's may.
                    if _has_nan(arguments) and _has_nan(result):
                        continue
                    self.answered.append(Answered(exercise, arguments, keywords, result))
                return reply
        return None


def versions(exercise: "Exercise") -> Iterator[Any]:
    """The right answers, which take what a student's would, and then the reference."""
    yield from exercise.right_versions
    if reference := exercise.reference:
        yield _on_tensors(reference) if exercise.tensors else reference


def _has_nan(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return any(map(_has_nan, value))
    return isinstance(value, np.ndarray | float) and bool(np.isnan(value).any())


def _on_tensors(reference: Callable[..., Any]) -> Callable[..., Any]:
    def call(*args: Any, **kwargs: Any) -> Any:
        tensors: list[Any] = []
        args, kwargs = unpack(pack((args, kwargs), tensors), as_arrays(tensors))
        result = reference(*args, **kwargs)
        return as_arguments(np.asarray(result) if np.isscalar(result) else result, tensors=True)

    return call


def _reply(version: Any, request: dict[str, Any]) -> dict[str, Any]:
    def call(*arguments: Any) -> Any:
        if inspect.isclass(version):
            return _call_member(version, request["member"], *arguments)
        return version(*arguments[0], **arguments[1])

    uses_torch = "float32" in request
    with contextlib.ExitStack() as stack:
        stack.enter_context(quiet())
        stack.enter_context(seeded(uses_torch, request["seed"]))
        dtype = np.float32 if request.get("float32") else np.float64
        stack.enter_context(default_dtype(dtype, uses_torch))
        tensors = as_tensors(request["tensors"])
        if request["derivatives"]:
            stack.enter_context(sys.modules["torch"].enable_grad())
            tensors = [tensor.requires_grad_(tensor.is_floating_point()) for tensor in tensors]
        tally = Tally()
        if request.get("count"):
            tally = stack.enter_context(counting(namespace_of(version)))
        result, outputs = _evaluate(call, request["arguments"], tensors, request["derivatives"])
    return {"result": result, "tensors": as_arrays(outputs), "steps": tally.steps}


def _evaluate(
    call: Callable[..., Any], arguments: Any, tensors: list[Any], derivatives: list[int]
) -> tuple[Any, list[Any]]:
    """The packed result and its tensors.

    Each entry of `derivatives` counts the tensors that are inputs. The rest weigh the outputs,
    and what is wanted is the gradient of that weighted sum.
    """
    if not derivatives:
        outputs: list[Any] = []
        return pack(call(*unpack(arguments, tensors)), outputs), outputs
    torch = sys.modules["torch"]
    *inner, count = derivatives
    inputs, weights = tensors[:count], tensors[count:]
    _, outputs = _evaluate(call, arguments, inputs, inner)
    leaves = [tensor for tensor in inputs if tensor.requires_grad]
    total = sum((output * weight).sum() for output, weight in zip(outputs, weights, strict=True))
    # The zeros tie every input to the sum, even one that the result does not depend on.
    total = total + sum((0 * leaf).sum() for leaf in leaves)
    slopes = iter(torch.autograd.grad(total, leaves, create_graph=True))
    return None, [next(slopes) if t.requires_grad else torch.zeros_like(t) for t in inputs]


def _call_member(class_: type, member: str, args: Any, kwargs: Any, state: Any) -> tuple[Any, Any]:
    """The result of a method or a property, and the instance's attributes afterwards."""
    made_args, made_kwargs = state.pop(MADE_WITH, ((), {}))
    instance = class_(*made_args, **made_kwargs)
    result = None
    if member != "__init__":
        vars(instance).update(state)
        result = getattr(instance, member)
        if not isinstance(getattr(class_, member), property):
            result = result(*args, **kwargs)
    return result, packable(vars(instance))


def _description(exercise: "Exercise") -> dict[str, Any]:
    if not (exercise.answers and inspect.isclass(class_ := exercise.answers[0])):
        return {}
    members = dict(vars(class_))
    if "__init__" in members:
        # What is inherited would work on attributes that only the right version has.
        inherited = inspect.getmembers(class_)
        members = {k: v for k, v in inherited if _is_method(v) and not k.startswith("_")} | members
    constants = {k: v for k, v in members.items() if not _is_method(v) and not k.startswith("_")}
    ancestors = (base for base in class_.__mro__ if not base.__module__.startswith("lib."))
    base = next(ancestors)
    return {
        "bases": [f"{base.__module__}:{base.__qualname__}"],
        "methods": [name for name, value in members.items() if inspect.isfunction(value)],
        "properties": [name for name, value in members.items() if isinstance(value, property)],
        "constants": {k: sent for k, v in constants.items() if (sent := _constant(v))},
    }


def _is_method(member: Any) -> bool:
    return inspect.isfunction(member) or isinstance(member, property)


def _constant(value: Any) -> Any:
    """A class's attribute, packed or as the path of a library's object; None if it is neither."""
    tensors: list[Any] = []
    with contextlib.suppress(Unpackable):
        packed = pack(value, tensors)
        return None if tensors else packed
    home = type(value).__module__
    names = [name for name, other in vars(sys.modules[home]).items() if other is value]
    return f"{home}:{names[0]}" if names and not home.startswith("lib.") else None
