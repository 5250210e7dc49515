"""The rest of a text, once a concept is taken out of it: what is held fixed for that concept's effect.

A vector of the whole text would hold the concept itself fixed. So a title loses the words that express the
concept. In longer texts, the clauses that deal with it, for or against, also lose all but their nouns.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, compress, pairwise

import numpy as np
from scipy import stats
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import Ridge
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.pipeline import make_pipeline

from causaltext.base.arrays import Mask, Vector
from causaltext.base.encoder import Encoder
from causaltext.base.markup import Prose
from causaltext.base.scripts import is_unspaced
from causaltext.features.document import Document
from causaltext.features.lexicon import Span

EXPRESSES = 3.0  # robust standard deviations of words along a concept
MOST_WORDS, USUAL_WORDS = 6000, 500
GIVEAWAY, FEWEST_WITH = (
    0.3,
    8,
)  # how often its texts may lack the concept, against all texts; and their number
TITLE_CLAUSES = 2  # the most that a typical title has
MOST_TAKEN = 0.5  # of the clauses; otherwise as large a share of them as of the texts has the concept
MOST_TEXTS, WORD_PENALTY, TELLS = 20_000, 30, 3  # the last in standard errors
_CLAUSE_END = re.compile(
    r"[.!?;,]+\s+|[\n。！？；，]+|\s+(?:but|and|though|although|however)\s+", re.IGNORECASE
)


def expressing_words(
    described: Vector, words: Sequence[Sequence[str]], has: Mask, encoder: Encoder
) -> set[str]:
    """Those that express a concept on their own: "terrifying" does fear, where "hospital" only goes with it.

    `words` are each text's content words, and `has` says which texts have the concept.
    """
    vocabulary = sorted({word for text in words for word in text})
    suspects = Counter(word for text in compress(words, has.tolist()) for word in dict.fromkeys(text))
    if not suspects:
        return set()
    usual = encoder.encode(vocabulary[:: len(vocabulary) // USUAL_WORDS + 1]) @ described
    limit = np.median(usual) + EXPRESSES * stats.median_abs_deviation(usual, scale="normal")
    tested = [word for word, _ in suspects.most_common(MOST_WORDS)]
    return set(compress(tested, encoder.encode(tested) @ described > limit))


def giveaway_words(words: Sequence[Sequence[str]], has: Mask) -> set[str]:
    """Those, however small, that hardly occur without the concept, as the words of "act now" with urgency."""
    texts = Counter(word for text in words for word in set(text))
    having = Counter(word for text in compress(words, has.tolist()) for word in set(text))
    needed = 1 - GIVEAWAY * (1 - has.mean())
    return {
        word for word, count in having.items() if count >= FEWEST_WITH and count / (texts[word] + 1) > needed
    }


def remainders(
    prose: Sequence[Prose],
    described: Vector,
    expressing: set[str],
    encoder: Encoder,
    *,
    share: float,
    progress: bool,
) -> list[Prose]:
    if clauses := _clauses(prose):
        distinct = list(dict.fromkeys(chain.from_iterable(clauses)))
        closeness = encoder.encode(distinct, keep=True, progress=progress) @ described
        near = set(compress(distinct, closeness > np.quantile(closeness, 1 - min(share, MOST_TAKEN))))
        prose = [
            replace(
                text,
                text=". ".join(_nouns(replace(text, text=part)) if part in near else part for part in own),
            )
            for text, own in zip(prose, clauses, strict=True)
        ]
    return [replace(text, text=_without(expressing, text)) for text in prose]


def without_telling_clauses(prose: Sequence[Prose], surprise: Vector, *, share: float) -> list[Prose] | None:
    """For labels that have no description: the texts less the clauses whose words speak most for and against.

    `surprise` is each label less what the text's style and tone predict. None if its words tell no more.
    """
    some = slice(None, None, len(prose) // MOST_TEXTS + 1)
    if not (clauses := _clauses(prose)):
        return None
    model = make_pipeline(CountVectorizer(binary=True, max_features=MOST_WORDS), Ridge(WORD_PENALTY))
    texts, target = [text.text for text in prose[some]], surprise[some]
    folds = GroupKFold().split(texts, groups=texts)
    if (
        not np.corrcoef(cross_val_predict(model, texts, target, cv=folds), target)[0, 1]
        > TELLS / len(texts) ** 0.5
    ):
        return None
    distinct = list(dict.fromkeys(chain.from_iterable(clauses)))
    leaning = model.fit(texts, target).predict(distinct)
    end = min(share, MOST_TAKEN) / 2
    low, high = np.quantile(leaning, [end, 1 - end])
    kept = set(compress(distinct, (low <= leaning) & (leaning <= high)))
    return [
        replace(text, text=". ".join(part for part in own if part in kept))
        for text, own in zip(prose, clauses, strict=True)
    ]


def _clauses(prose: Sequence[Prose]) -> list[list[str]] | None:
    """Each text's. None for titles, which have too few to lose one."""
    clauses = [list(filter(str.strip, _CLAUSE_END.split(text.text))) for text in prose]
    return clauses if np.median(list(map(len, clauses))) > TITLE_CLAUSES else None


def _nouns(clause: Prose) -> str:
    """Nothing outside English, where there is no tagger."""
    if clause.any_script:
        return ""
    document = Document(clause)
    tagged = zip(document.tokens, document.word_classes, strict=True)
    return " ".join(token.word for token, kind in tagged if kind == "noun")


def spans_of(words: set[str], text: Prose) -> list[Span]:
    """Where no spaces mark them, the words are pairs of characters."""
    tokens = Document(text).tokens
    pairs = (
        pair
        for pair in pairwise(tokens)
        if is_unspaced(pair[0].word) and pair[0].word + pair[1].word in words
    )
    paired = set(chain.from_iterable(pairs))
    return [(token.start, token.end) for token in tokens if token.word in words or token in paired]


def _without(words: set[str], text: Prose) -> str:
    ends = [0, *chain.from_iterable(spans_of(words, text)), len(text.text)]
    kept = (text.text[start:end] for start, end in zip(ends[::2], ends[1::2], strict=True))
    return " ".join("".join(kept).split())
