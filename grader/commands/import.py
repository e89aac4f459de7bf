"""`grader import`: from an LMS's download to submitted/."""

from pathlib import Path

from grader.course import Course
from grader.lms.importing import import_download
from grader.lms.rosters import read_roster


def run(lab: str, download: Path, roster: Path | None) -> int:
    course = Course.load()
    lab = course.find_lab(lab)
    summary = import_download(course, lab, download, read_roster(roster, lab) if roster else None)

    new, replaced, unchanged, older = (
        [student for student, outcome in summary.outcomes.items() if outcome == kind]
        for kind in ("new", "replaced", "unchanged", "older")
    )
    print(
        f"{lab} from {download.name} ({summary.system}): "
        f"{len(new)} new, {len(replaced)} replaced, {len(unchanged)} unchanged."
    )
    if older:
        print(f"Older than what is already submitted, so not used: {', '.join(older)}.")
    if replaced or older:
        print("Earlier uploads are kept in imported/earlier/.")
    for note in summary.notes:
        print(note)
    if summary.problems:
        print(f"Needs you ({len(summary.problems)}):", *summary.problems, sep="\n  ")
    print(f"Next: grader grade {lab}")
    return 1 if summary.problems else 0
