"""What `write` and `rewrite` do with candidates: rank them, check them, and set them against the draft."""

from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import Any

from causaltext.base.encoder import DEFAULT_ENCODER, load_encoder
from causaltext.drafts.reading import Reader
from causaltext.drafts.score import Drafts
from causaltext.spec import read_texts
from causaltext_generators.adapter import Sample
from causaltext_generators.data.casing import HouseStyle
from causaltext_generators.writing.checks import Checks
from causaltext_generators.writing.stories import Story

ALIKE = 0.92  # cosine
ROUNDING = 1e-9


class Pipeline:
    def __init__(
        self, reader: Reader, checks: Checks, style: HouseStyle | None = None, *, varies: bool = True
    ) -> None:
        """With `varies`, no two of the chosen are alike."""
        self._reader, self._checks, self._style, self._varies = reader, checks, style, varies

    def choose(
        self, story: Story, samples: Sequence[Sample], n: int, refused: Counter[str]
    ) -> Iterator[dict[str, Any]]:
        """Up to `n` records, the best first, each as soon as it has passed. Faults are counted in `refused`.

        A draft comes before all others, unless one is clearly ahead of it.
        """
        worded, chosen = self._worded_well(story, samples, refused), list[str]()
        for text, standing in self._in_order(story, worded, refused):
            if len(chosen) == n:
                return
            if standing == "draft":
                if not chosen:
                    n -= 1
                    yield self._describe(story, text, standing)
            elif not (self._varies and _is_like_any(text, chosen)):
                if fault := self._checks.fault_of_meaning(story, worded[text]):
                    refused[fault] += 1
                else:
                    chosen.append(text)
                    yield self._describe(story, text, standing)

    def _describe(self, story: Story, text: str, standing: str | None) -> dict[str, Any]:
        """A text that was picked for its forecast flatters it, so only the user's own draft gets one."""
        (reading,) = self._reader.read(Drafts([text], read_texts(self._reader.spec, [text])))
        record = {
            "text": text,
            "standing": standing,
            "forecast": reading.forecast if standing == "draft" and self._reader.can_forecast else None,
            **(reading.causal or {}),
            "bets": reading.bets,
        }
        if story.draft:
            record |= {"changes": changes(story.draft, text), "features": self._moved(story.draft, text)}
        return record

    def _worded_well(self, story: Story, samples: Sequence[Sample], refused: Counter[str]) -> dict[str, str]:
        """Each in the house style, and as it was written: there a capital still marks a name."""
        worded = {}
        for sample in samples:
            if fault := self._checks.fault_of_wording(story, sample):
                refused[fault] += 1
            else:
                worded[self._style.apply(sample.text) if self._style else sample.text] = sample.text
        for text, unlike in zip(list(worded), self._reader.faults(list(worded)), strict=True):
            if unlike:
                refused["looked unlike any analysed text"] += 1
                del worded[text]
        return worded

    def _in_order(
        self, story: Story, worded: dict[str, str], refused: Counter[str]
    ) -> list[tuple[str, str | None]]:
        """With the standing of each. A draft that is no plausible text sets no bar.

        Without a bar, the best line that is sure goes first, as most users take that one.
        """
        merits = dict(zip(worded, self._reader.merits(list(worded)), strict=True))
        texts = sorted(worded, key=lambda text: -merits[text])
        if not story.draft or self._reader.faults([story.draft])[0]:
            first = next((text for text in texts if self._checks.is_sure(story, worded[text])), None)
            return [(text, None) for text in sorted(texts, key=lambda text: text != first)]
        least = self._reader.merits([story.draft])[0] - ROUNDING
        rivals = [text for text in texts if merits[text] >= least]
        refused.update(["trailed the draft"] * (len(texts) - len(rivals)))
        is_ahead = dict(zip(rivals, self._reader.clearly_ahead(story.draft, rivals), strict=True))
        return [
            *((text, "ahead") for text in rivals if is_ahead[text]),
            (story.draft, "draft"),
            *((text, "level") for text in rivals if not is_ahead[text]),
        ]

    def _moved(self, draft: str, text: str) -> list[dict[str, Any]]:
        spec = self._reader.spec
        (steps,), moved = (
            self._reader.steps(draft, [text]).tolist(),
            dict[tuple[str, str], tuple[float, float]](),
        )
        for feature, weight, step in zip(spec.term_features, spec.term_weights.tolist(), steps, strict=True):
            net, change = moved.get(key := (feature.name, feature.label), (0, 0))
            moved[key] = net + step, change + step * weight
        return [
            {"feature": name, "label": label, "gained": step > 0, "change": change}
            for (name, label), (step, change) in moved.items()
            if step
        ]


def _is_like_any(text: str, others: Sequence[str]) -> bool:
    vectors = load_encoder(DEFAULT_ENCODER, "`analyze --encoder`").encode([text, *others])
    return bool((vectors[1:] @ vectors[0] > ALIKE).any())


def changes(draft: str, version: str) -> list[dict[str, str]]:
    before, after = draft.split(), version.split()
    return [
        {"from": " ".join(before[start:end]), "to": " ".join(after[new_start:new_end])}
        for kind, start, end, new_start, new_end in SequenceMatcher(None, before, after, False).get_opcodes()
        if kind != "equal"
    ]
