"""Chooses an OpenGL backend that works without a display, and the GPU that it renders on."""

import ctypes
import os
import sys
import xml.parsers.expat  # noqa: F401  Before Mesa loads the system's libexpat, which may be too old for conda's Python.
from collections.abc import Sequence
from functools import cache
from types import ModuleType

from simrl.errors import UserError

INSTALL_MESA = "On Debian or Ubuntu: sudo apt-get install libegl1 libegl-mesa0 libgl1-mesa-dri libgl1"
INSTALL_SUITE = "pip install --no-deps dm_control"
EGL_CUDA_DEVICE_NV = 0x323A


@cache
def load_suite() -> ModuleType:
    """Imports `dm_control.suite` on a working backend. `MUJOCO_GL` and `MUJOCO_EGL_DEVICE_ID` are kept if set."""
    chosen_by_user = os.environ.get("MUJOCO_GL")
    if sys.platform == "linux" and chosen_by_user in (None, "", "egl"):
        devices = _egl_devices()
        os.environ["MUJOCO_GL"] = chosen_by_user or _available_backend(bool(devices))
        if (device := egl_device_for_cuda(devices)) is not None:
            os.environ.setdefault("MUJOCO_EGL_DEVICE_ID", str(device))
    if sys.platform == "linux" and chosen_by_user == "glfw" and not {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys():
        raise backend_error("there is no display")
    try:
        from dm_control import suite
    except ModuleNotFoundError as error:
        raise UserError(f"dm_control tasks need the module {error.name}. Run: {INSTALL_SUITE}") from error
    except (ImportError, AttributeError, RuntimeError, OSError) as error:
        # PyOpenGL reports a missing library as any of these.
        raise backend_error(error) from error
    return suite


def keep_mesa_single_threaded() -> None:
    """Call it before `load_suite`. Mesa's own threads contend with parallel workers, and do not survive a fork."""
    if not load_suite.cache_info().currsize:
        os.environ.setdefault("LP_NUM_THREADS", "0")


@cache
def _first_process_to_render() -> int:
    return os.getpid()


def refuse_unsafe_fork() -> None:
    """Raises in the fork of a process that has rendered, where rendering would hang."""
    if _first_process_to_render() != os.getpid() and os.environ.get("LP_NUM_THREADS") != "0":
        raise UserError("OpenGL does not work in the fork of a process that has rendered. Start workers with 'spawn'.")


def backend_error(cause: Exception | str) -> UserError:
    return UserError(
        f"The OpenGL backend does not start with MUJOCO_GL={os.environ.get('MUJOCO_GL', '')}: {cause}\n"
        f"Unset MUJOCO_GL to let simrl choose, and install Mesa. {INSTALL_MESA}"
    )


def egl_device_for_cuda(cuda_ordinals: Sequence[int | None]) -> int | None:
    """The EGL device that is CUDA's device 0, given each EGL device's CUDA ordinal.

    EGL numbers every GPU, in an order of its own, whatever `CUDA_VISIBLE_DEVICES` says.
    """
    return cuda_ordinals.index(0) if 0 in cuda_ordinals else None


def _available_backend(has_egl: bool) -> str:
    if has_egl:
        return "egl"
    if _library("libOSMesa.so.8") or _library("libOSMesa.so.6"):
        return "osmesa"
    if os.environ.get("DISPLAY"):
        return "glfw"
    raise UserError(f"No OpenGL library (EGL or OSMesa) was found, so nothing can be rendered.\n{INSTALL_MESA}")


def _library(name: str) -> ctypes.CDLL | None:
    try:
        return ctypes.CDLL(name)
    except OSError:
        return None


def _egl_devices() -> list[int | None]:
    """Each EGL device's CUDA ordinal, or None. Asks libEGL itself, as importing PyOpenGL would fix the backend."""
    if (egl := _library("libEGL.so.1")) is None:
        return []
    pointer, integer = ctypes.c_void_p, ctypes.c_int
    egl.eglGetProcAddress.restype = pointer
    addresses = [egl.eglGetProcAddress(name) for name in (b"eglQueryDevicesEXT", b"eglQueryDeviceAttribEXT")]
    if not all(addresses):
        return []
    list_devices = ctypes.CFUNCTYPE(integer, integer, pointer, pointer)(addresses[0])
    read_attribute = ctypes.CFUNCTYPE(integer, pointer, integer, pointer)(addresses[1])
    devices, count, ordinal = (pointer * 64)(), integer(), ctypes.c_ssize_t()
    list_devices(len(devices), devices, ctypes.byref(count))
    ordinals = [
        ordinal.value if read_attribute(device, EGL_CUDA_DEVICE_NV, ctypes.byref(ordinal)) else None
        for device in devices[: count.value]
    ]
    # Reading the error clears it; PyOpenGL would blame its own first call.
    egl.eglGetError()
    return ordinals
