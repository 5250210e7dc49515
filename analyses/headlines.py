"""The generators on Upworthy's headlines, under an outside judge: the default beside three simpler ones.

Budgets are in steps. Finished models are kept; delete analyses/cache/headlines* to start afresh.
"""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from analyses import outside_judge, writing
from analyses.study import (
    CACHE,
    cached,
    cached_together,
    data_folder,
    load,
    print_table,
    publish,
    upworthy_run,
)
from analyses.variants import NO_CAUSAL, NO_FEEDBACK, held_out, train_variant
from causaltext.spec import Spec, has_features
from causaltext_generators import Model, intervals
from causaltext_generators.data import splits
from causaltext_generators.data.words import ngrams
from causaltext_generators.evaluation import measures
from causaltext_generators.evaluation.report import shown
from causaltext_generators.evaluation.trial import run_trial
from causaltext_generators.model.trained import TEMPERATURE

FOLDER, PAGE, PROMPTS, LABELLED, SAMPLES = CACHE / "headlines", "generator-results.md", 300, 50, 3
BASES = {"gpt2": "distilbert/distilgpt2", "cvae": None}


@dataclass(frozen=True)
class Variant:
    settings: dict[str, Any] = field(default_factory=dict)
    after: str | None = None  # the variant whose likelihood stage it goes on from
    seeds: int = 1
    adapter: str = "gpt2"


LIKELIHOOD_ONLY, DEFAULT, METRIC_ONLY = "Likelihood only", "The default", "Metric loss alone"
VARIANTS = {
    LIKELIHOOD_ONLY: Variant(NO_FEEDBACK, seeds=3),
    DEFAULT: Variant(after=LIKELIHOOD_ONLY, seeds=3),
    METRIC_ONLY: Variant(NO_CAUSAL),
    "CVAE": Variant(adapter="cvae"),
}
# By column of the results: the heading, and how a value is written.
MEASURES = {
    "outside_prefers_high": ("The outside judge prefers high to low", "{:.0%}"),
    "outside_lift": ("Its log click rate, high less low", "{:.2f}"),
    "independent_prefers_high": ("The independent judge prefers high to low", "{:.0%}"),
    "spec_crossed": ("Crossed control, by the spec's classes", "{:.0%}"),
    "fasttext_crossed": ("Crossed control, by fastText", "{:.0%}"),
    "index_lift": ("Index, high less low", "{:.1f}"),
    "uses_keyword": ("Uses a keyword", "{:.0%}"),
    "on_topic": ("On topic", "{:.0%}"),
    "repeats_a_word": ("Repeats a content word", "{:.0%}"),
}


def trained(name: str, seed: int = 0) -> Path:
    variant = VARIANTS[name]
    return train_variant(
        variant.adapter, data_folder() / "upworthy.csv", FOLDER / f"{name}-{seed}", spec=upworthy_run(),
        after=trained(variant.after, seed) if variant.after else None, base=BASES[variant.adapter],
        settings=variant.settings, seed=seed,
    )  # fmt: skip


def fit_judge() -> pd.DataFrame:
    """On the tests of the judge's part, which no generator has seen."""
    table, spec = load("upworthy.csv").astype({"clicks": int, "impressions": int}), Spec.load(upworthy_run())
    own = splits.split(splits.read_data(data_folder() / "upworthy.csv", spec), spec)["judge"]
    return outside_judge.fit(table[table.test.isin(table.test[table.headline.isin(own.text)])])


def measure(name: str, seed: int, part: str = "test", prompts: int = PROMPTS) -> pd.DataFrame:
    """A row for each prompt. `text` is what the model wrote for the class of the prompt's real text."""
    model, judge = Model.load(trained(name, seed)), cached("headlines judge", fit_judge)
    rows, contents = held_out(model, data_folder() / "upworthy.csv", part), model._contents
    trial = run_trial(model, rows, prompts=prompts, temperature=TEMPERATURE, seed=seed, progress=False)
    found = measures.control(trial, contents.judges, model.spec) | measures.keywords(trial)
    found |= measures.quality(trial, contents, None, progress=False)
    real = measures.quality(trial.of_real_texts(), contents, None, progress=False)
    written = dict(zip(trial.targets, map(list, trial.written), strict=True))
    lift = outside_judge.score(judge, written["high"]) - outside_judge.score(judge, written["low"])
    with np.errstate(invalid="ignore"):  # a prompt may have no keyword
        values = {key: each.totals / each.counts for key, each in found.items() if key in MEASURES}
    return pd.DataFrame(values | written).assign(
        **{f"real_{key}": real[key].totals for key in real.keys() & MEASURES.keys()},
        outside_lift=lift,
        outside_prefers_high=(1 + np.sign(lift)) / 2,
        keywords=[", ".join(prompt.keywords) for prompt in trial.real.prompts],
        text=trial.matched(trial.written),
        real=trial.real.texts,
        unit=trial.units,
        seed=seed,
        minutes=contents.card.history[-1].seconds / 60,
    )


