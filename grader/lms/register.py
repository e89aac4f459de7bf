"""One identity a student: every key and name by which an LMS has referred to each student id."""

import difflib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace

from nbgrader.api import Gradebook, Student

from grader.course import Course
from grader.errors import UserError
from grader.lms.history import imported, read_json, write_json
from grader.lms.people import HANDLES, Person, suggest_id


@dataclass(frozen=True)
class Match:
    """The one `student` that a person is, or else the `candidates` that cannot be told apart."""

    student: str | None = None
    candidates: tuple[str, ...] = ()


class Register:
    """The known students by id."""

    def __init__(self, students: dict[str, Person]) -> None:
        self.students = students

    @staticmethod
    def saved(course: Course) -> dict[str, Person]:
        saved = read_json(imported(course) / "students.json").get("students", {})
        return {student: Person(**fields) for student, fields in saved.items()}

    @classmethod
    def load(cls, course: Course, gradebook: Gradebook) -> "Register":
        """Those imported before, and those who came through nbgrader's own commands."""
        students = cls.saved(course)
        columns = Student.first_name, Student.last_name, Student.email, Student.lms_user_id
        for student, first, last, email, lms_id in gradebook.db.query(Student.id, *columns):
            known = students.setdefault(student, Person(first or "", last or ""))
            known.keys = {
                kind: k for kind, k in [("email", email), ("canvas", lms_id)] if k
            } | known.keys
        for folder in (course.root / course.coursedir.submitted_directory).glob("*/"):
            students.setdefault(folder.name, Person())
        return cls(students)

    def require(self, student: str) -> None:
        if student not in self.students:
            near = " or ".join(difflib.get_close_matches(student, sorted(self.students)))
            advice = f"Did you mean {near}?" if near else "`nbgrader db student list` has the ids."
            raise UserError(f"There is no student {student!r}. {advice}")

    def save(self, course: Course) -> None:
        students = {student: asdict(person) for student, person in self.students.items()}
        write_json(imported(course) / "students.json", {"students": students})

    def copy_to(self, gradebook: Gradebook, students: Iterable[str]) -> None:
        """Add or update these students in the gradebook, in one transaction."""
        rows = {row.id: row for row in gradebook.students}
        for student in sorted(students):
            row = rows.get(student) or Student(id=student)
            person = self.students[student]
            row.first_name, row.last_name = _inert(person.first_name), _inert(person.last_name)
            row.email, row.lms_user_id = person.keys.get("email"), person.keys.get("canvas")
            gradebook.db.add(row)
        gradebook.db.commit()

    def identify(self, people: Sequence[Person]) -> list[Match]:
        """Match the people of one download or sheet. No two of them get the same student."""
        by_key, by_letters = defaultdict(set), defaultdict(set)
        for student, known in self.students.items():
            for key in (student, *known.keys.values()):
                by_key[key.casefold()].add(student)
            by_letters[known.letters].add(student)

        evidence = []
        for person in _without_shared_keys(people):
            near = by_letters[person.letters] if person.letters else set()
            near = near.union(*(by_key[key.casefold()] for key in person.keys.values()))
            ranks = {s: rank for s in near if (rank := self._rank(person, s)) is not None}
            best = min(ranks.values(), default=0)
            evidence.append((best, sorted(s for s in ranks if ranks[s] == best)))

        claims = defaultdict(list)
        for person, (rank, students) in zip(people, evidence, strict=True):
            if len(students) == 1:
                claims[students[0]].append((rank, person))
        matches = []
        for person, (rank, students) in zip(people, evidence, strict=True):
            rivals = {s: [r for r, p in claims[s] if p.contradicts(person)] for s in students}
            left = [s for s in students if all(r >= rank for r in rivals[s])]
            sure = len(students) == len(left) == 1 and rank not in rivals[left[0]]
            matches.append(Match(left[0]) if sure else Match(None, tuple(left)))
        return matches

    def enrol(self, people: Sequence[Person]) -> list[Match]:
        """Identify these people, give ids to the new ones and remember what is said of each."""
        matches = self.identify(people)
        taken = {student.casefold() for student in self.students}
        added: dict[str, str] = {}
        owners: dict[tuple[str, str], str] = {}
        for i, person in enumerate(_without_shared_keys(people)):
            if matches[i].candidates:
                continue
            student = matches[i].student or added.get(repr(person))
            if student is None:
                student = wish = suggest_id(person)
                count = 1
                while student.casefold() in taken:
                    student = f"{wish}-{(count := count + 1)}"
                taken.add(student.casefold())
                added[repr(person)] = student
            self._learn(student, person)
            owners |= dict.fromkeys(person.keys.items(), student)
            matches[i] = Match(student)
        # A key has one owner, so a roster that gives it to another id corrects the register.
        for student, known in self.students.items():
            known.keys = {
                k: v for k, v in known.keys.items() if owners.get((k, v), student) == student
            }
        return matches

    def _learn(self, student: str, person: Person) -> None:
        known = self.students.get(student, Person())
        named = known if known.first_name or (known.words and not person.first_name) else person
        self.students[student] = replace(named, keys=known.keys | person.keys)

    def _rank(self, person: Person, student: str) -> int | None:
        """How strong the evidence is that `person` is `student`: 0 is best, None is none."""
        known = self.students[student]
        theirs = {kind: key.casefold() for kind, key in known.keys.items()}
        ours = {kind: key.casefold() for kind, key in person.keys.items()}
        shared = {kind for kind in ours if ours[kind] == theirs.get(kind)}
        if ours.get("id") == student.casefold():
            return 0
        # A group's number in a Moodle download may equal some participant's.
        if "canvas" in shared or (shared - {*HANDLES} and person.could_be_called(known)):
            return 1
        if shared & {"id", "folder", "login", "email"}:
            return 2
        # Students type their own numbers into Gradescope.
        if "sid" in shared and person.could_be_called(known):
            return 3
        if person.contradicts(known):
            return None
        handles = {student.casefold(), *(theirs[kind] for kind in HANDLES if kind in theirs)}
        if handles & {ours[kind] for kind in HANDLES if kind in ours}:
            return 4
        if person.is_namesake_of(known):
            return 5 if ours.get("canvas") in handles else 6
        return None


def _without_shared_keys(people: Sequence[Person]) -> list[Person]:
    """A key that different people share, such as a student number of "N/A", identifies nobody."""
    holders: dict[tuple[str, str], Person] = {}
    shared = {
        (kind, key.casefold())
        for person in people
        for kind, key in person.keys.items()
        if holders.setdefault((kind, key.casefold()), person).contradicts(person)
    }
    return [
        p.without(*(kind for kind, key in p.keys.items() if (kind, key.casefold()) in shared))
        for p in people
    ]


def _inert(name: str) -> str | None:
    """Formgrader's marking page does not escape names."""
    return name.replace("<", "‹").replace(">", "›")[:128] or None
