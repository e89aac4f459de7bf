"""Run a copy of the student's code, with or without edits, and watch every value in it.

The copy lives in a namespace of its own, so the notebook never sees a trial. Each expression is
compiled inside a hook, which can record or adjust its value, and which counts the work done.
"""

import ast
import contextlib
import copy
import itertools
import pickle
import traceback
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from types import CodeType, FunctionType
from typing import Any

import numpy as np

from labkit.checking.answer import Answer
from labkit.checking.sheet import Case
from labkit.diagnosis import safety
from labkit.diagnosis.edit import Adjustment, Edit, Scene
from labkit.diagnosis.hooks import CALL, SEE, Compiler
from labkit.diagnosis.program import Program
from labkit.probes.calls import scope_of
from labkit.probes.setting import default_dtype, quiet, seeded
from labkit.probes.stand_ins import standing_in
from labkit.probes.values import as_arguments, plain
from labkit.rules import Distribution, Reading, Unreadable

Observer = Callable[[ast.AST, Any], None]

# Stands for all the parts of a result that could not be read.
EVERYTHING = frozenset({"*"})

# Work is counted, never timed, so that an answer always gets the same finding. These weights
# make a unit about a microsecond on a laptop.
RUN_WORK, VALUE_WORK, CALL_WORK, ENTRY_WORK, COMPILE_WORK = 60, 2, 9, 0.01, 10
DISTRIBUTION_WORK, AUTOGRAD_WORK, ASKING_WORK = 500, 500, 1000

# A generator is slow to make, so calls that use none are all handed this one.
_IDLE = np.random.default_rng(0)


@dataclass
class Run:
    """What happened on one case."""

    scene: Scene
    output: Any = None
    reading: Reading | None = None
    wrong: frozenset[str] = EVERYTHING
    error: BaseException | None = None
    stopped_at: ast.AST | None = None


@dataclass
class _Meter:
    """The values that a run has made, and the limits on them."""

    most_values: float = 3e5
    largest_allowed: float = np.inf
    values: int = 0
    largest: float = 0
    work: float = RUN_WORK
    adjusted: dict[ast.AST, list[Adjustment]] = field(default_factory=dict)
    observer: Observer | None = None


