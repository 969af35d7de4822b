"""Brings what an earlier release stored up to date, in memory."""

from typing import Any

FORMAT_VERSION = 2
# What a stored config means by lacking these keys.
LATER_SETTINGS = {"agent.average_critics": False, "agent.detach_encoder": False, "replay.favour_recent": False}


def migrated(state: dict[str, Any]) -> dict[str, Any]:
    for version in range(state["format_version"], FORMAT_VERSION):
        _FROM_VERSION[version](state)
    return state | {"format_version": FORMAT_VERSION}


def _from_1(state: dict[str, Any]) -> None:
    """Format 1 had one environment, only PyTorch's random streams, and no losses since the last row of metrics."""
    import torch

    episode = state["experience"].pop("env")
    actions = [torch.tensor(episode["actions"], dtype=torch.float32)]
    state["experience"]["episodes"] = {"numbers": [episode["episode"]], "actions": actions, "visits": None}
    state["metrics"]["returns"] = [state["metrics"].pop("return")]
    streams = {"torch": state["random"], "cuda": state.pop("cuda_random")}
    state["random"] = {name: saved for name, saved in streams.items() if saved is not None}
    state["recent"] = {}


_FROM_VERSION = {1: _from_1}
