"""Run a loop in several threads. None outlives the call, so the process is safe to fork."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import cache

from threadpoolctl import ThreadpoolController

MOST_THREADS = 4  # More would only queue for the interpreter's lock.


def share(work: Callable[[], None], threads: int) -> None:
    """Call `work` in up to this many threads at once, and in no more than BLAS may use."""
    if threads > 1:
        allowed = min((pool.num_threads for pool in _blas().lib_controllers), default=1)
        threads = min(threads, allowed, MOST_THREADS)
    if threads <= 1:
        work()
        return
    with ThreadPoolExecutor(threads - 1) as executor:
        # The context carries the caller's np.errstate.
        others = [executor.submit(copy_context().run, work) for _ in range(threads - 1)]
        work()
    for other in others:
        other.result()


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
