"""Differences between kinds of text, and interactions: how often one is false, and how often one is found."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
from joblib import parallel_config
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_predict
from threadpoolctl import threadpool_limits

from analyses.study import UPWORTHY, cached, load, prepared, publish
from causaltext.analysis.differences import choices, confirmed
from causaltext.analysis.estimate import is_searched
from causaltext.analysis.interactions import Pair, estimate_pair
from causaltext.analysis.prepare import Prepared
from causaltext.base.arrays import Mask, Vector
from causaltext.base.parallel import in_parallel
from causaltext.checks.planted_outcomes import plant
from causaltext.corpus.outcome import elasticities
from causaltext.corpus.roles import Columns
from causaltext.effects.estimators import Refitter
from causaltext.effects.inference.overlap import NotEstimableError
from causaltext.effects.modification import Residuals
from causaltext.run.design import TOPIC, Design

ROWS, DRAWS, PAGE = 2000, 4, "differences.md"
FEATURE, OTHER = "question", "number"
FORUMS = 2  # of Reddit, whose names the analysis is not told


def texts(corpus: str, draw: int) -> tuple[Prepared, Mask]:
    """And which rows are news, or from the first forum."""
    rng = np.random.default_rng(draw)
    if corpus == "Reddit":
        table = load("reddit_topics.parquet").drop_duplicates("title")
        forums = rng.permutation(table.forum.unique())[:FORUMS]
        table = table[table.forum.isin(forums)].sample(frac=1, random_state=draw)[:ROWS]
        found = prepared(table.assign(y=rng.normal(size=len(table))), Columns(text="title", outcome="y"))
        return found, (table.forum == forums[0]).to_numpy()
    table = load("upworthy.csv")
    if corpus == "Pairs":
        table = table.groupby(["test", "image"]).head(2)
    if corpus != "Headlines":
        table = table[table.groupby(["test", "image"]).headline.transform("size") > 1]
    table = table[
        table.test.isin(table.test.drop_duplicates().sample(frac=ROWS / len(table), random_state=draw))
    ]
    sections = {
        test: rng.choice(["news", "advice", "video"], p=[0.5, 0.3, 0.2]) for test in table.test.unique()
    }
    table = table.assign(section=table.test.map(sections))
    roles = {"adjust": ("section",)} | ({} if corpus != "Headlines" else {"within": (), "cluster": "test"})
    return prepared(table, UPWORTHY.model_copy(update=roles)), (table.section == "news").to_numpy()


def background(design: Design, rng: np.random.Generator, feature: str = FEATURE) -> Vector:
    """In standard deviations of the noise: confounding by topic, and some other habits' effects."""
    others = [name for name in design.treatments if name not in (feature, *design.related[feature])]
    return (
        plant(design, others, effect=0.3 * design.spread, confounding="linear", rng=rng).outcome
        / design.spread
    )


def constant(design: Design, news: Mask, rng: np.random.Generator) -> Design:
    return replace(design, outcome=background(design, rng) - 0.5 * design.treatments[FEATURE])


def _levels(design: Design, news: Mask, rng: np.random.Generator) -> Vector:
    """News gets four times as much, and a question costs two fifths everywhere."""
    return np.exp(0.5 * rng.normal(size=len(news)) + np.log(4) * news - 0.5 * design.treatments[FEATURE])


def proportional(design: Design, news: Mask, rng: np.random.Generator) -> Design:
    return replace(design, outcome=rng.poisson(20 * _levels(design, news, rng)).astype(float))


def small_counts(design: Design, news: Mask, rng: np.random.Generator) -> Design:
    counts = rng.poisson(0.5 * _levels(design, news, rng)).astype(float)
    return replace(design, outcome=np.log1p(counts), elasticities=elasticities(counts, is_rate=False))


@dataclass(frozen=True)
class World:
    corpus: str
    runs: int  # for each draw of texts
    design: Callable[[Design, Mask, np.random.Generator], Design] | None = None  # with no difference
    gap: float = 0  # the feature costs this much in one kind of text, and nothing in the others
    kind: str = ""  # how a rightly found difference is worded
    feature: str = FEATURE


WORLDS = {
    "Headlines; the same effects everywhere": World("Headlines", 20, constant),
    "Rivals; the same effects everywhere": World("Rivals", 20, constant),
    "Headlines; a fixed share of unlike levels": World("Headlines", 15, proportional),
    "Headlines; the same, in small counts on the log scale": World("Headlines", 15, small_counts),
    "Headlines; 0.5 in news": World("Headlines", 6, gap=0.5, kind="section"),
    "Headlines; 0.8 in news": World("Headlines", 6, gap=0.8, kind="section"),
    "Rivals; 0.8 in long texts": World("Rivals", 6, gap=0.8, kind="more than"),
    "Reddit; 0.8 in one of two forums": World(
        "Reddit", 6, gap=0.8, kind="words such as", feature="indefinite_article"
    ),
}


