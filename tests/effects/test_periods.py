import numpy as np
import pytest

from causaltext.effects.expected_levels import expected_levels
from causaltext.effects.groups import count_distinct, demean, is_nested
from causaltext.effects.periods import assign_periods, with_streaks

DAYS, ONE = np.arange(300.0), np.zeros(300, dtype=int)


def slope(outcome, treated, periods):
    gaps = demean(treated, periods)
    return gaps @ outcome / (gaps @ gaps)


@pytest.mark.parametrize("seed", range(5))
def test_no_period_spans_a_jump_or_two_audiences(seed):
    rng = np.random.default_rng(seed)
    after, strata = (rng.integers(50, 250) < DAYS).astype(int), rng.integers(2, size=300)
    periods = assign_periods(DAYS, strata, 8 * after + rng.normal(size=300), [], seed=0)
    assert is_nested(periods, strata) and is_nested(periods, after) and count_distinct(periods) > 50


def test_a_habit_that_comes_in_runs_keeps_its_whole_effect():
    told, untold = [], []
    for rng in map(np.random.default_rng, range(40)):
        treated = np.repeat(rng.integers(2, size=43), 7)[:300] * 1.0
        outcome = 3 * treated + rng.normal(size=300)
        for found, known in ((told, [treated[:, None]]), (untold, [])):
            found.append(slope(outcome, treated, assign_periods(DAYS, ONE, outcome, known, seed=0)))
    assert abs(np.mean(told) - 3) < 0.2 and np.nanmean(untold) < 2.5


def test_a_file_sorted_by_its_results_gives_no_sorted_periods():
    outcome = np.sort(np.random.default_rng(0).normal(size=300))
    periods = assign_periods(np.zeros(300), ONE, outcome, [], seed=0)
    assert demean(outcome, periods).std() > 0.8


def test_texts_without_a_date_are_compared_with_none():
    days = np.where(DAYS % 9 == 0, np.nan, DAYS)
    periods = assign_periods(days, ONE, np.random.default_rng(0).normal(size=300), [], seed=0)
    assert ((np.bincount(periods)[periods] == 1) == np.isnan(days)).all()


def test_periods_become_clusters_unless_other_clusters_tie_them_together():
    periods, authors = np.arange(300) // 5, np.arange(300) % 7
    assert count_distinct(with_streaks(np.arange(300), periods)) == 60
    assert (with_streaks(authors, periods) == authors).all()
    on_two_lists = np.arange(300) % 150
    assert (with_streaks(on_two_lists, periods) == on_two_lists).all()


def test_expected_levels_follow_time_and_audience_but_not_one_hit():
    rng = np.random.default_rng(0)
    paid = rng.choice([-1.0, 1.0], 80)
    level = 6 * np.sin(DAYS[:80] / 12) + 4 * paid
    outcome = level + rng.normal(size=80) + 30 * (DAYS[:80] == 40)
    errors = np.abs(expected_levels(outcome, DAYS[:80], [paid[:, None]])[0] - level)
    assert np.median(errors) < 0.8 and errors[37:44].max() < 2.5
    assert np.median(np.abs(expected_levels(outcome, None, [])[0] - level)) > 3
