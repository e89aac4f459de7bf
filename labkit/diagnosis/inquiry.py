"""Look into one failed requirement with every method, and keep the most telling finding."""

import ast
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from labkit.checking.answer import Answer, Attempt
from labkit.checking.sheet import Requirement
from labkit.diagnosis import laws, places, terms, watching
from labkit.diagnosis.dossier import Dossier, Entry
from labkit.diagnosis.errors import explain_error
from labkit.diagnosis.examples import example
from labkit.diagnosis.goal import Goal
from labkit.diagnosis.known import known_mistakes
from labkit.diagnosis.safety import is_harmless
from labkit.diagnosis.sandbox import Sandbox
from labkit.diagnosis.search import Found, Search
from labkit.diagnosis.steps import known_steps
from labkit.findings import Finding, listed
from labkit.rules import Distribution

UNPLACED = "Your function is right on ordinary inputs, but not on the one below."


class Inquiry:
    """`sandbox` is None if the answer's source is not to be had."""

    def __init__(
        self,
        answer: Answer,
        requirement: Requirement,
        attempts: list[Attempt],
        sandbox: Sandbox | None,
        dossier: Dossier,
    ) -> None:
        self.sheet, self.requirement = answer.sheet, requirement
        self.attempts, self.sandbox, self.dossier = attempts, sandbox, dossier
        self.name = next(n for n, r in self.sheet.requirements.items() if r is requirement)

    def findings(self) -> list[Finding]:
        failed = [attempt for attempt in self.attempts if not attempt.right]
        if ordinary := [attempt for attempt in failed if not attempt.case.blame]:
            return self._of_ordinary_cases(ordinary)
        first: dict[Finding | None, Attempt] = {}
        for attempt in failed:
            first.setdefault(attempt.case.blame, attempt)
        return [found for attempt in first.values() for found in self._of_blamed_case(attempt)]

    def _of_ordinary_cases(self, failed: list[Attempt]) -> list[Finding]:
        known = known_mistakes(self.attempts, self.requirement.signatures)
        explained = {part for _, parts in known for part in parts}
        said = [
            replace(finding, example=self._example(failed, parts))
            for signature, parts in known
            for finding in signature.findings
        ]
        # A mistake matches only if it stops on the same cases, so it explains those errors too.
        left = [a for a in failed if not explained.issuperset(a.wrong_parts)] if known else failed
        if left and not known:
            return self._general(left)
        if left:
            part = next(part for part in left[0].wrong_parts if part not in explained)
            general = self._without_search(left[0], part, Found())
            return said + [replace(f, example=self._example(left, {part})) for f in general]
        mends = self._search(failed[0], Search.quick).mends
        program, nodes = self.dossier.program, [mend.edits[0].node for mend in mends]
        if program and len(said) == len(set(map(program.statement_of, nodes))) == 1:
            return [program.pointing(said[0], nodes[0])]
        return said

    def _general(self, failed: list[Attempt]) -> list[Finding]:
        """Findings carry their example, so that a slip found twice is the same finding twice."""
        # A result that cannot even be unpacked on some input explains the odd values on others.
        unreadable = (a for a in failed if a.problem and a.problem.code == "shape")
        attempt = next(unreadable, failed[0])
        if earlier := next(
            filter(partial(self._also_explains, failed), self.dossier.entries), None
        ):
            return earlier.findings
        is_undefined = attempt.error and attempt.error.type == "NameError"
        is_omission = self._only_lacks_terms(attempt)
        stages = partial(Search.thorough, is_omission=is_omission)
        found = Found() if is_undefined else self._search(attempt, stages)
        # Taking something out can make up for an omission, by some identity. The terms know best.
        if is_omission and found.mends and found.mends[0].edits[0].code == "extra":
            found = Found()
        shown = example(self.sheet, attempt)
        findings = [replace(each, example=shown) for each in self._worded(attempt, found)]
        edits = found.mends[0].edits if found.mends else ()
        self.dossier.entries.append(Entry(findings, edits, attempt))
        return findings

    def _also_explains(self, failed: list[Attempt], entry: Entry) -> bool:
        if entry.edits and self.sandbox:
            return not any(self.sandbox.run(a.case, entry.edits).wrong for a in failed)
        first, second = entry.failure.error, failed[0].error
        return bool(first and second and (first.type, first.frames) == (second.type, second.frames))

    def _worded(self, attempt: Attempt, found: Found) -> list[Finding]:
        if not (self.sandbox and found.mends):
            parts = attempt.wrong_parts or [""]
            each = (f for part in parts for f in self._without_search(attempt, part, found))
            return list(dict.fromkeys(each))
        first, *more = places.of_mends(self.sandbox.program, found)
        if symptom := self._symptom(attempt):
            return [
                replace(first, code=symptom.code, message=f"{first.message} {symptom.message}"),
                *more,
            ]
        named = [f for part in attempt.wrong_parts for f in self._misweighted(part)]
        if len(named) == 1 and not more:
            return [replace(first, message=f"{first.message} {named[0].message}")]
        return [first, *more]

    def _without_search(self, attempt: Attempt, part: str, found: Found) -> list[Finding]:
        """What can be said when no edit mends the answer, or none could be tried."""
        symptom = self._symptom(attempt)
        placed = places.of_transplant(self.sandbox.program, found) if self.sandbox else None
        if symptom and placed and placed.where not in symptom.where:
            return [
                replace(placed, code=symptom.code, message=f"{placed.message} {symptom.message}")
            ]
        if symptom and self.sandbox and not symptom.where and (use := self._newly_used(attempt)):
            more = (
                f"It is right when `{use[0]}` is 0, so the slip is likely in the line that "
                "computes with that, or in a value that goes into this line."
            )
            symptom = replace(symptom, message=f"{symptom.message} {more}")
            return [self.sandbox.program.pointing(symptom, use[1])]
        if symptom:
            return [symptom]
        if named := self._misweighted(part):
            is_same = placed and len(named) == 1 and placed.code == named[0].code
            return (
                [replace(named[0], line=placed.line, where=placed.where)]
                if placed and is_same
                else named
            )
        right = terms.known_sum(self.sheet, self.name, part)
        unmatched = None
        if right and self.sandbox and self._may_edit:
            unmatched = terms.unmatched(right, self.sandbox)
        # The whole result can always be replaced, so there the terms say more.
        is_whole = placed and placed.line.startswith("return") and len(placed.where) > 30
        if telling := (unmatched or placed if is_whole else placed or unmatched):
            return [telling]
        if unused := self._unused_arguments():
            return [unused]
        assert attempt.reading
        rule = attempt.case.rule
        if isinstance(rule, Distribution):
            finding = laws.what_is_off(rule, attempt.output, attempt.reading)
            if self.sandbox and (parts := laws.part_at_fault(rule, attempt.reading)):
                return [places.behind_part(self.sandbox.program, finding, *parts)]
            return [finding]
        finding = rule.explain(part, attempt.reading)
        known = places.right_variables(self.sandbox.program, found) if self.sandbox else ""
        return [replace(finding, message=finding.message + known)]

    def _symptom(self, attempt: Attempt) -> Finding | None:
        """What is plainly wrong before any value is compared: a crash, or the wrong shape."""
        if attempt.error and self.sandbox:
            run = self.sandbox.run(attempt.case)
            return explain_error(self.sandbox.program, run) or attempt.problem
        if attempt.reading is None:
            return self._at_return(attempt.problem)
        said = (attempt.case.rule.explain(part, attempt.reading) for part in attempt.wrong_parts)
        return next((f for f in said if f.code not in ("mismatch", "axes", "tilt")), None)

    def _at_return(self, problem: Finding | None) -> Finding | None:
        """Point at the end of the function, if it returns nothing or the wrong number of things."""
        program = self.dossier.program
        if not (problem and program and isinstance(program.answer.tree, ast.FunctionDef)):
            return problem
        last = program.answer.tree.body[-1]
        if problem.code == "no-return" and isinstance(last, ast.Return) and last.value:
            problem = replace(problem, message="The value that your function returns is None.")
        is_about_it = problem.code == "no-return" or problem.message.startswith("Return ")
        is_simple = isinstance(last, ast.Return | ast.Expr | ast.Assign)
        return program.pointing(problem, last) if is_about_it and is_simple else problem

    def _misweighted(self, part: str) -> list[Finding]:
        right = terms.known_sum(self.sheet, self.name, part)
        return terms.misweighted(right, self.attempts) if right else []

    def _newly_used(self, attempt: Attempt) -> tuple[str, ast.AST] | None:
        """An input that is 0 in the requirements already met and not here, and its one use."""
        met = [c for need in self.requirement.needs for c in self.sheet.requirements[need].cases]
        for name, value in attempt.case.inputs.items():
            is_new = (
                type(value) is float
                and value
                and {repr(c.inputs.get(name)) for c in met} == {"0.0"}
            )
            if is_new and self.sandbox:
                use = watching.where_input_is_used(self.sandbox, attempt.case, name)
                return (name, use) if use else None
        return None

    def _only_lacks_terms(self, attempt: Attempt) -> bool:
        each = [{f.code for f in self._misweighted(part)} for part in attempt.wrong_parts]
        return bool(each) and all(codes == {"term-missing"} for codes in each)

    def _unused_arguments(self) -> Finding | None:
        """Arguments whose values every right answer needs, and that this one never uses."""
        program = self.dossier.program
        if not (program and isinstance(program.answer.tree, ast.FunctionDef)):
            return None
        names = [parameter.arg for parameter in program.answer.tree.args.args]
        needed = [
            names[place] for place in self.sheet.clues.get("needed", ()) if place < len(names)
        ]
        unused = listed([f"`{name}`" for name in needed if name not in program.names_used], "or")
        message = f"You never use the values of {unused}, and the right result depends on them."
        return Finding("unused-argument", message) if unused else None

    def _of_blamed_case(self, attempt: Attempt) -> Iterator[Finding]:
        """A case that is built to expose one weakness can still fail for another reason."""
        blame, shown = attempt.case.blame, example(self.sheet, attempt)
        assert blame
        blame = replace(blame, example=shown)
        if self.sandbox and (node := self._weak_spot(self.sandbox, attempt)):
            yield self.sandbox.program.pointing(blame, node)
            return
        is_refuted = blame.code == "unstable" and (self.sandbox or not watching.is_lost(attempt))
        found = self._search(attempt, Search.likely)
        if self.sandbox and found.mends:
            placed, *_ = places.of_mends(self.sandbox.program, found)
            lead = UNPLACED if is_refuted else blame.message
            code = placed.code if is_refuted else blame.code
            yield replace(placed, code=code, message=f"{lead} {placed.message}", example=shown)
            return
        yield Finding("mismatch", UNPLACED, shown) if is_refuted else blame
        if attempt.error and (symptom := self._symptom(attempt)):
            yield replace(symptom, example=shown)

    def _weak_spot(self, sandbox: Sandbox, attempt: Attempt) -> ast.AST | None:
        case = attempt.case
        if case.blame and case.blame.code == "unstable":
            return watching.where_precision_is_lost(sandbox, case)
        return watching.where_gradient_is_cut(sandbox, case) if "gradient(" in case.call else None

    @property
    def _may_edit(self) -> bool:
        return self.sandbox is not None and is_harmless(self.sandbox.program)

    def _search(self, witness: Attempt, stages: Callable[[Search], Found]) -> Found:
        if not (self.sandbox and self._may_edit):
            return Found()
        others = [a.case for a in self.attempts if a is not witness and not a.case.blame]
        goal = Goal(self.sandbox, [witness.case, *others])
        hunch = (self._newly_used(witness) or ("", None))[1]
        search = Search(goal, known_steps(self.sheet, self.name), self.dossier.allowance, hunch)
        found = stages(search)
        self.dossier.spent += self.sandbox.work - search.start
        return found

    def _example(self, failed: list[Attempt], parts: set[str] | None = None) -> str:
        for attempt in failed:
            for part in attempt.wrong_parts if parts else ():
                if parts and part in parts:
                    return example(self.sheet, attempt, part)
        return example(self.sheet, failed[0])
