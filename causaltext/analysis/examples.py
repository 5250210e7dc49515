"""Real texts to show: alike pairs for a feature, chosen blind to the outcome, and those that did best."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from causaltext.analysis.prepare import Prepared
from causaltext.base.arrays import Codes, Mask, Vector
from causaltext.base.markup import Prose
from causaltext.corpus.repeats import repeated_texts
from causaltext.effects.groups import demean, group_means, group_sizes
from causaltext.effects.precision import reliabilities
from causaltext.features.lexicon import Span
from causaltext.features.measure import Measured
from causaltext.run.design import Design
from causaltext.run.findings import Example, Finding

PAIRS = 2
EXCERPT = 220  # characters
MOST_WITH, MOST_WITHOUT = 150, 450  # texts that are searched
MARKED = 0.4  # of each side, the furthest from the cut, where a feature has degrees
MARKED_CONCEPT = 0.2  # of those that have it
OPEN_ENDED = ("negative_words", "positive_words", "holding_back", "urgency", "named_person")
NEAR_MISS, COMMON = 0.5, 6  # of similarity; and the searched texts that have a word which is surely plain
_WORD = re.compile(r"\w+")
OTHER_FEATURE = 0.02  # of similarity, lost for each other feature in which a pair differs


BEST_SHARE, MOST_BEST, LONGEST_BEST = 0.3, 400, 300  # the last in characters


def best_texts(
    prose: Sequence[Prose], design: Design, totals: Vector | None, *, sign: int
) -> tuple[str, ...]:
    """Those furthest ahead of their peers, once each rate is shrunk by how few its `totals` were.

    A text that was sent again counts once.
    """
    if totals is None:
        merit = sign * demean(design.outcome, design.peers)
    else:
        weights = reliabilities(design.outcome, totals, design.peers)
        peers = np.zeros(len(totals), dtype=np.int64) if design.peers is None else design.peers
        usual = group_means(weights * design.outcome, peers) / group_means(weights, peers)
        merit = sign * weights * (design.outcome - usual) * (group_sizes(peers) > 1)
    count = min(round(BEST_SHARE * np.count_nonzero(merit)), int((merit > 0).sum()), 5 * MOST_BEST)
    texts = (" ".join(prose[row].text.split()) for row in np.argsort(-merit, kind="stable")[:count])
    short = [text for text in texts if len(text) <= LONGEST_BEST]
    firsts = np.unique(repeated_texts(short, near=True), return_index=True)[1]
    return tuple(short[row] for row in sorted(firsts)[:MOST_BEST])


def with_examples(findings: Sequence[Finding], prepared: Prepared) -> list[Finding]:
    """The text that a pair offers to follow breaks no other advice that the brief may give."""
    sign = 1 if prepared.better == "higher" else -1
    advice = {
        finding.definition.name: (finding.shrunk or finding.effects["combined"]).estimate * sign > 0
        for finding in findings
        if finding.is_actionable and (finding.is_clear or finding.is_bet)
    }
    return [
        finding.model_copy(update={"examples": _example_pairs(finding.definition.name, advice, prepared)})
        for finding in findings
    ]


def _breaks(feature: Measured, *, is_advised: bool) -> Mask:
    """The texts that go against the advice on it. No text can use every good habit, but each has a length."""
    if is_advised and (feature.kind == "presence" or feature.definition.cut == 0):
        return np.zeros(len(feature.values), dtype=bool)
    return feature.treatment == (0 if is_advised else 1)


def _example_pairs(name: str, advice: Mapping[str, bool], prepared: Prepared) -> tuple[Example, ...]:
    """Texts with the feature, each before one without. Given groups, the two are rivals.

    `advice` says of some features whether to use them.
    """
    feature, prose, design = prepared.measured[name], prepared.corpus.prose, prepared.design
    others = {other: is_advised for other, is_advised in advice.items() if other != name}
    rows = design.compared(name)
    to_follow = feature.treatment == advice[name] if name in advice else rows.copy()
    for other, is_advised in others.items():
        rows &= ~(to_follow & _breaks(prepared.measured[other], is_advised=is_advised))
    if name in design.gold:
        rows &= design.gold[name] != 1 - feature.treatment
    has, lacks = _candidates(feature, rows, design.groups, prepared.options.chosen_seed)
    if not (len(has) and len(lacks)):
        return ()
    texts = [f"{prose[row].text[:EXCERPT]} _" for row in (*has, *lacks)]  # so that none is without words
    vectors = TfidfVectorizer(token_pattern=r"[\u0e00-\u0eff\u3040-\u9fff]|\w+", binary=True).fit_transform(
        texts
    )
    alike = (vectors[: len(has)] @ vectors[len(has) :].T).toarray()
    for treatment in design.treatments.values():
        alike -= OTHER_FEATURE * (treatment[has, None] != treatment[lacks])
    alike -= NEAR_MISS * _near_misses(feature, prose, has, lacks)
    for other in others if name in advice else ():
        gains = (design.treatments[other][has, None] - design.treatments[other][lacks]) * (
            1 if advice[name] else -1
        )
        alike[gains == (-1 if others[other] else 1)] = -np.inf  # the edit would undo that advice
    if design.groups is not None:
        alike[design.groups[has, None] != design.groups[lacks]] = -np.inf
    examples, own = list[Example](), np.array(texts[: len(has)], dtype=object)
    while len(examples) < 2 * PAIRS and alike.max() > -np.inf:
        one, rival = np.unravel_index(alike.argmax(), alike.shape)
        alike[own == own[one]] = alike[:, rival] = -np.inf
        for row in (int(has[one]), int(lacks[rival])):
            pieces = _excerpt(prose[row].text, feature.spans(prose[row]))
            examples.append(Example(has_feature=row == has[one], pieces=pieces))
    return tuple(examples)


def _near_misses(feature: Measured, prose: Sequence[Prose], has: Codes, lacks: Codes) -> Mask:
    """(has, lacks). The most alike pair is often one in which a list or a phrase just missed the feature."""
    missed = np.zeros((len(has), len(lacks)), dtype=bool)
    if feature.definition.name not in OPEN_ENDED or feature.definition.source != "builtin":
        return missed
    words = {row: set(_WORD.findall(prose[row].text[:EXCERPT].lower())) for row in (*has, *lacks)}
    seen = Counter(chain.from_iterable(words.values()))
    for place, row in enumerate(has):
        spans = feature.spans(prose[row])
        triggers = {
            word for start, end in spans for word in _WORD.findall(prose[row].text[start:end].lower())
        }
        for rival, other in enumerate(lacks):
            has_stand_in = any(seen[word] < COMMON for word in words[other] - words[row])
            missed[place, rival] = has_stand_in or len(triggers & words[other]) > len(triggers) / 2
    return missed


def _candidates(feature: Measured, compared: Mask, groups: Codes | None, seed: int) -> tuple[Codes, Codes]:
    rng, values = np.random.default_rng(seed), feature.values
    has, lacks = (rng.permutation(np.flatnonzero(compared & (feature.treatment == each))) for each in (1, 0))
    has_degrees = feature.kind != "presence" or feature.definition.concept is not None
    if has_degrees and len(has):
        share = MARKED_CONCEPT if feature.definition.concept else MARKED
        has = has[values[has] >= np.quantile(values[has], 1 - share)]
    if groups is not None:
        has = has[np.isin(groups[has], groups[lacks])]
        lacks = lacks[np.isin(groups[lacks], groups[has[:MOST_WITH]])]
    if has_degrees and len(lacks):
        lacks = lacks[values[lacks] <= np.quantile(values[lacks], MARKED)]
    return has[:MOST_WITH], lacks[:MOST_WITHOUT]


def _excerpt(text: str, spans: Sequence[Span]) -> tuple[tuple[str, bool], ...]:
    """A stretch around the first trigger, split into plain and triggering pieces."""
    late = len(text) > EXCERPT and spans and spans[0][0] > EXCERPT // 2
    first = text.find(" ", spans[0][0] - EXCERPT // 2, spans[0][0]) + 1 or spans[0][0] if late else 0
    last, position = min(first + EXCERPT, len(text)), first
    pieces = [("… " if first else "", False)]
    for start, end in spans:
        if position <= start < last:
            pieces += [(text[position:start], False), (text[start : min(end, last)], True)]
            position = min(end, last)
    pieces.append((text[position:last] + ("…" if last < len(text) else ""), False))
    return tuple(piece for piece in pieces if piece[0])
