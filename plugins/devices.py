"""Chooses where networks run, and makes a GPU give the same numbers every time."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import TypeVar

import torch
from torch import Tensor, nn
from torch.backends import cudnn
from torch.nn.attention import SDPBackend, sdpa_kernel

from freight.plugins.environment import variable_set

Network = TypeVar("Network", bound=nn.Module)

WIDE = 384  # inputs to a dense layer, from which on its arithmetic outweighs the call


def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def has_bf16() -> bool:
    """Whether the device multiplies in bfloat16. Elsewhere torch imitates it, more slowly than it works in float32."""
    if device().type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    # torch has no public question for this. oneDNN also says yes to the older AVX-512, on which it only imitates.
    imitates = torch.cpu._is_avx512_supported() and not torch.cpu._is_avx512_bf16_supported()
    return bool(torch.backends.mkldnn.is_available() and torch.ops.mkldnn._is_mkldnn_bf16_supported() and not imitates)


def ready_to_score(network: Network) -> Network:
    """On the device, in eval mode. It can no longer be trained.

    On an x86 CPU, its wide dense layers call oneDNN as torch's compiler would have them do, which itself takes too long
    to start. On AMD's processors that is twice as fast as torch's usual kernel for float32. Weights in bfloat16 are
    also laid out for the kernel once, and not for every batch; in float32 the copy would take too much memory.
    """
    network = network.to(device()).eval().requires_grad_(False)
    is_x86 = device().type == "cpu" and torch.backends.cpu.get_cpu_capability().startswith("AVX")
    if is_x86 and hasattr(torch.ops.mkldnn, "_linear_pointwise"):
        for layer in network.modules():
            if type(layer) is nn.Linear and layer.in_features >= WIDE:
                is_bf16 = layer.weight.dtype == torch.bfloat16
                weight = torch.ops.mkldnn._reorder_linear_weight(layer.weight) if is_bf16 else layer.weight
                layer.forward = partial(_dense, weight, layer.bias)  # type: ignore[method-assign]
    return network


def _dense(weight: Tensor, bias: Tensor | None, inputs: Tensor) -> Tensor:
    outputs: Tensor = torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")
    return outputs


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
