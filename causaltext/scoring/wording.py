"""Scores in sentences, for the terminal and for notebooks."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from causaltext.report.units import OutcomeUnits, percent, readable
from causaltext.spec import Spec

Record = Mapping[str, Any]


class Wording:
    def __init__(self, spec: Spec) -> None:
        self.spec, self.units = spec, OutcomeUnits(spec)
        errors = [math.sqrt(max(row[place], 0)) for place, row in enumerate(spec.index.covariance)]
        self._like = 0 if self.units.log else self.units.level(2 * max(errors, default=0))

    def amount(self, change: float) -> str:
        """On the log scale, a percentage."""
        if self.units.log:
            return percent(math.expm1(change))
        return readable(self.units.level(change), signed=True, like=self._like)

    def estimate(self, gap: Record) -> str:
        if gap["ci_low"] is None:
            return f"about {self.amount(gap['change'])}, untested"
        return f"{self.amount(gap['change'])} ({self.amount(gap['ci_low'])} to {self.amount(gap['ci_high'])})"

    def heading(self) -> str:
        if not self.spec.features:
            return "The spec holds no feature, so it cannot tell drafts apart. Analyze more texts."
        level = self.units.level(self.spec.outcome.mean)
        usual = f"{'a typical' if self.units.log else 'an average'} text's {readable(level, like=level / 10)}"
        return f"Expected change in {self.quantity} against {usual}, with 95% intervals."

    @property
    def quantity(self) -> str:
        units = self.units
        return (
            units.name
            if not units.log
            else units.outcome
            if self.spec.columns.per
            else f"1 + {units.outcome}"
        )

    @staticmethod
    def as_text(view: Record) -> str:
        """`view` is what scores.html shows: a heading, drafts with their lines, and closing sentences."""
        drafts = (
            "\n".join([title, f"   {estimate}", *(f"   {kind + ':':<6} {line}" for kind, line in lines)])
            for title, estimate, lines in view["drafts"]
        )
        return "\n\n".join([view["heading"], *drafts, "\n".join(view["closing"])]).strip()

    def details(self, record: Record) -> Iterator[tuple[str, str]]:
        """Lines, each with its kind: Helps, Hurts, Edit or Warning."""
        for kind in ("Helps", "Hurts"):
            for each in record[kind.lower()]:
                words = f": {', '.join(each['words'])}" if each["words"] else ""
                yield kind, f"{self.amount(each['change'])} {each['label']}{words}"
        for each in record["edits"]:
            yield "Edit", f"{each['advice']}: {self.estimate(each)}"
        if record["unlike"]:
            yield (
                "Warning",
                f"Unlike the analysed texts, so its score may not hold: {'; '.join(record['unlike'])}.",
            )

    def verdict(self, records: Sequence[Record]) -> str | None:
        """Drafts are numbered as they were given."""
        if len(records) < 2 or not self.spec.features:
            return None
        first, second, *_ = order = sorted(range(len(records)), key=lambda row: records[row]["rank"])
        if not records[first]["too_close_to_call"]:
            gap = records[second]["behind_leader"]
            lead = {"change": -gap["change"], "ci_low": -gap["ci_high"], "ci_high": -gap["ci_low"]}
            return f"Draft {first + 1} leads, by {self.estimate(lead)} over draft {second + 1}."
        close = sorted(row + 1 for row in order if records[row]["too_close_to_call"])
        named = f"drafts {', '.join(map(str, close[:-1]))} and {close[-1]}"
        if len(close) > 6:
            named = f"{len(close):,} drafts"
        same = all(records[row - 1]["rank"] == 1 for row in close)
        why = "have the same features" if same else "differ by less than the estimates' uncertainty"
        return f"Too close to call: {named} at the top {why}."

    def cautions(self, records: Sequence[Record]) -> Iterator[str]:
        if not self.spec.features:
            return
        if self.spec.profile is None:
            yield (
                "This spec predates the check for drafts unlike the analysed texts. Analyze again to get it."
            )
        elif len(records) > 1 and (unlike := sum(bool(each["unlike"]) for each in records)):
            yield f"Drafts unlike the analysed texts: {unlike:,} of {len(records):,}."
        within = " and ".join(self.spec.columns.within)
        design = f"comparisons within {within}" if within else "an observational analysis"
        yield (
            f"The effects come from {design}. They are averages over texts with these features: any one text "
            "can do much better or worse. Make an edit only where it stays true."
        )
