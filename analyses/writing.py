"""`write` on Upworthy stories that its run never saw, graded by a judge that had no part in choosing.

Tests that share a headline or a story stay together, in one of four parts: the run's, the judge's, stories
for development, and stories for the figures. It writes a sheet for blind labelling into the cache. The labels
in writing_labels.csv are a language model's, by the hash of a story and a text; other texts need new ones."""

import hashlib
import sys
import time
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd

import causaltext
from analyses import outside_judge
from analyses.performance import measure
from analyses.study import CACHE, ROOT, UPWORTHY_KEYWORDS, cached, cached_together, load, publish
from causaltext.base.arrays import Vector
from causaltext.effects.groups import link
from causaltext.spec import Spec
from causaltext_generators import intervals, write
from causaltext_generators.data.casing import HouseStyle
from causaltext_generators.data.instructions import Instructions
from causaltext_generators.evaluation.report import shown
from causaltext_generators.nn.sampling import seeded
from causaltext_generators.writing.candidates import open_author
from causaltext_generators.writing.stories import Story

PARTS = {"run": 0.5, "judge": 0.35, "development": 0.05, "test": 0.1}

TRIED = 100  # stories of the test part that served development too, and are passed over
STORIES, SAMPLES, TIMED, PAGE = 100, 8, 3, "writing.md"


@cache
def parts() -> dict[str, pd.DataFrame]:
    table = (
        load("upworthy.csv")
        .merge(load("upworthy_stories.parquet"), on="test", how="left")
        .astype({"clicks": int, "impressions": int})
    )
    labels = (
        pd.factorize(each)[0]
        for each in (table.test, table.headline.str.lower(), table.story.fillna(table.test))
    )
    units = link(*labels)
    places = np.random.default_rng(0).random(units.max() + 1)[units]
    chosen = np.searchsorted(np.cumsum(list(PARTS.values())), places)
    return {
        name: table[chosen == number].assign(unit=units[chosen == number])
        for number, name in enumerate(PARTS)
    }


def stories(part: str) -> pd.DataFrame:
    return parts()[part].dropna().drop_duplicates("unit").sample(frac=1, random_state=0)


def run() -> Path:
    if not (folder := CACHE / "writing" / "run").exists():
        causaltext.analyze(
            parts()["run"].drop(columns=["story", "unit"]), **UPWORTHY_KEYWORDS, meaning=True, out=folder
        )
    return folder


def judge(texts: Sequence[str]) -> Vector:
    return outside_judge.score(cached("writing judge", lambda: outside_judge.fit(parts()["judge"])), texts)


def suggested(story: str) -> pd.DataFrame:
    """One row. The plain text is the same model's first, with no examples, findings, checks or choice."""
    say = Instructions(kind="headline", words=16, helps=(), hurts=(), examples={})
    author = open_author(None, None, say, Spec.load(run()).score)
    try:
        texts = list(write(run(), story).table.text)
    except causaltext.InputError:  # a story that is refused counts as a failure
        texts = []
    with seeded(0):
        (plain,) = author.draw_plainly(Story(story, ""), 1)
    return pd.DataFrame([{"texts": texts, "plain": plain.text}])


def written() -> pd.DataFrame:
    run()  # here, or each process would make it
    chosen = stories("test")[TRIED : TRIED + STORIES]
    rows = pd.concat(
        cached_together(
            {f"writing {each.test}": partial(suggested, each.story) for each in chosen.itertuples()}
        )
    )
    return rows.assign(test=chosen.test.to_numpy(), story=chosen.story.to_numpy()).reset_index(drop=True)


