"""Have a right version answer in place of an earlier exercise, however that is reached.

The student's own function or class is changed in place, so every alias, default argument,
closure and subclass follows. The right version stays with the hidden test: `ask` takes it a
request and brings back a reply, both plain data. If it cannot answer, the student's own does.

A stand-in is described by an empty dict for a function, and for a class by
  bases       the paths of its base classes
  methods     the names of its methods
  properties  the names of its properties
  constants   its other attributes, each packed or as the path of a library's object
"""

import contextlib
import functools
import inspect
import pkgutil
import sys
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType
from typing import Any

import numpy as np

from labkit.probes.hooks import this_thread
from labkit.probes.notebook import Namespace, definitions, is_own_class, reachable
from labkit.probes.packing import Unpackable, as_arrays, as_tensors, pack, packable, unpack
from labkit.probes.setting import rebound, replaced
from labkit.probes.values import as_arguments

Ask = Callable[[dict[str, Any]], dict[str, Any] | None]
Call = Callable[..., Any]

# The attribute in which an instance keeps the arguments that it was made with.
MADE_WITH = "_made_with"


class Unanswered(Exception):
    """No right version takes these arguments."""


@contextlib.contextmanager
def standing_in(namespace: Namespace, trial: dict[str, Any]) -> Iterator[None]:
    """Put a trial's `names` and `stand_ins` in place."""
    names = as_arguments(trial["names"], trial["tensors"])
    with contextlib.ExitStack() as stack:
        stack.enter_context(rebound(namespace, names))
        for name, description in trial["stand_ins"].items():
            right = functools.partial(_right_result, trial["ask"], trial["tensors"], name)
            if description:
                _stand_in_for_class(stack, namespace, name, description, right)
            else:
                _stand_in_for_function(stack, namespace, name, right)
        yield


def _stand_in_for_function(
    stack: contextlib.ExitStack, namespace: Namespace, name: str, right: Call
) -> None:
    def answering_for(own: Any) -> Call:
        named_tuples = functools.cache(lambda: _named_tuples(own, namespace))

        def stand_in(*args: Any, **kwargs: Any) -> Any:
            for arguments in _readings(own, args, kwargs):
                with contextlib.suppress(Unanswered):
                    result = right("", *arguments)
                    named = type(result) is tuple and named_tuples().get(len(result))
                    return named(*result) if named else result
            if own is None:
                raise NameError(f"name {name!r} is not defined", name=name)
            return own(*args, **kwargs)

        return stand_in

    current, changed = namespace.get(name), []
    for function in definitions(namespace, name):
        is_own = isinstance(function, FunctionType) and function.__globals__ is namespace
        if is_own and function not in changed:
            stack.enter_context(_redirected(function, answering_for(_copy(function))))
            changed.append(function)
    if not any(function is current for function in changed):
        stack.enter_context(rebound(namespace, {name: answering_for(current)}))


def _stand_in_for_class(
    stack: contextlib.ExitStack,
    namespace: Namespace,
    name: str,
    description: dict[str, Any],
    right: Call,
) -> None:
    class_ = namespace.get(name)
    if not (isinstance(class_, type) and is_own_class(class_)):
        class_ = type(name, tuple(map(pkgutil.resolve_name, description["bases"])), {})
        stack.enter_context(rebound(namespace, {name: class_}))
    has_state = "__init__" in description["methods"]

    def answering_for(member: str) -> Call:
        own = getattr(class_, member, None)

        def stand_in(self: Any, /, *args: Any, **kwargs: Any) -> Any:
            ordered, named = _in_order(own, (self, *args), kwargs)
            if member == "__init__":
                vars(self)[MADE_WITH] = ordered[1:], named
            try:
                state = packable(vars(self)) if has_state else {}
                result, state = right(member, ordered[1:], named, state)
            except Unanswered:
                if own is None:
                    raise AttributeError(f"{name} has no attribute {member!r}") from None
                return own.__get__(self)(*args, **kwargs) if callable(own) else own.__get__(self)
            vars(self).update(state if has_state else {})
            return result

        return stand_in

    members: dict[str, Any] = {each: answering_for(each) for each in description["methods"]}
    members |= {each: property(answering_for(each)) for each in description["properties"]}
    for each, value in description["constants"].items():
        members[each] = pkgutil.resolve_name(value) if isinstance(value, str) else unpack(value, [])
    for each, value in members.items():
        stack.enter_context(replaced(class_, each, value))


