"""numpy's arrays, scalars and generators as copied values."""

from typing import Any

from numpy import asarray, asmatrix, dtype, frombuffer, fromiter, generic, matrix, ndarray
from numpy.lib.format import descr_to_dtype, dtype_to_descr
from numpy.ma import MaskedArray, getmaskarray
from numpy.random import MT19937, PCG64, PCG64DXSM, SFC64, Generator, Philox, RandomState

from grader.running.boundary.kinds import Kind

_BIT_GENERATORS = {cls.__name__: cls for cls in (MT19937, PCG64, PCG64DXSM, Philox, SFC64)}


def split_array(value: Any) -> tuple[Any, ...]:
    array = asarray(value)
    order: Any = "F" if array.flags.fnc else "C"
    if array.dtype.hasobject:
        return "O", array.shape, order, True, tuple(array.ravel(order).tolist())
    description = dtype_to_descr(array.dtype) if array.dtype.names else array.dtype.str
    return description, array.shape, order, array.flags.writeable, array.tobytes(order)


def build_array(parts: Any) -> ndarray:
    description, shape, order, writeable, content = parts
    if description == "O":
        flat = fromiter(content, object, len(content))
    else:
        # frombuffer refuses a dtype that holds objects, so bytes never become pointers.
        element = descr_to_dtype(description)
        flat = frombuffer(content, element) if content else ndarray(0, element)
    array = flat.reshape(shape, order=order).copy(order)
    array.flags.writeable = writeable
    return array


def _refill_array(target: ndarray, source: ndarray) -> None:
    if target.flags.writeable and target.shape == source.shape:
        target[...] = source


def _checked(state: dict[str, Any]) -> dict[str, Any]:
    """numpy uses a state's positions as indices into C arrays without checking them."""
    if not (0 <= state["state"].get("pos", 0) <= 624 and 0 <= state.get("buffer_pos", 0) <= 4):
        raise ValueError("not a generator's state")
    return state


def _bits(state: dict[str, Any]) -> Any:
    bits: Any = _BIT_GENERATORS[state["bit_generator"]](0)
    bits.state = _checked(state)
    return bits


def _legacy(parts: list[Any]) -> RandomState:
    generator = RandomState(_bits(parts[0]))
    generator.set_state(parts[0])
    return generator


KINDS = [
    Kind("numpy.ndarray", ndarray, split_array, build_array, _refill_array, subclasses=True),
    Kind("numpy.matrix", matrix, split_array, lambda p: asmatrix(build_array(p)), _refill_array),
    Kind(
        "numpy.masked",
        MaskedArray,
        lambda value: [split_array(value.data), split_array(getmaskarray(value))],
        lambda parts: MaskedArray(build_array(parts[0]), build_array(parts[1])),
        _refill_array,
    ),
    Kind("numpy.scalar", generic, split_array, lambda p: build_array(p)[()], subclasses=True),
    Kind(
        "numpy.dtype",
        dtype,
        lambda value: [dtype_to_descr(value)],
        lambda parts: descr_to_dtype(parts[0]),
        subclasses=True,
    ),
    Kind(
        "numpy.Generator",
        Generator,
        lambda value: [value.bit_generator.state],
        lambda parts: Generator(_bits(parts[0])),
        lambda target, source: setattr(target.bit_generator, "state", source.bit_generator.state),
    ),
    Kind(
        "numpy.RandomState",
        RandomState,
        lambda value: [value.get_state(legacy=False)],
        _legacy,
        lambda target, source: target.set_state(source.get_state(legacy=False)),
    ),
]
