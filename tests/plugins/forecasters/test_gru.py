import pytest
import torch

from freight.plugins.forecasters.dual_gated import DualGated
from freight.plugins.forecasters.neural import Shape


@pytest.mark.parametrize(
    ("batch", "lookback", "horizon", "signals"), [(5, 7, 4, 2), (1, 3, 3, 0), (3, 1, 2, 1), (2, 4, 1, 1)]
)
def test_the_written_out_gru_gives_torchs_own_results_and_gradients(batch, lookback, horizon, signals):
    torch.manual_seed(0)
    settings = DualGated(low="bigru", high="gru", units=3, decoder_units=6)
    network = settings.network(Shape(lookback, [2, 1], signals, horizon)).double()
    channels, gates = (torch.randn(batch, lookback, width, dtype=torch.double) for width in (3, signals))
    wanted = torch.randn(batch, horizon)

    def results(training):
        output = network.train(training)(channels.requires_grad_(), gates)
        return output, *torch.autograd.grad(((output - wanted) ** 2).sum(), [channels, *network.parameters()])

    torch.testing.assert_close(results(training=True), results(training=False), rtol=0, atol=1e-12)
