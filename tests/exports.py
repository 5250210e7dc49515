"""Tables shaped like the exports of real services, with invented numbers."""

import numpy as np
import pandas as pd

ROWS = 500
THINGS = "wok tent rake server bike loan map sofa piano garden budget camera river castle engine".split()


def titles(rng, rows=ROWS, words=4):
    return pd.Series([f"How the {' '.join(rng.choice(THINGS, words))} works" for _ in range(rows)])


def chinese(rng, rows=ROWS):
    words = (
        "如何 学习 今天 我们 城市 生活 旅行 美食 历史 科技 电影 音乐 分享 经验 为什么 中国 朋友 工作".split()
    )
    return pd.Series(["".join(rng.choice(words, rng.integers(4, 9))) for _ in range(rows)])


def noisy(rng, values, spread=0.5):
    return values * rng.lognormal(0, spread, len(values))


def days(rng, form="%Y-%m-%d"):
    return pd.Series(pd.date_range("2022-01-03", periods=ROWS, freq="31h")).dt.strftime(form)


def videos(rng):
    views = rng.lognormal(8, 1.3, ROWS).round()
    seconds = rng.integers(200, 520, ROWS)
    table = pd.DataFrame(
        {
            "Content": [f"v{rng.integers(10**9):x}_k" for _ in range(ROWS)],
            "Video title": titles(rng),
            "Video publish time": days(rng, "%b %d, %Y"),
            "Duration": [f"0:{each // 60:02d}:{each % 60:02d}" for each in seconds],
            "Subscribers": rng.poisson(noisy(rng, views / 300, 1.2)),
            "Views": views,
            "Watch time (hours)": noisy(rng, views / 30).round(4),
            "Average view duration": [f"0:0{rng.integers(1, 4)}:{rng.integers(60):02d}" for _ in range(ROWS)],
            "Estimated revenue (USD)": noisy(rng, views / 500, 1.5).round(3),
        }
    )
    return table.sort_values("Views", ascending=False)


def newsletter(rng):
    sent = (2000 + np.cumsum(rng.integers(-4, 14, ROWS))).astype(int)
    opens = rng.binomial(sent, rng.beta(12, 25, ROWS))
    return pd.DataFrame(
        {
            "Title": [f"Weekly letter number {row}" for row in range(ROWS)],
            "Subject": titles(rng),
            "Send Date": days(rng, "%b %d, %Y %I:%M %p"),
            "Total Recipients": sent,
            "Total Bounces": rng.poisson(6, ROWS),
            "Unique Opens": opens,
            "Open Rate": [f"{each:.2%}" for each in opens / sent],
            "Unique Clicks": rng.binomial(opens, 0.1),
            "Unsubscribes": rng.poisson(opens / 200),
        }
    )


def searches(rng):
    shown = rng.lognormal(7, 1.5, ROWS).round() + 20
    clicks = rng.binomial(shown.astype(int), rng.beta(1, 15, ROWS))
    return pd.DataFrame(
        {
            "Top queries": [" ".join(rng.choice(THINGS, rng.integers(2, 5))) for _ in range(ROWS)],
            "Clicks": clicks,
            "Impressions": shown,
            "CTR": [f"{each:.2%}" for each in clicks / shown],
            "Position": (1 + rng.gamma(2, 5, ROWS)).round(2),
        }
    )


def projects(rng):
    goal, backers = (
        rng.choice([500, 1000, 2500, 5000, 8000, 20000, 250000], ROWS),
        rng.lognormal(4, 1.4, ROWS).round(),
    )
    pledged, launched = noisy(rng, 60 * backers).round(2), pd.to_datetime(days(rng))
    return pd.DataFrame(
        {
            "name": titles(rng, words=3),
            "blurb": titles(rng, words=22),
            "notes": titles(rng).where(rng.random(ROWS) < 0.1),
            "category": rng.choice(["art", "games", "food"], ROWS),
            "goal": goal,
            "ended": launched + pd.to_timedelta(rng.integers(10, 60, ROWS), "D"),
            "launched": launched,
            "backers": backers,
            "pledged": pledged,
            "state": np.where(pledged >= goal, "funded", "missed"),
        }
    )


def posts(rng):
    account = rng.integers(25, size=ROWS)
    size = rng.lognormal(9, 1.5, 25).round()[account]
    likes = noisy(rng, size / 20).round()
    return pd.DataFrame(
        {
            "Caption": chinese(rng),
            "Account": [f"user_{each}x" for each in account],
            "Followers": size,
            "Likes": likes,
            "Saves": rng.poisson(noisy(rng, likes / 80)),
            "Profile visits": rng.poisson(noisy(rng, likes / 50, 2)),
        }
    )
