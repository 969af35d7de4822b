"""One pure function per equation."""

from simrl.functional.barlow import barlow_twins_loss
from simrl.functional.gaussian import squashed_gaussian
from simrl.functional.pixels import float_pixels
from simrl.functional.precision import full_precision
from simrl.functional.returns import n_step_target

__all__ = ["barlow_twins_loss", "float_pixels", "full_precision", "n_step_target", "squashed_gaussian"]
