"""For each listed message, a synthetic answer that was written from the message and not the rubric.

An entry is an exercise, some words of a message, and the body of an answer that must get it. The
body sees the names in SETUP, and the exercise's arguments by the names that its inputs have.
"""

SETUP = """
import math, numpy as np, torch
from numpy import log, pi
from numpy.linalg import det, inv
from torch.distributions import MultivariateNormal, Transform, Wishart, constraints
"""
Q = "np.array([a @ inv(sigma) @ a for a in X - mean])"
DENSITY = f"np.exp(-{Q} / 2) / det(2 * pi * sigma) ** 0.5"
TURN = "c, s = angle.cos(), angle.sin(); U = torch.tensor([[c, -s], [s, c]]); "
NOISE = "Z = torch.randn(n, len(mean)); L = torch.linalg.cholesky(cov); return mean + "
CIRCLE = (
    "t = torch.linspace(0, math.tau, n); Z = radius * torch.stack([t.cos(), t.sin()]).T; "
    "w, U = torch.linalg.eigh(cov); return mean + "
)
BLOCKS = (
    "b = indices; a = np.setdiff1d(range(len(mean)), b); ab = cov[a][:, b]; bb = cov[b][:, b]; "
    "aa = cov[a][:, a]; gap = values - mean[b]; W = ab @ inv(bb); "
)
MOVED, SHRUNK = "mean[a] + W @ gap", "aa - W @ ab.T"
WISHART = (
    "D = len(scale); P = scale.inverse(); trace = (P * precisions).sum((1, 2)); "
    "gamma = torch.tensor(df / 2).mvlgamma(D); {}; return (df - D - 1) / 2 * precisions.logdet()"
    " - trace / 2 - df / 2 * (2 * scale).logdet() - gamma"
)
SCATTER = "N = len(X); C = (X - mean).T @ (X - mean); B = X - X.mean(0); P = scale.inverse(); "
UPDATE = (
    f"{SCATTER}d = X.mean(0) - mean; m = mean + N * d / (kappa + N); w = kappa * N / (kappa + N); "
    "S = (P + B.T @ B + w * d.outer(d)).inverse(); {}; return m, kappa + N, df + N, S"
)
PAIRS = "draw = lambda: Wishart(float(df), scale).rsample((n,), max_try_correction=0); W = draw(); "
STUDENT_T = (
    "D = len(mean); m = df - D + 1; f = 1 + 1 / kappa; P = scale.inverse(); "
    "tail = lambda q: (m + D) / 2 * (q / m).log1p(); {}; T = f * P / m; A = X - mean; "
    "return math.lgamma((m + D) / 2) - math.lgamma(m / 2) - (m * pi * T).logdet() / 2"
    " - tail((A @ T.inverse() * A).sum(1))"
)
EVIDENCE = (
    "D = len(prior[0]); gamma = lambda v: torch.tensor(v / 2).mvlgamma(D); "
    "k = D / 2 * log(prior[1] / posterior[1]); c = n * D / 2 * log(2 * pi); {}; "
    "z = lambda v, S: v / 2 * (2 * S).logdet() + gamma(v); "
    "return z(*posterior[2:]) - z(*prior[2:]) + k - c"
)
TRANSFORM = """
class MatrixInverseTransform(Transform):
    domain = codomain = constraints.positive_definite
    def _call(self, x): return {}
    def _inverse(self, y): return self._call(y)
    def log_abs_det_jacobian(self, x, y): return {}
"""
JACOBIAN = "(x.size(-1) + 1) * x.logdet()"
INVERSE_WISHART = TRANSFORM.format("x.inverse()", f"-{JACOBIAN}") + (
    """
class InverseWishart(torch.distributions.TransformedDistribution):
    def __init__(self, df, scale):
        super().__init__(Wishart(df, {}), MatrixInverseTransform())
        v, D = torch.as_tensor(df)[..., None, None], scale.size(-1)
        self.both = scale / ({}), scale / ({})
    mean = property(lambda self: self.both[0])
    mode = property(lambda self: self.both[1])
"""
)
FACTOR = (
    "(torch.linalg.cholesky(corr).diagonal(0, -2, -1).log() * (D - 1 - torch.arange(D))).sum(-1)"
)
LKJ = (
    "D = corr.size(-1); h = torch.tensor(eta + (D - 1) / 2); "
    "return D * h.lgamma() - h.mvlgamma(D) + "
)
POSTERIOR = (
    "D = X.size(1); S = scales[..., None] * scales[:, None] * corr; "
    "each = MultivariateNormal(0 * X[0], S).log_prob(X[:, None]); "
    "on_s = -(scales / spread).square().sum(1) / 2; on_r = (eta - 1) * corr.logdet(); return "
)

