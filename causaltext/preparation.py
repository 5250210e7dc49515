"""From a corpus to a design: measure the features and the topics, and settle who adjusts for whom."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from causaltext.corpus.markup import Prose
from causaltext.corpus.table import Corpus
from causaltext.design import TOPIC, Design, as_covariate, build_design
from causaltext.discovery import held_out, propose
from causaltext.errors import InputError
from causaltext.features.builtin import DEFAULTS, PAPER_FEATURES
from causaltext.features.document import Document
from causaltext.features.language import language_warning
from causaltext.features.measuring import (
    Measured,
    choose_features,
    from_column,
    from_function,
    measure,
    related_features,
)
from causaltext.features.profile import Profile
from causaltext.features.topics import content_words, topic_vectors
from causaltext.features.wordlists import WordList
from causaltext.vectors import Matrix
from causaltext.work import tracked


@dataclass(frozen=True)
class Prepared:
    corpus: Corpus
    design: Design
    measured: Mapping[str, Measured]
    wanted: list[str]  # the features to estimate
    constant: list[str]  # default features that are the same in every text
    topic_model: str | None
    notes: list[str]
    profile: Profile
    discovery_rows: int | None  # those left to estimate what discovery proposed


def prepare(
    corpus: Corpus,
    *,
    features: Sequence[str] = (),
    patterns: Mapping[str, str] | None = None,
    functions: Mapping[str, Callable[[str], float]] | None = None,
    word_lists: Mapping[str, WordList] | None = None,
    discover: bool = False,
    raw_counts: bool = False,
    topic_model: str | None = None,
    seed: int = 0,
    progress: bool = False,
) -> Prepared:
    """With `raw_counts`, the paper's counts stand in for the built-ins, each adjusted for all the others."""
    functions, columns = functions or {}, corpus.feature_columns
    requested = [*features, *PAPER_FEATURES] if raw_counts else features
    chosen = choose_features(requested, patterns or {}, functions, list(columns), word_lists)
    if raw_counts:
        chosen = {
            name: each for name, each in chosen.items() if name in requested or each.pattern or each.words
        }
    distinct = {prose: Document(prose) for prose in corpus.prose}
    documents = [distinct[prose] for prose in corpus.prose]

    own = {name: from_column(name, values) for name, values in columns.items()}
    own |= {name: from_function(name, function, documents) for name, function in functions.items()}
    steps = tracked(chosen.items(), "Measuring features", total=len(chosen), show=progress)
    measured = {name: measure(feature, documents) for name, feature in steps} | own

    asked = [
        name for name, each in measured.items() if name in features or each.definition.source != "builtin"
    ]
    wanted = asked if features else [name for name in measured if name in asked or measured[name].varies]
    if not wanted:
        raise InputError("No built-in feature varies among these texts. Define one with --pattern.")
    constant = [] if features else [name for name in measured if name not in wanted]
    measured = {name: each for name, each in measured.items() if each.varies or name in wanted}

    second = {f"{corpus.context[0]} (text)": _second_text(corpus.context[1], seed)} if corpus.context else {}

    def design_of(estimated: Mapping[str, Measured], covariates: Mapping[str, Measured]) -> Design:
        topics = _topics(documents, covariates.values(), topic_model, seed=seed, progress=progress)
        related = {name: [] for name in estimated} if raw_counts else related_features(estimated)
        return build_design(corpus, estimated, {TOPIC: topics, **second}, related, covariates)

    design, estimating = design_of(measured, measured), None
    notes = [*corpus.notes, *filter(None, [language_warning(documents)])]
    notes += [
        f"{name!r} shares its words or values with {', '.join(map(repr, design.related[name]))}, so neither "
        "is adjusted for the other, and each effect may include the other's."
        for name in wanted
        if measured[name].definition.source != "builtin" and design.related[name]
    ]
    if discover:
        found = propose(design, documents, measured, seed=seed)
        # A list has learned the proposing rows' noise, so no other feature may be adjusted for it.
        covariates, estimating = measured | found.phrases, int(found.estimating.sum())
        new = {name: held_out(each, found.estimating) for name, each in found.phrases.items()} | found.lists
        if new:
            measured, wanted = measured | new, [*wanted, *new]
            design = design_of(measured, covariates)
    profile = Profile.of(list(distinct.values()))
    return Prepared(corpus, design, measured, wanted, constant, topic_model, notes, profile, estimating)


def _topics(
    documents: Sequence[Document],
    features: Iterable[Measured],
    model: str | None,
    *,
    seed: int,
    progress: bool,
) -> Matrix:
    defining = [each.spans for each in features if each.spans and not each.topical]
    triggers = [[span for spans in defining for span in spans[row]] for row in range(len(documents))]
    words = content_words(documents, triggers)
    if model is None:
        return topic_vectors(words, seed=seed)
    from causaltext.features.encoder import encoded_topics  # an optional extra, slow to import

    return encoded_topics(words, model, progress=progress)


def _second_text(prose: Sequence[Prose], seed: int) -> Matrix:
    """Its topic, whether it is empty, and its style as far as that needs no tagging."""
    documents = list(map(Document, prose))
    style = [as_covariate(measure(each, documents)) for each in DEFAULTS if not each.name.endswith("_share")]
    topics = topic_vectors(content_words(documents, [[]] * len(documents)), seed=seed)
    return np.column_stack([topics, [not each.text for each in prose], *style])
