"""Fine-tunes T5 with no context, with the previous sentence, and with that and the regularizer.

Each gets the same arithmetic, in two halves, and the regularizer acts in the second. A finished
variant is kept in --out.
"""

import argparse
import json
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sacrebleu.metrics import BLEU
from safetensors.torch import load_file, save_file

from analyses.study import CACHE, data_folder, publish
from analyses.translation.corpus import read_parallel, split
from analyses.translation.fitting import fit, random_contexts
from analyses.translation.translator import Translator, in_batches
from causaltext.base.folders import write_files
from causaltext_generators import intervals
from causaltext_generators.evaluation.report import shown
from causaltext_generators.nn.weights import restore, snapshot

NTREX = ("newstest2019-src.eng.txt", "newstest2019-ref.fra.txt", "DOCUMENT_IDS.tsv")
VARIANTS: dict[str, dict[str, float] | None] = {
    "No context": None,
    "Context": {},
    "Context and regularizer": {"token": 0, "sentence": 0.05, "batch": 0.1},
}


def measure(translator: Translator, held_out: pd.DataFrame, other: pd.DataFrame) -> dict[str, list]:
    """Sentence by sentence, so that variants can be paired."""
    true, sources = list(held_out.previous_source), list(held_out.source)
    random = random_contexts(true, true, np.random.default_rng(0))

    def scores(contexts: list[str], column: str) -> list:
        return in_batches(translator.token_log_probs, contexts, sources, list(held_out[column]))

    def totals(each: list) -> list[float]:
        return [one.sum().item() for one in each]

    own = scores(true, "target")
    found: dict[str, list] = {
        "tokens": list(map(len, own)),
        "true": totals(own),
        "translations": in_batches(translator.translate, true, sources),
        "other": in_batches(translator.translate, list(other.previous_source), list(other.source)),
    }
    if "wrong_target" in held_out:
        found["wrong"] = totals(scores(true, "wrong_target"))
    if not translator.sees_context:
        return found | {"random": found["true"], "random_translations": found["translations"]}
    return found | {
        "random": totals(scores(random, "target")),
        "random_translations": in_batches(translator.translate, random, sources),
    }


def stage(translator: Translator, folder: Path, train: Callable[[], int]) -> int:
    """Trains, or restores the weights kept in the folder. Returns the sentences seen."""
    weights, sentences = folder / "weights.safetensors", folder / "sentences"
    if not sentences.exists():
        seen = train()
        folder.mkdir(parents=True, exist_ok=True)
        save_file(snapshot(translator), weights)
        write_files(folder, {sentences.name: str(seen).encode()})
    restore(translator, load_file(weights))
    return int(sentences.read_text())


def run(name: str, options: argparse.Namespace, parts: dict[str, pd.DataFrame], other: pd.DataFrame) -> dict:
    margins, folder = VARIANTS[name], options.out / name.lower().replace(" ", "-")
    if not (stored := folder / f"{options.part}.json").exists():
        print(f"Running {name}", flush=True)
        translator = Translator(options.base, options.task, sees_context=margins is not None)
        train = partial(fit, translator, parts["training"], passes=options.passes // 2)
        shared = options.out / ("first-half" if translator.sees_context else "first-half-without-context")
        seen = stage(translator, shared, partial(train, {}))
        seen = stage(translator, folder, partial(train, margins or {}, after=seen))
        found = measure(translator, parts[options.part], other) | {"sentences": seen}
        write_files(folder, {stored.name: json.dumps(found).encode()})
    return json.loads(stored.read_bytes())


def row(name: str, found: dict, plain: dict, held_out: pd.DataFrame, other: pd.DataFrame) -> dict[str, str]:
    def bleu(key: str, table: pd.DataFrame) -> str:
        return f"{BLEU().corpus_score(found[key], [list(table.target)]).score:.2f}"

    def right(each: dict) -> np.ndarray:
        return (1 + np.sign(np.subtract(each["true"], each["wrong"]))) / 2

    documents, gap = pd.factorize(held_out.document)[0], np.subtract(found["true"], found["random"])
    cells = {
        "Model": name,
        "Sentences trained on": f"{found['sentences']:,}",
        "BLEU": bleu("translations", held_out),
        "BLEU, random context": bleu("random_translations", held_out),
        "BLEU, other corpus": bleu("other", other),
        "Perplexity": f"{np.exp(-np.sum(found['true']) / np.sum(found['tokens'])):.2f}",
        "Context effect": shown(dict(intervals.mean(gap, documents, counts=found["tokens"])), "{:.3f}"),
    }
    if "wrong" in found:
        change = intervals.mean(100 * (right(found) - right(plain)), documents)
        cells["Right pronoun"] = f"{right(found).mean():.1%}"
        cells["Points over Context, paired"] = "" if found is plain else shown(dict(change), "{:+.1f}")
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    files = "a table, or three files: source, target and document ids"
    parser.add_argument("--corpus", type=Path, nargs="+", help=f"to train and test on; {files}")
    parser.add_argument("--other", type=Path, nargs="+", help=f"only to test on; {files}")
    parser.add_argument("--base", default="google-t5/t5-small")
    parser.add_argument("--task", default="translate English to French")
    parser.add_argument("--passes", type=int, default=7200, help="over one sentence, for each of the three")
    parser.add_argument("--part", choices=("test", "validation"), default="test")
    parser.add_argument("--out", type=Path, default=CACHE / "translation")
    options = parser.parse_args()
    if options.corpus and options.out == parser.get_default("out"):
        parser.error("another corpus needs a folder of its own: name one with --out")
    asked = repr({name: value for name, value in vars(options).items() if name not in ("part", "out")})
    if (recipe := options.out / "options.txt").exists() and recipe.read_text("utf-8") != asked:
        parser.error(f"{options.out} holds a study with other options: delete it, or name another --out")
    write_files(options.out, {recipe.name: asked.encode()})
    parts = split(read_parallel(options.corpus or [data_folder() / "pronouns_en_fr.parquet"]))
    other = read_parallel(options.other or [data_folder() / "ntrex" / name for name in NTREX])
    found = {name: run(name, options, parts, other) for name in VARIANTS}
    rows = [row(name, each, found["Context"], parts[options.part], other) for name, each in found.items()]
    if options.out == parser.get_default("out") and options.part == "test":
        publish("translation", rows, "ablations.md")
    else:
        print(pd.DataFrame(rows).to_string(index=False))


if __name__ == "__main__":
    main()
