"""One pure function per equation."""

from simrl.functional.barlow import barlow_twins_loss
from simrl.functional.contrastive import bilinear_info_nce, normalized_mse, squared_error
from simrl.functional.gaussian import gaussian_log_likelihood, kl_to_standard_normal, squashed_gaussian
from simrl.functional.pixels import float_pixels, network_pixels
from simrl.functional.precision import full_precision
from simrl.functional.ranks import across_ranks
from simrl.functional.returns import n_step_target
from simrl.functional.surrogate import clipped_surrogate

__all__ = [
    "across_ranks",
    "barlow_twins_loss",
    "bilinear_info_nce",
    "clipped_surrogate",
    "float_pixels",
    "full_precision",
    "gaussian_log_likelihood",
    "kl_to_standard_normal",
    "n_step_target",
    "network_pixels",
    "normalized_mse",
    "squared_error",
    "squashed_gaussian",
]
