import numpy as np
import pytest
import torch
from scipy import stats

import lib
from lib import InverseWishart, MatrixInverseTransform
from tests.lib.oracles import close, follows, spd

SCALE = torch.tensor(spd(3))


@pytest.fixture(autouse=True)
def seeded():
    with torch.random.fork_rng():
        torch.manual_seed(0)
        yield


def test_the_transform_inverts_and_its_jacobian_agrees_with_autograd():
    transform, (rows, columns) = MatrixInverseTransform(), torch.tril_indices(3, 3)

    def on_free_entries(entries):
        lower = torch.zeros_like(SCALE).index_put((rows, columns), entries)
        return transform(lower + lower.tril(-1).T)[rows, columns]

    inverse = transform(SCALE)
    close(inverse, np.linalg.inv(spd(3)))
    close(transform.with_cache().inv(inverse), spd(3))
    jacobian = torch.autograd.functional.jacobian(on_free_entries, SCALE[rows, columns])
    close(transform.log_abs_det_jacobian(SCALE, inverse), jacobian.slogdet().logabsdet)


def test_batches_broadcast_and_log_prob_matches_scipy():
    dfs, scales = torch.tensor([[4.0], [7.5]]), torch.stack([SCALE * k for k in (1, 2, 3, 4)])
    distribution = InverseWishart(dfs, scales)
    draws = distribution.sample((5,))
    assert draws.shape == (5, 2, 4, 3, 3)
    log_p = distribution.log_prob(draws)
    for k, i, j in np.ndindex(5, 2, 4):
        expected = stats.invwishart.logpdf(draws[k, i, j], dfs[i].item(), scales[j].numpy())
        close(log_p[k, i, j], expected)
    expanded = distribution.expand((5, 2, 4))
    assert expanded.rsample().shape == expanded.mode.shape == draws.shape
    close(expanded.log_prob(draws), log_p)


@pytest.mark.parametrize(("dim", "condition", "rtol"), [(400, 10, 1e-10), (4, 1e10, 1e-6)])
def test_log_prob_holds_up_on_hard_input(dim, condition, rtol):
    scale = spd(dim, condition)
    cov = lib.sample_inverse_wishart(1, 2 * dim, scale, np.random.default_rng(0))
    log_p = InverseWishart(2 * dim, torch.tensor(scale)).log_prob(torch.tensor(cov))
    close(log_p, lib.inverse_wishart_log_p(cov, 2 * dim, scale), rtol)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_draws_follow_the_distribution_without_a_warning(dtype):
    draws = InverseWishart(6.5, SCALE.to(dtype)).sample((10_000,))
    assert draws.dtype == dtype
    for a in np.random.default_rng(0).normal(size=(3, 3)):
        assert follows(a @ spd(3) @ a / (draws.numpy() @ a @ a), stats.chi2(4.5))


def test_mean_and_mode_match_scipy_and_a_missing_mean_is_nan():
    distribution = InverseWishart(torch.tensor([6.0, 4.0]), SCALE)
    close(distribution.mean[0], stats.invwishart.mean(6, spd(3)))
    close(distribution.mode[1], stats.invwishart.mode(4, spd(3)))
    assert distribution.mean[1].isnan().all()


def test_log_prob_has_the_right_gradients():
    def log_prob(df, scale_root, cov_root):
        return InverseWishart(df, scale_root @ scale_root.T).log_prob(cov_root @ cov_root.T)

    inputs = torch.tensor(5.5).double(), SCALE.clone(), torch.tensor(spd(3, seed=1))
    assert torch.autograd.gradcheck(log_prob, [value.requires_grad_() for value in inputs])


def test_rsample_carries_the_gradient_of_the_mean():
    df, size = (torch.tensor(value, dtype=torch.float64, requires_grad=True) for value in (14, 2))
    InverseWishart(df, size * SCALE).rsample((20_000,))[:, 0, 0].mean().backward()
    close(size.grad, SCALE[0, 0] / 10, rtol=0.03)
    close(df.grad, -2 * SCALE[0, 0] / 10**2, rtol=0.03)


@pytest.mark.parametrize(
    ("df", "scale", "name"),
    [
        (2, SCALE, "df"),
        (torch.nan, SCALE, "df"),
        (torch.full((2,), 5), SCALE.expand(4, 3, 3), "df"),
        (5, -SCALE, "scale"),
        (5, SCALE.tril(), "scale"),
        (5, SCALE[0], "scale"),
        (5, SCALE * torch.nan, "scale"),
        (5, spd(3), "scale"),
    ],
)
def test_bad_parameters_are_named(df, scale, name):
    with pytest.raises(ValueError, match=f"^{name} must"):
        InverseWishart(df, scale)


def test_the_numpy_functions_take_tensors_and_the_lkj_factor_density_is_torchs():
    L = torch.tensor(lib.sample_lkj_cholesky(3, 5, 1, np.random.default_rng(0)))
    eta = torch.tensor(2.5).double()
    close(lib.lkj_cholesky_log_p(L, eta), torch.distributions.LKJCholesky(5, eta).log_prob(L))
