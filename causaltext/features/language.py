"""Whether the texts are English, which the built-in features assume."""

from collections.abc import Sequence

# Common in English and not words of other widely written languages, which rules out "a", "in", "to" and "is".
_ENGLISH = frozenset(
    "the and of you your this that with what how why from are it not they their we she his can have "
    "about when be for at who would there these".split()
)
MIN_SHARE = 0.04  # English headlines have about 20%


def language_warning(texts: Sequence[Sequence[str]]) -> str | None:
    """`texts` holds each one's words."""
    share = sum(word in _ENGLISH for words in texts for word in words) / max(sum(map(len, texts)), 1)
    if share >= MIN_SHARE:
        return None
    return (
        f"The texts do not look like English: only {share:.1%} of their words are common English ones. "
        "The built-in word lists and parts of speech are English, so trust only the length, punctuation and "
        "number features, and define your own with --pattern."
    )
