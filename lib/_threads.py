"""Run a loop in several threads. None outlives the call, so the process is safe to fork."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import cache, partial

import numpy as np
from threadpoolctl import ThreadpoolController

from lib._linalg import Array

MOST_THREADS = 4  # More would only queue for the interpreter's lock.


def share(work: Callable[[Array, Array], None], rows: Array, results: Array, threads: int) -> None:
    """Split the rows and their results between up to this many threads, if BLAS may use as many."""
    if threads > 1:
        allowed = min((pool.num_threads for pool in _blas().lib_controllers), default=1)
        threads = min(threads, allowed, MOST_THREADS)
    if threads <= 1:
        work(rows, results)
        return
    own, *parts = zip(np.array_split(rows, threads), np.array_split(results, threads), strict=True)
    with ThreadPoolExecutor(threads - 1) as executor:
        # The context carries the caller's np.errstate.
        others = [executor.submit(copy_context().run, partial(work, *part)) for part in parts]
        work(*own)
    for other in others:
        other.result()


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
