"""The user's concepts as features: which texts have each, and what is held fixed for it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from sklearn.linear_model import Ridge

from causaltext.analysis.meaning import Reading, coinciding, concept_check, correlation
from causaltext.analysis.prepare import Prepared
from causaltext.base.arrays import Matrix, Vector
from causaltext.base.markup import Prose
from causaltext.checks.subjects import subject_reliability
from causaltext.features.concept_reading import ConceptReader
from causaltext.features.concept_subject import (
    expressing_words,
    giveaway_words,
    remainders,
    spans_of,
    without_telling_clauses,
)
from causaltext.features.definition import Definition
from causaltext.features.labellers.labelling import ENCODER_ALONE
from causaltext.features.measure import MOST_READ, Measured
from causaltext.features.measure_texts import measure_texts
from causaltext.features.named_concepts import Agreement, check_is_wording, read_concepts
from causaltext.features.topics import main_components
from causaltext.run.design import TOPIC, Design, subject_of, tone_of

TONE = ("negative_words", "positive_words", "negation")  # held fixed only as the rest of the text has them
CONCEPT_LIKE, OVERLAPS = (
    ("urgency", "holding_back"),
    0.2,
)  # built-ins that a concept may restate; a correlation


def named_label(name: str, *, is_checked: bool) -> str:
    """Without checked labels, every number is for the concept as it was read."""
    return f"the concept “{name}”" + ("" if is_checked else " as a model reads it")


def with_concepts(prepared: Prepared, reading: Reading, gold: Mapping[str, Vector]) -> Prepared:
    """No outcome has any part in it, and of the checked labels only the share of yes."""
    options, named = prepared.options, read_concepts(prepared.options.concepts)
    for name, described in named.items() if prepared.language.is_english else ():
        check_is_wording(name, described, {word for text in prepared.words for word in text})
    reader = ConceptReader(
        texts=reading.texts,
        vectors=reading.vectors,
        encoder=reading.encoder,
        labeller=reading.labeller,
        reads_all=options.labeller is not None,
        progress=options.progress,
    )
    concepts, checks, carriers, expressing, blocks = {}, {}, {}, {}, dict[str, Matrix]()
    for name, described in named.items():
        found = reader.read(name, described, share=float(np.nanmean(gold[name])) if name in gold else None)
        label = named_label(name, is_checked=name in gold)
        definition = Definition(
            name=name,
            label=label,
            source="concept",
            version=1,
            cut=0,
            concept=found.concept,
            checked=name in gold,
        )
        obstacle = None if name in gold else _near_chance(found.agreement)
        concepts[name] = concept = Measured(definition, "presence", found.values, obstacle=obstacle)
        checks[name] = concept_check(concept, reading).model_copy(
            update={
                "agreement": found.agreement,
                "labeller": reader.labeller.name if reader.labeller else ENCODER_ALONE,
                "imitation": found.imitation,
            }
        )
        if obstacle is None:
            direction, has = reading.encoder.encode([described.description])[0], concept.treatment == 1
            words = expressing_words(direction, reading.words, has, reading.encoder)
            words |= giveaway_words([prepared.words[row] for row in reading.firsts], has[reading.firsts])
            rest = remainders(
                prepared.corpus.prose,
                direction,
                words,
                reading.encoder,
                share=has.mean(),
                progress=options.progress,
            )
            vectors = reading.encoder.encode(
                [text.text for text in rest], keep=True, progress=options.progress
            )
            blocks |= {
                name: has[:, None] * 1.0,
                subject_of(name): main_components(vectors),
                tone_of(name): _tone(rest, prepared),
            }
            carriers[name], expressing[name] = _carriers(concept, words, prepared), words
    measured = {**prepared.measured, **concepts}
    related = {
        name: list(dict.fromkeys([*coinciding(name, measured), *carriers.get(name, ())])) for name in named
    }
    return replace(
        prepared,
        design=prepared.design.extended(concepts, blocks.items(), {**prepared.design.related, **related}),
        measured=measured,
        wanted=[*prepared.wanted, *concepts],
        asked=[*prepared.asked, *concepts],
        concept_checks=checks,
        expressing=expressing,
    )


def reliability_of(prepared: Prepared, reading: Reading | None, name: str) -> float:
    """Of the subject that is held fixed for a named concept."""
    assert reading is not None
    words = [[word for word in text if word not in prepared.expressing[name]] for text in reading.words]
    return subject_reliability(words, reading.encoder, prepared.design, name)


def _near_chance(agreement: Agreement | None) -> str | None:
    if agreement is None or not agreement.is_near_chance:
        return None
    return (
        f"the labeller tells your {agreement.examples} examples apart no better than luck might (AUC "
        f"{agreement.auc:.2f}). Mark more, label a random sample for --gold, or name a stronger --labeller"
    )


def _tone(rest: Sequence[Prose], prepared: Prepared) -> Matrix:
    tones = [found.feature for name, found in prepared.measured.items() if name in TONE and found.feature]
    counts = np.reshape(list(measure_texts(tones, rest).values.values()), (len(tones), len(rest))).T
    return np.hstack([np.arcsinh(counts), counts > 0])


def as_judgement(prepared: Prepared, design: Design, column: str) -> Design:
    """A column that people can check by reading is a concept too, so its own tone is not held fixed."""
    rows, tones = np.flatnonzero(design.known(column)), [name for name in TONE if name in design.blocks]
    held = [block[rows] for name, block in design.confounders([column]).items() if name != TOPIC]
    if not tones:
        return design
    inputs, labels = np.hstack(held), design.treatments[column][rows]
    surprise = labels - Ridge().fit(inputs, labels).predict(inputs)
    prose = [prepared.corpus.prose[row] for row in rows]
    if (rest := without_telling_clauses(prose, surprise, share=labels.mean())) is None:
        return design
    tone = np.zeros((len(design.outcome), (found := _tone(rest, prepared)).shape[1]))
    tone[rows] = found
    related = {**design.related, column: list(dict.fromkeys([*design.related[column], *tones]))}
    return design.extended({}, [(tone_of(column), tone)], related)


def _carriers(concept: Measured, words: set[str], prepared: Prepared) -> list[str]:
    """The features of wording that express a concept, and so cannot stay fixed while it changes."""
    rows = [row for row, own in enumerate(prepared.words) if not words.isdisjoint(own)]
    texts = [prepared.corpus.prose[row] for row in rows[:: len(rows) // MOST_READ + 1]]
    marked = [set(spans_of(words, text)) for text in texts]

    def is_set_off(other: Measured) -> bool:
        shared = sum(not own.isdisjoint(other.spans(text)) for text, own in zip(texts, marked, strict=True))
        return shared > len(texts) / 2

    return [
        name
        for name, other in prepared.measured.items()
        if other.feature
        if name in TONE
        or (name in CONCEPT_LIKE and correlation(concept, other) > OVERLAPS)
        or (not other.feature.topical and is_set_off(other))
    ]
