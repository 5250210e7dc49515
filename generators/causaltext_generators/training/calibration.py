"""The exact part of the hold, for the features that one token gives, such as an exclamation mark.

Samples show such a feature's rate only to within a few points, and noisy gradients move it as far. A model's
own probabilities along real texts show it with no sampling, and a bias on the tokens sets it right.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from causaltext.base.arrays import Matrix, Vector
from causaltext_generators.adapter import Adapter, Calibratable
from causaltext_generators.data.prompts import Examples
from causaltext_generators.data.token_marks import token_marks
from causaltext_generators.nn.weights import Weights, using
from causaltext_generators.training.hold import Hold

CHARACTERS = 6000  # of the real texts, which are read once for each target
LONGEST_STEP = 1  # nats; Newton's method overshoots for a feature that has grown rare


@dataclass
class Calibration:
    hold: Hold
    examples: Examples
    targets: Sequence[str]
    gives: Matrix | None = None  # (features, pieces)
    usual: dict[str, Vector] = field(default_factory=dict)  # by target, the reference's expected uses

    def __call__(self, adapter: Adapter, reference: Weights) -> None:
        """One step of Newton's method toward the reference's expected uses of each feature."""
        if not isinstance(adapter, Calibratable) or not (pieces := adapter.pieces()):
            return
        if self.gives is None:
            self.gives = self._held_pieces(pieces)
        real = self.examples.some(CHARACTERS)
        adapter.eval()
        for target in self.targets if self.gives.any() else ():
            asked = [replace(each, target=target) for each in real.prompts]
            if target not in self.usual:
                with using(adapter, reference):
                    self.usual[target] = adapter.chances(asked, real.texts, self.gives).sum(axis=0)
            chances = adapter.chances(asked, real.texts, self.gives)  # (places, features)
            slopes = (chances * (1 - chances)).sum(axis=0).clip(1e-6)
            steps = ((self.usual[target] - chances.sum(axis=0)) / slopes).clip(-LONGEST_STEP, LONGEST_STEP)
            adapter.favour(target, steps @ self.gives / self.gives.sum(axis=0).clip(1))

    def _held_pieces(self, pieces: Sequence[str]) -> Matrix:
        """Not those that also give a feature of the spec, such as "her" when that word is in it."""
        spec, hold = self.hold.spec, replace(self.hold, cuts=[each for each in self.hold.cuts if not each[1]])
        own = token_marks(spec.measure, pieces)[[each.cut == 0 for each in spec.features]] > 0
        return np.where(own.any(axis=0), 0, token_marks(hold.has, pieces).clip(0))
