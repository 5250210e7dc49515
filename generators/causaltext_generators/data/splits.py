"""A table as a generator needs it: each text with its class, and the part of the split that it is in."""

import hashlib
from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd

from causaltext.base.errors import InputError
from causaltext.corpus.build import build_corpus
from causaltext.corpus.conditions import Condition
from causaltext.corpus.options import CorpusOptions, ReadOptions
from causaltext.corpus.read import Source, read_source
from causaltext.effects.groups import demean, group_sizes, link
from causaltext.spec import Spec
from causaltext_generators.data.fingerprints import fingerprints
from causaltext_generators.data.near_copies import near_copies
from causaltext_generators.data.prompts import TARGETS

PARTS = {"generator": 0.6, "judge": 0.2, "validation": 0.1, "test": 0.1}
FEW_UNITS = 10
LONGEST_CHAIN = 0.05  # of near copies, as a share of the rows
MIN_PER_CLASS = {"generator": 10, "judge": 3, "validation": 1, "test": 1}


@dataclass(frozen=True)
class Data:
    """`rows` has: text; value, the outcome as it is classed, and target, both missing for a text with no
    rival; group; unit, shared by rows that are not independent; and the user's topic, keywords, story and
    rivals."""

    source: str
    rows: pd.DataFrame
    data_hash: str
    notes: list[str]


def read_data(
    source: Source,
    spec: Spec,
    reading: ReadOptions | None = None,
    *,
    topic_column: str | None = None,
    keywords_column: str | None = None,
    pairs: str | None = None,
    story_column: str | None = None,
    join_near_copies: bool = True,
) -> Data:
    own = {role: name for role, name in (("topic", topic_column), ("keywords", keywords_column)) if name}
    roles = spec.columns.model_dump(exclude={"adjust", "features"})
    rules = {rule.rule for rule in spec.row_filters}
    roles["keep_repeats"] = "not_repeated" not in rules
    of_texts = {rule.rule for rule in spec.row_filters if rule.column == spec.columns.text}
    roles["keep_tests"] = "not_test" not in rules and "not_placeholder" not in of_texts
    options = CorpusOptions(
        **roles, **asdict(reading or ReadOptions()), scale=spec.outcome.scale, strip=spec.strip
    )
    where = [
        Condition(each.column, each.operator, each.value or "") for each in spec.row_filters if each.operator
    ]
    carry = own | {role: name for role, name in (("rivals", pairs), ("story", story_column)) if name}
    corpus = build_corpus(
        read_source(source, options),
        options,
        conditions=where,
        carry=carry,
        spec_format=spec.format_version,
    )
    notes = [each.describe() for each in corpus.rows.filters if each.left_out]
    texts = [prose.text.replace("\n", "\n\n") for prose in corpus.prose]
    grouping, value = corpus.grouping, corpus.outcome
    if grouping.groups is not None:
        value = np.where(group_sizes(grouping.groups) > 1, demean(value, grouping.groups), np.nan)
    target = np.array(TARGETS, dtype=object)[np.searchsorted(spec.outcome.class_cuts, value)]

    units = link(grouping.units, grouping.clusters, fingerprints(texts))
    if np.bincount(units).max() > PARTS["generator"] * len(units):
        units = grouping.units  # `split` then takes out the copies
    if join_near_copies:
        joined = link(units, near_copies(texts))
        # Texts from one template all chain together, and are no rewordings of one story.
        is_chain = np.bincount(joined)[joined] > max(2 * np.bincount(units).max(), LONGEST_CHAIN * len(units))
        units = link(np.where(is_chain, len(units) + units, joined))
    rows = pd.DataFrame(
        {
            "text": texts,
            "value": value,
            "target": pd.Series(np.where(np.isnan(value), np.array(None), target), dtype=object),
            "group": 0 if grouping.groups is None else grouping.groups,
            "unit": units,
            **corpus.carried,
        }
    )
    digest = hashlib.sha256(
        repr((corpus.data_hash, {role: corpus.carried[role] for role in own})).encode()
    ).hexdigest()
    return Data(corpus.source, rows, digest, notes)


def possible_targets(spec: Spec) -> tuple[str, ...]:
    """An outcome with two values has no medium."""
    low, high = spec.outcome.class_cuts
    return TARGETS if low < high else (TARGETS[0], TARGETS[-1])


def split(data: Data, spec: Spec) -> dict[str, pd.DataFrame]:
    """Whole units, by the spec's seed, so that all models of one spec and table share the split."""
    rows, shares = data.rows, np.array(list(PARTS.values()))
    sizes = np.bincount(rows.unit)
    order = np.random.default_rng(spec.provenance.seed).permutation(len(sizes))
    # A large unit placed last would upset the shares, so those go first, largest first.
    large = sizes > 0.02 * len(rows)
    order = order[np.argsort(-(sizes * large)[order], kind="stable")]
    filled, part_of = np.zeros(len(shares)), np.empty(len(sizes), dtype=int)
    for placed, unit in enumerate(order):
        can_choose = large[unit] and len(order) - placed > np.sum(filled == 0)  # no part may stay empty
        fullness = filled - shares * len(rows) if can_choose else filled / shares
        part_of[unit] = part = np.lexsort((-shares, fullness))[0]
        filled[part] += sizes[unit]
    # A text that is in several parts stays only in the first, or held-out figures would be too good.
    place = pd.Series(part_of[rows.unit], rows.index)
    is_first = place == place.groupby(fingerprints(list(rows.text))).transform("min")
    parts = {name: rows[(place == index) & is_first] for index, name in enumerate(PARTS)}
    for name, part in parts.items():
        for target in possible_targets(spec):
            if (count := int((part.target == target).sum())) < MIN_PER_CLASS[name]:
                raise InputError(
                    f"Too few texts are in class {target!r}: {data.source} has "
                    f"{int((rows.target == target).sum()):,}, which leaves {count} for the {name} part of "
                    f"the split, where at least {MIN_PER_CLASS[name]} are needed. Add texts, or analyze this "
                    "table so that the spec's class cuts fit it."
                )
    return parts


def split_warnings(parts: dict[str, pd.DataFrame]) -> list[str]:
    if (units := classed(parts["test"]).unit.nunique()) >= FEW_UNITS:
        return []
    return [
        f"Clusters stay whole, and the test part has only {units}, so held-out figures will be rough. For "
        "a finer split, analyze with that column under --adjust in place of --cluster."
    ]


def classed(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[rows.target.notna()]


def without_idle_copies(rows: pd.DataFrame) -> pd.DataFrame:
    """Drops copies of a text that bring no class with them, and would only teach it by heart."""
    ordered = rows.iloc[np.argsort(rows.target.isna().to_numpy(), kind="stable")]
    return ordered[ordered.target.notna() | ~ordered.text.duplicated()].sort_index()


def without_held_out_stories(parts: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """The generator's rows, less those whose story is also held out.

    Stories do not shape the split itself, so that models with and without them can be compared.
    """
    rows = parts["generator"]
    if "story" not in rows:
        return rows
    held_out = {*parts["validation"].story, *parts["test"].story} - {""}
    if (kept := rows[~rows.story.isin(held_out)]).story.eq("").all():
        raise InputError(
            "--story needs a column with each text's own story, and this one is empty or repeats a few "
            "values. "
            "Choose another, or leave it out."
        )
    return kept


def subsample(rows: pd.DataFrame, count: int) -> pd.DataFrame:
    """The same rows for every model and seed; a smaller count gives some of a larger one's."""
    return rows.iloc[np.random.default_rng(0).permutation(len(rows))[:count]]
