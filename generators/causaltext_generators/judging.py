"""Fitting the three judges, and saying how much each one knows."""

import pandas as pd

from causaltext_generators.adapter import TARGETS
from causaltext_generators.data import classed
from causaltext_generators.intervals import Accuracy, accuracy
from causaltext_generators.judges import FastTextJudge, IndependentJudge, Judges, target_codes
from causaltext_generators.prompts import Prompter

TOPIC_UPDATES = 120_000  # a topic is plain from the words, so its judge needs no tuning
TITLES = {"fasttext": "fastText judge", "independent": "independent judge", "topic": "topic judge"}


def fit_judges(parts: dict[str, pd.DataFrame], prompter: Prompter) -> Judges:
    own, held_out = classed(parts["generator"]), classed(parts["validation"])
    metric = FastTextJudge.tuned(
        list(own.text),
        target_codes(own.target),
        len(TARGETS),
        list(held_out.text),
        target_codes(held_out.target),
    )
    own = parts["generator"].drop_duplicates("text")
    epochs = min(max(TOPIC_UPDATES // len(own), 3), 100)
    topic = FastTextJudge.fit(list(own.text), prompter.topics(own), len(prompter.about.topics), epochs=epochs)
    independent = IndependentJudge.fit(classed(parts["judge"]), held_out)
    return Judges(metric, topic, independent, metric.priors(list(held_out.text)))


def accuracies(judges: Judges, prompter: Prompter, rows: pd.DataFrame) -> dict[str, Accuracy]:
    """On real texts that have a class."""
    texts, truth = list(rows.text), target_codes(rows.target)
    return {
        "fasttext": accuracy(judges.metric.predict(texts), truth, rows.unit),
        "independent": accuracy(judges.independent.predict(texts), truth, rows.unit),
        "topic": accuracy(judges.topic.predict(texts), prompter.topics(rows), rows.unit),
    }


def describe_accuracy(name: str, found: Accuracy) -> str:
    return (
        f"The {TITLES[name]} is right on {found.estimate:.0%} of {found.texts:,} held-out texts; always "
        f"naming the commonest label would be right on {found.majority:.0%}."
    )


def judge_warnings(found: dict[str, Accuracy]) -> list[str]:
    return [
        f"The {TITLES[name]} knows little ({each.estimate:.0%} right, against {each.majority:.0%} for the "
        "commonest label), so a text that pleases it "
        + (
            "may still be off topic. Rely on keywords."
            if name == "topic"
            else "may do no better with readers. Test generated texts before you rely on them."
        )
        for name, each in found.items()
        if each.knows_little
    ]
