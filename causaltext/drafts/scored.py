"""Scored drafts in hand, and in sentences for a terminal or a notebook."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from causaltext.base.output import command_line, printable
from causaltext.drafts.reasons import scaled
from causaltext.report.units import OutcomeUnits, percent, readable
from causaltext.spec import Spec

Record = Mapping[str, Any]

MOST_SHOWN, MOST_NAMED, EXCERPT = 10, 6, 300

WIDE = ("Chance", "Tie", "For", "Against", "Effects", "Bets", "Unlike")  # the kinds of line in a ranking


class Wording:
    def __init__(self, spec: Spec) -> None:
        self.spec, self.units = spec, OutcomeUnits(spec)
        errors = [math.sqrt(max(variance, 0)) for variance in spec.term_covariance.diagonal()]
        self._like = 0 if self.units.log else self.units.level(2 * max(errors, default=0))

    def amount(self, change: float) -> str:
        """On the log scale, a percentage."""
        if self.units.log:
            return percent(math.expm1(change))
        return readable(self.units.level(change), signed=True, like=self._like)

    def estimate(self, gap: Record) -> str:
        if gap.get("implausible"):
            return refusal("No estimate", gap["implausible"])
        if self.spec.is_empty:
            return ""
        if gap["ci_low"] is None:
            return f"about {self.amount(gap['change'])}, untested"
        return f"{self.amount(gap['change'])} ({self.amount(gap['ci_low'])} to {self.amount(gap['ci_high'])})"

    def heading(self) -> str:
        if self.spec.is_empty:
            return "The spec holds no feature, so it cannot tell drafts apart."
        level = self.units.level(self.spec.outcome.mean)
        usual = f"{'a typical' if self.units.log else 'an average'} text's {readable(level, like=level / 10)}"
        heading = f"Expected change in {self.quantity} against {usual}, with 95% intervals."
        return heading if self.spec.outcome.better == "higher" else f"{heading} Lower is better."

    @property
    def quantity(self) -> str:
        return self.units.changing if self.units.log else self.units.name

    @staticmethod
    def as_text(view: Record) -> str:
        """`view` is what scores.html shows: a heading, drafts with their lines, and closing sentences."""
        drafts = (
            "\n".join(
                [
                    title,
                    *([f"   {estimate}"] if estimate else []),
                    *(f"   {kind + ':':<{8 if kind in WIDE else 6}} {line}" for kind, line in lines),
                ]
            )
            for title, estimate, lines in view["drafts"]
        )
        return printable("\n\n".join([view["heading"], *drafts, "\n".join(view["closing"])]).strip())

    @staticmethod
    def as_html(view: Record) -> str:
        from causaltext.report.page import templates  # a command has no use for it

        return templates("causaltext.drafts").get_template("scores.html").render(view)

    def details(self, record: Record) -> Iterator[tuple[str, str]]:
        """Lines, each with its kind: Helps, Hurts, Edit or Warning."""
        for kind in ("Helps", "Hurts"):
            for each in record[kind.lower()]:
                words = f": {', '.join(each['words'])}" if each["words"] else ""
                yield kind, f"{self.amount(each['change'])} {each['label']}{words}"
        for each in record["edits"]:
            yield "Edit", f"{each['advice']}: {self.estimate(each)}"
        if record["unlike"] and not record.get("implausible"):
            yield (
                "Warning",
                f"Unlike the analysed texts, so its score may not hold: {'; '.join(record['unlike'])}.",
            )

    def verdict(self, records: Sequence[Record]) -> str | None:
        """Drafts are numbered as they were given."""
        order = [row for row in in_order(records) if not records[row]["implausible"]]
        if len(order) < 2 or self.spec.is_empty:
            return None
        first, second, *_ = order
        if not records[first]["too_close_to_call"]:
            lead = scaled(records[second]["behind_leader"], -1)
            return f"Draft {first + 1} leads, by {self.estimate(lead)} over draft {second + 1}."
        close = sorted(row for row in order if records[row]["too_close_to_call"])
        if all(records[row]["rank"] == 1 for row in close):
            return f"A tie: {numbered(close)} at the top have the same features."
        return (
            f"Too close to call: {numbered(close)} at the top differ by less than the estimates' uncertainty."
        )

    def cautions(self, records: Sequence[Record]) -> Iterator[str]:
        if self.spec.is_empty or all(record["implausible"] for record in records):
            return
        if any(feature.is_as_read for feature in self.spec.features):
            yield "Concepts count as a model reads them. Its mistakes are not in the intervals."
        if self.spec.profile is None:
            yield (
                "This spec predates the check for drafts unlike the analysed texts. Analyze again to get it."
            )
        elif len(records) > 1 and (unlike := sum(bool(each["unlike"]) for each in records)):
            yield f"Drafts unlike the analysed texts: {unlike:,} of {len(records):,}."
        yield from self.dependences(records)
        yield from self._against_the_report(records)
        within = " and ".join(self.spec.columns.within)
        design = f"comparisons within {within}" if within else "an observational analysis"
        yield (
            f"The effects come from {design}. They are averages over texts with these features: any one text "
            "can do much better or worse. Make an edit only where it stays true."
        )

    def dependences(self, records: Sequence[Record]) -> Iterator[str]:
        for modifier in self.spec.modifiers if records else ():
            sides = " and ".join(f"{self.amount(size.estimate)} {where}" for where, size in modifier.sides)
            said = f"The effect of {modifier.feature.label} is {sides}."
            if all(record["segments"][modifier.feature.name] for record in records):
                yield f"{said} Each draft is scored by its own kind."
            else:
                column, values = modifier.segment.column, modifier.segment.values
                example = command_line([f"{column}={next(iter(values)) if values else 'NUMBER'}"])
                yield f"{said} With no known {column}, the average counts. Add --given {example}."

    def _against_the_report(self, records: Sequence[Record]) -> Iterator[str]:
        """Why a draft's total is not the sum of its lines."""
        shown = {each["feature"] for record in records for each in (*record["helps"], *record["hurts"])}
        features = [
            each for each in zip(self.spec.features, self.spec.index.weights, strict=True) if not each[0].ramp
        ]
        if own := [each for each, _ in features if each.name in shown]:
            usual = max(own, key=lambda each: each.prevalence * abs(each.effect))
            yield (
                "A Helps or Hurts line is against a text without that feature, as in the brief. A draft's "
                "total is "
                f"against the average text, and {percent(usual.prevalence, signed=False)} of texts have "
                f"{usual.label} already."
            )
        sizes = ((feature.shrunk, weight) for feature, weight in features if feature.name in shown)
        if any(size and not math.isclose(size.estimate, weight, rel_tol=0.05) for size, weight in sizes):
            yield "Some of these features go together, so the total counts what they share only once."