def _residuals(design: Design, feature: str, refitter: Refitter) -> Residuals:
    return Residuals.of(refitter.fit(design.lean_sample(feature).outcome))


def one_draw(name: str, draw: int) -> pd.DataFrame:
    world, rng, refitters, rows = (
        WORLDS[name],
        np.random.default_rng([draw, list(WORLDS).index(name)]),
        {},
        [],
    )
    with parallel_config("sequential"), threadpool_limits(1):
        found, kind = texts(world.corpus, draw)
        kind = found.design.treatments["word_count"] == 1 if world.kind == "more than" else kind
        features = [name for name in found.wanted if is_searched(found, name)]
        if world.design:  # the level is the same for any number of features, so each draw takes some
            features = list(dict.fromkeys([world.feature, *features[draw::DRAWS]]))
        for feature in features:
            with suppress(NotEstimableError):
                refitters[feature] = Refitter(found.design.sample(feature), population="overlap", seed=0)
        for _ in range(world.runs):
            effects, chosen = -world.gap * kind, {}
            if world.design:
                design = world.design(found.design, kind, rng)
            else:
                outcome = (
                    background(found.design, rng, world.feature)
                    + effects * found.design.treatments[world.feature]
                )
                design = replace(found.design, outcome=outcome)
            for feature, refitter in refitters.items():
                with suppress(NotEstimableError):
                    chosen[feature] = choices(
                        design, feature, _residuals(design, feature, refitter), found.divisions, seed=0
                    )
            differences = confirmed(chosen)
            row = {
                "any": bool(differences),
                "other": bool(differences.keys() - {world.feature}),
                "found": False,
                "covered": 0,
            }
            if own := differences.get(world.feature):
                inside = next(way.inside for way in found.divisions if way.segment == own.segment)
                has = design.compared(world.feature) & (design.treatments[world.feature] == 1)
                sides = (own.inside, inside), (own.outside, ~inside)
                row["found"] = world.kind in own.segment.inside
                row["covered"] = row["found"] * sum(
                    size.ci_low <= effects[side & has].mean() <= size.ci_high for size, side in sides
                )
            rows.append(row)
    return pd.DataFrame(rows)


def interactions(corpus: str, draw: int) -> pd.DataFrame:
    """The question's effect also varies with the topics that go with numbers, which is no interaction."""
    rng, rows = np.random.default_rng([draw, 99]), []
    with parallel_config("sequential"), threadpool_limits(1):
        design = texts(corpus, draw)[0].design
        has, other, topics = design.treatments[FEATURE], design.treatments[OTHER], design.blocks[TOPIC]
        leaning = cross_val_predict(Ridge(100), topics, other - other.mean())  # no row's own number enters
        refitter = Refitter(design.sample(FEATURE), population="overlap", seed=0)
        for size in (0, 0.8) * 25:
            outcome = background(design, rng) + has * (0.5 * leaning / leaning.std() + size * other)
            residuals = _residuals(world := replace(design, outcome=outcome), FEATURE, refitter)
            found = estimate_pair(world, Pair("", FEATURE, OTHER), residuals, seed=0)
            if not isinstance(found, str):
                rows.append((size, found.estimate.estimate, found.estimate.ci_low, found.estimate.ci_high))
    return pd.DataFrame(rows, columns=["truth", "estimate", "low", "high"])


def _all_draws(name: str, study: Callable[[int], pd.DataFrame]) -> pd.DataFrame:
    return cached(name, lambda: pd.concat(in_parallel(study, zip(range(DRAWS)))))


def main() -> None:
    rows = []
    for corpus in ("Headlines", "Rivals", "Pairs"):
        found = _all_draws(f"interactions {corpus}", partial(interactions, corpus))
        rows += [
            {
                "Texts": corpus,
                "True interaction": f"{truth}",
                "Mean estimate": f"{own.estimate.mean():.2f}",
                "Coverage": f"{((own.low <= own.truth) & (own.truth <= own.high)).mean():.1%} of {len(own)}",
                "Interval above 0": f"{(own.low > 0).mean():.0%}",
            }
            for truth, own in found.groupby("truth")
        ]
    publish("interactions", rows, PAGE)
    rows = []
    for name, world in WORLDS.items():
        found = _all_draws(f"differences {name}", partial(one_draw, name))
        row = {"Texts; truth": name, "Runs": f"{len(found)}"}
        row["With a false difference"] = f"{found['other' if world.gap else 'any'].mean():.0%}"
        row["Found, of the right kind"] = f"{found.found.mean():.0%}" if world.gap else ""
        row["Its intervals that cover"] = (
            f"{found.covered.sum()} of {2 * found.found.sum()}" if world.gap else ""
        )
        print(row, flush=True)
        rows.append(row)
    publish("differences", rows, PAGE)


if __name__ == "__main__":
    main()
