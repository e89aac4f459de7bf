"""Python's trace and profile hooks, for this thread and for those that it sets to work."""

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
def hooked(trace: Hook, profile: Hook) -> Iterator[None]:
    submit = ThreadPoolExecutor.submit

    def submit_hooked(pool: Any, job: Any, /, *args: Any, **kwargs: Any) -> Any:
        # A pool's threads may have started before the hooks were set.
        return submit(pool, this_thread(trace, profile)(lambda: job(*args, **kwargs)))

    with contextlib.ExitStack() as stack:
        stack.callback(threading.settrace, threading.gettrace())
        stack.callback(threading.setprofile, threading.getprofile())
        threading.settrace(trace)
        threading.setprofile(profile)
        stack.enter_context(replaced(ThreadPoolExecutor, "submit", submit_hooked))
        stack.enter_context(this_thread(trace, profile))
        yield


@contextlib.contextmanager
def this_thread(trace: Hook, profile: Hook) -> Iterator[None]:
    old_trace, old_profile = sys.gettrace(), sys.getprofile()
    try:
        sys.settrace(trace)
        sys.setprofile(profile)
        yield
    finally:
        sys.setprofile(old_profile)
        sys.settrace(old_trace)
