"""torch's tensors and generators as copied values. A tensor's history stays behind."""

from typing import Any

import torch
from torch import Generator, Size, Tensor, empty, frombuffer, no_grad, uint8

from grader.running.boundary.errors import Unsupported
from grader.running.boundary.kinds import Kind

_DTYPES = {str(value): value for value in vars(torch).values() if type(value) is torch.dtype}


class _Severed(torch.autograd.Function):
    """Stands for a history in the other process, so that nobody gets a silently wrong gradient."""

    @staticmethod
    def forward(ctx: Any, value: Tensor) -> Tensor:
        return value.clone()

    @staticmethod
    def backward(ctx: Any, *gradients: Any) -> Any:
        raise Unsupported("a gradient cannot flow between the test and the student's code")


def _content(value: Tensor) -> tuple[Any, ...]:
    plain = value.detach().to_dense().resolve_conj().resolve_neg()
    flat = empty(plain.shape, dtype=plain.dtype).copy_(plain).reshape(-1)
    return str(plain.dtype), tuple(plain.shape), flat.view(uint8).numpy().tobytes()


def _tensor(name: str, shape: tuple[int, ...], content: bytes) -> Tensor:
    dtype = _DTYPES[name]
    flat = frombuffer(bytearray(memoryview(content)), dtype=dtype) if content else empty(0)
    return flat.to(dtype).reshape(shape).clone()


def _split(value: Tensor) -> list[Any]:
    gradient = value.grad if value.is_leaf else None
    history = "leaf" if value.is_leaf else "derived"
    return [
        _content(value),
        history if value.requires_grad else None,
        None if gradient is None else _content(gradient),
    ]


def _build(parts: list[Any]) -> Tensor:
    content, history, gradient = parts
    value = _tensor(*content).requires_grad_(history is not None)
    if gradient:
        value.grad = _tensor(*gradient)
    return _Severed.apply(value) if history == "derived" else value


def _refill(target: Tensor, source: Tensor) -> None:
    with no_grad():
        if target.shape != source.shape:
            target.data = source
        elif not target.equal(source):
            # Several elements of an expanded tensor share one address, which cannot be written.
            target.data = target.contiguous() if 0 in target.stride() else target.data
            target.copy_(source)
    if target.is_leaf and source.is_leaf:
        target.requires_grad_(source.requires_grad)
        target.grad = source.grad


KINDS = [
    Kind("torch.Tensor", Tensor, _split, _build, _refill, subclasses=True),
    Kind("torch.Size", Size, iter, Size),
    Kind("torch.dtype", torch.dtype, lambda value: [str(value)], lambda parts: _DTYPES[parts[0]]),
    Kind("torch.device", torch.device, lambda v: [str(v)], lambda parts: torch.device(parts[0])),
    Kind(
        "torch.Generator",
        Generator,
        lambda value: _content(value.get_state()),
        lambda parts: Generator().set_state(_tensor(*parts)),
        lambda target, source: target.set_state(source.get_state()),
    ),
]
