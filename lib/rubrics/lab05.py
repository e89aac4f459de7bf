"""Unknown mean and precision: the normal-Wishart."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from scipy import stats
from torch import Tensor

import lib
from labkit.findings import Finding
from labkit.rules import Distribution, Statistic, Values
from labkit.rules.distribution import LEVELS
from lib import NormalWishart
from lib.rubrics.kit import Call, Exercise, Marks, Mistake, numbers
from lib.rubrics.kit.wishart_law import tilted, wishart_law

BANNED = ("scipy.stats",)
SHAPES = [(3, 2), (2, 3), (11, 4)]
TOLERANCE = 2e-5

Belief = tuple[Tensor, float, float, Tensor]


def belief(rng: Generator, size: int) -> NormalWishart:
    kappa = float(numbers(rng, low=2.2, high=2.8))
    return NormalWishart(numbers(rng, size), kappa, size + 2.5, tilted(rng, size))


def data_and_belief(rng: Generator, rows: int, size: int) -> dict[str, Any]:
    return {"X": numbers(rng, rows, size)} | belief(rng, size)._asdict()


def ordinary(rng: Generator) -> Iterator[Call]:
    return (Call(data_and_belief(rng, *shape)) for shape in SHAPES)


CANCELLED = Finding(
    "unstable",
    "Far from the origin your scale is lost in rounding. Subtract first and multiply afterwards, "
    "as the centred form does, and stay in float64.",
)
ONE_POINT = Finding(
    "one-point",
    "Your update fails for a single point, whose scatter about its own average is 0. A sample "
    "covariance, such as `torch.cov`, divides that by N − 1 = 0.",
)


def extreme(rng: Generator) -> Iterator[Call]:
    yield Call(data_and_belief(rng, 1, 3), blame=ONE_POINT)
    inputs = data_and_belief(rng, 7, 2)
    yield Call(inputs | {"X": inputs["X"] + 1e8, "mean": inputs["mean"] + 1e8}, blame=CANCELLED)


def by_centring(X: Tensor, mean: Tensor, kappa: float, df: float, scale: Tensor) -> Any:
    N, average = len(X), X.mean(0)
    A, shift = X - average, average - mean
    spread = A.T @ A + kappa * N / (kappa + N) * torch.outer(shift, shift)
    new_scale = torch.linalg.inv(torch.linalg.inv(scale) + spread)
    return (kappa * mean + N * average) / (kappa + N), kappa + N, df + N, new_scale


def one_point_at_a_time(X: Tensor, mean: Tensor, kappa: float, df: float, scale: Tensor) -> Any:
    inverse = scale.inverse()
    for x in X:
        inverse = inverse + kappa / (kappa + 1) * (x - mean)[:, None] * (x - mean)
        mean, kappa, df = mean + (x - mean) / (kappa + 1), kappa + 1, df + 1
    return [mean, torch.tensor(kappa), torch.tensor(df), inverse.inverse()]


def by_raw_sums(X: Tensor, mean: Tensor, kappa: float, df: float, scale: Tensor) -> Any:
    new_kappa = kappa + len(X)
    new_mean = (kappa * mean + X.sum(0)) / new_kappa
    spread = kappa * torch.outer(mean, mean) + X.T @ X - new_kappa * torch.outer(new_mean, new_mean)
    return new_mean, new_kappa, df + len(X), torch.linalg.inv(torch.linalg.inv(scale) + spread)


UPDATE = "torch.linalg.inv(torch.linalg.inv(scale) + spread)"
SHIFT_TERM = " + kappa * N / (kappa + N) * torch.outer(shift, shift)"

normal_wishart_posterior = Exercise(
    "normal_wishart_posterior",
    reference=lambda X, *prior: lib.normal_wishart_posterior(X, NormalWishart(*prior)),
    returns=NormalWishart._fields,
    marks={
        "mean": Marks("the mean and the two counts", ordinary, parts=("mean", "kappa", "df")),
        "scale": Marks("the scale", ordinary, parts=("scale",)),
        "robust": Marks(
            "the scale for a single point, and for data near 1e8",
            extreme,
            needs=("scale",),
            parts=("scale",),
        ),
    },
    answers=(by_centring, one_point_at_a_time),
    mistakes=(
        Mistake(
            "adds-to-the-scale",
            "added-to-scale",
            "You add the scatter and the shift term to the scale. They add to its inverse: widely "
            "scattered points must lower the precision.",
            {UPDATE: "scale + spread"},
        ),
        Mistake(
            "forgets-to-invert-back",
            "inverse-scale",
            "You return the inverse of the new scale. Invert the sum once more.",
            {UPDATE: "torch.linalg.inv(scale) + spread"},
        ),
        Mistake(
            "inverts-the-scale",
            "prior-not-inverted",
            "You start the sum from S₀. It is S₀⁻¹ that the scatter adds to.",
            {"torch.linalg.inv(scale)": "scale"},
        ),
        Mistake(
            "drops-the-shift",
            "shift-term",
            "Your scale lacks the term in x̄ − μ₀. An average far from the prior's mean is also a "
            "sign of a wide spread.",
            {SHIFT_TERM: ""},
        ),
        Mistake(
            "takes-an-inner-product",
            "shift-term",
            "Your term in x̄ − μ₀ is an inner product: one number, added to every entry. `.T` does "
            "nothing to a 1-D tensor; use `torch.outer`.",
            {"torch.outer(shift, shift)": "(shift @ shift)"},
        ),
        Mistake(
            "squares-the-shift",
            "shift-term",
            "Your term in x̄ − μ₀ is a vector of squares, added to every row. `*` multiplies "
            "entry by entry; use `torch.outer`.",
            {"torch.outer(shift, shift)": "shift * shift"},
        ),
        Mistake(
            "updates-kappa-too-soon",
            "shift-term",
            "You weigh the term in x̄ − μ₀ by N, not by κ₀N/κ_N. Have you overwritten `kappa` "
            "before you use κ₀?",
            {"kappa * N / (kappa + N)": "N"},
        ),
        Mistake(
            "updates-the-mean-too-soon",
            "shift-term",
            "Your last term has x̄ − μ_N where it needs x̄ − μ₀. Have you overwritten `mean` "
            "before you use μ₀?",
            {"average - mean": "(average - mean) * kappa / (N + kappa)"},
        ),
        Mistake(
            "centres-on-the-prior",
            "wrong-centre",
            "You take the scatter about the prior's mean. Here it is about the data's average.",
            {"X - average,": "X - mean,"},
        ),
        Mistake(
            "divides-by-n",
            "averaged",
            "You divide the scatter by N. Add the whole sum, so that more data count for more.",
            {"A.T @ A": "A.T @ A / N"},
        ),
        Mistake(
            "takes-torch-cov",
            "averaged",
            "You divide the scatter by N − 1, as `torch.cov` does. Add the whole sum, so that "
            "more data count for more.",
            {"A.T @ A": "torch.cov(X.T)"},
        ),
        Mistake(
            "multiplies-torch-cov-by-n",
            "averaged",
            "Your scatter is too large by N/(N − 1). `torch.cov` divides by N − 1, not by N.",
            {"A.T @ A": "N * torch.cov(X.T)"},
        ),
        Mistake(
            "returns-the-average",
            "mean-weights",
            "Your new mean is the average of the data alone. The prior's mean counts too, as κ₀ "
            "points.",
            {"return (kappa * mean + N * average) / (kappa + N)": "return average"},
        ),
        Mistake(
            "weighs-the-average-once",
            "mean-weights",
            "In the new mean, the average of the data counts as one point. It stands for N.",
            {"N * average": "average"},
        ),
        Mistake(
            "forgets-kappa-in-the-mean",
            "mean-weights",
            "In the new mean, the prior's mean counts as one point. It stands for κ₀.",
            {"kappa * mean": "mean"},
        ),
        Mistake(
            "sums-every-entry",
            "mean-axis",
            "In the new mean you add up every entry of `X`. Add up the rows only, with `dim=0`.",
            {"N * average": "X.sum()"},
        ),
        Mistake(
            "swaps-the-counts",
            "order",
            "You return ν before κ. The order is mean, kappa, df, scale.",
            {"kappa + N, df + N": "df + N, kappa + N"},
        ),
        Mistake("skips-the-centring", "unstable", base=by_raw_sums),
        Mistake("rescales-torch-cov", "one-point", edits={"A.T @ A": "(N - 1) * torch.cov(X.T)"}),
    ),
    hints=(
        "Reduce the data to three things: their number, their average, and their scatter about "
        "that average. The four results use nothing else.",
        "Both counts grow by N. μ_N is the average of μ₀ and x̄ with weights κ₀ and N. The inverse "
        "of S_N is S₀⁻¹ + C + (κ₀N/κ_N)(x̄ − μ₀)(x̄ − μ₀)ᵀ.",
        "`X.mean(dim=0)` is x̄. You need `torch.outer` once and `torch.linalg.inv` twice. Give κ_N "
        "a new name, because the formulas still need κ₀.",
    ),
    tensors=True,
)


def pairs(rng: Generator, n: int, size: int, joint: bool = False) -> Call:
    """Draws that are judged on the means and on the precisions, or on how the two go together."""
    given = belief(rng, size)
    law = wishart_law(n, given.df, given.scale, "precision")
    factor = np.linalg.cholesky(given.scale)
    rule = Distribution(
        {"mean": (n, size)} | law.shapes,
        joint_laws(given) if joint else law.statistics + laws_of_the_mean(given),
        law.conditions,
        law.constants | {"centre": given.mean, "kappa": given.kappa, "factor": factor},
    )
    return Call({"n": n} | given._asdict(), rule)


def laws_of_the_mean(given: NormalWishart) -> tuple[Statistic, ...]:
    """Alone, μ is a Student t with ν − D + 1 degrees of freedom and scale S⁻¹/(κ(ν − D + 1))."""
    size = len(given.mean)
    freedom = given.df - size + 1
    spreads = np.sqrt(np.linalg.inv(given.scale).diagonal() / (given.kappa * freedom))
    whitened = "((mean - centre) @ factor)"
    direction = f"({whitened} / np.linalg.norm({whitened}, axis=1, keepdims=True))"
    return (
        *(
            Statistic(f"the mean's entry [{i}]", f"mean[:, {i}]", stats.t.ppf(LEVELS, freedom, *at))
            for i, at in enumerate(zip(given.mean, spreads, strict=True))
        ),
        Statistic(
            "κ(μ − μ₀)ᵀS(μ − μ₀)",
            f"kappa * np.vecdot({whitened}, {whitened})",
            stats.betaprime.ppf(LEVELS, size / 2, freedom / 2),
        ),
        Statistic(
            "the cosine between the whitened μ − μ₀ of neighbouring draws",
            f"np.vecdot({direction}[:-1:2], {direction}[1::2])",
            2 * stats.beta.ppf(LEVELS, (size - 1) / 2, (size - 1) / 2) - 1,
        ),
    )


def joint_laws(given: NormalWishart) -> tuple[Statistic, ...]:
    """Given its own Λ, each μ is normal, so these laws do not depend on Λ."""
    size = len(given.mean)
    pull = "np.einsum('nij,nj->ni', precision, mean - centre)"
    return (
        Statistic(
            "κ(μ − μ₀)ᵀΛ(μ − μ₀), for each μ with its own Λ,",
            f"kappa * np.vecdot({pull}, mean - centre)",
            stats.chi2.ppf(LEVELS, size),
        ),
        *(
            Statistic(
                f"entry [{i}] of Λ(μ − μ₀), in standard deviations,",
                f"{pull}[:, {i}] * np.sqrt(kappa / precision[:, {i}, {i}])",
                stats.norm.ppf(LEVELS),
            )
            for i in range(size)
        ),
    )


def by_solving(n: int, mean: Tensor, kappa: float, df: float, scale: Tensor) -> Any:
    wishart = torch.distributions.Wishart(torch.tensor(df), scale)
    precisions = wishart.rsample((n,), max_try_correction=0)
    factors = torch.linalg.cholesky(kappa * precisions)
    noise = torch.randn(n, len(mean), 1)
    return mean + torch.linalg.solve(factors.mT, noise)[..., 0], precisions


def by_torch_normal(n: int, mean: Tensor, kappa: float, df: float, scale: Tensor) -> Any:
    size = len(mean)
    diagonals = torch.distributions.Gamma((df - torch.arange(size)) / 2, 0.5).sample((n,))
    upper = torch.randn(n, size, size).triu(1) + diagonals.sqrt().diag_embed()
    root = upper @ torch.linalg.cholesky(scale, upper=True)
    normal = torch.distributions.MultivariateNormal(mean, precision_matrix=kappa * root.mT @ root)
    return normal.sample().float(), (root.mT @ root).float()


GIVEN = "(kappa * precisions)"

sample_normal_wishart = Exercise(
    "sample_normal_wishart",
    marks={
        "apart": Marks(
            "the right means and the right precisions", lambda rng: [pairs(rng, 1500, 3)]
        ),
        "together": Marks(
            "each mean goes with its own precision",
            lambda rng: [pairs(rng, 800, 4, joint=True)],
            needs=("apart",),
        ),
    },
    answers=(by_solving, by_torch_normal),
    mistakes=(
        Mistake(
            "drops-kappa",
            "kappa",
            "Your means are drawn with precision Λ, as a data point would be. A mean is known "
            "better than that: its precision is κΛ.",
            {GIVEN: "(precisions)"},
        ),
        Mistake(
            "divides-by-kappa",
            "kappa",
            "Your means are drawn with precision Λ/κ. More data must pin the mean down: its "
            "precision is κΛ, and its covariance Λ⁻¹/κ.",
            {GIVEN: "(precisions / kappa)"},
        ),
        Mistake(
            "forgets-the-root-of-kappa",
            "kappa",
            "Your means are drawn with precision κ²Λ. Dividing the covariance by κ divides the "
            "noise by only √κ.",
            {GIVEN: "(kappa**2 * precisions)"},
        ),
        Mistake(
            "uses-precision-as-covariance",
            "precision-for-covariance",
            "Your means have covariance κΛ, which should be their precision. The second argument "
            "of `MultivariateNormal` is a covariance, unless you name it `precision_matrix`.",
            {"torch.linalg.solve(factors.mT, noise)": "(factors @ noise)"},
        ),
        Mistake(
            "transposes-the-factor",
            "transposed-factor",
            "With κΛ = LLᵀ, your means have covariance (LᵀL)⁻¹, not (LLᵀ)⁻¹. The factor needs a "
            "transpose.",
            {"factors.mT": "factors"},
        ),
        Mistake(
            "uses-the-average-precision",
            "one-precision",
            "You draw every mean with the average precision κνS. Draw each with its own κΛ.",
            {GIVEN: "(kappa * df * scale)"},
        ),
        Mistake(
            "forgets-the-mean",
            "centre",
            "Your means are centred on the origin, not on `mean`.",
            {"mean + ": ""},
        ),
        Mistake(
            "inverts-the-scale",
            "inverse-scale",
            "Your precisions average νS⁻¹, not νS. Pass the scale as it is.",
            {"(df), scale": "(df), scale.inverse()"},
        ),
        Mistake(
            "returns-covariances",
            "covariance-for-precision",
            "You return the covariances Λ⁻¹. Return the precisions.",
            {"], precisions": "], precisions.inverse()"},
        ),
        Mistake(
            "returns-kappa-too",
            "kappa",
            "You return κΛ, which is the precision of the mean. Return Λ, the precision of the "
            "data.",
            {"], precisions": "], kappa * precisions"},
        ),
        Mistake(
            "draws-the-precisions-twice",
            "unpaired",
            "Your means are independent of the precisions that you return. Draw the precisions "
            "once, use them for the means, and return those same ones.",
            {"], precisions": "], wishart.rsample((n,), max_try_correction=0)"},
        ),
    ),
    hints=(
        "Follow the story in order: all n precisions first, then one mean for each of them.",
        "Λ ~ W(ν, S), and then μ is normal about `mean`, with precision κΛ for that same Λ.",
        "Call `draw_precisions` once. `MultivariateNormal` takes a stack as its "
        "`precision_matrix`, and its `.sample()`, with no argument, then gives one row for each.",
    ),
    tensors=True,
    banned=BANNED,
)


GAMMA_OVERFLOWED = Finding(
    "unstable",
    "After many points your result is lost: a gamma function or a power leaves the range of a "
    "float before you take its log. Work with logs from the start.",
)


def unnormalised(rng: Generator) -> Iterator[Call]:
    for rows, size in [(3, 2), (5, 3), (11, 4)]:
        X, given = numbers(rng, rows, size), belief(rng, size)
        rule = Values({"result": lib.predictive_log_p(X, given)}, TOLERANCE, any_constant=True)
        yield Call({"X": X} | given._asdict(), rule)


def confident(rng: Generator) -> Iterator[Call]:
    inputs = data_and_belief(rng, 3, 2)
    learnt = {"kappa": 500.5, "df": 504, "scale": inputs["scale"] / 500, "X": inputs["X"] * 4}
    yield Call(inputs | learnt, blame=GAMMA_OVERFLOWED)


def by_student_t(X: Tensor, mean: Tensor, kappa: float, df: float, scale: Tensor) -> Any:
    D = len(mean)
    m = df - D + 1
    T = torch.linalg.inv(scale) * (kappa + 1) / (kappa * m)
    q = ((X - mean) @ torch.linalg.inv(T) * (X - mean)).sum(1)
    gammas = math.lgamma((m + D) / 2) - math.lgamma(m / 2)
    c = gammas - D / 2 * math.log(m * math.pi) - torch.logdet(T) / 2
    return c - (m + D) / 2 * torch.log1p(q / m)


def with_m_cancelled(X: Tensor, mean: Tensor, kappa: float, df: float, scale: Tensor) -> Any:
    factor = torch.linalg.cholesky(scale * kappa / (kappa + 1))
    gammas = torch.lgamma(torch.tensor([df + 1, df + 1 - len(mean)]) / 2)
    c = gammas[0] - gammas[1] + (factor.diag() / math.sqrt(math.pi)).log().sum()
    return [c - (df + 1) / 2 * math.log(1 + ((x - mean) @ factor).norm() ** 2) for x in X]


predictive_log_p = Exercise(
    "predictive_log_p",
    reference=lambda X, *given: lib.predictive_log_p(X, NormalWishart(*given)),
    marks={
        "term": Marks("the term that involves x", unnormalised),
        "right": Marks("the constant", ordinary, needs=("term",)),
        "robust": Marks("finite after 500 points", confident, needs=("right",)),
    },
    answers=(by_student_t, with_m_cancelled),
    mistakes=(
        Mistake(
            "keeps-the-wishart-df",
            "degrees-of-freedom",
            "Your Student t has ν degrees of freedom. It should have m = ν − D + 1.",
            {"df - D + 1": "df"},
        ),
        Mistake(
            "misplaces-the-1",
            "degrees-of-freedom",
            "Your Student t has ν − D − 1 degrees of freedom. It should have m = ν − D + 1.",
            {"df - D + 1": "df - D - 1"},
        ),
        Mistake(
            "inverts-the-scale",
            "inverse-scale",
            "You build T from S. It is built from S⁻¹: a high precision means a narrow predictive.",
            {"torch.linalg.inv(scale)": "scale"},
        ),
        Mistake(
            "drops-kappa",
            "kappa",
            "Your T lacks the factor (κ + 1)/κ, which allows for the doubt about the mean.",
            {"(kappa + 1) / (kappa * m)": "1 / m"},
        ),
        Mistake(
            "misses-a-bracket",
            "brackets",
            "You multiply T by m, where you should divide. `a / b * c` is not `a / (b * c)`.",
            {"(kappa * m)": "kappa * m"},
        ),
        Mistake(
            "forgets-the-inverse",
            "quadratic-term",
            "Your q uses T where it needs T⁻¹.",
            {"torch.linalg.inv(T)": "T"},
        ),
        Mistake(
            "leaves-q-undivided",
            "quadratic-term",
            "You take the log of 1 + q. It should be of 1 + q/m.",
            {"q / m": "q"},
        ),
        Mistake(
            "uses-the-normal-term",
            "quadratic-term",
            "Your last term is the normal's −q/2. The Student t has a log there, which is what "
            "makes its tails heavy.",
            {"(m + D) / 2 * torch.log1p(q / m)": "q / 2"},
        ),
        Mistake(
            "uses-the-1-d-power",
            "quadratic-term",
            "You multiply log(1 + q/m) by (m + 1)/2, which is right only when D = 1. It should be "
            "(m + D)/2.",
            {"(m + D) / 2 * torch": "(m + 1) / 2 * torch"},
        ),
        Mistake(
            "drops-the-root",
            "determinant-term",
            "Your term in log|T| lacks its factor ½.",
            {"logdet(T) / 2": "logdet(T)"},
        ),
        Mistake(
            "fixes-d-at-2",
            "dimension-fixed",
            "Your constant is right only at D = 2. Take D from the arguments.",
            {"D = len(mean)": "D = 2"},
        ),
        Mistake(
            "uses-two-pi",
            "pi-term",
            "Your constant has 2π, as the normal's does. The Student t has mπ.",
            {"m * math.pi": "2 * math.pi"},
        ),
        Mistake(
            "forgets-the-log",
            "not-log",
            "You return the density, not its log.",
            {"return ": "return math.e ** (", "(q / m)": "(q / m))"},
        ),
        Mistake(
            "logs-the-gamma",
            "unstable",
            edits={"math.lgamma(m / 2)": "math.log(math.gamma(m / 2))"},
        ),
    ),
    hints=(
        "First turn the belief into the Student t's own m and T. The rest is lab 1 again: a "
        "constant, and a function of each row's q.",
        "m = ν − D + 1, T = S⁻¹(κ + 1)/(κm), and q = (x − μ)ᵀT⁻¹(x − μ). The part that depends on "
        "the row is −(m + D)/2 · log(1 + q/m).",
        "With A = X − μ, q is the row sums of A ⊙ (AT⁻¹). `math.lgamma` is log Γ, `torch.logdet` "
        "is log|T|, and `torch.log1p(t)` is log(1 + t).",
    ),
    tolerance=TOLERANCE,
    tensors=True,
    banned=BANNED,
)


def evidence(rng: Generator, rows: int, size: int) -> Call:
    """The posterior is an argument, so that a mistake in the update costs nothing here."""
    X, prior = numbers(rng, rows, size), belief(rng, size)
    posterior = lib.normal_wishart_posterior(X, prior)
    rule = Values({"result": np.array(lib.log_evidence(X, prior))}, TOLERANCE)
    return Call({"n": rows, "prior": tuple(prior), "posterior": tuple(posterior)}, rule)


def by_normalisers(n: int, prior: Belief, posterior: Belief) -> Any:
    D = len(prior[0])

    def log_z(mean: Tensor, kappa: float, df: float, scale: Tensor) -> Any:
        wishart = df / 2 * torch.logdet(2 * scale) + torch.mvlgamma(torch.tensor(df / 2), D)
        return wishart - D / 2 * math.log(kappa / math.tau)

    return log_z(*posterior) - log_z(*prior) - n * D / 2 * math.log(math.tau)


def with_constants_cancelled(n: int, prior: Belief, posterior: Belief) -> Any:
    (mean, kappa, df, scale), (_, new_kappa, new_df, new_scale) = prior, posterior
    total = new_df * torch.slogdet(new_scale)[1] - df * torch.slogdet(scale)[1]
    for i in range(len(mean)):
        total += 2 * (math.lgamma((new_df - i) / 2) - math.lgamma((df - i) / 2))
        total += math.log(kappa / new_kappa) - n * math.log(math.pi)
    return float(total / 2)


log_evidence = Exercise(
    "log_evidence",
    marks={
        "right": Marks("right values", lambda rng: [evidence(rng, *shape) for shape in SHAPES]),
        "robust": Marks(
            "finite for 500 points",
            lambda rng: [replace(evidence(rng, 500, 3), blame=GAMMA_OVERFLOWED)],
            needs=("right",),
        ),
    },
    answers=(by_normalisers, with_constants_cancelled),
    mistakes=(
        Mistake(
            "drops-kappa",
            "kappa",
            "The term in κ is missing. It is the price of not knowing the mean.",
            {"kappa / math.tau": "1"},
        ),
        Mistake(
            "flips-the-kappas",
            "kappa",
            "The term in κ has the wrong sign. In Z, κ is a divisor.",
            {"wishart - D": "wishart + D"},
        ),
        Mistake(
            "flips-the-determinant",
            "determinant-term",
            "Your terms in log|S| have the wrong sign, as if S were the inverse of the scale.",
            {"* scale)": "* scale.inverse())"},
        ),
        Mistake(
            "swaps-the-beliefs",
            "order",
            "You take the posterior's log Z from the prior's. It is the other way round.",
            {"(*posterior) - log_z(*prior)": "(*prior) - log_z(*posterior)"},
        ),
        Mistake(
            "drops-d",
            "pi-term",
            "You subtract (N/2) log 2π. Each point has D coordinates, so it is (ND/2) log 2π.",
            {"n * D / 2": "n / 2"},
        ),
        Mistake(
            "drops-the-twos",
            "pi-term",
            "You are (ND/2) log 2 too low. Is the power of 2 missing from Z, or have you cancelled "
            "it and still kept 2π?",
            {"(2 * ": "("},
        ),
        Mistake(
            "drops-the-pi-term",
            "pi-term",
            "The likelihood's own constant is missing: you never subtract (ND/2) log 2π.",
            {" - n * D / 2 * math.log(math.tau)": ""},
        ),
        Mistake(
            "forgets-to-halve-df",
            "gamma-term",
            "You take Γ_D at ν. It is taken at ν/2.",
            {"tensor(df / 2)": "tensor(float(df))"},
        ),
        Mistake(
            "counts-the-parameters",
            "dimension-fixed",
            "You use D = 4, which is the length of a belief. D is the length of its mean.",
            {"len(prior[0])": "len(prior)", "(2 * scale)": "(2 ** (D / len(mean)) * scale)"},
        ),
        Mistake(
            "uses-the-plain-gamma",
            "gamma-term",
            "You use the ordinary gamma function. Z has the multivariate one, whose log is "
            "`torch.mvlgamma`.",
            {"/ 2), D)": "/ 2), 1)"},
        ),
        Mistake("logs-the-gamma", "unstable", edits={"/ 2), D)": "/ 2), D).exp().log()"}),
    ),
    hints=(
        "The same log Z is needed twice. Write it once, as a small function of a belief.",
        "log Z = (νD/2) log 2 + (ν/2) log|S| + log Γ_D(ν/2) + (D/2) log(2π/κ). Take the prior's "
        "from the posterior's, and then take away (ND/2) log 2π.",
        "`mean, kappa, df, scale = prior` unpacks a belief. Use `torch.logdet` and `math.log`, "
        "and wrap the first argument of `torch.mvlgamma` in `torch.tensor`.",
    ),
    tensors=True,
    banned=BANNED,
)
