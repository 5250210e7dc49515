"""A comparison in words and tables, for the terminal and the page."""

from typing import Any, TypeAlias

from rich.console import Console

from causaltext.base.output import listing, new_table, plain, say, warn
from causaltext.report.figures import Axis
from causaltext.report.page import templates
from causaltext_generators.data.fingerprints import RUN
from causaltext_generators.judges import TITLES

Comparison: TypeAlias = dict[str, Any]

PERCENT, FINE, NUMBER, SCORE, WHOLE = "{:.0%}", "{:.1%}", "{:,.1f}", "{:.2f}", "{:,.0f}"
MEASURES = {
    "independent_prefers_high": ("Independent judge prefers high to low", PERCENT),
    "independent_crossed": ("Independent judge, crossed", PERCENT),
    "independent_matched": ("Independent judge, matched", PERCENT),
    "fasttext_prefers_high": ("fastText judge prefers high to low", PERCENT),
    "fasttext_crossed": ("fastText judge, crossed", PERCENT),
    "fasttext_matched": ("fastText judge, matched", PERCENT),
    "spec_crossed": ("Spec's classes, crossed", PERCENT),
    "index_lift": ("Spec's index, high less low, in standard deviations", SCORE),
    "uses_keyword": ("Uses a keyword", PERCENT),
    "keyword_coverage": ("Share of keywords used", PERCENT),
    "on_topic": ("On topic, by the topic judge", PERCENT),
    "repeats_a_word": ("Repeats a content word", PERCENT),
    "repeated_share": ("Share of content words that are repeats", FINE),
    "words": ("Words", NUMBER),
    "copies_whole": ("Copies a training text", FINE),
    "copies_run": (f"Shares {RUN} words in a row with one", FINE),
    "word_perplexity": ("Held-out perplexity per word", WHOLE),
    "fluency": ("Perplexity under the untouched model", WHOLE),
    **{f"rouge{kind}": (f"ROUGE-{kind}", SCORE) for kind in "12L"},
    "bleurt": ("BLEURT", SCORE),
}
PLOTTED = ("independent_prefers_high", "spec_crossed", "fasttext_crossed", "uses_keyword")
DIRECTIONS = {
    "as_specified": "as the spec says",
    "opposite": "against the spec",
    "unclear": "no clear change",
}
CONTEXT_HEADINGS = ("Context effect", "Nats per token", "The model")
PARTS = {
    "target": "Target class",
    "keywords": "Keywords",
    "preceding_text": "Preceding text",
    "story": "Story",
}
SAMPLE_CHARACTERS, FEWEST_SAMPLES, MOST_SAMPLES = 30_000, 3, 20


def shown(measure: dict[str, Any] | float | None, form: str = PERCENT, *, interval: bool = True) -> str:
    if measure is None:
        return "not measured"
    if not isinstance(measure, dict):
        return form.format(measure)
    text = form.format(measure["estimate"])
    if interval and measure["ci_low"] is not None:
        text += f" ({form.format(measure['ci_low'])} to {form.format(measure['ci_high'])})"
    return text.replace("-", "−")


def scope_sentence(found: Comparison) -> str:
    return (
        f"{found['prompts']:,} held-out prompts from {found['source']}, each written for "
        f"{listing(found['targets'])} at temperature {found['temperature']:g}. Brackets hold 95% intervals."
    )


def reading_guide(found: Comparison) -> str:
    first, *others = found["models"]
    judges = found["judges"]
    guide = (
        f"On real texts the fastText judge is right {shown(judges['fasttext'])} of the time and the "
        f"independent judge {shown(judges['independent'])}; naming the commonest class gives "
        f"{shown(judges['fasttext']['majority'])}. The intervals do not cover the training seed."
    )
    if others:
        guide += (
            f" Under a later model's value is its difference from {first} on the same prompts: in points for "
            "shares, and as a ratio for perplexities."
        )
    return guide


