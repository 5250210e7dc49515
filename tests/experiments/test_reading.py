"""Tables of results as people keep them: by day, by reader, with amounts."""

import numpy as np
import pandas as pd
import pytest

from causaltext import InputError, decide

COLUMNS = {"text": "text", "outcome": "clicks", "per": "shown"}
# B leads on both days, and A in the totals, since A had most of the better day.
DAYS = pd.DataFrame(
    {
        "day": ["2025-03-03"] * 2 + ["2025-03-04"] * 2,
        "text": list("ABAB"),
        "clicks": [4000, 700, 100, 1250],
        "shown": [40_000, 5000, 5000, 40_000],
    }
)


@pytest.mark.parametrize("days", [DAYS.day, [1, 1, 2, 2], ["Mon", "Mon", "Tue", "Tue"]])
def test_daily_rows_are_compared_within_days_without_being_told(days):
    found = decide(DAYS.assign(day=days), **COLUMNS)
    assert list(found.table.call) == ["behind", "winner"] and 0.3 < found.records[1]["lift"] < 0.55
    assert found.records[1]["rate"] > found.records[0]["rate"]
    assert found.records[1] == pytest.approx(decide(DAYS, **COLUMNS, batch="day").records[1])
    assert DAYS.groupby("text").clicks.sum().idxmax() == "A"


def test_a_changed_split_makes_no_winner_of_variants_that_are_alike():
    found = decide(DAYS.assign(clicks=[4000, 500, 100, 800]), **COLUMNS)
    assert "winner" not in set(found.table.call) and abs(found.records[1]["lift"]) < 0.02


def test_days_with_a_steady_split_give_what_their_totals_do_and_are_still_held_to_the_plan():
    steady = DAYS.assign(clicks=[100, 150, 110, 160], shown=5000)
    by_day, added = decide(steady, **COLUMNS), decide(arms={"A": "210/10000", "B": "310/10000"})
    assert by_day.records[1] == pytest.approx(added.records[1], abs=0.002)
    assert decide(steady.assign(shown=[5000, 6000] * 2), **COLUMNS).call.startswith("No call. The split")


def test_repeated_rows_with_nothing_to_tell_them_apart_are_refused():
    with pytest.raises(InputError, match="adding them up can reverse"):
        decide(DAYS.drop(columns="day"), **COLUMNS)


def test_variants_of_different_days_are_no_rivals():
    assert "never shown on the same day" in decide(DAYS.iloc[[0, 3]], **COLUMNS).call
    sends = decide(DAYS.assign(text=list("ABCD"), shown=40_000), **COLUMNS)
    assert list(sends.table.test) == list(DAYS.day) and sends.call.startswith("2 tests")


def by_day(*days):
    dates = pd.date_range("2025-03-01", periods=len(days)).repeat(2)
    rows = [(text, clicks, day[2]) for day in days for text, clicks in zip("AB", day, strict=False)]
    return pd.DataFrame(rows, columns=["text", "clicks", "shown"]).assign(date=dates)


def test_running_totals_give_what_the_days_own_counts_do():
    daily = by_day((40, 50, 2000), (45, 41, 2000), (38, 52, 2000), (44, 49, 2000))
    totals = daily.assign(**daily.groupby("text")[["clicks", "shown"]].cumsum())
    assert decide(totals, **COLUMNS, rows="running").records == decide(daily, **COLUMNS).records
    assert decide(totals[::-1], **COLUMNS, rows="running").table.shown.tolist() == [8000, 8000]


@pytest.mark.parametrize("shown", [[10_000, 10_500, 10_700, 10_750, 10_760], [10_000] * 5])
def test_counts_that_only_grow_make_no_winner_until_the_user_says_why(shown, tmp_path):
    table = by_day(*zip([200, 210, 214, 215, 215], [240, 252, 257, 258, 258], shown, strict=True))
    assert "--rows running" in decide(table, **COLUMNS).call
    assert decide(table, **COLUMNS, rows="daily").call.startswith("Pick")
    assert decide(table, **COLUMNS, rows="running").table.clicks.tolist() == [215, 258]
    with pytest.raises(InputError, match="--rows running"):
        decide(table, **COLUMNS, log=tmp_path / "log.csv", name="first")


def test_traffic_that_fades_or_grows_is_added_up_in_any_order_of_the_rows():
    days = [(200, 300, 10_000), (120, 170, 6000), (70, 110, 3500), (40, 65, 2000)]
    for table in (by_day(*days), by_day(*days)[::-1], by_day(*days[::-1])):
        found = decide(table, **COLUMNS)
        assert found.call.startswith("Pick “B”") and found.table.shown.tolist() == [21_500] * 2


@pytest.mark.parametrize("extra", [("", 300, 10_000), ("Total: Account", 900, 40_000), ("C", 0, 0)])
def test_an_ad_platforms_totals_and_rows_that_nobody_saw_are_left_out(extra):
    table = pd.DataFrame([extra, ("A", 100, 5000), ("B", 200, 5000)], columns=["text", "clicks", "shown"])
    found = decide(table, **COLUMNS)
    assert list(found.table.call) == ["behind", "winner"] and "Left out" in found.warnings[0]


