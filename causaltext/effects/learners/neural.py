"""The `neural` estimator's model: one representation of a text, and a head each for propensity and outcomes.

Departures from "CaM-Gen: Causally-aware Metric-guided Text Generation" (Goyal et al.): its three networks
share their hidden layers, as in "Adapting Neural Networks for the Estimation of Treatment Effects" (Shi, Blei
and Veitch), so that what predicts the feature is at hand for the outcome. They are smaller, add to a linear
fit, and stop early.
"""

import numpy as np
from scipy.special import expit, logit

from causaltext.base.arrays import Codes, Mask, Matrix, Vector
from causaltext.effects.learners.learning import Objective, Task
from causaltext.effects.learners.network import INPUT_LIMIT, Network, SparseAdam
from causaltext.effects.learners.nuisance import PROPENSITY_LIMIT, Context
from causaltext.effects.observations import HeldOutFits

NARROW, WIDE, WIDE_FROM = 16, 32, 400  # units in each of two hidden layers; training rows
BATCH_ROWS, MAX_EPOCHS = (64, 256), 100
PATIENCE_STEPS, PATIENCE_EPOCHS = 80, (2, 8)  # the outputs start at zero, so early steps show little
PROPENSITY_WEIGHT = 0.4  # of its loss, beside the outcome's
LEAST_GAIN = 2.0  # in the summed validation loss, for a head to be used at all
INDEX_LIMIT = 4.0


class NeuralModel:
    """`start` is always what the linear fits predict for the rows at hand.

    The network's outputs are the change in log-odds, the change in outcome, and how the arms differ in that.
    """

    def __init__(
        self,
        context: Context,
        response: Vector,
        treated: Mask,
        start: HeldOutFits,
        *,
        validation: Mask,
        seed: int,
    ) -> None:
        indices = _indices(start)
        self._centre, self._spread = indices.mean(axis=0), indices.std(axis=0) + 1e-12
        self._rate = treated.mean()
        inputs, groups = self._inputs(context, start), context.groups
        propensity = Task(inputs, treated * 1.0, logit(start.propensity), True, validation, groups, seed)
        outcome = Task(
            inputs, response, start.expected(treated), False, validation, groups, seed, context.precision
        )
        self._scale = outcome.scale
        self._networks = (
            _train(propensity, outcome, self._arms(context, treated)) if outcome.is_learnable else {}
        )

    def predict(self, context: Context, start: HeldOutFits) -> HeldOutFits:
        inputs, everyone = self._inputs(context, start), np.ones(len(context.units), dtype=bool)
        for_propensity, for_outcome = (
            self._networks[head](inputs).astype(float)
            if head in self._networks
            else np.zeros((len(inputs), 3))
            for head in range(2)
        )
        propensity = expit(logit(start.propensity) + context.centre(for_propensity[:, 0]))
        level, gap = self._scale * context.centre(for_outcome[:, 1]), self._scale * for_outcome[:, 2]
        return HeldOutFits(
            np.clip(propensity, PROPENSITY_LIMIT, 1 - PROPENSITY_LIMIT),
            start.if_treated + level + self._arms(context, everyone) * gap,
            start.if_untreated + level + self._arms(context, ~everyone) * gap,
        )

    def _arms(self, context: Context, treated: Mask) -> Vector:
        return treated - (self._rate if context.share is None else context.share)

    def _inputs(self, context: Context, start: HeldOutFits) -> Matrix:
        """With the linear fits' indices a link function is quickly found. In a group, those are relative."""
        columns = [context.covariates.clip(-INPUT_LIMIT, INPUT_LIMIT)]
        if context.groups is None and context.covariates.shape[1]:
            columns.append(((_indices(start) - self._centre) / self._spread).clip(-INDEX_LIMIT, INDEX_LIMIT))
        return np.hstack(columns, dtype=np.float32)


def _indices(start: HeldOutFits) -> Matrix:
    return np.column_stack([start.if_untreated, logit(start.propensity)])


def _heads(outputs: Matrix, arms: Vector) -> tuple[Vector, Vector]:
    """What the network adds to the log-odds, and to the outcome in each row's arm."""
    return outputs[:, 0], outputs[:, 1] + arms * outputs[:, 2]


def _train(propensity: Task, outcome: Task, arms: Vector) -> dict[int, Network]:
    """For each head that learned something, the network of the epoch with its least validation loss."""
    inputs, rng = outcome.inputs, np.random.default_rng(outcome.seed)
    train, valid = np.flatnonzero(~outcome.validation), np.flatnonzero(outcome.validation)
    batches = -(-len(train) // int(np.clip(len(train) // 10, *BATCH_ROWS)))
    patience = np.clip(-(-PATIENCE_STEPS // batches), *PATIENCE_EPOCHS)
    width = WIDE if len(train) >= WIDE_FROM else NARROW
    optimizer = SparseAdam(network := Network.untrained([inputs.shape[1], width, width, 3], rng))
    weight = PROPENSITY_WEIGHT / (propensity.target.std() or 1)
    watched, watched_inputs = (propensity.on(valid), outcome.on(valid)), inputs[valid]
    least = [objective.loss(np.zeros(len(valid))) - LEAST_GAIN / len(valid) for objective in watched]
    best, best_epoch = dict[int, Network](), 0
    for epoch in range(1, MAX_EPOCHS):
        for rows in np.array_split(_shuffle(train, outcome.groups, rng), batches):
            activations = network.activations(inputs[rows])
            slopes = _slopes(activations[-1], arms[rows], propensity.on(rows), outcome.on(rows))
            optimizer.step(network.gradient(activations, slopes * [weight, 1, 1] / len(rows)))
        for head, scores in enumerate(_heads(optimizer.average(watched_inputs), arms[valid])):
            if (loss := watched[head].loss(scores)) < least[head]:
                least[head], best[head], best_epoch = loss, optimizer.average.copy(), epoch
        if epoch - best_epoch >= patience:
            break
    return best


def _slopes(outputs: Matrix, arms: Vector, propensity: Objective, outcome: Objective) -> Matrix:
    log_odds, change = _heads(outputs, arms)
    errors = outcome.derivatives(change)[0]
    return np.column_stack([propensity.derivatives(log_odds)[0], errors, errors * arms])


def _shuffle(rows: np.ndarray, groups: Codes | None, rng: np.random.Generator) -> np.ndarray:
    """The rows in random order, each group's rows side by side so that they share a batch."""
    rows = rng.permutation(rows)
    if groups is None:
        return rows
    return rows[np.argsort(rng.permutation(groups.max() + 1)[groups[rows]], kind="stable")]
