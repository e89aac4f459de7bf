"""The inverse Wishart for torch, with batches and gradients. Only this module imports torch."""

from collections.abc import Sequence
from typing import Self

import torch
from torch import Tensor
from torch.distributions import Chi2, Transform, TransformedDistribution, Wishart, constraints

from lib import _checks as check


class MatrixInverseTransform(Transform):
    """Λ ↦ Λ⁻¹ on symmetric positive definite matrices, (..., D, D)."""

    domain = constraints.positive_definite
    codomain = constraints.positive_definite
    bijective = True

    def __eq__(self, other: object) -> bool:
        return isinstance(other, MatrixInverseTransform)

    def with_cache(self, cache_size: int = 1) -> Self:
        return type(self)(cache_size)

    def _call(self, x: Tensor) -> Tensor:
        return torch.cholesky_inverse(torch.linalg.cholesky(x))

    _inverse = _call

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        """Return −(D + 1) log|x|, with shape (...): a symmetric x has D(D + 1)/2 free entries."""
        return -(x.shape[-1] + 1) * torch.linalg.slogdet(x).logabsdet


class _BartlettWishart(Wishart):
    """A Wishart that keeps its draws: torch's own warns of healthy ones and draws them again."""

    def rsample(self, sample_shape: Sequence[int] = (), max_try_correction: None = None) -> Tensor:
        dfs = self.df[..., None] - torch.arange(self.event_shape[-1], device=self.df.device)
        diagonal = Chi2(dfs).rsample(torch.Size(sample_shape)).sqrt().diag_embed()
        root = self.scale_tril @ (diagonal + torch.randn_like(diagonal).tril(-1))
        return root @ root.mT


class InverseWishart(TransformedDistribution):
    """IW(df, scale), the distribution of Λ⁻¹ when Λ ~ W(df, scale⁻¹).

    `df`, a number or (...), and `scale`, (..., D, D), broadcast to the batch shape.
    """

    arg_constraints = {"df": constraints.positive, "scale": constraints.positive_definite}  # noqa: RUF012

    def __init__(
        self, df: float | Tensor, scale: Tensor, validate_args: bool | None = None
    ) -> None:
        if not (isinstance(scale, Tensor) and scale.is_floating_point()):
            raise ValueError("scale must be a floating-point tensor")
        df = torch.as_tensor(df, dtype=scale.dtype, device=scale.device)
        if self._validate_args if validate_args is None else validate_args:
            check.each_cholesky("scale", check.matrices("scale", scale.numpy(force=True)))
            dim = scale.shape[-1]
            if (check.finite("df", df.numpy(force=True)) <= dim - 1).any():
                raise ValueError(f"df must be greater than {dim - 1}")
        try:
            batch_shape = torch.broadcast_shapes(df.shape, scale.shape[:-2])
        except RuntimeError as error:
            raise ValueError(f"df must broadcast with the batch shape of scale: {error}") from None
        self.df, self.scale = df.expand(batch_shape), scale.expand(*batch_shape, -1, -1)
        wishart = _BartlettWishart(df, precision_matrix=scale, validate_args=False)
        super().__init__(wishart, MatrixInverseTransform(), validate_args=validate_args)

    def expand(self, batch_shape: Sequence[int], _instance: Self | None = None) -> Self:
        new = self._get_checked_instance(InverseWishart, _instance)
        new.df, new.scale = self.df.expand(batch_shape), self.scale.expand(*batch_shape, -1, -1)
        return super().expand(batch_shape, _instance=new)

    @property
    def mean(self) -> Tensor:
        """scale / (df − D − 1), or NaN where df ≤ D + 1 and there is no mean."""
        excess = (self.df - self.event_shape[-1] - 1)[..., None, None]
        # The inner `where` keeps a member with no mean from putting NaN in shared gradients.
        return torch.where(excess > 0, self.scale / torch.where(excess > 0, excess, 1), torch.nan)

    @property
    def mode(self) -> Tensor:
        """scale / (df + D + 1)."""
        return self.scale / (self.df + self.event_shape[-1] + 1)[..., None, None]
