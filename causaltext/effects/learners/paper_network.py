"""The network of "CaM-Gen: Causally-aware Metric-guided Text Generation" (Goyal et al.), in torch."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from causaltext.base.arrays import Matrix, Vector
from causaltext.effects.learners.learning import Predictor
from causaltext.effects.learners.network import INPUT_LIMIT

LAYERS, WIDTH, LEARNING_RATE = 5, 128, 1e-3


@contextmanager
def _seeded(seed: int) -> Iterator[None]:
    """Repeatable torch arithmetic that leaves the caller's random state and thread count as they were."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)  # Adam's moments for an idle unit decay into numbers that are slow
    try:
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            yield
    finally:
        torch.set_num_threads(threads)
        torch.set_flush_denormal(False)


def _tensor(values: np.ndarray) -> Tensor:
    return torch.tensor(values, dtype=torch.float32, device="cuda" if torch.cuda.is_available() else "cpu")


def _new_network(inputs: int) -> nn.Sequential:
    """(rows, inputs) -> (rows,), and zero everywhere before training."""
    layers: list[nn.Module] = []
    for before, after in pairwise([inputs] + [WIDTH] * LAYERS):
        layers += [nn.Linear(before, after), nn.ReLU(inplace=True)]
    output = nn.Linear(WIDTH, 1)
    nn.init.zeros_(output.weight)
    nn.init.zeros_(output.bias)
    return nn.Sequential(*layers, output, nn.Flatten(0))


def train_paper_network(
    values: Matrix, target: Vector, *, binary: bool, epochs: int, batch_size: int, seed: int
) -> Predictor:
    """With no regression to start from and no early stopping. It predicts log-odds if `binary`."""
    inputs, wanted = _tensor(values).clamp(-INPUT_LIMIT, INPUT_LIMIT), _tensor(target)
    loss = nn.functional.binary_cross_entropy_with_logits if binary else nn.functional.mse_loss
    with _seeded(seed):
        network = _new_network(inputs.shape[1]).to(inputs.device)
        optimizer = torch.optim.Adam(network.parameters(), LEARNING_RATE, fused=True)
        for _ in range(epochs):
            for rows in torch.randperm(len(inputs)).split(batch_size):
                loss(network(inputs[rows]), wanted[rows]).backward()
                optimizer.step()
                optimizer.zero_grad()

    def predict(values: Matrix) -> Vector:
        with _seeded(0), torch.no_grad():
            return network(_tensor(values).clamp(-INPUT_LIMIT, INPUT_LIMIT)).cpu().double().numpy()

    return predict
