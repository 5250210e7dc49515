"""One run: its design, its findings, its ranker and the spec that follows from them."""

import hashlib
import math
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Final, Literal, Self

from pydantic import Field, PrivateAttr

from causaltext.base.encoder import EncoderId
from causaltext.base.records import Record, added
from causaltext.run.findings import Finding, Interaction, Interval, Refutation, Verdict
from causaltext.run.news import News
from causaltext.run.request import Request
from causaltext.run.tested import Tests
from causaltext.spec import Spec

if TYPE_CHECKING:
    from causaltext.run.design import Design
    from causaltext.run.ranker import Ranker

FORMAT_VERSION: Final = 5


class Comparison(Record):
    """Which design produced the findings."""

    groups: int | None  # with two or more rows
    rows_with_rival: int | None
    few_groups: bool
    clusters: int
    clustered_by: str | None
    covariates: tuple[str, ...]  # besides the features
    topic_dimensions: int
    topic_model: str | None
    related: dict[str, tuple[str, ...]]
    periods: int | None = added(None)  # runs of texts that are near in time, if only those were compared


class Histogram(Record):
    """Of the classed outcome. The end bins also hold whatever lies beyond them."""

    low: float
    high: float
    counts: tuple[int, ...]
    class_rows: tuple[int, int, int]
    negative_share: float  # of the outcome itself


class Topic(Record):
    """A description, and no effect."""

    words: tuple[str, ...]
    rows: int
    outcome: Interval  # its mean
    examples: tuple[str, ...]


class Accuracy(Record):
    """The share of held-out pairs whose better text was picked, a tie counting half."""

    pairs: int
    share: float
    ci_low: float
    ci_high: float
    baseline: float  # by length alone
    slope: float  # the log-odds of winning, per unit of forecast

    def chance(self, lead: float) -> float:
        """That a text wins, if its forecast is so far ahead."""
        return (1 + math.tanh(self.slope * lead / 2)) / 2


class Forecasting(Record):
    """What the ranker forecasts, and how well."""

    encoder: EncoderId
    is_log: bool  # then forecasts are in log points, and otherwise in the outcome's units
    rows: int
    among_rivals: bool
    all_pairs: Accuracy | None
    clear_pairs: Accuracy | None  # whose counts differ at p < 0.05

    @property
    def has_skill(self) -> bool:
        return self.all_pairs is not None and self.all_pairs.ci_low > 0.5


class History(Record):
    """What the analysed counts say of the next A/B test."""

    rate: float
    audience: float  # of a typical text, with its rivals
    spread: float  # of rivals' true log odds
    dispersion: float  # a count's variance, over the binomial's
    # How much rivals differ within one send, beyond binomial noise, in log odds; and its standard error.
    send_spread: tuple[float, float] | None = added(None)


class Standout(Record):
    """A text that did better or worse than its time and audience explain. Both are on the analysed scale."""

    text: str
    outcome: float
    expected: float


class Overview(Record):
    """A description, and no effect."""

    average: float  # on the analysed scale; of a rate, over all readers
    distinct_texts: int
    standouts: tuple[Standout, ...] | None = added(None)  # the highest first; only for few texts
    first_test: str | None = added(None)  # a feature


class Remedy(Record):
    """Something that was surely safe to mend, and so was."""

    said: str  # in an editor's words
    undo: tuple[str, ...]  # the flags that leave it alone


