"""Gradient-boosted trees as the flexible learner of the `econml` estimator."""

import lightgbm
import numpy as np

from causaltext.effects.learners.learning import Predictor, Task, nothing

SETTINGS = {
    "learning_rate": 0.1,
    "num_leaves": 8,
    "min_data_in_leaf": 20,
    "feature_fraction": 0.8,
    "lambda_l2": 5.0,
    "max_bin": 63,
    "bin_construct_sample_cnt": 1000,
    "num_threads": 1,
    "deterministic": True,
    "force_col_wise": True,
    "feature_pre_filter": False,
    "verbosity": -1,
}
MAX_ROUNDS = 400
PATIENCE = 10


def boost(task: Task) -> Predictor:
    """Find the number of trees on the validation rows, then fit that many on all rows."""
    if not task.is_learnable:
        return nothing
    settings, scale = {**SETTINGS, "seed": task.seed, "objective": "none", "metric": "None"}, task.scale
    data = lightgbm.Dataset(task.inputs, np.zeros(len(task.target)), params=settings)
    if all(data.construct().feature_num_bin(column) < 2 for column in range(task.inputs.shape[1])):
        return nothing  # LightGBM fails if it has nothing to split
    train, valid = np.flatnonzero(~task.validation), np.flatnonzero(task.validation)
    trial = lightgbm.Booster(settings, data.subset(train.tolist()))
    trial.add_valid(data.subset(valid.tolist()), "valid")
    learned, watched = task.on(train), task.on(valid)
    losses = [watched.loss(np.zeros(len(valid)))]
    while len(losses) <= min(MAX_ROUNDS, int(np.argmin(losses)) + PATIENCE):
        trial.update(fobj=lambda scores, _: learned.derivatives(scores))
        losses.append(trial.eval_valid(lambda scores, _: ("loss", watched.loss(scores), False))[0][2])
    if (rounds := int(np.argmin(losses))) == 0:
        return nothing
    model, whole = lightgbm.Booster(settings, data), task.on(np.arange(len(task.target)))
    for _ in range(rounds):
        model.update(fobj=lambda scores, _: whole.derivatives(scores))
    return lambda inputs: scale * np.asarray(model.predict(inputs, raw_score=True, num_threads=1))
