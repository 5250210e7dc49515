"""The test log: what it keeps, and what `plan` and `decide` learn from it."""

import json
import os
import random
import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from tiny import one_liners

from causaltext import InputError, decide, plan

FIXTURE = Path(__file__).parent.parent / "fixtures" / "log_v1" / "tests.csv"
COLUMNS = {"text": "text", "outcome": "clicks", "per": "shown", "within": "test"}
ARMS = {"Is soup good?": "30/1000", "Soup is good": "45/1000"}


@pytest.fixture
def log(tmp_path):
    return tmp_path / "tests.csv"


def cells(log):
    return pd.read_csv(log, dtype=str, keep_default_na=False)


def sends(count, rng, *, lift=0.0, spread=0.0, each=500, rate=0.03):
    """Tests of a question mark, with their true rates."""
    texts = one_liners(2000).text.str[:-1].drop_duplicates()[:count]
    rates = expit(logit(rate) + np.log1p([0, lift] * count) + rng.normal(0, spread, 2 * count))
    table = pd.DataFrame(
        {"test": np.arange(2 * count) // 2, "text": [text + mark for text in texts for mark in ("", "?")]}
    )
    return table.assign(clicks=rng.binomial(each, rates), shown=each), rates.reshape(-1, 2)


def test_a_test_is_kept_with_its_date_and_entering_it_again_updates_it(cli, log):
    arms = ("--arm", "A=3/800", "--arm", "B=2/200", "--split", "80/20", "--audience", "5,000")
    assert cli("decide", *arms, "--log", log, "--name", "First").status == 0
    decide(arms=ARMS, log=log, name="Second")
    again = decide(arms={"B": "9/400", "A": "7/1600"}, log=log, name="first ")
    assert again.call.startswith("If you") and "holds 2 tests" in repr(again)
    kept = cells(log)
    assert kept.test.tolist() == ["First"] * 2 + ["Second"] * 2 and kept.clicks.tolist() == [
        "9",
        "7",
        "30",
        "45",
    ]
    assert set(kept.date) == {date.today().isoformat()} and kept.audience[0] == "5000"
    read = [json.loads(line) for line in cli("decide", log, "--within", "test", "--json").out.splitlines()]
    assert [(row["test"], row["shown"], row["call"]) for row in read[:2]] == [
        ("First", 400, "open"),
        ("First", 1600, "open"),
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"arms": {"Tea": "1/10", "Soup is good": "2/10"}, "name": "soup"}, "would be lost"),
        ({"arms": ARMS, "name": "other", "outcome": "opens"}, "another log"),
        ({"arms": {"Is soup good?": "1/10", "Rice is good": "2/10"}, "name": "soup"}, "would be lost"),
        ({"arms": ARMS}, "--name"),
        ({"arms": ARMS, "name": "other", "audience": 100}, "--audience"),
    ],
)
def test_an_entry_that_would_lose_or_mix_counts_is_refused_and_changes_nothing(log, options, message):
    decide(arms=ARMS, log=log, name="soup")
    before = log.read_bytes()
    with pytest.raises(InputError, match=message):
        decide(log=log, **options)
    assert log.read_bytes() == before


def test_another_day_or_another_table_with_the_same_names_replaces_no_test(log):
    day = pd.DataFrame({"text": list("AB"), "clicks": [100, 130], "shown": 5000, "test": 1})
    decide(day.assign(date="2025-03-01"), **COLUMNS, log=log)
    with pytest.raises(InputError, match="2025-03-01"):
        decide(day.assign(date="2025-03-02", clicks=[125, 140]), **COLUMNS, log=log)
    with pytest.raises(InputError, match="would be lost"):
        decide(pd.concat([day.assign(clicks=[90, 200]), day.assign(test=2)]), **COLUMNS, log=log)
    assert (
        "had 100 of 5,000 and 130 of 5,000"
        in decide(arms={"A": "10/5000", "B": "13/5000"}, log=log, name="1").warnings[0]
    )


def test_an_update_keeps_the_guards_and_through_a_mended_slip_the_users_notes(log):
    table = pd.DataFrame(
        {"text": ["Calm soup", "Loud sopu"], "clicks": [500, 700], "shown": 2000, "replies": [60, 2]}
    )
    decide(table, text="text", outcome=["clicks", "replies"], per="shown", log=log, name="soup")
    again = decide(arms={"Loud sopu": (720, 2000), "Calm soup": (520, 2000)}, log=log, name="soup")
    assert "loses on replies" in again.call and again.call == decide(log).call
    cells(log).assign(notes=["loud", "calm"]).to_csv(log, index=False)
    decide(arms={"Calm soup": (520, 2000), "Loud soup": (720, 2000)}, log=log, name="soup")
    assert cells(log).notes.tolist() == ["calm", "loud"] and cells(log)["guard: replies"].tolist() == [
        "60",
        "2",
    ]


def test_a_habit_that_the_log_has_settled_outweighs_one_click(log):
    decide(sends(30, np.random.default_rng(0), lift=-0.35, each=2000)[0], **COLUMNS, log=log)
    arms = {"Rain is coming": "9/300", "Rain is coming?": "10/300"}
    assert "take “Rain is coming”" in decide(arms=arms, log=log, name="rain").call
    assert "take “Rain is coming?”" in decide(arms=arms).call


