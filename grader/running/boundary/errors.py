"""Ways for a test to end, other than by passing or failing."""

Frame = tuple[str, int]  # a file and a line


class ProcessStopped(RuntimeError):
    """The student's process hit a limit or crashed. A test that catches this still scores 0."""

    def __init__(self, code: str, reason: str) -> None:
        super().__init__(reason)
        self.code = code  # that of the finding
        self.frames: list[Frame] = []  # where the code was, outermost first


class Fault(BaseException):
    """Something is wrong with the course or the grader, so the submission is not graded."""


class Unsupported(BaseException):
    """The test cannot be scored, and awaits the instructor."""