def labelled(items: pd.DataFrame, name: str) -> pd.DataFrame:
    """`items` have a story and a text. Adds `sense` and `unsupported`, NaN where there is no label yet."""
    capitals = HouseStyle(title_case=True, small=frozenset(), full_stop=False)
    ids = [hashlib.sha256(each.encode()).hexdigest()[:8] for each in items.story + items.text]
    items = items.assign(id=ids)
    sheet = items.assign(text=items.text.map(capitals.apply))[items.text != ""].sort_values(["story", "id"])
    sheet[["id", "story", "text"]].drop_duplicates("id").to_json(
        CACHE / f"{name}.jsonl", orient="records", lines=True
    )
    return items.merge(
        pd.read_csv(ROOT / "analyses" / "writing_labels.csv", dtype={"id": str}), how="left", on="id"
    )


def rate(hits: pd.Series | Vector) -> str:
    return shown(dict(intervals.share(np.asarray(hits, dtype=float), np.arange(len(hits)))))


def cell(text: str) -> str:
    return " ".join(text.replace("|", "/").split())


def timing() -> pd.DataFrame:
    """On an idle machine."""
    some, taken = list(stories("development").story[: TIMED + 1]), []
    seconds, peak = measure(["write", str(run()), "--story", some[0]])
    for story in some:
        start = time.perf_counter()
        write(run(), story)
        taken.append(time.perf_counter() - start)
    row = {"A story, models loaded": f"{np.median(taken[1:]):.0f} s", "The whole command": f"{seconds:.0f} s"}
    return pd.DataFrame([row | {"Peak memory": f"{peak / 1e9:.1f} GB"}])


def main() -> None:
    found, tests = written(), parts()["test"].drop_duplicates(["test", "headline"])
    tests = tests.assign(score=judge(list(tests.headline)), rate=tests.clicks / tests.impressions)
    by_test = tests.sort_values("rate", kind="stable").groupby("test")
    found["first"] = [each[0] if len(each) else "" for each in found.texts]
    found["real"] = found.test.map(by_test.headline.agg(lambda each: each.iloc[len(each) // 2]))
    ours, real = (
        each
        for _, each in labelled(
            pd.concat(
                pd.DataFrame({"story": found.story, "text": found[kind], "kind": kind})
                for kind in ("first", "real")
            ),
            "suggestions",
        ).groupby("kind")
    )
    if ours.sense.isna().sum() > (ours.text == "").sum() or real.sense.isna().any():
        sys.exit(f"Label the texts in {CACHE / 'suggestions.jsonl'}, and add them to writing_labels.csv.")
    has, scores = (found["first"] != "").to_numpy(), judge(list(found["first"]))
    pairs = load("upworthy_pairs.parquet")
    rows = {
        "Has a suggestion": (has, None),
        "Grammatical, makes sense and fits the story": (ours.sense == 1, real.sense == 1),
        "States something that the story does not support, or is missing": (
            ours.unsupported != 0,
            real.unsupported == 1,
        ),
        "The judge prefers it to the same model's plain headline": (
            has & (scores > judge(list(found.plain))),
            None,
        ),
        "The judge prefers it to the real headline with the median click rate": (
            has & (scores > judge(list(found.real))),
            None,
        ),
        "The judge scores it above the median of the story's real headlines": (
            has & (scores > found.test.map(by_test.score.median())),
            None,
        ),
        f"The judge picks the winner of {len(pairs)} real pairs": (
            None,
            judge(list(pairs.winner)) > judge(list(pairs.loser)),
        ),
    }
    table = [
        {
            "Measure": name,
            **{
                side: "" if each is None else rate(each)
                for side, each in zip(("First suggestion", "Real headline"), both, strict=True)
            },
        }
        for name, both in rows.items()
    ]
    publish("suggestions", table, PAGE)
    columns = {"Story": "story", "First suggestion": "first", "Plain": "plain", "Real": "real"}
    publish(
        "samples",
        [{title: cell(row[key]) for title, key in columns.items()} for _, row in found[:SAMPLES].iterrows()],
        PAGE,
    )
    publish("timing", cached("writing timing", timing).to_dict("records"), PAGE)


if __name__ == "__main__":
    main()
