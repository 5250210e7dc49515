"""What decides whether a generated headline is on topic: the topics, their judge or the generator?

A text's keywords among another headline's words stand in for a generator that ignores the topic. Clusters of
a sentence encoder are the control: topics that do follow the subject. Then one GPT-2 writes for test prompts
with its bias toward the topic's words, and without.
"""

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans

from analyses import headlines, writing
from analyses.study import cached, data_folder, publish
from analyses.variants import held_out
from causaltext.base.arrays import Codes
from causaltext.base.encoder import DEFAULT_ENCODER, Encoder
from causaltext.spec import Spec
from causaltext_generators import Model, intervals
from causaltext_generators.adapters.gpt2.adapter import ConditionedGPT2
from causaltext_generators.data import splits
from causaltext_generators.data.prompter import TOPICS, Prompter
from causaltext_generators.data.words import content_words, keywords_used
from causaltext_generators.evaluation.report import shown
from causaltext_generators.judges import TOPIC_UPDATES, FastTextJudge
from causaltext_generators.model.perplexity import perplexity
from causaltext_generators.model.trained import TEMPERATURE

PROMPTS = 400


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


def generated() -> pd.DataFrame:
    model = Model.load(headlines.trained(headlines.LIKELIHOOD_ONLY))
    adapter, judge = model._contents.adapter, model._contents.judges.topic
    assert isinstance(adapter, ConditionedGPT2) and adapter.network.leaning
    rows = splits.subsample(
        held_out(model, data_folder() / "upworthy.csv", "test").drop_duplicates("text"), PROMPTS
    )
    real = model._contents.prompter.examples(rows)

    def row(name: str, texts: list[str], fit: str) -> dict[str, str]:
        on_topic = judge.predict(texts) == [each.topic for each in real.prompts]
        used = [
            hit
            for text, each in zip(texts, real.prompts, strict=True)
            for hit in keywords_used(text, each.keywords)
        ]
        return {
            "Texts": name,
            "On topic": shown(dict(intervals.share(on_topic, rows.unit))),
            "Share of keywords used": f"{np.mean(used):.0%}",
            "Held-out perplexity": fit,
        }

    found = [row("Real headlines", list(real.texts), "")]
    for name in ("GPT-2", "The same, with its topic's bias set to 0"):
        texts = [each.text for each in model._write(real.prompts, temperature=TEMPERATURE, seed=0)]
        found.append(row(name, texts, f"{perplexity(adapter, real):.1f}"))
        adapter.network.leaning.by_topic.zero_()
    return pd.DataFrame(found)


def main() -> None:
    publish("topics generated", cached("topics generated", generated).to_dict("records"), "ablations.md")
    spec = Spec.load(writing.run())
    parts = splits.split(splits.read_data(data_folder() / "upworthy.csv", spec), spec)
    prompter = Prompter.fit(
        splits.without_idle_copies(parts["generator"]), topic_column=None, keywords_column=None
    )
    own, unseen = (parts[name].drop_duplicates("text") for name in ("generator", "validation"))
    training, real, encoder = list(own.text), list(unseen.text), Encoder(DEFAULT_ENCODER, "")
    clusters = KMeans(TOPICS, random_state=0).fit(encoder.encode(training))
    sources = {
        "LDA, the default": (prompter.topics(own), prompter.topics(unseen)),
        "Clusters of a sentence encoder": (clusters.labels_, clusters.predict(encoder.encode(real))),
    }
    blind, rows = with_a_strangers_words(prompter, real), []
    for name, (labels, truth) in sources.items():
        judge = FastTextJudge.fit(training, labels, TOPICS, epochs=TOPIC_UPDATES // len(training))
        rows.append(
            {
                "Topics": name,
                "Two headlines for one story share a topic": writing.rate(
                    np.array(rivals_agree(unseen, truth))
                ),
                "The judge is right on real texts": writing.rate(judge.predict(real) == truth),
                "On keywords among a stranger's words": writing.rate(judge.predict(blind) == truth),
            }
        )
    publish("topics", rows, "ablations.md")


if __name__ == "__main__":
    main()
