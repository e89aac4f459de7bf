"""Ways for a test to end that it must not catch with `except Exception`."""


class Stopped(BaseException):
    """The student's process hit a limit or crashed. The student reads why."""


class Fault(BaseException):
    """Something is wrong with the course or the grader, so the submission is not graded."""


class Unsupported(BaseException):
    """The test cannot be scored, as when it does what cannot be done across the boundary."""
