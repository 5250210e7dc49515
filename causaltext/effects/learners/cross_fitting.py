"""Both estimators' predictions for each row, from models that did not see its fold."""

from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from causaltext.base.arrays import Vector
from causaltext.effects.learners.folds import cross_fitting_splits, in_batches, training_rows, validation_rows
from causaltext.effects.learners.neural import NeuralModel
from causaltext.effects.learners.nuisance import Context, OutcomeModel, PropensityModel
from causaltext.effects.observations import HeldOutFits, Observations


class CrossFitter:
    """The propensity models are fitted only once. `sample` must hold only comparable rows."""

    def __init__(self, sample: Observations, *, seed: int) -> None:
        self._sample, self._seed = sample, seed
        self.splits = cross_fitting_splits(sample.units, sample.groups, treated=sample.treated, seed=seed)
        self._propensities: dict[int, tuple[PropensityModel, PropensityModel]] = {}  # plain and boosted

    def fits(self, outcome: Vector) -> dict[str, HeldOutFits]:
        sample = replace(self._sample, outcome=outcome)
        found = {name: np.empty((3, len(outcome))) for name in ("neural", "econml")}
        for fold, (train, test) in enumerate(self.splits):
            part = sample.take(train)
            context, response, treated = Context.of(part), part.response, part.treated
            if fold not in self._propensities:
                plain = PropensityModel(context, treated * 1.0, treated, seed=self._seed)
                self._propensities[fold] = plain, plain.boosted(context, treated * 1.0, treated)
            propensity, boosted_propensity = self._propensities[fold]
            regression = OutcomeModel(context, response, treated, seed=self._seed)
            boosted = regression.boosted(context, response, treated)
            start, validation = _predict(propensity, regression, context), validation_rows(regression.folds)
            network = NeuralModel(context, response, treated, start, validation=validation, seed=self._seed)
            for rows in in_batches(test, sample.groups):
                unseen = Context.of(sample.take(rows))
                for name, fits in (
                    ("neural", network.predict(unseen, _predict(propensity, regression, unseen))),
                    ("econml", _predict(boosted_propensity, boosted, unseen)),
                ):
                    found[name][:, rows] = fits.propensity, fits.if_treated, fits.if_untreated
        return {name: HeldOutFits(self._for_all_rows(own[0]), *own[1:]) for name, own in found.items()}

    def _for_all_rows(self, propensity: Vector) -> Vector:
        """Thinning may have spared a rare arm. With groups, the models are told each one's own share."""
        treated, learned = self._sample.treated, training_rows(self.splits)
        if len(learned) == len(treated) or self._sample.groups is not None:
            return propensity
        return expit(logit(propensity) + logit(treated.mean()) - logit(treated[learned].mean()))


def _predict(propensity: PropensityModel, outcome: OutcomeModel, context: Context) -> HeldOutFits:
    everyone = np.ones(len(context.units), dtype=bool)
    return HeldOutFits(
        propensity.predict(context), outcome.predict(context, everyone), outcome.predict(context, ~everyone)
    )
