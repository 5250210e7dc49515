"""What an analysed export says of the next test: its rate, its audience, and whether that can be split."""

import numpy as np
from threadpoolctl import threadpool_limits

from causaltext.base.arrays import Codes
from causaltext.corpus.audiences import MAILED
from causaltext.corpus.build import Corpus
from causaltext.corpus.column_kinds import name_words
from causaltext.corpus.outcome import RATE_WORDS
from causaltext.effects.groups import recode
from causaltext.experiments.numerics.fit_prior import fit_prior
from causaltext.experiments.numerics.slices import SendSpread
from causaltext.experiments.reading.count_columns import is_amount
from causaltext.report.units import OutcomeUnits
from causaltext.run.run import History, Run

MOST_OVER = 0.2  # of the rows may have more hits than readers, as when a mail is forwarded or opened twice
SPLIT_BY_SENDERS = {*MAILED, "subscriber", "impression", "impr", "shown"}


def history_of(corpus: Corpus, groups: Codes | None) -> History | None:
    """For an outcome that counts some of those who were shown the text. `groups` holds the rivals."""
    columns = corpus.columns
    if not columns.per or is_amount(columns.outcome):
        return None
    hits, shown = (corpus.rows.column(name).numbers().to_numpy() for name in (columns.outcome, columns.per))
    rows = hits <= shown
    if ((hits < 0) | (hits % 1 != 0)).any() or np.mean(~rows) > MOST_OVER or not 0 < hits.sum() < shown.sum():
        return None
    totals = shown if groups is None else np.bincount(groups, shown)[np.bincount(groups) > 1]
    rate, counts = (
        hits.sum() / shown.sum(),
        (hits[rows], shown[rows], None if groups is None else recode(groups[rows])),
    )
    with threadpool_limits(1):
        prior, spread = fit_prior(*counts), SendSpread.usual(rate).given(*counts)
    return History(
        rate=rate, audience=np.median(totals), spread=prior.spread, dispersion=prior.dispersion,
        send_spread=(spread.mean, spread.error),
    )  # fmt: skip


def rate_of(run: Run) -> float | None:
    """The share of readers who act, if the outcome is one: a ratio, a yes or no, or a ready-made rate."""
    spec, units = run.spec, OutcomeUnits(run.spec)
    name, level = spec.columns.outcome, units.level(run.average) / units.factor
    words = set(name_words(name))
    is_rate = not spec.columns.per and ("%" in name or not RATE_WORDS.isdisjoint(words))
    # Hardly any text is clicked by one in five who see it, so such a figure is 0.2%.
    if is_rate and (level >= 1 or ("%" in name and level > 0.2 and not words.isdisjoint({"click", "ctr"}))):
        level /= 100
    is_share = is_rate or spec.columns.per or spec.outcome.binary or run.histogram.high < 1
    return level if is_share and 0 < level < 1 and not is_amount(name) else None


def can_split(run: Run) -> bool:
    """Whether these look like mails, ads or past tests. A view on Medium or a podcast's play is neither."""
    columns = run.spec.columns
    words = {word for name in (columns.per or "", columns.text, columns.outcome) for word in name_words(name)}
    is_mail = not words.isdisjoint({"subject", "open"})
    return bool(is_mail or (run.history and (run.has_rivals or not SPLIT_BY_SENDERS.isdisjoint(words))))