class Sandbox:
    """Use it inside `surroundings`. `work` adds up over all its runs."""

    def __init__(self, program: Program, answer: Answer, dtype: type = np.float64) -> None:
        self.program, self.answer, self.dtype = program, answer, dtype
        self.work = 0.0
        self._compiler = Compiler(program)
        self._last_compiled: tuple[Any, list[CodeType]] = None, []
        borrowed = safety.notebook_values(program)
        self._data = {name: value for name, value in borrowed.items() if _can_change(value)}
        self._namespace = borrowed | {"__name__": "notebook", "print": lambda *_, **__: None}
        self._namespace |= {SEE: self._see, CALL: self._call}
        self._unedited: dict[int, tuple[Case, _Meter]] = {}
        self._replies: dict[bytes, dict[str, Any] | None] = {}
        self._results: dict[Any, Any] = {}
        self._calls: dict[str, CodeType] = {}
        self._meter, self._scene = _Meter(), Scene(None, {})  # type: ignore[arg-type]

    @contextlib.contextmanager
    def surroundings(self) -> Iterator[None]:
        tensors = self.answer.sheet.tensors
        with quiet(), seeded(tensors), default_dtype(self.dtype, tensors), safety.memory_cap():
            yield

    def run(self, case: Case, edits: Sequence[Edit] = (), observer: Observer | None = None) -> Run:
        meter = self._limits(case) if edits else _Meter()
        meter.observer = observer
        for edit in edits:
            for node, adjustment in edit.adjusted.items():
                meter.adjusted.setdefault(node, []).append(adjustment)
        inputs = {name: self.argument(value) for name, value in case.inputs.items()}
        self._meter, self._scene = meter, Scene(case, inputs)
        run = Run(self._scene)
        try:
            run.output = plain(self._evaluate(case, edits))
            run.reading = case.rule.read(run.output)
            run.wrong = frozenset(case.rule.wrong_parts(run.reading))
        except (Unreadable, safety.Stopped):
            pass
        except (Exception, SystemExit) as error:
            run.error, run.stopped_at = (
                error,
                None if edits and not observer else self._place_of(error),
            )
        self.work += meter.work + VALUE_WORK * meter.values * (4 if observer else 1)
        if not edits:
            self._unedited.setdefault(id(case), (case, meter))
        return run

    @property
    def inputs(self) -> dict[str, Any]:
        """The arguments of the current run, or of the last."""
        return self._scene.inputs

    def argument(self, value: Any) -> Any:
        """A private copy of a value, with its arrays in the form that the lab uses."""
        return as_arguments(value, self.answer.sheet.tensors, self.dtype)

    def _limits(self, case: Case) -> _Meter:
        """An edit may do a few times the work of the code as it stands, and no more."""
        if id(case) not in self._unedited:
            self.run(case)
        usual = self._unedited[id(case)][1]
        largest_input = max(map(safety.size_of, case.inputs.values()), default=1)
        largest = max(4 * usual.largest, 64 * largest_input)
        return _Meter(2 * usual.values + 40 * largest_input + 3000, largest)

    def _evaluate(self, case: Case, edits: Sequence[Edit]) -> Any:
        namespace = self._namespace | copy.deepcopy(self._data) if self._data else self._namespace
        for code in self._code(edits):
            exec(code, namespace)
        for alias, definition in self.program.definitions.items():
            namespace[alias] = namespace[definition.name]
            if not definition.own and not self.answer.sheet.tensors:
                namespace[alias] = self._remembering(alias, namespace[alias])
        trial = self.answer.trial(case) | {"ask": self._ask}
        scope = scope_of(
            namespace[self.answer.sheet.name],
            trial,
            self.inputs,
            None if "rng" in case.call else _IDLE,
        )
        if case.call not in self._calls:
            self._calls[case.call] = compile(case.call, "<call>", "eval")
        is_helped = trial["names"] or trial["stand_ins"]
        with standing_in(namespace, trial) if is_helped else contextlib.nullcontext():
            return eval(self._calls[case.call], scope)

    def _remembering(self, name: str, function: Any) -> Any:
        """An earlier exercise that runs once for the same arrays. Most edits leave those alone."""
        is_random = isinstance(self._scene.case.rule, Distribution)
        if is_random or self.answer.helped or not isinstance(function, FunctionType):
            return function

        def remembering(*arguments: Any, **keywords: Any) -> Any:
            if keywords or not all(type(each) is np.ndarray for each in arguments):
                return function(*arguments, **keywords)
            key = name, *((each.shape, each.dtype, each.tobytes()) for each in arguments)
            if key not in self._results:
                self._results[key] = function(*arguments)
            return as_arguments(self._results[key], tensors=False)

        return remembering

    def _code(self, edits: Sequence[Edit]) -> list[CodeType]:
        rewritten = {old: new for edit in edits for old, new in edit.rewritten.items()}
        if rewritten != self._last_compiled[0]:
            self._last_compiled = rewritten, self._compiler.code(rewritten)
            self.work += COMPILE_WORK * len(self.program.watched) * bool(rewritten)
        return self._last_compiled[1]

    def _ask(self, request: dict[str, Any]) -> dict[str, Any] | None:
        """Ask for an earlier exercise's right result, but only once for the same arguments."""
        assert self.answer.ask
        is_random = isinstance(self._scene.case.rule, Distribution)
        key = pickle.dumps(request if is_random else request | {"seed": 0})
        if key not in self._replies:
            self._replies[key] = self.answer.ask(request)
            self._meter.work += ASKING_WORK
        return copy.deepcopy(self._replies[key])

    def _see(self, number: int, value: Any) -> Any:
        node, meter, scene = self.program.watched[number], self._meter, self._scene
        if node in meter.adjusted:
            for adjustment in meter.adjusted[node]:
                value = adjustment(value, scene)
            scene.turns[node] = scene.turns.get(node, 0) + 1
        size = safety.size_of(value)
        meter.values += 1
        if meter.largest < size < np.inf:
            meter.largest = size
        if size > 100 and hasattr(value, "shape"):
            meter.work += size * ENTRY_WORK
        if meter.values > meter.most_values or size > meter.largest_allowed:
            raise safety.Stopped
        scene.latest[node] = value
        if meter.observer:
            meter.observer(node, value)
        return value

    def _call(self, function: Any, /, *arguments: Any, **keywords: Any) -> Any:
        if self._meter.largest_allowed < np.inf:
            safety.check_call(function, (*arguments, *keywords.values()))
            arguments, keywords = safety.with_checked_gradients(function, arguments, keywords)
        self._meter.work += CALL_WORK * (1 + self.answer.sheet.tensors)
        if isinstance(function, type) and function.__module__.startswith("torch.distributions"):
            self._meter.work += DISTRIBUTION_WORK
        elif getattr(function, "__name__", "") in ("backward", "grad"):
            self._meter.work += AUTOGRAD_WORK
        return function(*arguments, **keywords)

    def _place_of(self, error: BaseException) -> ast.AST | None:
        """The innermost node of this exercise's code that was running when the error came."""
        steps, step = [], error.__traceback__
        for frame, _ in traceback.walk_tb(step):
            assert step is not None
            if SEE in frame.f_globals:
                positions = frame.f_code.co_positions()
                span = next(itertools.islice(positions, step.tb_lasti // 2, None))
                steps.append((frame.f_code.co_filename, span))
            step = step.tb_next
        for filename, (line, last_line, column, last_column) in reversed(steps):
            around: list[Any] = [
                node
                for node, home in self.program.home.items()
                if home.own and home.filename == filename and _spans(node, (line, column))
                if _spans(node, (last_line, last_column))
            ]
            if around:
                return max(around, key=lambda node: len(list(self.program.ancestors(node))))
        return None


def _spans(node: Any, point: tuple[int | None, int | None]) -> bool:
    if None in point or not isinstance(node, ast.expr | ast.stmt):
        return False
    start, end = (node.lineno, node.col_offset), (node.end_lineno, node.end_col_offset)
    return bool(start <= point <= end)


def _can_change(value: Any) -> bool:
    return not (callable(value) or isinstance(value, int | float | str | type(ast)))
