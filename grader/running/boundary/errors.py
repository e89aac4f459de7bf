"""Ways for a test to end that it must not catch with `except Exception`."""


class Stopped(BaseException):
    """The student's process hit a limit, crashed or spoke nonsense. The student reads why."""


class Unsupported(BaseException):
    """The test does something that cannot be done across the boundary."""
