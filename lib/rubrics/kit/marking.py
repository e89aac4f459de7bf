"""The hidden test. The verdict comes from hidden inputs; the feedback only from public ones."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from labkit.checking.answer import Answer
from labkit.checking.assess import feedback
from labkit.checking.sheet import Sheet
from labkit.checking.verdict import Verdict, decide
from labkit.findings import Finding
from labkit.probes.interface import probed
from labkit.probes.notebook import identity
from lib.rubrics.kit.right_versions import RightVersions
from lib.rubrics.kit.whole_job import handed_to

if TYPE_CHECKING:
    from lib.rubrics.kit.exercise import Exercise

ONLY_PUBLIC = Finding(
    "mismatch",
    "Your function is right on the self-check's inputs, but not on others of the same kind.",
)
TOO_SLOW = Finding("slow", "Your function is not far enough ahead of a Python loop.")


@dataclass(frozen=True)
class Ruling:
    """How a hidden test went. It holds nothing that the student's process chose."""

    met: bool
    # The title of a requirement that this one needs, and that is not met.
    waits_for: str = ""
    # The earlier exercises that the function used, and that a right version answered for.
    helped: tuple["Exercise", ...] = ()
    # The earlier exercise that did the whole job.
    handed_to: str = ""
    speed_up: float | None = None


@dataclass
class Progress:
    """What the tests of an exercise have found about the last function that they were given."""

    notebook: str
    function: str
    rulings: dict[str, Ruling] = field(default_factory=dict)
    tested: set[str] = field(default_factory=set)
    findings: dict[str, list[Finding]] | None = None


_progress: dict["Exercise", Progress] = {}


def require(exercise: "Exercise", function: Any, name: str) -> None:
    if name not in exercise.marks:
        raise LookupError(f"{exercise.name} has no requirement {name!r}: {list(exercise.marks)}")
    ruling = judge(exercise, function, name)
    if ruling.speed_up:
        print(f"MEASURE speed-up: {ruling.speed_up:.1f}")
    if ruling.waits_for:
        print(
            "FEEDBACK: This was not tried, because your answer did not pass the test for "
            f"“{ruling.waits_for}”."
        )
        raise AssertionError(f"{exercise.name}: needs “{ruling.waits_for}” first")
    if not ruling.met:
        for finding in _findings(exercise, function, name, ruling):
            _tell(finding)
        raise AssertionError(f"{exercise.name}: “{exercise.marks[name].title}” is not met")


def judge(exercise: "Exercise", function: Any, name: str) -> Ruling:
    notebook, label = _labels(function)
    progress = _progress.get(exercise)
    # A test that runs a second time is being run by hand, perhaps after a change to a helper.
    if progress is None or not label or progress.function != label or name in progress.tested:
        progress = _progress[exercise] = Progress(notebook, label)
    progress.tested.add(name)
    return _ruling(exercise, function, name, progress)


def _labels(function: Any) -> tuple[str, str]:
    try:
        notebook, label = probed(function).run_probe(identity)
    except RuntimeError:
        return "", ""
    return str(notebook), str(label)


def _ruling(exercise: "Exercise", function: Any, name: str, progress: Progress) -> Ruling:
    if name not in progress.rulings:
        # This stands if the function hangs and the test is interrupted.
        progress.rulings[name] = Ruling(False)
        for need in exercise.marks[name].needs:
            if not (needed := _ruling(exercise, function, need, progress)).met:
                title = needed.waits_for or exercise.marks[need].title
                progress.rulings[name] = Ruling(False, waits_for=title)
                break
        else:
            doubted = [e for e in exercise.earlier if not _has_passed(e, progress.notebook)]
            sheet = exercise.hidden
            try:
                progress.rulings[name] = _decide(sheet, function, name, doubted)
            except RuntimeError:
                # The student's process was stopped. The unexposed one will show where.
                progress.rulings[name] = Ruling(False, helped=tuple(doubted))
    return progress.rulings[name]


def _has_passed(exercise: "Exercise", notebook: str) -> bool:
    progress = _progress.get(exercise)
    if progress is None or not notebook or progress.notebook != notebook:
        return False
    return all(ruling.met for ruling in progress.rulings.values())


def _decide(sheet: Sheet, function: Any, name: str, doubted: list["Exercise"]) -> Ruling:
    """Try the function with right versions of the doubted exercises, and then as it is.

    Either way earns the marks. Helping first never waits on an earlier exercise that hangs.
    """
    requirement = sheet.requirements[name]
    right = RightVersions(doubted)
    verdict = decide(Answer(function, sheet, right.descriptions, right.ask), requirement)
    used = tuple(other for other in doubted if other.name in right.asked)
    if verdict.met and (whole := handed_to(verdict, requirement, right)):
        own = _decide(sheet, function, name, [other for other in doubted if other is not whole])
        blamed = "" if own.met or requirement.speed_up else whole.name
        return Ruling(own.met, "", own.helped, own.handed_to or blamed, own.speed_up)
    if not verdict.met and used:
        alone = decide(Answer(function, sheet), requirement)
        verdict = alone if alone.met else verdict
    return Ruling(verdict.met, helped=used, speed_up=_speed_up(verdict))


def _speed_up(verdict: Verdict) -> float | None:
    return verdict.race.speed_up if verdict.race else None


def _findings(exercise: "Exercise", function: Any, name: str, ruling: Ruling) -> list[Finding]:
    if ruling.handed_to:
        message = (
            f"You hand the whole job to your `{ruling.handed_to}`, which does not do it yet. "
            "These marks need a right answer there, or one of its own here."
        )
        return [Finding("earlier-exercise", message)]
    progress = _progress[exercise]
    if progress.findings is None:
        progress.findings = {}
        right, sheet = RightVersions(ruling.helped), exercise.public
        try:
            unexposed = probed(function).unexposed()
            found = unexposed.run_probe(feedback, sheet, right.descriptions, right.ask)
            progress.findings = {
                each: [Finding(*map(str, fields)) for fields in found[each]]
                for each in exercise.marks
            }
        except Exception:
            # The grader reports a hang or a crash itself, and the mark is settled already.
            return []
    if name not in progress.findings:
        return []
    return progress.findings[name] or [TOO_SLOW if ruling.speed_up else ONLY_PUBLIC]


def _tell(finding: Finding) -> None:
    """The student's text never starts a line, where it could pass for the test's own."""
    print(f"FEEDBACK [{'-'.join(finding.code.split())}]:", *finding.message.split())
    for line in finding.example.splitlines():
        print("EXAMPLE:", line)
    for label, text in [("LINE:", finding.line), ("WHERE:", finding.where)]:
        if text:
            print(label, *text.splitlines())