def test_columns_that_only_sound_like_a_second_outcome_guard_nothing():
    table = pd.DataFrame({"text": list("AB"), "opens": [500, 700], "sent": 2000, "Unique Clicks": [50, 52]})
    others = {"Total Clicks": [190, 60], "Did not click": [1000, 1950], "Sort order": [30, 1]}
    assert decide(table.assign(**others), text="text", outcome="opens", per="sent").call.startswith(
        "Pick “B”"
    )
    with pytest.raises(InputError, match="Use 'Unique Clicks'"):
        decide(table.assign(**others), text="text", outcome="Total Clicks", per="sent")


@pytest.mark.parametrize("words", [(0, 1), ("No", "Yes"), (False, True)])
def test_by_reader_a_yes_or_no_guards_and_a_date_that_is_a_result_is_no_batch(words):
    place = np.arange(2000) // 2
    opened = place < np.tile([200, 350], 1000)
    table = pd.DataFrame(
        {
            "text": list("AB") * 1000,
            "opened": opened,
            "First activity": np.where(opened, "2025-03-01", "2025-04-01"),
        }
    )
    assert decide(table, text="text", outcome="opened").call.startswith("Pick “B”")
    left = [words[gone] for gone in (place < np.tile([2, 60], 1000)).tolist()]
    assert (
        "loses on unsubscribed" in decide(table.assign(unsubscribed=left), text="text", outcome="opened").call
    )


def test_a_slip_of_case_on_one_day_is_mended_and_rivals_that_differ_in_case_stay_apart():
    assert decide(DAYS.assign(text=list("ABAb")), **COLUMNS).table.shown.tolist() == [45_000] * 2
    assert len(decide(DAYS.assign(text=["Big", "BIG"] * 2), **COLUMNS).records) == 2


@pytest.mark.parametrize(
    "cells", [["1,339", "1,454"], ["1.339", "1.454"], ["1 339", "1454"], ["1,339.00", "1454.0"]]
)
def test_a_mark_in_a_count_groups_thousands(cells):
    table = pd.DataFrame({"text": list("AB"), "clicks": cells, "shown": ["5,209", "5,201"]})
    assert decide(table, **COLUMNS).table.clicks.tolist() == [1339, 1454]


@pytest.mark.parametrize(
    ("name", "cells", "message"),
    [
        ("clicks", ["11K", "12K"], "rounded"),
        ("clicks", ["1.2E+04", "12000"], "rounded"),
        ("result", ["1:08:40", "1:19:50"], "an amount"),
        ("result", ["$4,120", "$4,790"], "an amount"),
        ("result", [4120.5, 4790.25], "an amount"),
        ("Total revenue", [4120, 4790], "an amount"),
        ("watchTime", [4120, 4790], "an amount"),
        ("Minutes viewed", [4120, 4790], "an amount"),
        ("CTR", [3, 4], "a rate"),
    ],
)
def test_a_total_that_counts_no_readers_is_refused_with_the_reason(name, cells, message):
    with pytest.raises(InputError, match=message):
        decide(
            pd.DataFrame({"text": list("AB"), name: cells, "shown": 20_000}), **COLUMNS | {"outcome": name}
        )


def spending(rng, lift, sizes=(2000, 2000)):
    """Few readers buy, and a few of those spend a great deal."""
    parts = (
        rng.lognormal(3, 1.2, size) * (rng.random(size) < 0.1 * gain)
        for size, gain in zip(sizes, (1, 1 + lift), strict=True)
    )
    return pd.DataFrame(
        {"text": np.repeat(list("AB"), sizes), "revenue": np.concatenate(list(parts)).round(2)}
    )


def test_a_row_for_each_reader_finds_a_real_gain_in_revenue_and_no_false_one():
    rng = np.random.default_rng(0)
    alike, apart = (
        [decide(spending(rng, lift), text="text", outcome="revenue") for _ in range(count)]
        for lift, count in ((0, 25), (1.5, 5))
    )
    assert sum(found.call.startswith("Pick") for found in alike) <= 1
    assert all(found.call.startswith("Pick “B”") for found in apart)
    first = apart[0].records[0]
    assert first["rate_low"] < first["rate"] == pytest.approx(first["clicks"] / 2000)


def test_one_big_spender_makes_no_winner():
    table = spending(np.random.default_rng(0), 0, (3600, 400))
    table.loc[3999, "revenue"] = 50_000
    assert decide(table, text="text", outcome="revenue", split="90/10").records[1]["call"] == "open"


def test_a_yes_or_no_for_each_reader_gives_what_its_counts_do():
    table = pd.DataFrame(
        {"text": np.repeat(list("AB"), 500), "clicked": ["yes"] * 20 + ["no"] * 930 + ["yes"] * 50}
    )
    assert (
        decide(table, text="text", outcome="clicked").records
        == decide(arms={"A": "20/500", "B": "50/500"}).records
    )


def test_totals_without_their_audience_and_readers_with_several_rows_are_refused():
    with pytest.raises(InputError, match="--per, such as 'shown'"):
        decide(DAYS, text="text", outcome="clicks")
    orders = spending(np.random.default_rng(0), 0, (200, 200)).assign(user_id=np.arange(400) // 2)
    with pytest.raises(InputError, match="one row"):
        decide(orders, text="text", outcome="revenue")
