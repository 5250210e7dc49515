"""Gradient-boosted trees as the flexible learner of the `econml` estimator.

The trees are scikit-learn's, with random thresholds. Its own boosters take no within-group loss and no
starting predictions. LightGBM does, but crashes on macOS in a process that has loaded torch.
"""

import numpy as np
from sklearn.tree import DecisionTreeRegressor

from causaltext.base.arrays import Codes, Matrix, Vector
from causaltext.effects.learners.learning import Objective, Predictor, Task, nothing

LEARNING_RATE, LEAF_PENALTY = 0.2, 5.0
LEAVES, LEAF_ROWS = 8, 20
SPLIT_ROWS = 2000  # a random sample places each tree's splits, and all rows set its leaves
MAX_ROUNDS, PATIENCE = 200, 5


def boost(task: Task) -> Predictor:
    """Grow trees until the validation rows gain no more, then set their leaves from all rows."""
    if not task.is_learnable or not (trees := _grow(task)):
        return nothing
    whole, scale = task.on(np.arange(len(task.target))), task.scale
    scores, values = np.zeros(len(task.target)), []
    for tree in trees:
        leaves = _leaves(tree, task.inputs)
        values.append(_leaf_values(whole, scores, leaves))
        scores += values[-1][leaves]
    return lambda inputs: (
        scale * np.sum([own[_leaves(tree, inputs)] for tree, own in zip(trees, values, strict=True)], axis=0)
    )


def _grow(task: Task) -> list[DecisionTreeRegressor]:
    rng = np.random.RandomState(task.seed)
    train, valid = np.flatnonzero(~task.validation), np.flatnonzero(task.validation)
    learned, watched = task.on(train), task.on(valid)
    scores, trees = np.zeros(len(task.target)), list[DecisionTreeRegressor]()
    losses = [watched.loss(scores[valid])]
    while len(trees) < min(MAX_ROUNDS, int(np.argmin(losses)) + PATIENCE):
        slopes, _ = learned.derivatives(scores[train])
        some = np.sort(rng.permutation(len(train))[:SPLIT_ROWS])
        tree = DecisionTreeRegressor(
            splitter="random", max_leaf_nodes=LEAVES, min_samples_leaf=LEAF_ROWS, random_state=rng
        )
        inputs = task.inputs[train[some]].astype(np.float32)
        trees.append(tree.fit(inputs, slopes[some], check_input=False))
        leaves = _leaves(tree, task.inputs)
        scores += _leaf_values(learned, scores[train], leaves[train])[leaves]
        losses.append(watched.loss(scores[valid]))
    return trees[: np.argmin(losses)]


def _leaves(tree: DecisionTreeRegressor, inputs: Matrix) -> Codes:
    return tree.tree_.apply(inputs.astype(np.float32, copy=False))


def _leaf_values(objective: Objective, scores: Vector, leaves: Codes) -> Vector:
    """A damped Newton step for each leaf."""
    slopes, curvatures = (np.bincount(leaves, own) for own in objective.derivatives(scores))
    return -LEARNING_RATE * slopes / (curvatures + LEAF_PENALTY)
