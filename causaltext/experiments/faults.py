"""Reasons to withhold a test's call, each in a sentence that says what to do."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.special import chdtrc, ndtri

from causaltext.base.arrays import Matrix
from causaltext.drafts.scored import excerpt
from causaltext.experiments.numerics.sequential import ALPHA, VariantPrior
from causaltext.experiments.numerics.strata import matched
from causaltext.experiments.reading.counts import Counts, Experiment
from causaltext.exports.direction import usual_direction

UNEVEN = 0.001  # the p-value below which a split is not the planned one
# Tracking is broken where a variant has at most this share of the hits that its rivals' rate would give it.
BROKEN_SHARE, LEAST_EXPECTED = 0.05, 15
RUNNING = (
    "The counts only ever grow, and the answer depends on why. If each row holds the total so far, add "
    "--rows running; if it holds that day's own counts, add --rows daily."
)


def quoted(text: str) -> str:
    return f"“{excerpt(text)}”"


def find_fault(test: Experiment, counts: Counts) -> str | None:
    """Why its variants cannot be compared."""
    test = test.playing
    if len(test.texts) < 2:
        return None
    return _never_met(test) or _broken_tracking(test, counts) or _wrong_split(test, counts)


def sound_tests(counts: Counts) -> list[Experiment]:
    """Those that can be learned from, without their strays."""
    tests = (test for test in counts.tests if len(test.texts) > 1 and not test.may_be_running)
    return [test.playing for test in tests if not find_fault(test, counts)]


def _never_met(test: Experiment) -> str | None:
    if len(test.batches) == 1:
        return None
    parts = connected_components((test.shown > 0).T @ (test.shown > 0), directed=False)[1]
    if not parts.any():
        return None
    return (
        f"{quoted(test.texts[0])} and {quoted(test.texts[int((parts != parts[0]).argmax())])} were never "
        "shown on the same day or in the same batch, so the day may explain any gap. If these are separate "
        "tests, name the column that tells them apart with --within."
    )


def _broken_tracking(test: Experiment, counts: Counts) -> str | None:
    hits = test.hits
    if test.squares is not None:  # as so many readers who spent a typical amount
        hits = hits * hits.sum() / max(test.squares.sum(), 1e-300)
    others, rivals = (own.sum(axis=1, keepdims=True) - own for own in (hits, test.shown))
    # What a variant should have had, at most as many as its rivals' rate rests on.
    expected = others * np.minimum(test.shown / np.maximum(rivals, 1), 1)
    whole = (hits * (rivals > 0)).sum(axis=0), expected.sum(axis=0), ""
    by_batch = zip(hits, expected, (f" in {excerpt(batch)}" for batch in test.batches), strict=True)
    for got, due, when in (whole, *by_batch):
        if (missing := (due >= LEAST_EXPECTED) & (got <= BROKEN_SHARE * due)).any():
            variant = int(missing.argmax())
            return (
                f"{quoted(test.texts[variant])} has {'next to no' if got[variant] else 'no'} "
                f"{counts.outcome}{when}, where its rivals have plenty. Wording seldom does that, and broken "
                "tracking does. Check its link and how it was counted."
            )
    return None


def _wrong_split(test: Experiment, counts: Counts) -> str | None:
    totals, shown = test.shown.sum(axis=0), test.shown
    if test.split is None and len(shown) > 1:
        if _is_uneven(shown, totals / totals.sum(), (len(shown) - 1) * (len(totals) - 1)):
            return None  # it was changed on the way, which comparing within batches allows for
        shown = totals[None]
    planned = np.full(len(totals), 1 / len(totals)) if test.split is None else test.split
    if not any(_is_uneven(own, planned, len(own) * (len(totals) - 1)) for own in (shown, totals[None])):
        return None
    said = f"The split of {counts.per} ({' / '.join(f'{share:.1%}' for share in totals / totals.sum())})"
    if test.split is not None:
        return (
            f"{said} is further from the planned one than chance "
            f"allows{', in some batch' if len(shown) > 1 else ''}, so the variants may not have reached "
            "like readers. Check how they were sent."
        )
    return (
        f"{said} is further from even than chance allows, so the variants may not have reached like readers "
        "at like times. If you planned that, give it with --split. If the leader went to the rest, give only "
        "the counts of the test itself. If the shares changed on the way, give a row for each day."
    )


def _is_uneven(shown: Matrix, shares: np.ndarray, freedom: int) -> bool:
    expected = shown.sum(axis=1, keepdims=True) * shares
    return bool(chdtrc(freedom, np.sum((shown - expected) ** 2 / expected)) < UNEVEN)


def guard_losses(test: Experiment, variant: int, rivals: Sequence[int], prior: VariantPrior) -> Iterator[str]:
    """A clause for each further outcome on which the variant clearly loses to one of `rivals`."""
    for name, hits in test.guards.items():
        sign = 1 if usual_direction(name) == "higher" else -1
        leads = sign * prior.lead(*matched(hits, test.shown, variant))[0]
        rival = min(rivals, key=lambda other: leads[other])
        if leads[rival] < ndtri(ALPHA / 2 / len(rivals)):
            own, other = (
                f"{hits[:, side].sum():,.0f} of {test.shown[:, side].sum():,.0f}" for side in (variant, rival)
            )
            yield f"clearly loses on {name} to {quoted(test.texts[rival])}: {own} against {other}"
