"""Python's trace hook, for this thread and for those that it sets to work."""

import contextlib
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from types import FrameType
from typing import Any

from labkit.probes.setting import replaced

Hook = Callable[[FrameType, str, Any], Any] | None


@contextlib.contextmanager
def hooked(trace: Hook) -> Iterator[None]:
    submit = ThreadPoolExecutor.submit

    def submit_hooked(pool: Any, job: Any, /, *args: Any, **kwargs: Any) -> Any:
        # A pool's threads may have started before the hook was set.
        return submit(pool, this_thread(trace)(lambda: job(*args, **kwargs)))

    with contextlib.ExitStack() as stack:
        stack.callback(threading.settrace, threading.gettrace())
        threading.settrace(trace)
        stack.enter_context(replaced(ThreadPoolExecutor, "submit", submit_hooked))
        stack.enter_context(this_thread(trace))
        yield


@contextlib.contextmanager
def this_thread(trace: Hook) -> Iterator[None]:
    """Trace this thread alone. The hook may set a profile function, which ends with it."""
    old_trace, old_profile = sys.gettrace(), sys.getprofile()
    try:
        sys.settrace(trace)
        sys.setprofile(None)
        yield
    finally:
        sys.setprofile(old_profile)
        sys.settrace(old_trace)
