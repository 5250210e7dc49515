"""Scored drafts in hand, in a terminal and in a notebook."""

from typing import Any

import pandas as pd

from causaltext.scoring.wording import Wording
from causaltext.spec import Spec

MOST_SHOWN, EXCERPT = 10, 300


class Scores:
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
            }
            for each in self.records
        )

    def __repr__(self) -> str:
        return self._wording.as_text(self._view())

    def _repr_html_(self) -> str:
        from causaltext.report.page import templates  # a command has no use for it

        return templates("causaltext.scoring").get_template("scores.html").render(self._view())

    def _view(self) -> dict[str, Any]:
        """The best drafts first."""
        say, records = self._wording, self.records
        order = sorted(range(len(records)), key=lambda row: records[row]["rank"])
        drafts = [
            (
                f"{f'Draft {row + 1}: ' if len(records) > 1 else ''}{excerpt(records[row]['text'])}",
                say.estimate(records[row]),
                list(say.details(records[row])),
            )
            for row in order[:MOST_SHOWN]
        ]
        more = (
            len(records) > MOST_SHOWN
            and f"These are the best {MOST_SHOWN} of {len(records):,}; --out saves all."
        )
        closing = [more, say.verdict(records), *say.cautions(records)]
        return {"heading": say.heading(), "drafts": drafts, "closing": list(filter(None, closing))}


def excerpt(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= EXCERPT else f"{line[:EXCERPT]}…"
