"""One pure function per equation."""

from simrl.functional.barlow import barlow_twins_loss
from simrl.functional.contrastive import bilinear_info_nce, normalized_mse
from simrl.functional.gaussian import squashed_gaussian
from simrl.functional.pixels import float_pixels
from simrl.functional.precision import full_precision
from simrl.functional.returns import n_step_target

__all__ = [
    "barlow_twins_loss",
    "bilinear_info_nce",
    "float_pixels",
    "full_precision",
    "n_step_target",
    "normalized_mse",
    "squashed_gaussian",
]