def cell(model: dict[str, Any], key: str, rival: str | None = None) -> tuple[str, str]:
    """The model's value, and its paired difference from the rival's, by default the first model's.

    The first model has its own interval in place of a difference."""
    form = MEASURES[key][1]
    value, bracket, interval = shown(model["measures"].get(key), form).partition(" (")
    if key == "word_perplexity" and model["perplexity_is_bound"] and key in model["measures"]:
        value = f"at most {value}"
    gap = model["against"].get(rival or next(iter(model["against"]), None), {}).get(key)
    if gap is None:
        return value, f"({interval}" if bracket and not model["against"] else ""
    if form == WHOLE:
        return value, f"×{shown(gap, SCORE)}"
    return value, shown(gap, form.replace(":", ":+")).replace("%", "")


def measure_rows(found: Comparison) -> list[tuple[str, list[tuple[str, str]]]]:
    """Each measure's title, and a cell for each model and for the real texts."""
    return [
        (
            title,
            [cell(model, key) for model in found["models"].values()]
            + [(shown(found["real"][key], form, interval=False) if key in found["real"] else "", "")],
        )
        for key, (title, form) in MEASURES.items()
    ]


def context_rows(model: dict[str, Any]) -> list[tuple[str, str, str]]:
    def verdict(effect: dict[str, Any] | None) -> str:
        if effect is None:
            return "all texts share it"
        return "uses it" if (effect["ci_low"] or 0) > 0 else "does not clearly use it"

    return [
        (PARTS[part], shown(each, "{:+.3f}"), verdict(each)) for part, each in model["context_effect"].items()
    ]


def perplexity_sentence(model: dict[str, Any]) -> str:
    final, before, ratio = (model["perplexity"][name] for name in ("model", "likelihood_only", "ratio"))
    bound = "at most " if model["perplexity_is_bound"] else ""
    return (
        f"The model's perplexity on the real held-out texts is {bound}{shown(final, NUMBER)}. "
        f"That is {shown(ratio, SCORE)} times the {shown(before['estimate'], NUMBER)} that it had "
        "before feedback."
    )


def print_comparison(found: Comparison, console: Console) -> None:
    say(console, f"{scope_sentence(found)} {reading_guide(found)}")
    table, joint = new_table(left=("Measure", *found["models"], "Real texts")), " "
    if len(found["models"]) > 1:
        joint = "\n"
    for title, cells in measure_rows(found):
        table.add_row(plain(title), *(plain(joint.join(parts).strip()) for parts in cells))
    console.print("", table, sep="\n")
    for name, model in found["models"].items():
        features = new_table(
            left=(f"Samples of {name} having",), right=tuple(found["targets"]), last="Low to high"
        )
        for feature in model["features"]:
            rates = (shown(rate, interval=False) for rate in feature["samples"].values())
            features.add_row(*map(plain, (feature["label"], *rates, DIRECTIONS[feature["direction"]])))
        context = new_table(left=CONTEXT_HEADINGS[:1], right=CONTEXT_HEADINGS[1:2], last=CONTEXT_HEADINGS[2])
        for row in context_rows(model):
            context.add_row(*map(plain, row))
        for table in (features, context):
            if table.row_count:
                console.print("", table, sep="\n")
        if model["perplexity"]:
            say(console, f"\n{perplexity_sentence(model)}")
    warn(console, found["warnings"])


def render_page(found: Comparison) -> str:
    samples = found["samples"][:MOST_SAMPLES]
    fitting = max(SAMPLE_CHARACTERS * len(samples) // len(str(samples)), FEWEST_SAMPLES)
    return (
        templates("causaltext_generators.evaluation")
        .get_template("comparison.html")
        .render(
            found=found,
            scope=scope_sentence(found),
            guide=reading_guide(found),
            plotted={key: MEASURES[key][0] for key in PLOTTED},
            rows=measure_rows(found),
            titles=TITLES,
            directions=DIRECTIONS,
            context_headings=CONTEXT_HEADINGS,
            context_rows=context_rows,
            perplexity_sentence=perplexity_sentence,
            shown=shown,
            axis=Axis(0, 1, [(percent / 100, f"{percent}%") for percent in range(0, 101, 25)]),
            samples=samples[:fitting],
        )
    )
