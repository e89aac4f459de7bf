"""Keeping the student's process away from everything else. See docs/confinement.md."""

from grader.errors import UserError

MECHANISMS = ("namespaces", "Landlock", "a user of its own")  # in the order of preference


class CannotConfine(UserError):
    @classmethod
    def because(cls, *reasons: str) -> "CannotConfine":
        return cls(
            "Student code cannot be confined on this system, so none was run.\n"
            + "".join(f"  {reason}\n" for reason in reasons)
            + "Grade with the project's Docker image instead, as docs/confinement.md describes.\n"
            "For code that you trust, on Linux or macOS, c.Grader.confine = False in\n"
            "nbgrader_config.py runs submissions with all your own rights."
        )
