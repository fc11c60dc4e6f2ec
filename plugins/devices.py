"""Chooses where networks run, and makes a GPU give the same numbers every time."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch.backends import cudnn
from torch.nn.attention import SDPBackend, sdpa_kernel

from freight.plugins.environment import variable_set


def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def has_bf16() -> bool:
    """Whether the device multiplies in bfloat16. Elsewhere torch imitates it, more slowly than it works in float32."""
    if device().type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    # torch has no public question for this. oneDNN also says yes to the older AVX-512, on which it only imitates.
    imitates = torch.cpu._is_avx512_supported() and not torch.cpu._is_avx512_bf16_supported()
    return torch.backends.mkldnn.is_available() and torch.ops.mkldnn._is_mkldnn_bf16_supported() and not imitates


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
        with variable_set("CUBLAS_WORKSPACE_CONFIG", ":4096:8"), sdpa_kernel(SDPBackend.MATH), _without_tf32():
            yield
    finally:
        torch.use_deterministic_algorithms(enabled, warn_only=warn_only)
        cudnn.deterministic, cudnn.benchmark = cudnn_before


@contextmanager
def _without_tf32() -> Iterator[None]:
    """By default cuDNN rounds its inputs to 10 bits, and a text's score then depends on the batch that it is in."""
    off: str | bool
    if hasattr(torch.backends, "fp32_precision"):  # From torch 2.9 on. Reading the older switches can then raise.
        name, off = "fp32_precision", "ieee"
        owners = [torch.backends.cuda.matmul, *(getattr(cudnn, kind) for kind in ("conv", "rnn"))]
    else:
        name, off, owners = "allow_tf32", False, [torch.backends.cuda.matmul, cudnn]
    before = [getattr(owner, name) for owner in owners]
    for owner in owners:
        setattr(owner, name, off)
    try:
        yield
    finally:
        for owner, value in zip(owners, before, strict=True):
            setattr(owner, name, value)
