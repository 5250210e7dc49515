"""The counts of one or many A/B tests, from a table or as typed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from causaltext.base.arrays import Codes, Vector
from causaltext.base.errors import InputError
from causaltext.corpus.columns import find_column
from causaltext.corpus.options import ReadOptions
from causaltext.corpus.read import Source, read_source
from causaltext.corpus.rows import Rows
from causaltext.experiments.typed import MOST, read_count

MOST_VARIANTS, MOST_ROWS, LONGEST = 50, 100_000, 10_000


@dataclass(frozen=True)
class Counts:
    texts: list[str]
    hits: Vector
    shown: Vector
    tests: dict[str | None, Codes]  # each one's rows, by its name; None for a single test
    outcome: str = "clicks"
    per: str = "impressions"
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        if any(len(text) > LONGEST for text in self.texts):
            raise InputError(
                f"A variant's text can have {LONGEST:,} characters at most. Give it a short name."
            )
        sizes = [len(rows) for rows in self.tests.values()]
        if max(sizes, default=0) < 2:
            raise InputError(
                "A test needs two variants or more, and there is none with a rival. Add the others."
            )
        if max(sizes) > MOST_VARIANTS:
            raise InputError(
                f"A test can have {MOST_VARIANTS} variants at most, not {max(sizes):,}. If these are several "
                "tests, name the column that tells them apart with --within."
            )


def typed_counts(arms: Mapping[str, str | Sequence[int]]) -> Counts:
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
    both = np.array(pairs, dtype=float).reshape(-1, 2)
    return Counts(list(map(str, arms)), both[:, 0], both[:, 1], {None: np.arange(len(both))})


def table_counts(data: Source, names: Sequence[str], reading: ReadOptions) -> Counts:
    """`names` are the columns of the text, the outcome, the times shown, and any that name the test."""
    tables = read_source(data, reading)
    text, outcome, per, *within = names = [find_column(tables[0][1], each, tables[0][0]) for each in names]
    if len(set(names)) < len(names):
        raise InputError("--text, --outcome, --per and --within must each name a column of its own.")
    rows = Rows(tables, names, reading.decimal)
    if len(rows.table) > MOST_ROWS:
        raise InputError(
            f"{rows.source} has {len(rows.table):,} rows, and `decide` reads {MOST_ROWS:,} at most."
        )
    rows.drop_summaries(text, outcome)
    for name in (text, *within):
        if (empty := rows.column(name).categories() == "").any():
            raise InputError(f"{rows.column(name).place(empty)}. Fill it in, or remove the row.")
    hits, shown = _whole(rows, outcome, 0), _whole(rows, per, 1)
    if (hits > shown).any():
        raise InputError(
            f"{rows.column(outcome).place(hits > shown)}, which is more than its {per!r}. Check that the two "
            "columns are the right way round, and count each reader once."
        )
    tests: dict[str | None, list[int]] = {}
    keys = zip(*(rows.column(name).ids() for name in within), strict=True) if within else [()] * len(hits)
    for row, key in enumerate(keys):
        tests.setdefault(" / ".join(key) or None, []).append(row)
    return Counts(
        rows.column(text).labels().tolist(), hits.to_numpy(), shown.to_numpy(),
        {name: np.array(own) for name, own in tests.items()}, outcome, per,
        [each.describe() for each in rows.filters if each.left_out],
    )  # fmt: skip


def _whole(rows: Rows, name: str, least: int) -> pd.Series:
    column = rows.column(name)
    values = column.read_numbers()[0]
    if (bad := ~values.between(least, MOST) | (values % 1 != 0) | column.labels().str.endswith("%")).any():
        raise InputError(
            f"{column.place(bad)}, which is not a count of {least} or more. Give every variant its counts, "
            "and not a rate, whose rounding can tip the call."
        )
    return values