def test_a_file_that_is_no_log_or_a_newer_one_is_left_alone(log):
    for content, message in (
        ("title,views\nA,3\n", "no test log"),
        (FIXTURE.read_text("utf-8").replace("\n1,", "\n2,"), "Upgrade"),
    ):
        log.write_text(content, "utf-8")
        with pytest.raises(InputError, match=message):
            decide(arms=ARMS, log=log, name="soup")
        assert log.read_text("utf-8") == content


def test_a_failed_write_leaves_the_log_whole(log, monkeypatch):
    decide(arms=ARMS, log=log, name="soup")
    before = log.read_bytes()

    def crash(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(os, "replace", crash)
    with pytest.raises(KeyboardInterrupt):
        decide(arms=ARMS, log=log, name="tea")
    assert log.read_bytes() == before and list(log.parent.iterdir()) == [log]


def test_writers_at_the_same_time_lose_no_test(log):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda name: decide(arms={"A": "1/50", "B": "2/50"}, log=log, name=name), "abcdefgh"))
    assert sorted(cells(log).test) == sorted("abcdefgh" * 2)


def test_any_text_comes_back_as_typed_and_is_no_formula(log):
    rng, typed = random.Random(0), {}
    pieces = [
        "=",
        "+",
        "-",
        "@",
        '"',
        ",",
        ";",
        "\t",
        "\n",
        " ",
        "é",
        "🙂",
        "NA",
        "007",
        "Total",
        "#",
        "x",
        "1,5",
    ]
    for number in range(12):
        texts = {"".join(rng.choices(pieces, k=rng.randint(1, 4))).strip() for _ in range(4)} - {""}
        typed[name := f"{rng.choice(['=', '00', '-'])}{number}"] = sorted(texts | {"a", "b"})
        decide(arms=dict.fromkeys(typed[name], (5, 100)), log=log, name=name)
    assert decide(log).table.groupby("test").text.agg(list).to_dict() == typed
    assert not cells(log).map(lambda cell: cell.startswith(tuple("=+-@"))).any(axis=None)


def test_a_log_that_a_spreadsheet_saved_again_reads_the_same_and_keeps_the_users_notes(log):
    shutil.copy(FIXTURE, log)
    before = decide(log).records
    cells(log).assign(notes="mine").to_csv(log, sep=";", index=False, lineterminator="\r\n")
    assert decide(log).records == before
    decide(arms={"Is soup good for you?": "150/600", "Soup is good for you": "170/600"}, log=log, name="Soup")
    assert set(cells(log).notes) == {"mine"} and decide(log).records[2:] == before[2:]


def test_a_log_of_format_1_opens_whole():
    found = decide(FIXTURE).table
    assert found.groupby("test", sort=False).call.first().to_dict() == {
        "Soup": "open",
        "=Tea": "behind",
        "Rice": "withheld",
    }
    assert found.clicks.tolist() == [130, 150, 4100, 1950, 3000, 3600] and found.text[2] == "+1 for tea 🙂"
    assert plan(log=FIXTURE).record["audience"] == 5000


def test_with_no_history_a_log_gives_the_rate_settles_a_habit_and_moves_on_to_the_next(log):
    assert plan(log=log, rate="3%", audience=5000).record["next_habit"]["feature"] == "question"
    decide(sends(40, np.random.default_rng(0), lift=0.5, each=2000)[0], **COLUMNS, log=log, audience=9000)
    found = plan(log=log)
    assert found.record["audience"] == 9000 and 0.03 < found.record["rate"] < 0.045
    assert "a question mark: it helps" in repr(found) and found.record["next_habit"]["feature"] == "number"


@pytest.mark.parametrize("spread", [0, 0.3])
def test_the_gain_so_far_is_near_the_true_one_where_the_leaders_own_counts_flatter(log, spread):
    table, rates = sends(300, np.random.default_rng(0), spread=spread)
    decide(table.assign(text=["A", "B"] * 300), **COLUMNS, log=log, audience=5000)
    counts, gained = table.clicks.to_numpy().reshape(-1, 2), plan(log=log).record["gained"]
    true = 4000 * np.sum(rates[np.arange(300), counts.argmax(axis=1)] - rates.mean(axis=1))
    flattered = 4000 * np.sum(counts.max(axis=1) - counts.mean(axis=1)) / 500
    assert gained["extra_low"] < true < gained["extra_high"] < flattered
    assert abs(gained["extra"] - true) < (flattered - true) / 3


def test_a_log_learns_a_forecast_only_if_wording_predicts_the_winner(tmp_path, monkeypatch):
    def offline(*_):
        raise InputError("no model")

    monkeypatch.setattr("causaltext.experiments.log_forecast.load_encoder", offline)
    drafts = ["Nobody knows this soup", "Nobody knows this soup?"]
    for lift in (0, 0.4):
        table = sends(70, np.random.default_rng(1), lift=lift, spread=0.1, each=1500)[0]
        decide(table, **COLUMNS, log=(log := tmp_path / f"{lift}.csv"))
        forecast = plan(log=log, audience=5000, drafts=drafts).record["forecast"]
        level = decide(arms=dict.fromkeys(drafts, (5, 200)), log=log, name="new").records[1]
        assert (forecast is None) == (level["probability_best"] == 0.5) == (lift == 0)
    assert forecast[1] - forecast[0] == pytest.approx(0.33, abs=0.1) and level["probability_best"] > 0.8
    assert level["call"] == "open"
