"""Edits of a call: the function, the order of its arguments, and its keywords."""

import ast
import difflib
import functools
from collections.abc import Iterator

from labkit.diagnosis.edit import Edit, Scene
from labkit.diagnosis.program import Program, called_name
from labkit.diagnosis.rewrites import (
    INNER,
    NAME,
    NOT_INVERSE,
    changed,
    expression,
    is_method_call,
    operand_of,
    replaced_value,
    rewrite,
    swaps,
    without,
)

ARGUMENTS = "order", "The arguments of {} are in the wrong order."
NO_AXIS = "axis", "{} is not told the right axis to work along."
DROPS_AXIS = "axis", "{} drops an axis, so its result lines up wrongly with what follows."
AXIS_AND_SHAPE = "axis", "{} works along the wrong axis, or drops one that has to be kept."
NESTING = "order", "The two steps in {} are done in the wrong order."
SUBSCRIPTS = "axis", "The subscripts of {} pair up the wrong axes."

# Functions and attributes that are taken for each other.
_ALIKE = [
    "sum mean prod cumsum logsumexp max",
    "max min argmax argmin amax",
    "log log10 log2 log1p exp sqrt",
    "sqrt square",
    "det logdet trace norm",
    "inv cholesky inverse",
    "cholesky_inverse inverse",
    "cholesky_solve solve",
    "eig eigh",
    "tril triu",
    "rand randn",
    "rand_like randn_like",
    "uniform normal",
    "sin cos tan",
    "zeros ones eye empty",
    "zeros_like ones_like",
    "dot outer matmul multiply mul inner",
    "mm bmm matmul",
    "diag diag_embed diagonal trace",
    "std var",
    "cov corrcoef",
    "stack cat concatenate vstack hstack column_stack",
    "gamma lgamma gammaln digamma",
    "softmax log_softmax",
    "tensor as_tensor stack",
    "sort argsort",
    "all any",
    "maximum minimum",
    "arange linspace",
    "sample rsample",
    "pdf logpdf",
    "setdiff1d delete intersect1d",
    "view reshape expand repeat",
    "T mT",
    "size shape ndim numel",
    "values indices",
    "mean mode",
    "pi e tau",
    "covariance_matrix precision_matrix scale_tril",
    "axis dim",
    "keepdim keepdims",
    "upper lower",
    "_call _inverse",
]
_REDUCTIONS = {
    *("sum", "mean", "prod", "max", "min", "amax", "argmax", "argmin", "norm", "vector_norm"),
    *("logsumexp", "softmax", "std", "var", "stack", "cat", "concatenate", "squeeze", "any", "all"),
}
# The settings whose default surprises people.
_SETTINGS: dict[str, list[dict[str, object]]] = {
    "cov": [{"rowvar": False}, {"bias": True}, {"correction": 0}],
    "solve_triangular": [{"lower": True}, {"upper": False}, {"trans": 1}, {"left": False}],
    "diagonal": [{"dim1": -2, "dim2": -1}, {"axis1": -2, "axis2": -1}],
    "tril": [{"diagonal": -1}, {"k": -1}],
    "triu": [{"diagonal": 1}, {"k": 1}],
    "var": [{"correction": 0}],
    "std": [{"correction": 0}],
    "linspace": [{"endpoint": False}],
    "MultivariateNormal": [{"validate_args": False}],
}


def call_edits(program: Program, scene: Scene) -> Iterator[Edit]:
    watched = set(program.expressions)
    for node in program.expressions:
        if isinstance(node, ast.Call):
            yield from _of_function(program, node)
            yield from _of_arguments(program, node)
            yield from _of_keywords(node)
            yield from _of_draws(program, node, scene)
        elif isinstance(node, ast.Attribute):
            yield from _of_attribute(program, node)
        if (inner := _wrapped(node)) and (innermost := _wrapped(inner)) and innermost in watched:
            message = f"In {{}}, what is done to {program.quote(innermost)} does not belong."
            yield without(node, innermost, ("extra", message), 2.1)


def _wrapped(node: ast.AST) -> ast.expr | None:
    """What a call, a sign, an attribute or an index is applied to."""
    match node:
        case ast.Call():
            return operand_of(node)
        case ast.UnaryOp(_, inner) | ast.Attribute(inner) | ast.Subscript(inner):
            return inner
    return None


