"""Other languages: features beside their English counterparts, and planted effects on real titles."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from sklearn.metrics import cohen_kappa_score

from analyses.study import cached, data_folder, load, print_table, publish
from causaltext.analysis.concepts import with_concepts
from causaltext.analysis.meaning import Reading
from causaltext.analysis.options import AnalysisOptions
from causaltext.analysis.prepare import prepare
from causaltext.base.markup import strip_markup
from causaltext.checks.calibration import estimate_worlds, rates
from causaltext.checks.planted_outcomes import plant
from causaltext.corpus.build import build_corpus
from causaltext.corpus.read import number_rows
from causaltext.features.builtin import BUILT_IN
from causaltext.features.closed_words import CLASSES, read_word_classes
from causaltext.features.document import Document
from causaltext.run.design import TOPIC, subject_of

PAGE, RUNS, SHUFFLES, EFFECT = "languages.md", 60, 40, 0.3
FORUMS = {"German": ["de"], "French": ["france", "Quebec"], "Spanish": ["mexico", "argentina"]}
CONCEPT = {"politics": "is about politicians, the government or elections"}
PLANTED = ("question", "number", "politics")


def agreement() -> Iterator[dict[str, str]]:
    english, french = (
        (data_folder() / "ntrex" / f"newstest2019-{name}.txt").read_text("utf-8").splitlines()
        for name in ("src.eng", "ref.fra")
    )
    sources = [Document(strip_markup(each)) for each in english]
    translations = [Document(replace(strip_markup(each), any_script=True)) for each in french]
    features = BUILT_IN | dict(read_word_classes("fr", None).features)
    for name in (
        "word_count",
        "sentence_count",
        "question",
        "exclamation",
        "number",
        "quotation",
        "brackets",
        *CLASSES,
    ):
        values = list(map(BUILT_IN[name].measure, sources)), list(map(features[name].measure, translations))
        one, other = (np.array(each) > (np.median(each) if name.endswith("_count") else 0) for each in values)
        yield {
            "Feature": f"`{name}`",
            "English": f"{one.mean():.1%}",
            "French": f"{other.mean():.1%}",
            "Agree": f"{np.mean(one == other):.1%}",
            "Kappa": f"{cohen_kappa_score(one, other):.2f}",
        }


def planted(language: str) -> pd.DataFrame:
    table = load("reddit_titles.parquet")
    options = AnalysisOptions(text="title", outcome="comments", scale="log", concepts=CONCEPT)
    found = prepare(
        build_corpus([("data", number_rows(table[table.forum.isin(FORUMS[language])]))], options), options
    )
    found, rng = with_concepts(found, Reading.of(found), {}), np.random.default_rng(0)
    design, tables = found.design, []
    print(*found.concept_checks["politics"].most, sep="\n")
    estimate = partial(estimate_worlds, design, population="all", seed=0)
    for name in PLANTED:
        # A concept is compared within subjects, so those are what confound it.
        topics = design.blocks[subject_of(name) if name in CONCEPT else TOPIC]
        confounded = replace(design, blocks={**design.blocks, TOPIC: topics})
        size = EFFECT * design.spread
        worlds = [plant(confounded, [name], effect=size, confounding="linear", rng=rng) for _ in range(RUNS)]
        tables.append(estimate([name], worlds).assign(setting=name))
    wanted = [name for name in found.wanted if found.measured[name].varies]
    worlds = [plant(design, wanted, effect=0, confounding="none", rng=rng) for _ in range(SHUFFLES)]
    tables.append(estimate(wanted, worlds).assign(setting="shuffled"))
    return pd.concat(tables).assign(
        language=language, detected=str(found.language).removeprefix("the texts are in ")
    )


def main() -> None:
    print_table("agreement", list(agreement()))
    results = pd.concat(cached(f"languages {each}", partial(planted, each)) for each in FORUMS)
    results["run"] = results.language + results.run.astype(str)
    rows = []
    for title, own in (*results.groupby("detected", sort=False), ("**All**", results)):
        row = {"Detected": str(title)}
        for name, rate in (*((each, "coverage") for each in PLANTED), ("shuffled", "false_finding")):
            hits, trials = rates(own[own.setting == name].reset_index())[rate]
            row[f"Covers, `{name}`" if rate == "coverage" else "Any finding, shuffled"] = (
                f"{hits / trials:.1%} of {trials}"
            )
        rows.append(row)
    publish("planted", rows, PAGE)


if __name__ == "__main__":
    main()
