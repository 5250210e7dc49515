"""From a corpus to a design: measure the features and the topics, and settle who adjusts for whom."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from causaltext.analysis.discovery import held_out, propose
from causaltext.analysis.options import AnalysisOptions
from causaltext.analysis.peers import among_peers
from causaltext.analysis.segments import Division, divisions
from causaltext.base.arrays import Codes, Mask, Matrix
from causaltext.base.errors import InputError
from causaltext.base.escapes import unescape
from causaltext.base.markup import Prose
from causaltext.corpus.build import Corpus
from causaltext.corpus.column_kinds import kind_of
from causaltext.corpus.roles import Better
from causaltext.effects.inference.overlap import NotEstimableError, check_counts
from causaltext.exports.direction import better_of
from causaltext.features.builtin import ANY_LANGUAGE, DEFAULTS, OPTIONAL, PAPER_FEATURES
from causaltext.features.closed_words import read_word_classes
from causaltext.features.language import Language, detect_language
from causaltext.features.measure import (
    Measured,
    choose_features,
    from_column,
    from_function,
    from_measures,
    related_features,
    unmeasured,
)
from causaltext.features.measure_texts import measure_texts
from causaltext.features.named_concepts import read_concepts
from causaltext.features.profile import Profile
from causaltext.features.subtitle import second_text_presence, subtitle_kind
from causaltext.features.topics import content_words, encoded_topics, topic_vectors
from causaltext.run.design import TOPIC, Design, as_covariate, build_design
from causaltext.run.findings import ConceptCheck

FEWEST_EACH_WAY = 4  # texts, for a small table to suggest a test of a feature


@dataclass(frozen=True)
class Prepared:
    options: AnalysisOptions
    corpus: Corpus
    design: Design
    measured: Mapping[str, Measured]
    wanted: list[str]  # the features to estimate
    asked: list[str]  # those that the user named
    constant: list[str]  # default features that are the same in every text
    notes: list[str]
    profile: Profile
    words: list[tuple[str, ...]]  # each text's tokens
    language: Language
    function_words: frozenset[str]  # of another language than English
    divisions: Sequence[Division] = ()
    concept_checks: Mapping[str, ConceptCheck] = field(default_factory=dict)
    expressing: Mapping[str, set[str]] = field(default_factory=dict)  # each named concept's own words
    mere_subjects: tuple[str, ...] = ()  # themes that were not compared among versions of one story
    discovery_rows: int | None = None  # those left to estimate what discovery proposed

    @property
    def better(self) -> Better:
        return self.options.better or better_of(self.corpus.columns.outcome, self.corpus.rows.names)


def prepare(corpus: Corpus, options: AnalysisOptions) -> Prepared:
    """Under the paper's preset, its raw counts stand in for the built-ins, each adjusted for the others."""
    features, raw_counts = list(map(unescape, options.features)), options.preset is not None
    functions, columns = options.functions or {}, corpus.feature_columns
    language = detect_language([each.text for each in corpus.prose], options.language)
    if language.code == "en" and options.word_classes:
        raise InputError(
            f"--word-classes is for other languages, and {language}. Name theirs with --language."
        )
    classes = read_word_classes(language.code, options.word_classes)
    corpus, is_foreign = _in_its_language(corpus, language)
    requested = [*features, *(PAPER_FEATURES if raw_counts else options.named_features)]
    others = [*functions, *read_concepts(options.concepts)]
    taken = {*others, *columns, *(options.patterns or {}), *(options.word_lists or {})}
    subtitles = {
        subtitle.definition.name: subtitle
        for subtitle in (() if raw_counts else _subtitles(corpus, options))
        if subtitle.definition.name not in taken
    }
    chosen = choose_features(
        requested,
        options.patterns or {},
        others,
        [*columns, *subtitles],
        options.word_lists,
        any_script=not language.is_english,
    )
    if raw_counts:
        chosen = {
            name: each for name, each in chosen.items() if name in requested or each.pattern or each.words
        }
    own = {name: from_column(name, values) for name, values in columns.items()}
    own |= {name: from_function(name, function, corpus.prose) for name, function in functions.items()}
    adapted = {
        name: language.adapted(each, classes.features)
        for name, each in chosen.items()
        if not (each.pattern or each.words)
    }
    obstacles = {name: each for name, each in adapted.items() if isinstance(each, str)}
    for name in obstacles.keys() & OPTIONAL.keys() - {*features, *options.named_features}:
        del chosen[name], obstacles[name]
    chosen |= {name: each for name, each in adapted.items() if not isinstance(each, str)}
    found = measure_texts(
        [each for name, each in chosen.items() if not obstacles.get(name)],
        corpus.prose,
        progress=options.progress,
    )
    measured = (
        {
            name: unmeasured(each, len(corpus.prose), why)
            if (why := obstacles.get(name))
            else from_measures(each, found)
            for name, each in chosen.items()
        }
        | own
        | subtitles
    )
    for name in classes.features.keys() & adapted.keys():
        measured[name] = replace(measured[name], values=np.where(is_foreign, np.nan, measured[name].values))

    users = [name for name in measured if name in taken]
    asked = [name for name in measured if name in (*features, *users, *options.named_features)]
    wanted = (
        asked
        if features
        else [name for name in measured if name in asked or measured[name].varies or obstacles.get(name)]
    )
    if not (wanted or options.concepts or options.meaning or corpus.is_small):
        raise InputError("No built-in feature varies among these texts. Define one with --pattern.")
    constant = [] if features else [name for name in measured if name not in wanted]
    measured = {name: each for name, each in measured.items() if each.varies or name in wanted}

    content = content_words(found.words, found.giveaways, classes.function_words)
    texts = {TOPIC: _topics(content, corpus.grouping.originals, options)}
    if corpus.context:
        texts[_second_block(corpus.context[0])] = _second_text(corpus.context[1], options.chosen_seed)
    related = {name: [] for name in measured} if raw_counts else related_features(measured, corpus.prose)
    design = build_design(corpus, measured, texts, related)
    if not options.preset:
        design = among_peers(design, corpus, options)
    wanted = [
        name
        for name in wanted
        if name in asked or name not in {*OPTIONAL, *subtitles} or _is_common(name, design, corpus)
    ]
    notes = corpus.notes + [
        f"{name!r} shares its words or values with {', '.join(map(repr, design.related[name]))}, so neither "
        "is adjusted for the other, and each effect may include the other's."
        for name in wanted
        if name in users and design.related[name]
    ]
    profile = Profile.of([found.words[row] for row in found.firsts], found.lengths[found.firsts])
    kinds = (
        [] if options.preset else divisions(corpus, measured, found.words, content, seed=options.chosen_seed)
    )
    return Prepared(
        options, corpus, design, measured, wanted, asked, constant, notes, profile, found.words, language,
        classes.function_words, kinds,
    )  # fmt: skip


