"""One treatment against many outcomes. Propensities ignore the outcome, so they are fitted once."""

from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from causaltext.base.arrays import Vector
from causaltext.effects.boosting import boost
from causaltext.effects.estimators import fit_effect, score_fits
from causaltext.effects.folds import cross_fitting_splits
from causaltext.effects.inference import Estimate
from causaltext.effects.nuisance import Context, OutcomeModel, potential_outcomes
from causaltext.effects.overlap import Population
from causaltext.effects.sample import HeldOutFits, Sample


class Refitter:
    """Gives what `fit_effect` would for each new outcome. `sample` must hold only comparable rows."""

    def __init__(self, sample: Sample, *, population: Population, seed: int, neural: bool = False) -> None:
        self._first = fit_effect(sample, population=population, seed=seed, neural=neural)
        self._splits = cross_fitting_splits(sample.units, sample.groups, treated=sample.treated, seed=seed)
        self._population, self._seed = population, seed

    def estimate(self, outcome: Vector) -> Estimate:
        sample = replace(self._first.sample, outcome=np.asarray(outcome, dtype=float))
        with threadpool_limits(1):
            parts = (sample.take(train) for train, _ in self._splits)
            boosted = [
                OutcomeModel(Context.of(part), part.response, part.treated, learner=boost, seed=self._seed)
                for part in parts
            ]
            models = {"econml": boosted}
            if "neural" in self._first.fits:
                from causaltext.effects.networks import train_network

                models["neural"] = [model.with_learner(train_network) for model in boosted]
            fits = {
                name: HeldOutFits(first.propensity, *potential_outcomes(models[name], sample, self._splits))
                for name, first in self._first.fits.items()
            }
        return score_fits(sample, fits, self._population).estimate("combined")
