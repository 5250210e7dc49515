"""A feature as an editor would name it, and as something to do or to stop doing."""

from dataclasses import dataclass

from causaltext.base.output import listing
from causaltext.features.definition import AUTOMATIC_NAME
from causaltext.features.subtitle import SUBTITLE_KINDS
from causaltext.report.sentences import leading_words
from causaltext.run.findings import Finding

WORD_CLASSES = {
    "noun": "nouns (words for people, places and things)",
    "verb": "verbs (words for doing and being)",
    "adjective": "adjectives (describing words, such as “huge”)",
    "adverb": "adverbs (words such as “really” and “just”)",
    "pronoun": "pronouns (words such as “it” and “they”)",
}
SHOWN_WORDS, LONGEST_DESCRIPTION = 3, 100


@dataclass(frozen=True)
class Advice:
    thing: str
    do: str
    avoid: str


HABITS = {
    "how_to": Advice("a how-to", "Frame it as a how-to", "Don't frame it as a how-to"),
    "list": Advice("a list (“7 ways to…”)", "Make it a list (“7 ways to…”)", "Don't frame it as a list"),
    "named_person": Advice("a person's name", "Name the person", "Leave people's names out"),
    "two_parts": Advice(
        "two parts around a colon or bar",
        "Split it in two with a colon or bar",
        "Write it in one piece, with no colon or bar",
    ),
    "series_tag": Advice(
        "a series tag (“Part 2”, “#12”)",
        "If it is one of a series, say so (“Part 2”, “#12”)",
        "Leave out the series tag (“Part 2”, “#12”)",
    ),
    "capitals": Advice(
        "a word in capitals", "Stress a word with capitals", "Don't stress words with capitals"
    ),
    "urgency": Advice(
        "urgency (“last chance”)",
        "When time is short, say so (“last chance”)",
        "Don't hurry the reader (“last chance”)",
    ),
    "merge_tag": Advice(
        "a merge tag, such as the reader's name",
        "Personalize it with a merge tag, such as the reader's name",
        "Leave out merge tags, such as the reader's name",
    ),
    "holding_back": Advice(
        "holding back the point (“here's why”)",
        "Hold back the point (“here's why”)",
        "Say the point outright, with no teaser (“here's why”)",
    ),
}


def advice_for(finding: Finding) -> Advice:
    definition, label = finding.definition, finding.definition.label
    name, such_as = definition.name.replace("_", " "), _such_as([word for word, _ in finding.triggers])
    if definition.concept:
        if label.startswith("an angle"):
            return Advice(label, f"Where it fits the story, choose {label}", f"Avoid {label}")
        thing = f"“{name}”" if label.startswith("the concept") else label.removesuffix(AUTOMATIC_NAME)
        if (said := definition.concept.description) and said != name and len(said) <= LONGEST_DESCRIPTION:
            thing += f" ({said})"
        return Advice(thing, f"Where it fits the story, lean toward {thing}", f"Put less weight on {thing}")
    if definition.ramp:
        liked, disliked = (_such_as(words) for _, words in leading_words(finding))
        return Advice(f"words{liked}", f"Prefer words{liked} to words{disliked}", f"Go easy on words{liked}")
    if definition.source == "builtin" and definition.name in HABITS:
        return HABITS[definition.name]
    if definition.source == "column" and label in SUBTITLE_KINDS:
        return Advice(label, f"Add {label}", f"Leave out {label}")
    if definition.source in ("column", "function"):
        thing = label.replace("_", " ")
        return Advice(thing, f"Aim for {thing}", f"Avoid {thing}")
    if definition.source != "builtin":
        return plain_advice(
            label if definition.discovered else f"your “{name}” wording{such_as and ','}{such_as}"
        )
    if name.endswith(" share"):
        kind = WORD_CLASSES[name.removesuffix(" share")]
        return Advice(f"plenty of {kind}", f"Use plenty of {kind}", f"Go easy on {kind}")
    if name == "word length":
        return Advice("longer words", "Choose longer words", "Choose short words over long ones")
    if name in ("word count", "sentence count", "paragraph count") and label.startswith("more than"):
        return Advice(label, f"Write {label}", f"Write no {label}")
    return plain_advice(label + (f",{such_as}" if such_as and name.endswith(" words") else ""))


def plain_advice(thing: str) -> Advice:
    return Advice(thing, f"Use {thing}", f"Don't use {thing}")


def _such_as(words: list[str]) -> str:
    quoted = [f"“{each}”" for each in words[:SHOWN_WORDS]]
    return f" such as {listing(quoted)}" if quoted else ""
