"""Gradient-boosted trees as the flexible learner of the `econml` estimator."""

from typing import Any

import lightgbm
import numpy as np

from causaltext.base.arrays import Codes, Vector
from causaltext.effects.groups import demean, recode
from causaltext.effects.nuisance import Predictor, Task, nothing

SETTINGS = {
    "learning_rate": 0.1,
    "num_leaves": 8,
    "min_data_in_leaf": 20,
    "feature_fraction": 0.8,
    "lambda_l2": 5.0,
    "max_bin": 63,
    "bin_construct_sample_cnt": 2000,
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
    # LightGBM holds labels in single precision, so it gets residuals of size 1.
    scale = 1.0 if task.binary else float(np.std(task.target - task.start))
    if scale == 0 or task.inputs.shape[1] == 0 or task.validation.all():
        return nothing
    settings = {**SETTINGS, "seed": task.seed}
    data = lightgbm.Dataset(
        task.inputs,
        task.target if task.binary else (task.target - task.start) / scale,
        init_score=task.start if task.binary else np.zeros(len(task.target)),
        params=settings,
    )
    train, valid = np.flatnonzero(~task.validation), np.flatnonzero(task.validation)
    train_data, valid_data = data.subset(train.tolist()), data.subset(valid.tolist())
    valid_groups = None if task.groups is None else recode(task.groups[valid])
    label, start = np.asarray(data.construct().get_label())[valid], np.asarray(data.get_init_score())[valid]

    def loss(scores: Vector) -> float:
        if task.binary:
            return float(np.mean(np.logaddexp(0, scores) - label * scores))
        errors = scores - label
        return float(np.mean((errors if valid_groups is None else demean(errors, valid_groups)) ** 2))

    history: dict[str, Any] = {}
    lightgbm.train(
        # A metric needs raw scores, which LightGBM passes on only under a custom objective.
        {**settings, "objective": _objective(task, train), "metric": "None"},
        train_data,
        MAX_ROUNDS,
        valid_sets=[valid_data],
        feval=lambda scores, _: ("loss", loss(scores), False),
        callbacks=[lightgbm.early_stopping(PATIENCE, verbose=False), lightgbm.record_evaluation(history)],
        keep_training_booster=True,
    )
    rounds = int(np.argmin([loss(start), *history["valid_0"]["loss"]]))
    if rounds == 0:
        return nothing
    objective = _objective(task, np.arange(len(task.target)))
    model = lightgbm.train({**settings, "objective": objective}, data, rounds, keep_training_booster=True)
    return lambda inputs: scale * np.asarray(model.predict(inputs, raw_score=True, num_threads=1))


def _objective(task: Task, rows: np.ndarray) -> Any:
    """The gradient and curvature of the task's loss on `rows`."""
    groups: Codes | None = None if task.groups is None else recode(task.groups[rows])

    def derivatives(scores: Vector, data: lightgbm.Dataset) -> tuple[Vector, Vector]:
        label = np.asarray(data.get_label())
        if task.binary:
            p = (1 + np.tanh(scores / 2)) / 2
            return p - label, p * (1 - p)
        errors = scores - label
        return errors if groups is None else demean(errors, groups), np.ones(len(errors))

    return derivatives
