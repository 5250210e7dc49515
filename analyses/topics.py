"""Why generated headlines are seldom on topic: is it the topics, their judge or the generator?

It trains no generator. A text's keywords among another headline's words stand in for one that ignores the
topic. Clusters of a sentence encoder are the control: topics that do follow the subject.
"""

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans

from analyses import writing
from analyses.study import data_folder, publish
from causaltext.base.arrays import Codes
from causaltext.base.encoder import DEFAULT_ENCODER, Encoder
from causaltext.spec import Spec
from causaltext_generators.data import splits
from causaltext_generators.data.prompter import TOPICS, Prompter
from causaltext_generators.data.words import content_words
from causaltext_generators.judges import TOPIC_UPDATES, FastTextJudge


def with_a_strangers_words(prompter: Prompter, texts: list[str]) -> list[str]:
    """Each text's keywords, and what another text has besides its own."""

    def rest(text: str) -> list[str]:
        own = set(prompter.keywords(text))
        return [word for word in text.split() if own.isdisjoint(content_words(word))]

    others = np.random.default_rng(0).permutation(texts)
    return [
        " ".join([*prompter.keywords(own), *rest(other)]) for own, other in zip(texts, others, strict=True)
    ]


def rivals_agree(rows: pd.DataFrame, topics: Codes) -> list[bool]:
    """For the first two headlines of each test and image."""
    return [own[0] == own[1] for own in pd.Series(topics).groupby(rows.group.to_numpy()).agg(list) if own[1:]]


def main() -> None:
    spec = Spec.load(writing.run())
    parts = splits.split(splits.read_data(data_folder() / "upworthy.csv", spec), spec)
    prompter = Prompter.fit(
        splits.without_idle_copies(parts["generator"]), topic_column=None, keywords_column=None
    )
    own, held_out = (parts[name].drop_duplicates("text") for name in ("generator", "validation"))
    training, real, encoder = list(own.text), list(held_out.text), Encoder(DEFAULT_ENCODER, "")
    clusters = KMeans(TOPICS, random_state=0).fit(encoder.encode(training))
    sources = {
        "LDA, the default": (prompter.topics(own), prompter.topics(held_out)),
        "Clusters of a sentence encoder": (clusters.labels_, clusters.predict(encoder.encode(real))),
    }
    blind, rows = with_a_strangers_words(prompter, real), []
    for name, (labels, truth) in sources.items():
        judge = FastTextJudge.fit(training, labels, TOPICS, epochs=TOPIC_UPDATES // len(training))
        rows.append(
            {
                "Topics": name,
                "Two headlines for one story share a topic": writing.rate(
                    np.array(rivals_agree(held_out, truth))
                ),
                "The judge is right on real texts": writing.rate(judge.predict(real) == truth),
                "On keywords among a stranger's words": writing.rate(judge.predict(blind) == truth),
            }
        )
    publish("topics", rows, "ablations.md")


if __name__ == "__main__":
    main()
