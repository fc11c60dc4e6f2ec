"""torch's GRU with its gradients written out in NumPy, which trains it about twice as fast on a CPU.

There torch makes each step of some thirty small operations, whose overhead outweighs their arithmetic.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn


def gru_states(gru: nn.GRU, inputs: Tensor, steps: int) -> Tensor:
    """(directions, steps, batch, units) from (batch, steps, inputs), or from (batch, 1, inputs) read at every step.

    The layer is single, and starts from 0. Each direction's states are in the order in which it makes them.
    """
    forwards = inputs.transpose(0, 1)
    read = torch.stack([forwards, forwards.flip(0)]) if gru.bidirectional else forwards[None]
    weights = map(torch.stack, zip(*gru.all_weights, strict=True))
    states: Tensor = _Gru.apply(steps, read, *weights)  # type: ignore[no-untyped-call]
    return states


class _Gru(torch.autograd.Function):
    """The equations of `nn.GRU`. `driven` and `fed_back` are the input's and the state's terms of its three gates."""

    @staticmethod
    @np.errstate(all="ignore")  # The loop reports a training that diverges.
    def forward(context: Any, steps: int, *tensors: Tensor) -> Tensor:
        inputs, *parameters = (tensor.detach().numpy() for tensor in tensors)
        (directions, _, batch, _), units = inputs.shape, parameters[1].shape[-1]
        # Each becomes (gates, directions, units, what it reads).
        input_weights, weights, input_biases, biases = (
            part.reshape(directions, 3, units, -1).swapaxes(0, 1) for part in parameters
        )
        driven = _flat(inputs) @ input_weights.mT + input_biases.mT
        driven = np.broadcast_to(driven.reshape(3, directions, -1, batch, units), (3, directions, steps, batch, units))
        states, history = np.zeros((directions, steps + 1, batch, units), inputs.dtype), []
        transposed = weights.mT.copy()
        for step in range(steps):
            fed_back = states[:, step] @ transposed + biases.mT
            reset, keep = 0.5 + 0.5 * np.tanh(0.5 * (driven[:2, :, step] + fed_back[:2]))  # the sigmoid
            recalled = reset * fed_back[2]
            new = np.tanh(driven[2, :, step] + recalled)
            kept = keep * (states[:, step] - new)
            states[:, step + 1] = new + kept
            history.append((reset, keep, recalled, new, kept))
        context.arrays = inputs, input_weights, weights, states, history
        return torch.from_numpy(states[:, 1:])

    @staticmethod
    @np.errstate(all="ignore")
    def backward(context: Any, gradients: Tensor) -> tuple[Tensor | None, ...]:
        """`of_x` is the loss's gradient by x."""
        (inputs, input_weights, weights, states, history), given = context.arrays, gradients.numpy()
        of_driven, of_fed_back = np.empty((2, 3, *given.shape), given.dtype)
        carried = 0
        for step, (reset, keep, recalled, new, kept) in reversed(list(enumerate(history))):
            of_state = given[:, step] + carried
            of_new = of_state * (1 - keep)
            of_driven[2, :, step] = of_sum = of_new * (1 - new * new)
            of_fed_back[0, :, step] = of_sum * recalled * (1 - reset)
            of_fed_back[1, :, step] = of_new * kept
            of_fed_back[2, :, step] = of_sum * reset
            carried = of_state * keep + (of_fed_back[:, :, step] @ weights).sum(axis=0)
        of_driven[:2] = of_fed_back[:2]
        of_driven = _flat(of_driven.sum(axis=2, keepdims=True) if inputs.shape[1] == 1 else of_driven)
        of_fed_back = _flat(of_fed_back)
        of_inputs = (of_driven @ input_weights).sum(axis=0).reshape(inputs.shape)
        of_parameters = (
            of_driven.mT @ _flat(inputs),
            of_fed_back.mT @ _flat(states[:, :-1]),
            of_driven.sum(axis=2),
            of_fed_back.sum(axis=2),
        )
        by_direction = (torch.from_numpy(part).transpose(0, 1).flatten(1, 2) for part in of_parameters)
        return None, torch.from_numpy(of_inputs), *by_direction


def _flat(array: Any) -> Any:
    """The steps and the batch as one axis."""
    return array.reshape(*array.shape[:-3], -1, array.shape[-1])