class Run(Record):
    """The fields are `run.json`. The spec, the design and the ranker each have a file of their own."""

    format_version: Literal[5]
    source: str
    rows_read: int
    data_hash: str  # ties it to its spec
    preset: Literal["paper"] | None
    comparison: Comparison
    histogram: Histogram
    findings: tuple[Finding, ...]
    constant_features: tuple[str, ...]
    warnings: tuple[str, ...]  # of what leaves the answers right
    spec: Spec = Field(exclude=True)
    remedies: tuple[Remedy, ...] = added(())
    refutations: tuple[Refutation, ...] | None = None  # None until `refute` has run
    by: tuple[str, ...] = added(())
    interactions: tuple[Interaction, ...] = added(())
    divisions: int | None = added(None)  # of the texts, along which effects were searched for differences
    discovery_rows: int | None = added(None)  # with --discover: the rows that estimated what it proposed
    topics: tuple[Topic, ...] = added(())  # the highest outcome first
    forecasting: Forecasting | None = added(None)
    cautions: tuple[str, ...] = added(())  # the warnings that an editor needs, in an editor's words
    best_texts: tuple[str, ...] = added(())  # short ones, as examples to write by; the best first
    history: History | None = added(None)
    overview: Overview | None = added(None)
    versions: dict[str, str] | None = added(None)  # of the programs that estimated
    request: Request | None = added(None)
    news: News | None = added(None)  # with --like
    tests: Tests | None = added(None)
    sheets: dict[str, str] | None = added(
        None
    )  # the files of texts to label, each with its SHA-256 as written

    # In hand, or the folder that has them. They are large and slow to import, and most commands need neither.
    _design: "Design | Path" = PrivateAttr()
    _ranker: "Ranker | Path | None" = PrivateAttr(None)
    _sheets: Mapping[str, bytes] = PrivateAttr({})  # only until they are saved: then they are the user's

    def holding(self, design: "Design | Path", ranker: "Ranker | Path | None") -> Self:
        run = self.model_copy()
        run._design, run._ranker = design, ranker
        return run

    def with_sheets(self, sheets: Mapping[str, bytes]) -> Self:
        hashes = {name: hashlib.sha256(content).hexdigest() for name, content in sheets.items()}
        run = self.model_copy(update={"sheets": hashes or None})
        run._sheets = sheets
        return run

    @property
    def unsaved_sheets(self) -> Mapping[str, bytes]:
        return self._sheets

    @property
    def design(self) -> "Design":
        if isinstance(self._design, Path):
            from causaltext.run.design import read_design

            self._design = read_design(
                self._design,
                self.findings,
                self.comparison.related,
                few_groups=self.comparison.few_groups,
                rows=self.spec.provenance.rows,
            )
        return self._design

    @property
    def ranker(self) -> "Ranker | None":
        if isinstance(self._ranker, Path):
            from causaltext.run.ranker import read_ranker

            self._ranker = read_ranker(self._ranker)
        return self._ranker

    @property
    def average(self) -> float:
        return self.overview.average if self.overview else self.spec.outcome.mean

    @property
    def has_rivals(self) -> bool:
        """Whether its texts were compared within many groups, as those of A/B tests are."""
        return self.comparison.groups is not None and not self.comparison.few_groups

    @property
    def is_description(self) -> bool:
        """Whether there were too few texts for any effect."""
        has_standouts = self.overview is not None and self.overview.standouts is not None
        return has_standouts and not any(finding.effect for finding in self.findings)

    @property
    def estimators(self) -> tuple[str, ...]:
        if self.preset:
            return "naive", "neural", "combined"
        plain = ("regression",) if self.spec.format_version >= 4 else ()
        return "naive", "neural", "econml", "combined", *plain

    @property
    def primary(self) -> list[str]:
        """The hypotheses that were fixed in advance."""
        names = [finding.definition.name for finding in self.findings if finding.is_primary]
        return names + [pair.name for pair in self.interactions if pair.is_primary]

    def role(self, result: Finding | Interaction) -> Literal["primary", "exploratory"] | None:
        """None if no hypothesis was named as primary."""
        return "primary" if result.is_primary else "exploratory" if self.primary else None

    def finding(self, name: str) -> Finding:
        return next(finding for finding in self.findings if finding.definition.name == name)

    def withholds(self, pair: Interaction) -> bool:
        """A doubt about either feature is one about their interaction."""
        return self.finding(pair.feature).is_doubted or self.finding(pair.beside).is_doubted

    def verdict_on(self, pair: Interaction) -> Verdict:
        if pair.effect is None:
            return "not_estimable"
        return "unclear" if self.withholds(pair) else pair.effect.verdict

    def confirms(self, pair: Interaction) -> bool:
        return self.verdict_on(pair) in ("raises", "lowers")

    def tone(self, finding: Finding) -> Literal["helps", "hurts", "unclear"]:
        """Whether having the feature is clearly for the better."""
        if not finding.is_clear:
            return "unclear"
        return "helps" if finding.effects["combined"].estimate * self.spec.outcome.sign > 0 else "hurts"
