"""The context regularizer against likelihood alone, at equal data and steps: on a made-up task, then with T5.

Recipes are compared on the validation part. Finished ones are kept; delete analyses/cache/translation* to
start afresh. Name tables, such as "real test", to run only those.
"""

import sys
from collections.abc import Callable
from functools import cache, partial

import numpy as np
import pandas as pd
from sacrebleu.metrics import BLEU

from analyses.study import CACHE, cached, cached_together, data_folder, print_table, publish
from analyses.translation import synthetic
from analyses.translation.corpus import split
from analyses.translation.fitting import Recipe, Task, fit
from analyses.translation.translator import Translator, as_examples
from causaltext_generators import intervals
from causaltext_generators.context.effect import Contexts
from causaltext_generators.data.prompts import Prompt
from causaltext_generators.evaluation.report import shown
from causaltext_generators.training.settings import SENTENCE_HINGE

FOLDER, PAGE, PLAIN = CACHE / "translation", "context.md", "Likelihood alone"
FIXED_MARGIN, DEFAULT = "Sentence hinge", "Sentence hinge, measured margin"
STRONG_FIXED, STRONG = "Strong hinge", "Strong hinge, measured margin"
REAL_SEEDS, SCALES = 3, (0, 0.75, 1, 1.25, 1.5, 2, 3)
WITH_RANDOM = 400  # sentences that are also scored with a random context

TOKENS = {"context_sentence_weight": 0, "context_batch_weight": 0, "context_token_margin": 1}
HEAVY, TENTH = SENTENCE_HINGE | {"context_sentence_weight": 1}, {"context_sentence_margin": 0.1}
SEARCH = {
    "Three hinges": Recipe({}),
    "Three hinges, random score fixed": Recipe({}, fixed_random_score=True),
    FIXED_MARGIN: Recipe(SENTENCE_HINGE | TENTH),
    DEFAULT: Recipe(SENTENCE_HINGE),
    STRONG_FIXED: Recipe(HEAVY | TENTH),
    STRONG: Recipe(HEAVY),
    "Sensitive tokens": Recipe(TOKENS | {"context_token_weight": 0.1}, share=0.1),
    "Sensitive tokens, random score fixed": Recipe(
        TOKENS | {"context_token_weight": 0.2}, fixed_random_score=True, share=0.1
    ),
}
PRONOUN = "Told the pronoun's place"
DIAGNOSES = {
    "Strong hinge, other gender": Recipe(HEAVY | TENTH, contrast=synthetic.with_other_gender),
    PRONOUN: Recipe(TOKENS | {"context_token_weight": 0.2}, pronoun_only=True),
}
RECIPES = {PLAIN: None, **SEARCH, **DIAGNOSES}


@cache
def made_up() -> Task:
    folder = FOLDER / "synthetic"
    return Task(folder, split(synthetic.sentences(12_000)), partial(synthetic.untrained, folder), (300, 200))


@cache
def subtitles() -> Task:
    table = pd.read_parquet(data_folder() / "pronouns_en_fr.parquet")
    t5 = partial(Translator, "google-t5/t5-small", "translate English to French", rate=5e-4, pretrained=True)
    parts = split(table)
    return Task(FOLDER / "real", parts, lambda _: t5(), (150, 80))


def _scored(task: Task, name: str, seed: int, part: str) -> tuple[Translator, pd.DataFrame, list[Prompt]]:
    """The model, the part's sentences, and their prompts with a random context."""
    table = task.parts[part].reset_index(drop=True)
    contexts = Contexts.of("keywords", as_examples(table))
    random = contexts.randomized(contexts, np.random.default_rng(0)).random
    return fit(task, seed, RECIPES[name], task.folder / f"{name} {seed}"), table, list(random)


