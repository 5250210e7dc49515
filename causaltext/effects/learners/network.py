"""Dense layers and their optimizer, in NumPy: importing torch takes longer than a small table's training."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from causaltext.base.arrays import Matrix, Vector

INPUT_LIMIT = 6.0  # standard deviations; a network extrapolates wildly beyond its data
LEARNING_RATE = 0.01
SPARSITY = 0.22  # how far each step shrinks an input's weights, as a share of the learning rate
AVERAGING = 0.1  # each step's share in the running average of the weights


class Network:
    """(rows, inputs) -> (rows, outputs) through rectified layers."""

    def __init__(self, sizes: Sequence[int], weights: Vector) -> None:
        self.sizes, self.weights = sizes, weights
        shapes = [(before + 1, after) for before, after in pairwise(sizes)]  # biases come last
        parts = np.split(weights, np.cumsum(np.prod(shapes, axis=1))[:-1])
        self.layers = [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]

    @classmethod
    def untrained(cls, sizes: Sequence[int], rng: np.random.Generator) -> "Network":
        """Its outputs are zero everywhere."""
        layers = [
            rng.uniform(-1, 1, (before + 1) * after) / np.sqrt(before + 1)
            for before, after in pairwise(sizes)
        ]
        return cls(sizes, np.concatenate([layers[0] / 2, *layers[1:-1], 0 * layers[-1]], dtype=np.float32))

    def copy(self) -> "Network":
        return Network(self.sizes, self.weights.copy())

    def __call__(self, inputs: Matrix) -> Matrix:
        return self.activations(inputs)[-1]

    def activations(self, inputs: Matrix) -> list[Matrix]:
        found = [inputs]
        for layer in self.layers:
            found.append(values := found[-1] @ layer[:-1] + layer[-1])
            if layer is not self.layers[-1]:
                np.maximum(values, 0, out=values)
        return found

    def gradient(self, activations: list[Matrix], slopes: Matrix) -> Vector:
        """Of a loss by the weights, given its `slopes` by the outputs."""
        errors: Matrix = slopes.astype(np.float32)
        parts: list[Vector] = []
        for place in reversed(range(len(self.layers))):
            parts += [errors.sum(axis=0), (activations[place].T @ errors).ravel()]
            if place:
                errors = (errors @ self.layers[place][:-1].T) * (activations[place] > 0)
        return np.concatenate(parts[::-1])


class SparseAdam:
    """Adam with a group lasso on the inputs, so that a network learns to ignore the idle ones."""

    def __init__(self, network: Network) -> None:
        self.network, self.average = network, network.copy()
        (self._mean, self._square), self._steps = np.zeros((2, len(network.weights)), np.float32), 0

    def step(self, gradient: Vector) -> None:
        self._steps += 1
        # The constants keep idle units from tiny numbers, which are slow.
        self._mean += 0.1 * (gradient - self._mean + 1e-20)
        self._square += 0.001 * (gradient**2 - self._square + 1e-16)
        rate = LEARNING_RATE * (1 - 0.999**self._steps) ** 0.5 / (1 - 0.9**self._steps)
        self.network.weights -= rate * self._mean / np.sqrt(self._square)
        first = self.network.layers[0][:-1]
        sizes = np.sqrt(np.square(first).mean(axis=1, keepdims=True) + 1e-12)
        first *= np.maximum(1 - LEARNING_RATE * SPARSITY / sizes, 0)
        self.average.weights += AVERAGING * (self.network.weights - self.average.weights + 1e-20)
