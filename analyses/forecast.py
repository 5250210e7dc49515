"""Do `rank` and a spec with concepts pick the winners of tests that they never saw?"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit

import causaltext
from analyses.ranking import headlines, rival_pairs
from analyses.study import (
    CACHE,
    UPWORTHY,
    UPWORTHY_KEYWORDS,
    data_folder,
    load,
    prepared,
    print_table,
    publish,
)
from causaltext.analysis.meaning import Reading
from causaltext.base.arrays import Vector
from causaltext.base.markup import strip_markup
from causaltext.corpus.roles import Columns
from causaltext.drafts.fit_ranker import fit_ranker
from causaltext.effects.groups import link
from causaltext.effects.learners.folds import assign_folds
from causaltext.run.run import Forecasting

DRAWS, SMALL = 20, 300
Scorer = Callable[[Sequence[str]], Vector]


def ranker_of(table: pd.DataFrame, columns: Columns) -> tuple[Scorer, Forecasting]:
    reading = Reading.of(texts := prepared(table, columns))
    ranker, found = fit_ranker(
        texts.corpus, texts.design, reading.vectors, reading.encoder.identity(), seed=0
    )

    def forecast(drafts: Sequence[str]) -> Vector:
        cleaned = [strip_markup(each).text for each in drafts]
        return ranker.forecast(cleaned, reading.encoder.encode(cleaned))

    return forecast, found


def leads(scorer: Scorer, pairs: pd.DataFrame) -> Vector:
    return scorer(list(pairs.winner)) - scorer(list(pairs.loser))


def right(found: Vector) -> float:
    return float(np.mean(1 + np.sign(found)) / 2)


def calibration(title: str, log_odds: Vector) -> dict[str, str]:
    """`log_odds` are those stated for the text that won."""
    table = pd.DataFrame({"stated": expit(np.abs(log_odds)), "won": log_odds > 0})
    deciles = table.groupby(pd.qcut(table.stated, 10), observed=True).mean()
    return {
        "Chance, and pairs": f"{title} ({len(table):,})",
        "Mean stated": f"{table.stated.mean():.1%}",
        "Observed": f"{table.won.mean():.1%}",
        "Largest gap in a decile": f"{100 * (deciles.stated - deciles.won).abs().max():.1f}",
        "Standard error of a decile": f"{100 * table.won.std() / np.sqrt(len(table) / 10):.1f}",
    }


def cross_validated() -> list[dict[str, str]]:
    table = headlines()
    units = link(pd.factorize(table.test)[0], pd.factorize(table.headline.str.lower())[0])
    folds = assign_folds(units, seed=1)
    for fold in np.unique(folds):
        forecast, found = ranker_of(load("upworthy.csv")[folds != fold], UPWORTHY)
        assert found.all_pairs and found.clear_pairs
        own = forecast(list(table.headline[folds == fold]))
        table.loc[folds == fold, ["any", "if_clear"]] = np.outer(
            own, [found.all_pairs.slope, found.clear_pairs.slope]
        )
    pairs = rival_pairs(table, ["any", "if_clear"]).query("rate != 0 and `any` != 0")
    return [
        calibration(
            "`beats_next`, all rivals in five folds", (pairs["any"] * np.sign(pairs.rate)).to_numpy()
        ),
        calibration(
            "`beats_next_if_clear`, clear ones in five folds",
            (pairs.if_clear * np.sign(pairs.rate))[pairs.clear].to_numpy(),
        ),
    ]


def main() -> None:
    if not (folder := CACHE / "meaning").exists():
        causaltext.analyze(data_folder() / "upworthy.csv", **UPWORTHY_KEYWORDS, meaning=True, out=folder)
    analysis, pairs = causaltext.Analysis.load(folder), load("upworthy_pairs.parquet")
    spec, run = analysis.spec, analysis.run
    assert run.forecasting and run.forecasting.clear_pairs
    ranked = leads(lambda texts: causaltext.rank(analysis, texts).table.forecast.to_numpy(), pairs)
    scored = leads(lambda texts: causaltext.score(spec, texts).table.score.to_numpy(), pairs)
    untested, draws = UPWORTHY.model_copy(update={"within": ()}), partial(load("upworthy.csv").sample, SMALL)
    small = [right(leads(ranker_of(draws(random_state=each), untested)[0], pairs)) for each in range(DRAWS)]
    shares = {
        "`rank`": f"{right(ranked):.1%}",
        f"`rank`, from {SMALL} rows without tests": f"{np.mean(small):.1%} "
        f"({min(small):.0%} to {max(small):.0%} over {DRAWS} draws)",
        "`score`, `--meaning`": f"{right(scored):.1%}",
    }
    publish(
        "forecast", [{"Method": key, "Winners picked": each} for key, each in shares.items()], "meaning.md"
    )
    unseen = calibration("`beats_next_if_clear`, unseen tests", ranked * run.forecasting.clear_pairs.slope)
    publish("chances", [*cross_validated(), unseen], "meaning.md")

    found = [each for each in run.findings if each.definition.concept and each.effect]
    gaps = np.column_stack([leads(each.definition.concept.measure, pairs) for each in found])  # type: ignore[union-attr]
    z = gaps.mean(axis=0) / gaps.std(axis=0) * np.sqrt(len(gaps))
    rows = [
        {
            "Theme": each.definition.label,
            "Verdict": each.verdict,
            "z": f"{own:+.1f}",
        }
        for each, own in zip(found, z, strict=True)
        if each.verdict != "unclear"
    ]
    print_table("found_concepts", rows)
    signs = [
        np.sign(each.effect.estimate) == np.sign(own)
        for each, own in zip(found, z, strict=True)
        if each.effect
    ]
    print(f"The sign of {sum(signs)} of all {len(signs)} concepts holds.")


if __name__ == "__main__":
    main()
