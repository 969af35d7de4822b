"""Times each public augmentation, loss and network alone, beside `plain.py`'s where it has one.

python benchmarks/components.py [--sizes 32x64 128x84 512x128]    # batch × pixels

Objectives, bonuses and agents are timed as parts of their presets, by `updates.py`.
"""

import argparse
import inspect
import statistics
from collections.abc import Callable, Iterator
from functools import partial

import torch
from torch import Tensor
from updates import seconds

from simrl import augment, functional, nn
from simrl.envs.gl import load_suite
from simrl.training.hardware import choose_device, has_bf16, tune_process

load_suite()
import plain  # noqa: E402  It imports dm_control, which needs its renderer chosen first.

Case = tuple[str, Callable[[], object], Callable[[], object] | None]


def descended(function: Callable[..., Tensor], *inputs: Tensor) -> Callable[[], None]:
    return lambda: function(*inputs).sum().backward()


def cases(batch: int, side: int, device: torch.device) -> Iterator[Case]:
    rendered = torch.randint(256, (batch, 9, side + 16, side + 16), dtype=torch.uint8, device=device)
    pixels = augment.RandomCrop(side)(rendered)
    floats, plain.RENDER, plain.CROP = pixels.float(), side + 16, side
    yield "RandomCrop", partial(augment.RandomCrop(side), rendered), lambda: plain.random_crop(rendered.float())
    for name, kind in inspect.getmembers(augment, inspect.isclass):
        if name.startswith(("Random", "Moving")) and name != "RandomCrop":
            yield name, partial(kind(), pixels), partial(plain.overlay, floats) if "Overlay" in name else None

    first, second = (torch.randn(batch, 4096, device=device, requires_grad=True) for _ in range(2))
    whole_matrix = descended(partial(plain.redundancy_loss, torch.nn.Identity()), first, second)
    yield "barlow_twins_loss", descended(functional.barlow_twins_loss, first, second), whole_matrix
    small, weight = first[:, :128], torch.rand(128, 128, device=device)
    yield "bilinear_info_nce", descended(functional.bilinear_info_nce, small, small, weight), None
    yield "normalized_mse", descended(functional.normalized_mse, small, small), None

    for kind in (nn.Encoder, nn.FeatureStackEncoder, nn.NatureEncoder):
        baseline = descended(plain.Encoder().to(device), floats) if kind is nn.Encoder else None
        yield kind.__name__, descended(kind((9, side, side)).to(device), pixels), baseline
    features = torch.randn(batch, plain.FEATURES, device=device)
    projectors = (descended(each.to(device), features) for each in (nn.Projector(plain.FEATURES), plain.projector()))
    yield "Projector", next(projectors), next(projectors)
    action, code, bottleneck = torch.rand(batch, 6, device=device), features[:, :512], nn.Bottleneck(512, 6).to(device)
    yield "ActionValueCritic", descended(nn.ActionValueCritic(plain.FEATURES, 6).to(device), features, action), None
    yield "Bottleneck", descended(lambda: torch.stack(bottleneck(code, action, code))), None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="+", default=["32x64", "128x84", "512x128"])
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    tune_process()
    device = choose_device(options.device)
    for size in options.sizes:
        for name, ours, baseline in cases(*map(int, size.split("x")), device):
            autocast = torch.autocast(device.type, torch.bfloat16, enabled=has_bf16(device))
            times = [1e3 * statistics.median(seconds(each, device, 2)) for each in (autocast(ours), baseline) if each]
            print(f"{size} {name}: " + ", plain ".join(f"{each:.1f} ms" for each in times), flush=True)


if __name__ == "__main__":
    main()
