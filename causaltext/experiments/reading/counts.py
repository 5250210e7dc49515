"""The counts of one or many A/B tests."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from causaltext.base.arrays import Codes, Mask, Matrix, Vector
from causaltext.base.errors import InputError
from causaltext.corpus.roles import Better
from causaltext.experiments.numerics.strata import standardized
from causaltext.experiments.reading.typed import read_count

MOST_VARIANTS, MOST_BATCHES, LONGEST = 50, 1000, 10_000
STRAY_SHARE, STRAY_READERS = 0.02, 100  # of the second-largest variant's readers; and at most so many


@dataclass(frozen=True)
class Experiment:
    """One test. Its matrices are (batches, variants)."""

    name: str | None  # None for a single test
    texts: list[str]
    hits: Matrix  # or the totals of an amount
    shown: Matrix
    places: Sequence[int]  # of the variants, among all that were given
    batches: Sequence[str] = ("",)
    guards: Mapping[str, Matrix] = field(default_factory=dict)  # the hits of further outcomes
    squares: Matrix | None = None  # of an amount: the sums of its readers' squares
    split: Vector | None = None  # as planned
    audience: int | None = None  # of the whole send
    date: str = ""
    may_be_running: bool = False  # totals, and nobody has said whether they are

    def __post_init__(self) -> None:
        if any(len(text) > LONGEST for text in self.texts):
            raise InputError(
                f"A variant's text can have {LONGEST:,} characters at most. Give it a short name."
            )

    @cached_property
    def in_play(self) -> Mask:
        """All but strays, such as a preview that two colleagues got."""
        totals = self.shown.sum(axis=0)
        if self.split is not None:
            return self.split > 0
        return totals >= min(STRAY_SHARE * np.sort(totals)[-2:][0], STRAY_READERS)

    @cached_property
    def playing(self) -> Self:
        """Without the strays."""
        if self.in_play.all():
            return self
        return self.take(
            np.flatnonzero(self.shown[:, self.in_play].any(axis=1)), np.flatnonzero(self.in_play)
        )

    def take(self, batches: Codes, variants: Codes) -> Self:
        cells = np.ix_(batches, variants)
        return replace(
            self,
            texts=[self.texts[variant] for variant in variants.tolist()],
            hits=self.hits[cells],
            shown=self.shown[cells],
            places=[self.places[variant] for variant in variants.tolist()],
            batches=[self.batches[batch] for batch in batches.tolist()],
            guards={name: hits[cells] for name, hits in self.guards.items()},
            squares=None if self.squares is None else self.squares[cells],
            split=None if self.split is None else self.split[variants],
        )

    @cached_property
    def plain(self) -> tuple[Vector, Vector]:
        """Hits and sizes that compare the variants only within batches."""
        return standardized(self.hits, self.shown)

    def planned(self, split: Sequence[float]) -> Self:
        """`split` may leave out the strays."""
        if len(split) not in (len(self.texts), self.in_play.sum()):
            raise InputError(
                f"--split has {len(split)} shares, and a test has {len(self.texts)} variants. Give each one."
            )
        shares = np.zeros(len(self.texts))
        shares[self.in_play | (len(split) == len(shares))] = split
        return replace(self, split=shares)


@dataclass(frozen=True)
class Counts:
    tests: list[Experiment]
    outcome: str = "clicks"
    per: str = "readers"
    notes: list[str] = field(default_factory=list)
    better: Better | None = None  # if the file says so

    @property
    def is_amount(self) -> bool:
        return any(test.squares is not None for test in self.tests)


def stacked(tests: Sequence[Experiment]) -> tuple[Vector, Vector, Codes]:
    """Every variant's hits and size, and its test's number."""
    hits, shown = (np.concatenate([np.empty(0), *(test.plain[part] for test in tests)]) for part in (0, 1))
    return hits, shown, np.repeat(np.arange(len(tests)), np.array([len(test.texts) for test in tests], int))


def check_variants(count: int) -> None:
    if count > MOST_VARIANTS:
        raise InputError(
            f"A test can have {MOST_VARIANTS} variants at most, not {count:,}. If these are several tests, "
            "name the column that tells them apart with --within."
        )


def folded(name: str) -> str:
    """The same for "Long" and "long "."""
    return " ".join(name.casefold().split())


def typed_counts(arms: Mapping[str, str | Sequence[int]]) -> Counts:
    check_variants(len(arms))
    pairs = []
    for name, arm in arms.items():
        parts = arm.split("/") if isinstance(arm, str) else np.ravel(arm).tolist()
        if len(parts) != 2 or not str(name).strip():
            raise InputError(
                f"Variant {name!r:.60} needs a name, its clicks and how often it was shown: A=12/950."
            )
        hits = read_count(parts[0], f"The clicks of {name!r:.60}")
        shown = read_count(parts[1], f"The times that {name!r:.60} was shown", least=1)
        if hits > shown:
            raise InputError(
                f"Variant {name!r:.60} has more clicks ({hits:,}) than impressions ({shown:,}). Give the "
                "clicks first, and count each reader once."
            )
        pairs.append((hits, shown))
    both = np.array(pairs, dtype=float).reshape(-1, 2).T
    return Counts([Experiment(None, list(map(str, arms)), both[:1], both[1:], range(len(pairs)))])
