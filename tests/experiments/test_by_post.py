"""Tests by post, for readers who cannot be split."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from tiny import one_liners

from causaltext import InputError, analyze, decide, plan
from causaltext.experiments.numerics.paired import pairs_needed, pool_pairs

FIXTURE = Path(__file__).parent.parent / "fixtures" / "schedule_v1" / "schedule.csv"


def filled(file, results):
    table = pd.read_csv(file)
    table.assign(result=results(table)).to_csv(file, index=False)
    return file


def test_a_run_of_views_gets_a_schedule_that_decide_reads_as_it_is_filled_in(cli, tmp_path):
    rng, file = np.random.default_rng(0), tmp_path / "schedule.csv"
    posts = one_liners(60)[["text"]].assign(views=rng.lognormal(6, 0.3, 60).round())
    analyze(posts, text="text", outcome="views", features=["question"], out=tmp_path / "run")
    shown = cli("plan", tmp_path / "run", "--out", file)
    assert shown.status == 0 and shown.out.startswith("Let chance decide")
    assert 100 < plan(tmp_path / "run").record["posts"] < 300 < plan(by_post=True).record["posts"]
    assert "there are 0" in cli("decide", file).out
    filled(
        file,
        lambda table: (
            (rng.lognormal(6, 0.2, 40) * 1.1**table.post * np.where(table.version == "with", 2, 1))
            .round()
            .mask(table.post > 37)
        ),
    )
    found = decide(file)
    assert found.call.startswith("Pick the versions with") and found.pooled.tests[0] == 18
    assert found.pooled.lift_low[0] < 1 < found.pooled.lift_high[0]
    assert decide(file, better="lower").call.startswith("Pick the versions without")


def test_each_pair_has_both_versions_in_an_order_that_the_seed_draws():
    first, same, other = (pd.DataFrame(plan(posts=200, seed=seed).record["schedule"]) for seed in (0, 0, 1))
    assert (
        first.groupby("pair").version.nunique().eq(2).all() and 35 < (first.version[::2] == "with").sum() < 65
    )
    assert first.equals(same) and not first.equals(other)


def test_looks_after_every_pair_of_heavy_tailed_posts_seldom_give_a_false_winner_but_fool_the_interval():
    rng, found = np.random.default_rng(0), []
    for gaps in rng.standard_t(2, (150, 60)):
        looks = [pool_pairs(gaps[:count]) for count in range(3, 61, 2)]
        found.append(
            (any(look.is_clear for look in looks), any(look.ci_low * look.ci_high > 0 for look in looks))
        )
    ours, plain = np.mean(found, axis=0)
    assert ours <= 0.05 < 0.15 < plain


def test_the_planned_number_of_pairs_has_its_power_and_half_of_it_has_not():
    rng, pairs = np.random.default_rng(0), pairs_needed(0.3, 0.5)
    full, half = (
        np.mean([pool_pairs(rng.normal(np.log(1.3), 0.5 * 2**0.5, count)).is_clear for _ in range(500)])
        for count in (pairs, pairs // 2)
    )
    assert full == pytest.approx(0.8, abs=0.06) and half < 0.5


def test_a_schedule_of_format_1_opens_whole():
    found = decide(FIXTURE)
    assert found.table.clicks.tolist() == [1200, 1690] and found.pooled.feature[0] == "question"
    assert "do not count yet: 1" in repr(found)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (",without,", ",with,", "same version twice"),
        (",without,", ",skipped,", "as it was drawn"),
        (",300,", ",many,", "not a number"),
    ],
)
def test_a_schedule_that_was_changed_is_refused_by_name(tmp_path, old, new, message):
    (file := tmp_path / "schedule.csv").write_text(FIXTURE.read_text("utf-8").replace(old, new, 1), "utf-8")
    with pytest.raises(InputError, match=message):
        decide(file)