def _second_block(column: str) -> str:
    return f"{column} (text)"


def _subtitles(corpus: Corpus, options: AnalysisOptions) -> Iterator[Measured]:
    """Whether each row has the second text, and any unused column that is named as a subtitle is."""
    if corpus.context:
        name, prose = corpus.context
        # The covariates from that text cannot stay fixed while it comes or goes.
        yield second_text_presence(name, [bool(one.text) for one in prose], carriers=(_second_block(name),))
    for name in filter(subtitle_kind, corpus.unused):
        if not options.is_result(name) and kind_of(column := corpus.rows.column(name)) == "text":
            yield second_text_presence(name, column.labels() != "")


def _is_common(name: str, design: Design, corpus: Corpus) -> bool:
    """Whether enough texts have the feature, and enough lack it, to say anything of it."""
    if corpus.is_small:
        return min(np.sum(design.treatments[name] == arm) for arm in (0, 1)) >= FEWEST_EACH_WAY
    try:
        check_counts(design.lean_sample(name))
    except NotEstimableError:
        return False
    return True


def _in_its_language(corpus: Corpus, language: Language) -> tuple[Corpus, Mask]:
    """To be split by that language's rules, and which texts are in another. That is a confounder."""
    is_foreign = np.zeros(len(corpus.prose), dtype=bool)
    if language.is_english:
        return corpus, is_foreign
    covariates = dict(corpus.covariates)
    if language.shares:
        each = np.array(language.of_each([each.text for each in corpus.prose]))
        covariates["language (detected)"] = (each[:, None] == list(language.shares)).astype(float)
        is_foreign = each != language.code

    def marked(prose: Sequence[Prose]) -> list[Prose]:
        return [replace(each, any_script=True) for each in prose]

    context = corpus.context and (corpus.context[0], marked(corpus.context[1]))
    return replace(corpus, prose=marked(corpus.prose), context=context, covariates=covariates), is_foreign


def with_discovered(prepared: Prepared) -> Prepared:
    """Adds the features that discovery proposes, as features to estimate on the rows that it did not see."""
    design, prose = prepared.design, prepared.corpus.prose
    found = propose(
        design,
        prose,
        prepared.words,
        prepared.corpus.grouping.originals,
        prepared.measured,
        seed=prepared.options.chosen_seed,
    )
    if found.estimating.all() or not found.estimating.any():
        note = (
            "--discover did nothing: the groups and clusters tie nearly all rows together, so no part is "
            "independent of the rest. Use a --cluster that holds whole --within groups."
        )
        return replace(prepared, notes=[note, *prepared.notes])
    new = {name: held_out(each, found.estimating) for name, each in found.phrases.items()} | found.lists
    measured = {**prepared.measured, **new}
    # A list has learned the proposing rows' noise, so no other feature may be adjusted for it.
    blocks = {name: as_covariate(each) for name, each in found.phrases.items()}
    if found.phrases:
        telling = [each.feature for each in measured.values() if each.feature and not each.feature.topical]
        again = measure_texts(telling, prose)
        content = content_words(again.words, again.giveaways, prepared.function_words)
        blocks[TOPIC] = _topics(content, prepared.corpus.grouping.originals, prepared.options)
    return replace(
        prepared,
        design=design.extended(new, blocks.items(), related_features(measured, prose)),
        measured=measured,
        wanted=[*prepared.wanted, *new],
        discovery_rows=int(found.estimating.sum()),
    )


def _topics(content: Sequence[tuple[str, ...]], originals: Codes, options: AnalysisOptions) -> Matrix:
    words = [content[row] for row in originals]
    if options.topic_model is None:
        return topic_vectors(words, seed=options.chosen_seed)
    return encoded_topics(words, options.topic_model, progress=options.progress)


def _second_text(prose: Sequence[Prose], seed: int) -> Matrix:
    """Its topic, whether it is empty, and its style as far as that needs no tagging."""
    features = [
        each
        for each in DEFAULTS
        if not each.name.endswith("_share") and (each.name in ANY_LANGUAGE or not prose[0].any_script)
    ]
    found = measure_texts(features, prose)
    style = [as_covariate(from_measures(each, found)) for each in features]
    topics = topic_vectors(content_words(found.words, Counter()), seed=seed)
    return np.column_stack([topics, [not each.text for each in prose], *style])
