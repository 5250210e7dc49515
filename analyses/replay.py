"""Upworthy's tests again, in order of date, on a small list: what `plan` says and what it earns."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial

import numpy as np
import pandas as pd

import causaltext
from analyses.study import CACHE, UPWORTHY_KEYWORDS, cached, load, print_table, publish
from causaltext.effects.groups import demean
from causaltext.experiments.earnings import earnings
from causaltext.experiments.experience import Experience
from causaltext.experiments.numerics.calls import call_test
from causaltext.experiments.numerics.slices import best_slice
from causaltext.experiments.reading.counts import Experiment
from causaltext.run.opening import open_run
from causaltext.run.run import Run

PAGE = "testing.md"
AUDIENCES, RATE, DRAWS = (5_000, 20_000), 0.013, 8
MOST_USED = 0.8  # of a headline's real readers, so that some are left to judge on


@cache
def upworthy() -> pd.DataFrame:
    """Those with a rival. `late` marks the later half of the tests."""
    table = (
        load("upworthy.csv").astype({"clicks": int, "impressions": int}).sort_values("date", kind="stable")
    )
    table["group"] = table.groupby(["test", "image"], sort=False).ngroup()
    table = table[table.groupby("group").clicks.transform("size") > 1]
    months = table.date.str[:7]
    return table.assign(month=months, late=months >= months.iloc[len(table) // 2])


def early_run(*, within: bool) -> Run:
    """Of the earlier half: as tests, or as a plain history with one headline for each story."""
    if not (folder := CACHE / "replay" / f"run_{within}").exists():
        table = upworthy()[~upworthy().late]
        if not within:
            table = table.sample(frac=1, random_state=0).drop_duplicates("test").sort_values("date")
        columns = UPWORTHY_KEYWORDS if within else UPWORTHY_KEYWORDS | {"within": (), "adjust": ["date"]}
        kept = ["headline", "clicks", "impressions", *(["test", "image"] if within else ["date"])]
        causaltext.analyze(table[kept], **columns, features=["question"], meaning=True, out=folder)
    return open_run(folder)


def replay(audience: int, way: str) -> pd.DataFrame:
    """A row for each test, in clicks per reader. What is learned from the log is renewed each month."""
    table, rng = upworthy(), np.random.default_rng(0)
    run = early_run(within=way == "run") if way in ("run", "history") else None
    log: list[Experiment] = []
    rows = []
    slice_for = cache(lambda count: best_slice(RATE, audience, count, Experience().spread(RATE)))
    for _, month in (table[table.late] if run else table).groupby("month"):
        past = Experience(run, list(log) if way == "log" else ())
        rate = past.rate or RATE
        spread = past.spread(rate)
        for _, test in month.groupby("group"):
            texts, hits, shown = list(test.headline), test.clicks.to_numpy(), test.impressions.to_numpy()
            forecast = past.forecast(texts, rate)
            planned = (
                slice_for(len(texts))
                if way in ("fifth", "plan")
                else best_slice(rate, audience, len(texts), spread, forecast=forecast)
            )
            if way == "fifth":
                planned = replace(planned, each=audience // 5 // len(texts), gain=np.nan)
            tested, usual = planned.tested, float(np.mean(hits / shown))
            hits, shown = hits[tested], shown[tested]
            each = np.full(len(tested), min(planned.each, int(MOST_USED * shown.min())))
            leads = None if forecast is None else forecast[tested]
            prior, earned = past.prior_beside(leads, rate), []
            for _ in range(DRAWS):
                seen = rng.hypergeometric(hits, shown - hits, each)
                leader = call_test(seen * 1.0, each * 1.0, prior, forecast=leads, looks_ahead=False).leader
                later = (hits - seen)[leader] / (shown - each)[leader]
                earned.append((each @ (hits / shown) + (audience - each.sum()) * later) / audience)
            kept = [texts[variant] for variant in tested]
            log.append(Experiment("", kept, seen[None] * 1.0, each[None] * 1.0, tested, audience=audience))
            rows.append(
                (
                    test.late.iloc[0],
                    usual,
                    np.mean(earned),
                    planned.gain,
                    each.sum() / audience,
                    forecast is not None,
                )
            )
    found = pd.DataFrame(rows, columns=["late", "usual", "earned", "stated", "slice", "has_forecast"])
    gained = earnings(log, Experience(None, log).spread(RATE), None, 1) or {}
    return found.assign(**{key: gained[key] for key in ("share", "share_low", "share_high")})


def gain(rows: pd.DataFrame) -> str:
    share = rows.earned.sum() / rows.usual.sum()
    error = np.linalg.norm(rows.earned - share * rows.usual) / rows.usual.sum()
    return f"{share - 1:+.1%} ± {100 * error:.1f}"


def gains(found: dict[tuple[int, str], pd.DataFrame]) -> Iterator[dict[str, str]]:
    for label, way, late in (
        ("A fixed fifth", "fifth", False),
        ("`plan --rate 1.3%`", "plan", False),
        ("`plan --log`, from an empty log", "log", False),
        ("Later half: a fixed fifth", "fifth", True),
        ("Later half: `plan --rate 1.3%`", "plan", True),
        ("Later half: `plan --log`", "log", True),
        ("Later half: `plan RUN`, from the earlier half's tests", "run", True),
        ("Later half: `plan RUN`, from one headline of each earlier story", "history", True),
    ):
        row = {"Way": label}
        for audience in AUDIENCES:
            own = found[audience, way]
            own = own[own.late] if late else own
            stated = np.average(own.stated, weights=own.usual)
            row |= {
                f"{audience:,}: gain": gain(own),
                f"{audience:,}: stated": "" if way == "fifth" else f"{stated:+.1%}",
                f"{audience:,}: slice": f"{own.slice.mean():.0%}",
            }
        yield row


def slopes() -> Iterator[dict[str, str]]:
    """How much of a run's forecast lead the later rivals really had."""
    late = upworthy()[upworthy().late]
    groups = pd.factorize(late.group)[0]
    rates = (late.clicks / late.impressions).to_numpy()
    gaps = demean(rates, groups) / np.maximum(rates - demean(rates, groups), 1e-4)
    for within in (True, False):
        run = early_run(within=within)
        texts = list(late.headline)
        assert run.ranker and run.forecasting
        leads = demean(run.ranker.forecast(texts, run.forecasting.encoder.load().encode(texts)), groups)
        yield {
            "Learned on": "Tests" if within else "One headline of each story",
            "Slope": f"{leads @ gaps / (leads @ leads):.2f}",
        }


def main() -> None:
    found = {
        (audience, way): cached(f"replay {way} {audience}", partial(replay, audience, way))
        for way in ("fifth", "log", "plan", "run", "history")
        for audience in AUDIENCES
    }
    publish("replay", list(gains(found)), PAGE)
    earned = [
        {
            "Audience": f"{audience:,}",
            "`plan` reports": "{share:+.1%} ({share_low:+.1%} to {share_high:+.1%})".format(
                **found[audience, way].iloc[0]
            ),
            "Earned": gain(found[audience, way]),
            "Forecast": "from the log" if way == "log" else "none",
        }
        for way in ("plan", "log")
        for audience in AUDIENCES
    ]
    print_table("earned", earned)
    print_table("slopes", list(slopes()))


if __name__ == "__main__":
    main()