def measure(make: Callable[[], Task], name: str, seed: int, part: str) -> pd.DataFrame:
    """Sentence by sentence, so that recipes can be paired."""
    translator, table, random = _scored(make(), name, seed, part)
    real = as_examples(table)
    true, wrong = translator.totals(real.prompts, real.texts, list(table.wrong_target))
    return table[["target"]].assign(
        recipe=name,
        seed=seed,
        tokens=[len(each) for each in translator.tokenizer(real.texts).input_ids],
        true=true,
        wrong=wrong,
        random=pd.Series(translator.totals(random[:WITH_RANDOM], real.texts[:WITH_RANDOM])[0]),
        translation=translator.translate(real.prompts) if (make, part) == (subtitles, "test") else None,
    )


def compared(make: Callable[[], Task], names: list[str], seeds: range, part: str) -> list[dict[str, str]]:
    """With several seeds the interval is over them, and with one over the sentences."""
    found: dict[tuple[str, int], pd.DataFrame] = {}
    for some in ([PLAIN], names):  # in turn, or two processes would each make a seed's first stage
        jobs = {(name, seed): partial(measure, make, name, seed, part) for name in some for seed in seeds}
        keys = (f"translation {make.__name__} {part} {name} {seed}" for name, seed in jobs)
        found |= dict(zip(jobs, cached_together(dict(zip(keys, jobs.values(), strict=True))), strict=True))
    tables = {name: pd.concat(found[name, seed] for seed in seeds) for name in (PLAIN, *names)}

    def row(name: str, table: pd.DataFrame) -> dict[str, str]:
        right, plain = (100 * (each.true > each.wrong) for each in (table, tables[PLAIN]))
        change = intervals.mean(right.to_numpy() - plain.to_numpy(), table.seed if seeds[1:] else table.index)
        both = table.dropna(subset="random")
        cells = {
            "Recipe": name,
            "Right pronoun": f"{right.mean():.1f}%",
            "Points over likelihood alone": shown(dict(change), "{:+.1f}") if name != PLAIN else "",
            "Perplexity": f"{np.exp(-table.true.sum() / table.tokens.sum()):.3f}",
            "Context effect": f"{(both.true - both.random).sum() / both.tokens.sum():.3f}",
        }
        if table.translation.notna().all():
            cells["BLEU"] = f"{BLEU().corpus_score(list(table.translation), [list(table.target)]).score:.2f}"
        return cells

    return [row(name, table) for name, table in tables.items()]


def random_leads() -> pd.DataFrame:
    translator, table, random = _scored(subtitles(), PLAIN, 0, "validation")
    right, wrong = translator.totals(random, list(table.target), list(table.wrong_target))
    return pd.DataFrame({"lead": np.subtract(right, wrong)})


def amplified() -> list[dict[str, str]]:
    """What a regularizer could gain if it did no more than scale the context's effect on the plain model."""
    own = cached(
        f"translation subtitles validation {PLAIN} 0", partial(measure, subtitles, PLAIN, 0, "validation")
    )
    lead, random = own.true - own.wrong, cached("translation random leads", random_leads).lead
    shares = {f"×{scale:g}": f"{(random + scale * (lead - random) > 0).mean():.1%}" for scale in SCALES}
    return [{"The context's effect": "Right pronoun", **shares}]


def main() -> None:
    real = [FIXED_MARGIN, "Sensitive tokens", "Sensitive tokens, random score fixed", PRONOUN]
    tables: dict[str, Callable[[], list[dict[str, str]]]] = {
        "synthetic search": partial(compared, made_up, list(SEARCH), range(3), "validation"),
        "synthetic test": partial(
            compared,
            made_up,
            ["Three hinges", DEFAULT, STRONG_FIXED, STRONG, *DIAGNOSES],
            range(11, 23),
            "test",
        ),
        "real search": partial(compared, subtitles, real, range(1), "validation"),
        "real test": partial(compared, subtitles, [FIXED_MARGIN], range(REAL_SEEDS), "test"),
        "amplified": amplified,
    }
    for name in sys.argv[1:] or tables:
        if name.endswith(" test"):
            publish(name, tables[name](), PAGE)
        else:
            print_table(name, tables[name]())