def with_interval(values: pd.Series, units: pd.Series, form: str) -> str:
    kept = values.notna()
    return shown(dict(intervals.mean(values[kept], units[kept])), form)


def sense(found: pd.DataFrame) -> pd.DataFrame:
    """The first samples of each training, with their labels."""
    first = found.groupby(["model", "seed"]).head(LABELLED)
    return writing.labelled(first.assign(story=""), "headlines")


def stock_share(texts: pd.Series) -> float:
    """Of the texts, the share that have their commonest phrase of three words."""
    words = texts.str.casefold().str.findall(r"[\w']+")
    counts = Counter(phrase for own in words for phrase in set(ngrams(own, 3)))
    return max(counts.values()) / len(texts)


def as_markdown(text: str) -> str:
    return re.sub(r"([|*_`<\[\\])", r"\\\1", " ".join(text.split()))


def main() -> None:
    cached("headlines judge", fit_judge)  # here, or each process would make it
    results = []
    for is_second in (False, True):  # in turn, or two processes would each make a first stage
        jobs = [
            (name, seed)
            for name, variant in VARIANTS.items()
            for seed in range(variant.seeds)
            if bool(variant.after) == is_second
        ]
        tables = cached_together({f"headlines {job[0]} {job[1]}": partial(measure, *job) for job in jobs})
        results += [table.assign(model=name) for table, (name, _) in zip(tables, jobs, strict=True)]
    found = pd.concat(results, ignore_index=True)
    models, labels = dict(list(found.groupby("model"))), dict(list(sense(found).groupby("model")))
    default = models[DEFAULT]
    rows = [
        {"Measure": heading}
        | {name: with_interval(models[name][key], models[name].unit, form) for name in VARIANTS}
        | {"Real texts": form.format(default[f"real_{key}"].mean()) if f"real_{key}" in default else ""}
        for key, (heading, form) in MEASURES.items()
    ]
    rows += [
        {"Measure": f"Have the commonest three-word phrase, of texts for {target}"}
        | {name: f"{models[name].groupby('seed')[target].agg(stock_share).mean():.0%}" for name in VARIANTS}
        | {"Real texts": f"{stock_share(default.real[default.seed == 0]):.0%}"}
        for target in ("high", "low")
    ]
    rows.append(
        {"Measure": f"Make sense, of {LABELLED}"}
        | {
            name: ", ".join(f"{own.sum(skipna=False):.0f}" for _, own in labels[name].groupby("seed").sense)
            for name in VARIANTS
        }
        | {"Real texts": ""}
    )
    minutes = {name: f"{models[name].minutes.mean():.0f}" for name in VARIANTS}
    rows.append({"Measure": "Minutes of training, on one busy core", **minutes, "Real texts": ""})
    publish("headlines", rows, PAGE)

    spec = Spec.load(upworthy_run())
    columns = ["low", "medium", "high", "real"]
    rates = np.array([has_features(spec, list(default[column])).mean(axis=0) for column in columns]).T
    features = [
        {"Having": feature.label, "Spec": "raises" if weight > 0 else "lowers"}
        | {column: f"{rate:.0%}" for column, rate in zip(columns, own, strict=True)}
        for feature, weight, own in zip(spec.features, spec.index.weights, rates, strict=True)
    ]
    print_table("features", features)
    samples = default[["keywords", *columns[:3]]][:SAMPLES].map(as_markdown).rename(columns=str.capitalize)
    publish("samples", samples.to_dict("records"), PAGE)


if __name__ == "__main__":
    main()
