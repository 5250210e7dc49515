"""`analyze --like`: is news reported when, and only when, something has changed?

Each earlier run is a default analysis. The later one estimates only the question mark in full, to save time,
which changes no news but "Newly listed": every feature of the earlier run is still checked on the new texts.
"""

import sys
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy import stats

import causaltext
from analyses.over_time import MERIT, READERS, USUAL, headlines, steady, streaks
from analyses.study import UPWORTHY_KEYWORDS, cached, load, print_table, publish
from causaltext.analysis.hits import find_hits
from causaltext.analysis.result import Analysis
from causaltext.corpus.build import ESTIMABLE_ROWS
from causaltext.run.findings import Interval
from causaltext.run.news import CHANGES, News

PAGE, SEED = "next-month.md", 1
EARLIER, DRAWS = 300, 48  # sends, and newsletters
STRONG, MARGINAL = 0.02, 0.01  # a question mark's effect on the open rate; the second is found by luck
HIT, TINY_LIST = 0.12, 60  # a planted hit's lead, and the readers of a tiny send
PARTS, REDRAWS = 5, 40  # of Upworthy's tests, and of each part's clicks


@dataclass(frozen=True)
class Future:
    new: int
    kept: int = EARLIER  # of the earlier sends, in the later export
    question: float = 1  # its effect, as a multiple of the earlier one
    digit: float = 0  # its effect, where it had none
    level: float = 1  # multiplies every rate
    has_hit: bool = False

    @property
    def has_change(self) -> bool:
        return self.question != 1 or self.digit != 0


FUTURES = {
    "12 new, alone; one is a hit": Future(12, kept=0, has_hit=True),
    "12 new, alone": Future(12, kept=0),
    "60 new, with the old": Future(60),
    "300 new, alone": Future(300, kept=0),
    "150 new, rolling window, all rates halved": Future(150, kept=150, level=0.5),
    "Vanishes, 300 new": Future(300, question=0),
    "Reverses, 100 new": Future(100, question=-1),
    "Appears, 300 new": Future(300, digit=STRONG),
}


def one_newsletter(draw: int) -> pd.DataFrame:
    """Every third has a marginal effect, and every second has streaks in its opens and its habits."""
    rng, rows = np.random.default_rng([SEED, draw]), 2 * EARLIER
    effect, dates = (STRONG if draw % 3 else MARGINAL), pd.date_range("2021-01-04", periods=rows, freq="2D")
    shift, chance = (streaks if draw % 2 else steady)(dates, rng)
    asks = rng.random(rows) < chance
    subjects = np.empty(rows, dtype=object)
    for own, texts in zip((~asks, asks), headlines(), strict=True):
        subjects[own] = rng.choice(texts, own.sum(), replace=False)
    sends = pd.DataFrame({"date": dates, "subject": subjects})
    sends["delivered"] = READERS + np.cumsum(rng.integers(-20, 30, rows))
    has_digit = sends.subject.str.contains(r"\d").to_numpy()

    def opened(future: Future) -> pd.DataFrame:
        rates = USUAL + shift + future.question * effect * asks + future.digit * has_digit
        rates = future.level * (rates + rng.normal(0, MERIT, rows))
        rates[EARLIER + 5] += HIT * future.has_hit
        table = sends.copy()
        if future.new <= 12:
            table.loc[EARLIER + 2, "delivered"] = TINY_LIST
        return table.assign(opens=rng.binomial(table.delivered, rates))

    past = opened(Future(EARLIER))[:EARLIER]
    earlier, found = causaltext.analyze(past, text="subject", outcome="opens", per="delivered"), []
    for name, future in FUTURES.items():
        table = pd.concat([past[EARLIER - future.kept :], opened(future)[EARLIER : EARLIER + future.new]])
        news = news_of(table, earlier)
        hit = sends.subject[EARLIER + 5][:20] if future.has_hit else "\0"
        truth = future.level * future.question * effect
        found.append(
            {"future": name, "effect": effect, **_statuses(news, future), **_coverage(news, earlier, truth)}
            | {
                "found_hit": any(_is_same(text.text, hit) for text in news.hits or ()),
                "false_hit": any(not _is_same(text.text, hit) for text in news.hits or ()),
            }
        )
    return pd.DataFrame(found)


def news_of(table: pd.DataFrame, earlier: Analysis) -> News:
    features = ["question"] if len(table) >= ESTIMABLE_ROWS else []
    news: News = causaltext.analyze(table, like=earlier, features=features).run.news
    return news


def _is_same(cleaned: str, start: str) -> bool:
    return list(filter(str.isalnum, cleaned))[:8] == list(filter(str.isalnum, start))[:8]


def _statuses(news: News, future: Future) -> dict[str, object]:
    statuses = {development.feature: development.status for development in news.developments}
    changed = {"question"} if future.question != 1 else {"number", "list"} if future.digit else set()
    return {
        "question": statuses.get("question", ""),
        "number": statuses.get("number", ""),
        "false_change": any(status in CHANGES for name, status in statuses.items() if name not in changed),
    }


def _coverage(news: News, earlier: Analysis, truth: float) -> dict[str, float]:
    """Where the advice is the question mark alone, so that the truth is known."""
    is_alone = [feature.name for feature in earlier.spec.features] == ["question"]
    intervals = [payoff.found for payoff in news.payoffs if payoff.of == "findings" and is_alone]
    return {
        "was_advised": "question" in [feature.name for feature in earlier.spec.features],
        "covers": float(intervals[0].ci_low <= truth <= intervals[0].ci_high) if intervals else np.nan,
    }


def share(flags: pd.Series) -> str:
    flags = flags.dropna()
    return f"{int(flags.sum())} of {len(flags)}" if len(flags) else "none given"


