"""Do 95% intervals cover effects planted on real texts?"""

from functools import cache, partial
from itertools import product

import pandas as pd

from analyses.study import UPWORTHY, cached, load, prepared, publish
from analyses.worlds import shares, simulate
from causaltext.analysis.prepare import Prepared
from causaltext.checks.planted_outcomes import Confounding
from causaltext.corpus.roles import Columns

ROWS = 3000
RUNS = 13
PEER_RUNS = 3  # DoubleML would otherwise take most of the time
EFFECT = 0.2
RARE = 0.05

AI = Columns(text="body", outcome="score", cluster="thread")
TRAVEL = Columns(text="title", outcome="views")
CORPORA = {
    "Upworthy, within test and image": lambda: prepared(load("upworthy.csv"), UPWORTHY),
    "Upworthy, pooled": lambda: prepared(
        load("upworthy.csv", ROWS), UPWORTHY.model_copy(update={"within": (), "cluster": "test"})
    ),
    "AI bodies, pooled": lambda: prepared(load("stackexchange_ai.jsonl"), AI),
    "AI bodies, within thread": lambda: prepared(
        load("stackexchange_ai.jsonl"), AI.model_copy(update={"within": ("thread",)})
    ),
    "Travel titles, log views": lambda: prepared(load("stackexchange_travel.parquet", ROWS), TRAVEL, "log"),
}
CONFOUNDINGS: tuple[Confounding, ...] = ("linear", "nonlinear")


@cache
def corpus_named(name: str) -> Prepared:
    return CORPORA[name]()


def setting(name: str, corpus: str, confounding: Confounding) -> pd.DataFrame:
    texts = corpus_named(corpus)
    return simulate(
        name,
        texts.design,
        texts.wanted,
        runs=RUNS,
        effect=EFFECT,
        confounding=confounding,
        peer_runs=PEER_RUNS,
    )


def heavy_tails() -> pd.DataFrame:
    texts = prepared(load("stackexchange_travel.parquet", 2 * ROWS), TRAVEL)
    rare = [name for name in texts.wanted if texts.design.treatments[name].mean() < RARE]
    return simulate(
        "heavy tails", texts.design, rare, runs=50, effect=EFFECT, confounding="linear", peer_runs=15
    )


def main() -> None:
    results = {}
    for confounding, corpus in product(CONFOUNDINGS, CORPORA):
        name = f"{corpus}; {confounding}"
        results[name] = cached(f"planted {name}", partial(setting, name, corpus, confounding))
    results["**All of the above**"] = pd.concat(results.values())
    results["Travel titles, raw views, rare features; linear"] = cached("planted heavy tails", heavy_tails)
    publish(
        "planted",
        [{"Texts; confounding": name, **shares(table, "coverage")} for name, table in results.items()],
    )


if __name__ == "__main__":
    main()
