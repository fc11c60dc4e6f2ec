import os
import signal
import subprocess
import sys

import numpy as np
import pytest
import torch
from torch.utils.data import DataLoader, TensorDataset

from freight.plugins.lightning_loop import retrain, train
from freight.plugins.scorers.batches import by_length
from freight.plugins.training import Lesson, Training

SIGNALLED = """
import signal
import torch
from torch.utils.data import DataLoader, TensorDataset
from freight.plugins.lightning_loop import train
from freight.plugins.training import Lesson, Training

def epochs_trained_under(number):
    def loss(output, wanted):
        signal.raise_signal(number)
        return (output - wanted).square().mean()
    rows = DataLoader(TensorDataset(torch.ones(1, 1), torch.ones(1, 1)))
    state = train(Lesson(lambda: torch.nn.Linear(1, 1), loss, Training(epochs=3), 0), rows, rows)
    return len(state["curves"]["training"])

calls = []
mine = lambda number, frame: calls.append(number)
signal.signal(signal.SIGTERM, mine)
print(epochs_trained_under(signal.SIGTERM), "epochs,", len(calls), "calls,", signal.getsignal(signal.SIGTERM) is mine)

signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    epochs_trained_under(signal.SIGINT)
except KeyboardInterrupt:
    print("interrupted,", signal.getsignal(signal.SIGINT) is signal.default_int_handler, flush=True)

signal.signal(signal.SIGTERM, signal.SIG_DFL)
epochs_trained_under(signal.SIGTERM)
"""


@pytest.mark.slow
def test_a_signal_does_during_training_what_it_does_at_any_other_time():
    result = subprocess.run([sys.executable, "-c", SIGNALLED], capture_output=True, text=True)
    assert result.stdout.splitlines() == ["3 epochs, 6 calls, True", "interrupted, True"], result.stderr
    assert result.returncode == -signal.SIGTERM


def allows_tf32(cudnn):
    if not hasattr(cudnn, "conv"):  # before torch 2.9
        return cudnn.allow_tf32
    return "tf32" in (cudnn.conv.fp32_precision, cudnn.rnn.fp32_precision)


def kernel_settings():
    return {
        "algorithms": torch.are_deterministic_algorithms_enabled(),
        "cudnn": torch.backends.cudnn.deterministic,
        "benchmark": torch.backends.cudnn.benchmark,
        "fused attention": torch.backends.cuda.mem_efficient_sdp_enabled(),
        "tf32": allows_tf32(torch.backends.cudnn),
        "workspace": os.environ.get("CUBLAS_WORKSPACE_CONFIG"),
    }


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_only_a_gpu_gets_deterministic_kernels_and_the_users_settings_come_back(monkeypatch, device):
    """The GPU is only pretended: this checks what is asked of torch, and not what a GPU then computes."""
    monkeypatch.setattr("freight.plugins.devices.device", lambda: torch.device(device))
    monkeypatch.setattr(torch.backends.cudnn, "benchmark", True)
    monkeypatch.delenv("CUBLAS_WORKSPACE_CONFIG", raising=False)
    before, seen = kernel_settings(), []

    def noting(result):
        seen.append(kernel_settings())
        return result

    rows = DataLoader(TensorDataset(torch.ones(1, 1), torch.ones(1, 1)))
    lesson = Lesson(lambda: torch.nn.Linear(1, 1), lambda output, _: noting(output.sum()), Training(epochs=1), 0)
    train(lesson, rows, rows)
    by_length([1], 1, lambda _: noting(torch.ones(1, 1)), may_pad=True, dtype=torch.float32)
    asked = {"algorithms": True, "cudnn": True, "benchmark": False, "fused attention": False, "workspace": ":4096:8"}
    asked["tf32"] = False
    assert seen == 3 * [asked if device == "cuda" else before]
    assert kernel_settings() == before


@pytest.mark.parametrize("schedule", ["plateau", "linear"])
def test_retraining_on_the_same_examples_arrives_at_the_best_epochs_weights(schedule):
    """The validation loss stalls for six epochs, which halves the rate, and is at its lowest in the eighth."""
    validation_losses = iter([2, 3, 3, 3, 3, 3, 3, 1, 3, 3])

    def loss(output, wanted):
        return (output - wanted).square().mean() if output.requires_grad else torch.tensor(next(validation_losses))

    rows = DataLoader(TensorDataset(torch.ones(2, 1), torch.ones(2, 1)))
    lesson = Lesson(lambda: torch.nn.Linear(1, 1), loss, Training(epochs=10, learning_rate=0.1, schedule=schedule), 0)
    first = train(lesson, rows, DataLoader(rows.dataset, 2))
    assert len(first["rates"]) == 8
    assert schedule == "linear" or first["rates"] == 5 * [0.1] + 3 * [0.05]
    np.testing.assert_equal(retrain(lesson, rows, first | {"weights": {}})["weights"], first["weights"])


def test_a_network_that_is_not_being_trained_does_not_import_lightning():
    program = "import sys, freight.plugins.forecasters.dual_gated, freight.plugins.scorers.bilstm\n"
    program += "assert 'torch' in sys.modules and 'pytorch_lightning' not in sys.modules"
    subprocess.run([sys.executable, "-c", program], check=True)
