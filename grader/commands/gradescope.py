"""`grader gradescope`: build a lab's autograder or, on Gradescope, be it."""

from pathlib import Path

from grader.course import Course
from grader.errors import UserError
from grader.files import write_whole
from grader.gradescope import archive, autograder
from grader.labs import Lab


def run(lab: str, output: Path | None, run: bool = False) -> int:
    if run or not output:
        return autograder.run(lab)
    course = Course.load()
    chosen = Lab(course, course.find_lab(lab))
    if output.suffix.lower() != ".zip":
        raise UserError(f"{output} is not the name of a zip file. Try -o {chosen.name}.zip.")
    cells = [cell for notebook in chosen.notebooks for cell in notebook.cells]
    automatic = sum(cell.points or 0 for cell in cells if cell.role == "test")
    by_hand = sum(cell.points or 0 for cell in cells if cell.role != "test")
    write_whole(output, archive.build(chosen))
    print(f"Wrote {output}. It holds the solutions, so keep it from students.")
    print(f"On Gradescope, set Autograder Points to {automatic:g}.")
    if by_hand:
        print(f"Enable manual grading too: the written answers are worth {by_hand:g}.")
    return 0
