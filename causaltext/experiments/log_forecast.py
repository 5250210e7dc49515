"""A forecast of which draft will win, learned from the test log."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from causaltext.base.arrays import Codes, Matrix, Vector
from causaltext.base.encoder import DEFAULT_ENCODER, MULTILINGUAL_ENCODER, Encoder, load_encoder
from causaltext.base.errors import InputError
from causaltext.base.scripts import has_unspaced
from causaltext.drafts.fit_ranker import term_columns
from causaltext.effects.groups import demean, group_means, recode
from causaltext.effects.learners.sparse_ridge import sparse_ridge
from causaltext.experiments.habits import traits_of
from causaltext.experiments.reading.counts import Experiment, stacked
from causaltext.features.language import Language, detect_language
from causaltext.run.ranker import Ranker, dense_columns

FEWEST_TESTS, MOST_TESTS, FEWEST_WORDS, FOLDS = 60, 1500, 3, 5
PENALTY, TRUE_VARIANCE = 60.0, 0.06  # the second is of rivals' log odds
HABIT_SCALE, LENGTH_SCALE = 0.3, 0.6  # beside blocks whose rows have length 1
# In standard errors of the held-out slope: from which the encoder is worth loading, and the forecast using.
PROMISING, SKILLED = 1.0, 2.0


def are_drafts(texts: Sequence[str]) -> bool:
    """Unlike the names "A" and "Variant B", of which no forecast can be made."""
    return all(
        len(text.split()) >= FEWEST_WORDS or (len(text) > 7 and bool(has_unspaced(text))) for text in texts
    )


@dataclass(frozen=True)
class LogForecast:
    ranker: Ranker
    language: Language
    encoder: Encoder | None
    skill: float
    reach: float  # the largest lead over rivals that it has been tried on
    explained: float  # the variance among rivals that it foresaw in tests that it had not seen

    def __call__(self, texts: Sequence[str]) -> Vector:
        """In log odds, against the average of these rivals."""
        leads = demean(self.ranker.forecast(texts, _vectors(texts, self.language, self.encoder)), None)
        return leads * self.reach / max(np.abs(leads).max(), self.reach)


def learn_forecast(tests: Sequence[Experiment]) -> LogForecast | None:
    """From the latest tests. None unless it has shown skill on tests that it had not seen."""
    tests = [test for test in tests if are_drafts(test.texts) and test.hits.any()][-MOST_TESTS:]
    if len(tests) < FEWEST_TESTS:
        return None
    texts, (hits, shown, numbers) = [text for test in tests for text in test.texts], stacked(tests)
    rates = (group_means(hits, numbers) + 0.25) / (group_means(shown, numbers) + 0.5)
    gaps = demean(hits / shown, numbers) / (rates * (1 - rates))
    precision = 1 / (TRUE_VARIANCE + 1 / (shown * rates * (1 - rates)))
    (terms, columns), language = term_columns(texts), detect_language(texts)

    def fitted(encoder: Encoder | None) -> LogForecast:
        dense = dense_columns(texts, _vectors(texts, language, encoder))
        weights, held_out, skill = _fit(
            sparse.csr_array(sparse.hstack([columns, sparse.csr_array(dense)])), gaps, precision, numbers
        )
        reach = float(np.quantile(np.abs(held_out), 0.99))
        explained = float(held_out @ held_out / (len(texts) - len(tests)))
        table = pd.concat(
            [terms, pd.DataFrame({"block": "dense", "term": list(map(str, range(dense.shape[1])))})]
        )
        return LogForecast(
            Ranker(table.assign(weight=weights).reset_index(drop=True)),
            language,
            encoder,
            skill,
            reach,
            explained,
        )

    found = fitted(None)
    if found.skill >= PROMISING:
        name = DEFAULT_ENCODER if language.is_english else MULTILINGUAL_ENCODER
        with suppress(InputError):  # a send must not wait on a download that cannot happen
            found = fitted(load_encoder(name, "the log's forecast"))
    return found if found.skill >= SKILLED else None


def _vectors(texts: Sequence[str], language: Language, encoder: Encoder | None) -> Matrix:
    return np.column_stack(
        [
            *(HABIT_SCALE * trait.has for trait in traits_of(texts, None, language)),
            LENGTH_SCALE * np.log1p([len(text) for text in texts]),
            *([encoder.encode(texts)] if encoder else []),
        ]
    )


def _fit(
    columns: sparse.csr_array, gaps: Vector, precision: Vector, numbers: Codes
) -> tuple[Vector, Vector, float]:
    """Weights under which a forecast lead is as large as such leads really were; held-out leads; skill."""

    def weights(rows: np.ndarray) -> Vector:
        return sparse_ridge(
            columns[rows],
            gaps[rows],
            recode(numbers[rows]),
            PENALTY,
            precision=precision[rows],
            tolerance=1e-3,
        )

    held_out, folds = np.zeros(len(gaps)), numbers * FOLDS // (numbers.max() + 1)  # stretches of time
    for fold in range(FOLDS):
        held_out[folds == fold] = columns[folds == fold] @ weights(folds != fold)
    leads = demean(held_out, numbers)
    agreement = np.bincount(numbers, precision * leads * gaps)
    skill = agreement.sum() / (np.linalg.norm(agreement) or 1)
    slope = float(np.clip(agreement.sum() / (precision @ leads**2 or 1), 0, 2))
    return slope * weights(np.ones(len(gaps), dtype=bool)), slope * leads, float(skill)
