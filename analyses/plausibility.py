"""How often a real draft is refused a forecast, and how often a spoiled one is.

    python -m analyses.plausibility

The heaps here are of words that did well. The check never sees an outcome, and learns from other heaps.
"""

import random
import string
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import Ridge

from analyses.study import cached, load, prepared, publish
from causaltext.analysis.build_spec import build_spec, full_profile
from causaltext.corpus.roles import Columns
from causaltext.spec import implausibilities, read_texts

SMALL, MOST_ANALYSED, MOST_DRAFTS, DRAWS = 300, 4000, 1000, 3
LONG_ENOUGH, BEST_WORDS, ADDED = 6, 40, 6
KEYBOARD = ("qwertyuiop", "asdfghjkl", "zxcvbnm")


def upworthy() -> pd.DataFrame:
    """The later half, with one headline of each test."""
    table = load("upworthy.csv").astype({"clicks": float, "impressions": float}).sort_values("date")
    table = table[len(table) // 2 :].drop_duplicates("test")
    return pd.DataFrame({"text": table.headline, "outcome": table.clicks / table.impressions})


def travel() -> pd.DataFrame:
    table = load("stackexchange_travel.parquet")
    return pd.DataFrame({"text": table.title, "outcome": table.views.astype(float)})


def forum(name: str) -> pd.DataFrame:
    table = load("reddit_titles.parquet").query("forum == @name").sort_values("posted")
    return pd.DataFrame({"text": table.title, "outcome": table.score.astype(float)})


CORPORA: dict[str, Callable[[], pd.DataFrame]] = {
    "Upworthy": upworthy,
    "Travel questions": travel,
    "German": partial(forum, "de"),
    "French": partial(forum, "Quebec"),
    "Spanish": partial(forum, "argentina"),
}


def words_that_did_well(table: pd.DataFrame) -> list[str]:
    counter = CountVectorizer(min_df=3, binary=True, lowercase=False)
    weights = Ridge(30).fit(counter.fit_transform(table.text), table.outcome.rank(pct=True)).coef_
    return list(counter.get_feature_names_out()[np.argsort(-weights)[:BEST_WORDS]])


def drafts_from(texts: list[str], best: list[str], draw: random.Random) -> dict[str, list[str]]:
    def shuffled(text: str) -> str:
        words = text.split()
        return " ".join(draw.sample(words, len(words)))

    def disguised(text: str) -> str:
        """Its first word and its last stay, and with them its capital and its closing mark."""
        first, *middle, last = text.split()
        return f"{first} {shuffled(' '.join(middle))} {last}"

    def gibberish() -> str:
        letters = [draw.choice((string.ascii_lowercase, *KEYBOARD)) for _ in range(draw.randint(3, 10))]
        return " ".join("".join(draw.choices(some, k=draw.randint(3, 7))) for some in letters)

    long = [text for text in texts if len(text.split()) >= LONG_ENOUGH]
    return {
        "Real": texts,
        "Shuffled": list(map(shuffled, long)),
        "Heap": [" ".join(draw.sample(best, draw.randint(10, 16))) for _ in texts],
        "Stuffed": [" ".join([text, *draw.sample(best, ADDED)]) for text in texts],
        "Gibberish": [gibberish() for _ in texts],
        "Shuffled, any length": [shuffled(text) for text in texts if text.split()[1:]],
        "Shuffled, ends kept": list(map(disguised, long)),
    }


def refusals(name: str, is_small: bool, seed: int) -> pd.DataFrame:
    """The last three tenths of a corpus are the drafts."""
    table = CORPORA[name]().dropna().drop_duplicates("text")
    table = table[table.text.str.contains(r"\w")]
    earlier, later = table[: int(0.7 * len(table))], table[int(0.7 * len(table)) :]
    earlier = earlier.sample(SMALL if is_small else min(len(earlier), MOST_ANALYSED), random_state=seed)
    analysed = prepared(earlier, Columns(text="text", outcome="outcome"))
    spec = build_spec(analysed, [], full_profile(analysed))
    texts = later.text.sample(min(len(later), MOST_DRAFTS), random_state=seed).tolist()
    shares = {
        kind: np.mean([bool(fault) for fault in implausibilities(spec, read_texts(spec, drafts))])
        for kind, drafts in drafts_from(texts, words_that_did_well(earlier), random.Random(seed)).items()
    }
    return pd.DataFrame([{"texts": len(earlier), "drafts": len(texts), **shares}])


def main() -> None:
    rows = []
    for name in CORPORA:
        for is_small in (False, True):
            found = pd.concat(
                cached(f"plausibility {name} {is_small} {seed}", partial(refusals, name, is_small, seed))
                for seed in range(DRAWS)
            ).mean()
            sizes = {"Analysed": f"{found.pop('texts'):,.0f}", "Drafts": f"{found.pop('drafts'):,.0f}"}
            shares = {kind: f"{share:.{1 if kind == 'Real' else 0}%}" for kind, share in found.items()}
            rows.append({"Texts": name, **sizes, **shares})
    publish("refusals", rows, "plausibility.md")


if __name__ == "__main__":
    main()