def with_range(flags: pd.Series) -> str:
    flags = flags.dropna()
    low, high = stats.binomtest(int(flags.sum()), len(flags)).proportion_ci()
    return f"{share(flags)}: {flags.mean():.1%} ({low:.1%} to {high:.1%})"


def publish_newsletters(found: pd.DataFrame) -> None:
    same = found[[not FUTURES[name].has_change for name in found.future]]
    rows = [
        {
            "Later export": name,
            "A change reported": share(own.false_change),
            "“Held”": share(own.question[own.was_advised] == "held"),
            "Interval covers": share(own.covers),
            "An ordinary text named": share(own.false_hit),
        }
        for name, own in same.groupby("future", sort=False)
    ]
    print_table("no change", rows)
    judged, rows = same[[FUTURES[name].new > 12 for name in same.future]], []
    for name, own in found.drop(same.index).groupby("future", sort=False):
        is_new = bool(FUTURES[str(name)].digit)
        sizes = {STRONG: own} if is_new else dict(list(own[own.was_advised].groupby("effect"))[::-1])
        rows += [
            {
                "Change": str(name),
                "Effect": f"{100 * size:.0f} in 100",
                "Reported": share((some.number if is_new else some.question).isin(CHANGES)),
                "Wrongly “held”": "" if is_new else share(some.question == "held"),
                "Another change reported": share(some.false_change),
            }
            for size, some in sizes.items()
        ]
    publish("change", rows, PAGE)
    totals = {
        "A change is reported where there is none (60 or more new texts)": with_range(judged.false_change),
        "The interval for the advice covers the truth": with_range(found.covers),
        "An ordinary text is said to beat expectation (nothing changed)": with_range(same.false_hit),
        "A planted hit is named": with_range(found.found_hit[[FUTURES[n].has_hit for n in found.future]]),
    }
    publish("totals", [{"": what, "Reports (95% interval)": value} for what, value in totals.items()], PAGE)


def upworthy_parts(*, by_date: bool) -> list[pd.DataFrame]:
    """Whole tests, in equal parts."""
    table = load("upworthy.csv")
    starts = pd.to_datetime(table.date).groupby(table.test).min()
    order = starts.sort_values(kind="stable") if by_date else starts.sample(frac=1, random_state=SEED)
    return [table[table.test.isin(tests)] for tests in np.array_split(order.index.to_numpy(), PARTS)]


def upworthy_at_random(part: int) -> pd.DataFrame:
    """Nothing differs between random parts. Nor between rivals, once clicks are drawn at their joint rate."""
    parts = upworthy_parts(by_date=False)
    earlier = causaltext.analyze(parts.pop(part), **UPWORTHY_KEYWORDS)
    changes = [
        any(development.status in CHANGES for development in news_of(later, earlier).developments)
        for later in parts
    ]
    ledger, rng, hits = pd.DataFrame(earlier.run.design.ledger), np.random.default_rng([SEED, part]), []
    totals = ledger.groupby("group")[["events", "readers"]].transform("sum")
    for _ in range(REDRAWS):
        clicks = rng.binomial(ledger.readers.astype(int), totals.events / totals.readers) * 1.0
        drawn, is_new = (
            ledger.assign(events=clicks, level=clicks / ledger.readers),
            np.ones(len(ledger), bool),
        )
        hits.append(bool(find_hits(drawn, is_new, [""] * len(ledger), sign=1, among_rivals=True)))
    return pd.DataFrame({"changes": pd.Series(changes, dtype=float), "hits": pd.Series(hits, dtype=float)})


def upworthy_by_date() -> pd.DataFrame:
    """Each part's export holds it and the one before, and the first holds two."""
    parts, rows = upworthy_parts(by_date=True), []
    earlier = causaltext.analyze(pd.concat(parts[:2]), **UPWORTHY_KEYWORDS)
    for place in range(2, PARTS):
        earlier = causaltext.analyze(pd.concat(parts[place - 1 : place + 1]), like=earlier)
        news, dates = earlier.run.news, pd.to_datetime(parts[place].date)
        statuses = [development.status for development in news.developments]
        payoffs = {
            payoff.of: "{:+.3f} ({:+.3f} to {:+.3f}); expected {:+.3f}".format(
                *(100 * size for size in (*_figures(payoff.found), payoff.expected))
            )
            for payoff in news.payoffs
        }
        changed = [f"{own.feature} {own.status}" for own in news.developments if own.status in CHANGES]
        rows.append(
            {
                "New tests": f"{dates.min():%b %Y} to {dates.max():%b %Y}",
                "New texts": f"{news.new_rows:,}",
                "Held": str(statuses.count("held")),
                "Too few to tell": str(statuses.count("untold")),
                "Changed": ", ".join(changed) or "none",
                "The advice gained": payoffs.get("findings", "no advice"),
                "The bets gained": payoffs.get("bets", "no bets"),
            }
        )
    return pd.DataFrame(rows)


def _figures(interval: Interval) -> tuple[float, float, float]:
    return interval.estimate, interval.ci_low, interval.ci_high


def publish_upworthy() -> None:
    found = pd.concat(
        cached(f"next month upworthy {part}", partial(upworthy_at_random, part)) for part in range(PARTS)
    )
    row = {"A change reported": share(found.changes), "An equal rival named": share(found.hits)}
    print_table("upworthy at random", [row])
    print_table("upworthy by date", cached("next month by date", upworthy_by_date).to_dict("records"))


if __name__ == "__main__":
    draws = range(int(sys.argv[1]) if sys.argv[1:] else DRAWS)
    tables = (cached(f"next month {draw}", partial(one_newsletter, draw)) for draw in draws)
    publish_newsletters(pd.concat(tables, ignore_index=True))
    publish_upworthy()
