"""`write` on Upworthy stories that its run never saw, graded by a judge that had no part in choosing.

Tests that share a headline or a story stay together, in one of four parts. Two served development, so the
stories come from the judge's, and it is fitted without them. A sheet for blind labelling goes into the cache.
The labels in writing_labels.csv are a language model's, by the hash of a story and a text."""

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
from analyses.study import CACHE, ROOT, UPWORTHY_KEYWORDS, cached, cached_together, load, print_table, publish
from causaltext.base.arrays import Vector
from causaltext.effects.groups import link
from causaltext_generators import intervals, write
from causaltext_generators.data.casing import HouseStyle
from causaltext_generators.evaluation.report import shown

PARTS = {"run": 0.5, "judge": 0.35, "development": 0.05, "test": 0.1}

STORIES, UNDRAFTED, SAMPLES, TIMED, PAGE = 100, 60, 6, 8, "writing.md"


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


def judge(texts: Sequence[str], *, unseen: int = 0) -> Vector:
    """`unseen` is how many of its part's stories it does not learn from."""
    table = parts()["judge"]
    table = table[~table.unit.isin(stories("judge").unit[:unseen])]
    return outside_judge.score(cached(f"writing judge {unseen}", lambda: outside_judge.fit(table)), texts)


def middling(part: str) -> pd.Series:
    """By test, the real headline with the median click rate."""
    tests = parts()[part].drop_duplicates(["test", "headline"])
    ordered = tests.assign(rate=tests.clicks / tests.impressions).sort_values("rate", kind="stable")
    return ordered.groupby("test").headline.agg(lambda own: own.iloc[len(own) // 2])


def suggested(story: str, draft: str | None) -> pd.DataFrame:
    """One row, of the first suggestion."""
    try:
        records = write(run(), story, draft=draft).records
    except causaltext.InputError:  # a story that is refused counts as a failure
        records = []
    first = records[0] if records else {"text": "", "standing": None}
    return pd.DataFrame([{"text": first["text"], "standing": first["standing"] or "", "count": len(records)}])


def written(count: int, *, with_drafts: bool) -> pd.DataFrame:
    run()  # here, or each process would make it
    chosen = stories("judge")[:count]
    real = chosen.test.map(middling("judge")).to_numpy()
    jobs = {
        f"writing {test} {with_drafts}": partial(suggested, story, draft if with_drafts else None)
        for test, story, draft in zip(chosen.test, chosen.story, real, strict=True)
    }
    found = pd.concat(cached_together(jobs)).reset_index(drop=True)
    found = found.assign(story=chosen.story.to_numpy(), real=real, draft=real if with_drafts else "")
    is_new = (found.text != "") & (found.standing != "draft")
    ours, theirs = (judge(list(texts), unseen=STORIES) for texts in (found.text, real))
    return found.assign(is_new=is_new, lead=is_new * (ours - theirs))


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
    """On an idle machine, once the models have been used before."""
    some, rows = stories("development")[: TIMED + 1], []
    for name, drafts in (
        ("With a draft", some.test.map(middling("development"))),
        ("Without", [""] * len(some)),
    ):
        runs = [
            measure(["write", str(run()), "--story", story, *(["--draft", draft] if draft else [])])
            for story, draft in zip(some.story[:3], drafts, strict=False)
        ]
        taken = []
        for story, draft in zip(some.story, drafts, strict=True):
            start = time.perf_counter()
            write(run(), story, draft=draft or None)
            taken.append(time.perf_counter() - start)
        seconds, peaks = zip(*runs, strict=True)
        rows.append(
            {
                "Story": name,
                "Models loaded": f"{np.mean(taken[1:]):.1f} s",
                "The whole command": f"{np.mean(seconds):.0f} s",
                "Peak memory": f"{max(peaks) / 1e9:.1f} GB",
            }
        )
    return pd.DataFrame(rows)


def main() -> None:
    sides = {
        "With a draft": written(STORIES, with_drafts=True),
        "Without": written(UNDRAFTED, with_drafts=False),
    }
    drafted = sides["With a draft"]
    items = pd.concat(
        [
            *(found.assign(kind=name) for name, found in sides.items()),
            drafted.assign(kind="Real headline", text=drafted.real, draft=""),
        ]
    )
    # A draft that stays first is a real headline, and has that one's label for sense.
    told = items.story + np.where(
        (items.draft != "") & (items.standing != "draft"), "\nDraft: " + items.draft, ""
    )
    items = labelled(items.assign(story=told), "suggestions")
    if (items.sense.isna() & (items.text != "")).any():
        sys.exit(f"Label the texts in {CACHE / 'suggestions.jsonl'}, and add them to writing_labels.csv.")
    columns = {}
    for name, found in items.groupby("kind", sort=False):
        is_real, is_kept = name == "Real headline", found.standing == "draft"
        columns[name] = {
            "A new line comes first": "" if is_real else rate(found.is_new),
            "The judge prefers it to the real headline": "" if is_real else rate(found.lead > 0),
            "The same, where a new line comes first": "" if is_real else rate(found.lead[found.is_new] > 0),
            "The judge's mean gain": "" if is_real else f"{np.expm1(found.lead.mean()):+.1%}",
            "Grammatical, makes sense and fits the story": rate(found.sense == 1),
            "States what story and draft do not": rate((found.unsupported == 1) & (is_real | ~is_kept)),
        }
    publish(
        "suggestions", pd.DataFrame(columns).reset_index(names="First suggestion").to_dict("records"), PAGE
    )
    pairs = load("upworthy_pairs.parquet")
    picks = rate(judge(list(pairs.winner), unseen=STORIES) > judge(list(pairs.loser), unseen=STORIES))
    print_table("judge", [{"Real pairs with a clear winner": str(len(pairs)), "The judge picks it": picks}])
    samples = [
        {
            "Story": cell(row.story),
            "Draft": cell(row.draft),
            "First": cell(row.text) if row.is_new else "The draft",
        }
        for row in drafted[:SAMPLES].itertuples()
    ]
    print_table("samples", samples)
    publish("timing", cached("writing timing", timing).to_dict("records"), PAGE)


if __name__ == "__main__":
    main()
