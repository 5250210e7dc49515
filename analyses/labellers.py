"""Which labeller tells a concept best, for subjects, tones and rhetorical moves, and at what cost?

`concept_labels.csv` has model-labelled rows of `upworthy.csv`, counted from 0.
"""

import sys
import time
from collections.abc import Iterator
from functools import partial
from itertools import compress

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from analyses.study import ROOT, cached, load, print_table, publish
from causaltext.base.arrays import Mask, Vector
from causaltext.base.encoder import DEFAULT_ENCODER, load_encoder
from causaltext.features.concept_reading import ConceptReader
from causaltext.features.labellers.entailment import DEFAULT_LABELLER
from causaltext.features.labellers.labelling import label_texts, load_labeller
from causaltext.features.labellers.statement import as_statement
from causaltext.features.named_concepts import Described

TEXTS, TESTED, EXAMPLES, MARKS, STEP, DRAWS, TIMED = 500, 40, 10, 100, 10, 5, 32
MODELS = {
    "Entailment, small": DEFAULT_LABELLER,
    "Entailment, base": "MoritzLaurer/deberta-v3-base-zeroshot-v2.0",
    "Language model, 1.7B": "HuggingFaceTB/SmolLM2-1.7B-Instruct",
}
DESCRIPTIONS = {
    "health": "is about health",
    "service": "complains about the service",
    "food": "complains about the food",
    "outrage": "expresses anger at something unjust",
    "humour": "is joking or sarcastic",
    "curiosity": "holds back the key fact, so that the reader must click to learn it",
    "challenge": "tells or dares the reader to do something",
}


def labelled(concept: str) -> tuple[list[str], Mask]:
    if concept == "health":
        posts = load("reddit_topics.parquet", TEXTS)
        return list(posts.title), (posts.forum == "Health").to_numpy()
    if concept in ("service", "food"):
        reviews = load("cebab.parquet")
        reviews = reviews[reviews.edited.isna() & reviews[concept].notna()].sample(TEXTS, random_state=0)
        return list(reviews.review), (reviews[concept] == "Negative").to_numpy()
    labels = pd.read_csv(ROOT / "analyses" / "concept_labels.csv")
    return list(load("upworthy.csv").headline.iloc[labels.row]), labels[concept].to_numpy() == 1


def tested(truth: Mask) -> Mask:
    """As many of each kind, and the same for every labeller. None is ever an example."""
    rows, count = np.zeros(len(truth), dtype=bool), min(TESTED, truth.sum() // 2)
    for side in (truth, ~truth):
        rows[np.flatnonzero(side)[:count]] = True
    return rows


def from_description(model: str) -> pd.DataFrame:
    labeller, found = load_labeller(model), {}
    for concept, description in DESCRIPTIONS.items():
        texts, truth = labelled(concept)
        rows = np.flatnonzero(tested(truth))
        values = label_texts(labeller, as_statement(description), [texts[row] for row in rows], keep=True)
        found[concept] = roc_auc_score(truth[rows], values)
    return pd.DataFrame([found])


def learning(reader: ConceptReader, concept: str, truth: Mask, draw: int) -> Iterator[Vector]:
    """From 10 + 10 examples, and then each time that the texts nearest the cut have been marked too."""
    rng, marked, pool = np.random.default_rng(draw), np.zeros(len(truth), dtype=bool), ~tested(truth)
    for side in (truth, ~truth):
        marked[rng.choice(np.flatnonzero(pool & side), EXAMPLES, replace=False)] = True
    while marked.sum() <= MARKS:
        yes, no = (tuple(compress(reader.texts, marked & side)) for side in (truth, ~truth))
        yield (
            values := reader.read(
                concept, Described(description=DESCRIPTIONS[concept], yes=yes, no=no)
            ).values
        )
        marked[np.argsort(np.where(pool & ~marked, np.abs(values), np.inf))[:STEP]] = True


def from_examples(model: str | None) -> pd.DataFrame:
    encoder, found = load_encoder(DEFAULT_ENCODER, ""), {}
    for concept in DESCRIPTIONS:
        texts, truth = labelled(concept)
        labeller, rows = load_labeller(model) if model else None, tested(truth)
        reader = ConceptReader(texts=texts, vectors=encoder.encode(texts), encoder=encoder, labeller=labeller)
        paths = [list(learning(reader, concept, truth, draw)) for draw in range(DRAWS)]
        found[concept] = [
            np.mean([roc_auc_score(truth[rows], path[step][rows]) for path in paths]) for step in (0, -1)
        ]
    return pd.DataFrame(found)


def speeds() -> list[dict[str, str]]:
    texts, found = labelled("curiosity")[0][:TIMED], {}
    for name, model in {"Probe": None, **MODELS}.items():
        read = (
            partial(label_texts, load_labeller(model), as_statement(DESCRIPTIONS["humour"]))
            if model
            else load_encoder(DEFAULT_ENCODER, "").encode
        )
        read(["A first text, which is slow"])
        start = time.perf_counter()
        read(texts)
        found[name] = f"{TIMED / (time.perf_counter() - start):.1f}"
    return [found]


def main() -> None:
    if "--speed" in sys.argv:
        print_table("labeller_speeds", speeds())
        return
    tables = {
        name: cached(f"labellers {name}", partial(from_description, model)) for name, model in MODELS.items()
    }
    found = {name: table.iloc[0] for name, table in tables.items()}
    for name, model in (("Probe", None), ("**Default**", DEFAULT_LABELLER)):
        table = cached(f"labellers {name}", partial(from_examples, model))
        found |= {f"{name}, 10 + 10": table.iloc[0], f"{name}, {MARKS} marks": table.iloc[1]}
    rows = [
        {
            "Labeller": name,
            **{concept: f"{auc:.2f}" for concept, auc in {**aucs, "mean": aucs.mean()}.items()},
        }
        for name, aucs in found.items()
    ]
    publish("labellers", rows, "meaning.md")


if __name__ == "__main__":
    main()