def _in_order(own: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, Any]:
    """Keywords as positions, since the right version may name its parameters differently."""
    with contextlib.suppress(TypeError, ValueError):
        if kwargs:
            bound = inspect.signature(own).bind(*args, **kwargs)
            return bound.args, bound.kwargs
    return args, kwargs


def _readings(own: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Iterator[tuple[Any, Any]]:
    """A call as it was made, and then allowing for defaults and options of the student's own."""
    yield _in_order(own, args, kwargs)
    try:
        bound = inspect.signature(own).bind(*args, **kwargs)
    except (TypeError, ValueError):
        return
    bound.apply_defaults()
    parameters = bound.signature.parameters.values()
    optional = sum(each.default is not each.empty for each in parameters)
    values = tuple(bound.arguments.values())
    for dropped in range(optional + 1) if optional else ():
        yield values[: len(values) - dropped], {}


def _named_tuples(own: Any, namespace: Namespace) -> dict[int, Any]:
    """The kinds of named tuple that a function may return, by their lengths."""
    classes = (value for value in reachable(own, namespace) if isinstance(value, type))
    return {len(vars(each)["_fields"]): each for each in classes if "_make" in vars(each)}


def _copy(function: FunctionType) -> FunctionType:
    code, defaults = function.__code__, function.__defaults__
    copy = FunctionType(code, function.__globals__, None, defaults, function.__closure__)
    copy.__kwdefaults__ = function.__kwdefaults__
    vars(copy).update(vars(function))
    return copy


@contextlib.contextmanager
def _redirected(function: FunctionType, target: Call) -> Iterator[None]:
    code, keywords = function.__code__, function.__kwdefaults__
    try:
        function.__kwdefaults__ = {"_target": target}
        function.__code__ = _forwarding_code(len(code.co_freevars))
        yield
    finally:
        function.__code__, function.__kwdefaults__ = code, keywords


@functools.cache
def _forwarding_code(cells: int) -> CodeType:
    """Code that passes its arguments on. It must have as many closure cells as what it replaces."""
    names = ", ".join(f"cell_{number}" for number in range(cells))
    source = f"""
def outer({names}):
    def forward(*args, _target, **kwargs):
        return _target(*args, **kwargs)
        [{names}]
    return forward.__code__
"""
    scope: dict[str, Any] = {}
    exec(source, scope)
    return scope["outer"](*range(cells))


def _right_result(ask: Ask, uses_torch: bool, name: str, member: str, *arguments: Any) -> Any:
    # What the right version does is neither watched for bans nor counted as the student's.
    with this_thread(None):
        tensors: list[Any] = []
        try:
            packed = pack(arguments, tensors)
        except Unpackable:
            raise Unanswered from None
        request: dict[str, Any] = {
            "name": name,
            "member": member,
            "arguments": packed,
            "derivatives": [],
        }
        # A sampler's seed comes from the student's generator, so that resetting that still shows.
        if uses_torch:
            torch = sys.modules["torch"]
            request["seed"] = int(torch.randint(2**31, ()))
            request["float32"] = torch.get_default_dtype() == torch.float32
        else:
            request["seed"] = int(np.random.mtrand._rand.randint(2**31 - 1))
        reply: dict[str, Any] = {}

        def send(request: dict[str, Any], tensors: Any) -> tuple[Any, ...]:
            with this_thread(None):
                answer = ask(request | {"tensors": as_arrays(tensors)})
            if answer is None:
                raise Unanswered(f"`{name}` cannot be differentiated here")
            reply.update(answer)
            return tuple(as_tensors(answer["tensors"]))

        if any(tensor.requires_grad for tensor in tensors):
            results = _differentiable().apply(send, request, *tensors)
        else:
            results = send(request, tensors)
        return unpack(reply["result"], results)


@functools.cache
def _differentiable() -> Any:
    """A request as a step of autograd. Its derivative is another request, so any order works."""
    import torch

    class Request(torch.autograd.Function):
        @staticmethod
        def forward(send: Call, request: dict[str, Any], *tensors: Any) -> Any:
            return send(request, tensors)

        @staticmethod
        def setup_context(ctx: Any, inputs: Any, output: Any) -> None:
            ctx.send, ctx.request, *tensors = inputs
            ctx.save_for_backward(*tensors)

        @staticmethod
        def backward(ctx: Any, *weights: Any) -> Any:
            tensors = ctx.saved_tensors
            request = ctx.request | {"derivatives": [*ctx.request["derivatives"], len(tensors)]}
            slopes = Request.apply(ctx.send, request, *tensors, *weights)
            wanted = zip(slopes, ctx.needs_input_grad[2:], strict=True)
            return None, None, *(slope if needed else None for slope, needed in wanted)

    return Request
