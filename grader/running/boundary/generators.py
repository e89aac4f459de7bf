"""The global random generators of `random`, numpy and torch, in whichever process this is."""

import random
import sys
from typing import Any


def states() -> dict[str, Any]:
    """A comparable state for each generator that is loaded."""
    found: dict[str, Any] = {"random": random.getstate()}
    if numpy_random := sys.modules.get("numpy.random"):
        name, key, *rest = numpy_random.mtrand._rand.get_state()
        found["numpy"] = (name, key.tobytes(), *rest)
    if torch := sys.modules.get("torch"):
        found["torch"] = torch.default_generator.get_state().numpy().tobytes()
    return found


def restore(library: str, state: Any) -> None:
    if library == "random":
        random.setstate(state)
    elif library == "numpy":
        import numpy as np

        key = np.frombuffer(state[1], np.uint32)
        np.random.mtrand._rand.set_state((state[0], key, state[2], state[3], state[4]))
    else:
        import torch

        torch.default_generator.set_state(torch.frombuffer(bytearray(state), dtype=torch.uint8))


def seed(library: str, value: int) -> None:
    if library == "random":
        random.seed(value)
    elif library == "numpy":
        sys.modules["numpy.random"].mtrand._rand.seed(value)
    else:
        sys.modules["torch"].default_generator.manual_seed(value)


def seed_all(value: int) -> None:
    """Make a regrade draw the same numbers, even from `default_rng()` with no seed."""
    for library in states():
        seed(library, value)
    if source := sys.modules.get("numpy.random.bit_generator"):
        vars(source)["randbits"] = random.Random(value).getrandbits
