"""An evaluation in words and table rows, shared by the terminal and the page."""

from typing import Any, TypeAlias

from rich.console import Console

from causaltext.base.output import listing, new_table, plain, say, warn
from causaltext_generators.data.fingerprints import RUN
from causaltext_generators.judges import TITLES

Evaluation: TypeAlias = dict[str, Any]

PERCENT, NUMBER, SCORE = "{:.0%}", "{:,.1f}", "{:.2f}"
DIRECTIONS = {
    "as_specified": "as the spec says",
    "opposite": "against the spec",
    "unclear": "no clear change",
}
MAX_PERPLEXITY_RATIO, MAX_REPETITION_RATIO, MIN_KEYWORD_USE, MAX_COPIES = 1.1, 2, 0.75, 0.05
MAX_UNFINISHED = 0.05


def shown(measure: dict[str, Any] | float | None, form: str = PERCENT, *, interval: bool = True) -> str:
    if measure is None:
        return "not measured"
    if not isinstance(measure, dict):
        return form.format(measure)
    text = form.format(measure["estimate"])
    if interval and measure["ci_low"] is not None:
        text += f" ({form.format(measure['ci_low'])} to {form.format(measure['ci_high'])})"
    return text.replace("-", "−")


def scope_sentence(found: Evaluation) -> str:
    return (
        f"{found['prompts']:,} held-out prompts from {found['source']}, each written for "
        f"{listing(found['targets'])} at temperature {found['temperature']:g}. Brackets hold 95% intervals."
    )


def control_rows(found: Evaluation) -> list[tuple[str, ...]]:
    """Measure, the two judges' values, and what no skill would give."""
    chance, names = PERCENT.format(1 / len(found["targets"])), ("fasttext", "independent")
    rows = [
        ("On target, crossed", "crossed", chance),
        ("On target, matched", "matched", ""),
        ("Prefers high to low", "prefers_high", "50%"),
    ]
    majority = PERCENT.format(found["judges"]["fasttext"]["majority"])
    return [
        *(
            (title, *(shown(found["control"][name][key]) for name in names), floor)
            for title, key, floor in rows
        ),
        ("Right on real texts", *(shown(found["judges"][name]) for name in names), majority),
    ]


CONTROL_HEADINGS = (TITLES["fasttext"], TITLES["independent"], "No skill")


def quality_rows(found: Evaluation) -> list[tuple[str, str, str]]:
    """Measure, samples and real texts."""

    def both(title: str, pair: dict[str, Any], form: str = PERCENT) -> tuple[str, str, str]:
        return title, shown(pair["samples"], form), shown(pair["real"], form)

    fluency = found["fluency"] or {"language_model": "model", "samples": None, "real": None}
    return [
        ("Uses a keyword", shown(found["keywords"]["uses_any"]), ""),
        ("Share of keywords used", shown(found["keywords"]["coverage"]), ""),
        both("On topic, by the topic judge", found["on_topic"]),
        both("Repeats a content word", found["repetition"]["repeats_a_word"]),
        both("Share of content words that are repeats", found["repetition"]["repeated_share"], "{:.1%}"),
        both("Words", found["words"], NUMBER),
        both("Distinct words", found["diversity"]["distinct_1"]),
        both("Distinct word pairs", found["diversity"]["distinct_2"]),
        both("Copies a training text", found["copying"]["whole"], "{:.1%}"),
        both(f"Shares {RUN} words in a row with one", found["copying"]["run"], "{:.1%}"),
        both(f"Perplexity under untouched {fluency['language_model']}", fluency, "{:,.0f}"),
        *((f"ROUGE-{name[-1]}", shown(value, SCORE), "") for name, value in found["rouge"].items()),
        ("BLEURT", shown(found["bleurt"], SCORE), ""),
    ]


CONTEXT_HEADINGS = ("Context effect", "Nats per token", "The model")
PARTS = {"target": "Target class", "keywords": "Keywords", "preceding_text": "Preceding text"}