def spelling_edits(program: Program, error: BaseException | None) -> Iterator[Edit]:
    """If an attribute is missing, try those of its owner that are spelt like it."""
    if not (isinstance(error, AttributeError) and error.name):
        return
    likely = difflib.get_close_matches(error.name, dir(error.obj), n=3, cutoff=0.75)
    for node in program.home:
        if isinstance(node, ast.Attribute) and node.attr == error.name:
            kind = "spelling", f"`{node.attr}` in {{}} is not spelt as its owner spells it."
            yield from (rewrite(node, changed(node, attr=name), kind, 0.9) for name in likely)


@functools.cache
def _alike(name: str) -> list[str]:
    groups = [group.split() for group in _ALIKE]
    others = (other for group in groups if name in group for other in group if other != name)
    return list(dict.fromkeys(others))


def _of_attribute(program: Program, node: ast.Attribute) -> Iterator[Edit]:
    is_transpose = node.attr in ("T", "mT")
    extra = "transpose", "The transpose in {} does not belong here."
    if is_transpose:
        yield without(node, node.value, extra, 1.2)
    for other in _alike(node.attr):
        message = f"`{node.attr}` in {{}} is not what you need here."
        if is_transpose:
            message = "{} reverses all the axes, where only the last two should change places."
        yield rewrite(node, changed(node, attr=other), ("wrong-function", message), 1.5)
    stored = [
        n for n in program.home if isinstance(n, ast.Attribute) and isinstance(n.ctx, ast.Store)
    ]
    for other in dict.fromkeys(n.attr for n in stored if ast.dump(n.value) == ast.dump(node.value)):
        yield rewrite(node, changed(node, attr=other), NAME, 2.0)


def _acting_on(node: ast.Call, operand: ast.expr) -> ast.Call:
    new: ast.Call = changed(node, args=[operand, *node.args[1:]])
    return changed(node, func=changed(node.func, value=operand)) if is_method_call(node) else new


def _of_function(program: Program, node: ast.Call) -> Iterator[Edit]:
    name, operand = called_name(node), operand_of(node)
    wrong = "wrong-function", f"`{name}` is the wrong function for {{}}."
    for other in _alike(name):
        cost = 1.0 if other.replace("max", "min") == name.replace("max", "min") else 1.55
        if isinstance(node.func, ast.Attribute):
            yield rewrite(node, changed(node, func=changed(node.func, attr=other)), wrong, cost)
        elif other in ("min", "max", "sum", "all", "any"):
            yield rewrite(node, changed(node, func=expression(other)), wrong, cost)
        if not is_method_call(node):
            for home in _homes(program, other):
                yield rewrite(node, changed(node, func=expression(home)), wrong, 2.6)
    if not is_method_call(node) and name:
        message = f"{{}} takes `{name}` from a library that cannot handle this argument."
        for home in _homes(program, name):
            yield rewrite(node, changed(node, func=expression(home)), ("type", message), 2.1)
    if not node.args and not node.keywords:
        message = "{} calls something that is not a function."
        yield without(node, node.func, ("call", message), 2.0)
    elif len(node.args) == 1:
        index = ast.Subscript(node.func, node.args[0], ast.Load())
        yield rewrite(node, index, ("call", "{} calls something that has to be indexed."), 2.2)
    if operand is None:
        return
    extra = "extra", f"The `{name}` in {{}} does not belong here."
    is_joining = name in ("cat", "concatenate", "stack", "array", "tensor")
    yield without(node, operand, extra if name else wrong, 2.4 if is_joining else 1.5)
    if isinstance(operand, ast.Call) and (inner := operand_of(operand)):
        yield rewrite(node, _acting_on(operand, _acting_on(node, inner)), NESTING, 2.2)
    if name in ("dot", "matmul", "inner", "mm") and node.args:
        outer = expression("a[..., :, None] * b[..., None, :]", a=operand, b=node.args[-1])
        yield rewrite(node, outer, INNER, 1.9)
    if name == "reciprocal":
        yield replaced_value(node, operand, "linalg.inv", NOT_INVERSE, 1.3)
    if name == "sqrt":
        message = "{} takes the root of each entry, which does not give a factor of the matrix."
        yield replaced_value(node, operand, "linalg.cholesky", ("entrywise-root", message), 1.5)
    if name == "len":
        message = "{} is the length of the first axis, which is not the size that you need."
        yield rewrite(node, expression("x.shape[-1]", x=operand), ("axis", message), 1.4)


def _homes(program: Program, name: str) -> Iterator[str]:
    """The ways to write a function's name with the libraries that the notebook has."""
    for library in ("np", "torch", "math"):
        module = program.notebook.get(library)
        for path, home in ((library, module), (f"{library}.linalg", getattr(module, "linalg", 0))):
            if name in getattr(home, "__dict__", ()):
                yield f"{path}.{name}"


