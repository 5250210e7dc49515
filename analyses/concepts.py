"""Is a concept's effect found, where the truth is the effect of what the user means?"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from analyses.study import UPWORTHY, cached, load, prepared, publish
from causaltext.analysis.concepts import reliability_of, with_concepts
from causaltext.analysis.meaning import Reading
from causaltext.analysis.prepare import Prepared
from causaltext.analysis.themes import with_themes
from causaltext.base.arrays import Mask, Vector
from causaltext.base.encoder import DEFAULT_ENCODER, load_encoder
from causaltext.checks.calibration import estimate_worlds, rates
from causaltext.checks.planted_outcomes import World
from causaltext.checks.subjects import subject_doubt
from causaltext.corpus.roles import Columns
from causaltext.drafts.fit_ranker import fit_ranker
from causaltext.effects.estimators import Refitter, fit_effect
from causaltext.effects.groups import group_means
from causaltext.effects.inference.overlap import NotEstimableError
from causaltext.effects.inference.significance import ALPHA
from causaltext.effects.inference.standard_errors import Estimate
from causaltext.run.design import Design, subject_of

PAGE, ASPECTS, REVIEWS = "meaning.md", ("food", "service"), Columns(text="review", outcome="stars")
EXAMPLES, DRAWS = 10, 8
ROWS, OUTCOMES, EFFECT, THEME_EFFECT, THEME_OUTCOMES, SHUFFLES = 1000, 8, 0.5, 0.3, 20, 100
FEAR = ("Terrifying", "Scary", "Frightening", "Alarming", "Horrifying", "Chilling", "Dreadful")
CALM = ("Weekly", "Ordinary", "Brief", "Recent", "Simple", "General", "Regular")
URGENT = (
    "{} - act now", "Last chance: {}", "{} (ends tonight)", "Hurry, {}", "{}, only hours left",
    "Don't wait: {}", "{} before it is too late",
)  # fmt: skip
UNHURRIED = ("{}", "{}", "{}", "{} - a summary", "From the archive: {}", "{} (with photos)", "Notes on {}")
PLANTED = {
    "fear": ("makes the reader afraid", [[f"{word}: {{}}" for word in words] for words in (FEAR, CALM)]),
    "urgency": ("creates a sense of urgency", [list(URGENT), list(UNHURRIED)]),
}


def read(texts: Prepared, **options: object) -> tuple[Prepared, Reading]:
    texts = replace(texts, options=replace(texts.options, **options))  # type: ignore[arg-type]
    return texts, Reading.of(texts)


def with_examples(texts: Prepared, name: str, description: str, truth: Mask, draw: int) -> Prepared:
    rng = np.random.default_rng(draw)
    yes, no = (
        [texts.corpus.prose[row].text for row in rng.choice(np.flatnonzero(side), EXAMPLES, replace=False)]
        for side in (truth, ~truth)
    )
    return with_concepts(
        *read(texts, concepts={name: {"description": description, "yes": yes, "no": no}}), {}
    )


def reviews(aspect: str) -> tuple[pd.DataFrame, Mask, float]:
    """The originals that have a label for it, which of them complain, and the effect that edits show."""
    table = load("cebab.parquet").dropna(subset=aspect).astype({"stars": float})
    versions = table[table.edited.isna() | (table.edited == aspect)]
    stars = versions.groupby(["family", versions[aspect] == "Negative"]).stars.mean().unstack()
    originals = table[table.edited.isna()]
    return (
        originals[["review", "stars"]],
        (originals[aspect] == "Negative").to_numpy(),
        (stars[True] - stars[False]).mean(),
    )


def complaints(aspect: str) -> pd.DataFrame:
    table, truth, effect = reviews(aspect)
    texts, rows = prepared(table, REVIEWS), []
    for draw in range(DRAWS):
        design = (found := with_examples(texts, aspect, f"complains about the {aspect}", truth, draw)).design
        held, unheld = (
            fit_effect(way.sample(aspect), population="overlap", seed=0).estimate("combined")
            for way in (design, without_subject(design, aspect))
        )
        rows.append(
            {
                "share": held.estimate / effect,
                "found": has_verdict(found, aspect, design.outcome, held, unheld),
            }
        )
    return pd.DataFrame(rows)


def without_subject(design: Design, name: str) -> Design:
    return replace(
        design, blocks={key: block for key, block in design.blocks.items() if key != subject_of(name)}
    )


def has_verdict(texts: Prepared, name: str, outcome: Vector, held: Estimate, unheld: Estimate) -> bool:
    """As the only feature tested, which is when a false one is likeliest."""
    texts = replace(texts, design=replace(texts.design, outcome=outcome))
    doubt = subject_doubt(
        {name: held}, {name: unheld}, lambda _: reliability_of(texts, Reading.of(texts), name)
    )
    return held.p_value < ALPHA and not doubt.features


def estimates(design: Design, feature: str, outcomes: list[Vector]) -> Iterator[Estimate]:
    refitter = Refitter(design.sample(feature), population="overlap", seed=0)
    return (refitter.estimate(outcome[design.compared(feature)]) for outcome in outcomes)


def planted(name: str, subject_is: str, draw: int) -> pd.DataFrame:
    """Titles on some subjects get the wording more often, and do better whatever their wording."""
    posts, (description, forms) = load("reddit_topics.parquet"), PLANTED[name]
    posts = posts[posts.title.str.len() < 90].drop_duplicates("title").sample(3 * ROWS, random_state=2)
    chances = pd.get_dummies(posts.forum).to_numpy(float)[:ROWS]
    if subject_is == "read from the title":
        vectors = load_encoder(DEFAULT_ENCODER, "").encode(list(posts.title))
        chances = (
            LogisticRegression(C=10, max_iter=500).fit(vectors, posts.forum).predict_proba(vectors[:ROWS])
        )
    rng = np.random.default_rng(draw)
    subject = chances @ rng.permutation(np.linspace(0, 1, chances.shape[1]))
    has = rng.random(ROWS) < 0.05 + 0.6 * subject
    titles = [
        forms[not has[row]][row % len(forms[0])].format(title) for row, title in enumerate(posts.title[:ROWS])
    ]
    table = pd.DataFrame({"title": titles, "y": rng.normal(size=ROWS)})
    texts = with_examples(prepared(table, Columns(text="title", outcome="y")), name, description, has, draw)
    if texts.measured[name].obstacle:
        return pd.DataFrame([{"effect": EFFECT, "found": False, "unguarded": False, "share": 0.0}])
    effects = np.repeat([0, EFFECT], [OUTCOMES, OUTCOMES // 2])
    outcomes = [effect * has + 3 * subject + rng.normal(size=ROWS) for effect in effects]
    *held, clean = estimates(texts.design, name, [*outcomes, has + 0.1 * rng.normal(size=ROWS)])
    unheld = list(estimates(without_subject(texts.design, name), name, outcomes))
    return pd.DataFrame(
        {
            "effect": effects,
            "found": list(map(partial(has_verdict, texts, name), outcomes, held, unheld)),
            "unguarded": [estimate.p_value < ALPHA for estimate in held],
            "share": clean.estimate,
        }
    )


def rivals(groups: int) -> tuple[Prepared, Reading]:
    table = load("upworthy.csv")
    labels = table.groupby(["test", "image"]).ngroup()
    chosen = labels[labels.duplicated()].drop_duplicates().sample(groups, random_state=0)
    texts, reading = read(prepared(table[labels.isin(chosen)], UPWORTHY), meaning=True)
    return with_themes(texts, reading), reading


def themes(groups: int) -> pd.DataFrame:
    """Stories that lean toward the theme do better, whichever of their headlines is shown."""
    design, rng, rows = rivals(groups)[0].design, np.random.default_rng(0), []
    assert design.groups is not None
    for name in design.concepts:
        story = group_means(design.discovered[name], design.groups)
        mean = THEME_EFFECT * design.treatments[name] + story / story.std()
        outcomes = [mean + rng.normal(size=len(mean)) for _ in range(THEME_OUTCOMES)]
        with suppress(NotEstimableError):
            rows += [
                {"covers": found.ci_low <= THEME_EFFECT <= found.ci_high, "found": found.ci_low > 0}
                for found in estimates(design, name, outcomes)
            ]
    return pd.DataFrame(rows)


def shuffled() -> pd.DataFrame:
    texts, reading = read(
        prepared(load("upworthy.csv", 500), UPWORTHY.model_copy(update={"within": ()})), meaning=True
    )
    texts = with_themes(texts, reading)
    design, rng = texts.design, np.random.default_rng(0)
    orders = [rng.permutation(len(design.outcome)) for _ in range(SHUFFLES)]
    worlds = [World(design.outcome[order], {}) for order in orders]
    results = estimate_worlds(design, list(design.concepts), worlds, population="all", seed=0)
    table, skilled = load("upworthy.csv", 500), 0
    for order in orders:
        mixed = table.assign(
            clicks=table.clicks.to_numpy()[order], impressions=table.impressions.to_numpy()[order]
        )
        each = prepared(mixed, texts.corpus.columns)
        skilled += fit_ranker(each.corpus, each.design, reading.vectors, reading.encoder.identity(), seed=0)[
            1
        ].has_skill
    false, runs = rates(results)["false_finding"]
    return pd.DataFrame([{"Runs": runs, "Found a concept": false, "Trusted the forecast": skilled}])


def _row(concept: str, subject: str, table: pd.DataFrame) -> dict[str, str]:
    real, null = (
        (table[table.effect > 0], table[table.effect == 0]) if "effect" in table else (table, table[:0])
    )
    return {
        "Concept": concept,
        "Subject": subject,
        "Share of the effect found (lowest)": f"{real.share.mean():.0%} ({real.share.min():.0%})",
        "Verdicts, with an effect": f"{real.found.mean():.0%} of {len(real)}",
        "Verdicts, with none": f"{null.found.mean():.0%} of {len(null)}" if len(null) else "",
        "The same, were none withheld": f"{null.unguarded.mean():.0%}" if len(null) else "",
    }


def main() -> None:
    rows = [
        _row(f"Complains about the {aspect}", "", cached(f"concepts {aspect}", partial(complaints, aspect)))
        for aspect in ASPECTS
    ]
    for name, subject in product(PLANTED, ("read from the title", "the forum")):
        tables = (
            cached(f"concepts {name} {subject} {draw}", partial(planted, name, subject, draw))
            for draw in range(DRAWS)
        )
        rows.append(_row(name.capitalize(), subject, pd.concat(tables)))
    publish("planted_concepts", rows, PAGE)
    found = cached("concepts themes", partial(themes, 400))
    row = {
        "Intervals": str(len(found)),
        "Cover": f"{found.covers.mean():.1%}",
        "Above zero": f"{found.found.mean():.0%}",
    }
    publish("planted_themes", [row], PAGE)
    publish("shuffled_concepts", cached("concepts shuffled", shuffled).astype(str).to_dict("records"), PAGE)


if __name__ == "__main__":
    main()