def context_rows(found: Evaluation) -> list[tuple[str, str, str]]:
    def verdict(effect: dict[str, Any] | None) -> str:
        if effect is None:
            return "all texts share it"
        return "uses it" if (effect["ci_low"] or 0) > 0 else "does not clearly use it"

    return [
        (PARTS[part], shown(each, "{:+.3f}"), verdict(each)) for part, each in found["context_effect"].items()
    ]


def perplexity_sentence(found: Evaluation) -> str:
    if not found["perplexity"]:
        return "This adapter gives no likelihoods, so perplexity and context effects are not measured."
    model, before, ratio = (found["perplexity"][name] for name in ("model", "likelihood_only", "ratio"))
    bound = "at most " if found["perplexity_is_bound"] else ""
    return (
        f"The model's perplexity on the real held-out texts is {bound}{shown(model, NUMBER)}. "
        f"That is {shown(ratio, SCORE)} times the {shown(before['estimate'], NUMBER)} that it had "
        "before feedback."
    )


def findings_to_warn_of(found: Evaluation) -> list[str]:
    preference = found["control"]["independent"]["prefers_high"]
    repeats = found["repetition"]["repeated_share"]
    opposite = [each["name"] for each in found["features"] if each["direction"] == "opposite"]
    uses = (found["keywords"]["uses_any"] or {"estimate": 1})["estimate"]
    copies = found["copying"]["whole"]["samples"]["estimate"]
    empty = sum(not text for sample in found["samples"] for text in sample["written"].values())
    left_out = found["model"]["features_left_out"]
    checks = [
        (
            (preference["ci_low"] or 0) <= 0.5,
            "The independent judge does not clearly prefer high samples to low ones, so there is no outside "
            "evidence that control works. Train for longer, or evaluate on more prompts.",
        ),
        (
            opposite,
            f"These features move against the spec: {', '.join(opposite)}. Raise causal_target_weight.",
        ),
        (
            found["perplexity"] and found["perplexity"]["ratio"]["estimate"] > MAX_PERPLEXITY_RATIO,
            "Feedback raised held-out perplexity by over 10%, so text has suffered. Raise drift_weight.",
        ),
        (
            (repeats["samples"]["ci_low"] or 0) > MAX_REPETITION_RATIO * repeats["real"]["estimate"],
            "Samples repeat words over twice as much as real texts. Raise the temperature.",
        ),
        (uses < MIN_KEYWORD_USE, f"Only {uses:.0%} of samples use a keyword. Raise keywords_weight."),
        (
            copies > MAX_COPIES,
            f"{copies:.0%} of samples are copies of training texts. Train for fewer epochs.",
        ),
        (empty, f"Empty samples, which count in every measure: {empty:,}. Train for longer."),
        (
            found["samples_unfinished"] > MAX_UNFINISHED * found["prompts"] * len(found["targets"]),
            f"{found['samples_unfinished']:,} samples reached the length limit and stop short. Train for "
            "longer, or raise the temperature.",
        ),
        (
            found["texts_cut"],
            f"Texts longer than the context, whose ends perplexity omits: {found['texts_cut']:,}.",
        ),
        (left_out, f"The generator cannot write these features of the spec: {', '.join(left_out)}."),
    ]
    return [warning for applies, warning in checks if applies]


def print_evaluation(found: Evaluation, console: Console) -> None:
    say(console, scope_sentence(found))
    control = new_table(left=("Control",), right=CONTROL_HEADINGS)
    features = new_table(left=("Samples having",), right=tuple(found["targets"]), last="Low to high")
    quality = new_table(left=("Text",), right=("Samples", "Real texts"))
    context = new_table(left=CONTEXT_HEADINGS[:1], right=CONTEXT_HEADINGS[1:2], last=CONTEXT_HEADINGS[2])
    for table, rows in ((control, control_rows), (quality, quality_rows), (context, context_rows)):
        for row in rows(found):
            table.add_row(*map(plain, row))
    for feature in found["features"]:
        rates = (shown(each, interval=False) for each in feature["samples"].values())
        features.add_row(*map(plain, (feature["label"], *rates, DIRECTIONS[feature["direction"]])))
    for table in (control, features, context, quality):
        if table.row_count:
            console.print("", table, sep="\n")
    say(console, f"\n{perplexity_sentence(found)}")
    warn(console, found["warnings"])
