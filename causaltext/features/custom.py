"""Features that users define."""

from dataclasses import replace

from causaltext.features.feature import Feature, counting
from causaltext.patterns import Pattern


def pattern_feature(name: str, pattern: str) -> Feature:
    """Present when `pattern` matches the cleaned text."""
    compiled = Pattern(f"Pattern {name!r}", pattern)
    feature = counting(
        name, "presence", lambda document: compiled.spans(document.text), f"the pattern “{name}”"
    )
    return replace(feature, pattern=pattern)
