"""Chooses the device and the precision, and tunes the process for them."""

import ctypes
import platform

import torch

from simrl.errors import UserError

M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4


def choose_device(name: str = "auto") -> torch.device:
    if name == "cuda" and not torch.cuda.is_available():
        raise UserError("PyTorch finds no CUDA device. Pass --device cpu, or install a CUDA build of PyTorch.")
    return torch.device("cuda", 0) if name != "cpu" and torch.cuda.is_available() else torch.device("cpu")


def has_bf16(device: torch.device) -> bool:
    """Whether the hardware multiplies in bf16. Emulating it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    capabilities = torch.cpu.get_capabilities()
    return bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))


def uses_bf16(precision: str, device: torch.device) -> bool:
    return has_bf16(device) if precision == "auto" else precision == "bf16"


def tune_process() -> None:
    """Process-wide settings for a loop that allocates the same large tensors again and again."""
    torch.backends.cudnn.benchmark = True
    if platform.libc_ver()[0] == "glibc":
        # By default each large tensor goes back to the kernel when freed, and its successor faults in every page.
        libc = ctypes.CDLL(None)
        libc.mallopt(M_MMAP_MAX, 0)
        libc.mallopt(M_TRIM_THRESHOLD, 2**31 - 1)
