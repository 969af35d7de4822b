import math

import oracle
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close

from simrl.functional import barlow_twins_loss, bilinear_info_nce, n_step_target, normalized_mse, squashed_gaussian


def test_barlow_by_hand():
    first = torch.tensor([[1.0, 1], [1, -1], [-1, 1], [-1, -1]])
    assert barlow_twins_loss(first, 3 * first + 7) == pytest.approx(0, abs=1e-6)
    # Swapped columns: C = [[0, 1], [1, 0]].
    assert barlow_twins_loss(first, first.flip(1), 0.25) == pytest.approx(2.5)
    assert barlow_twins_loss(first, -first) == pytest.approx(8)


@given(st.integers(3, 20), st.integers(1, 20))
def test_barlow_equals_the_full_correlation_matrix(batch, width):
    torch.manual_seed(batch * width)
    views = (10 * torch.randn(2, batch, width, dtype=torch.float64)).requires_grad_()
    ours, literal = barlow_twins_loss(*views, 0.3), oracle.barlow(*views, 0.3)
    assert_close(ours, literal, rtol=1e-5, atol=1e-6)
    assert_close(torch.autograd.grad(ours, views), torch.autograd.grad(literal, views), rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_barlow_is_finite_in_half_precision_with_a_constant_column(dtype):
    views = (100 * torch.randn(2, 128, 4096)).to(dtype)
    views[0, :, 5] = 3
    views.requires_grad_()
    with torch.autocast("cpu", dtype):
        loss = barlow_twins_loss(*views)
    loss.backward()
    assert loss.dtype == torch.float32 and loss.isfinite() and views.grad.isfinite().all()


def test_barlow_refuses_a_batch_of_one():
    with pytest.raises(ValueError, match="batch of 2"):
        barlow_twins_loss(torch.ones(1, 4), torch.ones(1, 4))


def test_squashed_gaussian_by_hand_and_in_saturation():
    action, log_prob = squashed_gaussian(torch.tensor([[0.5], [50.0]]), torch.zeros(2, 1), torch.zeros(2, 1))
    peak = -0.5 * math.log(2 * math.pi)
    assert_close(action, torch.tensor([[0.46211716], [1.0]]))
    assert_close(log_prob, torch.tensor([peak - math.log(1 - 0.46211716**2), peak + 100 - math.log(4)]))


def test_n_step_target_by_hand():
    rewards = torch.tensor([[1.0, 2, 4]]).expand(3, 3)
    target = n_step_target(
        rewards, torch.tensor([3, 2, 2]), torch.tensor([False, False, True]), torch.full((3,), 8), 0.5
    )
    assert target.tolist() == [1 + 1 + 1 + 1, 1 + 1 + 2, 1 + 1]


def test_info_nce_and_normalized_mse_by_hand():
    assert bilinear_info_nce(torch.eye(2), torch.eye(2), math.log(3) * torch.eye(2)) == pytest.approx(-math.log(3 / 4))
    assert normalized_mse(torch.tensor([[5.0, 0]]), torch.tensor([[0.0, 2]])) == pytest.approx(1)