class ScoredDrafts:
    """What `score` found. `records` holds what `--json` prints, in the order of the drafts."""

    def __init__(self, spec: Spec, records: list[dict[str, Any]]) -> None:
        self.records = records
        self._wording = Wording(spec)

    @property
    def table(self) -> pd.DataFrame:
        """One row per draft, with its reasons as text."""
        plain = ("text", "score", "change", "ci_low", "ci_high", "rank", "too_close_to_call")
        return pd.DataFrame(
            {name: each[name] for name in plain}
            | {side: "; ".join(one["feature"] for one in each[side]) for side in ("helps", "hurts")}
            | {
                "edits": "; ".join(one["advice"] for one in each["edits"]),
                "unlike": "; ".join(each["unlike"] or ()),
                "implausible": each["implausible"] or "",
            }
            for each in self.records
        )

    def __repr__(self) -> str:
        return self._wording.as_text(self._view())

    def _repr_html_(self) -> str:
        return self._wording.as_html(self._view())

    def _view(self) -> dict[str, Any]:
        """The best drafts first."""
        say, records = self._wording, self.records
        drafts = [
            (title_of(records, row), say.estimate(records[row]), list(say.details(records[row])))
            for row in in_order(records)[:MOST_SHOWN]
        ]
        more = (
            len(records) > MOST_SHOWN
            and f"These are the best {MOST_SHOWN} of {len(records):,}; --out saves all."
        )
        closing = [more, say.verdict(records), *say.cautions(records), plausibility_note(say.spec, records)]
        return {"heading": say.heading(), "drafts": drafts, "closing": list(filter(None, closing))}


def in_order(records: Sequence[Record]) -> list[int]:
    """Their rows, the best first."""
    return sorted(range(len(records)), key=lambda row: records[row]["rank"])


def title_of(records: Sequence[Record], row: int) -> str:
    return f"{f'Draft {row + 1}: ' if len(records) > 1 else ''}{excerpt(records[row]['text'])}"


def numbered(rows: Sequence[int]) -> str:
    """Drafts are numbered as they were given."""
    if len(rows) > MOST_NAMED:
        return f"{len(rows):,} drafts"
    *others, last = (str(row + 1) for row in rows)
    return f"drafts {', '.join(others)} and {last}" if others else f"draft {last}"


def refusal(lacking: str, fault: str) -> str:
    return f"{lacking}: {fault}."


def plausibility_note(spec: Spec, records: Sequence[Record]) -> str | None:
    if refused := [row for row, record in enumerate(records) if record["implausible"]]:
        return (
            f"The analysed texts say nothing of {numbered(refused) if records[1:] else 'this draft'}, as "
            "hardly any is written that way. The check can be wrong: if a draft reads well to you, reword it "
            "a little, or put it to a test."
        )
    if spec.profile and not spec.profile.word_order:
        why = "Too few texts were varied enough" if spec.profile.spelling else "This analysis is too old"
        return f"{why} to tell a jumble of words from a real draft, so that is not checked."
    return None


def excerpt(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= EXCERPT else f"{line[:EXCERPT]}…"