MISCONCEPTIONS = {
    "log_normalizer": {"1 where log|Σ|": "return -(len(sigma) * log(2 * pi) + 1) / 2"},
    "compute_log_p_loop": {"the density, not its log": f"return {DENSITY}"},
    "compute_log_p_diag": {
        "squares of the variances": "return -(((X - mean) / variances) ** 2"
        " + log(2 * pi * variances)).sum(1) / 2"
    },
    "compute_log_p": {
        "the density, not its log": f"return {DENSITY}",
        "normaliser times": f"return -{Q} / 2 / det(2 * pi * sigma) ** 0.5",
        "base 10": f"return np.log10({DENSITY})",
    },
    "assign": {
        "least probable": "return log_p.argsort(1)[:, 0]",
        "nearest to 0": "return (log_p**2).argmin(1)",
    },
    "standard_normal_log_p": {
        "only when D = 2": "return -log(2 * pi) - Z.square().sum(1) / 2",
        "2π term is missing": "return -Z.square().sum(1) / 2",
    },
    "cov_from_eigen": {
        "tilted clockwise": f"{TURN}return U.T * eigenvalues @ U",
        "√λ for its eigenvalues": f"{TURN}return U * eigenvalues**0.5 @ U.T",
        "λ² for its eigenvalues": f"{TURN}return (U * eigenvalues) @ (U * eigenvalues).T",
        "the larger eigenvalue": f"{TURN}return U * torch.stack(eigenvalues.aminmax()[::-1]) @ U.T",
    },
    "sample_mvn": {
        "covariance LᵀL": f"{NOISE}(L.T @ Z.T).T",
        "covariance Σ²": f"{NOISE}Z @ L @ L.T",
        "uncorrelated": f"{NOISE}Z * cov.diagonal() ** 0.5",
    },
    "ellipse_points": {
        "half-axes are the eigenvalues": f"{CIRCLE}Z @ cov",
        "but no tilt": f"{CIRCLE}Z * cov.diagonal() ** 0.5",
        "along the coordinates": f"{CIRCLE}Z @ U.T * w**0.5",
        "ellipse of LᵀL": f"{CIRCLE}Z @ torch.linalg.cholesky(cov)",
    },
    "coverage_radius": {
        "rule for one dimension": "return 2**0.5 * probability.erfinv()",
        "outside the ellipse": "return (-2 * probability.log()) ** 0.5",
        "as a radius": "return -torch.expm1(-probability * probability / 2)",
    },
    "fit_gaussian": {
        "N − 1": "A = X - X.mean(0); return X.mean(0), A.T @ A / (len(X) - 1)",
        "about the origin": "return X.mean(0), X.T @ X / len(X)",
        "inner products": "return X.mean(0), X.var(0).sum()",
    },
    "class_probabilities": {
        "priors have no effect": "e = np.exp(log_p); return e / e.sum(1)[:, None]",
        "add the priors themselves": "e = np.exp(log_p + priors); return e / e.sum(1)[:, None]",
        "multiply the log-densities": "e = np.exp(log_p) ** priors; return e / e.sum(1)[:, None]",
        "only the top": "return np.exp(log_p + log(priors))",
        "normalised without": "e = np.exp(log_p); return e / e.sum(1)[:, None] * priors",
        "but they are logs": "s = log_p + log(priors); return s / s.sum(1)[:, None]",
    },
    "marginal": {
        "only the variances": "return mean[indices], cov.diagonal()[indices]",
        "other coordinates are known": "return mean[indices], inv(inv(cov)[indices][:, indices])",
        "ones to keep": "k = np.setdiff1d(range(len(mean)), indices); return mean[k], cov[k][:, k]",
    },
    "condition": {
        "values themselves": f"{BLOCKS}return mean[a] + W @ values, {SHRUNK}",
        "mean is the marginal": f"{BLOCKS}return mean[a], {SHRUNK}",
        "variances alone": f"{BLOCKS}W = ab / np.diag(bb); return {MOVED}, {SHRUNK}",
        "block of the inverse": f"{BLOCKS}W = ab @ inv(cov)[b][:, b]; return {MOVED}, {SHRUNK}",
        "covariance is the marginal": f"{BLOCKS}return {MOVED}, aa",
        "add the explained": f"{BLOCKS}return {MOVED}, aa + W @ bb @ W.T",
    },
    "scatter_matrix": {
        "average of the points. The": "return sum(a.outer(a) for a in X - X.mean(0))",
        "XᵀX − Nμμᵀ": "return sum(x.outer(x) - mean.outer(mean) for x in X)",
        "divide by N": "return sum(a.outer(a) for a in X - mean) / len(X)",
    },
    "sample_wishart": {
        "average νS⁻¹": "D = len(scale); Y = MultivariateNormal(torch.zeros(D), scale.inverse())"
        ".sample((n, int(df))); return Y.mT @ Y"
    },
    "wishart_log_p": {
        "only the diagonals": WISHART.format("trace = precisions.diagonal(0, 1, 2) @ P.diag()"),
        "ordinary gamma": WISHART.format("gamma = math.lgamma(df / 2)"),
    },
    "precision_posterior": {
        "scatter to the scale": f"{SCATTER}return df + N, scale + C",
        "separately": f"{SCATTER}return df + N, scale + C.inverse()",
        "average of the points": f"{SCATTER}return df + N, (P + B.T @ B).inverse()",
        "N/2 to ν": f"{SCATTER}return df + N / 2, (P + C).inverse()",
        "N − 1 to ν": f"{SCATTER}return df + N - 1, (P + C).inverse()",
    },
    "normal_wishart_posterior": {
        "term to the scale": UPDATE.format("S = scale + S.inverse() - P"),
        "lacks the term": UPDATE.format("S = (P + B.T @ B).inverse()"),
        "inner product": UPDATE.format("S = (P + B.T @ B + w * d.dot(d)).inverse()"),
        "about the prior's mean": UPDATE.format("S = (P + C + w * d.outer(d)).inverse()"),
        "data alone": UPDATE.format("m = X.mean(0)"),
    },
    "sample_normal_wishart": {
        "covariance κΛ": f"{PAIRS}return MultivariateNormal(mean, kappa * W).sample(), W",
        "do not go with": f"{PAIRS}return "
        "MultivariateNormal(mean, None, kappa * W).sample(), draw()",
    },
    "predictive_log_p": {
        "ν degrees of freedom": STUDENT_T.format("m = df"),
        "T from S": STUDENT_T.format("P = scale"),
        "(κ + 1)/κ": STUDENT_T.format("f = 1"),
        "normal's −q/2": STUDENT_T.format("tail = lambda q: q / 2"),
    },
    "log_evidence": {
        "term in κ is missing": EVIDENCE.format("k = 0"),
        "log 2π too high": EVIDENCE.format("c = 0"),
        "ordinary gamma": EVIDENCE.format("gamma = lambda v: math.lgamma(v / 2)"),
    },
    "inverse_log_jacobian": {
        "factor is 2D": "return -2 * precision.size(-1) * precision.logdet()",
        "factor is D.": "return -precision.size(-1) * precision.logdet()",
        "sign is wrong": "return (precision.size(-1) + 1) * precision.logdet()",
    },
    "MatrixInverseTransform": {
        "its own Cholesky": TRANSFORM.format("(x.tril() @ x.tril().mT).inverse()", f"-{JACOBIAN}"),
        "absolute value": TRANSFORM.format("x.inverse()", f"({JACOBIAN}).abs()"),
        "wrong sign": TRANSFORM.format("x.inverse()", JACOBIAN),
    },
    "InverseWishart": {
        "has the scale Ψ": INVERSE_WISHART.format("scale", "v - D - 1", "v + D + 1"),
        "mean is Ψ/ν": INVERSE_WISHART.format("scale.inverse()", "v", "v + D + 1"),
        "mode is Ψ/(ν − D − 1)": INVERSE_WISHART.format("scale.inverse()", *["v - D - 1"] * 2),
    },
    "covariance_posterior": {
        "invert again": f"{SCATTER}return df + N, (P + C).inverse()",
        "average of the rows": f"{SCATTER}return df + N, scale + B.T @ B",
        "N − 1": f"{SCATTER}return df + N - 1, scale + C",
    },
    "cov_from_scales": {
        "scales themselves": "r = scales.sqrt().diag_embed(); return r @ corr @ r",
        "rows but not the columns": "return scales.diag_embed() @ corr",
    },
    "lkj_log_p": {
        "over the factor": f"{LKJ}(eta - 1) * corr.logdet() + {FACTOR}",
        "to the power η.": f"{LKJ}eta * corr.logdet()",
    },
    "sample_lkj_cholesky": {
        "third row on": "i = torch.arange(dim); "
        "y = torch.distributions.Beta((i - 0.5).clamp(min=0.5),"
        " eta + (dim - 1 - i) / 2).sample((n,)) * (i > 0); u = torch.randn(n, dim, dim).tril(-1); "
        "u = u / u.norm(dim=2, keepdim=True).clamp(min=1e-30); "
        "return y.sqrt()[..., None] * u + (1 - y).sqrt().diag_embed()"
    },
    "log_posterior": {
        "add Σ log s": f"{POSTERIOR}each.sum(0) + on_s + on_r + scales.prod(1).log()",
        "over the factor": f"{POSTERIOR}each.sum(0) + on_s + on_r + {FACTOR}",
        "average the log-likelihood": f"{POSTERIOR}each.sum(0) / len(X) + on_s + on_r",
        "once for each point": f"{POSTERIOR}(each + on_s + on_r).sum(0)",
        "of the covariance": f"{POSTERIOR}each.sum(0) + on_s + (eta - 1) * S.logdet()",
    },
    "mixture_log_p": {
        "average the log-densities": "return [sum(-w * (log(det(2 * pi * S)) + (x - m) @ inv(S)"
        " @ (x - m)) / 2 for w, m, S in zip(weights, means, covs)) for x in X]"
    },
    "gp_posterior": {
        "new readings": "Z = torch.cat([X, X_new]) / lengths; N = len(X); "
        "J = amplitude**2 * (-torch.cdist(Z, Z) ** 2 / 2).exp() + noise**2 * torch.eye(len(Z)); "
        "P = J.inverse(); S = P[N:, N:].inverse(); return -S @ P[N:, :N] @ y, S"
    },
    "update": {
        "lacks WRWᵀ": "P = inv(inv(cov) + H.T @ inv(R) @ H); "
        "return P @ (inv(cov) @ mean + H.T @ inv(R) @ fix), P @ inv(cov) @ P"
    },
    "filter_log_likelihood": {
        "seen it already": "import lib; "
        "beliefs = zip(fixes, *lib.kalman_filter(fixes, mean, cov, F, Q, H, R)); "
        "return sum(lib.compute_log_p([y], H @ m, H @ P @ H.T + R)[0]"
        " for y, m, P in beliefs if y[0] == y[0])"
    },
}
