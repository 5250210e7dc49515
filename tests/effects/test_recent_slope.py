import numpy as np

from causaltext.effects.recent_slope import recent_slope


def slope(seed, *, new, adjusted=True):
    """The effect is 1 among 300 older rows, and 0 among the new ones."""
    rng, rows = np.random.default_rng(seed), 300 + new
    covariates, is_new, peers = rng.normal(size=(rows, 60)), np.arange(rows) >= 300, np.arange(rows) // 5
    treated = (rng.random(rows) < 0.3 + 0.15 * covariates[:, 0]) * 1.0
    outcome = 2 * covariates[:, 0] + treated * ~is_new + rng.normal(size=rows)
    held = covariates if adjusted else covariates[:, :0]
    return recent_slope(outcome, treated, held, is_new=is_new, peers=peers, clusters=peers)


def test_intervals_cover_the_new_rows_own_effect_with_as_many_covariates_as_new_rows():
    def coverage(**options):
        found = filter(None, (slope(seed, new=70, **options) for seed in range(200)))
        return np.mean([estimate.ci_low < 0 < estimate.ci_high for estimate in found])

    assert 0.91 <= coverage() <= 0.99
    assert coverage(adjusted=False) < 0.7


def test_a_handful_of_new_rows_gives_no_slope():
    assert slope(0, new=15) is None and slope(0, new=100) is not None
