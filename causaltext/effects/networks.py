"""The networks of the `neural` estimator: five dense layers of 128, trained with Adam.

Departures from "CaM-Gen: Causally-aware Metric-guided Text Generation" (Goyal et al.): each network
corrects a linear fit, stops early, takes larger batches, and one outcome network serves both arms.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from causaltext.base.arrays import Codes, Matrix, Vector
from causaltext.effects.groups import recode
from causaltext.effects.nuisance import Predictor, Task, nothing

LAYERS = 5
WIDTH = 128
MAX_EPOCHS = 100
PATIENCE_EPOCHS = 2
PATIENCE_STEPS = 60  # the output layer starts at zero, so the first steps show little
LEARNING_RATE = 2e-3
INPUT_LIMIT = 6.0  # standard deviations; a network extrapolates wildly beyond its data


@contextmanager
def seeded(seed: int) -> Iterator[None]:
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


def _device() -> str:
    return "cuda" if torch.cuda.is_available() else "cpu"


def _tensor(values: np.ndarray) -> Tensor:
    return torch.tensor(values, dtype=torch.float32, device=_device())


def new_network(inputs: int) -> nn.Sequential:
    """(rows, inputs) -> (rows,), and zero everywhere before training."""
    layers: list[nn.Module] = []
    for before, after in pairwise([inputs] + [WIDTH] * LAYERS):
        layers += [nn.Linear(before, after), nn.ReLU(inplace=True)]
    output = nn.Linear(WIDTH, 1)
    nn.init.zeros_(output.weight)
    nn.init.zeros_(output.bias)
    return nn.Sequential(*layers, output, nn.Flatten(0)).to(_device())


def as_inputs(values: Matrix) -> Tensor:
    return _tensor(values).clamp(-INPUT_LIMIT, INPUT_LIMIT)


def train_network(task: Task) -> Predictor:
    """Train until the validation loss stops falling, and keep the best epoch (the untrained one counts)."""
    scale = 1.0 if task.binary else float(np.std(task.target - task.start))
    if scale == 0 or task.inputs.shape[1] == 0 or task.validation.all():
        return nothing
    inputs = as_inputs(task.inputs)
    target = _tensor(task.target if task.binary else (task.target - task.start) / scale)
    start = _tensor(task.start)
    train, valid = np.flatnonzero(~task.validation), np.flatnonzero(task.validation)
    batch_size = int(np.clip(len(train) // 10, 64, 256))
    rng = np.random.default_rng(task.seed)

    def loss(rows: np.ndarray, scores: Tensor) -> Tensor:
        if task.binary:
            return nn.functional.binary_cross_entropy_with_logits(start[rows] + scores, target[rows])
        errors = scores - target[rows]
        return (errors if task.groups is None else _demean(errors, task.groups[rows])).square().mean()

    with seeded(task.seed):
        network = new_network(inputs.shape[1])
        descend = _adam(network, LEARNING_RATE)
        batches = -(-len(train) // batch_size)
        patience = max(PATIENCE_EPOCHS, -(-PATIENCE_STEPS // batches))
        best_loss, best_epoch, best = loss(valid, start.new_zeros(len(valid))).item(), 0, None
        for epoch in range(1, MAX_EPOCHS):
            for rows in np.array_split(_shuffle(train, task.groups, rng), batches):
                descend(loss(rows, network(inputs[rows])))
            with torch.no_grad():
                current = loss(valid, network(inputs[valid])).item()
            if current < best_loss:
                best_loss, best_epoch, best = current, epoch, deepcopy(network.state_dict())
            elif epoch - best_epoch >= patience:
                break
    if best is None:
        return nothing
    network.load_state_dict(best)
    return _predictor(network, scale)


def train_plain_network(
    values: Matrix, target: Vector, *, binary: bool, epochs: int, batch_size: int, seed: int
) -> Predictor:
    """The paper's training: no regression to start from and no early stopping. Log-odds if `binary`."""
    inputs, wanted = as_inputs(values), _tensor(target)
    loss = nn.functional.binary_cross_entropy_with_logits if binary else nn.functional.mse_loss
    with seeded(seed):
        network = new_network(inputs.shape[1])
        descend = _adam(network, 1e-3)
        for _ in range(epochs):
            for rows in torch.randperm(len(inputs)).split(batch_size):
                descend(loss(network(inputs[rows]), wanted[rows]))
    return _predictor(network, 1.0)


def _adam(network: nn.Module, learning_rate: float) -> Callable[[Tensor], None]:
    """A function that takes one Adam step on a loss."""
    optimizer = torch.optim.Adam(network.parameters(), learning_rate, fused=True)

    def descend(loss: Tensor) -> None:
        loss.backward()
        optimizer.step()
        for weights in optimizer.param_groups[0]["params"]:
            weights.grad = None

    return descend


def _predictor(network: nn.Module, scale: float) -> Predictor:
    def predict(values: Matrix) -> Vector:
        with seeded(0), torch.no_grad():
            return scale * network(as_inputs(values)).cpu().double().numpy()

    return predict


def _shuffle(rows: np.ndarray, groups: Codes | None, rng: np.random.Generator) -> np.ndarray:
    """The rows in random order, each group's rows side by side so that they share a batch."""
    rows = rng.permutation(rows)
    if groups is None:
        return rows
    return rows[np.argsort(rng.permutation(groups.max() + 1)[groups[rows]], kind="stable")]


def _demean(values: Tensor, groups: Codes) -> Tensor:
    labels = torch.from_numpy(recode(groups)).to(values.device)
    sizes = torch.bincount(labels)
    return values - (values.new_zeros(len(sizes)).index_add(0, labels, values) / sizes)[labels]