def _of_arguments(program: Program, node: ast.Call) -> Iterator[Edit]:
    arguments, name = node.args, called_name(node)
    for swapped in swaps(arguments):
        yield rewrite(node, changed(node, args=swapped), ARGUMENTS, 1.5)
    for place, argument in enumerate(arguments):
        fewer = changed(node, args=[*arguments[:place], *arguments[place + 1 :]])
        kind = "argument", f"The argument {program.quote(argument)} does not belong in {{}}."
        yield rewrite(node, fewer, kind, 2.1)
    missing = "argument", "{} lacks an argument."
    for variable in program.variables(node) if len(arguments) < 5 else ():
        more = [*arguments, ast.Name(variable, ast.Load())]
        yield rewrite(node, changed(node, args=more), missing, 3.8)
    form = "argument", "The arguments of {} are not in the form that it takes."
    if arguments:
        yield rewrite(node, changed(node, args=[ast.Tuple(arguments, ast.Load())]), form, 2.8)
        spread = [*arguments[:-1], ast.Starred(arguments[-1], ast.Load())]
        yield rewrite(node, changed(node, args=spread), form, 3.0)
    if name in ("MultivariateNormal", "Wishart") and len(arguments) == 2:
        message = "{} takes its matrix for a covariance, which it is not."
        for keyword in ("precision_matrix", "scale_tril"):
            keywords = [ast.keyword(keyword, arguments[1]), *node.keywords]
            new = changed(node, args=arguments[:1], keywords=keywords)
            yield rewrite(node, new, ("keyword", message), 1.3)
    match arguments:
        case [ast.Constant(str(subscripts)) as first, *_] if name == "einsum":
            for other in _other_subscripts(subscripts.replace(" ", "")):
                yield rewrite(first, ast.Constant(other), SUBSCRIPTS, 2.0, node)


def _of_draws(program: Program, node: ast.Call, scene: Scene) -> Iterator[Edit]:
    """Ask for many draws where the code makes one."""
    kind = "shared-noise", "{} draws too few numbers: each draw needs noise of its own."
    counts = [name for name in program.variables(node) if type(scene.inputs.get(name)) is int]
    for count in (ast.Name(name, ast.Load()) for name in counts):
        if called_name(node) in ("randn", "rand"):
            yield rewrite(node, changed(node, args=[count, *node.args]), kind, 1.4)
        elif called_name(node) in ("sample", "rsample") and not node.args:
            yield rewrite(node, changed(node, args=[ast.Tuple([count], ast.Load())]), kind, 1.4)


def _other_subscripts(subscripts: str) -> Iterator[str]:
    letters = [letter for letter in dict.fromkeys(subscripts) if letter.isalpha()]
    for place, letter in enumerate(subscripts):
        before, after = subscripts[:place], subscripts[place + 1 :]
        if letter.isalpha():
            yield from (before + other + after for other in [*letters, "z", ""] if other != letter)
            if after[:1].isalpha():
                yield before + after[0] + letter + after[1:]
    yield from (subscripts + letter for letter in letters)


def _of_keywords(node: ast.Call) -> Iterator[Edit]:
    name, keywords = called_name(node), node.keywords
    for keyword in keywords:
        rest = [other for other in keywords if other is not keyword]
        extra = "keyword", "The setting {} does not belong in this call."
        yield rewrite(node, changed(node, keywords=rest), extra, 1.7, keyword)
        for other in _alike(keyword.arg or ""):
            renamed = changed(node, keywords=[*rest, ast.keyword(other, keyword.value)])
            wrong = "keyword", "{} hands this value over under the wrong keyword."
            yield rewrite(node, renamed, wrong, 1.3, keyword)

    def adding(settings: dict[str, object], kind: tuple[str, str], cost: float) -> Edit:
        kept = [keyword for keyword in keywords if keyword.arg not in settings]
        added = [ast.keyword(key, expression(repr(value))) for key, value in settings.items()]
        return rewrite(node, changed(node, keywords=[*kept, *added]), kind, cost)

    if name in _REDUCTIONS:
        # torch accepts numpy's names for these keywords.
        yield adding({"keepdims": True}, DROPS_AXIS, 1.3)
        for axis in (-1, 0, 1, (-2, -1)):
            yield adding({"axis": axis}, NO_AXIS, 1.8 if axis == (-2, -1) else 1.4)
            yield adding({"axis": axis, "keepdims": True}, AXIS_AND_SHAPE, 2.0)
    default = "keyword", "{} leaves a setting at its default, which is not what you need here."
    yield from (adding(settings, default, 1.4) for settings in _SETTINGS.get(name, []))
