"""Chooses where networks run, and makes a GPU give the same numbers every time."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch.backends import cudnn
from torch.nn.attention import SDPBackend, sdpa_kernel

from freight.plugins.environment import variable_set


def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


@contextmanager
def deterministic_kernels() -> Iterator[None]:
    """The audit demands identical refits, and a GPU's fastest kernels add numbers up in a changing order.

    An operation that has no deterministic kernel still runs, with torch's warning. On a CPU this does nothing.
    """
    if device().type == "cpu":
        yield
        return
    enabled, warn_only = (
        torch.are_deterministic_algorithms_enabled(),
        torch.is_deterministic_algorithms_warn_only_enabled(),
    )
    cudnn_before = cudnn.deterministic, cudnn.benchmark
    torch.use_deterministic_algorithms(True, warn_only=True)
    cudnn.deterministic, cudnn.benchmark = True, False
    try:
        # With warn_only, the fused attention kernels would only warn, so the plain one is chosen.
        with variable_set("CUBLAS_WORKSPACE_CONFIG", ":4096:8"), sdpa_kernel(SDPBackend.MATH):
            yield
    finally:
        torch.use_deterministic_algorithms(enabled, warn_only=warn_only)
        cudnn.deterministic, cudnn.benchmark = cudnn_before
